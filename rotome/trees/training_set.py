"""Training rows, checked and put in an order that depends on their values alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rotome.arrays import FloatArray, IntArray
from rotome.errors import InputError
from rotome.trees.compiled import tree_kernel
from rotome.trees.ensemble import MAX_CLASSES
from rotome.trees.projection import as_table, finite


@dataclass(frozen=True)
class TrainingSet:
    """The distinct rows of a table, sorted by class.

    Equal rows are merged and rows of weight 0 dropped. So the order of the rows does not change a
    model, and a row of weight 3 gives the same model as three copies of it.
    """

    X: NDArray[np.float32]
    """The whole table, shape (n_rows, n_features); `rows` picks from it."""
    rows: NDArray[np.int32]
    labels: NDArray[np.int32]
    stats: NDArray[np.float32]
    """`weights` and `counts`, shape (2, n_distinct_rows)."""
    class_starts: NDArray[np.int64]
    """Class c is `rows[class_starts[c]:class_starts[c + 1]]`."""
    centers: NDArray[np.float32]
    scales: NDArray[np.float64]
    """What each feature is multiplied by before it is rotated."""

    @property
    def weights(self) -> NDArray[np.float32]:
        return self.stats[0]

    @property
    def counts(self) -> NDArray[np.float32]:
        """How many rows each stands for: a row counts as its sample weight, and as at least one."""
        return self.stats[1]

    @cached_property
    def n_counted(self) -> int:
        return min(round(self.counts.sum(dtype=np.float64)), 1 << 53)

    @property
    def n_classes(self) -> int:
        return len(self.class_starts) - 1

    @classmethod
    def of(
        cls,
        X: FloatArray,
        y: IntArray,
        sample_weight: FloatArray | None = None,
        n_classes: int | None = None,
        class_weight: str | FloatArray | None = None,
    ) -> Self:
        """`class_weight` is "balanced", or a weight for each class."""
        table = finite(as_table(X))
        labels, n_classes = _checked_labels(y, len(table), n_classes)
        weights = _checked_weights(sample_weight, len(table))
        factors = _class_factors(class_weight, labels, weights, n_classes)

        keys = np.empty(len(table), np.uint64)
        _sort_keys(table.view(np.uint32), labels, keys)
        order = np.argsort(keys)
        rows = np.empty(len(table), np.int32)
        merged = np.zeros((2, len(table)), np.float32)
        size = _merge(order, keys, labels, weights, factors, rows, merged)
        if size == 0:
            raise InputError("Every sample weight is zero. At least one must be positive.")
        rows = rows[:size]
        labels = labels[rows]
        class_starts = np.searchsorted(labels, np.arange(n_classes + 1, dtype=np.int32))
        summary = np.empty((3, table.shape[1]))
        _summarise(table, rows, summary)
        means, lows, highs = summary
        # The floor keeps every weight of a rotation well inside float32.
        scales = np.where(highs > lows, 1 / np.maximum(highs - lows, 1e-30), 0.0)
        stats = np.ascontiguousarray(merged[:, :size])
        return cls(table, rows, labels, stats, class_starts, means.astype(np.float32), scales)


def _checked_labels(y: IntArray, n_rows: int, n_classes: int | None) -> tuple[Any, int]:
    y = np.asarray(y)
    if y.shape != (n_rows,) or n_rows == 0:
        raise InputError(
            f"There are {n_rows:,} rows and {y.size:,} labels. Give one label for each row, and at"
            " least one row."
        )
    labels = y.astype(np.int32) if y.dtype.kind in "biuf" else np.full(n_rows, -1)
    n_classes = n_classes or int(labels.max()) + 1
    if (labels != y).any() or labels.min() < 0 or labels.max() >= n_classes:
        raise InputError("Labels must be class numbers: 0, 1, and so on up to the last class.")
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"There are {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. Check that the"
            " labels are classes, and not measurements or names of samples."
        )
    return labels, n_classes


def _checked_weights(sample_weight: FloatArray | None, n_rows: int) -> Any:
    if sample_weight is None:
        return np.ones(n_rows, np.float32)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (n_rows,) or not ((weights >= 0) & (weights <= 1e15)).all():
        raise InputError(f"Give one sample weight from 0 to 1e15 for each of the {n_rows:,} rows.")
    return weights.astype(np.float32)


def _class_factors(class_weight: Any, labels: Any, weights: Any, n_classes: int) -> FloatArray:
    if class_weight is None:
        return np.ones(n_classes)
    if isinstance(class_weight, str):
        totals = np.bincount(labels, weights, n_classes)
        shares = totals * np.count_nonzero(totals)
        return np.divide(totals.sum(), shares, out=np.zeros(n_classes), where=totals > 0)
    factors = np.array(class_weight, np.float64)
    if not ((factors >= 0) & (factors <= 1e15)).all():
        raise InputError("Class weights must be from 0 to 1e15.")
    return factors


@tree_kernel
def _sort_keys(bits: Any, labels: Any, keys: Any) -> None:
    """A row's class in the top 10 bits, and a hash of its values in the other 54."""
    for row in range(len(bits)):
        state = np.uint64(0)
        for column in range(bits.shape[1]):
            state = (state ^ np.uint64(bits[row, column])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        state *= np.uint64(0xBF58476D1CE4E5B9)
        keys[row] = np.uint64(labels[row]) << np.uint64(54) | state >> np.uint64(10)


@tree_kernel
def _merge(
    order: Any, keys: Any, labels: Any, weights: Any, factors: Any, rows: Any, merged: Any
) -> int:
    size = 0
    for row in order:
        weight = np.float32(weights[row] * factors[labels[row]])
        if weight > 0:
            if size == 0 or keys[row] != keys[rows[size - 1]]:
                rows[size] = row
                size += 1
            merged[0, size - 1] += weight
            merged[1, size - 1] += max(weights[row], np.float32(1))
    return size


@tree_kernel
def _summarise(X: Any, rows: Any, summary: Any) -> None:
    """Each feature's mean, minimum and maximum."""
    for column in range(X.shape[1]):
        summary[0, column], summary[1, column], summary[2, column] = 0.0, np.inf, -np.inf
    share = 1 / len(rows)
    for row in rows:
        for column in range(X.shape[1]):
            value = np.float64(X[row, column])
            summary[0, column] += value * share
            summary[1, column] = min(summary[1, column], value)
            summary[2, column] = max(summary[2, column], value)
