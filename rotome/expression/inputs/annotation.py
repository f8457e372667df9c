"""Tables that give genes readable names."""

from rotome.errors import InputError
from rotome.formats import headings
from rotome.formats.headings import plain_name
from rotome.formats.table import MISSING_WORDS, MOST_TITLES, read_table
from rotome.formats.upload import Upload, blame

_MOST_COLUMNS = 200
_PARTS = (("symbol", "genename"), ("description", "title"))


def read_annotation(upload: Upload) -> dict[str, str]:
    """Readable names by gene id: the symbol and description columns, or else the second column."""
    with blame("annotation"):
        table = read_table(upload)
        table = table.without(table.lines.str.contains("^[#!^]"))  # as in GEO's platform files
        key, columns = 0, [1]
        for row in range(min(len(table), MOST_TITLES)):
            header = [plain_name(cell) for cell in table.row(row, _MOST_COLUMNS)]
            ids = [at for at, name in enumerate(header) if headings.ANY_ID.fullmatch(name)]
            if ids and sum(map(bool, header)) > 1:
                key = min(ids, key=lambda at: bool(headings.DESCRIPTION.fullmatch(header[at])))
                others = [at for at, name in enumerate(header) if name and at != key]
                parts = ([at for at in others if header[at].endswith(part)] for part in _PARTS)
                columns = [found[0] for found in parts if found] or others[:1]
                table = table[row + 1 :]
                break
        names: dict[str, str] = {}
        cells = (column.to_list() for column in table.columns([key, *columns]))
        for gene, *texts in zip(*cells, strict=True):
            words = [text for text in texts if text.lower() not in (*MISSING_WORDS, "---")]
            if gene and words:
                names.setdefault(gene, " ".join(words))
        if not names:
            raise InputError(f"{upload.name} needs two columns: each gene's id, and its name.")
        return names
