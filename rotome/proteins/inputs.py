"""Users' proteins and pairs, from files or JSON, cleaned and checked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl

from rotome.arrays import IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.formats import fasta, pair_list
from rotome.formats.interactions import ALTERNATIVE, Interactions
from rotome.formats.upload import Upload, blame, quoted
from rotome.proteins.identifiers import check_name, first_word
from rotome.proteins.lookup import ByName, BySequence
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.sequences import clean, split_header

OnInvalid = Literal["refuse", "skip"]

MAX_PROTEINS = 1_000_000
MOST_SKIPPED_PAIRS = 10_000

_MOST_PROBLEMS = 20
_BLOCK_PAIRS = 50_000
_UNSEEN = np.iinfo(np.int32).max


def read_proteins(
    proteins: Upload | Mapping[str, str], *, on_invalid: OnInvalid = "refuse"
) -> Proteins:
    """The records of a FASTA file, named by the first word of each header, or of a mapping."""
    with blame("proteins"):
        source = proteins.name if isinstance(proteins, Upload) else "proteins"
        found = _collect(source, _records(proteins))
        if found.skipped and (on_invalid == "refuse" or not found.names):
            raise _refusal(found.skipped, "records", can_skip=bool(found.names))
        if not found.names:
            raise InputError("No proteins were given.")
        return found


def read_pairs(
    pairs: Upload | pl.DataFrame,
    proteins: Upload | Mapping[str, str] | Proteins | None,
    *,
    labelled: bool = False,
    on_invalid: OnInvalid = "refuse",
) -> Pairs:
    """Pairs of names in `proteins` or, when there is none, pairs of sequences.

    A sequence is named by its FASTA header's id if it has one, and else by itself, cleaned.
    """
    source = proteins.name if isinstance(proteins, Upload) else "proteins"
    if proteins is not None and not isinstance(proteins, Proteins):
        proteins = read_proteins(proteins, on_invalid=on_invalid)
    with blame("pairs"):
        lookup = BySequence() if proteins is None else ByName(proteins, source)
        if isinstance(pairs, Upload):
            rows = pair_list.read(
                pairs, lookup.is_protein, sequences=proteins is None, labelled=labelled
            )
        else:
            rows = _from_frame(pairs)
        if not len(rows.a):
            raise InputError(f"{rows.source} holds no pairs.")
        if rows.doubt is not None:
            rows = _evidence_only(rows, rows.doubt)
        return _resolve(rows, lookup, labelled, on_invalid)


def _records(proteins: Upload | Mapping[str, str]) -> Iterator[tuple[str, str, str, str]]:
    """Each record's place, name, header and text."""
    if isinstance(proteins, Upload):
        for line, header, text in fasta.read(proteins):
            yield f"{proteins.name} line {line}", first_word(header), header, text
    else:
        for name, text in proteins.items():
            yield "proteins", name, *split_header(text)


def _collect(source: str, records: Iterable[tuple[str, str, str, str]]) -> Proteins:
    found = Proteins([], [])
    kept: dict[str, tuple[str, str, list[str]]] = {}
    contested = set()
    for count, (place, name, header, text) in enumerate(records):
        if count == MAX_PROTEINS:
            raise TooLargeError(f"{source} has over {MAX_PROTEINS:,} records. Split it.")
        try:
            check_name(name)
            found.headers.setdefault(name, header)
            sequence, notes = clean(text)
            first_place, first, _ = kept.setdefault(name, (place, sequence, notes))
            if first != sequence:
                raise InputError(
                    f"is also at {first_place}, with a different sequence: give each its own id, "
                    "which is the header's first word"
                )
        except InputError as error:
            contested.add(name)
            found.skipped.append(f"{place}: protein {quoted(name)} {error}.")
    for name, (_, sequence, notes) in kept.items():
        if name not in contested:
            if notes:
                found.notes[len(found.names)] = notes
            found.names.append(name)
            found.sequences.append(sequence)
    return found


def _refusal(problems: list[str], things: str, *, can_skip: bool) -> InputError:
    count = f"{len(problems):,} {things} cannot be used. " if len(problems) > 1 else ""
    detail = count + listing(problems, _MOST_PROBLEMS, " ").removesuffix(".") + "."
    return InputError(detail + " To go on with the rest, set on_invalid=skip." * can_skip)


def _from_frame(frame: pl.DataFrame) -> Interactions:
    given = {column.name: column for column in frame.get_columns()}
    if "a" not in given or "b" not in given:
        raise InputError('Each pair needs "a" and "b".' if len(frame) else "No pairs were given.")

    def text(name: str) -> pl.Series:
        column = given[name] if given[name].dtype == pl.String else given[name].cast(pl.String)
        return column.fill_null("") if column.has_nulls() else column

    label, split = (
        text(name) if name in given and given[name].null_count() < len(frame) else None
        for name in ("label", "split")
    )
    return Interactions("pairs", text("a"), text("b"), label=label, split=split)


