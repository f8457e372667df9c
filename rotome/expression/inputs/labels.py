"""Giving each sample its class: from the matrix itself, a CLS file or a sample sheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rotome.arrays import IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.expression.inputs.genes import as_r_name, match_ids
from rotome.expression.inputs.limits import MAX_SAMPLES
from rotome.expression.samples import Samples
from rotome.formats import cls, headings
from rotome.formats.headings import plain_name
from rotome.formats.table import MAX_ANNOTATIONS, read_lines, split_cells
from rotome.formats.upload import Upload, quoted

_SHEET_LABELS = (*headings.LABELS, "group", "condition", "diagnosis", "phenotype")
_NEVER_LABEL = re.compile(f"split|fold|batch|replicate|{headings.ANY_ID.pattern}")
_NO_LABEL = ("", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "?")
_FILE_ENDINGS = re.compile(r"(?:[._]?aligned\..*|(?:\.(?:sorted|markdup|bam|sam|cel|gz|txt))+)$")


@dataclass
class OrderedLabels:
    """A CLS file, which relies on the order of the samples."""

    source: str
    labels: list[str]
    notes: list[str] = field(default_factory=list)

    def fit(self, names: Sequence[str]) -> int:
        return int(len(names) == len(self.labels))

    def attach(self, samples: Samples, label: str | None) -> list[str]:
        if not self.fit(samples.ids):
            raise InputError(
                f"{self.source} has {len(self.labels):,} labels, but {samples.source} has "
                f"{len(samples.ids):,} samples."
            )
        samples.notes += self.notes
        return self.labels


@dataclass
class Sheet:
    """A table with a row for each sample, joined to the matrix by name."""

    source: str
    columns: list[list[str]]
    """Each from the top of the file: the header is the row above the first sample."""
    notes: list[str] = field(default_factory=list)

    def fit(self, names: Sequence[str]) -> int:
        """How many of these names the sheet has."""
        return int((self._join(names)[1] >= 0).sum())

    @cached_property
    def _keys(self) -> list[int]:
        """Columns that may name the samples. Headed ones lead, since numbers also fit a class."""

        def headed(column: int) -> list[bool]:
            top = [plain_name(cell) for cell in self.columns[column][:10]]
            return [any(map(kind.fullmatch, top)) for kind in (headings.SAMPLE, headings.ANY_ID)]

        return sorted(range(len(self.columns)), key=headed, reverse=True)[:20]

    def _join(self, names: Sequence[str]) -> tuple[int, IntArray]:
        best = 0, np.full(len(names), -1)
        for column in self._keys:
            cells = self.columns[column]
            rows = match_ids(names, cells, (str.casefold, as_r_name, _file_stem))
            if (rows >= 0).sum() > (best[1] >= 0).sum():
                best = column, rows
            if (rows >= 0).all():
                break
        return best

    def attach(self, samples: Samples, label: str | None) -> list[str]:
        key, rows = self._join(samples.ids)
        if (rows < 0).all() and "title" in samples.annotations:
            key, rows = self._join(samples.annotations["title"])
        names = self.columns[key]
        if (rows < 0).any():
            lacking = [quoted(name) for name, row in zip(samples.ids, rows, strict=True) if row < 0]
            raise InputError(
                f"{self.source} has no row for sample {listing(lacking)} of {samples.source}. "
                f"It has {listing([quoted(name) for name in names[-3:]])}. Give every sample a "
                "row with its name and class, or NA to leave it out."
            )
        header, start = self._header(key, int(rows.min()), label)
        others = {name: at for at, name in reversed(list(enumerate(header))) if at != key}
        others = {name: at for name, at in others.items() if any(self.columns[at])}
        chosen = find_label(list(others)[::-1], label, _SHEET_LABELS)
        unsplit = [name for name in others if not _NEVER_LABEL.fullmatch(plain_name(name))]
        if chosen is None and (label or len(unsplit) != 1):
            raise no_label(self.source, list(others)[::-1], label)
        classes = self.columns[others.pop(unsplit[0] if chosen is None else chosen)]
        meant: dict[str, str] = {}
        for name, value in zip(names[start:], classes[start:], strict=True):
            if name and meant.setdefault(name, value) != value:
                raise InputError(
                    f"{self.source} gives sample {quoted(name)} two classes, "
                    f"{quoted(meant[name])} and {quoted(value)}."
                )
        for name, at in reversed(others.items()):
            name = "split" if plain_name(name) == "split" else name
            samples.annotations[name] = [self.columns[at][row] for row in rows]
        if (unused := len(meant) - len(rows)) > 0:
            samples.notes.append(f"{unused:,} samples of {self.source} are not in the matrix.")
        samples.notes += self.notes
        return [classes[row] for row in rows]

    def _header(self, key: int, first_sample: int, label: str | None) -> tuple[list[str], int]:
        """The columns' names, and the row below them."""
        known = {*_SHEET_LABELS, plain_name(label or "class")}
        full = [
            (row, cells)
            for row in range(min(first_sample, 100))
            if sum(map(bool, cells := [column[row] for column in self.columns])) >= len(cells) - 1
        ]
        named = [
            (row, cells)
            for row, cells in full
            if known.intersection(map(plain_name, cells))
            or (headings.ANY_ID.fullmatch(plain_name(cells[key])) and all(cells))
        ]
        # A row of an unused sample has a class that other rows have too.
        novel = [
            (row, cells)
            for row, cells in full[-1:]
            if all(
                cell not in column[row + 1 :]
                for cell, column in zip(cells, self.columns, strict=True)
            )
        ]
        if not (found := named or novel):
            return [f"column {at + 1}" for at in range(len(self.columns))], 0
        row, cells = found[0]
        if key == 0 and not cells[-1] and not headings.ANY_ID.fullmatch(plain_name(cells[0])):
            cells = ["", *cells[:-1]]  # R's write.table gives the row names no heading
        return [cell or f"column {at + 1}" for at, cell in enumerate(cells)], row + 1


