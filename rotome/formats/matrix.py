"""An expression matrix before its meaning is known, and the plain CSV, TSV or xlsx kind."""

import re
from dataclasses import dataclass, field
from statistics import median_high

from rotome.errors import InputError
from rotome.formats import headings
from rotome.formats.headings import plain_name
from rotome.formats.table import MISSING_WORDS, MOST_TITLES, NUMERIC, Table

_GLANCE = 50


@dataclass
class Matrix:
    header: list[str]
    """A name for each column of `body`."""
    body: Table
    genes_in_rows: bool | None = None
    """None where the format leaves it open."""
    id_column: int | None = None
    text_columns: set[int] = field(default_factory=set)
    """Columns that hold no measurements, even if they hold numbers."""
    annotations: dict[str, list[str]] = field(default_factory=dict)
    """Named rows of text, with a cell for each name in `header`."""
    label: str | None = None
    """Where the format itself keeps the class."""


def read(table: Table, *, header_optional: bool = False) -> Matrix:
    """Find the header below any titles and comments, allowing for R's, which is one cell short."""
    sample = table.spread()
    width = median_high(table.width(row) for row in sample[len(sample) // 2 :])
    at = _header_row(table, width)
    header, body = table.row(at), table[at + 1 :]
    if _is_data(header, width) and table.width(at) >= width:
        if at and table.lines[at - 1].startswith("#") and table.width(at - 1) == width:
            header, body = table.row(at - 1), table[at:]
            header[0] = header[0].lstrip("# ")
        elif width == 2 or header_optional:
            return _headerless(table[at:], header)
        else:
            raise InputError(
                f"{table.where(at)} holds numbers, where the header's names are expected. Add a "
                'header or, if these numbers are names, write "gene" or "sample" above the ids.'
            )
    body = body.without(body.lines.str.starts_with("# "))
    if not len(body):
        raise InputError(f"{table.name} has a header, and no values below it.")
    if max(width, len(header)) < 2:
        raise InputError(
            f"{table.name} is not an expression table: it has one column. Separate the cells "
            "with commas, semicolons or tabs."
        )
    header = _completed(header, table[at : at + 1], body)
    above = (table.row(row, len(header)) for row in range(at) if table.width(row) == len(header))
    return Matrix(header, body, annotations={cells[0]: cells for cells in above if cells[0]})


def _completed(header: list[str], heading: Table, body: Table) -> list[str]:
    """The header with a name for every column: R gives the row names none."""
    n_cells = [table.lines[0].count(table.separator) + 1 for table in (heading, body)]
    is_filled = any(body.width(row) > len(header) for row in body.spread())
    if n_cells[0] == n_cells[1] and is_filled:
        return [*header, ""]
    if n_cells[0] != n_cells[1] - 1 or not header[0]:
        return header
    first, second = body.row(0, 2)
    if headings.ANY_ID.fullmatch(plain_name(header[0])):
        # The ids are in the second column only if R has put row names before them.
        shifted = is_filled and (first.isdigit() or not NUMERIC.fullmatch(second))
        return ["", *header] if shifted else header
    if not is_filled:
        raise InputError(
            f"{heading.where(0)} is one cell shorter than the rows, whose last cell is empty. "
            'Write "gene" or "sample" above the ids, so that each name is above its column.'
        )
    return ["", *header]


def _headerless(body: Table, first: list[str]) -> Matrix:
    """As htseq-count writes it: ids, any further attributes, then a column for each sample."""
    samples = [at for at, cell in enumerate(first) if at and NUMERIC.fullmatch(cell)] or [1]
    header, name = [""] * len(first), sample_name(body.name)
    for number, at in enumerate(samples, 1):
        header[at] = name if len(samples) == 1 else f"{name}_{number}"
    return Matrix(header, body, genes_in_rows=True, id_column=0)


def sample_name(file_name: str) -> str:
    """The name of a file's only sample."""
    return re.sub(r"(?i)(\.(txt|tsv|csv|tab|sf|xlsx|counts?))?(\.gz)?$", "", file_name) or "sample"


def _header_row(table: Table, width: int) -> int:
    """The first full row that is plainly a header, or else the likeliest one."""
    narrow = width <= 3  # so that a title or a "key, value" line is as wide as the table
    above: list[int] = []
    first_data = None
    for row in range(min(len(table), MOST_TITLES)):
        if not _is_full(table, row, width):
            continue
        cells = table.row(row, min(_GLANCE, table.width(row)))
        if first_data is None and _is_data(cells, width):
            first_data = row
        if first_data is None:
            distinct = all(cells[1:]) and len(set(cells)) == len(cells)
            if (len(cells) > 1 and _has_id_heading(cells)) or (distinct and not narrow):
                return row
            above.append(row)
        elif not narrow:
            break
        elif len(cells) > 1 and not any(map(NUMERIC.fullmatch, cells)) and _has_id_heading(cells):
            return row
    above = [at for at in above if plain_name(table.row(at, 1)[0]) not in headings.LABELS] or above
    if not above:
        return first_data or 0
    return above[-1 if narrow and first_data is not None else 0]


def _is_full(table: Table, row: int, width: int) -> bool:
    """Whether a row has enough cells to be the header, and is no comment or title."""
    line, filled = table.lines[row], table.width(row)
    is_title = filled == 1 and (" " in line or table.separator in line)
    return filled >= width - 1 and not line.startswith("#") and not is_title


def _has_id_heading(cells: list[str]) -> bool:
    return any(headings.ANY_ID.fullmatch(plain_name(cell)) for cell in cells[:2] + cells[-1:])


def _is_data(cells: list[str], width: int) -> bool:
    """Whether a row is mostly numbers, with no heading to say that they are names."""
    if not cells[0] or _has_id_heading(cells):
        return False
    glance = [*cells[1:_GLANCE], *cells[_GLANCE:][-1:]]
    if any(plain_name(cell) in headings.LABELS for cell in (cells[0], *glance)):
        return False
    filled = [cell for cell in glance if cell.lower() not in MISSING_WORDS]
    numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in filled)
    return width > 1 and 2 * numbers >= len(filled) and (numbers > 0 or len(cells) > 1)
