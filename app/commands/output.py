"""Where results go: standard output, or files whose names say the format."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.connecting import NO_SERVER, tell
from rotome.errors import InputError

if TYPE_CHECKING:
    from rotome.client import Report, Rows

STANDARD = Path("-")
_SKIPPED_SHOWN = 20

Output = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the result. Rows: .tsv, .csv, .parquet, .json, .sif (a network), .zip (PSSMs)."
        " A report: .html, .json, .txt. May be repeated.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="In place of the file's ending, or for standard output. Rows: tsv, csv, parquet, json,"
        " sif, pssm. A report: html, json, text.",
    ),
]


def check(
    outputs: Sequence[Path], format: str | None, kind: str, inputs: Sequence[Path] = ()
) -> None:
    """Refuse, before the job runs, what would fail after it."""
    from rotome.client.job import REPORT_KINDS
    from rotome.client.results import REPORT_FORMATS, ROW_FORMATS, format_of

    formats = REPORT_FORMATS if kind in REPORT_KINDS else ROW_FORMATS
    format_of(sys.stdout.buffer, formats, format)
    for output in outputs:
        if output == STANDARD:
            continue
        format_of(output, formats, format)
        if output.is_file() and any(i.exists() and output.samefile(i) for i in inputs):
            raise InputError(f"{output} is an input too. Choose another --output.")
        if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
            raise InputError(
                f"Cannot write {output}: name a file, in a folder that exists and is not read-only."
            )


def deliver(result: "Rows | Report", outputs: Sequence[Path], format: str | None) -> None:
    from rotome.client import Report

    is_report = isinstance(result, Report)
    for output in outputs or [STANDARD]:
        if output != STANDARD:
            result.save(output, format)
        elif is_report and sys.stdout.isatty():
            result.save(sys.stdout.buffer, format or "text")
        else:
            result.save(sys.stdout.buffer, format)
    sys.stdout.flush()
    url = result.job.connection.url
    again = f"rotome jobs result {result.job.id}" + ("" if url == NO_SERVER else f" --url {url}")
    if isinstance(result, Report):
        if outputs and STANDARD not in outputs:
            print(result)
        elif not format:
            tell(f"\nFor the plots: {again} -o report.html")
        return
    summary = result.summary
    skipped = summary.get("skipped", [])
    for message in (*skipped[:_SKIPPED_SHOWN], *summary.get("notes", [])):
        tell(f"rotome: {message}", always=True)
    if (more := len(skipped) - _SKIPPED_SHOWN) > 0:
        tell(
            f"rotome: {more:,} more were skipped. `{again} --format json` lists them.", always=True
        )
    if "verdict" in summary:
        tell(summary["verdict"])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned on a terminal, and TSV in a pipe."""
    lines = [[_one_line(cell) for cell in row] for row in (header, *rows)]
    if not sys.stdout.isatty():
        for line in lines:
            print(*line, sep="\t")
        return
    from rich.console import Console
    from rich.table import Column, Table

    # Only the last column wraps, so that names and ids can be copied whole.
    table = Table(*(Column(name, no_wrap=name != header[-1]) for name in header), box=None)
    for line in lines[1:]:
        table.add_row(*line)
    Console(markup=False, emoji=False).print(table)


def _one_line(cell: object) -> str:
    """An imported model's card is anyone's text, and must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in ("" if cell is None else str(cell)))
