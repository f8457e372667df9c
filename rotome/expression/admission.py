"""Decides which new samples a model may label, and refuses files that are not its kind of data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, BoolArray, FloatArray, IntArray
from rotome.errors import InputError, listing
from rotome.expression.features import GeneFeatures, gene_means
from rotome.expression.guards import LEAST_PATTERN_GENES, Guard, Sign
from rotome.expression.inputs.genes import date_notes, match_genes
from rotome.expression.normalisation import are_counts
from rotome.expression.samples import Admitted, Samples
from rotome.model_file import checked, nested, section

LEAST_FILE_COVERAGE = 0.8
"""The share of the selected genes that a file must hold."""
LEAST_COVERAGE = 0.5
"""The share of them that one sample must have values for, and of the genes of a library size."""
_PANEL_GENES = 2000
_MOST_GUARD_SAMPLES = 400


@dataclass(frozen=True)
class Admission:
    guards: list[Guard]
    """Over the most strongly expressed genes, and over those that the model reads."""
    farthest: float
    """The greatest median |z| over the selected genes that a labelled sample may have."""

    @classmethod
    def fit(
        cls, features: GeneFeatures, table: FloatArray, rows: IntArray, inputs: FloatArray
    ) -> Self:
        """From the distinct training `rows` of the table, and the classifier's inputs."""
        if len(rows) > _MOST_GUARD_SAMPLES:
            rows = rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_GUARD_SAMPLES]]
        values = table[rows]
        sizes, varies = gene_means(np.abs(values))
        strongest = np.argsort(-sizes * varies, kind="stable")[: min(_PANEL_GENES, varies.sum())]
        panels = [np.sort(strongest), features.reference[:_PANEL_GENES]]
        if len(strongest) <= len(panels[1]):
            del panels[0]
        counts = features.normaliser.method == "log-cpm" or (
            features.normaliser.method == "rank" and are_counts(values)
        )
        guards = [Guard.fit(genes, values.take(genes, axis=1), counts) for genes in panels]
        return cls(guards, max(4.0, 2 * float(_distances(inputs).max())))

    def admit(
        self,
        samples: Samples,
        genes: list[str],
        features: GeneFeatures,
        annotation: dict[str, str],
        guarded: bool,
    ) -> Admitted:
        """Raises InputError for the wrong kind of file. If not `guarded`, doubts are only noted."""
        columns = match_genes(genes, samples.genes)
        _check_coverage(samples, genes, features, columns)
        values = _values(samples, columns[features.reference])
        inputs = features.of_reference(values)

        missing = np.isnan(values)
        lacking = np.maximum(
            missing[:, : len(features.selected)].mean(axis=1), missing.mean(axis=1)
        )
        covered = 1 - lacking >= LEAST_COVERAGE
        if not covered.any():
            raise InputError(
                f"{samples.source}: no sample has values for {LEAST_COVERAGE:.0%} of the"
                f" {len(features.reference):,} genes that the model reads."
            )
        doubts: dict[int, str] = {}
        unusual = np.zeros(len(covered), np.bool_)
        for guard in self._usable(columns):
            found, unlike = self._doubts(guard, samples, columns, inputs, covered, guarded)
            doubts, unusual[unlike] = found | doubts, True
        unusual[list(doubts)] = False

        notes: list[list[str]] = [list(samples.notes) for _ in samples.ids]
        for row in np.flatnonzero(~covered):
            notes[row].append(
                f"No label: {missing[row].sum():,} of the {missing.shape[1]:,} genes that the model"
                " reads have no value."
            )
        named = missing[:, : len(features.named)]
        for row in np.flatnonzero(covered & named.any(axis=1)):
            gaps = [genes[gene] for gene in features.named[named[row]]]
            notes[row].append(
                f"Missing, and imputed from training: {len(gaps):,} of the model's"
                f" {named.shape[1]:,} genes ({listing(gaps, 3)})."
            )
        for at, doubt in doubts.items():
            notes[at].append(f"{'No label' if guarded else 'Doubtful'}: its {doubt}.")
        for row in np.flatnonzero(unusual):
            notes[row].append("Less like the training samples than most: the label may not apply.")
        if guarded:
            covered[list(doubts)] = False
        names = [_name(genes[g], columns[g], samples, annotation) for g in features.selected]
        return Admitted(samples.ids, values[:, : len(names)], inputs, names, covered, notes)

    def _usable(self, columns: IntArray) -> list[Guard]:
        """Those whose genes the file holds; a panel of very few only when there is no other."""
        held = [g for g in self.guards if (columns[g.genes] >= 0).mean() >= LEAST_FILE_COVERAGE]
        return [g for g in held if len(g.genes) >= LEAST_PATTERN_GENES] or self.guards[-1:]

    def _doubts(
        self,
        guard: Guard,
        samples: Samples,
        columns: IntArray,
        inputs: FloatArray,
        covered: BoolArray,
        guarded: bool,
    ) -> tuple[dict[int, str], IntArray]:
        """Why each doubted row must not be labelled, and the rows whose pattern is unusual."""
        rows = np.flatnonzero(covered)
        values = _values(samples, columns[guard.genes])[rows]
        departures = guard.departures(values)
        far = _distances(inputs[rows]) > self.farthest
        too_far = "values of the model's genes lie far outside their range in training"

        off = np.abs(departures) > guard.tolerances(len(rows))
        if (off.any(axis=1) | far).mean() > 0.5:
            # Of the signs that most samples show, the first says most about the cause.
            shares = np.append(off.mean(axis=0), far.mean())
            sign = int(shares.clip(0, 0.51).argmax())
            cause = too_far
            if sign < len(Sign):
                cause = guard.mismatch(sign, values[off[:, sign]], departures[off[:, sign], sign])
            if guarded:
                raise InputError(
                    f"{samples.source} is not the kind of data that this model was trained on: its"
                    f" {cause}. Send values from the platform and on the scale that the model's"
                    " card gives, or train a model on data like yours."
                )
            return {int(row): f"file's {cause}" for row in rows}, rows[:0]

        odd = np.abs(departures) > guard.tolerances(1)
        doubts = {int(row): too_far for row in rows[far]}
        for place in np.flatnonzero(odd.any(axis=1)):
            sign = int(odd[place].argmax())
            cause = guard.mismatch(sign, values[[place]], departures[[place], sign])
            doubts[int(rows[place])] = cause
        return doubts, rows[departures[:, Sign.PATTERN] > guard.tolerances(2)[Sign.PATTERN]]

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"farthest": np.array([self.farthest])}
        for number, guard in enumerate(self.guards):
            arrays |= nested(str(number), guard.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_genes: int) -> Self:
        numbers = "01" if "1.genes" in arrays else "0"
        guards = [Guard.from_arrays(section(number, arrays), n_genes) for number in numbers]
        return cls(guards, float(checked(arrays, "farthest", np.float64, 1)[0]))


