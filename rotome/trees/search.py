"""The search for a node's best split, and the histograms that large nodes keep."""

from typing import Any, NamedTuple

import numpy as np

from rotome.trees.compiled import inner_kernel
from rotome.trees.lanes import LANES, load, splat, store
from rotome.trees.splits import (
    COUNT,
    NO_SPLIT,
    WEIGHT,
    accumulate,
    add_gradients,
    add_weights,
    best_entropy_cuts,
    best_gradient_cuts,
    compare_rows,
)

# Up to this many rows, comparing each with each is quicker than a histogram.
SMALL_NODE = 96
# Rows that stay in the cache while every block of their axes is added.
_CHUNK = 2048


class Problem(NamedTuple):
    """What a tree is grown on, and its limits."""

    bins: Any
    labels: Any
    n_axes: int
    n_bins: int
    n_classes: int
    """0 for a tree fitted to gradients."""
    max_features: int
    max_depth: int
    max_leaves: int
    min_leaf: float
    l2: float
    keep_rows: int
    """Nodes of this many rows keep their histogram: a child's is then it minus its sibling's."""


class Scratch(NamedTuple):
    histogram: Any
    left: Any
    values: Any
    runs: Any
    shares: Any
    best: Any


@inner_kernel
def _class_runs(labels: Any, rows: Any, runs: Any) -> int:
    """Where each class that is present starts in `rows`, which are sorted by class."""
    n_runs = start = 0
    while start < len(rows):
        runs[n_runs], label = start, labels[rows[start]]
        n_runs += 1
        end = len(rows)
        while end - start > 1:
            middle = (start + end) >> 1
            same = labels[np.uint64(rows[middle])] == label
            start, end = middle if same else start, end if same else middle
        start = end
    runs[n_runs] = len(rows)
    return n_runs


@inner_kernel(forceinline=True)
def _clear(histogram: Any, size: int) -> None:
    for offset in range(0, size, LANES):
        store(histogram, offset, splat(0))


@inner_kernel(forceinline=True)
def _is_tried(problem: Any, block: int, first_axis: int) -> bool:
    distance = (block * LANES - first_axis) % problem.n_axes
    return distance < problem.max_features or block == first_axis // LANES


@inner_kernel
def fill_histograms(
    problem: Any, stats: Any, rows: Any, first_axis: int, histograms: Any, runs: Any
) -> None:
    """A node's histogram for each block of axes, shape (n_blocks, size)."""
    plane = problem.n_bins * LANES
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK]
        n_runs = _class_runs(problem.labels, chunk, runs)
        for block in range(len(histograms)):
            if not _is_tried(problem, block, first_axis):
                continue
            histogram = histograms[block]
            if start == 0:
                _clear(histogram, len(histogram))
            if problem.n_classes == 0:
                add_gradients(problem.bins, block, chunk, stats, histogram)
                continue
            for k in range(n_runs + (problem.min_leaf > 1)):
                part, weights, channel = _channel(problem, stats, chunk, runs, n_runs, k)
                add_weights(problem.bins, block, part, weights, histogram, channel * plane)


@inner_kernel(forceinline=True)
def _channel(problem: Any, stats: Any, rows: Any, runs: Any, n_runs: int, k: int) -> Any:
    """The rows, weights and number of the k-th class present, or after the last, of the counts."""
    if k == n_runs:
        return rows, stats[COUNT], problem.n_classes
    return rows[runs[k] : runs[k + 1]], stats[WEIGHT], np.int64(problem.labels[rows[runs[k]]])


@inner_kernel
def subtract_histograms(problem: Any, first_axis: int, parent: Any, child: Any) -> None:
    size = parent.shape[1]
    for block in range(len(parent)):
        if _is_tried(problem, block, first_axis):
            for offset in range(block * size, (block + 1) * size, LANES):
                store(parent, offset, load(parent, offset) - load(child, offset))


