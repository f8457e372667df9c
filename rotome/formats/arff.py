"""Weka's ARFF: a line for each attribute, then a row for each sample."""

import re

from rotome.errors import InputError, TooLargeError
from rotome.formats.matrix import Matrix
from rotome.formats.table import MAX_COLUMNS, MOST_TITLES, Table, split_cells

_ATTRIBUTE = re.compile(
    r"""\s*@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+)(?=[\s{]))\s*(\S.*)""",
    re.IGNORECASE,
)
_NUMERIC = ("numeric", "real", "integer")


def matches(lines: Table) -> bool:
    top = lines.lines[: 100 * MOST_TITLES].str.head(30)
    return top.str.contains(r"(?i)^\s*@(relation|attribute)\s").any()


def read(lines: Table) -> Matrix:
    lines = lines.without(lines.lines.str.contains(r"^\s*%"))
    marks = lines.lines.str.head(30).str.contains(r"(?i)^\s*@data\b").arg_true()
    if not len(marks) or marks[0] + 1 == len(lines):
        raise InputError(f"{lines.name} is an ARFF file with no samples below @data.")
    if marks[0] > MAX_COLUMNS:
        raise TooLargeError(f"{lines.name} has over {MAX_COLUMNS:,} attributes.")
    header: list[str] = []
    text_columns, label = set(), None
    for row, line in enumerate(lines.lines[: marks[0]]):
        if not line.lstrip().lower().startswith("@attribute"):
            continue
        if not (found := _ATTRIBUTE.match(line[:100_000])):
            raise InputError(f"{lines.where(row)}: an attribute needs a name and a type.")
        name = (found[1] or found[2] or found[3] or "").replace("\\'", "'")
        if not found[4].lower().startswith(_NUMERIC):
            text_columns.add(len(header))
            label = name if found[4].startswith("{") else label
        header.append(name)
    body = lines[marks[0] + 1 :]
    if not header:
        raise InputError(f"{lines.name} is an ARFF file with no @attribute lines.")
    if body.lines[0].lstrip().startswith("{"):
        raise InputError(
            f"{body.where(0)}: sparse ARFF is not read. Convert it with Weka's SparseToNonSparse."
        )
    quote = "'" if body.lines.str.contains(r"(?:^|[,\s])'").any() else '"'
    body = split_cells(body, quote)
    return Matrix(header, body, genes_in_rows=False, text_columns=text_columns, label=label)
