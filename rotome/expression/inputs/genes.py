"""Matching ids that programs and spreadsheets have respelled."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from rotome.arrays import IntArray
from rotome.errors import listing

Spelling = Callable[[str], str | None]
"""What is left of an id that two spellings of it share, or None if the rule does not apply."""

_VERSION = re.compile(r"(ens[a-z]*[0-9]{6,}|[nx][mr]_[0-9]+)\.[0-9]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(
    rf"(?P<day>[0-9]{{1,2}})[-. ]{{1,2}}(?P<month>{_MONTH})(?:[-. ][0-9]+)?"
    rf"|(?P<month2>{_MONTH})[-. ](?P<day2>[0-9]{{2}})(?:\.[0-9]+)?"
    r"|20[0-9]{2}-(?P<number>0[1-9]|1[0-2])-(?P<day3>[0-9]{2})(?:[ t]00:00:00)?(?:\.[0-9]+)?"
)
_MONTH_GENE = re.compile(rf"({_MONTH})(?:t|c|ch)?([0-9]{{1,2}})")
_EITHER_OF_TWO = {"mar1", "mar2"}  # MARC1 and MARCH1 both become 1-Mar


def match_genes(wanted: Sequence[str], present: Sequence[str]) -> IntArray:
    """The position in `present` of each wanted gene, or -1.

    An exact match comes first. Failing that, ids may differ in letter case, in an Ensembl or
    RefSeq version, as R respells column names, or as a spreadsheet turns SEPT2 into 2-Sep,
    provided that only one id on each side fits.
    """
    return match_ids(wanted, present, (str.casefold, _unversioned, as_r_name, _as_date))


def count_genes(wanted: Sequence[str], present: Sequence[str]) -> int:
    return int((match_genes(wanted, present) >= 0).sum())


def match_ids(
    wanted: Sequence[str], present: Sequence[str], spellings: Sequence[Spelling]
) -> IntArray:
    exact = dict(zip(reversed(present), range(len(present) - 1, -1, -1), strict=True))
    positions = np.array([exact.get(name, -1) for name in wanted], dtype=np.intp)
    for spelling in spellings:
        lacking = np.flatnonzero(positions < 0)
        if not len(lacking):
            break
        free = np.ones(len(present), dtype=bool)
        free[positions[positions >= 0]] = False
        asked = _sole_owners(wanted, lacking, spelling)
        offered = _sole_owners(present, np.flatnonzero(free), spelling) if asked else {}
        for key in asked.keys() & offered.keys():
            positions[asked[key]] = offered[key]
    return positions


def _sole_owners(names: Sequence[str], among: IntArray, spelling: Spelling) -> dict[str, int]:
    owners: dict[str | None, int] = {}
    for at in among.tolist():
        key = spelling(names[at])
        owners[key] = -1 if key in owners else at
    return {key: at for key, at in owners.items() if key and at >= 0}


def _unversioned(gene: str) -> str:
    gene = gene.casefold()
    return found[1] if "." in gene and (found := _VERSION.fullmatch(gene)) else gene


def as_r_name(name: str) -> str:
    """As R's `make.names` writes it: `1007_s_at` is `X1007_s_at`, and `HLA-A` is `HLA.A`."""
    name = name.casefold()
    name = name if name[:1].isalpha() else "x" + name
    return name if name.isidentifier() else re.sub(r"\W", ".", name)


def _date(gene: str) -> str | None:
    if not (found := _DATE.fullmatch(gene.lower())):
        return None
    month = found["month"] or found["month2"] or _MONTHS[int(found["number"]) - 1]
    return f"{month}{int(found['day'] or found['day2'] or found['day3'])}"


def _month_gene(gene: str) -> str | None:
    return f"{found[1]}{int(found[2])}" if (found := _MONTH_GENE.fullmatch(gene.lower())) else None


def _as_date(gene: str) -> str | None:
    key = _month_gene(gene) or _date(gene)
    return None if key in _EITHER_OF_TWO else key


def date_notes(wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    """A note on the wanted genes whose ids a spreadsheet has turned into dates."""
    at_risk = [gene for gene in wanted if gene[:3].lower() in _MONTHS and _month_gene(gene)]
    if not (at_risk := sorted(set(at_risk).difference(present))):
        return []
    dates = {_date(gene): gene for gene in reversed(present)}
    changed = [
        f"{gene} into {dates[key]} ({'not used, being ambiguous' if at < 0 else 'recognised'})"
        for gene, at in zip(at_risk, match_genes(at_risk, present), strict=True)
        if (key := _month_gene(gene)) in dates
    ]
    return [f"A spreadsheet turned gene ids into dates: {listing(changed)}."] if changed else []


def number_repeats(genes: list[str]) -> list[str]:
    """Unique ids: the second `A` becomes `A.2`, or the next number that no other id has."""
    taken = set(genes)
    if len(taken) == len(genes):
        return genes
    counts: dict[str, int] = {}
    unique = []
    for gene in genes:
        name, count = gene, counts.get(gene, 0) + 1
        while count > 1 and (name := f"{gene}.{count}") in taken:
            count += 1
        counts[gene] = count
        taken.add(name)
        unique.append(name)
    return unique
