"""GCT 1.2 and 1.3: a version, the sizes, then a matrix with genes in rows."""

import re

from rotome.errors import InputError
from rotome.formats.matrix import Matrix
from rotome.formats.table import Table


def matches(cells: list[str]) -> bool:
    return len(cells) == 1 and re.fullmatch(r"# ?1[.,][23]", cells[0]) is not None


def read(table: Table) -> Matrix:
    sizes = " ".join(table.row(1)).split() if len(table) > 2 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch("[0-9]{1,9}", size) for size in sizes):
        raise InputError(
            f"{table.where(0)}: a GCT's version must be followed by a line with its numbers of "
            "genes and samples, and then by the header."
        )
    unstated = ["1" if table.row(0)[0].endswith("2") else "0", "0"]
    n_genes, n_samples, n_text_columns, n_text_rows = map(int, (sizes + unstated)[:4])
    header, body = table.row(2), table[3 + n_text_rows :]
    found = len(body), len(header) - 1 - n_text_columns
    if found != (n_genes, n_samples):
        raise InputError(
            f"{table.where(1)} states {n_genes:,} genes and {n_samples:,} samples, but the file "
            f"has {found[0]:,} genes and {max(found[1], 0):,} samples. If it is not cut short, "
            "correct that line."
        )
    return Matrix(
        header,
        body,
        genes_in_rows=True,
        id_column=0,
        text_columns=set(range(1 + n_text_columns)),
        annotations=table[3 : 3 + n_text_rows].named_rows(len(header)),
    )
