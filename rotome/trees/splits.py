"""The best split of a node on each of 16 axes at once.

A histogram is one flat float32 block for 16 axes. For entropy it is laid out (class, bin, axis),
with one more class for row counts. For gradient boosting it is (half, bin, axis, 4): the sums of
gradients, counts and Hessians, which one instruction adds, for eight axes that fit the L1 cache.
"""

from typing import Any

import numpy as np

from rotome.trees.compiled import inner_kernel
from rotome.trees.lanes import (
    LANES,
    add_record,
    count,
    exponent_and_mantissa,
    fields,
    highest,
    load,
    multiply_add,
    splat,
    store,
    where,
)

# Rows of `stats`, which has a column for each training row. Entropy trees have no Hessian.
WEIGHT, GRADIENT, COUNT, HESSIAN = 0, 0, 1, 2
MIN_HESSIAN = 1e-3
NO_SPLIT = np.float32(-1e30)
# A side with less than this share of a node's weight cannot be told from rounding error.
_MIN_SHARE = 3e-7
_HALF = LANES // 2


@inner_kernel
def add_weights(bins: Any, block: int, rows: Any, weights: Any, histogram: Any, start: int) -> None:
    """Add the rows' weights to one class of a histogram, which begins at `start`."""
    column = block * LANES
    for row in rows:
        cells, weight = bins[np.uint64(row), column:], weights[np.uint64(row)]
        for lane in range(LANES):
            add_record(histogram, start + LANES * np.int64(cells[lane]) + lane, (weight,))


@inner_kernel
def add_gradients(bins: Any, block: int, rows: Any, stats: Any, histogram: Any) -> None:
    for half in range(2):
        column, start = block * LANES + half * _HALF, half * len(histogram) // 2
        for row in rows:
            i = np.uint64(row)
            cells = bins[i, column:]
            record = stats[GRADIENT, i], stats[COUNT, i], stats[HESSIAN, i], np.float32(0)
            for lane in range(_HALF):
                add_record(histogram, start + 4 * (_HALF * np.int64(cells[lane]) + lane), record)


@inner_kernel
def accumulate(histogram: Any, start: int, n_bins: int, left: Any, target: int) -> None:
    """The weight at or below each bin, for one class."""
    running = splat(0)
    for offset in range(0, n_bins * LANES, LANES):
        running += load(histogram, start + offset)
        store(left, target + offset, running)


@inner_kernel
def compare_rows(
    values: Any, size: int, first: int, weights: Any, rows: Any, left: Any, target: int
) -> None:
    """As `accumulate`, for a small node: the weight at or below each of its `size` rows.

    `values` holds the node's bins, and `rows` are those of one class, from row `first` of the node.
    Four rows are done at a time, so up to three more than `size` are read and written.
    """
    for offset in range(0, size * LANES, 4 * LANES):
        a, b = load(values, offset), load(values, offset + LANES)
        c, d = load(values, offset + 2 * LANES), load(values, offset + 3 * LANES)
        below_a = below_b = below_c = below_d = splat(0)
        for j in range(len(rows)):
            value, weight = load(values, (first + j) * LANES), weights[np.uint64(rows[j])]
            below_a = where(value <= a, below_a + weight, below_a)
            below_b = where(value <= b, below_b + weight, below_b)
            below_c = where(value <= c, below_c + weight, below_c)
            below_d = where(value <= d, below_d + weight, below_d)
        store(left, target + offset, below_a)
        store(left, target + offset + LANES, below_b)
        store(left, target + offset + 2 * LANES, below_c)
        store(left, target + offset + 3 * LANES, below_d)


@inner_kernel(forceinline=True)
def x_log_x(x: Any) -> Any:
    """x log₂ |x|, to within 2e-7 for x up to 1."""
    exponent, mantissa = exponent_and_mantissa(x)
    r = (mantissa - 1) / (mantissa + 1)
    s = r * r
    series = multiply_add(s, multiply_add(s, 0.59897388, 0.96147063), 2.88539129)
    return x * multiply_add(r, series, exponent)


@inner_kernel
def best_entropy_cuts(
    left: Any,
    n_cuts: int,
    step: int,
    shares: Any,
    scale: float,
    n_rows: float,
    min_leaf: float,
    min_share: float,
    best: Any,
    bounds: Any,
) -> tuple[Any, Any]:
    """For each axis, minus the entropy that the best cut leaves, and which cut that is.

    Only the winner among the axes is exact, and only if it beats the scores first in `best`.

    `left` holds each class's weight at or below each cut, and then the row counts if `min_leaf` is
    over 1. `shares` are the classes' shares of the node's weight, which is 1 / `scale`.

    Every `step`-th cut is scored first. A side's weighted entropy can only grow as it gains rows,
    so no cut between two of those beats the first one's left side with the second one's right.
    That bound rules out many of the others.
    """
    best_cut, previous, stride = splat(-1), splat(0), (n_cuts + 3) * LANES
    least = max(min_share * (1 - 1e-6), _MIN_SHARE)
    first, last, gap = step - 1, n_cuts, step
    while True:
        for cut in range(first, last, gap):
            low = high = below = above = splat(0)
            for k in range(len(shares)):
                share = load(left, k * stride + cut * LANES) * scale
                rest = shares[k] - share
                low, high = low + x_log_x(share), high + x_log_x(rest)
                below, above = below + share, above + rest
            low, high = low - x_log_x(below), high - x_log_x(above)
            better = (low + high > best) & (below > least) & (above > least)
            if min_leaf > 1:
                rows = load(left, len(shares) * stride + cut * LANES)
                better = better & (rows > min_leaf - 0.5) & (n_rows - rows > min_leaf - 0.5)
            best, best_cut = where(better, low + high, best), where(better, cut, best_cut)
            if gap > 1:
                store(bounds, (cut + 1 - gap) * LANES, previous + high)
                previous = low
        if step == 1:
            return best, best_cut
        to_beat = highest(where(best_cut > -1, best, NO_SPLIT))
        first = 0 if gap > 1 else first + step
        while (
            first < n_cuts
            and count(load(bounds, first * LANES) > where(best > to_beat, best, to_beat)) == 0
        ):
            first += step
        if first >= n_cuts:
            return best, best_cut
        last, gap = first + step - 1, 1


@inner_kernel
def best_gradient_cuts(
    histogram: Any, totals: Any, l2: float, min_leaf: float, best: Any
) -> tuple[Any, Any]:
    """For each axis, the most that a cut gives of Σ G² / (H + λ), and which cut that is.

    The cut is -1 where none beats the score that `best` starts with.
    """
    best_cut, half = splat(-1), len(histogram) // 2
    g = h = rows = splat(0)
    all_g, all_h, all_rows = splat(totals[GRADIENT]), splat(totals[HESSIAN]), splat(totals[COUNT])
    for cut in range(half // (2 * LANES)):
        at = 2 * LANES * cut
        bin_g, bin_rows, bin_h = fields(
            load(histogram, at),
            load(histogram, at + LANES),
            load(histogram, half + at),
            load(histogram, half + at + LANES),
        )
        g, h, rows = g + bin_g, h + bin_h, rows + bin_rows
        other_g, other_h = all_g - g, all_h - h
        score = g * (g / (h + l2)) + other_g * (other_g / (other_h + l2))
        allowed = (h > MIN_HESSIAN) & (other_h > MIN_HESSIAN)
        allowed = allowed & (rows > min_leaf - 0.5) & (all_rows - rows > min_leaf - 0.5)
        score = where(allowed, score, NO_SPLIT)
        best_cut = where(score > best, cut, best_cut)
        best = where(score > best, score, best)
    return best, best_cut
