"""Turns a classifier's scores into probabilities, learning from scores of held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.errors import InputError
from rotome.model_file import checked

_EXACT_NEGATIVES = 1000
"""Every one of this many best-scoring negatives is kept; below them, ranks 0.1% apart."""
_LEAST_SLOPE = 1e-3
"""In log odds for each standard deviation of the scores. Above 0, so that order is kept."""
_LEAST_VOTE_SLOPE = 0.5
"""Lets the votes decide between classes of like size, and moves a probability by 0.12 at most.

With 0, votes would count only on data where they happened to score well in cross-validation,
which lifts the reported accuracy of a model with no skill by about two points.
"""
_DAMAGED = "The model file is damaged: its calibration is malformed."


@dataclass(frozen=True)
class PairCalibration:
    """A pair's probability in a set of which half interact, and its false-positive rate."""

    slope: float
    intercept: float
    negative_scores: FloatArray
    """Scores of some of the held-out non-interacting pairs, strictly ascending."""
    negative_counts: IntArray
    """How many held-out non-interacting pairs score at least each of those."""

    @classmethod
    def fit(cls, scores: FloatArray, labels: IntArray) -> Self:
        """From held-out scores, shape (n,), higher for an interaction, and 0/1 labels of both."""
        scores, labels = np.asarray(scores, np.float64), np.asarray(labels, np.intp)
        counts = np.bincount(labels, minlength=2)
        centre, spread = scores.mean(), scores.std() or 1.0
        halves = np.outer((scores - centre) / spread, [-0.5, 0.5])
        weights = 0.5 * len(labels) / counts[labels]
        slope, offsets = _fit_softmax(halves, labels, weights, _LEAST_SLOPE)
        slope /= spread

        negatives = np.sort(scores[labels == 0])
        n = len(negatives)
        steps = int(np.log(n) * _EXACT_NEGATIVES) + 2
        ranks = np.rint(np.geomspace(1, n, steps)).astype(np.intp)
        kept = np.unique(negatives[n - ranks])
        at_least = (n - np.searchsorted(negatives, kept)).astype(np.int64)
        return cls(float(slope), float(offsets[1] - offsets[0] - slope * centre), kept, at_least)

    def probability(self, scores: FloatArray) -> FloatArray:
        """float64, strictly increasing in the score."""
        log_odds = self.slope * np.asarray(scores, np.float64) + self.intercept
        return np.exp(-np.logaddexp(0.0, -log_odds))

    def false_positive_rate(self, scores: FloatArray) -> FloatArray:
        """(k + 1) / (n + 1), where k of the n held-out negatives score at least as high.

        Counting the pair itself keeps the rate above 0, and makes it a valid p-value.
        """
        counts = np.append(self.negative_counts, 0)
        return (counts[np.searchsorted(self.negative_scores, scores)] + 1.0) / (counts[0] + 1.0)

    def score_at(self, probability: float) -> float:
        """The inverse of `probability`; infinite at 0 and 1."""
        with np.errstate(divide="ignore"):
            log_odds = np.log(probability) - np.log1p(-probability)
        return float((log_odds - self.intercept) / self.slope)

    def to_arrays(self) -> Arrays:
        return {
            "line": np.array([self.slope, self.intercept]),
            "negative_scores": self.negative_scores,
            "negative_counts": self.negative_counts,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        slope, intercept = checked(arrays, "line", np.float64, 2)
        scores = checked(arrays, "negative_scores", np.float64, None)
        counts = checked(arrays, "negative_counts", np.int64, len(scores))
        ordered = (scores[1:] > scores[:-1]).all() and (counts[1:] < counts[:-1]).all()
        if slope <= 0 or not len(scores) or not ordered or counts[-1] < 1:
            raise InputError(_DAMAGED)
        return cls(float(slope), float(intercept), scores, counts)


@dataclass(frozen=True)
class ClassCalibration:
    """softmax(slope * votes + offsets). Without skill, that is about the class shares."""

    slope: float
    offsets: FloatArray

    @classmethod
    def fit(cls, votes: FloatArray, labels: IntArray, weights: FloatArray | None = None) -> Self:
        """From held-out vote shares, shape (n, n_classes), and labels that index their columns.

        A sample that was held out r times should weigh 1 / r each time.
        """
        weights = np.ones(len(labels)) if weights is None else weights
        votes, labels = np.asarray(votes, np.float64), np.asarray(labels)
        return cls(*_fit_softmax(votes, labels, weights, _LEAST_VOTE_SLOPE))

    def probabilities(self, votes: FloatArray) -> FloatArray:
        """float64, shape (n, n_classes)."""
        return np.exp(_log_softmax(self.slope * np.asarray(votes, np.float64) + self.offsets))

    def to_arrays(self) -> Arrays:
        return {"slope": np.array([self.slope]), "offsets": self.offsets}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_classes: int) -> Self:
        (slope,) = checked(arrays, "slope", np.float64, 1)
        offsets = checked(arrays, "offsets", np.float64, n_classes)
        if not 0 <= slope < 1e9 or (np.abs(offsets) > 1e9).any():
            raise InputError(_DAMAGED)
        return cls(float(slope), offsets)


def _log_softmax(logits: FloatArray) -> FloatArray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _fit_softmax(
    scores: FloatArray, labels: IntArray, weights: FloatArray, least_slope: float
) -> tuple[float, FloatArray]:
    """The slope and offsets under which softmax(slope * scores + offsets) best fits the labels.

    As in Platt scaling, two imaginary rows of doubt are spread over the rest, so that a few
    well-separated rows do not give certainty. The offsets have a unit normal prior around the
    log class shares.
    """
    from scipy.optimize import minimize  # Slow to import, and predictions never need it.

    n_classes = scores.shape[1]
    totals = np.bincount(labels, weights, n_classes)
    shares = (totals + 0.5) / (totals + 0.5).sum()
    doubt = 2 / (weights.sum() + 2)
    targets = np.eye(n_classes)[labels] * (1 - doubt) + doubt * shares
    targets *= weights[:, None]

    def loss(parameters: FloatArray) -> tuple[float, FloatArray]:
        slope, shifts = parameters[0], parameters[1:]
        logs = _log_softmax(slope * scores + np.log(shares) + shifts)
        excess = np.exp(logs) * weights[:, None] - targets
        gradient = np.append((excess * scores).sum(), excess.sum(axis=0) + shifts)
        return shifts @ shifts / 2 - (targets * logs).sum(), gradient

    start = np.append(1.0, np.zeros(n_classes))
    bounds = [(least_slope, None)] + [(None, None)] * n_classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), np.log(shares) + best[1:]
