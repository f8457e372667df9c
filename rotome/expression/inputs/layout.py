"""Which rows and columns of a matrix are genes, which are samples, and which are only text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.expression.inputs.genes import count_genes, date_notes, number_repeats
from rotome.expression.inputs.grid import Grid
from rotome.expression.inputs.limits import check_names, check_size
from rotome.expression.samples import Samples
from rotome.formats import headings
from rotome.formats.headings import are_named, plain_name
from rotome.formats.table import MAX_ANNOTATIONS, MISSING_WORDS
from rotome.formats.upload import quoted

_USUAL_ANNOTATIONS = (*headings.LABELS, "split")


class Layout(ABC):
    """One orientation of a grid. Any row or column that `wanted` names must hold numbers."""

    def __init__(self, grid: Grid, wanted: Sequence[str] | None) -> None:
        self.grid, self.wanted = grid, wanted or ()
        self.notes: list[str] = []

    @property
    @abstractmethod
    def features(self) -> list[str]:
        """The names along the genes' axis, annotations included."""

    @property
    @abstractmethod
    def annotated(self) -> BoolArray:
        """Which of the features are annotations."""

    @property
    @abstractmethod
    def sample_ids(self) -> dict[int, str]:
        """The samples' names, by row or column."""

    @abstractmethod
    def _read(self, samples: IntArray) -> tuple[IntArray, FloatArray, list[str]]:
        """The features that are genes, values (n_samples, n_genes), and any descriptions."""

    @abstractmethod
    def _annotations(self, samples: IntArray) -> dict[str, list[str]]: ...

    def annotation_names(self) -> list[str]:
        names = (self.features[at] for at in np.flatnonzero(self.annotated)[:MAX_ANNOTATIONS])
        return [name for name in names if name]

    def samples(self) -> Samples:
        positions = np.array(list(self.sample_ids), dtype=np.intp)
        at, values, described = self._read(positions)
        written = self.features
        if len(at) < len(written):
            written = [written[gene] for gene in at.tolist()]
        genes = number_repeats(written)
        found = Samples(self.grid.source, list(self.sample_ids.values()), genes, values)
        for name, cells in self._annotations(positions).items():
            usual = plain_name(name) in _USUAL_ANNOTATIONS
            found.annotations.setdefault(plain_name(name) if usual else name, cells)
        if described:
            found.descriptions = {
                gene: text
                for gene, name, row in zip(genes, written, at.tolist(), strict=True)
                if (text := described[row]) != name and text.lower() not in MISSING_WORDS
            }
        if genes is not written:
            repeats = len(written) - len(set(written))
            self.notes.append(f"{repeats:,} repeated gene ids got the suffix .2, .3 and so on.")
        found.notes = [*self.grid.body.notes, *self.notes, *date_notes(self.wanted, genes)]
        return check_names(found)

    def _unless_wanted(self, annotated: BoolArray) -> BoolArray:
        if self.wanted and annotated.any():
            exact, loose = set(self.wanted), set(map(str.casefold, self.wanted))
            for at in np.flatnonzero(annotated).tolist():
                name = self.features[at]
                # A gene may be called SPLIT or AGE, but then the model spells it exactly so.
                reserved = headings.ABOUT_SAMPLES.fullmatch(plain_name(name))
                annotated[at] = name not in exact if reserved else name.casefold() not in loose
        return annotated

    def _note_text(self, names: list[str], lines: str) -> None:
        usual = (*_USUAL_ANNOTATIONS, self.grid.label, plain_name(self.grid.matrix.label or ""), "")
        if names := [quoted(name) for name in names if plain_name(name) not in usual]:
            self.notes.append(f"These {lines} were read as text, not as values: {listing(names)}.")