def _file_stem(name: str) -> str:
    """`WT_1` for the path of `WT_1.sorted.bam`, which is how featureCounts names a sample."""
    return _FILE_ENDINGS.sub("", re.split(r"[/\\]", name[-300:])[-1].casefold())


def read_labels(upload: Upload) -> OrderedLabels | Sheet:
    lines = read_lines(upload)
    if len(lines) > 2 * MAX_SAMPLES:
        raise TooLargeError(f"{upload.name} has over {2 * MAX_SAMPLES:,} rows of labels.")
    if cls.matches(lines):
        return OrderedLabels(upload.name, *cls.read(lines))
    table = split_cells(lines)
    sample = table.spread()
    width = max(table.width(row) for row in sample[len(sample) // 2 :])
    if width < 2:
        raise InputError(f"{upload.name} needs two columns: each sample's name, and its class.")
    if width > MAX_ANNOTATIONS or width * len(table) > 50 * MAX_SAMPLES:
        raise InputError(f"{upload.name} is too large for labels. The two files may be swapped.")
    columns = [column.to_list() for column in table.columns(range(width))]
    return Sheet(upload.name, columns, list(table.notes))


def find_label(names: Sequence[str], label: str | None, usual: Sequence[str]) -> str | None:
    """The name that `label` means or, with no `label`, the first of the usual ones."""
    if label in names:
        return label
    plain = {plain_name(name): name for name in reversed(names)}
    # GEO's own file says `!Sample_title`, where the annotation is `title`.
    asked = [plain_name(label), plain_name(label).removeprefix("sample")] if label else usual
    return next((plain[name] for name in asked if name in plain), None)


def no_label(source: str, names: Sequence[str], label: str | None) -> InputError:
    choice = f"Set label to one of {listing(list(map(quoted, names)), 40)}" if names else "Add one"
    return InputError(
        f"{source} has no column or row named {quoted(label or 'class')}. {choice}, or send the "
        'classes as "labels": a CLS file, or a table of sample names and classes.'
    )


def _spelling(name: str) -> str:
    """What two spellings of a class share. Short ones, such as AA and Aa, keep their case."""
    name = unicodedata.normalize("NFKC", name).rstrip(".")
    return name.casefold() if len(name) > 2 else name


def set_labels(samples: Samples, labels: list[str]) -> None:
    """Label the samples, leave out those with no class, and spell each class one way."""
    spellings: dict[str, str] = {}
    for name, _ in Counter(labels).most_common():
        usual = spellings.setdefault(_spelling(name), name)
        if usual != name:
            samples.notes.append(f"The class {quoted(name)} was read as {quoted(usual)}.")
    labels = [spellings[_spelling(name)] for name in labels]
    kept = [at for at, name in enumerate(labels) if name not in _NO_LABEL]
    if not kept:
        raise InputError(f"No sample of {samples.source} has a class.")
    if len(kept) < len(labels):
        dropped = [name for name, c in zip(samples.ids, labels, strict=True) if c in _NO_LABEL]
        samples.notes.append(f"Left out samples with no class: {listing(dropped)}.")
        samples.ids = [samples.ids[at] for at in kept]
        samples.values = samples.values[kept]
        samples.annotations = {
            name: [cells[at] for at in kept] for name, cells in samples.annotations.items()
        }
    samples.labels = [labels[at] for at in kept]
