"""MMseqs2 names, for each protein of a batch, the database sequences worth PSI-BLAST's time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rotome.arrays import IntArray
from rotome.progress import Progress, span
from rotome.proteins.homology.database import MMSEQS
from rotome.proteins.homology.programs import Workspace

_STRONG_SCORE = 75
"""An ungapped score that chance seldom reaches. PSI-BLAST spends about 1 ms on each such hit."""
_WEAK_HITS = 700
"""Kept below that score. Most are false and cost PSI-BLAST little; the true ones matter most."""
_FIRST_ROUND_HITS = 300

# A search with the sequence, then one with the profile of its hits: the two rounds whose hits
# make PSI-BLAST's matrix. The last hits are not aligned, since PSI-BLAST is about to do that.
_STEPS = (
    f"prefilter queries {MMSEQS} first -s 7.5 --max-seqs 600 --mask 0 --split 1",
    f"align queries {MMSEQS} first aligned -a -e 0.01 --max-accept 300 --max-rejected 100",
    f"result2profile queries {MMSEQS} aligned profiles -e 0.01 --e-profile 0.01 --mask-profile 0",
    f"prefilter profiles {MMSEQS} second -s 7.5 --max-seqs 1100 --mask 0 --split 1",
)


def create_queries(workspace: Workspace, sequences: Sequence[str], progress: Progress) -> None:
    """Write the MMseqs2 database `queries`, whose keys are positions in `sequences`."""
    fasta = "".join(f">{key}\n{sequence}\n" for key, sequence in enumerate(sequences))
    (workspace.folder / "queries.fasta").write_text(fasta)
    workspace.run("mmseqs createdb queries.fasta queries --dbtype 1 --shuffle 0 -v 1", progress)


def shortlists(
    workspace: Workspace, sequences: Sequence[str], progress: Progress, threads: int
) -> list[IntArray]:
    """For each sequence, the numbers of its candidates in the database, ascending."""
    create_queries(workspace, sequences, span(progress, 0, 0))
    for done, step in enumerate(_STEPS):
        workspace.run(
            f"mmseqs {step} --db-load-mode 2 --threads {threads} -v 1",
            span(progress, done / len(_STEPS), 1),
        )
    first, second = (_hits(workspace.folder / name) for name in ("first", "second"))
    return [choose(first[key], second[key], len(s)) for key, s in enumerate(sequences)]


def choose(first: IntArray, second: IntArray, length: int) -> IntArray:
    """One protein's candidates, from each round's hits: rows of (target, score, diagonal).

    PSI-BLAST's weights respond to every sequence of a family, even to near copies, so a family is
    kept whole unless it is large. A large one loses the hits that repeat another's score and
    diagonal, which are mostly near copies, and is then sampled evenly from best to worst.
    """
    allowed = np.clip(320_000 // length, 150, 450)
    strong = np.count_nonzero(second[:, 1] >= _STRONG_SCORE)
    second = second[: strong + _WEAK_HITS]
    lost = np.setdiff1d(first[:_FIRST_ROUND_HITS, 0], second[:, 0], assume_unique=True)
    if strong > allowed:
        second = second[np.sort(np.unique(second[:, 1:], axis=0, return_index=True)[1])]
        strong = np.count_nonzero(second[:, 1] >= _STRONG_SCORE)
    targets = np.concatenate([second[:, 0], lost])
    if strong > allowed:
        targets = targets[np.arange(len(targets) * allowed // strong) * strong // allowed]
    return np.sort(targets)


def _hits(path: Path) -> dict[int, IntArray]:
    """A prefilter result by query key, best first. Its offsets run through one file a thread."""
    parts = sorted(path.parent.glob(f"{path.name}.[0-9]*"), key=lambda part: int(part.suffix[1:]))
    data = b"".join(part.read_bytes() for part in parts or [path])
    hits: dict[int, IntArray] = {}
    for line in path.with_suffix(".index").read_text().splitlines():
        key, start, size = map(int, line.split())
        rows = np.array(data[start : start + size - 1].split(), dtype=np.int64).reshape(-1, 3)
        hits[key] = rows[np.lexsort((rows[:, 0], -rows[:, 1]))]
    return hits
