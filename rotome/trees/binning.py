"""Rotated features cut at their quantiles into at most 256 bins, one byte a value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.trees.compiled import bare_kernel, inner_kernel
from rotome.trees.lanes import LANES, count, load, padded, store
from rotome.trees.projection import project_lanes
from rotome.trees.training_set import TrainingSet

SAMPLE_ROWS = 1024


def bin_axes(
    data: TrainingSet, inputs: Any, weights: Any, max_bins: int, rng: np.random.Generator
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Bins (n_rows, n_axes rounded up to 16) and edges (n_axes, n_bins rounded up to 16).

    A value's bin is the number of edges below it. Unused edges, the last among them, are infinite.
    In a small table each distinct value has a bin of its own, so splits are exact.
    """
    n_axes, n_rows = len(inputs), len(data.rows)
    columns = np.empty(data.X.shape[1] * LANES, np.float32)
    sample = _sample(data, rng)
    values = np.empty((n_axes, padded(len(sample))), np.float32)
    _project(data.X, sample, inputs, weights, columns, values)
    values[:, len(sample) :] = np.inf
    values.sort(axis=1)
    edges = np.empty((n_axes, padded(min(max_bins, n_rows))), np.float32)
    _cut(values, len(sample), len(sample) < n_rows, max_bins, edges)
    del values
    bins = np.zeros((n_rows, padded(n_axes)), np.uint8)
    coarse = np.full((n_axes, LANES), np.inf, np.float32)
    coarse[:, : edges.shape[1] // LANES] = edges[:, LANES - 1 :: LANES]
    lanes = np.empty((n_axes, LANES), np.float32)
    _assign(data.X, data.rows, inputs, weights, coarse, edges, columns, lanes, bins)
    return bins, edges


def _sample(data: TrainingSet, rng: np.random.Generator) -> NDArray[np.int32]:
    """Rows to take quantiles from. Half are shared equally by the classes, so that bins are fine
    enough where a rare class lies."""
    n_rows = len(data.rows)
    if n_rows <= SAMPLE_ROWS:
        return data.rows
    sizes = np.diff(data.class_starts)
    quotas = SAMPLE_ROWS / 2 * (sizes / n_rows + 1 / np.count_nonzero(sizes))
    quotas = np.minimum(np.ceil(quotas).astype(np.int64), sizes)
    # Within a class, rows are in the order of a hash, so any run of them is a random sample.
    firsts = data.class_starts[:-1] + rng.integers(sizes - quotas + 1)
    return np.concatenate([data.rows[a : a + n] for a, n in zip(firsts, quotas, strict=True)])


@inner_kernel
def _transpose(X: Any, rows: Any, first: int, columns: Any) -> None:
    for lane in range(LANES):
        row = X[rows[min(first + lane, len(rows) - 1)]]
        for feature in range(len(row)):
            columns[np.uint64(feature * LANES + lane)] = row[feature]


@bare_kernel
def _project(X: Any, rows: Any, inputs: Any, weights: Any, columns: Any, values: Any) -> None:
    for first in range(0, len(rows), LANES):
        _transpose(X, rows, first, columns)
        for axis in range(len(inputs)):
            lanes = project_lanes(columns, 0, inputs, weights, axis)
            store(values, axis * values.shape[1] + first, lanes)


@bare_kernel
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


@bare_kernel
def _assign(
    X: Any,
    rows: Any,
    inputs: Any,
    weights: Any,
    coarse: Any,
    edges: Any,
    columns: Any,
    values: Any,
    bins: Any,
) -> None:
    """Find each bin in two comparisons: with every sixteenth edge, then with sixteen edges."""
    for first in range(0, len(rows), LANES):
        _transpose(X, rows, first, columns)
        for axis in range(len(inputs)):
            store(values, axis * LANES, project_lanes(columns, 0, inputs, weights, axis))
        for axis in range(len(inputs)):
            sixteenths = load(coarse, axis * LANES)
            for lane in range(min(LANES, len(rows) - first)):
                value = values[axis, lane]
                base = LANES * count(value > sixteenths)
                above = count(value > load(edges, axis * edges.shape[1] + base))
                bins[np.uint64(first + lane), axis] = base + above
