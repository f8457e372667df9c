"""Cuts each gene's values into intervals, for the selectors that count."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.expression.ordering import sorted_keys, tag_part, value_part
from rotome.expression.selectors.information import n_log_n
from rotome.progress import Progress, silent
from rotome.trees.compiled import kernel
from rotome.trees.threads import thread_map

_BLOCK_VALUES = 1 << 16
_MOST_INTERVALS = 255


def mdl_intervals(
    values: FloatArray, labels: IntArray, threads: int = 1, progress: Progress = silent
) -> IntArray:
    """Fayyad and Irani's supervised intervals, as codes of shape (n_genes, n_samples).

    A range is cut where class entropy falls most, if the gain exceeds (log₂ c + Δ) / n, where c
    is the number of possible cuts and Δ the cost of describing the new class sets.
    """
    n_samples, n_genes = values.shape
    codes = np.zeros((n_genes, n_samples), np.uint8)
    table, samples = n_log_n(n_samples), np.arange(n_samples)
    labels = labels.astype(np.uint32)
    step = max(16, _BLOCK_VALUES // n_samples)

    def cut(start: int) -> None:
        genes = slice(start, start + step)
        _cut_genes(sorted_keys(values[:, genes].T, samples), labels, table, codes[genes])

    thread_map(cut, range(0, n_genes, step), threads, progress)
    return codes


def three_levels(values: FloatArray) -> IntArray:
    """Low, middle or high: cut half a standard deviation from the mean. (n_genes, n_samples)."""
    codes = np.empty(values.shape[::-1], np.uint8)
    for start in range(0, len(codes), 512):
        block = values[:, start : start + 512].astype(np.float64)
        block -= block.mean(axis=0)
        margin = np.sqrt(np.einsum("ij,ij->j", block, block) / len(block)) / 2
        codes[start : start + 512] = ((block >= -margin).view(np.uint8) + (block > margin)).T
    return codes


@kernel
def _cut_genes(keys: IntArray, labels: IntArray, table: FloatArray, codes: IntArray) -> None:
    n_samples = len(labels)
    counts = np.empty((2, labels.max() + 1), np.uint32)
    ordered = np.empty(n_samples, np.uint32)
    ends = np.empty(n_samples + 1, np.int64)
    for gene in range(len(keys)):
        row = keys[gene]
        for place in range(n_samples):
            ordered[place] = labels[tag_part(row[place])]
        # `ends` is a stack of the ranges still to try, so intervals finish from left to right.
        start, depth, interval = 0, 0, 0
        ends[0] = n_samples
        while depth >= 0:
            stop = ends[depth]
            size = _left_size(row[start:stop], ordered[start:stop], table, counts)
            if size and interval + depth + 1 < _MOST_INTERVALS:
                depth += 1
                ends[depth] = start + size
                continue
            if interval:
                for place in range(start, stop):
                    codes[gene, tag_part(row[place])] = interval
            start, depth, interval = stop, depth - 1, interval + 1


@kernel
def _left_size(keys: IntArray, labels: IntArray, table: FloatArray, counts: IntArray) -> int:
    """How many of these sorted samples lie below the best cut; 0 if no cut pays for itself."""
    n = len(keys)
    left, right = counts[0], counts[1]
    counts[:] = 0
    for label in labels:
        right[label] += 1
    whole, n_classes = _entropy(right, table)
    if n_classes < 2:
        return 0

    # n H = n log n - Σ c log c, and moving one sample changes two terms of the sum.
    terms = table[n] - n * whole
    least, size, n_cuts = np.inf, 0, 0
    for place in range(1, n):
        label = labels[place - 1]
        below, above = left[label], right[label]
        terms += (table[below + 1] - table[below]) + (table[above - 1] - table[above])
        left[label], right[label] = below + 1, above - 1
        if value_part(keys[place]) != value_part(keys[place - 1]):
            n_cuts += 1
            cost = table[place] + table[n - place] - terms
            if cost < least - 1e-9:
                least, size = cost, place
    if not size or n * whole - least <= np.log2(n_cuts):
        return 0

    for label in labels[size : n - 1]:
        left[label] -= 1
        right[label] += 1
    low, low_classes = _entropy(left, table)
    high, high_classes = _entropy(right, table)
    class_sets = n_classes * np.log2(3.0) + np.log2(1 - 2 * 3.0**-n_classes)
    delta = class_sets - (n_classes * whole - low_classes * low - high_classes * high)
    return size if n * whole - least > np.log2(n_cuts) + delta else 0


@kernel
def _entropy(counts: IntArray, table: FloatArray) -> tuple[float, int]:
    """The entropy in bits, and the number of classes present."""
    n, terms, present = 0, 0.0, 0
    for count in counts:
        n += count
        terms += table[count]
        present += count > 0
    return (table[n] - terms) / n, present
