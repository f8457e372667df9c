"""The rows of a node, summed and parted, and the heap of nodes that wait to be split."""

from typing import Any

import numpy as np

from rotome.trees.compiled import inner_kernel
from rotome.trees.splits import COUNT, GRADIENT, HESSIAN, WEIGHT


@inner_kernel
def add_up(problem: Any, stats: Any, rows: Any, totals: Any) -> bool:
    """Sum each class's weight and then the count, or each row of `stats`. Is a split possible?"""
    count = first = second = 0.0
    if problem.n_classes == 0:
        for row in rows:
            i = np.uint64(row)
            count += stats[COUNT, i]
            first += stats[GRADIENT, i]
            second += stats[HESSIAN, i]
        totals[GRADIENT], totals[COUNT], totals[HESSIAN] = first, count, second
        return count >= 2 * problem.min_leaf and len(rows) > 1
    for label in range(problem.n_classes):
        totals[label] = 0
    label = problem.labels[rows[0]]
    for row in rows:
        i = np.uint64(row)
        if problem.labels[i] != label:
            totals[label], label, first = first, problem.labels[i], 0.0
        count += stats[COUNT, i]
        first += stats[WEIGHT, i]
    totals[label], totals[problem.n_classes] = first, count
    return count >= 2 * problem.min_leaf and label != problem.labels[rows[0]]


@inner_kernel
def partition(bins: Any, axis: int, cut: int, rows: Any, spare: Any) -> tuple[Any, Any]:
    """Move the rows at or below `cut` to the front, keeping their order, and count them.

    Also returns the cut that is midway between the two sides.
    """
    n_left = n_right = np.uint64(0)
    # Distances wrap around as bytes, so each minimum is decided by one side's rows.
    below = above = np.uint8(255)
    for row in rows:
        cell = bins[np.uint64(row), np.uint64(axis)]
        rows[n_left], spare[n_right] = row, row
        n_left += np.uint64(cell <= cut)
        n_right += np.uint64(cell > cut)
        below, above = min(below, np.uint8(cut - cell)), min(above, np.uint8(cell - cut - 1))
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return np.int64(n_left), cut + (np.int64(above) - np.int64(below)) // 2


@inner_kernel
def sift_up(heap: Any, size: int, gains: Any) -> None:
    place, node = size - 1, heap[size - 1]
    while place > 0 and gains[heap[(place - 1) // 2]] < gains[node]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = node


@inner_kernel
def pop_best(heap: Any, size: int, gains: Any) -> int:
    """Take the top of a heap of `size + 1` nodes."""
    best, place = heap[0], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and gains[heap[child + 1]] > gains[heap[child]]
        heap[place], place = heap[child], child
    heap[place] = heap[size]
    sift_up(heap, place + 1, gains)
    return best
