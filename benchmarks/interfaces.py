"""The command line and the client beside the library: `python -m benchmarks.interfaces`.

Each job runs in a new process, from files to a file. Start-up is the time of a tiny job of the same
kind, and is taken off the larger ones.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from rotome.proteins.sources import fetch_weights
from tests.app import made_up
from tests.sites import Site

THREADS = os.cpu_count()
LIBRARY = {
    "predict": f"""
from rotome import load_model
from rotome.evaluation.library import summarise
from rotome.formats.rows import write_rows
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs

model, pairs = load_model("human"), read_pairs(Upload.of("pairs"), Upload.of("proteins"))
vectors = model.project(summarise(model.recipe, pairs.proteins.sequences, {THREADS}))
ends = (pairs.table[end].to_numpy() for end in ("first", "second"))
rows = model.results(pairs, vectors, model.raw_scores(vectors, *ends, {THREADS}), 0.05)
open("out.tsv", "wb").writelines(write_rows([rows], "tsv"))
""",
    "evaluate": f"""
from rotome.evaluation.library import evaluate
from rotome.expression.inputs import read_labelled
from rotome.formats.upload import Upload

print(evaluate(read_labelled(Upload.of("expression")), threads={THREADS}, repeats=2).report)
""",
}
OPTIONS = {
    "predict": ["--proteins", "proteins", "--pairs", "pairs", "-o", "out.tsv"],
    "evaluate": ["--expression", "expression", "--repeats", "2"],
}
Files = Callable[[], dict[str, str]]
_seeds = count()


def listed(n_proteins: int, n_pairs: int, seed: int) -> dict[str, str]:
    proteins = made_up.proteins(n_proteins, 400, seed)
    pairs = made_up.pair_list(made_up.pairs(proteins, n_pairs))
    return {"proteins": made_up.fasta(proteins), "pairs": pairs}


def jobs() -> Iterator[tuple[str, str, Files, Files]]:
    """A title, a kind, and makers of the tiny job's files and the large job's."""
    yield (
        "200 new proteins, 1,000 pairs",
        "predict",
        lambda: listed(2, 1, next(_seeds) + 1),
        lambda: listed(200, 1000, next(_seeds) + 1),
    )
    million = listed(30, 1_000_000, 0)
    yield "a million pairs, cached", "predict", lambda: listed(30, 300, 0), lambda: million
    table = {"expression": made_up.expression_table(200, 10_000)}
    tiny = {"expression": made_up.expression_table(10, 10)}
    yield "evaluate 200 x 10,000", "evaluate", lambda: tiny, lambda: table


def seconds(site: Site, command: list[str], files: Files = dict, runs: int = 2) -> float:
    times = []
    for _ in range(runs):
        for name, text in files().items():
            (site.folder / name).write_text(text)
        began = time.perf_counter()
        subprocess.run(command, cwd=site.folder, env=site.env, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"weights_dir": fetch_weights().parent, "cache_dir": Path(folder, "cache")}
        rotome = [str(Path(sys.executable).with_name("rotome"))]
        with Site(folder, workers=min(THREADS or 1, 4), **settings) as site:
            bare = seconds(site, [sys.executable, "-c", "import typer"], runs=9)
            ours = seconds(site, [*rotome, "--help"], runs=9)
            print(f"--help {ours:.3f} s, import typer {bare:.3f} s: {ours / bare:.2f}x")
            print("job\tthrough\tstart-up, s\tthe rest, s\tof the library's")
            for title, kind, tiny, large in jobs():
                command = [*rotome, kind, *OPTIONS[kind]]
                ways = {
                    "library": [sys.executable, "-c", LIBRARY[kind]],
                    # On a data folder of its own, or the server's workers would help.
                    "command": ["env", "ROTOME_DATA_DIR=alone", *command],
                    "--url": [*command, "--url", site.url],
                }
                rest = {}
                for way, words in ways.items():
                    start = seconds(site, words, tiny, runs=3)
                    rest[way] = seconds(site, words, large) - start
                    ratio = rest[way] / rest["library"]
                    print(f"{title}\t{way}\t{start:.2f}\t{rest[way]:.2f}\t{ratio:.2f}x", flush=True)


if __name__ == "__main__":
    main()
