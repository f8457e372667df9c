"""GenePattern RES: a description, an accession, then a value and an A/M/P call for each sample."""

import re

from rotome.errors import InputError
from rotome.formats.headings import plain_name
from rotome.formats.matrix import Matrix
from rotome.formats.table import Table


def matches(cells: list[str]) -> bool:
    named = [plain_name(cell) for cell in cells[:2]] == ["description", "accession"]
    return named and not any(cells[3::2])


def read(table: Table) -> Matrix:
    header = table.row(0)
    header += [""] * (len(header) % 2)
    # The line of scale factors above the count may be empty, and then it is gone.
    for row in range(1, min(3, len(table))):
        if table.width(row) == 1 and re.fullmatch("[0-9]{1,9}", count := table.row(row)[0]):
            body = table[row + 1 :]
            break
    else:
        raise InputError(f"{table.name}: the third line of a RES file must be its number of genes.")
    if len(body) != int(count):
        raise InputError(
            f"{table.where(row)} states {int(count):,} genes, but the file has {len(body):,}. "
            "If it is not cut short, correct that line."
        )
    text_columns = {0, *range(1, len(header), 2)}
    return Matrix(header, body, genes_in_rows=True, id_column=1, text_columns=text_columns)
