"""STRING's `links` downloads, and the table that its web page exports."""

import polars as pl

from rotome.errors import InputError
from rotome.formats.headings import plain_name
from rotome.formats.interactions import NOT_EXPERIMENTAL, Interactions, alternatives, first_reason
from rotome.formats.table import Table

_SIDES = (
    ("protein1", "protein2"),
    ("node1", "node2"),
    ("node1stringid", "node2stringid"),
    ("preferrednamea", "preferrednameb"),
    ("stringida", "stringidb"),
)
_EXPERIMENTS = ("experimental", "experiments", "experimentallydeterminedinteraction", "escore")


def matches(header: list[str]) -> bool:
    names = set(map(plain_name, header))
    scored = "combinedscore" in names or "escore" in names
    return scored and "label" not in names and any(names.issuperset(pair) for pair in _SIDES)


def read(table: Table, labelled: bool) -> Interactions:
    header, body = [plain_name(cell) for cell in table.row(0)], table[1:]
    sides = [header.index(name) for pair in _SIDES if set(pair) <= set(header) for name in pair]
    evidence = [header.index(name) for name in _EXPERIMENTS if labelled and name in header][:1]
    if labelled and not evidence:
        raise InputError(
            f"{table.name} has only STRING's combined score, which mixes experiments with text "
            "mining and predictions. To train, use the protein.physical.links.detailed file."
        )
    columns = body.columns(sides + evidence)
    ids = columns[: len(sides)]
    found = Interactions(
        table.name, alternatives(*ids[::2]), alternatives(*ids[1::2]), body.line_numbers
    )
    if labelled:
        scores = columns[-1].str.replace(",", ".", literal=True).cast(pl.Float32, strict=False)
        if scores.has_nulls():
            row = scores.is_null().arg_true()[0]
            raise InputError(f"{body.where(row)}: the experimental score is not a number.")
        found.doubt = first_reason((scores <= 0, NOT_EXPERIMENTAL))
    return found
