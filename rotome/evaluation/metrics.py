"""The figures of merit of a set of held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import BoolArray, FloatArray, IntArray

NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "mcc": "MCC",
    "auroc": "AUROC",
    "aupr": "AUPR",
    "calibration_error": "Calibration error",
}
_BINS = 10


@dataclass(frozen=True)
class Scored:
    """Predictions for the test rows of one fold."""

    rows: IntArray
    labels: IntArray
    scores: FloatArray
    """Shape (n, n_classes): what ranks the rows for each class."""
    probabilities: FloatArray
    """Shape (n, n_classes). The largest is the prediction."""

    @property
    def predicted(self) -> IntArray:
        return self.probabilities.argmax(axis=1)

    @property
    def correct(self) -> BoolArray:
        return self.predicted == self.labels

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        columns = zip(*((f.rows, f.labels, f.scores, f.probabilities) for f in folds), strict=True)
        return cls(*map(np.concatenate, columns))


def confusion(scored: Scored) -> IntArray:
    """Counts by true class (rows) and predicted class (columns)."""
    k = scored.scores.shape[1]
    return np.bincount(scored.labels * k + scored.predicted, minlength=k * k).reshape(k, k)


def hits_by_threshold(scores: FloatArray, truth: BoolArray) -> tuple[IntArray, IntArray]:
    """True and false positives at no threshold, then at each distinct score from the top."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true = np.cumsum(truth[order])[ends]
    return np.append(0, true), np.append(0, ends + 1 - true)


def areas(scores: FloatArray, truth: BoolArray) -> tuple[float, float]:
    """AUROC and average precision; NaN unless both outcomes occur."""
    if truth.all() or not truth.any():
        return np.nan, np.nan
    true, false = hits_by_threshold(scores, truth)
    auroc = np.trapezoid(true, false) / true[-1] / false[-1]
    return float(auroc), float(np.diff(true) @ (true[1:] / (true + false)[1:]) / true[-1])


def reliability(scored: Scored, positive: int | None, balanced: bool) -> FloatArray:
    """Rows of (mean probability, observed share, share of the weight) for each occupied tenth.

    It concerns the positive class or, with none, the predicted one. `balanced` weighs the
    classes alike, for probabilities that assume so.
    """
    if positive is None:
        claimed, happened = scored.probabilities.max(axis=1), scored.correct
    else:
        claimed, happened = scored.probabilities[:, positive], scored.labels == positive
    weights = 1 / np.bincount(scored.labels)[scored.labels] if balanced else np.ones(len(claimed))
    bins = np.minimum(claimed * _BINS, _BINS - 1).astype(np.intp)
    sums = np.array([np.bincount(bins, weights * x, _BINS) for x in (claimed, happened, 1)])
    sums = sums[:, sums[2] > 0]
    return np.column_stack([sums[0] / sums[2], sums[1] / sums[2], sums[2] / weights.sum()])


def measure(scored: Scored, positive: int | None, balanced: bool = False) -> dict[str, float]:
    """Each of `NAMES`, for the positive class or averaged over the classes present.

    What these rows leave undefined is NaN, but for the precision of a class never predicted and
    the MCC of a constant prediction, which are 0.
    """
    matrix = confusion(scored).astype(np.float64)
    right, actual, called, n = matrix.diagonal(), matrix.sum(1), matrix.sum(0), matrix.sum()
    about = np.flatnonzero(actual) if positive is None else np.array([positive])
    with np.errstate(invalid="ignore"):
        sensitivity = right / actual
        specificity = (n - actual - called + right) / (n - actual)
    scale = np.sqrt((n * n - called @ called) * (n * n - actual @ actual))
    auroc, aupr = np.mean([areas(scored.scores[:, c], scored.labels == c) for c in about], axis=0)
    claimed, observed, weight = reliability(scored, positive, balanced).T
    values = (
        right.sum() / n,
        np.nanmean(sensitivity),
        sensitivity[about].mean(),
        specificity[about].mean(),
        (right / np.maximum(called, 1))[about].mean(),
        (right.sum() * n - called @ actual) / scale if scale else 0.0,
        auroc,
        aupr,
        np.abs(claimed - observed) @ weight,
    )
    return dict(zip(NAMES, map(float, values), strict=True))


def weight_632_plus(training_error: float, held_out: Scored) -> float:
    """The weight of the out-of-bag error in Efron and Tibshirani's .632+ estimate.

    It runs from 0.632, with no overfitting, to 1, where held-out rows fare no better than chance.
    """
    matrix = confusion(held_out) / len(held_out.rows)
    chance, error = 1 - matrix.sum(axis=0) @ matrix.sum(axis=1), 1 - matrix.trace()
    if error >= chance:
        return 1.0
    overfit = (error - training_error) / (chance - training_error) if error > training_error else 0
    return float(0.632 / (1 - 0.368 * overfit))


def kappa_error(members: IntArray, labels: IntArray) -> FloatArray:
    """Cohen's kappa and mean error of every two members, from predictions (n_members, n_rows)."""
    votes = [(members == label).astype(np.float32) for label in np.unique(members)]
    agreement = sum(v @ v.T for v in votes) / len(labels)
    chance = sum(np.outer(v.mean(axis=1), v.mean(axis=1)) for v in votes)
    kappa = np.divide(agreement - chance, 1 - chance, out=np.ones_like(chance), where=chance < 1)
    errors = (members != labels).mean(axis=1)
    i, j = np.triu_indices(len(members), 1)
    return np.column_stack([kappa[i, j], (errors[i] + errors[j]) / 2])
