"""BioGRID TAB 2.0 and 3.0."""

from rotome.formats import interactions
from rotome.formats.headings import plain_name
from rotome.formats.interactions import ALTERNATIVE, Interactions, alternatives, first_reason
from rotome.formats.table import Table

_IDS = (
    "officialsymbol",
    "swissprotaccessions",
    "systematicname",
    "refseqaccessions",
    "tremblaccessions",
    "entrezgene",
)
_REQUIRED = {
    "officialsymbolinteractora",
    "officialsymbolinteractorb",
    "experimentalsystem",
    "experimentalsystemtype",
}


def matches(header: list[str]) -> bool:
    return _REQUIRED.issubset(map(plain_name, header))


def read(table: Table, labelled: bool) -> Interactions:
    header, body = [plain_name(cell) for cell in table.row(0)], table[1:]
    sides = []
    for side in "ab":
        names = [name for kind in _IDS if (name := f"{kind}interactor{side}") in header]
        symbol, *others = body.columns([header.index(name) for name in names])
        # The symbol is shown, but is the last id to be trusted.
        ids = alternatives(symbol, *others, symbol)
        sides.append(ids.str.replace_all("|", ALTERNATIVE, literal=True))
    found = Interactions(table.name, sides[0], sides[1], body.line_numbers)
    if labelled:
        columns = [header.index("experimentalsystem"), header.index("experimentalsystemtype")]
        system, kind = (column.str.to_lowercase() for column in body.columns(columns))
        found.doubt = first_reason(
            (kind == "genetic", interactions.GENETIC),
            (system.str.ends_with("-rna"), interactions.NOT_PROTEINS),
            ((kind != "physical") | (system == "co-localization"), interactions.NOT_PHYSICAL),
        )
    return found
