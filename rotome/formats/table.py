"""Rows of text cells, from delimited text or a workbook.

Separators, quotes, line ends and empty rows are settled here, for every kind of table. A row stays
one string until it is needed, so a table with 60,000 columns costs no more than a long one.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import polars as pl

from rotome.arrays import BoolArray, IntArray
from rotome.errors import InputError, TooLargeError
from rotome.formats import xlsx
from rotome.formats.upload import Upload, tidy_text

MAX_LINES = 20_000_000
MAX_COLUMNS = 2_000_000
MAX_LINE_BYTES = 64 * 1024**2
MAX_ANNOTATIONS = 1_000
MAX_TEXT_CELLS = 10_000_000
MOST_TITLES = 100
"""How far down a header may be."""

HIDDEN = "\0"
"""Stands for the separator inside a cell. Text that holds a NUL is refused as binary."""
PADDING = " \t\xa0\u200b\u3000\ufeff"

MISSING_WORDS = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "missing", "?", "-", "--", "."),
    *("#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!", "#nv", "#wert!"),
)
NUMERIC = re.compile(r"[-+\u2212]?[.,]?\d(?:[\d.,]|\s(?=\d{3}))*(?:[eE][-+]?\d+)?")

T = TypeVar("T")

_EMPTY = rf'^(?:[\s,;{PADDING}\x1a]|"")*$|^```\w*$'
_LINE_END = re.compile(r"\n|\r\n?")
_BLOCK_BYTES = 1 << 20
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class Table:
    name: str
    lines: pl.Series
    """Each row that is not empty, as its cells joined by `separator`."""
    line_numbers: IntArray
    separator: str
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | IntArray) -> Self:
        return replace(self, lines=self.lines[rows], line_numbers=self.line_numbers[rows])

    def without(self, rows: pl.Series | BoolArray) -> Self:
        return self[np.flatnonzero(~np.asarray(rows))] if rows.any() else self

    def where(self, row: int) -> str:
        return f"{self.name} line {self.line_numbers[row]}"

    def row(self, row: int, width: int | None = None) -> list[str]:
        """A row's cells: `width` of them, or up to the last one that is filled."""
        line = self.lines[int(row)].rstrip(PADDING + self.separator)
        cells = line.split(self.separator, MAX_COLUMNS if width is None else width)
        if len(cells) > MAX_COLUMNS:
            raise TooLargeError(f"{self.where(row)} has over {MAX_COLUMNS:,} cells.")
        if HIDDEN in line:
            cells = [cell.replace(HIDDEN, self.separator) for cell in cells]
        cells = [cell.strip(PADDING) for cell in cells[:width]]
        return cells if width is None else cells + [""] * (width - len(cells))

    def width(self, row: int) -> int:
        """The number of cells in a row, up to the last one that is filled."""
        return self.lines[int(row)].rstrip(PADDING + self.separator).count(self.separator) + 1

    def named_rows(self, width: int) -> dict[str, list[str]]:
        """Rows of text by their first cell."""
        if len(self) > MAX_ANNOTATIONS or len(self) * width > MAX_TEXT_CELLS:
            raise TooLargeError(f"{self.name} has too many rows of text, from {self.where(0)} on.")
        return {cells[0]: cells for row in range(len(self)) if (cells := self.row(row, width))[0]}

    def columns(self, columns: Sequence[int]) -> list[pl.Series]:
        """Whole columns, with an empty text where a row ends early."""

        def cut(rows: slice) -> list[pl.Series]:
            lines = self.lines[rows].str
            if list(columns) == [0]:  # The rest of a matrix's row need not be looked at.
                ends = lines.find(self.separator, literal=True).fill_null(MAX_LINE_BYTES)
                return [self._tidy(lines.head(ends))]
            cells = lines.split(self.separator).list
            return [self._tidy(cells.get(at, null_on_oob=True).fill_null("")) for at in columns]

        blocks = in_parallel(cut, self.blocks() or [slice(0)])
        return [pl.concat(parts) for parts in zip(*blocks, strict=True)]

    def joined(self, rows: slice, margin: int) -> bytes:
        """These rows as UTF-8, each ended by a line feed, and then `margin` more line feeds."""
        lines = self.lines[rows].append(pl.Series(["\n" * margin]))
        return lines.str.join("\n").cast(pl.Binary).item()

    def _tidy(self, cells: pl.Series) -> pl.Series:
        if cells.str.contains(HIDDEN, literal=True).any():
            cells = cells.str.replace_all(HIDDEN, self.separator, literal=True)
        return cells.str.strip_chars(PADDING).alias("")

    def blocks(self) -> list[slice]:
        """Runs of rows that are small enough to split within the processor's cache."""
        block = np.cumsum(self.lines.str.len_bytes().to_numpy(), dtype=np.int64) // _BLOCK_BYTES
        edges = [*np.flatnonzero(np.diff(block, prepend=-1)).tolist(), len(self)]
        return list(map(slice, edges, edges[1:]))

    def spread(self) -> IntArray:
        """A few rows from all through the table."""
        return np.linspace(0, len(self) - 1, min(len(self), _SAMPLE_LINES)).astype(int)


