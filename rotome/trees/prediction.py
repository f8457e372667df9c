"""The kernels that take rows down the trees."""

import weakref
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rotome.trees import batches
from rotome.trees.compiled import tree_kernel
from rotome.trees.packing import Packed, pack
from rotome.trees.projection import project_row

if TYPE_CHECKING:
    from rotome.trees.ensemble import Ensemble

_FEWEST_ROWS, _MOST_ROWS = 256, 1 << 15
# Fewer rows than this walk down the trees one by one.
_BATCH_ROWS = 32


def parts(n_rows: int, threads: int) -> list[slice]:
    """The rows, cut into equal parts: the same number for each thread that has enough to do."""
    threads = max(threads, 1)
    n_parts = threads * (n_rows // (threads * _MOST_ROWS) + 1)
    size = max(-(-n_rows // n_parts), _FEWEST_ROWS)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


class Predictor:
    """Sums leaf values in float32, tree by tree, whichever way the leaves are found."""

    def __init__(self, model: "Ensemble") -> None:
        # The ensemble owns its predictor, and a cycle would keep a large model alive.
        self._model = weakref.proxy(model)

    def add_scores(self, X: NDArray[np.float32], first: int, last: int, out: Any) -> None:
        model = self._model
        if len(X) >= _BATCH_ROWS and self._packed:
            batches.add_scores(self._packed, X, first, last, out)
        else:
            _add_rows(
                X,
                first,
                last,
                model.member_axes,
                model.member_trees,
                model.tree_nodes,
                model.inputs,
                model.weights,
                model.axis,
                model.threshold,
                model.child,
                model.value,
                out,
            )

    @cached_property
    def _packed(self) -> Packed | None:
        return pack(self._model)


@tree_kernel
def _add_rows(
    X: Any,
    first: int,
    last: int,
    member_axes: Any,
    member_trees: Any,
    tree_nodes: Any,
    inputs: Any,
    weights: Any,
    axis: Any,
    threshold: Any,
    child: Any,
    value: Any,
    out: Any,
) -> None:
    for member in range(first, last):
        for tree in range(member_trees[member], member_trees[member + 1]):
            for row in range(len(X)):
                node = tree_nodes[tree]
                while axis[node] >= 0:
                    position = project_row(
                        X[row], inputs, weights, member_axes[member] + axis[node]
                    )
                    node = tree_nodes[tree] + child[node] + (position > threshold[node])
                for k in range(value.shape[1]):
                    out[row, k] = np.float32(out[row, k]) + value[node, k]


@tree_kernel
def to_probabilities(scores: Any, are_log_odds: bool, out: Any) -> None:
    """One row at a time, as a vectorised exponential may round by a row's place in the batch."""
    first = out.shape[1] - scores.shape[1]
    for row in range(len(scores)):
        out[row, 0], highest, total = 0.0, -np.inf, 0.0
        for k in range(scores.shape[1]):
            out[row, first + k] = scores[row, k]
        for k in range(out.shape[1]):
            highest = max(highest, out[row, k])
        for k in range(out.shape[1]):
            if are_log_odds:
                out[row, k] = np.exp(out[row, k] - highest)
            total += out[row, k]
        for k in range(out.shape[1]):
            out[row, k] = out[row, k] / total if total > 0 else 1 / out.shape[1]
