import shutil
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import check_estimator

from benchmarks import expression_weka as weka
from models.build import samples
from rotome.expression.selectors import CFS, FCBF, GSNR, MRMR, ReliefF
from rotome.expression.selectors.information import Levels
from rotome.expression.selectors.intervals import mdl_intervals, three_levels

SELECTORS = [FCBF, CFS, ReliefF, MRMR, GSNR]
needs_weka = pytest.mark.skipif(
    not (weka.JAR.exists() and shutil.which("java")), reason="Weka is not installed"
)


def table(seed, n_samples=60, n_genes=40, n_classes=3, decimals=4):
    """The first half of the genes differ by class."""
    rng, y = np.random.default_rng(seed), np.arange(n_samples) % n_classes
    X = rng.normal(size=(n_samples, n_genes)) + rng.normal(size=(n_samples, 1)) / 2
    X[:, : n_genes // 2] += rng.normal(0, 1.5, (n_classes, n_genes // 2))[y]
    return X.round(decimals).astype(np.float32), y


def tables(decimals=(0, 1, 4)):
    sizes = st.integers(8, 70), st.integers(2, 14), st.integers(2, 4)
    return st.builds(table, st.integers(0, 999), *sizes, st.sampled_from(decimals))


def entropy(*columns):
    shares = np.array(list(Counter(zip(*columns, strict=True)).values())) / len(columns[0])
    return -(shares * np.log2(shares)).sum()


def information(a, b):
    return entropy(a) + entropy(b) - entropy(a, b)


def uncertainty(a, b):
    return round(2 * information(a, b) / (entropy(a) + entropy(b)), 10)


def slow_cuts(x, y):
    cuts = np.unique(x)[:-1]
    costs = [
        (x <= c).mean() * entropy(y[x <= c]) + (x > c).mean() * entropy(y[x > c]) for c in cuts
    ]
    if not costs:
        return []
    cut = cuts[np.argmin(np.round(costs, 10))]
    low, high = x <= cut, x > cut
    whole, left, right = (len(set(part)) * entropy(part) for part in (y, y[low], y[high]))
    delta = np.log2(3 ** len(set(y)) - 2) - (whole - left - right)
    if entropy(y) - min(costs) <= (np.log2(len(cuts)) + delta) / len(y) + 1e-12:
        return []
    return [*slow_cuts(x[low], y[low]), cut, *slow_cuts(x[high], y[high])]


@given(tables())
def test_intervals_are_those_of_the_recursive_definition(data):
    X, y = data
    expected = [np.searchsorted(slow_cuts(x, y), x) for x in X.T]
    np.testing.assert_array_equal(mdl_intervals(X, y), expected)


@pytest.mark.filterwarnings("ignore:FCBF found no gene")
@given(tables())
def test_fcbf_keeps_each_gene_that_no_better_kept_gene_explains(data):
    X, y = data
    codes = mdl_intervals(X, y)
    relevance = [uncertainty(code, y) for code in codes]
    kept = []
    for gene in np.argsort(np.negative(relevance), kind="stable"):
        if relevance[gene] and all(
            uncertainty(codes[k], codes[gene]) < relevance[gene] for k in kept
        ):
            kept.append(gene)
    assert FCBF().fit(X, y).genes_.tolist() == kept


@pytest.mark.parametrize("seed", range(3))
def test_mrmr_takes_a_best_gene_at_every_step(seed):
    X, y = table(seed, 70, 50)
    codes, chosen = three_levels(X), MRMR(40).fit(X, y).genes_
    scores = np.array([information(code, y) for code in codes])
    redundancy = np.zeros(50)
    for step, gene in enumerate(chosen):
        now = scores - redundancy / max(step, 1)
        assert now[gene] == pytest.approx(np.delete(now, chosen[:step]).max(), abs=1e-9)
        redundancy += [information(code, codes[gene]) for code in codes]
    assert len(set(chosen)) == 40


@given(tables(decimals=[6]), st.integers(1, 12))
def test_relieff_agrees_with_a_plain_loop(data, k):
    X, y = data
    scaled, shares = (X - X.min(0)) / np.ptp(X, axis=0), np.bincount(y) / len(y)
    expected = np.zeros(X.shape[1])
    for i, row in enumerate(scaled):
        for label, share in enumerate(shares):
            gaps = np.abs(scaled[(y == label) & (np.arange(len(y)) != i)] - row)
            nearest = gaps[np.argsort(gaps.sum(1))[:k]].mean(0)
            expected += -nearest if label == y[i] else nearest * share / (1 - shares[y[i]])
    np.testing.assert_allclose(
        ReliefF(n_neighbors=k).fit(X, y).scores_, expected / len(y), atol=1e-5
    )


def test_relieff_agrees_with_skrebate():
    skrebate = pytest.importorskip("skrebate")
    X, y = table(0, 40, 30, n_classes=2)
    theirs = skrebate.ReliefF(n_neighbors=10).fit(X.astype(float), y).feature_importances_
    np.testing.assert_allclose(ReliefF().fit(X, y).scores_, theirs, atol=1e-5)


def test_gsnr_is_the_f_statistic_without_its_degrees_of_freedom():
    X, y = table(0)
    X += 1000
    expected = f_classif(X.astype(float), y)[0] * 2 / 57
    np.testing.assert_allclose(GSNR().fit(X, y).scores_, expected, rtol=1e-5)


def test_moderation_passes_over_a_gene_that_barely_varies():
    X, y = table(0)
    X[:, -1] = y / 1000
    assert GSNR(1).fit(X, y).genes_ == [39]
    assert 39 not in GSNR(10, moderated=True).fit(X, y).genes_


@needs_weka
@pytest.mark.parametrize(("n_classes", "decimals"), [(2, 4), (4, 1)])
def test_scores_and_subsets_agree_with_weka(tmp_path, monkeypatch, n_classes, decimals):
    def as_in_weka(levels, gene, others, true=Levels.uncertainty):
        """Weka's CFS counts two independent genes as fully redundant."""
        found = true(levels, gene, others)
        return found if gene == levels.n_genes else np.where(found < 1e-6, 1, found)

    X, y = table(1, 79, 600, n_classes, decimals)
    X[:, :300] += np.random.default_rng(0).normal(0, 3, (79, 300)).round(decimals)
    X = X.round(decimals)
    arff = weka.write_arff(tmp_path / "table.arff", X, y)
    np.testing.assert_allclose(
        FCBF().fit(X, y).scores_, weka.scores("uncertainty", arff), atol=6e-4
    )
    np.testing.assert_allclose(ReliefF().fit(X, y).scores_, weka.scores("relieff", arff), atol=1e-5)
    monkeypatch.setattr(Levels, "uncertainty", as_in_weka)
    assert sorted(CFS().fit(X, y).genes_) == weka.cfs_genes(arff)


@pytest.mark.parametrize(
    ("name", "count"), [("colon", 14), ("cns", 28), ("leukemia", 51), ("mll", 97), ("srbct", 82)]
)
def test_fcbf_selects_as_many_genes_as_in_the_paper(benchmark_data, name, count):
    data = samples(f"expression/{name}")
    assert FCBF().fit(data.values, data.labels).get_support().sum() == count


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("selector", SELECTORS)
def test_selectors_follow_scikit_learn(selector):
    check_estimator(selector())


@pytest.mark.parametrize("selector", [FCBF(), CFS(), ReliefF(40), MRMR(40), GSNR(40)])
def test_a_constant_gene_is_never_selected(selector):
    X, y = table(0)
    X[:, 3] = 0.1
    support = selector.fit(X, y).get_support()
    assert support.any() and not support[3]


@pytest.mark.parametrize("selector", SELECTORS)
def test_a_selector_says_when_it_finds_no_gene(selector):
    with pytest.warns(UserWarning, match="found no gene"):
        assert not selector().fit(np.ones((6, 3)), [0, 1] * 3).get_support().any()


@pytest.mark.parametrize("selector", [FCBF, CFS, ReliefF])
def test_threads_do_not_change_the_selection(selector):
    X, y = table(0, 150, 4000)
    np.testing.assert_array_equal(
        selector().fit(X, y).scores_, selector(n_jobs=2).fit(X, y).scores_
    )


@pytest.mark.parametrize("selector", SELECTORS)
def test_memory_grows_with_the_genes_and_not_their_square(selector):
    X, y = table(0, 30, 20_000)
    selector().fit(X[:, :50].copy(), y)
    tracemalloc.start()
    selector().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * X.nbytes


@pytest.mark.parametrize("n_genes", [0, -1, 1.5, "ten"])
def test_a_senseless_number_of_genes_is_refused(n_genes):
    with pytest.raises((ValueError, TypeError), match="n_genes"):
        GSNR(n_genes).fit(*table(0))
