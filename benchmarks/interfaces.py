"""Every kind of job through the library, HTTP and the command line, at three sizes.

`python -m benchmarks.interfaces [tiny] [usual] [large]`. Each time runs from input files to an
output file. Cold means that no protein has been encoded yet; programs are loaded in both cases.
A command's start-up is the time that it takes on the tiny input, in the same state.
A cold job runs once. The others give the median of five turns, or of three if they are large.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil

from rotome.proteins.weights import ESM2_8M
from tests.app import made_up
from tests.sites import Site, eventually

SIZES = ("tiny", "usual", "large")
THREADS = os.cpu_count() or 1
DEPENDENCIES = "fastapi, uvicorn, sqlalchemy, pydantic_settings, polars, numba, onnxruntime, onnx"
_seeds = count(1000)


@dataclass
class Case:
    kind: str
    title: str
    files: dict[str, str]
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def format(self) -> str:
        return "json" if self.kind in ("train", "evaluate") else "tsv"


def _written(folder: Path, text: str) -> str:
    path = folder / f"input-{next(_seeds)}"
    path.write_text(text)
    return str(path)


def _matrix(folder: Path, n_samples: int, n_genes: int) -> dict[str, str]:
    chance = np.random.default_rng(next(_seeds))
    levels = chance.uniform(4, 12, (n_genes, 1)).astype(np.float32)
    values = levels + chance.standard_normal((n_genes, n_samples), np.float32)
    values[:50, 1::2] += 1
    names = [f"s{n}" for n in range(n_samples)]
    genes = pl.Series("gene", [f"g{n}" for n in range(n_genes)])
    path = folder / f"input-{next(_seeds)}"
    table = pl.DataFrame(values, schema=names, orient="row").insert_column(0, genes)
    table.write_csv(path, float_precision=3)
    sheet = "".join(f"{name},{('normal', 'tumor')[n % 2]}\n" for n, name in enumerate(names))
    return {"expression": str(path), "labels": _written(folder, f"sample,class\n{sheet}")}


def cases(folder: Path, size: str, model: str) -> Iterator[Case]:
    def pick(*values: Any) -> Any:
        return values[SIZES.index(size)]

    def proteins(n: int, length: int = 300) -> tuple[list[str], dict[str, str]]:
        sequences = made_up.proteins(n, length, next(_seeds))
        return list(sequences), {"proteins": _written(folder, made_up.fasta(sequences))}

    n, n_pairs = pick((2, 1), (50, 100_000), (500, 1_000_000))
    names, files = proteins(n)
    files["pairs"] = _written(folder, made_up.pair_list(made_up.pairs(names, n_pairs)))
    yield Case("predict", f"{n_pairs:,} pairs of {n:,} proteins", files)
    n = pick(5, 1000, 3200)
    yield Case("screen", f"{n * (n - 1) // 2:,} pairs of short proteins", proteins(n, 50)[1])
    n = pick(1, 50, 500)
    yield Case("features", f"{n:,} proteins", proteins(n)[1])
    n, n_pairs = pick((40, 150), (200, 2000), (2000, 20_000))
    names, files = proteins(n, 50)
    listed = {tuple(sorted(pair.values())) for pair in made_up.pairs(names, n_pairs)}
    lines = (f"{a}\t{b}\t{at % 2}\n" for at, (a, b) in enumerate(sorted(listed)))
    files["pairs"] = _written(folder, "".join(lines))
    fields = {"name": f"{model}-pairs", "overwrite": True, "repeats": 1}
    yield Case("train", f"{len(listed):,} pairs of {n:,} short proteins", files, fields)
    shape = pick((12, 200), (100, 25_000), (1000, 60_000))
    title, files = "{:,} samples x {:,} genes".format(*shape), _matrix(folder, *shape)
    yield Case("train", title, files, {"name": model, "overwrite": True, "repeats": 1})
    yield Case("evaluate", title, files, {"repeats": 1})
    yield Case("predict", title, {"expression": files["expression"]}, {"model": model})


def library(case: Case, folder: Path) -> float:
    """The job as a user of the library would do it. Gives its seconds."""
    from rotome import load_model
    from rotome.evaluation import library as studies
    from rotome.expression.inputs import read_labelled, read_samples
    from rotome.formats.rows import write_rows
    from rotome.formats.upload import Upload
    from rotome.proteins import cache, inputs, screen, sources
    from worker.kinds.features import plain_descriptors, profile_rows

    def vectors(sequences: list[str]) -> Any:
        return model.project(studies.summarise(model.recipe, sequences, THREADS))

    name = case.fields.get("model")
    model = load_model(folder / f"{name}.safetensors" if name else "human")
    began = time.perf_counter()
    files = {name: Upload.of(path) for name, path in case.files.items()}
    if case.format == "json":
        data = (
            inputs.read_pairs(files["pairs"], files["proteins"], labelled=True)
            if "pairs" in files
            else read_labelled(files.pop("expression"), files.pop("labels"))
        )
        outcome = getattr(studies, case.kind)(data, threads=THREADS, repeats=1)
        if outcome.model:
            (folder / f"{case.fields['name']}.safetensors").write_bytes(outcome.model.to_bytes())
        (folder / "output").write_text(json.dumps(outcome.report))
        return time.perf_counter() - began
    if name:
        rows = model.predict(read_samples(files.pop("expression"), model.genes))
    elif case.kind == "predict":
        pairs = inputs.read_pairs(files["pairs"], files["proteins"])
        rows = model.predict(pairs, vectors(pairs.proteins.sequences))
    elif case.kind == "screen":
        proteins, grid = screen.arrange(inputs.read_proteins(files["proteins"]))
        job, points = screen.Screen(model, grid, screen.Keep()), vectors(proteins.sequences)
        rows = job.rows(job.run(points, THREADS), proteins, points)
    else:
        proteins = inputs.read_proteins(files["proteins"])
        source = sources.open_source("language-model", THREADS)
        encodings = list(cache.cached_encodings(source, proteins.sequences, cache.FolderCache()))
        rows = profile_rows(proteins, encodings, plain_descriptors("matrix", encodings))
    with (folder / "output").open("wb") as output:
        output.writelines(write_rows([rows], "tsv"))
    return time.perf_counter() - began


def over_http(site: Site, case: Case) -> float:
    """Gives the seconds that the download alone took."""
    with ExitStack() as stack:
        files = {n: stack.enter_context(Path(path).open("rb")) for n, path in case.files.items()}
        headers = {"Prefer": "wait=300, return=minimal"}
        job = site.succeeded(f"/{case.kind}", files=files, data=case.fields, headers=headers)
        began = time.perf_counter()
        address = f"/jobs/{job['id']}/result?format={case.format}"
        response = stack.enter_context(site.client.stream("GET", address)).raise_for_status()
        stack.enter_context((site.folder / "output").open("wb")).writelines(response.iter_raw())
    return time.perf_counter() - began


def as_command(site: Site, case: Case) -> None:
    given = case.files | case.fields
    options = [f"--{name}" if v is True else f"--{name}={v}" for name, v in given.items()]
    site.command(case.kind, *options, "-o", site.folder / f"output.{case.format}", check=True)


def measured(run: Callable[[], Any], root: psutil.Process) -> tuple[float, float, Any]:
    """Seconds, the peak MB of the processes under `root` together, and what `run` gave."""
    peak, done = [0], threading.Event()

    def look() -> None:
        with suppress(psutil.Error):
            held = [process.memory_info() for process in watched(root)]
            libraries = max((own.shared for own in held), default=0)  # Mapped by all, held once.
            peak.append(libraries + sum(own.rss - own.shared for own in held))

    def watch() -> None:
        while not done.wait(0.05):
            look()

    threading.Thread(target=watch, daemon=True).start()
    began = time.perf_counter()
    value = run()
    seconds = time.perf_counter() - began
    done.set()
    look()
    return seconds, max(peak) / 1e6, value


def watched(root: psutil.Process) -> list[psutil.Process]:
    """A server with its workers, or else the command that this process is running."""
    if root.pid != os.getpid():
        return [root, *root.children()]
    commands = (child for child in root.children() if os.getpgid(child.pid) == os.getpgid(0))
    return [process for command in commands for process in watched(command)]


def in_library(site: Site, case: Case, warm_up: Case) -> float:
    arguments = json.dumps([vars(warm_up), vars(case), str(site.folder)])
    command = [sys.executable, "-m", "benchmarks.interfaces", "--library", arguments]
    env = site.env | {"OMP_NUM_THREADS": "1"}
    return float(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def turn(server: Site, local: Site, case: Case, warm_up: Case) -> tuple[float, ...]:
    """Five times and three peaks of memory, in the table's order."""
    me, serving = psutil.Process(), psutil.Process(server.server.process.pid)
    _, library_mb, own = measured(partial(in_library, local, case, warm_up), me)
    http, http_mb, download = measured(partial(over_http, server, case), serving)
    starting = measured(partial(as_command, local, warm_up), me)[0]
    command, command_mb, _ = measured(partial(as_command, local, case), me)
    command = max(command - starting, 0)
    return own, http, download, starting, command, library_mb, http_mb, command_mb


