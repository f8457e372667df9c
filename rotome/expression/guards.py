"""Whether new samples were measured as the training samples were.

Four signs describe a sample over a panel of genes. Each is compared with its usual value in
training. The tolerance narrows as a file grows, since many samples that are all a little off say
more than one that is.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.errors import InputError
from rotome.expression.features import checked_genes, gene_means
from rotome.expression.normalisation import rank_scores
from rotome.model_file import checked

_MOST_AXES = 6
LEAST_PATTERN_GENES = 100
_OFF = 1e9
_LEAST_TOLERANCES = np.array([[2.0, 0.15, 1.3, 0.0], [1.2, 0.12, 0.5, 0.15]])
"""For each sign, in one sample and in a large file. Few training samples cannot narrow them."""
_CHANCE = np.array([[2.0, 1.0, 4.0, 0.0], [1.0, 0.5, 2.0, 0.0]])
"""Added to those, over the square root of the number of genes."""


class Sign(IntEnum):
    SIZE = 0
    """log₂ of the mean absolute value, over what is typical of the genes present."""
    NEGATIVES = 1
    """The share of negative values, less what is typical."""
    TAIL = 2
    """log₂ of log(root mean square / mean absolute value). Taking logs shrinks it, at any size."""
    PATTERN = 3
    """The share of the sample's ranking of genes that the training samples do not explain."""


@dataclass(frozen=True)
class Guard:
    genes: IntArray
    usual: FloatArray
    """Shape (4, n_genes): each gene's mean, mean absolute value, root mean square and share of
    negative values."""
    axes: FloatArray
    """Shape (n_axes, n_genes): the leading singular vectors of the training samples' ranks."""
    limits: FloatArray
    """Shape (3, n_signs): the usual value, and its tolerance in one sample and in a large file."""

    @classmethod
    def fit(cls, genes: IntArray, values: FloatArray, counts: bool) -> Self:
        """From distinct training samples' values of these genes. `counts` may be of any size."""
        largest = np.float32(np.nanmax(np.abs(values)) or 1)  # Keeps the squares finite.
        parts = values, np.abs(values), (values / largest) ** 2, np.sign(-values).clip(0)
        usual = np.array([gene_means(part)[0] for part in parts])
        usual[2] = np.sqrt(usual[2]) * largest
        ranks = _unit_ranks(values, usual[0])
        signs = np.column_stack([_scale_signs(values, usual), _held_out_patterns(ranks)])
        return cls(genes, usual, _leading_axes(ranks), _limits(signs, usual, counts))

    def departures(self, values: FloatArray) -> FloatArray:
        """How far each sign lies from its usual value, shape (n_samples, n_signs)."""
        patterns = _patterns(_unit_ranks(values, self.usual[0]), self.axes)
        signs = np.column_stack([_scale_signs(values, self.usual), patterns])
        return _departures(signs, self.limits[0])

    def tolerances(self, n_samples: int) -> FloatArray:
        """The departures beyond which most of a file of this many samples must not lie."""
        _, one, many = self.limits
        return many + (one - many) / n_samples**2

    def mismatch(self, sign: int, values: FloatArray, departures: FloatArray) -> str:
        """In words, how these samples differ from the training samples in one sign."""
        known = ~np.isnan(values)
        usual = self.usual @ known.sum(axis=0) / max(1, known.sum())
        size = np.abs(values[known]).sum(dtype=np.float64) / max(1, known.sum())
        negatives = (values < 0).sum() / max(1, known.sum())
        higher = np.median(departures) > 0
        if sign == Sign.SIZE:
            cause = "not logged, or in other units" if higher else "log2, z-scores or other units"
            return (
                f"values average {size:.3g} in size, against {usual[1]:.3g} in training ({cause}?)"
            )
        if sign == Sign.NEGATIVES:
            cause = "log2 or z-scores" if higher else "not logged, or cut off at zero"
            return (
                f"{negatives:.0%} of values are negative, against {usual[3]:.0%} in training"
                f" ({cause}?)"
            )
        if sign == Sign.TAIL:
            if higher:
                return "values are far more skewed than in training (not logged?)"
            return "values are far less skewed than in training (log2 or z-scores?)"
        return (
            "genes are not high and low as in any training sample (another platform or tissue,"
            " z-scores, or ids that do not belong to the values?)"
        )

    def to_arrays(self) -> Arrays:
        genes = self.genes.astype(np.int32)
        return {"genes": genes, "usual": self.usual, "axes": self.axes, "limits": self.limits}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_genes: int) -> Self:
        genes = checked_genes(arrays, "genes", n_genes)
        axes = checked(arrays, "axes", np.float32, None, len(genes))
        if len(axes) > _MOST_AXES or (np.abs(axes) > 2).any():
            raise InputError("The model file is damaged: its guards are malformed.")
        return cls(
            genes,
            checked(arrays, "usual", np.float32, 4, len(genes)),
            axes,
            checked(arrays, "limits", np.float64, 3, len(Sign)),
        )


