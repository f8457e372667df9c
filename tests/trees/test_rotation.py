"""Rotations and the bins of their axes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.trees.binning import Binner
from rotome.trees.components import diagonalise
from rotome.trees.rotation import Rotator
from rotome.trees.training_set import TrainingSet

seeds = st.integers(0, 2**32)


def rotation(data, kind, n_groups, seed):
    """A rotator, and its rotation as a matrix (n_axes, n_features) over scaled features."""
    rotator = Rotator(data, kind, n_groups)
    rotator.draw(np.uint64(seed))
    matrix = np.zeros((len(data.scales),) * 2)
    np.add.at(matrix, (np.arange(len(matrix))[:, None], rotator.inputs), rotator.weights)
    return rotator, matrix / np.where(data.scales > 0, data.scales, 1)


def one_class(X):
    return TrainingSet.of(X, np.zeros(len(X), int))


@given(seeds, st.integers(1, 6), st.integers(1, 8))
def test_jacobi_rotations_agree_with_lapack(seed, size, rank):
    factors = np.random.default_rng(seed).normal(size=(5, size, rank))
    matrices = factors @ factors.mT
    vectors, values = matrices.copy(), np.empty((5, size))
    diagonalise(vectors, np.empty((size, size)), values)
    assert values == pytest.approx(np.linalg.eigvalsh(matrices), abs=1e-5)
    assert (vectors * values[:, None]) @ vectors.mT == pytest.approx(matrices, abs=1e-5)


@given(
    seeds,
    st.sampled_from(["pca", "ica"]),
    st.sampled_from(["normal", "collinear", "constant within classes", "mostly zero"]),
    st.sampled_from([2, 3, 50]),
    st.integers(1, 20),
    st.integers(1, 20),
)
def test_degenerate_groups_give_a_finite_rotation_of_full_rank(
    seed, kind, shape, n_rows, n_features, n_groups
):
    rng = np.random.default_rng(seed)
    y, X = np.arange(n_rows) % 2, rng.normal(size=(n_rows, n_features))
    X = {
        "normal": X,
        "collinear": np.outer(X[:, 0], X[0]),
        "constant within classes": X[y],
        "mostly zero": X * (np.arange(n_rows) == 0)[:, None],
    }[shape]
    n_groups = min(n_groups, n_features)
    rotator, matrix = rotation(TrainingSet.of(X, y), kind, n_groups, seed)
    assert np.linalg.norm(matrix, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.linalg.matrix_rank(matrix) == n_features
    if kind == "pca":
        assert matrix @ matrix.T == pytest.approx(np.eye(n_features), abs=1e-5)
    sizes = [len(group) for group in {frozenset(axis) for axis in rotator.inputs.tolist()}]
    assert (len(sizes), sum(sizes)) == (n_groups, n_features)
    assert max(sizes) - min(sizes) <= 1


@pytest.mark.parametrize("kind", ["pca", "ica"])
def test_constant_features_get_no_weight_and_the_others_keep_their_rank(kind):
    X = np.random.default_rng(0).normal(size=(40, 6))
    X[:, :4] = 1e9
    for seed in range(20):
        matrix = rotation(one_class(X), kind, 2, seed)[1]
        assert not matrix[:, :4].any()
        assert np.linalg.matrix_rank(matrix) == 2


@pytest.mark.parametrize("n_features", [3, 9])
def test_pca_decorrelates_a_group(n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, n_features)) * 2.0 ** np.arange(n_features)
    X = X @ np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
    data = one_class(X)
    rotated = X * data.scales @ rotation(data, "pca", 1, 0)[1].T
    assert np.corrcoef(rotated.T) == pytest.approx(np.eye(n_features), abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_ica_recovers_independent_sources(seed):
    rng = np.random.default_rng(seed)
    sources = np.array([rng.laplace(size=5000), rng.uniform(size=5000), rng.exponential(size=5000)])
    X = sources.T @ rng.normal(size=(3, 3))
    data = one_class(X)
    rotated = X * data.scales @ rotation(data, "ica", 1, seed)[1].T
    assert np.abs(np.corrcoef(sources, rotated.T)[:3, 3:]).max(axis=1).min() > 0.99


@given(
    seeds,
    st.sampled_from([1, 17, 60, 256, 257, 3000]),
    st.sampled_from([4, 50, 256]),
    st.sampled_from([0, 1, 9]),
)
def test_a_bin_is_the_number_of_edges_below_the_value(seed, n_rows, max_bins, decimals):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((n_rows, 5)).round(decimals)
    data = TrainingSet.of(X, rng.integers(3, size=n_rows))
    rotator, binner = rotation(data, "pca", 2, seed)[0], Binner(data, max_bins)
    binner.fill(rotator.inputs, rotator.weights, np.uint64(seed))
    terms = data.X[data.rows][:, rotator.inputs] * rotator.weights
    for axis, values in enumerate((terms[..., 0] + terms[..., 1] + terms[..., 2]).T):
        bins = binner.bins[:, axis]
        assert np.array_equal(bins, np.searchsorted(binner.edges[axis], values))
        assert bins.max() < max_bins
        if n_rows <= max_bins:
            assert len(set(bins)) == len(set(values))
        elif decimals == 9:
            assert np.bincount(bins).max() < 8 * n_rows / max_bins