def _evidence_only(rows: Interactions, doubt: pl.Series) -> Interactions:
    counts = doubt.drop_nulls().value_counts(sort=True).rows()
    left_out = [f"Left out of {rows.source}: {count:,} {reason}." for reason, count in counts]
    kept = np.flatnonzero(doubt.is_null().to_numpy())
    if not len(kept):
        raise InputError(
            f"No row has physical, experimental evidence to train on. {' '.join(left_out)}"
        )
    assert rows.line_numbers is not None
    return replace(
        rows,
        a=rows.a[kept],
        b=rows.b[kept],
        line_numbers=rows.line_numbers[kept],
        notes=rows.notes + left_out,
    )


def _resolve(
    rows: Interactions, lookup: ByName | BySequence, labelled: bool, on_invalid: OnInvalid
) -> Pairs:
    positions, problems = _positions(rows, lookup, on_invalid)
    a, b, notes, skipped = rows.a, rows.b, rows.notes, []
    extra = _labels(rows) if labelled else {}
    if problems:
        bad = (positions < 0).any(axis=0)
        if on_invalid == "refuse" or bad.all():
            raise _refusal(list(problems.values()), "proteins", can_skip=not bad.all())
        for row in np.flatnonzero(bad)[:MOST_SKIPPED_PAIRS].tolist():
            names = (quoted(side[row].partition(ALTERNATIVE)[0], 30) for side in (a, b))
            cause = problems[positions[:, row].min()].partition(": ")[2]
            skipped.append(f"{rows.where(row)}: skipped the pair of {' and '.join(names)}: {cause}")
        notes.append(f"Skipped {bad.sum():,} of {len(a):,} pairs, for want of a usable protein.")
        kept = np.flatnonzero(~bad)
        a, b, positions = a[kept], b[kept], positions[:, kept]
        extra = {name: column[kept] for name, column in extra.items()}

    proteins = lookup.proteins
    is_used = np.zeros(len(proteins.names), dtype=bool)
    is_used[positions] = True
    renumbered = np.cumsum(is_used, dtype=np.int32) - 1
    used = np.flatnonzero(is_used).tolist()
    columns = {"a": lookup.shown(a, positions[0]), "b": lookup.shown(b, positions[1])}
    columns |= {"first": renumbered[positions[0]], "second": renumbered[positions[1]], **extra}
    subset = replace(
        proteins,
        names=[proteins.names[at] for at in used],
        sequences=[proteins.sequences[at] for at in used],
        notes={int(renumbered[at]): note for at, note in proteins.notes.items() if is_used[at]},
    )
    return Pairs(subset, pl.DataFrame(columns), notes, skipped)


def _positions(
    rows: Interactions, lookup: ByName | BySequence, on_invalid: OnInvalid
) -> tuple[IntArray, dict[int, str]]:
    """Positions in `lookup.proteins`, shape (2, n_pairs). A negative one is a key of a problem."""
    positions = np.empty((len(rows.a), 2), dtype=np.int32)
    known: dict[str, int] = {}
    problems: dict[int, str] = {}
    for start in range(0, len(rows.a), _BLOCK_PAIRS):
        a, b = (side.slice(start, _BLOCK_PAIRS).to_list() for side in (rows.a, rows.b))
        cells = list(chain.from_iterable(zip(a, b, strict=True)))
        block = positions[start : start + _BLOCK_PAIRS].reshape(-1)
        block[:] = [known.get(cell, _UNSEEN) for cell in cells]
        for at in np.flatnonzero(block == _UNSEEN).tolist():
            if (cell := cells[at]) not in known:
                try:
                    known[cell] = lookup.position(cell)
                except InputError as error:
                    known[cell] = -1 - len(problems)
                    problems[known[cell]] = f"{rows.where(start + at // 2)}: {error}."
            block[at] = known[cell]
        if on_invalid == "refuse" and len(problems) > _BLOCK_PAIRS // 2:  # the wrong file, surely
            raise _refusal(list(problems.values()), "or more proteins", can_skip=True)
        if len(known) > MAX_PROTEINS:
            raise TooLargeError(f"{rows.source} names over {MAX_PROTEINS:,} proteins. Split it.")
    return positions.T, problems


def _labels(rows: Interactions) -> dict[str, pl.Series]:
    if rows.label is None:
        labels = pl.Series(np.ones(len(rows.a), dtype=np.int8))
        if rows.doubt is None:
            rows.notes.append(f"{rows.source} has no label column: every pair is an interaction.")
    else:
        written = rows.label.unique()
        values = pl.Series(map(pair_list.label_value, written), dtype=pl.Int8)
        labels = rows.label.replace_strict(written, values, return_dtype=pl.Int8)
        if labels.has_nulls():
            row = labels.is_null().arg_true()[0]
            raise InputError(
                f"{rows.where(row)}: the label is {quoted(rows.label[row])}. "
                "Write 1 for an interaction and 0 for none."
            )
    return {"label": labels} if rows.split is None else {"label": labels, "split": rows.split}
