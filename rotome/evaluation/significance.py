"""Whether a difference is more than luck. Every p-value is one-tailed, for "above zero"."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.metrics import Scored

LEVEL = 0.05
_Z = 1.959964


def paired_t(differences: FloatArray, overlap: float = 0.0) -> float:
    """The paired t-test over folds; NaN with fewer than two.

    Folds share training rows, so it finds differences too readily. Nadeau and Bengio's corrected
    test adds `overlap`, the ratio of test to training data, to the 1 / n in the variance.
    """
    differences = differences[np.isfinite(differences)]
    n = len(differences)
    if n < 2:
        return np.nan
    error = np.sqrt(differences.var(ddof=1) * (1 / n + overlap))
    return float(special.stdtr(n - 1, -differences.mean() / max(error, 1e-12)))


def sign_test(ours: Sequence[Scored], theirs: Sequence[Scored], groups: IntArray) -> float:
    """McNemar's exact test of accuracy, in which a group counts once however often it is tested."""
    a, b = Scored.pooled(ours), Scored.pooled(theirs)
    tested = groups[a.rows]
    gains = np.bincount(tested, a.correct * 1.0 - b.correct) / np.maximum(np.bincount(tested), 1)
    wins, losses = gains[gains > 0].sum(), -gains[gains < 0].sum()
    return float(special.betainc(wins, losses + 1, 0.5)) if wins else 1.0


def auroc_error(ours: Sequence[Scored], theirs: Sequence[Scored] | None, ends: IntArray) -> float:
    """DeLong's standard error of the AUROC of pairs, or of its difference from another's.

    Pairs that share a protein, by `ends`, are not taken to be independent.
    """
    influence = _influence(ours, len(ends)) - (_influence(theirs, len(ends)) if theirs else 0)
    by_protein = np.bincount(ends.ravel(), np.repeat(influence, 2))
    alone = influence @ influence
    variance = max(by_protein @ by_protein - alone, alone)
    # A few perfectly ranked pairs have no variance, and prove little.
    pooled = Scored.pooled(ours)
    rarer = np.bincount(pooled.labels[np.unique(pooled.rows, return_index=True)[1]]).min()
    return float(np.sqrt(max(variance, 0.5 / rarer**2)))


def _influence(folds: Sequence[Scored], n_rows: int) -> FloatArray:
    """Each row's contribution to the error of the AUROC."""
    pooled = Scored.pooled(folds)
    scores, influence = pooled.scores[:, 1], np.zeros(len(pooled.rows))
    for label in (0, 1):
        own, others = pooled.labels == label, np.sort(scores[pooled.labels != label])
        below = sum(np.searchsorted(others, scores[own], side) for side in ("left", "right"))
        placement = np.asarray(below) / (2 * len(others)) * (1 if label else -1)
        influence[own] = (placement - placement.mean()) / own.sum()
    return np.bincount(pooled.rows, influence, n_rows).astype(np.float64)


def normal_test(difference: float, error: float) -> float:
    return float(special.ndtr(-difference / error))


def normal_interval(value: float, error: float) -> list[float]:
    return [max(value - _Z * error, 0.0), min(value + _Z * error, 1.0)]


def wilson_interval(share: float, n: int) -> list[float]:
    """The 95% interval of a share of n independent trials."""
    centre = share * n + _Z**2 / 2
    half = _Z * np.sqrt(share * (1 - share) * n + _Z**2 / 4)
    return [float((centre + sign * half) / (n + _Z**2)) for sign in (-1, 1)]
