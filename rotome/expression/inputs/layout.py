"""Which rows and columns of a matrix are genes, which are samples, and which are only text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.expression.inputs.genes import match_genes, number_repeats
from rotome.expression.inputs.limits import check_names, check_size
from rotome.expression.samples import Samples
from rotome.formats.matrix import GENE_HEADING, ID_HEADING, LABEL_HEADINGS, SAMPLE_HEADING, Matrix
from rotome.formats.numbers import MISSING, MISSING_WORDS, MISWRITTEN, NUMBER, TEXT, read_numbers
from rotome.formats.table import MAX_ANNOTATIONS, plain_name, plain_names
from rotome.formats.upload import quoted

Orientation = Literal["genes_in_rows", "genes_in_columns"]

# Headings of what is no measurement, although it may be written in numbers.
_ABOUT_SAMPLES = "|".join(
    (
        *LABEL_HEADINGS,
        SAMPLE_HEADING.pattern,
        "id|split|fold|batch|group|condition|diagnosis|phenotype|outcome|status|subtype|type",
        "target|response|treatment|tissue|replicate|donor|age|sex|gender|stage|grade",
    )
)
_DESCRIPTIVE = re.compile(".*(?:description|symbol|genename|title)|name|desc")
_ABOUT_GENES = "|".join(
    (
        ID_HEADING.pattern.replace(SAMPLE_HEADING.pattern + "|", "").removesuffix("|x"),
        "(?:gene)?description|chr|chrom|chromosome|start|end|strand|(?:gene|effective)?length",
    )
)
_SUMMARY = "(?:grand)?totals?|sum|mean|average"
_MOST_KEPT = 30


class Layout:
    """A matrix, parsed once, that can be read in either orientation."""

    def __init__(self, matrix: Matrix, label: str | None = None) -> None:
        self.matrix, self.source, self.header = matrix, matrix.body.name, matrix.header
        self._about_samples = _ABOUT_SAMPLES + (f"|{plain_name(label)}" if label else "")
        self._headings = plain_names(pl.Series(self.header, dtype=pl.String))
        self._reserved = _named(self._headings, f"{self._about_samples}|{_ABOUT_GENES}")
        kept = sorted({0, *np.flatnonzero(self._reserved)[:_MOST_KEPT].tolist()})
        numbers = read_numbers(matrix.body, len(self.header), kept)
        self._values, self._kinds, self._texts = numbers.values, numbers.kinds, numbers.texts

    def column(self, column: int) -> pl.Series:
        self._fetch([column])
        return self._texts[column]

    def _fetch(self, columns: list[int]) -> None:
        if lacking := [column for column in columns if column not in self._texts]:
            self._texts.update(zip(lacking, self.matrix.body.columns(lacking), strict=True))

    @cached_property
    def _text(self) -> tuple[BoolArray, BoolArray]:
        """The rows and the columns that hold more text than numbers."""
        kinds = self._kinds
        columns = _mostly_text(kinds, np.ones(len(kinds), dtype=bool))
        stated = np.isin(np.arange(len(columns)), list(self.matrix.text_columns))
        wordy = np.flatnonzero(columns)
        stated[wordy] |= ~(kinds[:, wordy] == NUMBER).any(axis=0)
        stated[0] |= self._is_id_column(0)
        rows = _mostly_text(kinds.T, ~(stated | self._reserved))
        return rows, stated | (_mostly_text(kinds, ~rows) if rows.any() else columns)

    def _is_id_column(self, column: int) -> bool:
        heading = self._headings[column]
        return not heading or ID_HEADING.fullmatch(heading) is not None

    def id_columns(self, genes_in_rows: bool) -> list[int]:
        """Columns that may name the rows, the likeliest first."""
        text = np.flatnonzero(self._text[1] | self._reserved)[:_MOST_KEPT].tolist()
        heading = GENE_HEADING if genes_in_rows else SAMPLE_HEADING
        found = [] if self.matrix.id_column is None else [self.matrix.id_column]
        named = [at for at in text if heading.fullmatch(self._headings[at])]
        if genes_in_rows:
            # An id is a better name than a symbol, and an id column that is all text than numbers.
            named.sort(key=lambda at: bool(at and _DESCRIPTIVE.fullmatch(self._headings[at])))
        else:
            named.sort(key=lambda at: not self._headings[at].startswith("sample"))
            named = [at for at in named if "sample" in self._headings[at] or self._distinct(at)]
        leads = not self._headings[0] and self._kinds[0, 0] == TEXT  # R's row names
        found += [0] * bool(leads) + named
        found += [at for at in text if self._is_id_column(at) and (genes_in_rows or not named)]
        if genes_in_rows:
            return list(dict.fromkeys([*found, *text[:1], 0, *text]))
        found = [at for at in found if not at or self._headings[at]]
        about = _named(self._headings[text], self._about_samples) if text else []
        found = [at for at in found if at in named or at == 0 or self._distinct(at)]
        free = [at for at, taken in zip(text, about, strict=True) if not taken]
        found += [
            at for at in free[:1] if self._distinct(at) and self.header[at] != self.matrix.label
        ]
        return list(dict.fromkeys(found + [0] * self._counts_rows()))

    def _distinct(self, column: int) -> bool:
        return self.column(column).n_unique() == len(self._kinds)

    def _counts_rows(self) -> bool:
        """Whether the first column numbers the samples, which would leak their order as a gene."""
        return len(self._kinds) > 3 and bool((np.diff(self._values[:, 0]) == 1).all())

    def row_names(self, genes: Sequence[str] | None = None) -> tuple[int, list[str]]:
        """The column of gene ids: the one that has most of `genes`."""
        best, most = None, -1
        for column in self.id_columns(genes_in_rows=True):
            names = self.column(column).to_list()
            count = count_genes(genes, names) if genes else 0
            if count > most:
                best, most = (column, names), count
            if not genes or 2 * count > len(genes):
                break
        assert best is not None
        return best

    def sample_names(self, genes_in_rows: bool) -> list[str]:
        """The samples that this orientation would give."""
        if genes_in_rows:
            is_sample = ~self._text[1] & ~_named(self._headings, _ABOUT_GENES)
            is_sample[self.id_columns(genes_in_rows)[0]] = False
            return [self.header[at] for at in self._filled_or_named(is_sample).tolist()]
        rows = np.flatnonzero(~self._text[0])
        for column in self.id_columns(genes_in_rows):
            return self.column(column)[rows].to_list()
        return [f"sample_{row + 1}" for row in range(len(rows))]

    def has_column(self, names: Sequence[str]) -> bool:
        return self._headings.is_in(names).any()

    def has_row(self, names: Sequence[str]) -> bool:
        above = any(plain_name(name) in names for name in self.matrix.annotations)
        return above or plain_names(self.column(self.id_columns(True)[0])).is_in(names).any()

    def text_names(self) -> list[str]:
        """The names of the columns and rows that could hold a label."""
        rows, columns = self._text
        names = [self.header[at] for at in np.flatnonzero(columns | self._reserved) if at]
        names += [*self.matrix.annotations, *self.column(0)[np.flatnonzero(rows)]]
        return [name for name in names if name]

    def samples(self, genes_in_rows: bool, genes: Sequence[str] | None = None) -> Samples:
        """The matrix as samples. A row or column that `genes` names must hold numbers."""
        samples = self._from_rows(genes) if genes_in_rows else self._from_columns(genes)
        repeats = len(samples.genes) - len(set(samples.genes))
        if repeats:
            samples.genes = number_repeats(samples.genes)
            samples.notes.append(f"{repeats:,} repeated gene ids got the suffix .2, .3 and so on.")
        samples.notes += self.matrix.body.notes
        return check_names(samples)

    def _from_rows(self, wanted: Sequence[str] | None) -> Samples:
        text_rows, text_columns = self._text
        id_column, names = self.row_names(wanted)
        headings, notes = plain_names(self.column(id_column)), list[str]()
        about = text_rows | _named(headings, self._about_samples)
        about &= ~_among(names, about, wanted)
        is_gene = ~about & ~self._summary(headings, notes)
        if (unnamed := is_gene & (self.column(id_column) == "").to_numpy()).any():
            notes.append(f"Left out {unnamed.sum():,} rows with no gene id.")
            is_gene &= ~unnamed
        is_sample = ~text_columns & ~_named(self._headings, _ABOUT_GENES)
        is_sample[id_column] = False
        rows, columns = np.flatnonzero(is_gene), self._filled_or_named(is_sample)
        check_size(self.source, len(columns), len(rows))
        if unnamed_samples := [at + 1 for at in columns.tolist() if not self.header[at]]:
            raise InputError(
                f"{self.source}: column {listing(unnamed_samples)} has values but no sample name."
            )
        genes = names if len(rows) == len(names) else [names[at] for at in rows.tolist()]
        values = np.ascontiguousarray(self._checked(rows, columns, names).T)
        samples = Samples(self.source, [self.header[at] for at in columns], genes, values)

        text = self.matrix.body[np.flatnonzero(about)]
        if len(text) > MAX_ANNOTATIONS:
            raise self._not_a_number(int(np.flatnonzero(about)[-1]), int(columns[0]), names)
        annotations = dict(self.matrix.annotations)
        for row in np.flatnonzero(about).tolist():
            annotations[names[row]] = self.matrix.body.row(row, len(self.header))
        for name, cells in annotations.items():
            _annotate(samples, name, [cells[at] for at in columns])
        others = np.flatnonzero(~is_sample)[:_MOST_KEPT].tolist()
        described = [at for at in others if _DESCRIPTIVE.fullmatch(self._headings[at])]
        described.sort(key=lambda at: "desc" not in self._headings[at])
        if column := [at for at in described if at != id_column][:1]:
            samples.descriptions = _descriptions(genes, self.column(column[0])[rows].to_list())
        samples.notes = notes + _text_note([names[at] for at in np.flatnonzero(about)], "rows")
        if not self.matrix.text_columns:
            strange = ~is_sample & ~self._reserved & (np.arange(len(is_sample)) != id_column)
            left_out = [at for at in np.flatnonzero(strange) if at not in described]
            samples.notes += _text_note([self.header[at] for at in left_out], "columns")
        return samples

    def _from_columns(self, wanted: Sequence[str] | None) -> Samples:
        text_rows, text_columns = self._text
        id_column = next(iter(self.id_columns(genes_in_rows=False)), None)
        about = _named(self._headings, self._about_samples)
        about |= text_columns
        if id_column is not None:
            about[id_column] = True
        about &= ~_among(self.header, about, wanted)
        if id_column is not None and not about[id_column]:
            id_column = None
        notes: list[str] = []
        # Only the rows right below the header may describe the genes, or give their units.
        first = 0 if text_rows.all() else int(text_rows.argmin())
        is_sample = np.arange(len(text_rows)) >= first
        if id_column is not None:
            is_sample &= ~self._summary(plain_names(self.column(id_column)), notes)
        rows, columns = np.flatnonzero(is_sample), self._filled_or_named(~about)
        if unnamed := [at for at in columns.tolist() if not self.header[at]]:
            notes.append(f"Left out {len(unnamed):,} columns with no gene id.")
            columns = np.setdiff1d(columns, unnamed)
        check_size(self.source, len(rows), len(columns))
        names = [] if id_column is None else self.column(id_column).to_list()
        if not any(names):
            names = [f"sample_{row + 1 - first}" for row in range(len(is_sample))]
        if nameless := [row for row in rows.tolist() if not names[row]]:
            raise InputError(f"{self.matrix.body.where(nameless[0])}: the sample has no name.")
        genes = [self.header[at] for at in columns.tolist()]
        values = np.ascontiguousarray(self._checked(rows, columns, names))
        samples = Samples(self.source, [names[row] for row in rows], genes, values, notes=notes)

        annotated = [at for at in np.flatnonzero(about).tolist() if self.header[at]]
        if len(annotated) > MAX_ANNOTATIONS:
            raise TooLargeError(f"{self.source} has over {MAX_ANNOTATIONS:,} columns of text.")
        self._fetch(annotated)
        for at in annotated:
            if at != id_column or re.fullmatch("(?:patient|subject).*", self._headings[at]):
                _annotate(samples, self.header[at], self.column(at)[rows].to_list())
        for row in range(min(first, MAX_ANNOTATIONS)):
            if _DESCRIPTIVE.fullmatch(plain_name(names[row])):
                cells = self.matrix.body.row(row, len(self.header))
                samples.descriptions = _descriptions(genes, [cells[at] for at in columns])
            else:
                notes.append(f"{self.matrix.body.where(row)} is text, and not read as a sample.")
        unusual = [
            at for at in annotated if at != id_column and self.header[at] != self.matrix.label
        ]
        notes += _text_note([self.header[at] for at in unusual], "columns")
        return samples

    def _summary(self, headings: pl.Series, notes: list[str]) -> BoolArray:
        """The rows of totals that a spreadsheet's user may have added at the bottom."""
        is_summary = np.zeros(len(headings), dtype=bool)
        for row in range(len(headings) - 1, max(len(headings) - 4, 0), -1):
            if not re.fullmatch(_SUMMARY, headings[row]):
                break
            is_summary[row] = True
            notes.append(f"Left out {self.matrix.body.where(row)}, which sums up the others.")
        return is_summary

    def _filled_or_named(self, columns: BoolArray) -> IntArray:
        blank = np.flatnonzero(columns & (self._headings == "").to_numpy())
        empty = blank[(self._kinds[:, blank] == MISSING).all(axis=0)]
        return np.setdiff1d(np.flatnonzero(columns), empty, assume_unique=True)

    def _checked(self, rows: IntArray, columns: IntArray, names: list[str]) -> FloatArray:
        """The values where these rows and columns cross, each a number or missing."""
        kinds = self._kinds[_run(rows)][:, _run(columns)]
        if kinds.max() >= MISWRITTEN:
            row, column = np.unravel_index((kinds >= MISWRITTEN).argmax(), kinds.shape)
            raise self._not_a_number(int(rows[row]), int(columns[column]), names)
        return self._values[_run(rows)][:, _run(columns)]

    def _not_a_number(self, row: int, column: int, names: list[str]) -> InputError:
        cell = self.matrix.body.row(row, column + 1)[column]
        if re.fullmatch(r"(?i)[-+]?(inf.*|[0-9.,]+e\+?[0-9]+)", cell):
            advice = "is not a finite number. If it is the log of zero, add a pseudocount"
        elif self._kinds[row, column] == MISWRITTEN and re.search("[.,]", cell):
            advice = (
                "is not a number with one reading. Use one decimal mark throughout, and no "
                "thousands separators"
            )
        else:
            advice = "is not a number. Correct it, or write NA for a missing value"
        return InputError(
            f"{self.matrix.body.where(row)}, column {column + 1} ({quoted(names[row])}, "
            f"{quoted(self.header[column])}): {quoted(cell)} {advice}."
        )


