"""From a sample's values to the classifier's inputs: normalise, select, fill gaps, scale."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np

from rotome.arrays import Arrays, BoolArray, FloatArray, IntArray, blocks
from rotome.errors import InputError
from rotome.expression.normalisation import LEAST_RANKED_GENES, Normaliser, automatic
from rotome.expression.ordering import sorted_keys
from rotome.expression.recipe import ExpressionRecipe, Normalisation, SelectorRecipe
from rotome.expression.selectors.correlation import cfs, fcbf
from rotome.expression.selectors.gsnr import gsnr
from rotome.expression.selectors.mrmr import mrmr
from rotome.expression.selectors.relieff import relieff
from rotome.expression.selectors.selection import NoGeneError, Selection, gene_count
from rotome.model_file import checked
from rotome.progress import Progress, silent
from rotome.trees.compiled import kernel

_METHODS: tuple[Normalisation, ...] = get_args(Normalisation)
_LEAST_COMPANIONS = 100
_KEPT_SEPARATION = 0.7
"""Normalising over fewer genes than all must keep this much of the selected genes' signal."""


@dataclass(frozen=True)
class GeneFeatures:
    reference: IntArray
    """The genes that are read: those selected, best first, then any that normalisation needs."""
    normaliser: Normaliser
    means: FloatArray
    scales: FloatArray
    """With `means`, one entry for each selected gene."""

    @property
    def selected(self) -> IntArray:
        return self.reference[: len(self.means)]

    @property
    def named(self) -> IntArray:
        """The genes that a card lists: the reference, unless that is a whole library of counts."""
        return self.selected if self.normaliser.method == "log-cpm" else self.reference

    @classmethod
    def fit(
        cls,
        recipe: ExpressionRecipe,
        table: FloatArray,
        labels: IntArray,
        threads: int = 1,
        progress: Progress = silent,
        rows: IntArray | None = None,
    ) -> Self:
        """Learn from these `rows` of `table` (n_samples, n_genes), and their class numbers.

        Missing values are NaN. All the work is done in one copy of the rows.
        """
        rows = np.arange(len(table)) if rows is None else rows
        values = np.ascontiguousarray(table[rows], np.float32)
        typical, varies = gene_means(values)
        usable = np.flatnonzero(varies)
        if not len(usable):
            raise NoGeneError("Every gene is constant or empty in the training samples.")
        if len(usable) < len(varies):
            values = values.take(usable, axis=1)
        method = automatic(values) if recipe.normalisation == "auto" else recipe.normalisation
        normaliser = Normaliser.fit(method, values, typical[usable])

        count = gene_count(recipe.selector.wanted(len(values)), len(varies))
        present = np.unique(labels, return_inverse=True)[1]
        for block in blocks(*values.shape):
            values[block] = normaliser.apply(values[block])
        filled = _filled(values)
        genes = _select(recipe.selector, filled, present, count, threads, progress).genes
        if not len(genes) or not present.any():
            raise NoGeneError(
                f"{recipe.selector.method.upper()} found no gene that tells the classes apart in"
                f" these {len(rows):,} samples. Check the labels, or add samples."
            )

        separation = _separation(filled.take(genes, axis=1), present)
        del values, filled
        for reference in _references(normaliser, genes):
            own = normaliser.over(reference)
            inputs = _filled(_normalised(own, table, rows, usable[reference], len(genes)))
            if _separation(inputs, present) >= _KEPT_SEPARATION * separation:
                break
        spreads = inputs.std(axis=0, dtype=np.float64)
        scales = 1 / np.where(spreads > 1e-30, spreads, np.inf)
        return cls(usable[reference], own, inputs.mean(axis=0, dtype=np.float64), scales)

    def transform(self, table: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        """From samples with all the training genes to finite float32 (n_rows, n_selected)."""
        return self._scaled(table, np.arange(len(table))[rows], self.reference)

    def of_reference(self, values: FloatArray) -> FloatArray:
        """The same, from samples that hold just the reference genes."""
        return self._scaled(values, *map(np.arange, values.shape))

    def _scaled(self, table: FloatArray, rows: IntArray, reference: IntArray) -> FloatArray:
        normalised = _normalised(self.normaliser, table, rows, reference, len(self.means))
        scaled = np.clip((normalised - self.means) * self.scales, -1e9, 1e9)
        return np.nan_to_num(scaled.astype(np.float32), copy=False)

    def to_arrays(self) -> Arrays:
        return {
            "reference": self.reference.astype(np.int32),
            "method": np.array([_METHODS.index(self.normaliser.method)], np.int32),
            "typical": self.normaliser.typical,
            "offset": np.array([self.normaliser.offset]),
            "means": self.means,
            "scales": self.scales,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_genes: int) -> Self:
        reference = checked_genes(arrays, "reference", n_genes)
        (method,) = checked(arrays, "method", np.int32, 1)
        typical = checked(arrays, "typical", np.float32, len(reference))
        (offset,) = checked(arrays, "offset", np.float64, 1)
        means = checked(arrays, "means", np.float64, None)
        scales = checked(arrays, "scales", np.float64, len(means))
        if not (0 <= method < len(_METHODS) and 0 < len(means) <= len(reference)):
            raise InputError("The model file is damaged: its normalisation is malformed.")
        return cls(reference, Normaliser(_METHODS[method], typical, float(offset)), means, scales)


def checked_genes(arrays: Arrays, name: str, n_genes: int) -> IntArray:
    """Distinct gene numbers, from an untrusted file."""
    genes = checked(arrays, name, np.int32, None)
    if not len(genes) or genes.min() < 0 or genes.max() >= n_genes or len(set(genes)) < len(genes):
        raise InputError("The model file is damaged: it refers to genes that it does not name.")
    return genes


@kernel
def gene_means(values: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Each gene's mean over its known values (0 if it has none), and whether those differ."""
    n_genes = values.shape[1]
    sums, known = np.zeros(n_genes), np.zeros(n_genes, np.int32)
    low, high = np.full(n_genes, np.inf, np.float32), np.full(n_genes, -np.inf, np.float32)
    for sample in range(len(values)):
        for gene in range(n_genes):
            value = values[sample, gene]
            sums[gene] += value if value == value else 0
            known[gene] += value == value
            low[gene] = value if value < low[gene] else low[gene]
            high[gene] = value if value > high[gene] else high[gene]
    means, varies = np.empty(n_genes, np.float32), np.empty(n_genes, np.bool_)
    for gene in range(n_genes):
        means[gene], varies[gene] = sums[gene] / max(1, known[gene]), low[gene] < high[gene]
    return means, varies


def _normalised(
    normaliser: Normaliser, table: FloatArray, rows: IntArray, reference: IntArray, count: int
) -> FloatArray:
    """The first `count` of the reference genes, normalised over all of them."""
    out = np.empty((len(rows), count), np.float32)
    for block in blocks(len(rows), len(reference)):
        values = table[rows[block, None], reference].astype(np.float32, copy=False)
        out[block] = normaliser.apply(values)[:, :count]
    return out


def _filled(values: FloatArray) -> FloatArray:
    """In place: each gene's mean where it has no value."""
    if (missing := np.isnan(values)).any():
        np.copyto(values, gene_means(values)[0], where=missing)
    return values


def _references(normaliser: Normaliser, selected: IntArray) -> Iterator[IntArray]:
    """Ever larger sets of genes to normalise a new sample over, each starting with the selected.

    Ranks need other genes too, or nothing would change when all the selected rise together. Those
    are spread over the more highly expressed half of the rest.
    """
    if normaliser.method not in ("rank", "log-cpm"):
        yield selected
        return
    others = np.delete(np.arange(len(normaliser.typical)), selected)
    if normaliser.method == "rank":
        descending = sorted_keys(-normaliser.typical[None, others], others)[0].astype(np.uint32)
        count = max(_LEAST_COMPANIONS, LEAST_RANKED_GENES - len(selected))
        while count < len(others):
            places = np.arange(count) * max(count, len(others) // 2) // count
            yield np.append(selected, descending[places])
            count *= 4
    yield np.append(selected, others)


def _separation(values: FloatArray, labels: IntArray) -> float:
    """The mean share of a gene's variation that lies between the classes."""
    ratios = gsnr(np.ascontiguousarray(values), labels, 1).scores
    return float((ratios / (1 + ratios)).mean())


def _select(
    recipe: SelectorRecipe,
    values: FloatArray,
    labels: IntArray,
    count: int,
    threads: int,
    progress: Progress,
) -> Selection:
    match recipe.method:
        case "fcbf":
            return fcbf(values, labels, threads, progress)
        case "cfs":
            return cfs(values, labels, threads, progress)
        case "relieff":
            return relieff(values, labels, count, recipe.n_neighbors, threads, progress)
        case "mrmr":
            return mrmr(values, labels, count, progress)
    return gsnr(values, labels, count, moderated=recipe.method == "moderated-gsnr")