def read_table(upload: Upload) -> Table:
    return split_cells(read_lines(upload))


def read_lines(upload: Upload) -> Table:
    """A file's lines, with no separator yet unless it is a workbook."""
    content = Upload(upload.name, upload.unpacked())
    if xlsx.is_workbook(content):
        lines, notes = xlsx.read(content, "\t", HIDDEN)
        separator, parts = "\t", [_marked(lines)]
    else:
        if content.data.startswith(b"\x1f\x8b"):
            raise InputError(f"{upload.name} is gzipped twice. Unpack it once.")
        text = content.raw_text()
        del content
        separator, notes, parts = "", (), _split_lines(upload.name, text)
    lines, empty = (pl.concat(column, rechunk=True) for column in zip(*parts, strict=True))
    table = Table(upload.name, lines, np.arange(1, len(lines) + 1), separator, notes).without(empty)
    if not len(table):
        raise InputError(f"{upload.name} is empty.")
    longest = table.lines.str.len_bytes().to_numpy()
    if longest.max() > MAX_LINE_BYTES:
        where = table.where(int(longest.argmax()))
        raise TooLargeError(f"{where} is over {MAX_LINE_BYTES:,} bytes.")
    return table


def in_parallel(work: Callable[[slice], T], pieces: list[slice]) -> Iterator[T]:
    """On as many threads as Polars uses. Pieces that have not begun are dropped on leaving."""
    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        yield from (pool.map if len(pieces) > 1 else map)(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)


