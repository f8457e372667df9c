"""Telling an expression file's format from its content."""

from rotome.errors import InputError
from rotome.formats import arff, cls, counts, gct, geo, matrix, res
from rotome.formats.matrix import Matrix
from rotome.formats.table import MOST_TITLES, Table, read_lines, split_cells
from rotome.formats.upload import Upload

_SIGNATURE = "(?i)^ *#|accession|strand|tpm"  # in any line that starts one of the formats


def read(upload: Upload) -> Matrix:
    found = _read(read_lines(upload))
    if not len(found.body):
        raise InputError(f"{upload.name} has a header, and no values below it.")
    return found


def _read(lines: Table) -> Matrix:
    if geo.matches(lines):
        return geo.read(lines)
    if arff.matches(lines):
        return arff.read(lines)
    if cls.matches(lines):
        raise InputError(
            f"{lines.name} is a CLS file of labels, where expression values are expected. "
            "The two files may be swapped."
        )
    if lines.lines[0].startswith(">"):
        raise InputError(f"{lines.name} is a FASTA file, where expression values are expected.")
    table = split_cells(lines)
    signed = table.lines[:MOST_TITLES].str.head(300).str.contains(_SIGNATURE)
    for row in signed.arg_true():
        cells = table.row(row, min(table.width(row), 10))
        for kind in (gct, res, counts):
            if kind.matches(cells):
                return kind.read(table[row:])
    genes = counts.without_summary(table)
    if not len(genes):
        raise InputError(f"{table.name} has no genes.")
    return matrix.read(genes, header_optional=len(genes) < len(table))
