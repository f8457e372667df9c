"""The best split of a node on each of 16 axes at once.

A histogram is one flat float32 block for 16 axes. For entropy it is laid out (class, bin, axis),
with one more class for row counts. For gradient boosting it is (bin, axis, 4): the sums of
gradients, Hessians and counts, which one instruction adds.
"""

from typing import Any

import numpy as np

from rotome.trees.compiled import inner_kernel
from rotome.trees.lanes import (
    LANES,
    add_record,
    exponent_and_mantissa,
    load,
    load_every_fourth,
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
    column = block * LANES
    for row in rows:
        i = np.uint64(row)
        cells = bins[i, column:]
        record = stats[GRADIENT, i], stats[HESSIAN, i], stats[COUNT, i], np.float32(0)
        for lane in range(LANES):
            add_record(histogram, 4 * (LANES * np.int64(cells[lane]) + lane), record)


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
    return x * (exponent + r * (2.88539129 + s * (0.96147063 + s * 0.59897388)))


@inner_kernel
def best_entropy_cuts(
    left: Any, stride: int, n_cuts: int, shares: Any, scale: float, count: float, min_leaf: float
) -> tuple[Any, Any]:
    """For each axis, minus the entropy that the best cut leaves, and which cut that is.

    `left` holds, `stride` apart, each class's weight at or below each cut, and then the row counts
    if `min_leaf` is over 1. `shares` are the classes' shares of the node's weight, 1 / `scale`.
    """
    best, best_cut = splat(NO_SPLIT), splat(0)
    for cut in range(n_cuts):
        score = below = above = splat(0)
        for k in range(len(shares)):
            share = load(left, k * stride + cut * LANES) * scale
            rest = shares[k] - share
            score += x_log_x(share) + x_log_x(rest)
            below += share
            above += rest
        score -= x_log_x(below) + x_log_x(above)
        better = (score > best) & (below > _MIN_SHARE) & (above > _MIN_SHARE)
        if min_leaf > 1:
            rows = load(left, len(shares) * stride + cut * LANES)
            better = better & (rows > min_leaf - 0.5) & (count - rows > min_leaf - 0.5)
        best, best_cut = where(better, score, best), where(better, cut, best_cut)
    return best, best_cut


@inner_kernel
def best_gradient_cuts(
    histogram: Any, n_bins: int, totals: Any, l2: float, min_leaf: float
) -> tuple[Any, Any]:
    """For each axis, the most that a cut gives of Σ G² / (H + λ), and which cut that is."""
    best, best_cut = splat(NO_SPLIT), splat(0)
    g = h = rows = splat(0)
    all_g, all_h, all_rows = splat(totals[GRADIENT]), splat(totals[HESSIAN]), splat(totals[COUNT])
    for cut in range(n_bins):
        bin_g, bin_h, bin_rows = load_every_fourth(histogram, 4 * LANES * cut)
        g, h, rows = g + bin_g, h + bin_h, rows + bin_rows
        other_g, other_h = all_g - g, all_h - h
        score = g * (g / (h + l2)) + other_g * (other_g / (other_h + l2))
        better = (score > best) & (h > MIN_HESSIAN) & (other_h > MIN_HESSIAN)
        better = better & (rows > min_leaf - 0.5) & (all_rows - rows > min_leaf - 0.5)
        best, best_cut = where(better, score, best), where(better, cut, best_cut)
    return best, best_cut