class GenesInRows(Layout):
    @cached_property
    def _id_column(self) -> int:
        """The column with most of the wanted genes, or else the likeliest to hold ids."""
        grid, names = self.grid, self.grid.name_columns()
        stated = [] if grid.matrix.id_column is None else [grid.matrix.id_column]
        row_names = [0] if not grid.header[0] and not grid.counts_rows() else []
        named = [at for at, name in names.items() if headings.GENE.fullmatch(name)]
        named.sort(key=lambda at: at > 0 and bool(headings.DESCRIPTION.fullmatch(names[at])))
        likely = [at for at in names if at > 0 or not grid.counts_rows()]
        columns = list(dict.fromkeys([*stated, *row_names, *named, *likely[:1], 0, *names]))
        best, most = columns[0], 0
        for column in columns if self.wanted and len(columns) > 1 else ():
            count = count_genes(self.wanted, grid.column(column).to_list())
            best, most = (column, count) if count > most else (best, most)
            if 2 * count > len(self.wanted):
                break
        return best

    @cached_property
    def features(self) -> list[str]:
        return self.grid.column(self._id_column).to_list()

    @cached_property
    def annotated(self) -> BoolArray:
        names = self.grid.column(self._id_column)
        reserved = are_named(names, headings.ABOUT_SAMPLES.pattern, self.grid.label)
        return self._unless_wanted(self.grid.text_rows | reserved)

    def annotation_names(self) -> list[str]:
        return [*self.grid.matrix.annotations, *super().annotation_names()]

    @cached_property
    def _other_columns(self) -> BoolArray:
        grid = self.grid
        others = grid.text_columns | grid.headed(headings.ABOUT_GENES) | grid.unnamed()[1]
        others[self._id_column] = True
        return others

    @cached_property
    def sample_ids(self) -> dict[int, str]:
        return {at: self.grid.header[at] for at in np.flatnonzero(~self._other_columns).tolist()}

    def _read(self, samples: IntArray) -> tuple[IntArray, FloatArray, list[str]]:
        grid = self.grid
        is_gene = ~self.annotated
        if (unnamed := is_gene & (grid.column(self._id_column) == "").to_numpy()).any():
            self.notes.append(f"Left out {unnamed.sum():,} rows with no gene id.")
        rows = np.flatnonzero(is_gene & ~unnamed)
        check_size(grid.source, len(samples), len(rows))
        if nameless := [at + 1 for at, name in self.sample_ids.items() if not name]:
            raise InputError(
                f"{grid.source}: column {listing(nameless)} has values, but no sample name."
            )
        values = grid.values(rows, samples, self.features).T

        names = {at: name for at, name in grid.name_columns().items() if at != self._id_column}
        described = [at for at, name in names.items() if headings.DESCRIPTION.fullmatch(name)]
        described.sort(key=lambda at: "desc" not in names[at])
        expected = {self._id_column, *described, *grid.matrix.text_columns}
        others = [at for at in np.flatnonzero(self._other_columns) if at not in expected]
        self._note_text([grid.header[at] for at in others], "columns")
        return rows, values, grid.column(described[0]).to_list() if described else []

    def _annotations(self, samples: IntArray) -> dict[str, list[str]]:
        rows = np.flatnonzero(self.annotated).tolist()
        if len(rows) > MAX_ANNOTATIONS:
            raise self.grid.not_a_number(rows[-1], int(samples[0]), self.features)
        self._note_text([self.features[row] for row in rows], "rows")
        found = self.grid.matrix.annotations | {self.features[at]: self.grid.row(at) for at in rows}
        return {name: [cells[at] for at in samples] for name, cells in found.items() if name}