def start_up(site: Site) -> str:
    imports = partial(subprocess.run, [sys.executable, "-c", f"import {DEPENDENCIES}"], check=True)

    def first_answer() -> None:
        site.server.launch()
        request = made_up.one_pair(next(_seeds))
        eventually(lambda: site.result("/predict", json=request), tolerating=(Exception,))

    turns = []
    for _ in range(3):
        site.server.stop()
        turns.append([measured(run, psutil.Process())[0] for run in (imports, first_answer)])
    bare, own = np.median(turns, axis=0)
    return (
        f"Start to a new pair's score: {own:.2f} s, {own / bare:.1f}x the {bare:.2f} s of imports."
    )


def help_time() -> str:
    commands = ([sys.executable, "-c", "import typer"], [sys.executable, "-m", "app", "--help"])
    runs = [partial(subprocess.run, c, check=True, capture_output=True) for c in commands]
    bare, own = np.median(
        [[measured(run, psutil.Process())[0] for run in runs] for _ in range(9)], 0
    )
    return f"rotome --help: {own:.3f} s, {own / bare:.1f}x the {bare:.3f} s of importing Typer."


def main(sizes: list[str]) -> None:
    print(
        "| Job | Input | Library, s | HTTP, s | Download, s | Command, s | Peak MB of the three |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        folders = (Path(tempfile.mkdtemp(dir=root)) for _ in range(2))
        server, local = (Site(f, weights_dir=ESM2_8M.fetch().parent) for f in folders)
        stack.enter_context(server)
        warm_ups = list(cases(Path(root), "tiny", "warm-up"))
        for case in warm_ups * 4:
            over_http(server, case)
        for case in warm_ups:
            as_command(local, case)
        for size in sizes:
            small = cases(Path(root), "tiny", "warm-up")
            for warm_up, case in zip(small, cases(Path(root), size, size), strict=True):
                for state in (", cold", ", warm") if "proteins" in case.files else ("",):
                    turns = 1 if state == ", cold" else 3 if size == "large" else 5
                    found = [turn(server, local, case, warm_up) for _ in range(turns)]
                    own, http, download, starting, command, *megabytes = np.median(found, axis=0)
                    print(
                        f"| {case.kind} | {case.title}{state} | {own:.3f}"
                        f" | {http:.3f} ({http / own:.1f}x) | {download:.3f}"
                        f" | {starting:.1f} + {command:.2f} ({command / own:.1f}x)"
                        f" | {', '.join(f'{peak:.0f}' for peak in megabytes)} |",
                        flush=True,
                    )
        print(f"\n{start_up(server)}\n{help_time()}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--library"]:
        *given, home = json.loads(sys.argv[2])
        # The warm-up has an empty cache, so that it loads the language model.
        for fields, kept in zip(given, (tempfile.mkdtemp(dir=home), f"{home}/cache"), strict=True):
            os.environ["ROTOME_CACHE_DIR"] = kept
            taken = library(Case(**fields), Path(home))
        print(taken)
    else:
        main(sys.argv[1:] or list(SIZES))
