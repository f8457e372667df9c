"""Minimum redundancy, maximum relevance."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.expression.selectors.information import Levels, write_information
from rotome.expression.selectors.intervals import three_levels
from rotome.expression.selectors.selection import Selection
from rotome.progress import Progress, silent
from rotome.trees.compiled import kernel

_STEP = 16
"""Genes chosen between reports of progress, and redundancies added between looks at a bound."""


def mrmr(
    values: FloatArray, labels: IntArray, count: int, progress: Progress = silent
) -> Selection:
    """Adds, `count` times, the gene with the highest I(gene; class) - mean I(gene; chosen)."""
    levels = Levels.of(three_levels(values), labels)
    scores = levels.information(levels.n_genes, np.arange(levels.n_genes))
    order = np.argsort(-scores, kind="stable")
    order = order[levels.entropies[order] > 1e-12]
    chosen = np.empty(min(count, len(order)), np.int64)
    relevance, redundancy, counted = scores[order], np.zeros(len(order)), np.zeros_like(order)
    for start in range(0, len(chosen), _STEP):
        _choose(levels, order, relevance, redundancy, counted, chosen[: start + _STEP], start)
        progress(start / len(chosen))
    return Selection(chosen, scores)


@kernel
def _choose(
    levels: Levels,
    order: IntArray,
    relevance: FloatArray,
    redundancy: FloatArray,
    counted: IntArray,
    chosen: IntArray,
    start: int,
) -> None:
    """Fills chosen[start:]. `redundancy` sums over only the first `counted` chosen genes.

    Information is never negative, so that partial sum bounds a gene's score from above, and it
    is brought up to date only while the gene could still win.
    """
    terms = np.empty(_STEP)
    for n_chosen in range(start, len(chosen)):
        share = 1 / max(n_chosen, 1)
        best, winner = -np.inf, 0
        for place in range(len(order)):
            while relevance[place] - share * redundancy[place] > best + 1e-11:
                done = counted[place]
                if done == n_chosen:
                    best, winner = relevance[place] - share * redundancy[place], place
                    break
                counted[place] = min(done + _STEP, n_chosen)
                write_information(levels, order[place], chosen[done : counted[place]], terms)
                for term in range(counted[place] - done):
                    redundancy[place] += terms[term]
        chosen[n_chosen] = order[winner]
        relevance[winner] = -np.inf
