"""Lists of pairs: two columns that name proteins, with or without a header and other columns."""

import re
from collections.abc import Callable

import polars as pl

from rotome.errors import InputError, TooLargeError, listing
from rotome.formats import biogrid, mitab, string_db
from rotome.formats.headings import plain_name
from rotome.formats.interactions import Interactions
from rotome.formats.table import MOST_TITLES, Table, read_table
from rotome.formats.upload import Upload, quoted

MAX_COLUMNS = 1_000

LABELS = {
    **dict.fromkeys(("1", "+1", "1.0", "1,0", "true", "t", "yes", "y", "positive", "pos", "+"), 1),
    **dict.fromkeys(("0", "-1", "0.0", "0,0", "-1.0", "false", "f", "no", "n", "negative"), 0),
    **dict.fromkeys(("neg", "-"), 0),
}

_NOUN = (
    "(?:protein|prot|gene|interactor|partner|node|item|uniprot|accession|acc|symbol|name|id"
    "|sequence|seq|orf|entry|p)"
)
_SIDE_A = re.compile(f"{_NOUN}*(?:a|1|x|first|bait|source|query|from|left){_NOUN}*")
_SIDE_B = re.compile(f"{_NOUN}*(?:b|2|y|second|prey|target|hit|to|right){_NOUN}*")
_LABEL_NAMES = ("label", "labels", "class", "interacts", "interaction", "interacting", "y")

Finder = Callable[[str], int]
"""How well a cell names a protein: 0 not at all, 1 by an alias, 2 exactly."""


def read(upload: Upload, is_protein: Finder, *, sequences: bool, labelled: bool) -> Interactions:
    """The pairs of a plain list, or of a STRING, BioGRID or MITAB file."""
    table = read_table(upload)
    if table.lines[0].startswith(">") and len(table.row(len(table) - 1, 2)[1]) == 0:
        raise InputError(
            f"{upload.name} is a FASTA file, where a list of pairs is expected. "
            'Send it as "proteins": the two files may be swapped.'
        )
    top = [table.row(row) for row in range(min(len(table), MOST_TITLES))]
    if max(map(len, top)) > MAX_COLUMNS:
        raise TooLargeError(f"{upload.name} has over {MAX_COLUMNS:,} columns: it is no pair list.")
    for row, cells in enumerate(top):
        for database in (string_db, biogrid, mitab):
            if database.matches(cells):
                found = database.read(table[row:], labelled)
                break
        else:
            continue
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
    if not header and (titles := [row for row in range(start) if top[row][0][:1] != "#"]):
        notes.append(f"{table.where(titles[0])} was read as a title: {quoted(top[titles[0]][0])}.")
    body = table[start:]
    comments = body.lines.str.starts_with("#")
    if comments.any() and not is_protein(body.row(comments.arg_true()[0], 1)[0]):
        body = body.without(comments)
    names = [plain_name(cell) for cell in header]
    if header and len(body):
        sample = [body.row(row) for row in body.spread()]
        if all(len(cells) == len(header) + 1 for cells in sample) and sample[0][0].isdigit():
            names.insert(0, "")  # R's write.table gives the row numbers no heading
    sides = _sides(body, names, is_protein)
    a, b = body.columns(sides)
    if sequences and (ids := _named_sides(names, exclude=sides)):
        a, b = (
            ">" + name + "\n" + seq for name, seq in zip(body.columns(ids), (a, b), strict=True)
        )
    found = Interactions(table.name, a, b, body.line_numbers, notes=notes)
    if labelled and len(body):
        found.label = _label(body, names, sides, notes)
        if "split" in names:
            [found.split] = body.columns([names.index("split")])
    return found


def _header(top: list[list[str]], is_protein: Finder) -> tuple[int, list[str]]:
    """The first row of pairs, and the header above it if there is one."""
    start, header = 0, []
    for row, cells in enumerate(top):
        names = [plain_name(cell) for cell in cells]
        known = [is_protein(cell) for cell in cells]
        titled = _named_sides(names) is not None
        # Proteins may be called A and B, or P1 and P2.
        if titled and (2 not in known or {"label", "split"} & set(names)):
            return row + 1, cells
        if cells[0].startswith("#") and not known[0]:
            start = row + 1
        elif any(known):
            break
        elif sum(map(bool, cells)) < 2 or all(map(_is_wording, cells)):
            start, header = row + 1, cells if sum(map(bool, cells)) > 1 else []
    else:
        return 0, []
    # Rows of unknown ids may lie between, and are for the caller to report.
    if start and not all(_is_title(cells) for cells in top[:start]):
        return 0, []
    return start, header if len(header) >= len(top[start]) - 1 else []


def _is_wording(cell: str) -> bool:
    """Whether a cell reads as a heading rather than as an id."""
    return " " in cell or not re.search(r"[0-9]{2}|^[A-Z][A-Za-z]*[0-9]|^[A-Z]+$", cell)


def _is_title(cells: list[str]) -> bool:
    return cells[0].startswith("#") or sum(map(bool, cells)) < 2 or all(map(_is_wording, cells))


def _named_sides(names: list[str], exclude: list[int] | None = None) -> list[int] | None:
    free = [(at, name) for at, name in enumerate(names) if at not in (exclude or ())]
    a, b = ([at for at, name in free if side.fullmatch(name)] for side in (_SIDE_A, _SIDE_B))
    return [a[0], b[0]] if a and b else None


def _sides(body: Table, names: list[str], is_protein: Finder) -> list[int]:
    """The two columns that name proteins: by their headings, or else the first two that do."""
    sample = [body.row(row, MAX_COLUMNS) for row in body.spread()]

    def holds_proteins(column: int) -> bool:
        return any(cells[column] and is_protein(cells[column]) for cells in sample)

    passed_over: list[int] = []
    while named := _named_sides(names, passed_over):
        if any(map(holds_proteins, named)):
            return named
        passed_over += named
    if passed_over:
        return passed_over[:2]
    unnamed = [0] if len(names) > 2 and not names[0] else []  # row numbers
    columns = (at for at in range(MAX_COLUMNS) if at not in unnamed and holds_proteins(at))
    found = [next(columns, -1), next(columns, -1)]
    return found if min(found) >= 0 else [len(unnamed), len(unnamed) + 1]


def _label(body: Table, names: list[str], sides: list[int], notes: list[str]) -> pl.Series | None:
    others = [at for at in range(max(len(names), len(body.row(0)))) if at not in sides]
    if "label" in names:
        return body.columns([names.index("label")])[0]
    sample = [body.row(row, MAX_COLUMNS) for row in body.spread()]
    # Whatever its heading, a column of yes and no must not be trained on as all positives.
    fitting = [
        at
        for at in others[: MAX_COLUMNS - 2]
        if 2 * sum(cells[at].lower() in LABELS and cells[at] != "-" for cells in sample)
        >= sum(cells[at] != "-" for cells in sample)
        > 0
    ]
    named = [at for at in others if at < len(names) and names[at] in _LABEL_NAMES]
    chosen = [at for at in named if at in fitting or names[at] != "interaction"][:1] or fitting
    if len(chosen) > 1:
        raise InputError(
            f"{body.name}: columns {listing([at + 1 for at in chosen])} could each be the label. "
            'Name one of them "label" in a header.'
        )
    if chosen and names and not named:
        notes.append(f"Column {chosen[0] + 1} of {body.name} was read as the label.")
    return body.columns(chosen)[0] if chosen else None