class GenesInColumns(Layout):
    @property
    def features(self) -> list[str]:
        return self.grid.header

    @cached_property
    def annotated(self) -> BoolArray:
        grid = self.grid
        annotated = grid.text_columns | grid.headed(headings.ABOUT_SAMPLES, grid.label)
        # A running number would leak the samples' order, which often follows their class.
        annotated[0] |= grid.counts_rows() or bool(
            headings.ANY_ID.fullmatch(plain_name(grid.header[0]))
        )
        return self._unless_wanted(annotated)

    @cached_property
    def _id_column(self) -> int | None:
        grid = self.grid
        names = {0: plain_name(grid.header[0])} | grid.name_columns()
        names = {at: name for at, name in names.items() if self.annotated[at]}
        for at, name in names.items():
            if headings.SAMPLE.fullmatch(name):
                return at
        # Row names, unless they only count the rows, and then ids that need not be samples'.
        ordered = sorted(names, key=lambda at: at == 0 and grid.counts_rows())
        for at in ordered:
            name = names[at]
            is_label = grid.header[at] == grid.matrix.label or (
                grid.reserved[at] and not headings.ANY_ID.fullmatch(name)
            )
            stands_first = at == 0 and not headings.SUBJECT.fullmatch(name)
            is_id = not name or headings.ANY_ID.fullmatch(name)
            # A few repeats among names are a mistake to report, and many make a grouping.
            distinct = 2 * grid.column(at).n_unique() > len(grid.body)
            if not is_label and (distinct or (stands_first and is_id)) and (is_id or at < 2):
                return at
        return None

    @cached_property
    def _first_sample(self) -> int:
        """Rows of text right below the header describe the genes, or give their units."""
        return int(self.grid.text_rows.argmin())

    @cached_property
    def _row_names(self) -> list[str]:
        names = [] if self._id_column is None else self.grid.column(self._id_column).to_list()
        rows = range(len(self.grid.body))
        return names if any(names) else [f"sample_{row + 1 - self._first_sample}" for row in rows]

    @cached_property
    def sample_ids(self) -> dict[int, str]:
        names = dict(islice(enumerate(self._row_names), self._first_sample, None))
        for row in list(names)[:-4:-1]:  # where a spreadsheet's user may have added totals
            if headings.SUMMARY.fullmatch(plain_name(names[row])):
                self.notes.append(
                    f"Left out {self.grid.body.where(row)}, which sums up the others."
                )
                del names[row]
        return {row: name for row, name in names.items() if name or not self.grid.is_blank(row)}

    def _read(self, samples: IntArray) -> tuple[IntArray, FloatArray, list[str]]:
        grid = self.grid
        unnamed, empty = grid.unnamed()
        if lost := (unnamed & ~empty & ~self.annotated).sum():
            self.notes.append(f"Left out {lost:,} columns with no gene id.")
        columns = np.flatnonzero(~self.annotated & ~unnamed)
        check_size(grid.source, len(samples), len(columns))
        if nameless := [row for row, name in self.sample_ids.items() if not name]:
            raise InputError(f"{grid.body.where(nameless[0])}: the sample has no name.")
        values = grid.values(samples, columns, self._row_names)
        described: list[str] = []
        for row in range(self._first_sample):
            if headings.DESCRIPTION.fullmatch(plain_name(self._row_names[row])) and not described:
                described = grid.row(row)
            elif row < 3:
                self.notes.append(f"Left out {grid.body.where(row)}, which is text, not values.")
            else:
                raise grid.not_a_number(row, int(columns[0]), self._row_names)
        return columns, values, described

    def _annotations(self, samples: IntArray) -> dict[str, list[str]]:
        columns = [at for at in np.flatnonzero(self.annotated).tolist() if self.features[at]]
        if len(columns) > MAX_ANNOTATIONS:
            raise TooLargeError(f"{self.grid.source} has over {MAX_ANNOTATIONS:,} columns of text.")
        names = [self.features[at] for at in columns]
        self._note_text([self.features[at] for at in columns if at != self._id_column], "columns")
        found: dict[str, pl.Series] = {}
        for at, name, cells in zip(columns, names, self.grid.columns(columns), strict=True):
            # A patient's id may name the sample and still be wanted as its group.
            if at != self._id_column or not headings.SAMPLE.fullmatch(plain_name(name)):
                found.setdefault(name, cells)
        return {name: cells.gather(samples).to_list() for name, cells in found.items()}
