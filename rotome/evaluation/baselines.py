"""What can be scored without reading a sequence or a gene."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import Scored


def largest_class(rows: Labelled, tests: list[IntArray]) -> list[Scored]:
    """Always the class that is largest among the tested rows: the hardest constant to beat."""
    labels = rows.labels[np.concatenate(tests)]
    shares = np.bincount(labels, minlength=len(rows.classes)) / len(labels)
    tiled = [np.tile(shares, (len(test), 1)) for test in tests]
    return [Scored(t, rows.labels[t], p, p) for t, p in zip(tests, tiled, strict=True)]


def label_counts(rows: Labelled, train: IntArray) -> IntArray:
    """How often each protein stood in each column with each label: shape (n_proteins, 2, 2)."""
    cells = rows.ends[train] * 4 + [0, 2] + rows.labels[train, None]
    return np.bincount(cells.ravel(), minlength=(rows.ends.max() + 1) * 4).reshape(-1, 2, 2)


def label_counting(rows: Labelled, test: IntArray, counts: IntArray) -> Scored:
    """Adds up the log odds of the labels that each of the two proteins had in its column.

    Proteins that were never seen give even odds, and even odds give the commoner label.
    """
    totals = counts.sum(axis=(0, 1)) + 1
    seen = counts[rows.ends[test], [0, 1]] * (totals.mean() / totals) + 0.5
    log_odds = np.log(seen[..., 1] / seen[..., 0]).sum(axis=1)
    lean = 1e-9 if rows.counts[1] > rows.counts[0] else -1e-9
    probability = 1 / (1 + np.exp(-log_odds - lean))
    return Scored(test, rows.labels[test], both_classes(log_odds, 0), both_classes(probability, 1))


def both_classes(values: FloatArray, total: float) -> FloatArray:
    """Two columns that add up to `total`, with `values` as the positive class's."""
    return np.column_stack([total - values, values])