def count_genes(genes: Sequence[str], names: Sequence[str]) -> int:
    exact = len(set(genes).intersection(names))
    return exact if 2 * exact > len(genes) else int((match_genes(genes, names) >= 0).sum())


def _named(headings: pl.Series, pattern: str) -> BoolArray:
    return headings.str.contains(f"^(?:{pattern})$").to_numpy().copy()


def _mostly_text(kinds: IntArray, rows: BoolArray) -> BoolArray:
    """The columns in which, over these rows, text outnumbers numbers."""
    found = np.zeros(kinds.shape[1], dtype=bool)
    if rows.any():
        kinds = kinds[_run(np.flatnonzero(rows))]
        wordy = np.flatnonzero(kinds.max(axis=0) == TEXT)
        kinds = kinds[:, wordy]
        found[wordy] = 2 * (kinds == TEXT).sum(axis=0) > (kinds != MISSING).sum(axis=0)
    return found


def _run(positions: IntArray) -> IntArray | slice:
    """Rising positions, as a slice if they are consecutive: that takes a view, not a copy."""
    first, last = int(positions[0]), int(positions[-1])
    return slice(first, last + 1) if last - first + 1 == len(positions) else positions


def _among(names: list[str], asked: BoolArray, genes: Sequence[str] | None) -> BoolArray:
    """Which of the names asked about are genes that the model needs."""
    found = np.zeros(len(names), dtype=bool)
    if genes and asked.any():
        needed = set(map(str.casefold, genes))
        for at in np.flatnonzero(asked).tolist():
            # A gene may be called SPLIT or AGE, but then the model spells it exactly so.
            reserved = re.fullmatch(_ABOUT_SAMPLES, plain_name(names[at]))
            found[at] = names[at] in genes if reserved else names[at].casefold() in needed
    return found


def _annotate(samples: Samples, name: str, cells: list[str]) -> None:
    if name:
        usual = plain_name(name) in (*LABEL_HEADINGS, "split")
        samples.annotations.setdefault(plain_name(name) if usual else name, cells)


def _descriptions(genes: list[str], cells: list[str]) -> dict[str, str]:
    return {
        unique: cell
        for unique, gene, cell in zip(number_repeats(genes), genes, cells, strict=True)
        if cell != gene and cell.lower() not in MISSING_WORDS
    }


def _text_note(names: list[str], lines: str) -> list[str]:
    unusual = [quoted(n) for n in names if n and plain_name(n) not in (*LABEL_HEADINGS, "split")]
    return [f"These {lines} were read as text, not values: {listing(unusual)}."] if unusual else []
