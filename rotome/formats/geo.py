"""GEO series matrix: `!` lines of metadata, then a table between two markers."""

import csv
import re

from rotome.errors import InputError
from rotome.formats.matrix import Matrix
from rotome.formats.table import MAX_ANNOTATIONS, MAX_TEXT_CELLS, MOST_TITLES, Table, split_cells


def matches(lines: Table) -> bool:
    return lines.lines[:MOST_TITLES].str.contains(r'(?i)^"?!(series|sample)_').any()


def read(lines: Table) -> Matrix:
    begin, end = (
        lines.lines.str.head(30).str.contains(f'(?i)^"?!series_matrix_table_{edge}').arg_true()
        for edge in ("begin", "end")
    )
    if len(begin) and not len(end):
        raise InputError(f"{lines.name} is cut short: it has no !series_matrix_table_end line.")
    if not len(begin) or end[0] - begin[0] < 3:
        raise InputError(
            f"{lines.name} is a GEO file with no table of values. For a sequencing series, GEO "
            "keeps the counts in a supplementary file: send that one."
        )
    # Split apart from the metadata, whose quotes are often unbalanced.
    table = split_cells(lines[begin[0] + 1 : end[0]])
    header = table.row(0)
    annotations = _annotations(lines[: begin[0]], table.separator, len(header))
    return Matrix(header, table[1:], genes_in_rows=True, id_column=0, annotations=annotations)


def _annotations(metadata: Table, separator: str, width: int) -> dict[str, list[str]]:
    """`!Sample_title` as `title`, and a characteristic such as `tissue: liver` as `tissue`."""
    found: dict[str, list[str]] = {}
    most = min(MAX_ANNOTATIONS, MAX_TEXT_CELLS // (width + 1))
    # A stray carriage return has broken some lines in two.
    for line in re.split(r'\n(?="?!)', "\n".join(metadata.lines[: 10 * MAX_ANNOTATIONS])):
        if not line.lstrip('"').lower().startswith("!sample_"):
            continue
        key, *cells = _cells(line.replace("\n", " "), separator)
        key = key[len("!sample_") :]
        for column, cell in enumerate(cells[: width - 1], 1):
            name, colon, value = cell.partition(":")
            if not (key.lower().startswith("characteristics") and colon):
                name, value = key, cell
            if name.strip() not in found and len(found) < most:
                found[name.strip()] = [""] * width
            if row := found.get(name.strip()):
                row[column] = row[column] or value.strip()
    return found


def _cells(line: str, separator: str) -> list[str]:
    if separator == "\t":
        return [cell.strip('" ') for cell in line.split("\t")]
    try:
        return next(csv.reader([line], delimiter=separator))
    except csv.Error:  # a cell too long to be a sample's label
        return [""]
