"""What can be scored without reading a sequence or a gene."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import Scored, areas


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
    log_odds = _log_odds(counts[rows.ends[test], [0, 1]], counts.sum(axis=(0, 1)) + 1)
    lean = 1e-9 if rows.counts[1] > rows.counts[0] else -1e-9
    probability = 1 / (1 + np.exp(-log_odds - lean))
    return Scored(test, rows.labels[test], both_classes(log_odds, 0), both_classes(probability, 1))


def popularity_auroc(rows: Labelled) -> float:
    """How well the labels of a pair's proteins in all other pairs tell its own."""
    counts = label_counts(rows, np.arange(len(rows.labels))).sum(axis=1)
    others = counts[rows.ends] - np.eye(2)[rows.labels][:, None]
    return areas(_log_odds(others, rows.counts), rows.labels == 1)[0]


def _log_odds(seen: FloatArray | IntArray, totals: IntArray) -> FloatArray:
    """From counts by pair, protein and label, with the two labels weighted alike."""
    weighted = seen * (totals.mean() / totals) + 0.5
    return np.log(weighted[..., 1] / weighted[..., 0]).sum(axis=1)


def both_classes(values: FloatArray, total: float) -> FloatArray:
    """Two columns that add up to `total`, with `values` as the positive class's."""
    return np.column_stack([total - values, values])
