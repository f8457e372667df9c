"""An ensemble laid out for `batches`, which describes its tiles, keys and crowns."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rotome.trees.compiled import tree_kernel
from rotome.trees.lanes import LANES

if TYPE_CHECKING:
    from rotome.trees.ensemble import Ensemble

TILE = 4 * LANES
EXITS = 32
# Trees up to this deep are walked by whole tiles to the end.
_SHALLOW = 9
# The keys and the transposed features that are held at once.
_RUN_CELLS, _BLOCK_CELLS = 1 << 15, 1 << 18
_LEAF_KEY = 2**32 - 1
# Rows of `crowns`, and columns of `shapes`.
OFFSET, KEY, CLOSED, EXIT = range(4)
SPLITS, DEPTH_LEFT, IS_DEEP = range(3)


class Packed(NamedTuple):
    features: Any
    """The features that any axis reads."""
    member_axes: Any
    member_trees: Any
    tree_nodes: Any
    offsets: Any
    """As `inputs`, but where each feature starts in a transposed tile."""
    weights: Any
    nodes: Any
    """Two words a node: `distance to the left child << shift | axis * TILE / 2`, and its key."""
    shift: int
    crowns: Any
    shapes: Any
    values: Any
    n_scores: int
    most_axes: int
    run_tiles: int
    block_tiles: int


def pack(model: "Ensemble") -> Packed | None:
    """None if the trees are too large for a node to fit eight bytes."""
    most_axes = max(int(np.diff(model.member_axes).max()), 1)
    largest = int(np.diff(model.tree_nodes).max())
    shift = (most_axes * TILE // 2 - 1).bit_length()
    if shift + largest.bit_length() > 32:
        return None
    features, places = np.unique(model.inputs, return_inverse=True)
    bits = (model.threshold + np.float32(0)).view(np.int32)
    keys = (bits ^ (bits >> 31 | -(2**31))).view(np.uint32)
    nodes = np.empty(2 * len(keys), np.uint32)
    crowns = np.empty((model.n_trees, 4, EXITS), np.uint32)
    shapes = np.empty((model.n_trees, 3), np.int32)
    work = np.empty((3, max(largest, EXITS)), np.int32)
    _pack(model.tree_nodes, model.axis, keys, model.child, shift, work, nodes, crowns, shapes)
    # Deep trees want long lists of rows. Many shallow ones want their tile to stay in the cache.
    run_tiles = _RUN_CELLS // TILE // most_axes if shapes[:, IS_DEEP].any() else 1
    run_tiles = min(max(run_tiles, 1), 32)
    block_tiles = min(_BLOCK_CELLS // TILE // (len(features) + 1), 256)
    return Packed(
        features,
        model.member_axes,
        model.member_trees,
        model.tree_nodes,
        places.reshape(model.inputs.shape) * TILE,
        model.weights,
        nodes,
        shift,
        crowns,
        shapes,
        np.append(model.value, np.zeros(LANES, np.float32)),
        model.value.shape[1],
        most_axes,
        run_tiles,
        max(block_tiles // run_tiles, 1) * run_tiles,
    )


@tree_kernel
def _pack(
    tree_nodes: Any,
    axes: Any,
    keys: Any,
    children: Any,
    shift: int,
    work: Any,
    nodes: Any,
    crowns: Any,
    shapes: Any,
) -> None:
    heights, sizes, firsts = work[0], work[1], work[2]
    for tree in range(len(crowns)):
        root, crown = tree_nodes[tree], crowns[tree]
        for node in range(tree_nodes[tree + 1] - root - 1, -1, -1):
            at, left = root + node, children[root + node]
            if axes[at] < 0:
                heights[node] = sizes[node] = 0
                nodes[2 * at], nodes[2 * at + 1] = 0, _LEAF_KEY
            else:
                heights[node] = 1 + max(heights[left], heights[left + 1])
                sizes[node] = 1 + sizes[left] + sizes[left + 1]
                nodes[2 * at], nodes[2 * at + 1] = (
                    left - node << shift | axes[at] * TILE // 2,
                    keys[at],
                )
        # The crown takes the tallest subtrees, or in a deep tree those that most rows enter.
        deep = heights[0] > _SHALLOW
        worth = sizes if deep else heights
        exits, ends = crown[EXIT], crown[CLOSED]
        exits[0] = splits = 0
        while splits < EXITS - 1:
            place = 0
            for other in range(splits + 1):
                place = other if worth[exits[other]] > worth[exits[place]] else place
            at = root + exits[place]
            if axes[at] < 0:
                break
            for other in range(splits, place, -1):
                exits[other + 1] = exits[other]
            exits[place], exits[place + 1] = children[at], children[at] + 1
            for split in range(splits):
                firsts[split] += firsts[split] > place
                ends[split] += ends[split] > place
            crown[OFFSET, splits], crown[KEY, splits] = axes[at] * TILE, keys[at]
            firsts[splits], ends[splits] = place, place + 1
            splits += 1
        depth_left = heights[exits[splits]]
        for split in range(splits):
            crown[CLOSED, split] = (1 << ends[split]) - (1 << firsts[split])
            depth_left = max(depth_left, heights[exits[split]])
        shapes[tree, SPLITS], shapes[tree, DEPTH_LEFT] = splits, depth_left
        shapes[tree, IS_DEEP] = deep and depth_left > 0
