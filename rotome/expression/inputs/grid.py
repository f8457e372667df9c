"""A matrix's cells, parsed once so that it can be read in either orientation."""

import re

import numpy as np
import polars as pl

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError
from rotome.expression.inputs.kinds import MISSING, MISWRITTEN, NUMBER
from rotome.expression.inputs.numbers import read_numbers
from rotome.formats import headings
from rotome.formats.headings import are_named, plain_name
from rotome.formats.matrix import Matrix
from rotome.formats.upload import quoted

_MOST_NAME_COLUMNS = 30


class Grid:
    def __init__(self, matrix: Matrix, label: str | None = None) -> None:
        self.matrix, self.body, self.header = matrix, matrix.body, matrix.header
        self.source = matrix.body.name
        self.label = plain_name(label or "")
        reserved = f"{headings.ABOUT_SAMPLES.pattern}|{headings.ABOUT_GENES.pattern}"
        self.reserved = are_named(pl.Series(self.header, dtype=pl.String), reserved, self.label)
        """Columns whose heading may mean, in one orientation, that they hold no measurements."""
        self._values, self._kinds = read_numbers(self.body, len(self.header))
        self._texts: dict[int, pl.Series] = {}
        self.text_rows, self.text_columns = self._find_text()

    def _find_text(self) -> tuple[BoolArray, BoolArray]:
        """Rows and columns with more text than numbers, each judged without the other's text."""
        from rotome.expression.inputs.scan import wordy_columns, wordy_rows

        columns = wordy_columns(self._kinds, np.ones(len(self.body), dtype=bool))
        certain = np.isin(np.arange(len(columns)), list(self.matrix.text_columns))
        wordy = np.flatnonzero(columns)
        certain[wordy] |= ~(self._kinds[:, wordy] == NUMBER).any(axis=0)
        certain[0] |= not self.header[0]
        rows = wordy_rows(self._kinds, ~(certain | self.reserved))
        return rows, certain | (wordy_columns(self._kinds, ~rows) if rows.any() else columns)

    def name_columns(self) -> dict[int, str]:
        """The plain headings of the first columns that hold no measurements, or may not."""
        found = np.flatnonzero(self.text_columns | self.reserved)[:_MOST_NAME_COLUMNS]
        return {column: plain_name(self.header[column]) for column in found.tolist()}

    def headed(self, pattern: re.Pattern[str], own: str = "") -> BoolArray:
        """Those reserved columns whose heading fits, or is the user's `own`."""
        found = np.zeros_like(self.reserved)
        for column in np.flatnonzero(self.reserved).tolist():
            name = plain_name(self.header[column])
            found[column] = name == own or pattern.fullmatch(name) is not None
        return found

    def columns(self, columns: list[int]) -> list[pl.Series]:
        if lacking := [column for column in columns if column not in self._texts]:
            self._texts.update(zip(lacking, self.body.columns(lacking), strict=True))
        return [self._texts[column] for column in columns]

    def column(self, column: int) -> pl.Series:
        return self.columns([column])[0]

    def row(self, row: int) -> list[str]:
        return self.body.row(row, len(self.header))

    def unnamed(self) -> tuple[BoolArray, BoolArray]:
        """The columns with no heading, and those of them that are empty as well."""
        unnamed = ~np.fromiter(map(bool, self.header), dtype=bool)
        empty = unnamed.copy()
        empty[unnamed] = (self._kinds[:, unnamed] == MISSING).all(axis=0)
        return unnamed, empty

    def is_blank(self, row: int) -> bool:
        return bool((self._kinds[row] == MISSING).all())

    def counts_rows(self) -> bool:
        """Whether the first column is a running number."""
        first = self._values[:, 0]
        return len(first) > 3 and bool((np.diff(first) == 1).all())

    def values(self, rows: IntArray, columns: IntArray, row_names: list[str]) -> FloatArray:
        """The cells where these rows and columns cross, each of which is a number or missing."""
        kinds = self._kinds[_run(rows)][:, _run(columns)]
        if kinds.max() >= MISWRITTEN:
            row, column = np.unravel_index((kinds >= MISWRITTEN).argmax(), kinds.shape)
            raise self.not_a_number(int(rows[row]), int(columns[column]), row_names)
        return self._values[_run(rows)][:, _run(columns)]

    def not_a_number(self, row: int, column: int, row_names: list[str]) -> InputError:
        cell = self.body.row(row, column + 1)[column]
        if re.fullmatch(r"(?i)[-+]?(inf(inity)?|[0-9.,]+e\+?[0-9]+)", cell):
            problem = "is not a finite number. If it is the log of zero, add a pseudocount"
        elif re.fullmatch(r"[-+]?[0-9]*[.,'][0-9.,']+", cell):
            problem = (
                "is not a number with one reading. Use one decimal mark throughout, and no "
                "thousands separators"
            )
        else:
            problem = "is not a number. Correct it, or write NA for a missing value"
        return InputError(
            f"{self.body.where(row)}, column {column + 1} ({quoted(row_names[row])}, "
            f"{quoted(self.header[column])}): {quoted(cell)} {problem}."
        )


def _run(positions: IntArray) -> IntArray | slice:
    """Rising positions, as a slice if they are consecutive: that takes a view, not a copy."""
    first, last = int(positions[0]), int(positions[-1])
    return slice(first, last + 1) if last - first + 1 == len(positions) else positions
