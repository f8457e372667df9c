"""Rotated features cut at their quantiles into at most 256 bins, one byte a value."""

from typing import Any

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.trees.chance import random_below
from rotome.trees.compiled import inner_kernel, tree_kernel
from rotome.trees.lanes import (
    LANES,
    aligned,
    count,
    lane_numbers,
    load,
    padded,
    splat,
    store,
    unpack,
    where,
)
from rotome.trees.training_set import TrainingSet

SAMPLE_ROWS = 1024


class Binner:
    """Bins one rotation after another, into the same arrays.

    A value's bin is the number of edges below it. Unused edges, the last among them, are infinite.
    In a small table each distinct value has a bin of its own, so splits are exact.
    """

    def __init__(self, data: TrainingSet, max_bins: int) -> None:
        n_rows, n_axes = len(data.rows), data.X.shape[1]
        self._data, self._max_bins = data, max_bins
        # Half of the sample is shared equally by the classes, so that bins are fine enough where
        # a rare class lies.
        self._quotas = sizes = np.diff(data.class_starts)
        if n_rows > SAMPLE_ROWS:
            quotas = SAMPLE_ROWS / 2 * (sizes / n_rows + 1 / np.count_nonzero(sizes))
            self._quotas = np.minimum(np.ceil(quotas).astype(np.int64), sizes)
        self._sample = np.empty(self._quotas.sum(), np.int32)
        self._columns = aligned(n_axes * LANES)
        self._coarse = aligned(n_axes * LANES)
        self._values = aligned(n_axes * padded(len(self._sample))).reshape(n_axes, -1)
        self.bins = np.zeros((n_rows, padded(n_axes)), np.uint8)
        """Shape (n_rows, n_axes rounded up to 16)."""
        # Where every row may have a bin, the edges overwrite the sorted values.
        self.edges = self._values
        """Shape (n_axes, n_bins rounded up to 16)."""
        if n_rows > max_bins:
            self.edges = aligned(n_axes * padded(max_bins)).reshape(n_axes, -1)

    def fill(self, inputs: IntArray, weights: FloatArray, seed: np.uint64) -> None:
        data, sample, values = self._data, self._sample, self._values
        _project_sample(
            data.X,
            data.rows,
            data.class_starts,
            self._quotas,
            seed,
            inputs,
            weights,
            sample,
            self._columns,
            values,
        )
        values.sort()
        _cut(values, len(sample), len(sample) < len(data.rows), self._max_bins, self.edges)
        _assign(
            data.X, data.rows, inputs, weights, self.edges, self._coarse, self._columns, self.bins
        )


@inner_kernel
def _transpose(X: Any, rows: Any, first: int, columns: Any) -> None:
    for lane in range(LANES):
        row = X[rows[min(first + lane, len(rows) - 1)]]
        for feature in range(len(row)):
            columns[np.uint64(feature * LANES + lane)] = row[feature]


@tree_kernel
def _project_sample(
    X: Any,
    rows: Any,
    class_starts: Any,
    quotas: Any,
    state: Any,
    inputs: Any,
    weights: Any,
    sample: Any,
    columns: Any,
    values: Any,
) -> None:
    """Within a class, rows are in the order of a hash, so any run of them is a random sample."""
    size = 0
    for label in range(len(quotas)):
        spare = class_starts[label + 1] - class_starts[label] - quotas[label]
        state, skip = random_below(state, spare + 1)
        for i in range(quotas[label]):
            sample[size + i] = rows[class_starts[label] + skip + i]
        size += quotas[label]
    for first in range(0, size, LANES):
        _transpose(X, sample, first, columns)
        real = lane_numbers() <= size - first - 1
        for axis in range(len(inputs)):
            lanes = where(real, _project(columns, inputs, weights, axis), np.inf)
            store(values, axis * values.shape[1] + first, lanes)


@inner_kernel(forceinline=True)
def _project(columns: Any, inputs: Any, weights: Any, axis: int) -> Any:
    """The arithmetic of `projection.project_row`, on 16 transposed rows."""
    total = splat(0)
    for term in range(inputs.shape[1]):
        total += load(columns, LANES * inputs[axis, term]) * weights[axis, term]
    return total


@tree_kernel
def _cut(values: Any, size: int, is_sample: bool, max_bins: int, edges: Any) -> None:
    """Edges midway between sorted values, so that bins hold about equal numbers of them."""
    for axis in range(len(values)):
        column, cuts = values[axis], edges[axis]
        gaps = 0
        for i in range(1, size):
            gaps += column[i] > column[i - 1]
        # Rows outside the sample may lie beyond its ends, as those of a rarely non-zero feature do.
        used, room = 0, max_bins - 1
        if is_sample:
            cuts[0] = np.nextafter(column[0], np.float32(-np.inf))
            used, room = 1, max_bins - 3
        previous = 0
        for i in range(1, size):
            low, high = column[i - 1], column[i]
            if high > low and room > 0:
                if gaps <= room or (i - previous) * (room + 1) >= size - previous:
                    middle = np.float32(0.5) * low + np.float32(0.5) * high
                    cuts[used] = middle if low <= middle < high else low
                    used, room, previous = used + 1, room - 1, i
                gaps -= 1
        if is_sample:
            cuts[used] = column[size - 1]
            used += 1
        for unused in range(used, len(cuts)):
            cuts[unused] = np.inf


@tree_kernel
def _assign(
    X: Any, rows: Any, inputs: Any, weights: Any, edges: Any, coarse: Any, columns: Any, bins: Any
) -> None:
    """Find each bin in two comparisons: with every sixteenth edge, then with sixteen edges."""
    n_edges = edges.shape[1]
    for axis in range(len(inputs)):
        for i in range(LANES):
            coarse[axis * LANES + i] = edges[axis, min(i * LANES + LANES, n_edges) - 1]
    for first in range(0, len(rows), LANES):
        _transpose(X, rows, first, columns)
        size = min(LANES, len(rows) - first)
        for axis in range(len(inputs)):
            values = unpack(_project(columns, inputs, weights, axis))
            sixteenths = load(coarse, axis * LANES)
            for lane in range(LANES):
                base = LANES * count(values[lane] > sixteenths)
                above = count(values[lane] > load(edges, axis * n_edges + base))
                bins[np.uint64(first + min(lane, size - 1)), axis] = base + above
