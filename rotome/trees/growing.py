"""One tree, grown on binned axes: by entropy, or on the gradients of a loss."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotome.trees.chance import random_below
from rotome.trees.compiled import inner_kernel, tree_kernel
from rotome.trees.lanes import LANES, aligned
from rotome.trees.nodes import add_up, partition, pop_best, sift_up
from rotome.trees.search import (
    SMALL_NODE,
    Problem,
    Scratch,
    best_split,
    fill_histograms,
    subtract_histograms,
)
from rotome.trees.splits import COUNT, GRADIENT, HESSIAN, WEIGHT

# Columns of the node table. A node's rows are order[START:END], and its right child is CHILD + 1.
_START, _END, _DEPTH, _AXIS, _CUT, _CHILD, _SLOT = range(7)
_MOST_KEPT, _FEW_LEAVES = 16, 32


class Tree(NamedTuple):
    """Nodes, parents first. Rows above the threshold go to `child + 1`; a leaf's axis is -1."""

    axis: NDArray[np.int32]
    threshold: NDArray[np.float32]
    child: NDArray[np.int32]
    value: NDArray[np.float32]
    """Class shares (n_nodes, n_classes), or for gradients the Newton step (n_nodes, 1)."""


class Grower:
    """Grows trees on `bins`, which may be refilled between them, reusing its working memory."""

    def __init__(
        self,
        bins: NDArray[np.uint8],
        edges: NDArray[np.float32],
        labels: NDArray[np.int32],
        *,
        n_classes: int,
        max_features: int,
        max_depth: int | None,
        max_leaves: int | None,
        min_leaf: int,
        min_weight_fraction: float = 0.0,
        l2: float,
    ) -> None:
        """`n_classes` is 0 for trees fitted to gradients."""
        n_rows, (n_axes, n_bins) = len(bins), edges.shape
        channels = n_classes + (min_leaf > 1) if n_classes else 4
        # Kept histograms cover disjoint rows, so together they stay near the size of the table.
        keep_rows = n_bins * (channels if n_classes else 2)
        if n_rows < 4 * keep_rows or (n_classes and max_features < n_axes):
            keep_rows = n_rows + 1
        depth = max_depth or n_rows
        n_slots = min(n_rows // keep_rows, max_leaves or min(depth + 1, _MOST_KEPT))
        n_slots += keep_rows <= n_rows
        self._most_leaves = min(max_leaves or n_rows, n_rows, 1 << min(depth, 31))
        self._problem = Problem(
            bins,
            labels,
            n_axes,
            n_bins,
            n_classes,
            max_features,
            depth,
            max_leaves or 0,
            float(min_leaf),
            float(min_weight_fraction),
            float(l2),
            keep_rows,
        )
        self._scratch = Scratch(
            histogram=aligned(0 if n_classes else 4 * n_bins * LANES),
            left=aligned((n_classes + 1) * (n_bins + 3) * LANES),
            values=aligned((SMALL_NODE + 3) * LANES),
            runs=np.empty(int(labels[-1]) + 2, np.int64),
            shares=np.empty(n_classes, np.float32),
            bounds=aligned(n_bins * LANES),
            best=np.empty(2 * LANES, np.float32),
        )
        shape = n_slots, bins.shape[1] // LANES, channels * n_bins * LANES
        self._kept = aligned(shape[0] * shape[1] * shape[2]).reshape(shape)
        self._free = np.empty(n_slots, np.int32)
        self._make_room(max(n_rows // 6, _FEW_LEAVES))
        self._order = np.empty(n_rows, np.int32)
        self._edges = edges
        self.leaf_of_row = np.empty(n_rows, np.int32)
        """The leaf of the last tree that each row falls in, whether it was in the sample or not."""
        self.axis_gains = np.zeros(n_axes)
        """What the splits on each axis have gained since this was last cleared."""

    def grow(self, stats: NDArray[np.float32], seed: np.uint64) -> Tree:
        """A tree on the rows whose count is positive; see `splits` for the rows of `stats`."""
        problem = self._problem
        while not (
            size := _grow(
                problem,
                stats,
                seed,
                self._nodes,
                self._totals,
                self._gains,
                self._queue,
                self._order,
                self.leaf_of_row,
                self._kept,
                self._free,
                self._scratch,
            )
        ):
            self._make_room(len(self._nodes))
        tree = Tree(
            np.empty(size, np.int32),
            np.empty(size, np.float32),
            np.empty(size, np.int32),
            np.empty((size, problem.n_classes or 1), np.float32),
        )
        _finish(
            problem,
            stats,
            self._edges,
            self._nodes,
            self._totals,
            self._gains,
            self._order,
            self.leaf_of_row,
            self.axis_gains,
            *tree,
        )
        return tree

    def _make_room(self, leaves: int) -> None:
        leaves, n_classes = min(leaves, self._most_leaves), self._problem.n_classes
        self._nodes = np.empty((2 * leaves, 7), np.int32)
        self._totals = np.empty((2 * leaves, n_classes + 1 if n_classes else 3), np.float32)
        self._gains = np.empty(2 * leaves, np.float32)
        self._queue = np.empty(leaves + 1, np.int32)


@tree_kernel
def _grow(
    problem: Any,
    stats: Any,
    state: Any,
    nodes: Any,
    totals: Any,
    gains: Any,
    queue: Any,
    order: Any,
    spare: Any,
    kept: Any,
    free: Any,
    scratch: Any,
) -> int:
    """Split nodes depth first, or best first if the leaves are limited.

    Returns their number, or 0 if `nodes` has too little room.
    """
    size, min_weight = 0, 0.0
    for row in range(len(order)):
        order[size] = row
        size += stats[COUNT, row] > 0
        min_weight += problem.min_weight_fraction * stats[WEIGHT, row]
    for slot in range(len(free)):
        free[slot] = len(free) - 1 - slot
    n_free, n_queued, n_nodes, parent, small = len(free), 0, 1, -1, 0
    nodes[0, _START], nodes[0, _END], nodes[0, _DEPTH], nodes[0, _SLOT] = 0, size, 0, -1
    state, first_axis = _first_axis(problem, state)

    while True:
        # The nodes from `new` on are the root, or the children of `parent`.
        new = max(n_nodes - 2, 0)
        growing = n_nodes // 2 + 1 != problem.max_leaves
        for node in range(new, n_nodes):
            rows = order[nodes[node, _START] : nodes[node, _END]]
            splittable = add_up(problem, stats, rows, totals[node]) and growing
            nodes[node, _AXIS] = 0 if splittable and nodes[node, _DEPTH] < problem.max_depth else -1
            nodes[node, _CHILD] = 0

        large = n_nodes - 1 + new - small
        slot = nodes[parent, _SLOT] if parent >= 0 else -1
        worth_keeping = nodes[large, _END] - nodes[large, _START] >= problem.keep_rows
        wanted = nodes[large, _AXIS] == 0 or nodes[small, _AXIS] == 0
        if worth_keeping and wanted and n_free > 0 and (slot >= 0 or parent < 0):
            n_free -= 1
            nodes[small, _SLOT] = free[n_free]
            rows = order[nodes[small, _START] : nodes[small, _END]]
            fill_histograms(problem, stats, rows, first_axis, kept[free[n_free]], scratch.runs)
            if slot >= 0:
                subtract_histograms(problem, first_axis, kept[slot], kept[free[n_free]])
                nodes[large, _SLOT] = slot
        elif slot >= 0:
            free[n_free] = slot
            n_free += 1

        for node in range(new, n_nodes):
            rows, slot = order[nodes[node, _START] : nodes[node, _END]], nodes[node, _SLOT]
            if nodes[node, _AXIS] == 0:
                state, first_lane = random_below(state, LANES)
                if problem.n_classes:
                    state, start = _first_axis(problem, state)
                else:
                    start = first_axis
                gains[node], nodes[node, _AXIS], nodes[node, _CUT] = best_split(
                    problem,
                    stats,
                    rows,
                    totals[node],
                    min_weight,
                    kept,
                    slot,
                    start,
                    first_lane,
                    scratch,
                )
            if slot >= 0 and (nodes[node, _AXIS] < 0 or len(rows) < problem.keep_rows):
                free[n_free], nodes[node, _SLOT] = slot, -1
                n_free += 1
            if nodes[node, _AXIS] >= 0:
                queue[n_queued] = node
                n_queued += 1
                if problem.max_leaves:
                    sift_up(queue, n_queued, gains)

        parent = -1
        while parent < 0:
            if n_queued == 0 or not growing:
                return n_nodes
            n_queued -= 1
            parent = pop_best(queue, n_queued, gains) if problem.max_leaves else queue[n_queued]
            start, end = nodes[parent, _START], nodes[parent, _END]
            n_left, cut = partition(
                problem.bins, nodes[parent, _AXIS], nodes[parent, _CUT], order[start:end], spare
            )
            if not 0 < n_left < end - start:  # Rounding error in the weights posed as a split.
                if nodes[parent, _SLOT] >= 0:
                    free[n_free] = nodes[parent, _SLOT]
                    n_free += 1
                parent = -1
        if n_nodes + 2 > len(nodes):
            return 0
        nodes[parent, _CUT], nodes[parent, _CHILD] = cut, n_nodes
        nodes[n_nodes, _START], nodes[n_nodes, _END] = start, start + n_left
        nodes[n_nodes + 1, _START], nodes[n_nodes + 1, _END] = start + n_left, end
        for node in range(n_nodes, n_nodes + 2):
            nodes[node, _DEPTH], nodes[node, _SLOT] = nodes[parent, _DEPTH] + 1, -1
        small = n_nodes + (2 * n_left > end - start)
        n_nodes += 2


@inner_kernel
def _first_axis(problem: Any, state: Any) -> tuple[Any, int]:
    """Where a run of `max_features` axes begins. Axes are in random order, so any run is fair."""
    state, axis = random_below(state, problem.n_axes)
    return state, axis if problem.max_features < problem.n_axes else axis - axis % LANES


@tree_kernel
def _finish(
    problem: Any,
    stats: Any,
    edges: Any,
    nodes: Any,
    totals: Any,
    gains: Any,
    order: Any,
    leaf_of_row: Any,
    axis_gains: Any,
    axis: Any,
    threshold: Any,
    child: Any,
    value: Any,
) -> None:
    for node in range(len(axis)):
        child[node] = nodes[node, _CHILD]
        if child[node]:
            axis[node] = nodes[node, _AXIS]
            threshold[node] = edges[axis[node], nodes[node, _CUT]]
            axis_gains[axis[node]] += gains[node]
        else:
            axis[node], threshold[node] = -1, 0
            for i in range(nodes[node, _START], nodes[node, _END]):
                leaf_of_row[order[i]] = node
        if problem.n_classes == 0:
            curvature = max(totals[node, HESSIAN] + problem.l2, 1e-12)
            value[node, 0] = -totals[node, GRADIENT] / curvature
        weight = 0.0
        for label in range(problem.n_classes):
            weight += totals[node, label]
        for label in range(problem.n_classes):
            value[node, label] = totals[node, label] / weight
    for row in range(len(leaf_of_row)):
        if not stats[COUNT, row] > 0:
            node = 0
            while child[node]:
                node = child[node] + (problem.bins[row, axis[node]] > nodes[node, _CUT])
            leaf_of_row[row] = node
