"""The tables of read counters: featureCounts, Salmon, kallisto, RSEM, HTSeq and STAR."""

from rotome.errors import InputError
from rotome.formats.headings import plain_name
from rotome.formats.matrix import Matrix, sample_name
from rotome.formats.table import Table

_FEATURECOUNTS = ["geneid", "chr", "start", "end", "strand", "length"]
# The column of counts, by the columns that tell one quantifier from another.
_QUANTIFIERS = {
    "numreads": {"name", "effectivelength", "tpm"},
    "estcounts": {"targetid", "efflength", "tpm"},
    "expectedcount": {"effectivelength", "tpm", "fpkm"},
}
_SUMMARY_ROW = (
    "^(?:(?:__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(?:unmapped|multimapping|noFeature|ambiguous))[\t,; ]"
)


def matches(cells: list[str]) -> bool:
    names = [plain_name(cell) for cell in cells[:10]]
    return names[:6] == _FEATURECOUNTS or _count_column(names) is not None


def _count_column(names: list[str]) -> int | None:
    for counts, others in _QUANTIFIERS.items():
        if others | {counts} <= set(names):
            return names.index(counts)
    return None


def read(table: Table) -> Matrix:
    header = table.row(0)
    counts = _count_column([plain_name(cell) for cell in header[:10]])
    if counts is None:
        text_columns = set(range(len(_FEATURECOUNTS)))
    else:
        text_columns = set(range(len(header))) - {counts}
        header[counts] = sample_name(table.name)
    return Matrix(header, table[1:], genes_in_rows=True, text_columns=text_columns)


def without_summary(table: Table) -> Table:
    """The table without the rows in which HTSeq and STAR count reads that belong to no gene."""
    if table.row(0, 1) == ["N_unmapped"] and table.width(0) == 4:
        raise InputError(
            f"{table.name} is STAR's ReadsPerGene table, which has a column for each strandedness. "
            "Keep the gene ids and the column that fits your library."
        )
    return table.without(table.lines.str.contains(_SUMMARY_ROW))
