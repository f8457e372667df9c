"""A table's cells as numbers, and what each cell holds that is not one."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotome.arrays import FloatArray, IntArray
from rotome.errors import InputError, TooLargeError
from rotome.expression.inputs.kinds import MISSING, MISWRITTEN, NUMBER, TEXT, UNREAD
from rotome.expression.inputs.limits import MAX_CELLS
from rotome.formats.table import HIDDEN, MISSING_WORDS, NUMERIC, PADDING, Table, in_parallel

_NUMBER_LIKE = r"^[-+(<>~]?\s*[.,'\x00]?\d[\d.,'\x00\s]*(?:[eE][-+]?\d+)?[-)%]?$"
# 1,234.5 and 1,234,567 and 1 234 have one reading; 1,234 has two.
_GROUPED = (
    r"^[-+]?[1-9]\d{0,2}"
    r"(?:(?:[,'\x00]\d{3})+\.\d+|(?:[,'\x00]\d{3}){2,}|(?:\s\d{3})+(?:\.\d+)?)$"
)
_SAMPLE_CELLS = 30
_CONVINCING_CELLS = 20
_CONVINCING_ROWS = 3


def read_numbers(table: Table, width: int) -> tuple[FloatArray, NDArray[np.uint8]]:
    """Values (float32, NaN for all but numbers) and each cell's kind, both (n_rows, width).

    The work is the same for a wide table as for a long one.
    """
    from rotome.expression.inputs.scan import MARGIN, scan  # so that JSON input loads no numba

    if len(table) * width > MAX_CELLS:
        raise TooLargeError(f"{table.name} has over {MAX_CELLS:,} cells. Split it by samples.")
    values = np.empty((len(table), width), dtype=np.float32)
    kinds = np.zeros(values.shape, dtype=np.uint8)
    point = _decimal_mark(table)

    def parse(rows: slice) -> None:
        text = np.frombuffer(table.joined(rows, MARGIN), dtype=np.uint8)
        unread, ragged = scan(text, ord(table.separator), ord(point), values[rows], kinds[rows])
        if ragged >= 0:
            raise _ragged(table, rows.start + ragged, width)
        if unread:
            cells = unread[:-1].decode()
            if point != ".":  # so that the decimal mark is a point, and a point groups thousands
                cells = cells.replace(".", "'").replace(point, ".")
            odd = np.flatnonzero(kinds[rows] == UNREAD)
            values[rows].flat[odd], kinds[rows].flat[odd] = _convert(pl.Series(cells.split("\n")))

    list(in_parallel(parse, table.blocks()))
    return values, kinds


def _ragged(table: Table, row: int, width: int) -> InputError:
    count = table.lines[row].count(table.separator) + 1
    cells = f"{count:,} cells" if count > 1 else "one cell"
    cause = (
        "A cell that holds the separator needs quotes."
        if count > width
        else "The file may be cut short. Write NA for a missing value."
    )
    return InputError(f"{table.where(row)} has {cells}, where {width:,} are expected. {cause}")


def _convert(cells: pl.Series) -> tuple[FloatArray, IntArray]:
    """The values and kinds of cells in any spelling."""
    text = cells.str.strip_chars(PADDING)
    values = np.full(len(text), np.nan, dtype=np.float32)
    kinds = np.where(text.str.to_lowercase().is_in(MISSING_WORDS).to_numpy(), MISSING, TEXT)
    starts = text.str.contains(r"^[-+\u2212(<>~.,'\x00\d]|^(?i:inf|infinity)$").to_numpy()
    if len(doubtful := np.flatnonzero(starts & (kinds == TEXT))):
        text = text.gather(doubtful).str.replace_all("\u2212", "-", literal=True)
        text = text.str.replace_all(r"[,'\x00\s]", "").zip_with(text.str.contains(_GROUPED), text)
        numbers = text.cast(pl.Float32, strict=False).to_numpy()
        readable = np.isfinite(numbers)
        kinds[doubtful[text.str.contains(_NUMBER_LIKE).to_numpy() | np.isinf(numbers)]] = MISWRITTEN
        kinds[doubtful[readable]] = NUMBER
        values[doubtful[readable]] = numbers[readable]
    return values, kinds


def _decimal_mark(table: Table) -> str:
    """One mark serves a whole file: a cell with the other is MISWRITTEN, never guessed."""
    comma = HIDDEN if table.separator == "," else ","
    has_comma = table.lines.str.contains(comma, literal=True)
    if has_comma.any() and _commas_are_decimal(table, table.without(~has_comma)):
        return comma
    _refuse_thousands_points(table)
    return "."


def _commas_are_decimal(table: Table, with_commas: Table) -> bool:
    sample = [table.row(row, _SAMPLE_CELLS) for row in table.spread()]
    sample += [with_commas.row(row, _SAMPLE_CELLS) for row in with_commas.spread()[:10]]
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
    if rows_with(decimal, sample).any() or not rows_with("[0-9]+", sample).any():
        return
    grouped = rows_with(r"[1-9][0-9]{0,2}\.[0-9]{3}")
    if grouped.sum() < _CONVINCING_ROWS or rows_with(decimal).any():
        return
    # Smaller whole numbers may be ages or classes, beside values with three decimals.
    if rows_with("[1-9][0-9]{2}").any():
        row = grouped.arg_true()[0]
        cell = next(c for c in table.row(row)[1:] if re.fullmatch(r"-?[0-9]+\.[0-9]{3}", c))
        raise InputError(
            f'{table.where(row)}: "{cell}" and its like stand among whole numbers, so the point '
            "may separate thousands. Save the file with no thousands separators or, if these are "
            "decimals, with four decimal places."
        )
