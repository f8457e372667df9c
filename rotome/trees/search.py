"""The search for a node's best split, and the histograms that large nodes keep."""

from typing import Any, NamedTuple

import numpy as np

from rotome.trees.compiled import inner_kernel
from rotome.trees.lanes import LANES, highest, lane_numbers, load, splat, store, where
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
_STEP = 4
# An entropy score that leaves both sides pure.
_PERFECT = -1e-7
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
    min_weight_fraction: float
    l2: float
    keep_rows: int
    """Nodes of this many rows keep their histogram: a child's is then it minus its sibling's."""


class Scratch(NamedTuple):
    histogram: Any
    left: Any
    values: Any
    runs: Any
    shares: Any
    bounds: Any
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
    min_weight: float,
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
    small = entropy and slot < 0 and size <= min(SMALL_NODE, problem.n_bins // 2)

    if n_runs == 2 and size <= SMALL_NODE and problem.min_leaf <= 1 and min_weight == 0:
        best_axis, best_cut = _widest_gap(
            problem, rows, runs[1], first_axis, first_lane, scratch.best
        )
        if best_axis >= 0:
            return -before * weight, best_axis, best_cut

    best, best_axis, best_cut = NO_SPLIT, -1, 0
    axis, tried = first_axis, 0
    while tried < problem.n_axes and (tried < problem.max_features or (entropy and best_axis < 0)):
        wanted = problem.max_features if tried < problem.max_features else problem.n_axes
        block, end, tries = _next_axes(problem, axis, wanted - tried)
        to_beat = where(tries, best, np.inf)
        histogram = kept[slot, block] if slot >= 0 else scratch.histogram
        if entropy:
            _weigh_left(problem, stats, rows, block, n_runs, small, slot >= 0, histogram, scratch)
            scores, cuts = best_entropy_cuts(
                scratch.left,
                size if small else problem.n_bins,
                1 if small else _STEP,
                scratch.shares[:n_runs],
                1 / weight,
                totals[problem.n_classes],
                problem.min_leaf,
                min_weight / weight,
                to_beat,
                scratch.bounds,
            )
        else:
            if slot < 0:
                _clear(histogram, len(histogram))
                add_gradients(bins, block, rows, stats, histogram)
            scores, cuts = best_gradient_cuts(
                histogram, totals, problem.l2, problem.min_leaf, to_beat
            )
        scores = where(tries, scores, NO_SPLIT)
        if highest(scores) > best:
            lane, best_cut = _winner(scores, cuts, first_lane, scratch.best)
            best, best_axis = highest(scores), block * LANES + lane
            if entropy and best > _PERFECT:
                break
        tried += end - axis
        axis = end if end < problem.n_axes else 0

    if best_axis < 0 or not (entropy or best > before * (1 + 1e-6)):
        return 0.0, -1, 0
    if small:
        best_cut = np.int64(bins[rows[best_cut], best_axis])
    return np.maximum(best - before, 0.0) * weight, best_axis, best_cut


@inner_kernel
def _weigh_left(
    problem: Any,
    stats: Any,
    rows: Any,
    block: int,
    n_runs: int,
    small: bool,
    filled: bool,
    histogram: Any,
    scratch: Any,
) -> None:
    """Fill `scratch.left` with each class's weight at or below each cut, for one block of axes.

    The cuts are the bins, or in a small node the rows themselves.
    """
    bins, runs, left = problem.bins, scratch.runs, scratch.left
    n_cuts = len(rows) if small else problem.n_bins
    if small:
        for i in range(n_cuts):
            store(scratch.values, i * LANES, load(bins, rows[i] * bins.shape[1] + block * LANES))
    for k in range(n_runs + (problem.min_leaf > 1)):
        part, weights, channel = _channel(problem, stats, rows, runs, n_runs, k)
        target = k * (n_cuts + 3) * LANES
        if small:
            first = runs[k] if k < n_runs else 0
            compare_rows(scratch.values, n_cuts, first, weights, part, left, target)
        elif filled:
            accumulate(histogram, channel * n_cuts * LANES, n_cuts, left, target)
        else:
            _clear(left[target:], n_cuts * LANES)
            add_weights(bins, block, part, weights, left, target)
            accumulate(left, target, n_cuts, left, target)


@inner_kernel
def _widest_gap(
    problem: Any, rows: Any, n_first: int, first_axis: int, first_lane: int, found: Any
) -> tuple[int, int]:
    """Of the cuts that part a node's two classes fully, the one with the most bins between them."""
    bins, widest, best_axis, best_cut = problem.bins, np.float32(0), -1, 0
    axis, tried = first_axis, 0
    while tried < problem.max_features:
        block, end, tries = _next_axes(problem, axis, problem.max_features - tried)
        low, high = _extremes(bins, block, rows[:n_first])
        other_low, other_high = _extremes(bins, block, rows[n_first:])
        cuts = where(high > other_high, other_high, high)
        gaps = where(tries, where(low > other_low, low, other_low) - cuts, 0)
        if highest(gaps) > widest:
            widest = highest(gaps)
            lane, best_cut = _winner(gaps, cuts, first_lane, found)
            best_axis = block * LANES + lane
        tried += end - axis
        axis = end if end < problem.n_axes else 0
    return best_axis, best_cut


@inner_kernel
def _extremes(bins: Any, block: int, rows: Any) -> tuple[Any, Any]:
    low, high = splat(np.inf), splat(0)
    for row in rows:
        cells = load(bins, row * bins.shape[1] + block * LANES)
        low, high = where(low > cells, cells, low), where(cells > high, cells, high)
    return low, high


@inner_kernel(forceinline=True)
def _next_axes(problem: Any, axis: int, most: int) -> tuple[int, int, Any]:
    """The block of `axis`, and the end and the lanes of up to `most` of its axes from there on."""
    block = axis // LANES
    end = min((block + 1) * LANES, problem.n_axes, axis + most)
    lanes = lane_numbers()
    return block, end, (lanes > axis % LANES - 1) & (lanes <= end - block * LANES - 1)


@inner_kernel
def _winner(scores: Any, cuts: Any, first_lane: int, found: Any) -> tuple[int, Any]:
    """The lane and cut of the highest score; of equals, the first from `first_lane` on."""
    store(found, 0, scores)
    store(found, LANES, cuts)
    lane, best = first_lane, highest(scores)
    while found[lane] < best:
        lane = (lane + 1) % LANES
    return lane, np.int64(found[LANES + lane])
