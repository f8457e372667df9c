"""What a job gives: rows that are fetched as they are read, or a report."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from rotome.client.uploads import unusable
from rotome.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from rotome.client.job import Job

Destination = str | PathLike[str] | IO[bytes]

ROW_FORMATS = {
    ".tsv": "tsv",
    ".txt": "tsv",
    ".csv": "csv",
    ".parquet": "parquet",
    ".json": "json",
    ".sif": "sif",
    ".zip": "pssm",
}
REPORT_FORMATS = {".json": "json", ".html": "html", ".txt": "text"}
PLOT_FORMATS = {".svg": "svg", ".png": "png"}

_PAGE_ROWS = {"features": 20}
"""A protein's profile is ten thousand numbers. Other pages are as long as the server makes them."""
_METRICS = ("accuracy", "sensitivity", "precision", "mcc", "auroc")


def format_of(destination: Destination, formats: dict[str, str], asked: str | None = None) -> str:
    """The format that was asked for, else the one that the name ends in, else the first."""
    if asked is not None:
        if asked not in formats.values():
            known = ", ".join(dict.fromkeys(formats.values()))
            raise InputError(f'This result does not come as "{asked}". Choose: {known}.')
        return asked
    if not isinstance(destination, str | PathLike):
        return next(iter(formats.values()))
    if (ending := Path(destination).suffix.lower()) not in formats:
        raise InputError(f"{destination} must end in one of: {', '.join(formats)}.")
    return formats[ending]


def write(destination: Destination, chunks: Iterable[bytes]) -> None:
    """A file of that name is replaced only once the new one is whole."""
    if not isinstance(destination, str | PathLike):
        destination.writelines(chunks)
        return
    path = Path(destination).expanduser()
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
            with path.open("wb") as file:
                file.writelines(chunks)
            return
        path = path.resolve()
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with partial.open("wb") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                file.writelines(chunks)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(unusable(error, "write", destination)) from None


class _Result:
    job: "Job"

    def _download(self, format: str) -> Iterator[bytes]:
        return self.job.connection.chunks(f"{self.job.path}/result", format=format)

    def plot(self, name: str, destination: Destination, format: str | None = None) -> None:
        """Save one of a report's `plots`, or a protein's profile, as SVG or PNG."""
        ending = format_of(destination, PLOT_FORMATS, format)
        path = f"{self.job.path}/plots/{quote(name, safe='')}.{ending}"
        write(destination, self.job.connection.chunks(path))


class Rows(_Result):
    """A job's rows, which stay on the server until they are iterated over, indexed or saved."""

    def __init__(self, job: "Job") -> None:
        self.job = job

    def _page(self, offset: int, limit: int | None = None) -> dict[str, Any]:
        query = {"offset": offset} | ({"limit": limit} if limit else {})
        return self.job.connection.json("GET", f"{self.job.path}/result", params=query)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """All but the rows: `total`, the model, what was `skipped`, a screen's `verdict`."""
        return {key: v for key, v in self._page(0, 1).items() if key not in ("items", "next")}

    def __len__(self) -> int:
        return self.summary["total"]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        offset = 0
        while True:
            page = self._page(offset, _PAGE_ROWS.get(self.job.kind))
            yield from page["items"]
            if not page["next"]:
                return
            offset += len(page["items"])

    def __getitem__(self, position: int) -> dict[str, Any]:
        if not isinstance(position, int):
            raise TypeError("Rows are indexed by number. For columns and slices, use to_polars().")
        return self._page(range(len(self))[position], 1)["items"][0]

    def __repr__(self) -> str:
        return f"<{len(self):,} rows of {self.job.kind} job {self.job.id}>"

    def save(self, destination: Destination, format: str | None = None) -> None:
        """Stream every row to a file, in the format that its name ends in."""
        format = format_of(destination, ROW_FORMATS, format)
        write(destination, self._json() if format == "json" else self._download(format))

    def _json(self) -> Iterator[bytes]:
        yield json.dumps(self.summary)[:-1].encode() + b', "items": ['
        for position, row in enumerate(self):
            yield (b",\n" if position else b"\n") + json.dumps(row).encode()
        yield b"\n]}\n"

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        content = io.BytesIO()
        self.save(content, "parquet")
        return pl.read_parquet(content.getvalue())

    def to_pandas(self) -> "pd.DataFrame":
        """Needs pandas, but not pyarrow. Nested cells are Python lists and dictionaries."""
        import pandas as pd

        return pd.DataFrame(
            {
                column.name: column.to_list() if column.dtype.is_nested() else column.to_numpy()
                for column in self.to_polars().iter_columns()
            }
        )


class Report(_Result, dict[str, Any]):
    """The report of a training or an evaluation. Printing it gives a summary."""

    def __init__(self, job: "Job") -> None:
        super().__init__(job.connection.json("GET", f"{job.path}/result"))
        self.job = job

    def save(self, destination: Destination, format: str | None = None) -> None:
        """As JSON, as a page with the plots in it, or as the summary's text."""
        format = format_of(destination, REPORT_FORMATS, format)
        if format == "html":
            write(destination, self._download(format))
        else:
            text = json.dumps(self, indent=2) if format == "json" else str(self)
            write(destination, [f"{text}\n".encode()])

    def __str__(self) -> str:
        recipes = self.get("comparison", {}).get("recipes")
        figures = [(recipe["name"], recipe["metrics"]) for recipe in recipes or ()]
        figures = [*(figures or [("model", self["metrics"])]), ("baseline", self["baseline"])]
        width = max(len(name) for name, _ in figures)
        table = [" " * width + "".join(f"{metric:>13}" for metric in _METRICS)]
        for name, values in figures:
            cells = ("-" if values[m] is None else f"{values[m]:.3f}" for m in _METRICS)
            table.append(name.ljust(width) + "".join(f"{cell:>13}" for cell in cells))
        about = [f"Protocol: {self['protocol_description'].rstrip('.')}."]
        if self["positive_class"] is not None:
            about.append(f"Positive class: {self['positive_class']}.")
        about += [f"Note: {note}" for note in self["notes"]]
        return "\n".join([self["verdict"], "", *table, "", *about])
