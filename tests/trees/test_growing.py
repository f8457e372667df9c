"""The grower against a slow, obvious search of every split."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotome.trees.growing import Grower
from rotome.trees.lanes import padded

seeds = st.integers(0, 2**32)
sizes = st.sampled_from([2, 3, 9, 40, 97, 300, 1500])


def binned(rng, n_rows, n_axes, n_bins):
    """Bins whose edge b is b itself, so that a threshold is the last bin on the left."""
    bins = np.zeros((n_rows, padded(n_axes)), np.uint8)
    bins[:, :n_axes] = rng.integers(n_bins, size=(n_rows, n_axes))
    return bins, np.tile(np.arange(padded(n_bins), dtype=np.float32), (n_axes, 1))


def grower(bins, edges, labels, n_classes, **limits):
    defaults = {"max_features": len(edges), "max_depth": None, "max_leaves": None, "min_leaf": 1}
    return Grower(bins, edges, labels, n_classes=n_classes, l2=1.0, **defaults | limits)


def nodes_of(tree, bins):
    """Each node with its depth and the rows that reach it."""
    pending = [(0, 0, np.arange(len(bins)))]
    while pending:
        node, depth, rows = pending.pop()
        yield node, depth, rows
        if tree.axis[node] >= 0:
            right = bins[rows, tree.axis[node]] > tree.threshold[node]
            pending.append((tree.child[node], depth + 1, rows[~right]))
            pending.append((tree.child[node] + 1, depth + 1, rows[right]))


def every_split(bins, sums, counts, min_leaf, merit):
    """The merit of each (axis, cut), or -inf where a side has too few rows."""
    columns = np.column_stack([sums, counts]).astype(float)
    histogram = np.zeros((bins.shape[1], int(bins.max()) + 1, columns.shape[1]))
    np.add.at(histogram, (np.arange(bins.shape[1]), bins), columns[:, None])
    left = histogram.cumsum(axis=1)
    right = left[:, -1:] - left
    allowed = (left[..., -1] >= min_leaf) & (right[..., -1] >= min_leaf)
    return np.where(allowed, merit(left[..., :-1]) + merit(right[..., :-1]), -np.inf)


def minus_entropy(weights):
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return (weights * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def newton_gain(sums):
    return sums[..., 0] ** 2 / (sums[..., 1] + 1)


@given(
    seeds,
    sizes,
    st.sampled_from([1, 5, 16, 35]),
    st.sampled_from([2, 16, 50, 256]),
    st.integers(2, 5),
    st.sampled_from([1, 1, 4]),
    st.sampled_from(["equal", "bootstrap", "real"]),
)
@settings(max_examples=60)
def test_each_entropy_split_is_the_best_one(
    seed, n_rows, n_axes, n_bins, n_classes, min_leaf, weighting
):
    rng = np.random.default_rng(seed)
    bins, edges = binned(rng, n_rows, n_axes, n_bins)
    labels = (bins[:, 0] / n_bins * n_classes + rng.random(n_rows) ** 8).astype(int) % n_classes
    order = np.argsort(labels)
    bins, labels = bins[order], labels[order].astype(np.int32)
    stats = np.ones((2, n_rows), np.float32)
    if weighting == "bootstrap":
        stats[:] = np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
    elif weighting == "real":
        stats[0] = rng.uniform(0.1, 10, n_rows)
    growing = grower(bins, edges, labels, n_classes, min_leaf=min_leaf)
    tree = growing.grow(stats, np.uint64(seed))

    weights = np.eye(n_classes)[labels] * stats[0, :, None]
    for node, _, rows in nodes_of(tree, bins):
        totals = weights[rows].sum(axis=0)
        assert tree.value[node] == pytest.approx(totals / totals.sum(), abs=1e-5)
        pure = np.count_nonzero(totals) == 1
        if tree.axis[node] < 0:
            assert (growing.leaf_of_row[rows] == node).all()
            if pure:
                continue
        merits = every_split(bins[rows], weights[rows], stats[1, rows], min_leaf, minus_entropy)
        if tree.axis[node] < 0:
            assert merits.max() == -np.inf
        else:
            chosen = merits[tree.axis[node], int(tree.threshold[node])]
            assert not pure
            assert chosen == pytest.approx(merits.max(), abs=2e-5 * totals.sum())


@given(seeds, sizes, st.sampled_from([1, 20]), st.sampled_from([3, 64, 256]), st.integers(1, 9))
def test_each_gradient_split_is_the_best_one(seed, n_rows, n_axes, n_bins, min_leaf):
    rng = np.random.default_rng(seed)
    bins, edges = binned(rng, n_rows, n_axes, n_bins)
    seen = rng.random(n_rows) < 0.8
    seen[0] = True
    gradients = rng.normal(size=n_rows) + (bins[:, 0] > n_bins / 2)
    stats = np.array([gradients, seen, rng.uniform(0.05, 0.25, n_rows)], np.float32)
    growing = grower(bins, edges, np.zeros(n_rows, np.int32), 0, min_leaf=min_leaf, max_depth=4)
    tree = growing.grow(stats, np.uint64(seed))

    sums = (stats[[0, 2]] * seen).T.astype(float)
    for node, depth, rows in nodes_of(tree, bins):
        totals = sums[rows].sum(axis=0)
        assert tree.value[node, 0] == pytest.approx(-totals[0] / (totals[1] + 1), abs=1e-4)
        merits = every_split(bins[rows], sums[rows], seen[rows], min_leaf, newton_gain)
        if tree.axis[node] < 0:
            assert (growing.leaf_of_row[rows] == node).all()
            assert depth == 4 or merits.max() <= newton_gain(totals) * (1 + 1e-4) + 1e-6
        else:
            chosen = merits[tree.axis[node], int(tree.threshold[node])]
            assert depth < 4
            assert chosen == pytest.approx(merits.max(), rel=1e-3)


@given(seeds, st.integers(2, 30))
@settings(max_examples=15)
def test_a_limit_on_leaves_takes_the_best_splits_first(seed, max_leaves):
    rng = np.random.default_rng(seed)
    bins, edges = binned(rng, 600, 3, 16)
    stats = np.array([rng.normal(size=600), np.ones(600), np.full(600, 0.25)], np.float32)
    labels = np.zeros(600, np.int32)
    tree = grower(bins, edges, labels, 0, max_leaves=max_leaves).grow(stats, np.uint64(0))

    sums = stats[[0, 2]].T.astype(float)
    gains = {
        node: every_split(bins[rows], sums[rows], stats[1, rows], 1, newton_gain).max()
        - newton_gain(sums[rows].sum(axis=0))
        for node, _, rows in nodes_of(tree, bins)
    }
    leaves = {0}
    for parent in sorted(np.flatnonzero(tree.axis >= 0), key=tree.child.__getitem__):
        assert gains[parent] == pytest.approx(max(gains[leaf] for leaf in leaves), rel=1e-3)
        leaves ^= {parent, tree.child[parent], tree.child[parent] + 1}
    assert len(leaves) == max_leaves


@pytest.mark.parametrize("n_classes", [0, 2])
def test_max_features_gives_every_axis_the_same_chance(n_classes):
    """One axis of 20 separates the classes, so it wins the root exactly when it is tried."""
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 150).astype(np.int32)
    stats = np.array([labels - 0.5 if n_classes == 0 else np.ones(300), *np.ones((2, 300))], "f4")
    for axis in (0, 15, 19):
        bins, edges = binned(rng, 300, 20, 16)
        bins[:, axis] = labels
        growing = grower(bins, edges, labels, n_classes, max_features=5, max_depth=1)
        roots = [growing.grow(stats, seed).axis[0] for seed in rng.bit_generator.random_raw(800)]
        assert np.mean(np.equal(roots, axis)) == pytest.approx(0.25, abs=0.05)


def test_a_node_looks_past_max_features_when_those_are_constant():
    labels = np.array([0, 0, 1, 1], np.int32)
    bins, edges = binned(np.random.default_rng(0), 4, 40, 1)
    bins[:, 33] = labels
    growing = grower(bins, edges, labels, 2, max_features=1)
    assert {growing.grow(np.ones((2, 4), "f4"), np.uint64(s)).axis[0] for s in range(20)} == {33}


def test_of_two_perfect_splits_the_wider_gap_is_cut_in_the_middle():
    bins, edges = binned(np.random.default_rng(0), 4, 2, 16)
    bins[:, :2] = [[0, 12], [4, 11], [5, 2], [9, 0]]
    growing = grower(bins, edges, np.array([0, 0, 1, 1], np.int32), 2)
    tree = growing.grow(np.ones((2, 4), np.float32), np.uint64(0))
    assert (tree.axis[0], tree.threshold[0]) == (1, 6)
