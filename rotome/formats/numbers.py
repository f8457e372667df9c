"""A table's cells as numbers, and what each cell holds that is not one."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotome.arrays import FloatArray
from rotome.errors import InputError, TooLargeError
from rotome.formats.table import HIDDEN, PADDING, Table

MAX_CELLS = 250_000_000

NUMBER, MISSING, MISWRITTEN, TEXT = range(4)
"""What a cell holds. MISWRITTEN looks like a number, but is infinite or has no one reading."""

MISSING_WORDS = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "missing", "?", "-", "--", "."),
    *("#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!", "#nv", "#wert!"),
)

NUMERIC = re.compile(r"[-+\u2212]?[.,]?\d(?:[\d.,]|\s(?=\d{3}))*(?:[eE][-+]?\d+)?")
_NUMBER_LIKE = r"^[-+(<>~]?\s*[.,'\x00]?\d[\d.,'\x00\s]*(?:[eE][-+]?\d+)?[-)%]?$"
# 1,234.5 and 1,234,567 and 1 234 have one reading; 1,234 has two.
_GROUPED = (
    r"^[-+]?[1-9]\d{0,2}"
    r"(?:(?:[,'\x00]\d{3})+\.\d+|(?:[,'\x00]\d{3}){2,}|(?:\s\d{3})+(?:\.\d+)?)$"
)
_SAMPLE_CELLS = 200
_CONVINCING_CELLS = 20
_CONVINCING_ROWS = 3


@dataclass
class Numbers:
    values: FloatArray
    """float32, shape (n_rows, width); NaN wherever `kinds` is not NUMBER."""
    kinds: NDArray[np.uint8]
    texts: dict[int, pl.Series]
    """The columns that were asked for as text too."""


def read_numbers(table: Table, width: int, as_text: Sequence[int]) -> Numbers:
    """Parse rows of `width` cells. The work is the same for a wide table as for a long one."""
    if len(table) * width > MAX_CELLS:
        raise TooLargeError(f"{table.name} has over {MAX_CELLS:,} cells. Split it by samples.")
    values = np.empty((len(table), width), dtype=np.float32)
    kinds = np.zeros(values.shape, dtype=np.uint8)
    decimal_comma = _has_decimal_comma(table)
    if not decimal_comma:
        _refuse_thousands_points(table)

    def parse(rows: slice) -> list[pl.Series]:
        cells = _cells(table[rows], width)
        texts = [cells.gather_every(width, column) for column in as_text]
        if decimal_comma:
            comma = HIDDEN if table.separator == "," else ","
            lines = table.lines[rows].str.replace_all(".", "'", literal=True)
            cells = _cells(table[rows], width, lines.str.replace_all(comma, ".", literal=True))
        _convert(cells, values[rows].reshape(-1), kinds[rows].reshape(-1))
        return texts

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        parts = zip(*pool.map(parse, table.blocks()), strict=True)
        texts = {at: table.tidy(pl.concat(part)) for at, part in zip(as_text, parts, strict=True)}
    return Numbers(values, kinds, texts)


def _cells(table: Table, width: int, lines: pl.Series | None = None) -> pl.Series:
    """All cells, row after row."""
    lines = table.lines if lines is None else lines
    rows = lines.str.split(table.separator)
    counts = rows.list.len().to_numpy()
    if (counts != width).any():
        filled = lines.str.strip_chars_end(PADDING + table.separator)
        extra = filled.str.count_matches(table.separator, literal=True).to_numpy() >= width
        if (wrong := (counts < width) | extra).any():
            row = int(wrong.argmax())
            cause = (
                "A cell that holds the separator needs quotes."
                if extra[row]
                else "The file may be cut short. Write NA for a missing value."
            )
            raise InputError(
                f"{table.where(row)} has {counts[row]:,} cells, where {width:,} are expected. "
                + cause
            )
        rows = rows.list.head(width)
    return rows.explode()


def _convert(cells: pl.Series, values: FloatArray, kinds: NDArray[np.uint8]) -> None:
    values[:] = cells.cast(pl.Float32, strict=False).to_numpy()
    odd = np.flatnonzero(~np.isfinite(values))
    if not len(odd):
        return
    text = cells.gather(odd).str.strip_chars(PADDING)
    kind = np.where(text.str.to_lowercase().is_in(MISSING_WORDS).to_numpy(), MISSING, TEXT)
    kind[np.isinf(values[odd])] = MISWRITTEN
    values[odd] = np.nan
    # What is left is mostly names, and few of those start as a number does.
    starts = text.str.contains(r"^[-+\u2212(<>~.,\d]|^(?i:inf)$").to_numpy()
    doubtful = np.flatnonzero(starts & (kind == TEXT))
    if len(doubtful):
        text = text.gather(doubtful).str.replace_all("\u2212", "-", literal=True)
        text = text.str.replace_all(r"[,'\x00\s]", "").zip_with(text.str.contains(_GROUPED), text)
        numbers = text.cast(pl.Float32, strict=False).to_numpy()
        readable = np.isfinite(numbers)
        kind[doubtful[text.str.contains(_NUMBER_LIKE).to_numpy() | np.isinf(numbers)]] = MISWRITTEN
        kind[doubtful[readable]] = NUMBER
        values[odd[doubtful[readable]]] = numbers[readable]
    kinds[odd] = kind


def _has_decimal_comma(table: Table) -> bool:
    """One decimal mark serves a whole file: a cell with the other is MISWRITTEN, never guessed."""
    has_comma = table.lines.str.contains(HIDDEN if table.separator == "," else ",", literal=True)
    if not has_comma.any():
        return False
    commas = table.without(~has_comma)
    sample = [table.row(row, _SAMPLE_CELLS) for row in table.spread()]
    sample += [commas.row(row, _SAMPLE_CELLS) for row in commas.spread()[:10]]
    cells = [cell for row in sample for cell in row[1:] if NUMERIC.fullmatch(cell)]
    by_comma = [cell for cell in cells if cell.count(",") == 1 and cell.rfind(".") < cell.find(",")]
    by_point = [cell for cell in cells if cell.count(".") == 1 and cell.rfind(",") < cell.find(".")]
    if len(by_comma) <= len(by_point):
        return False
    # A semicolon separates because the comma is taken. Elsewhere 1,234 may be a count.
    return (
        table.separator == ";"
        or not all(re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell) for cell in by_comma)
        or (len(by_comma) == len(cells) and len(set(cells)) >= _CONVINCING_CELLS)
    )


def _refuse_thousands_points(table: Table) -> None:
    """Counts such as 873 and 1.418, with nothing anywhere to show that the point is a decimal."""
    mark = re.escape(table.separator)

    def rows_with(cell: str, lines: pl.Series = table.lines) -> pl.Series:
        return lines.str.contains(f"{mark} *-?(?:{cell}) *(?:{mark}|$)")

    decimal = r"[0-9]{4}[0-9.]*|0?\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})"
    sample = table.lines[table.spread()]
    if rows_with(decimal, sample).any() or not rows_with("[1-9][0-9]{2}", sample).any():
        return
    grouped = rows_with(r"[1-9][0-9]{0,2}\.[0-9]{3}")
    if grouped.sum() >= _CONVINCING_ROWS and not rows_with(decimal).any():
        row = grouped.arg_true()[0]
        cell = next(c for c in table.row(row)[1:] if re.fullmatch(r"-?[0-9]+\.[0-9]{3}", c))
        raise InputError(
            f'{table.where(row)}: "{cell}" and its like stand among whole numbers, so the point '
            "may separate thousands. Save the file with no thousands separators or, if these are "
            "decimals, with four decimal places."
        )
