"""Lists of pairs: two columns that name proteins, with or without a header and other columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Protocol

from rotome.errors import InputError, TooLargeError, listing
from rotome.formats import biogrid, mitab, string_db
from rotome.formats.headings import plain_name
from rotome.formats.interactions import Interactions
from rotome.formats.table import MOST_TITLES, Table, read_table
from rotome.formats.upload import Upload, quoted

MAX_COLUMNS = 1_000

_YES = ("true", "t", "yes", "y", "positive", "pos", "+", "interacting")
_NO = ("false", "f", "no", "n", "negative", "neg", "-", "non-interacting")
_NEGATIVE_WORD = re.compile(r"(?i)non?[-_ ]?(?:interact|bind)|decoy$|negative$")

_NOUN = (
    "(?:protein|prot|gene|interactor|partner|node|item|uniprot|accession|acc|symbol|name|id"
    "|sequence|seq|orf|entry|col|column|v|p)"
)
_SIDE_A = re.compile(f"{_NOUN}*(?:a|1|x|first|bait|source|query|from|left){_NOUN}*")
_SIDE_B = re.compile(f"{_NOUN}*(?:b|2|y|second|prey|target|hit|to|right){_NOUN}*")
_LABEL_NAMES = ("label", "labels", "class", "interacts", "interaction", "interacting", "y")
_MOST_SIDES = 20


class Finder(Protocol):
    """Whether a cell names a protein, or holds one."""

    def __call__(self, cell: str, *, any_case: bool = True) -> bool: ...


def read(upload: Upload, is_protein: Finder, *, sequences: bool, labelled: bool) -> Interactions:
    """The pairs of a plain list, or of a STRING, BioGRID or MITAB file."""
    table = read_table(upload)
    if table.lines[0].startswith(">") and not table.lines[-1].startswith(">"):
        raise InputError(
            f"{upload.name} is a FASTA file, where a list of pairs is expected. "
            'Send it as "proteins": the two files may be swapped.'
        )
    top = [table.row(row) for row in range(min(len(table), MOST_TITLES))]
    if max(map(len, top)) > MAX_COLUMNS:
        raise TooLargeError(f"{upload.name} has over {MAX_COLUMNS:,} columns: it is no pair list.")
    for (row, cells), database in product(enumerate(top), (string_db, biogrid, mitab)):
        if database.matches(cells):
            found = database.read(table[row:], labelled)
            break
    else:
        found = _plain(table, top, is_protein, sequences, labelled)
    found.notes += table.notes
    return found


def _plain(
    table: Table, top: list[list[str]], is_protein: Finder, sequences: bool, labelled: bool
) -> Interactions:
    start, header = _header(top, is_protein)
    notes = []
    titles = [row for row in range(start) if not top[row][0].startswith("#")]
    names = [plain_name(cell) for cell in header]
    if titles and not _named_sides(names):
        text = quoted(" ".join(top[titles[-1]]))
        notes.append(f"{table.where(titles[-1])} was read as a heading, not as a pair: {text}.")
    body = _regular(table[start:], is_protein)
    sample = [body.row(row)[:MAX_COLUMNS] for row in body.spread()]
    if names and all(len(cells) == len(names) + 1 and cells[0].isdigit() for cells in sample):
        names.insert(0, "")  # R's write.table gives the row numbers no heading
    width = max(2, len(names), *map(len, sample))
    columns = [[cells[at] for cells in sample if at < len(cells)] for at in range(width)]

    sides = _sides(columns, names, is_protein)
    a, b = body.columns(sides)
    if sequences and (ids := _named_sides(names, exclude=sides)):
        a, b = (
            ">" + name + "\n" + text for name, text in zip(body.columns(ids), (a, b), strict=True)
        )
    found = Interactions(table.name, a, b, body.line_numbers, notes=notes)
    if labelled:
        if (label := _label_column(table.name, columns, names, sides)) is not None:
            [found.label] = body.columns([label])
            if label < len(names) and names[label] not in _LABEL_NAMES:
                notes.append(f"Column {label + 1} of {table.name} was read as the label.")
        if "split" in names:
            [found.split] = body.columns([names.index("split")])
    return found


def _regular(body: Table, is_protein: Finder) -> Table:
    """The rows without comments, and with the separator wherever spaces were typed for it."""
    comments = body.lines.str.starts_with("#")
    if comments.any() and not is_protein(body.row(comments.arg_true()[0], 1)[0]):
        body = body.without(comments)
    lone = ~body.lines.str.contains(body.separator, literal=True)
    if not lone.any():
        return body
    split = body.lines.str.strip_chars().str.replace_all(r"\s+", body.separator)
    return replace(body, lines=split.zip_with(lone, body.lines))


def _header(top: list[list[str]], is_protein: Finder) -> tuple[int, list[str]]:
    """The first row of pairs, and the header above it if there is one."""
    for row, cells in enumerate(top):
        names = [plain_name(cell) for cell in cells]
        # Proteins may be called A and B, or ORF1 and ORF2.
        if _named_sides(names) and (
            {"label", "split"} & set(names)
            or not any(is_protein(cell, any_case=False) for cell in cells)
        ):
            return row + 1, cells
        if any(map(is_protein, cells if len(cells) > 1 else cells[0].split()[:1])):
            break
    # Rows of unknown ids may lie above the first known one, and are for the caller to report.
    start = next((at for at in range(row) if not _is_wording(top[at])), row)
    is_header = start and len(top[start - 1]) >= max(2, len(top[start]) - 1)
    return start, top[start - 1] if is_header else []


def _is_wording(cells: list[str]) -> bool:
    """Whether a row reads as a comment or heading, rather than as ids."""
    words = [cell for cell in cells if cell]
    return cells[0].startswith("#") or (
        any(len(word) > 4 for word in words)
        and all(" " in word or not (word.isupper() or re.search("[0-9]", word)) for word in words)
    )


def _named_sides(names: list[str], exclude: Sequence[int] = ()) -> list[int] | None:
    free = [(at, name) for at, name in enumerate(names) if at not in exclude]
    a, b = ([at for at, name in free if side.fullmatch(name)] for side in (_SIDE_A, _SIDE_B))
    return [a[0], b[0]] if a and b else None


def _sides(columns: list[list[str]], names: list[str], is_protein: Finder) -> list[int]:
    """The two columns that name proteins: by their headings, or else the first two that do."""

    def holds_proteins(column: int) -> bool:
        return any(cell and is_protein(cell) for cell in columns[column])

    passed_over: list[int] = []
    while len(passed_over) < _MOST_SIDES and (named := _named_sides(names, passed_over)):
        if any(map(holds_proteins, named)):
            return named
        passed_over += named
    if passed_over:
        return passed_over[:2]
    first = int(len(names) > 2 and not names[0])  # after any row numbers
    found = list(islice(filter(holds_proteins, range(first, len(columns))), 2))
    return found if len(found) == 2 else [first, first + 1]


def _label_column(
    source: str, columns: list[list[str]], names: list[str], sides: list[int]
) -> int | None:
    others = [at for at in range(len(columns)) if at not in sides]
    # Whatever its heading, a column of yes and no must not be trained on as all positives.
    fitting = [at for at in others if _holds_labels(columns[at])]
    for name in _LABEL_NAMES:
        at = names.index(name) if name in names else -1
        if at in (fitting if name == "interaction" else others):  # which may also hold a type
            return at
    fitting = [at for at in fitting if names[at : at + 1] not in (["split"], [""])]
    if len(fitting) > 1:
        raise InputError(
            f"{source}: columns {listing([at + 1 for at in fitting])} could each be the label. "
            'Name one of them "label" in a header.'
        )
    worded = [at for at in others if any(map(_NEGATIVE_WORD.match, columns[at]))]
    return next(iter(fitting or worded), None)


def _holds_labels(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell not in ("", "-")]
    return 2 * sum(label_value(cell) is not None for cell in filled) >= len(filled) > 0


def label_value(cell: str) -> int | None:
    """1 for an interaction, 0 for none, and None for a cell that is no label."""
    word = cell.strip().lower()
    try:
        return {1.0: 1, 0.0: 0, -1.0: 0}.get(float(word.replace(",", ".")))
    except ValueError:
        return 1 if word in _YES else 0 if word in _NO else None
