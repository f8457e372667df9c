"""The `search` source beside stock PSI-BLAST: `python -m benchmarks.pssm`.

Needs a full Swiss-Prot (`rotome database fetch`) and ROTOME_BENCHMARK_DATA. Both run on one thread.
CPU seconds are this process's and its child programs', user and system. Wall times mean something
only on an idle machine, with the index in the page cache.
"""

import random
import resource
import time
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import safetensors.numpy
import typer

from models.build import data_path
from rotome.arrays import FloatArray
from rotome.formats.upload import Upload
from rotome.proteins import homology
from rotome.proteins.cache import FolderCache, cache_key
from rotome.proteins.inputs import read_proteins
from rotome.proteins.profiles import ProfileSource

# The search was tuned on 30 proteins from other sets: yeast, hpylori and human.
SETS = (
    "dip-celegans",
    "dip-ecoli",
    "dip-hsapiens",
    "dip-mmusculus",
    "dscript-fly-partial",
    "dscript-yeast",
)


def sample(name: str, count: int) -> list[str]:
    proteins = read_proteins(Upload.of(data_path(f"ppi/{name}/proteins.fasta.gz")))
    return random.Random(name).sample(sorted(set(proteins.sequences)), count)


def clocks() -> FloatArray:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = time.process_time() + children.ru_utime + children.ru_stime
    return np.array([cpu, time.perf_counter()])


def timed(source: ProfileSource, sequences: Sequence[str]) -> tuple[list[FloatArray], FloatArray]:
    """The profiles, and the CPU and wall seconds that they took."""
    start = clocks()
    profiles = [encoding.profile for encoding in source.encode(sequences)]
    return profiles, clocks() - start


def stock_run(sequence: str, reuse: bool) -> tuple[FloatArray, FloatArray]:
    source, cache = homology.open_source("psiblast"), FolderCache()
    key = cache_key(f"timed {source.fingerprint}", sequence)
    if reuse and (saved := cache.get([key])):
        arrays = safetensors.numpy.load(saved[key])
        return arrays["profile"], arrays["seconds"]
    (profile,), seconds = timed(source, [sequence])
    profile = np.ascontiguousarray(profile)
    cache.put({key: safetensors.numpy.save({"profile": profile, "seconds": seconds})})
    return profile, seconds


def main(
    per_species: int = 9,
    reuse_stock: Annotated[
        bool, typer.Option(help="Take stock PSI-BLAST's matrices and times from an earlier run.")
    ] = False,
) -> None:
    sequences = [sequence for name in SETS for sequence in sample(name, per_species)]
    search = homology.open_source("search")
    lengths = sorted(map(len, sequences))
    print(f"{search.release}: {search.database.manifest.sequences:,} sequences")
    print(f"{len(sequences)} proteins of {len(SETS)} species, {lengths[0]} to {lengths[-1]} long")

    ours, batch = timed(search, sequences)
    alone, single = zip(*(timed(search, [sequence]) for sequence in sequences), strict=True)
    peak = sum(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    theirs, stock = zip(*(stock_run(sequence, reuse_stock) for sequence in sequences), strict=True)

    print(f"\n{'Seconds a protein':<28}{'CPU':>8}{'ratio':>8}{'wall':>8}{'ratio':>8}")
    reference = np.mean(stock, axis=0)
    for label, seconds in (
        ("psiblast" + " (earlier run)" * reuse_stock, reference),
        ("search, in one batch", batch / len(sequences)),
        ("search, one at a time", np.mean(single, axis=0)),
    ):
        cells = zip(seconds, reference / seconds, strict=True)
        print(f"{label:<28}" + "".join(f"{s:8.2f}{ratio:7.1f}x" for s, ratio in cells))
    ratios = np.divide(stock, single)[:, 0]
    print(f"One at a time, CPU ratio: median {np.median(ratios):.1f}x, least {ratios.min():.1f}x")

    r = np.array(
        [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(ours, theirs, strict=True)]
    )
    print(f"\nCorrelation: median {np.median(r):.4f}, mean {r.mean():.4f}, least {r.min():.3f}")
    for name, part in zip(SETS, r.reshape(len(SETS), -1), strict=True):
        print(f"  {name:<22}median {np.median(part):.4f}, mean {part.mean():.4f}")
    print(f"Identical to the stock matrix: {sum(map(np.array_equal, ours, theirs))}")
    same = sum(np.array_equal(a, b) for a, (b,) in zip(ours, alone, strict=True))
    print(f"The same alone as in the batch: {same} of {len(sequences)}")
    print(f"Peak memory, this process and its largest program: {peak * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    typer.run(main)
