"""Path attribution: each step down a tree, credited to the features behind its axis."""

from typing import Any

import numpy as np

from rotome.trees.compiled import tree_kernel
from rotome.trees.projection import project_row


@tree_kernel
def add_contributions(
    X: Any,
    centers: Any,
    member_axes: Any,
    member_trees: Any,
    tree_nodes: Any,
    inputs: Any,
    weights: Any,
    axis: Any,
    threshold: Any,
    child: Any,
    value: Any,
    pushes: Any,
    out: Any,
) -> None:
    for row in range(len(X)):
        x = X[row]
        for member in range(len(member_trees) - 1):
            for tree in range(member_trees[member], member_trees[member + 1]):
                node = tree_nodes[tree]
                while axis[node] >= 0:
                    a = member_axes[member] + axis[node]
                    above = project_row(x, inputs, weights, a) > threshold[node]
                    following = tree_nodes[tree] + child[node] + above
                    along = against = length = 0.0
                    for j in range(len(pushes)):
                        offset = np.float64(x[inputs[a, j]]) - centers[inputs[a, j]]
                        pushes[j] = weights[a, j] * (offset if above else -offset)
                        along += max(pushes[j], 0.0)
                        against -= min(pushes[j], 0.0)
                        length += abs(weights[a, j])
                    for j in range(len(pushes)):
                        # A threshold far from the mean can be passed with no push towards it.
                        if along > 0:
                            share = max(pushes[j], 0.0) / along
                        elif against > 0:
                            share = -pushes[j] / against
                        else:
                            share = abs(weights[a, j]) / length if length else 1 / len(pushes)
                        for k in range(value.shape[1]):
                            change = np.float64(value[following, k]) - value[node, k]
                            out[row, inputs[a, j], k] += share * change
                    node = following
