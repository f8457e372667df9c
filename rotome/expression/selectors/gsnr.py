"""The general signal-to-noise ratio."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.expression.selectors.selection import Selection, best_genes
from rotome.trees.compiled import kernel


def gsnr(values: FloatArray, labels: IntArray, count: int, moderated: bool = False) -> Selection:
    """The genes with the highest ratio of between-class to within-class sum of squares.

    If `moderated`, the median gene's within-class deviation is added to each gene's own, so that
    a gene which barely varies cannot win by chance.
    """
    between, within = _sums_of_squares(values, labels)
    total = between + within
    if moderated and total.any():
        within = (np.sqrt(within) + np.sqrt(np.median(within[total > 0]))) ** 2
    scores = between / np.maximum(within, np.maximum(1e-12 * total, 1e-300))
    return Selection(best_genes(scores, total > 0, count), scores)


@kernel
def _sums_of_squares(values: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray]:
    n_samples, n_genes = values.shape
    sizes = np.bincount(labels)
    sums, squares = np.zeros((len(sizes), n_genes)), np.zeros(n_genes)
    for sample in range(n_samples):
        own = sums[labels[sample]]
        for gene in range(n_genes):
            # Measured from the first sample, so that a large mean costs no precision.
            value = np.float64(values[sample, gene]) - values[0, gene]
            own[gene] += value
            squares[gene] += value * value
    between = np.zeros(n_genes)
    for gene in range(n_genes):
        total = 0.0
        for label in range(len(sizes)):
            total += sums[label, gene]
            between[gene] += sums[label, gene] ** 2 / sizes[label]
        squares[gene] = max(0.0, squares[gene] - between[gene])
        between[gene] = max(0.0, between[gene] - total**2 / n_samples)
    return between, squares
