import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from rotome.evaluation import significance
from rotome.evaluation.metrics import Scored, kappa_error, measure, weight_632_plus


def scored(labels, scores):
    return Scored(np.arange(len(labels)), np.asarray(labels), scores, scores)


def noisy(seed, k, n=60):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.append(np.arange(k), rng.integers(k, size=n - k)))
    votes = rng.integers(1, 5, size=(n, k)) + np.eye(k)[labels]
    return scored(labels, votes / votes.sum(axis=1, keepdims=True))


@given(st.integers(0, 1000), st.integers(2, 4))
def test_figures_agree_with_scikit_learn(seed, k):
    fold = noisy(seed, k)
    y, predicted = fold.labels, fold.predicted
    about = [1] if k == 2 else list(range(k))
    averaged = {"labels": about, "average": "macro", "zero_division": 0}
    expected = {
        "accuracy": reference.accuracy_score(y, predicted),
        "balanced_accuracy": reference.balanced_accuracy_score(y, predicted),
        "sensitivity": reference.recall_score(y, predicted, **averaged),
        "specificity": np.mean([(predicted[y != c] != c).mean() for c in about]),
        "precision": reference.precision_score(y, predicted, **averaged),
        "mcc": reference.matthews_corrcoef(y, predicted),
        "auroc": np.mean([reference.roc_auc_score(y == c, fold.scores[:, c]) for c in about]),
        "aupr": np.mean(
            [reference.average_precision_score(y == c, fold.scores[:, c]) for c in about]
        ),
    }
    ours = measure(fold, 1 if k == 2 else None)
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_is_the_gap_between_claim_and_outcome():
    fold = scored([1] * 6 + [0] * 4, np.tile([0.1, 0.9], (10, 1)))
    assert measure(fold, 1)["calibration_error"] == pytest.approx(0.3)
    assert measure(fold, 1, balanced=True)["calibration_error"] == pytest.approx(0.4)


def test_kappa_and_error_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    members, labels = rng.integers(3, size=(3, 40)), rng.integers(3, size=40)
    a, b = members[0], members[2]
    expected = reference.cohen_kappa_score(a, b), ((a != labels).mean() + (b != labels).mean()) / 2
    assert kappa_error(members, labels)[1] == pytest.approx(expected, abs=1e-6)


def test_the_632_plus_weight_grows_with_overfitting():
    labels = np.arange(100) % 2

    def wrong(n):
        return scored(labels, np.eye(2)[np.where(np.arange(100) < n, 1 - labels, labels)])

    assert weight_632_plus(0.2, wrong(20)) == pytest.approx(0.632)
    assert weight_632_plus(0.0, wrong(20)) == pytest.approx(0.632 / (1 - 0.368 * 0.4))
    assert weight_632_plus(0.0, wrong(60)) == 1


def test_the_corrected_test_is_more_cautious_than_the_paired_t_test():
    leads = np.random.default_rng(0).normal(0.02, 0.03, 50)
    plain = significance.paired_t(leads)
    assert plain == pytest.approx(stats.ttest_1samp(leads, 0, alternative="greater").pvalue)
    assert plain < 0.001 < significance.paired_t(leads, overlap=0.25)


def test_repeating_folds_adds_no_evidence_to_the_sign_test():
    labels = np.zeros(12, int)
    ours = scored(labels, np.eye(2)[[0] * 9 + [1] * 3])
    theirs = scored(labels, np.eye(2)[[1] * 9 + [0] * 3])
    exact = stats.binomtest(9, 12, alternative="greater").pvalue
    assert significance.sign_test([ours] * 4, [theirs] * 4, np.arange(12)) == pytest.approx(exact)


def test_the_auroc_error_allows_for_pairs_that_share_proteins():
    aurocs, errors = [], []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        ends = rng.integers(60, size=(1000, 2))
        sticky, liked = rng.normal(size=(2, 60))
        labels = (sticky[ends].sum(axis=1) + rng.normal(size=1000) > 0).astype(int)
        fold = scored(labels, np.outer(liked[ends].sum(axis=1), [-1, 1]))
        aurocs.append(reference.roc_auc_score(labels, fold.scores[:, 1]))
        errors.append(significance.auroc_error([fold], None, ends))
    assert np.mean(errors) == pytest.approx(np.std(aurocs), rel=0.2)


def test_the_wilson_interval_agrees_with_scipy():
    expected = stats.binomtest(30, 34).proportion_ci(method="wilson")
    assert significance.wilson_interval(30 / 34, 34) == pytest.approx(list(expected))
