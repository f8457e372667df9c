"""A small made-up sequence database, and ways to watch the programs that search it."""

import os
import shutil

import numpy as np
import psutil
import pytest

from rotome.proteins.homology import database
from rotome.proteins.profiles import RESIDUES
from rotome.proteins.substitution import substitution_rows

needs_programs = pytest.mark.skipif(
    not os.environ.get("CI") and not all(map(shutil.which, ["psiblast", "makeblastdb", "mmseqs"])),
    reason="install ncbi-blast+ and mmseqs2",
)

_ODDS = np.exp(0.35 * substitution_rows(RESIDUES).astype(float))
_ODDS /= _ODDS.sum(axis=1, keepdims=True)


def protein(seed, length=150):
    return "".join(np.random.default_rng(seed).choice(list(RESIDUES), length))


def relative(sequence, seed, changed=0.4):
    rng = np.random.default_rng([seed, 1])
    return "".join(
        rng.choice(list(RESIDUES), p=_ODDS[RESIDUES.index(residue)])
        if rng.random() < changed
        else residue
        for residue in sequence
    )


ANCESTORS = [protein(seed, 120 + 30 * seed) for seed in range(4)]
ORPHAN = protein(99, 40)


def _lineage(ancestor, seed):
    """Each member descends from the last, so that later rounds find what the first did not."""
    for step in range(24):
        yield (ancestor := relative(ancestor, 100 * seed + step, 0.25))


SEQUENCES = [
    *_lineage(ANCESTORS[0], 0),
    *_lineage(ANCESTORS[1], 1),
    *(relative(ANCESTORS[2], seed) for seed in range(12)),
    *(relative(ANCESTORS[3], seed) for seed in range(12)),
    *(protein(seed) for seed in range(1000, 1200)),
]
FASTA = "".join(f">p{number} made up\n{sequence}\n" for number, sequence in enumerate(SEQUENCES))
RELEASE = "Four families"


def build_small_database(data_dir):
    data_dir.mkdir(exist_ok=True)
    fasta = data_dir / "families.fasta"
    fasta.write_text(FASTA)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROTOME_DATA_DIR", str(data_dir))
        database.build(fasta, RELEASE)


def programs_in(folder):
    """The live processes that work in the folder or below it."""
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if (process.info["cwd"] or "").startswith(str(folder))
    ]