def _name(gene: str, column: int, samples: Samples, annotation: dict[str, str]) -> str | None:
    own = samples.genes[column] if column >= 0 else gene
    return annotation.get(gene) or annotation.get(own) or samples.descriptions.get(own)


def _values(samples: Samples, columns: IntArray) -> FloatArray:
    values = np.ascontiguousarray(samples.values[:, columns], np.float32)
    values[:, columns < 0] = np.nan
    values[np.isinf(values)] = np.nan
    return values


def _distances(inputs: FloatArray) -> FloatArray:
    return np.median(np.abs(inputs), axis=1)


def _check_coverage(
    samples: Samples, genes: list[str], features: GeneFeatures, columns: IntArray
) -> None:
    needs = (
        (features.selected, LEAST_FILE_COVERAGE, "selected"),
        (features.reference, LEAST_COVERAGE, "normalises over"),
    )
    for needed, least, verb in needs:
        absent = needed[columns[needed] < 0]
        found = len(needed) - len(absent)
        if found < least * len(needed):
            lacks = [genes[gene] for gene in absent]
            dates = "".join(f" {note}" for note in date_notes(lacks, samples.genes))
            raise InputError(
                f"{samples.source} has {found:,} of the {len(needed):,} genes that the model"
                f" {verb}, and needs {least:.0%} of them. It lacks {listing(lacks)};"
                f" its own ids are {listing(samples.genes)}.{dates} Check the"
                " platform and the kind of id against the model's card."
            )
