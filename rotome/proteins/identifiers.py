"""Finding a protein by any of the names in its FASTA header."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from rotome.errors import InputError
from rotome.formats.interactions import ALTERNATIVE
from rotome.proteins.pairs import Proteins

MAX_NAME_LENGTH = 1_000
MOST_NAMESAKES = 50
"""No more records than this are kept for one name, and a name with that many is ambiguous."""

_DATABASES = frozenset(
    ("sp", "tr", "gi", "ref", "gb", "emb", "dbj", "pir", "prf", "pdb", "lcl", "gnl", "tpg", "")
)
_PREFIX = re.compile(r"^(?:[A-Za-z][A-Za-z /_-]*:|[0-9]+\.(?=[A-Za-z]))")  # uniprotkb: or 9606.
_VERSIONED = re.compile(r"([A-Z]{2}_[0-9]+|[A-Z]{3}[0-9]{5,7}|ENS[A-Z]+[0-9]+|\w{6})\.[0-9]+")
_UNIPROT = re.compile(r"[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2}")
_SYMBOL = re.compile(
    r"(?:\bGN=|\bgene_symbol:|\bgene[:=]|\blocus_tag=)([^\s\]]+)|^\S+ (\S+) SGDID:"
)
_MOST_HEADER = 2_000


def first_word(header: str) -> str:
    return header.split(None, 1)[0] if header else ""


def check_name(name: str) -> None:
    if not name.strip():
        raise InputError("has no name: give it one")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"has a name of over {MAX_NAME_LENGTH:,} characters: shorten it")
    if "\0" in name or name.encode(errors="ignore").decode() != name:
        raise InputError("has a name that is not text: rename it")


class Directory:
    """The records that a name may mean. A closer kind of match hides every looser kind."""

    def __init__(self, proteins: Proteins) -> None:
        self._headers = dict.fromkeys(proteins.names, "") | proteins.headers

    def find(self, written: str, *, any_case: bool = True) -> list[str]:
        """Names of the records that match `written`, which may join alternative ids."""
        if written in self._headers:
            return [written]
        ids = [name for name in written.split(ALTERNATIVE, 1_000) if name not in ("", "-")]
        forms = [form for name in ids for form in _forms(name)]
        found = list(self._matches(forms))
        # A database row with an accession means that protein, not its namesake in another species.
        if not found and not (
            len(ids) > 1 and any(_UNIPROT.fullmatch(form.split("-")[0]) for form in forms)
        ):
            found = [self._symbols[form] for form in forms if form in self._symbols]
            if not found and len(ids) == 1 and any_case:
                folded = (form.casefold() for form in forms)
                found = [self._folded[form] for form in folded if form in self._folded]
        return next((names for names in found if len(names) == 1), found[0] if found else [])

    def _matches(self, forms: list[str]) -> Iterator[list[str]]:
        for form in forms:
            if form in self._headers:
                yield [form]
            elif form in self._accessions:
                yield self._accessions[form]
            elif (bare := _unversioned(form)) != form:
                # Two different versions are two different sequences.
                names = [name for name in self._accessions.get(bare, ()) if bare in _forms(name)]
                if names:
                    yield names

    @cached_property
    def _accessions(self) -> dict[str, list[str]]:
        return self._index(_accessions)

    @cached_property
    def _symbols(self) -> dict[str, list[str]]:
        return self._index(_symbols)

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        return self._index(
            lambda *record: map(str.casefold, [*_accessions(*record), *_symbols(*record)])
        )

    def _index(self, aliases: Callable[[str, str], Iterable[str]]) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for name, header in self._headers.items():
            for alias in set(aliases(name, header[:_MOST_HEADER])):
                if len(index[alias]) < MOST_NAMESAKES:
                    index[alias].append(name)
        return index


def _forms(name: str) -> list[str]:
    """A name as written, then its parts: `sp|P04637|P53_HUMAN`, `uniprotkb:P04637`, `9606.ENSP`."""
    parts = [part for part in name.split("|", 200) if part not in _DATABASES]
    if name.startswith(("pdb|", "gnl|")):  # the other part is a chain or a database
        parts = parts[:1] if name.startswith("pdb|") else parts[1:]
    return list(dict.fromkeys([name, *parts, *(_PREFIX.sub("", part) for part in parts)]))


def _unversioned(accession: str) -> str:
    found = _VERSIONED.fullmatch(accession)
    # Six characters are a UniProt accession or, as in the worm's F52B10.1, a clone of many genes.
    if not found or (len(found[1]) == 6 and not _UNIPROT.fullmatch(found[1])):
        return accession
    return found[1]


def _accessions(name: str, header: str) -> list[str]:
    forms = _forms(name)
    return [*forms, *map(_unversioned, forms), header or name]


def _symbols(name: str, header: str) -> list[str]:
    return [symbol or sgd_name for symbol, sgd_name in _SYMBOL.findall(header)]
