"""FCBF and CFS: genes that are correlated with the class and not with each other.

Both measure correlation by symmetrical uncertainty on MDL intervals, and decide for themselves
how many genes to keep.
"""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.expression.selectors.information import Levels
from rotome.expression.selectors.intervals import mdl_intervals
from rotome.expression.selectors.selection import Selection, best_genes
from rotome.progress import Progress, silent, span

_PATIENCE = 5
"""CFS stops after this many expansions in a row that find no better subset."""
_LEAST_GAIN = 1e-5


def fcbf(
    values: FloatArray, labels: IntArray, threads: int = 1, progress: Progress = silent
) -> Selection:
    """Yu and Liu's filter: a gene goes if a better one predicts it as well as it does the class."""
    genes, levels, relevance, scores = _informative(values, labels, threads, progress)
    left, kept = np.argsort(-relevance, kind="stable"), []
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        left = left[levels.uncertainty(best, left) < relevance[left]]
        progress(1 - 0.2 * len(left) / len(genes))
    return Selection(genes[kept], scores)


def cfs(
    values: FloatArray, labels: IntArray, threads: int = 1, progress: Progress = silent
) -> Selection:
    """Hall's best-first search for the subset of greatest merit, Σ r(g, class) / √Σ r(g, h).

    Then each other gene, best first, joins if no member predicts it better than it predicts the
    class, so that genes which matter for only a few samples are kept.
    """
    genes, levels, relevance, scores = _informative(values, labels, threads, progress)
    kept = _best_subset(levels, relevance, progress)
    left = np.argsort(-relevance, kind="stable")
    left = left[~np.isin(left, kept)]
    for member in kept:
        left = left[levels.uncertainty(member, left) <= relevance[left]]
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        left = left[levels.uncertainty(best, left) <= relevance[left]]
    return Selection(genes[sorted(kept, key=lambda gene: (-relevance[gene], gene))], scores)


def _informative(
    values: FloatArray, labels: IntArray, threads: int, progress: Progress
) -> tuple[IntArray, Levels, FloatArray, FloatArray]:
    """The genes with several intervals, their levels and relevance, and all genes' relevance."""
    codes = mdl_intervals(values, labels, threads, span(progress, 0, 0.8))
    genes = np.flatnonzero(codes.any(axis=1))
    levels = Levels.of(codes[genes], labels)
    scores = np.zeros(len(codes))
    scores[genes] = levels.uncertainty(levels.n_genes, np.arange(len(genes)))
    return genes, levels, scores[genes], scores


def _best_subset(levels: Levels, relevance: FloatArray, progress: Progress) -> list[int]:
    everyone = np.arange(levels.n_genes)
    # An entry: merit, subset, its newest gene, and each gene's summed correlation with the rest.
    queue: list[tuple[float, frozenset[int], int | None, FloatArray]]
    queue = [(0.0, frozenset(), None, np.zeros(len(everyone)))]
    best_merit, best, stale = 0.0, frozenset[int](), 0
    while queue and stale < _PATIENCE:
        progress(0.8)
        _, subset, newest, overlap = queue.pop(0)
        if newest is not None:
            overlap = overlap + levels.uncertainty(newest, everyone)
        members = sorted(subset)
        # A member's overlap includes its correlation of 1 with itself.
        spread = overlap[members].sum() + 1 + 2 * overlap
        merits = (relevance[members].sum() + relevance) / np.sqrt(spread)
        merits[members] = -np.inf

        stale += 1
        for gene in np.flatnonzero(merits > best_merit + _LEAST_GAIN).tolist():
            if merits[gene] > best_merit + _LEAST_GAIN:
                best_merit, best, stale = merits[gene], subset | {gene}, 0
        for gene in best_genes(merits.round(12), merits > 0, _PATIENCE).tolist():
            queue.append((merits[gene].round(12), subset | {gene}, gene, overlap))
        queue = sorted(queue, key=lambda entry: -entry[0])[:_PATIENCE]
    return sorted(best)