def _scale_signs(values: FloatArray, usual: FloatArray) -> FloatArray:
    known = ~np.isnan(values)
    n_known = np.maximum(known.sum(axis=1), 1)
    sizes = np.fmax(np.abs(values), 0, dtype=np.float64)

    def signs(size: FloatArray, square: FloatArray, negatives: FloatArray) -> FloatArray:
        size = np.maximum(size / n_known, 1e-100)
        tail = np.log(np.maximum(np.sqrt(square / n_known) / size, 1)) + 0.01
        return np.column_stack([np.log2(size), negatives / n_known, np.log2(tail)])

    _, size, root, negatives = usual.astype(np.float64)
    expected = known @ np.column_stack([size, root**2, negatives])
    found = sizes.sum(axis=1), np.einsum("ij,ij->i", sizes, sizes), (values < 0).sum(axis=1)
    return signs(*found) - signs(*expected.T)


def _unit_ranks(values: FloatArray, typical: FloatArray) -> FloatArray:
    """Ranks about their middle, of length 1 over the genes present; NaN where missing."""
    ranks = rank_scores(values, typical, np.linspace(-1, 1, len(typical)))
    known = np.maximum((~np.isnan(ranks)).sum(axis=1, keepdims=True, dtype=np.int32), 1)
    ranks -= np.nansum(ranks, axis=1, keepdims=True) / known
    return ranks / np.maximum(np.sqrt(np.nansum(ranks**2, axis=1, keepdims=True)), 1e-3)


def _leading_axes(ranks: FloatArray) -> FloatArray:
    ranks = np.nan_to_num(ranks)
    # Several samples to an axis, so that none of them can be recovered from the model.
    n_axes = np.clip(len(ranks) // 4, 1, _MOST_AXES)
    axes = np.linalg.eigh(ranks @ ranks.T)[1][:, -n_axes:].T @ ranks
    return axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-3)


def _patterns(ranks: FloatArray, axes: FloatArray) -> FloatArray:
    """What least squares on the axes and a constant leaves, over the genes that a sample has."""
    basis = np.vstack([axes, np.full(axes.shape[1], axes.shape[1] ** -0.5, np.float32)])
    size = len(basis)
    products = (basis[:, None] * basis).reshape(size * size, -1)
    grams = (~np.isnan(ranks) @ products.T).reshape(-1, size, size) + 1e-4 * np.eye(size)
    overlaps = (np.nan_to_num(ranks) @ basis.T)[..., None]
    return 1 - (overlaps * np.linalg.solve(grams, overlaps)).sum(axis=(1, 2))


def _held_out_patterns(ranks: FloatArray) -> FloatArray:
    patterns, folds = np.zeros(len(ranks)), np.arange(len(ranks)) % 5
    for fold in np.unique(folds):
        patterns[folds == fold] = _patterns(
            ranks[folds == fold], _leading_axes(ranks[folds != fold])
        )
    return patterns


def _departures(signs: FloatArray, centres: FloatArray) -> FloatArray:
    departures = signs - centres
    # One bright spot lengthens a genuine tail, and no sample can fit the training set too well.
    tails, patterns = departures[:, Sign.TAIL], departures[:, Sign.PATTERN]
    tails[tails > 0] /= 2
    patterns[patterns < 0] = 0
    return departures


def _limits(signs: FloatArray, usual: FloatArray, counts: bool) -> FloatArray:
    """A little beyond where training samples reach, and never under the least tolerances."""
    n_genes, negatives = usual.shape[1], usual[3].mean()
    centres = np.median(signs, axis=0)
    most, nearly_all = np.quantile(np.abs(_departures(signs, centres)), [0.9, 0.99], axis=0)
    least = _LEAST_TOLERANCES + _CHANCE / np.sqrt(n_genes)
    if negatives == 0:
        least[:, Sign.NEGATIVES] /= 3
    if negatives > 0.4:  # Ratios look like z-scores in all but size.
        least[1, Sign.SIZE] *= 0.75
    one, many = np.maximum([1.5 * nearly_all, 1.25 * most], least)
    many[Sign.PATTERN] = max(
        many[Sign.PATTERN], nearly_all[Sign.PATTERN], 0.7 * centres[Sign.PATTERN]
    )

    # A sample must be explained half as well as the oddest in training, if that beats chance.
    explained = 1 - centres[Sign.PATTERN]
    oddest = explained - nearly_all[Sign.PATTERN]
    one[Sign.PATTERN] = explained - oddest / 2
    if n_genes < LEAST_PATTERN_GENES or oddest < 4 * _MOST_AXES / n_genes:
        one[Sign.PATTERN] = many[Sign.PATTERN] = _OFF
    if counts:
        one[Sign.SIZE] = many[Sign.SIZE] = _OFF
    return np.array([centres, one, np.minimum(one, many)])