@inner_kernel
def best_split(
    problem: Any,
    stats: Any,
    rows: Any,
    totals: Any,
    kept: Any,
    slot: int,
    first_axis: int,
    first_lane: int,
    scratch: Any,
) -> tuple[float, int, int]:
    """The gain, axis and last bin on the left of the best split; the axis is -1 if there is none.

    It tries the `max_features` axes from `first_axis` on; an entropy tree tries more if none of
    those can split. `kept[slot]` are the node's histograms, unless `slot` is -1.
    """
    bins, size, runs = problem.bins, len(rows), scratch.runs
    entropy = problem.n_classes > 0
    n_runs, weight, before = 0, 1.0, 0.0
    if entropy:
        n_runs = _class_runs(problem.labels, rows, runs)
        weight = 0.0
        for label in range(problem.n_classes):
            weight += totals[label]
        for k in range(n_runs):
            share = totals[problem.labels[rows[runs[k]]]] / weight
            scratch.shares[k] = share
            before += share * np.log2(share) if share > 0 else 0.0
    else:
        before = np.float64(totals[0]) ** 2 / (totals[2] + problem.l2)
    small = entropy and slot < 0 and size <= min(SMALL_NODE, problem.n_bins)
    n_cuts = size if small else problem.n_bins
    stride = (n_cuts + 3) * LANES

    best, best_axis, best_cut = NO_SPLIT, -1, 0
    axis, tried, scored = first_axis, 0, -1
    while tried < problem.n_axes and (tried < problem.max_features or (entropy and best_axis < 0)):
        block = axis // LANES
        if block != scored:
            scored = block
            histogram = kept[slot, block] if slot >= 0 else scratch.histogram
            if entropy:
                if small:
                    for i in range(size):
                        cells = load(bins, rows[i] * bins.shape[1] + block * LANES)
                        store(scratch.values, i * LANES, cells)
                for k in range(n_runs + (problem.min_leaf > 1)):
                    part, weights, channel = _channel(problem, stats, rows, runs, n_runs, k)
                    if small:
                        first = runs[k] if k < n_runs else 0
                        compare_rows(
                            scratch.values, size, first, weights, part, scratch.left, k * stride
                        )
                        continue
                    if slot < 0:
                        channel = 0
                        _clear(histogram, n_cuts * LANES)
                        add_weights(bins, block, part, weights, histogram, channel)
                    accumulate(
                        histogram, channel * n_cuts * LANES, n_cuts, scratch.left, k * stride
                    )
                scores, cuts = best_entropy_cuts(
                    scratch.left,
                    stride,
                    n_cuts,
                    scratch.shares[:n_runs],
                    1 / weight,
                    totals[problem.n_classes],
                    problem.min_leaf,
                )
            else:
                if slot < 0:
                    _clear(histogram, len(histogram))
                    add_gradients(bins, block, rows, stats, histogram)
                scores, cuts = best_gradient_cuts(
                    histogram, problem.n_bins, totals, problem.l2, problem.min_leaf
                )
            store(scratch.best, 0, scores)
            store(scratch.best, LANES, cuts)
        wanted = problem.max_features if tried < problem.max_features else problem.n_axes
        end = min((block + 1) * LANES, problem.n_axes, axis + wanted - tried)
        for turn in range(LANES):
            lane = (first_lane + turn) & (LANES - 1)
            if scratch.best[lane] > best and axis <= block * LANES + lane < end:
                best, best_axis = scratch.best[lane], block * LANES + lane
                best_cut = np.int64(scratch.best[LANES + lane])
        tried += end - axis
        axis = end if end < problem.n_axes else 0

    if best_axis < 0 or not (entropy or best > before * (1 + 1e-6)):
        return 0.0, -1, 0
    if small:
        best_cut = np.int64(bins[rows[best_cut], best_axis])
    return max(best - before, 0.0) * weight, best_axis, best_cut
