"""Many rows taken down the trees at once, with no branch that depends on a row.

Rows go in tiles of 64. A tile is projected on a member's axes, and the values become integer keys.
Each tree is then walked in three stages:

1. The crown, its top 31 splits, is tested for all rows with vector comparisons. Its 32 exits are
   numbered from the left. A row above a split rules out the exits on the left of that split, and
   leaves by the first one still open (as in QuickScorer, Lucchese et al. 2015).
2. The whole tile steps down together. A leaf leads to itself.
3. In a deep tree, the rows still under way are gathered from all tiles, and step on as a list.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.trees.compiled import inner_kernel, tree_kernel
from rotome.trees.lanes import (
    LANES,
    add_run,
    aligned,
    first_clear_bit,
    flag_above,
    load,
    padded,
    splat,
    store,
    store_keys,
)
from rotome.trees.packing import (
    CLOSED,
    DEPTH_LEFT,
    EXIT,
    IS_DEEP,
    KEY,
    OFFSET,
    SPLITS,
    TILE,
    Packed,
)

# A tile steps on together until about this many of its rows are still under way.
_FEWEST_LISTED, _MOST_LISTED = 12, 24
# Steps between two removals of finished rows from the list.
_LIST_STEPS = 2


def add_scores(model: Packed, X: NDArray[np.float32], first: int, last: int, out: Any) -> None:
    """Set `out` to the sum of the scores of members `first` to `last - 1`."""
    block = TILE * min(model.block_tiles, -(-len(X) // TILE))
    run = TILE * model.run_tiles
    width = 1 if model.n_scores == 1 else 4 if model.n_scores <= 4 else padded(model.n_scores)
    _add_scores(
        model,
        X,
        first,
        last,
        out,
        aligned(block * len(model.features)),
        aligned(block * width).reshape(block, width),
        aligned(run * model.most_axes, np.uint32),
        aligned(run, np.uint32),
        aligned(TILE),
        np.empty((3, run + LANES), np.uint32),
        np.zeros(len(model.shapes), np.int32),
    )


@tree_kernel
def _add_scores(
    model: Any,
    X: Any,
    first: int,
    last: int,
    out: Any,
    columns: Any,
    sums: Any,
    keys: Any,
    at: Any,
    closed: Any,
    lists: Any,
    strides: Any,
) -> None:
    """`at` is each row's node. `strides` is how many steps each tree's tiles take together."""
    n_features, shift = len(model.features), np.uint64(model.shift)
    for start in range(0, len(X), len(sums)):
        n_rows = min(len(sums), len(X) - start)
        _transpose(X[start : start + n_rows], model.features, columns)
        for offset in range(0, sums.size, LANES):
            store(sums, offset, splat(0))

        for member in range(first, last):
            low, high = model.member_axes[member], model.member_axes[member + 1]
            for run in range(0, n_rows, len(at)):
                size = min(len(at), n_rows - run)
                for tree in range(model.member_trees[member], model.member_trees[member + 1]):
                    root, shape = model.tree_nodes[tree], model.shapes[tree]
                    nodes = model.nodes[2 * root :]
                    n_listed = 0
                    for tile in range(0, size, TILE):
                        base = tile * (high - low)
                        here, tile_keys = at[tile:], keys[base:]
                        if tree == model.member_trees[member]:
                            tile_columns = columns[(run + tile) * n_features :]
                            _project(
                                tile_columns,
                                model.offsets[low:high],
                                model.weights[low:high],
                                tile_keys,
                            )
                        _pass_crown(model.crowns[tree], shape[SPLITS], tile_keys, closed, here)
                        steps = strides[tree] if shape[IS_DEEP] else shape[DEPTH_LEFT]
                        _step_tile(nodes, shift, tile_keys, steps, here)
                        if shape[IS_DEEP]:
                            left = _enlist(nodes, here, tile, base, lists, n_listed) - n_listed
                            n_listed += left
                            strides[tree] += (left > _MOST_LISTED) - (
                                left < _FEWEST_LISTED and steps > 0
                            )
                    _step_list(nodes, shift, keys, lists, n_listed, at)
                    _add_leaves(
                        model.values[root * model.n_scores :], model.n_scores, at[:size], sums[run:]
                    )

        for row in range(n_rows):
            for k in range(model.n_scores):
                out[start + row, k] = sums[row, k]


@inner_kernel
def _transpose(X: Any, features: Any, columns: Any) -> None:
    """Into tiles of shape (n_features, TILE). The last row fills up the last tile."""
    for row in range((len(X) + TILE - 1) // TILE * TILE):
        x = X[min(row, len(X) - 1)]
        base = np.uint64(row // TILE * TILE * len(features) + row % TILE)
        for i in range(len(features)):
            columns[base + np.uint64(i * TILE)] = x[np.uint64(features[i])]


@inner_kernel
def _project(columns: Any, offsets: Any, weights: Any, keys: Any) -> None:
    """The arithmetic of `projection.project_row`, on four vectors of rows."""
    for axis in range(len(offsets)):
        a = b = c = d = splat(0)
        for term in range(offsets.shape[1]):
            offset, weight = offsets[axis, term], weights[axis, term]
            a += load(columns, offset) * weight
            b += load(columns, offset + LANES) * weight
            c += load(columns, offset + 2 * LANES) * weight
            d += load(columns, offset + 3 * LANES) * weight
        store_keys(keys, axis * TILE, a)
        store_keys(keys, axis * TILE + LANES, b)
        store_keys(keys, axis * TILE + 2 * LANES, c)
        store_keys(keys, axis * TILE + 3 * LANES, d)


@inner_kernel
def _pass_crown(crown: Any, n_splits: int, keys: Any, closed: Any, at: Any) -> None:
    a = b = c = d = splat(0)
    for split in range(n_splits):
        offset, key, exits = crown[OFFSET, split], crown[KEY, split], crown[CLOSED, split]
        a = flag_above(keys, offset, key, exits, a)
        b = flag_above(keys, offset + LANES, key, exits, b)
        c = flag_above(keys, offset + 2 * LANES, key, exits, c)
        d = flag_above(keys, offset + 3 * LANES, key, exits, d)
    store(closed, 0, a)
    store(closed, LANES, b)
    store(closed, 2 * LANES, c)
    store(closed, 3 * LANES, d)
    flags = closed.view(np.uint32)
    for row in range(TILE):
        at[row] = crown[EXIT, first_clear_bit(flags[row])]


@inner_kernel(forceinline=True)
def _step(nodes: Any, shift: Any, keys: Any, row: Any, node: Any) -> Any:
    word = np.uint64(np.uint32(nodes[node + node]))
    half = word & (np.uint64(1) << shift) - np.uint64(1)
    above = np.uint64(keys[half + half + row] > nodes[node + node + np.uint64(1)])
    return node + (word >> shift) + above


@inner_kernel
def _step_tile(nodes: Any, shift: Any, keys: Any, steps: int, at: Any) -> None:
    for _ in range(steps):
        for row in range(TILE):
            at[row] = _step(nodes, shift, keys, np.uint64(row), np.uint64(at[row]))


@inner_kernel
def _enlist(nodes: Any, at: Any, first_row: int, first_key: int, lists: Any, size: int) -> Any:
    """Add a tile's rows that are not at a leaf to `lists`: number, first key and node."""
    end = np.uint64(size)
    for row in range(TILE):
        node = np.uint64(at[row])
        lists[0, end], lists[1, end], lists[2, end] = first_row + row, first_key + row, node
        end += np.uint64(nodes[node + node] != 0)
    return np.int64(end)


