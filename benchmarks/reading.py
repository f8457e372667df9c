"""Time and memory of reading users' files, beside Polars on the same bytes.

python -m benchmarks.reading [--large]
"""

import argparse
import io
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from rotome.expression.inputs import read_samples
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs

Case = tuple[str, Callable[[], object], Callable[[], object] | None]

RANDOM = np.random.default_rng(0)


def matrix(n_rows: int, n_columns: int, kind: str = "values", **dialect: Any) -> bytes:
    """A table of intensities, with 2% missing, or of counts, half of them zero."""
    data = io.BytesIO()
    names = [f"c{at}" for at in range(n_columns)]
    data.write(dialect.get("separator", ",").join(["id", *names]).encode() + b"\n")
    step = max(1, 2_000_000 // n_columns)
    for start in range(0, n_rows, step):
        rows = range(start, min(start + step, n_rows))
        size = len(rows) * n_columns
        values = pl.Series(RANDOM.lognormal(5, 2, size)).round(2)
        if kind == "counts":
            values = values.cast(pl.Int64) * pl.Series(RANDOM.integers(0, 2, size))
        else:
            values = values.scatter(np.flatnonzero(RANDOM.random(size) < 0.02), None)
        cells = values.cast(pl.String).fill_null("")
        if dialect.get("decimal_comma"):
            cells = cells.str.replace(".", ",", literal=True)
        separator, quote = dialect.get("separator", ","), '"' * (kind == "quoted")
        lines = cells.reshape((len(rows), n_columns)).arr.join(separator)
        for row, line in zip(rows, lines, strict=True):
            data.write(f"{quote}r{row}{quote}{separator}{line}\n".encode())
    return data.getvalue()


def table_case(name: str, shape: tuple[int, int], kind: str = "values", **dialect: Any) -> Case:
    upload = Upload("matrix.csv", matrix(*shape, kind, **dialect))
    genes = [f"{'r' if shape[0] > shape[1] else 'c'}{at}" for at in range(0, max(shape), 50)]
    return (
        f"{name}, {shape[0]:,} x {shape[1]:,}",
        lambda: read_samples(upload, genes),
        lambda: pl.read_csv(upload.data, **dialect),
    )


def pair_files(n_pairs: int, n_proteins: int = 20_000) -> tuple[Upload, Upload]:
    residues = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", dtype=np.uint8)
    fasta = b"".join(
        b">sp|Q%05d|N%d_HUMAN text\n%s\n" % (at, at, RANDOM.choice(residues, 500).tobytes())
        for at in range(n_proteins)
    )
    names = pl.Series([f"Q{at:05}" for at in range(n_proteins)])
    sides = {side: names.gather(RANDOM.integers(0, n_proteins, n_pairs)) for side in "ab"}
    pairs = pl.DataFrame(sides).write_csv(separator="\t").encode()
    return Upload("pairs.tsv", pairs), Upload("proteins.fasta", fasta)


def cases() -> Iterator[Case]:
    yield table_case("Genes in rows", (25_000, 100))
    yield table_case("Genes in columns", (100, 25_000))
    yield table_case("Counts", (60_000, 48), "counts", separator="\t")
    yield table_case("Quoted ids", (25_000, 100), "quoted")
    yield table_case("Decimal commas", (25_000, 100), separator=";", decimal_comma=True)
    yield table_case("Few samples", (20_000, 8))
    yield table_case("Few samples", (8, 20_000))
    yield table_case("Many samples", (20_000, 1_000))
    files = pair_files(1_000_000)
    yield "1,000,000 pairs of 20,000 proteins", lambda: read_pairs(*files), None
    one = pl.DataFrame({"a": ["MEEPQSDPSV" * 50], "b": ["MCNTNMSVPT" * 50]})
    yield "One JSON pair", lambda: read_pairs(one, None), None


def best_times(*calls: Callable[[], object]) -> list[float]:
    """The best of several turns for each call, taken alternately."""
    best, started, turns = [np.inf] * len(calls), time.perf_counter(), 0
    while turns < 2 or (turns < 50 and time.perf_counter() - started < 1.5):
        turns += 1
        for at, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[at] = min(best[at], time.perf_counter() - start)
    return best


def report_alone(paths: list[str]) -> None:
    """Read once in this fresh process, so that its peak memory is the reader's."""
    uploads = [Upload.of(path) for path in paths]
    start = time.perf_counter()
    if len(uploads) == 2:
        read_pairs(uploads[0], uploads[1])
    else:
        read_samples(uploads[0], [f"{axis}{at}" for axis in "rc" for at in range(2_000, 2_100)])
    seconds = time.perf_counter() - start
    peak_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(f"{seconds:.1f} | {sum(len(upload.data) for upload in uploads) / 1e6:,.0f} | ", end="")
    print(f"{peak_kb * 1024 / 1e6:,.0f} |")


def report_large() -> None:
    print("\n| Input | Seconds | Files, MB | Peak memory, MB |\n|---|---|---|---|")
    inputs: dict[str, Callable[[], list[bytes]]] = {
        "Genes in rows, 60,000 x 1,000": lambda: [matrix(60_000, 1_000)],
        "Genes in columns, 1,000 x 60,000": lambda: [matrix(1_000, 60_000)],
        "1,000,000 pairs": lambda: [upload.data for upload in pair_files(1_000_000)],
        "10,000,000 pairs": lambda: [upload.data for upload in pair_files(10_000_000)],
    }
    for name, make in inputs.items():
        with TemporaryDirectory() as folder:
            paths = []
            for at, data in enumerate(make()):
                paths.append(Path(folder, f"file{at}"))
                paths[-1].write_bytes(data)
            print(f"| {name} | ", end="", flush=True)
            subprocess.run([sys.executable, "-m", "benchmarks.reading", *paths], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also peak memory (Linux only)")
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.files:
        report_alone(options.files)
        return
    print("| Input (rows x columns) | Rotome, ms | Polars, ms | Ratio |\n|---|---|---|---|")
    for name, ours, peer in cases():
        own, *other = best_times(ours, *[peer] if peer else [])
        beside = f"{other[0] * 1e3:,.1f} | {own / other[0]:.2f}" if other else " | "
        print(f"| {name} | {own * 1e3:,.1f} | {beside} |", flush=True)
    if options.large:
        report_large()


if __name__ == "__main__":
    main()
