"""PSI-MI TAB 2.5 to 2.8, as IntAct, MINT, DIP and BioGRID write it."""

import re

import polars as pl

from rotome.formats import interactions
from rotome.formats.interactions import ALTERNATIVE, Interactions, alternatives, first_reason
from rotome.formats.table import Table

_METHOD, _TYPE, _MOLECULE_A, _MOLECULE_B, _NEGATIVE = 6, 11, 20, 21, 35
_FEWEST_COLUMNS = 12

# Terms of the PSI-MI ontology, by id or by the words that its branches share.
_PHYSICAL = (
    r"(?i)MI:(0914|0915|0407|0218|0195|0408|2364)|reaction|cleavage|physical|direct interaction"
)
_GENETIC = r"(?i)MI:(0208|0254|0441|2402)|genetic|synthetic|suppress|epista"
_NOT_EXPERIMENTAL = (
    r"(?i)MI:(0024|0026|0035|0036|0037|0046|0057|0058|0063|0064|0085|0087|0101|0105|0110|036[234])"
    r"|predict|text mining|inferred|inference"
)
_PROTEIN = r"(?i)MI:032[67]|MI:0329|^-?$"
_REMARK = r'\([^|]*|"'  # `uniprotkb:SEC23A(gene name)`


def matches(row: list[str]) -> bool:
    if len(row) < _FEWEST_COLUMNS:
        return False
    return _is_header(row) or (":" in row[0] and "MI:" in row[_METHOD] + row[_TYPE])


def _is_header(row: list[str]) -> bool:
    return bool(
        re.search(r"(?i)interactor ?a$|^#?uida$", row[0]) and "method" in row[_METHOD].lower()
    )


def read(table: Table, labelled: bool) -> Interactions:
    body = table[1:] if _is_header(table.row(0, _FEWEST_COLUMNS)) else table
    ids = [column.str.replace_all(_REMARK, "") for column in body.columns(range(4))]
    aliases = [
        column.str.extract_all(r"[^|]*\((?:gene name|locus name|display_short)\)")
        .list.join("|")
        .str.replace_all(_REMARK, "")
        for column in body.columns([4, 5])
    ]
    a, b = (
        alternatives(ids[side], ids[side], ids[side + 2], aliases[side]).str.replace_all(
            "|", ALTERNATIVE, literal=True
        )
        for side in (0, 1)
    )
    return Interactions(
        table.name, a, b, body.line_numbers, doubt=_doubt(body) if labelled else None
    )


def _doubt(body: Table) -> pl.Series:
    method, kind, first, second, negative = body.columns(
        [_METHOD, _TYPE, _MOLECULE_A, _MOLECULE_B, _NEGATIVE]
    )
    unstated = kind.is_in(["", "-"])
    # One row may list several methods, and one experiment among them is enough.
    untested = method.str.count_matches("|", literal=True) < (
        method.str.split("|").list.eval(pl.element().str.contains(_NOT_EXPERIMENTAL)).list.sum()
    )
    physical = kind.str.contains(_PHYSICAL)
    genetic = kind.str.contains(_GENETIC) | method.str.contains(_GENETIC)
    return first_reason(
        (negative.str.to_lowercase() == "true", interactions.NEGATIVE),
        (genetic & ~physical, interactions.GENETIC),
        (untested | (unstated & method.is_in(["", "-"])), interactions.NOT_EXPERIMENTAL),
        (
            ~(first.str.contains(_PROTEIN) & second.str.contains(_PROTEIN)),
            interactions.NOT_PROTEINS,
        ),
        (~physical & ~unstated, interactions.NOT_PHYSICAL),
    )