@inner_kernel
def _step_list(
    nodes: Any,
    shift: Any,
    keys: Any,
    lists: Any,
    size: Any,
    at: Any,
) -> None:
    rows, first_keys, where = lists[0], lists[1], lists[2]
    while size:
        for _ in range(_LIST_STEPS):
            for i in range(size):
                where[i] = _step(nodes, shift, keys, np.uint64(first_keys[i]), np.uint64(where[i]))
        end = np.uint64(0)
        for i in range(size):
            row, node = rows[i], np.uint64(where[i])
            at[row] = node
            rows[end], first_keys[end], where[end] = row, first_keys[i], node
            end += np.uint64(nodes[node + node] != 0)
        size = np.int64(end)


@inner_kernel
def _add_leaves(values: Any, n_scores: int, at: Any, sums: Any) -> None:
    """Vectors run past a leaf's last score, into spare columns of `sums`."""
    width = sums.shape[1]
    if width == 1:
        for row in range(len(at)):
            add_run(sums, row, values, at[row], 1)
    elif width == 4:
        for row in range(len(at)):
            add_run(sums, 4 * row, values, n_scores * np.int64(at[row]), 4)
    else:
        for k in range(0, width, 16):
            for row in range(len(at)):
                add_run(sums, width * row + k, values, n_scores * np.int64(at[row]) + k, 16)