def _marked(lines: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The lines, and which of them are empty."""
    return lines, lines.str.contains(_EMPTY)


def _split_lines(name: str, text: str) -> list[tuple[pl.Series, pl.Series]]:
    """In pieces, so that a large file is never held a third time."""
    edges = [0]
    while found := _LINE_END.search(text, edges[-1] + _BLOCK_BYTES):
        edges.append(found.end())

    def split(piece: slice) -> tuple[pl.Series, pl.Series]:
        lines = pl.Series([tidy_text(text[piece])]).str.split("\n").explode()
        return _marked(lines if piece.stop is None else lines[:-1])

    parts, count = [], 0
    for part in in_parallel(split, list(map(slice, edges, [*edges[1:], None]))):
        parts.append(part)
        if (count := count + len(part[0])) > MAX_LINES:
            raise TooLargeError(f"{name} has over {MAX_LINES:,} lines. Split it.")
    return parts


def split_cells(table: Table, quote: str = '"') -> Table:
    """Find the separator of a table's lines, and take the quotes off its cells."""
    if table.separator or not len(table):
        return replace(table, separator=table.separator or "\t")
    if len(table) > 1 and (stated := re.fullmatch(r'"?sep=([,;|\t])"?[,;\t]*', table.lines[0])):
        table = replace(table[1:], separator=stated[1])
    else:
        table = replace(table, separator=_separator(table, quote))
    if table.separator == " ":
        table = replace(table, lines=table.lines.str.replace_all(r"\s{2,}|[^\S ]", " "))
        table = replace(table, lines=table.lines.str.strip_chars(" "))
    return _unquote(table, quote)


def _separator(table: Table, quote: str) -> str:
    sample = [line[:10_000] for line in table.lines[table.spread()]]
    sample = [line for line in sample if not line.startswith("#")] or sample
    sample = [re.sub(f"{quote}[^{quote}]*{quote}", "x", line).strip() for line in sample]
    found = {mark: sum(mark in line for line in sample) for mark in "\t;,"}
    # The last line counts too, since titles may outnumber the rows of a small table.
    marks = [mark for mark in found if 2 * found[mark] >= len(sample) or mark in sample[-1]]
    if "\t" in marks and 2 * found["\t"] >= max(found.values()):
        return "\t"
    if ";" in marks and re.search(r";-?[0-9]+,[0-9]+(?:;|$)", sample[-1]):
        return ";"
    spaced = sum(" " in line for line in sample)
    best = max(marks, key=found.__getitem__, default=" ")
    return " " if best != " " and spaced == len(sample) > 2 * found[best] else best


def _unquote(table: Table, quote: str) -> Table:
    lines, mark = table.lines, re.escape(table.separator)
    has_quote = lines.str.contains(quote, literal=True)
    if not has_quote.any():
        return table
    # Mostly the quotes guard nothing, and can simply go. R's own, around a row's name, are the
    # quickest to tell.
    plain = lines.str.contains(f"^{quote}[^{quote}{mark}]*{quote}{mark}")
    plain &= lines.str.count_matches(quote, literal=True) == 2
    guarded = has_quote & ~plain
    if len(others := guarded.arg_true()):
        cell = f"(?: *{quote}[^{quote}{mark}]*{quote} *|[^{quote}{mark}]*)"
        plain.scatter(others, lines[others].str.contains(f"^{cell}(?:{mark}{cell})*$"))
        guarded.scatter(others, lines[others].str.contains(f"(?:^|{mark}) *{quote}"))
        guarded &= ~plain
    if plain.any():

        def stripped(rows: slice) -> pl.Series:
            some = table.lines[rows]
            return some.str.replace_all(quote, "", literal=True).zip_with(plain[rows], some)

        lines = pl.concat(in_parallel(stripped, table.blocks()), rechunk=True)
    if not guarded.any():
        return replace(table, lines=lines)

    rows, parsed = [], []
    continued = np.zeros(len(table), dtype=bool)
    for row, line in zip(guarded.arg_true(), table.lines.filter(guarded), strict=True):
        if not continued[row]:
            joined, n_lines = _parse_quoted(table, row, line, quote)
            continued[row + 1 : row + n_lines] = True
            rows.append(row)
            parsed.append(joined)
    return replace(table, lines=lines.clone().scatter(rows, parsed)).without(continued)


def _parse_quoted(table: Table, row: int, line: str, quote: str) -> tuple[str, int]:
    """The row that starts on this line, and the number of lines that it takes."""
    separator = table.separator

    def following() -> Iterator[str]:
        yield line
        for later in range(row + 1, min(row + 50, len(table))):
            yield " " + table.lines[later]
        raise InputError(f"{table.where(row)}: a quote is opened and never closed.")

    def join(cells: list[str]) -> str:
        return separator.join([cell.replace(separator, HIDDEN) for cell in cells])

    # Only the part up to the last quote needs the parser: in a matrix, that is the gene's name.
    cut = line.find(separator, line.rfind(quote))
    head, tail = (line, "") if cut < 0 else (line[:cut], line[cut:])
    options = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    try:
        reader = csv.reader([head, ""], **options)  # type: ignore[arg-type]
        cells = next(reader)
        if reader.line_num == 1:
            return join(cells) + tail, 1
        reader = csv.reader(following(), strict=True, **options)  # type: ignore[arg-type]
        return join(next(reader)), reader.line_num
    except csv.Error as error:
        raise InputError(f"{table.where(row)}: a quote is opened and never closed.") from error
