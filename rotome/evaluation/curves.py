"""The plain data behind the plots, small enough to store with every job."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rotome.arrays import FloatArray
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import Scored, hits_by_threshold, reliability

if TYPE_CHECKING:
    from rotome.evaluation.report import Trial

_MOST_POINTS = 150
_MOST_FOLDS = 25
_MOST_MEMBER_PAIRS = 1000


def curves(rows: Labelled, trials: Sequence["Trial"], baseline: "Trial") -> dict[str, Any]:
    ours = trials[0]
    pooled = Scored.pooled(ours.folds)
    by_fold = (_lines(fold, rows.positive) for fold in ours.folds[:_MOST_FOLDS])
    named = [*trials, baseline] if rows.kind == "pairs" else trials
    overall = ((t.name, _lines(Scored.pooled(t.folds), rows.positive)) for t in named)
    return {
        "folds": [lines for lines in by_fold if lines],
        "pooled": [{"name": name, **lines} for name, lines in overall if lines],
        "reliability": reliability(pooled, rows.positive, rows.kind == "pairs"),
        "diversity": [
            {
                "name": trial.name,
                "number": number,
                "centroid": trial.details["kappa_error"],
                "points": _thinned(np.vstack(trial.diversity), _MOST_MEMBER_PAIRS).round(3),
            }
            for number, trial in enumerate(trials)
            if trial.diversity
        ],
    }


def _lines(scored: Scored, positive: int | None) -> dict[str, Any] | None:
    """ROC and precision-recall points. Many classes give one curve, of every class's decisions."""
    about = list(range(scored.scores.shape[1])) if positive is None else [positive]
    truth = (scored.labels[:, None] == about).ravel()
    if truth.all() or not truth.any():
        return None
    true, false = hits_by_threshold(scored.scores[:, about].ravel(), truth)
    recall = true / true[-1]
    precision = true[1:] / (true + false)[1:]
    points = np.column_stack([false / false[-1], recall, np.append(precision[0], precision)])
    # Evenly along the ROC curve, so that its steep start keeps its detail.
    along = np.searchsorted(points[:, 0] + recall, np.linspace(0, 2, _MOST_POINTS))
    points = points[np.unique(along)].round(4)
    return {"roc": points[:, :2], "precision_recall": points[:, 1:], "chance": truth.mean()}


def _thinned(points: FloatArray, most: int) -> FloatArray:
    return points[np.random.default_rng(0).permutation(len(points))[:most]]
