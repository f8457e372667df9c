"""Result rows as CSV, TSV or Parquet, written a frame at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import polars as pl

RowFormat = Literal["csv", "tsv", "parquet"]

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^[+-][0-9]*\.?[0-9]*$"  # class names such as -1 and +
_CHUNK_BYTES = 1 << 20


def write_rows(frames: Iterable[pl.DataFrame], format: RowFormat) -> Iterator[bytes]:
    """One file from frames that share a schema, in memory that does not grow with their number.

    Parquet keeps every type. In CSV and TSV, a list of texts is joined by "; ", any other nested
    value is JSON, and text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    if format == "parquet":
        return _parquet(frames)
    return _delimited(frames, {"csv": ",", "tsv": "\t"}[format])


def _delimited(frames: Iterable[pl.DataFrame], separator: str) -> Iterator[bytes]:
    for position, frame in enumerate(frames):
        if position == 0:
            names = pl.select(_inert(pl.lit(pl.Series(frame.columns, dtype=pl.String))))
            yield names.transpose().write_csv(separator=separator, include_header=False).encode()
        flat = frame.select(
            _flat(pl.nth(column), dtype).alias(str(column))
            for column, dtype in enumerate(frame.dtypes)
        )
        yield flat.write_csv(separator=separator, include_header=False).encode()


def _flat(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype in (pl.List(pl.String), pl.List(pl.Null)):
        joined = column.cast(pl.List(pl.String)).list.join("; ")
        return pl.when(column.list.len() > 0).then(_inert(joined))
    if dtype.is_nested():
        # Polars encodes only structs, so the value is wrapped in one and unwrapped as text.
        wrapped = pl.struct(column.alias("v")).struct.json_encode()
        value = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
        return pl.when(column.is_not_null()).then(value)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _inert(column.cast(pl.String))
    return column


def _inert(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(runs).then("'" + text).otherwise(text)


def _parquet(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    # Polars cannot append row groups to an open file, so the frames wait on disk.
    with TemporaryDirectory(prefix="rotome-") as folder:
        parts: list[Path] = []
        for frame in frames:
            parts.append(Path(folder, f"{len(parts)}.arrow"))
            frame.write_ipc(parts[-1], compression="lz4")
        whole = Path(folder, "rows.parquet")
        (pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame()).sink_parquet(whole)
        with whole.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
