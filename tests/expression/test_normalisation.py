import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata

from rotome.expression.normalisation import Normaliser, automatic, rank_scores
from tests.expression.simulation import simulate

VALUES = st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0])


@given(arrays(np.float32, st.tuples(st.integers(1, 4), st.integers(1, 40)), elements=VALUES))
def test_ranks_agree_with_scipy(values):
    ranks = rank_scores(values, values[0], np.arange(values.shape[1]) + 1.0)
    np.testing.assert_array_equal(ranks, rankdata(values, axis=1))


@pytest.mark.parametrize("method", ["rank", "log-cpm"])
def test_losing_the_highest_genes_leaves_the_others_in_place(method):
    whole = np.arange(1, 101, dtype=np.float32)[None] ** 2
    normaliser, part = Normaliser(method, whole[0]), np.where(whole > 5000, np.nan, 3 * whole)
    result = normaliser.apply(part)
    np.testing.assert_allclose(result[:, :70], normaliser.apply(whole)[:, :70], rtol=1e-6)
    assert np.isnan(result[:, 70:]).all()


def test_log_cpm_follows_its_formula_and_survives_an_empty_library():
    counts = np.array([[10, 30, 0], [0, 0, 0]], np.float32)
    result = Normaliser("log-cpm", np.float32([5, 1, 2])).apply(counts)
    np.testing.assert_allclose(result, np.log2([[250_001, 750_001, 1], [1, 1, 1]]), rtol=1e-6)


def test_log_is_finite_for_negative_intensities():
    values = np.array([[-50, 0, 100, 300]], np.float32)
    result = Normaliser.fit("log", values, values[0]).apply(values)
    np.testing.assert_allclose(result, np.log2([[20, 20, 120, 320]]), rtol=1e-6)


@pytest.mark.parametrize(
    ("n_genes", "counts", "method"),
    [(1000, False, "rank"), (1000, True, "rank"), (100, True, "log-cpm"), (100, False, "z-score")],
)
def test_the_default_depends_on_the_table(n_genes, counts, method):
    assert automatic(simulate(n_genes=n_genes, counts=counts).values) == method
