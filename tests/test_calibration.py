import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.calibration import ClassCalibration, PairCalibration
from rotome.errors import InputError


def gaussian_scores(n_negative, n_positive, shift, seed=0):
    labels = np.repeat([0, 1], [n_negative, n_positive])
    return np.random.default_rng(seed).normal(size=len(labels)) + shift * labels, labels


def test_probability_assumes_that_half_the_pairs_interact():
    calibration = PairCalibration.fit(*gaussian_scores(50_000, 5_000, shift=1))
    scores = np.array([-1, 0.5, 2])
    exact = 1 / (1 + np.exp(0.5 - scores))
    assert calibration.probability(scores) == pytest.approx(exact, abs=0.015)
    assert calibration.score_at(calibration.probability(scores)[2]) == pytest.approx(2)


@pytest.mark.parametrize("shift", [-2, 0, 30])
def test_probability_keeps_the_order_of_scores(shift):
    scores, labels = gaussian_scores(200, 200, shift)
    probabilities = PairCalibration.fit(scores, labels).probability(np.sort(scores))
    assert (np.diff(probabilities) > 0).all()


def test_false_positive_rate_is_compact_and_exact_in_the_tail():
    scores, labels = gaussian_scores(100_000, 1_000, shift=1)
    calibration = PairCalibration.fit(scores, labels)
    asked = np.linspace(-6, 6, 400)
    exact = np.array([((scores[labels == 0] >= s).sum() + 1) / 100_001 for s in asked])
    rates = calibration.false_positive_rate(asked)
    assert len(calibration.negative_scores) < 6_000
    assert rates == pytest.approx(exact, rel=0.002)
    assert (rates[exact < 0.009] == exact[exact < 0.009]).all()
    assert rates[0] == 1
    assert rates[-1] > 0


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30), st.integers(-1, 6))
def test_false_positive_rate_counts_ties(negatives, asked):
    scores = np.array([*negatives, 3.0])
    labels = np.array([0] * len(negatives) + [1])
    restored = PairCalibration.from_arrays(PairCalibration.fit(scores, labels).to_arrays())
    expected = (sum(n >= asked for n in negatives) + 1) / (len(negatives) + 1)
    assert restored.false_positive_rate(np.array([asked])) == [expected]


def test_confident_votes_without_skill_become_the_class_shares():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [120, 60, 20])
    votes = rng.dirichlet([0.2] * 3, size=200)
    gaps = np.abs(ClassCalibration.fit(votes, labels).probabilities(votes) - [0.6, 0.3, 0.1])
    assert gaps.mean() < 0.05
    assert gaps.max() < 0.125


def test_a_few_perfect_votes_do_not_give_certainty():
    def confidence(n):
        labels = np.arange(n) % 2
        return ClassCalibration.fit(np.eye(2)[labels], labels).probabilities(np.eye(2))[0, 0]

    assert 0.6 < confidence(6) < 0.9 < 0.98 < confidence(200) < 1


@pytest.mark.parametrize(
    "damage",
    [
        {"line": np.array([-1.0, 0.0])},
        {"line": np.array([np.nan, 0.0])},
        {"negative_scores": np.array([2.0, 1.0])},
        {"negative_counts": np.array([1, -1])},
        {"negative_counts": np.array([1])},
        {"negative_scores": np.zeros(0), "negative_counts": np.zeros(0, np.int64)},
    ],
)
def test_damaged_pair_arrays_are_refused(damage):
    arrays = PairCalibration.fit(np.array([1.0, 2, 3]), np.array([0, 0, 1])).to_arrays()
    with pytest.raises(InputError, match="damaged"):
        PairCalibration.from_arrays(arrays | damage)


def test_class_arrays_must_fit_the_classes():
    calibration = ClassCalibration.fit(np.eye(3), np.arange(3))
    assert ClassCalibration.from_arrays(calibration.to_arrays(), 3).slope == calibration.slope
    with pytest.raises(InputError, match="damaged"):
        ClassCalibration.from_arrays(calibration.to_arrays(), 2)
