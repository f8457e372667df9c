"""A page of a result in the order of one column, in memory that does not grow with the result."""

import polars as pl

from rotome.errors import InputError, listing
from rotome.store import results
from rotome.store.database import Database

MAX_DEPTH = 100_000
"""A sorted page ends at this row or before. That many keys are all that sorting holds."""


def page(
    database: Database, job_id: str, total: int, sort: str, start: int, stop: int
) -> pl.DataFrame:
    """Rows `start` to `stop` by `sort`: a column's name, with `-` in front for descending.

    Ties keep their stored order, text is compared without its case, and nulls come last.
    """
    if start < stop > MAX_DEPTH:
        raise InputError(
            f"Only the first {MAX_DEPTH:,} rows of a sorted result can be paged. Reverse the"
            " order to see the other end, or download every row with `format`.",
            field="offset",
        )
    column, depth = sort.removeprefix("-"), min(stop, MAX_DEPTH)

    def leading(keys: pl.DataFrame) -> pl.DataFrame:
        order = keys.sort("key", descending=column != sort, nulls_last=True, maintain_order=True)
        return order.head(depth)

    held: list[pl.DataFrame] = []
    seen = 0
    for frame in results.read(database, job_id, 0, total):
        held.append(_key(frame, column).to_frame("key").with_row_index("row", seen))
        seen += frame.height
        if sum(map(len, held)) > 2 * depth:
            held = [leading(pl.concat(held))]
    rows = leading(pl.concat(held))["row"][start:]
    return _gather(database, job_id, total, rows) if len(rows) else frame.clear()


def _key(frame: pl.DataFrame, column: str) -> pl.Series:
    """A field of an object goes by both names, as in `probabilities.ALL`."""
    columns = {series.name: series for series in frame}
    for series in frame:
        if series.dtype == pl.Struct:
            columns |= {f"{series.name}.{field.name}": field for field in series.struct.unnest()}
    plain = {name: series for name, series in columns.items() if not series.dtype.is_nested()}
    if column not in plain:
        raise InputError(f"These rows can be sorted by {listing([*plain], 20)}.", field="sort")
    key = plain[column]
    return key.str.to_lowercase() if key.dtype == pl.String else key


def _gather(database: Database, job_id: str, total: int, rows: pl.Series) -> pl.DataFrame:
    """These rows in this order, reading each block that holds one of them once."""
    pieces, left = [], rows.sort()
    while len(left):
        frame = next(results.read(database, job_id, left[0], total))
        inside = left.filter(left < left[0] + frame.height)
        pieces.append(frame[inside - left[0]])
        left = left[len(inside) :]
    return pl.concat(pieces)[rows.arg_sort().arg_sort()]
