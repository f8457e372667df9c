import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.evaluation import splits
from rotome.evaluation.negatives import degree_keeping, pair_keys

seeds = st.integers(0, 10_000).map(np.random.default_rng)


@given(seeds, st.integers(2, 7))
def test_k_fold_tests_each_row_once_and_spreads_each_class(rng, k):
    labels = rng.integers(3, size=50)
    folds = splits.k_fold(labels, np.arange(50), k, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(50))
    counts = np.array([np.bincount(labels[fold.test], minlength=3) for fold in folds])
    assert (np.ptp(counts, axis=0) <= 1).all()


@given(seeds, st.booleans())
def test_no_group_is_on_both_sides(rng, bootstrap):
    groups = np.unique(rng.integers(15, size=50), return_inverse=True)[1]
    labels = rng.integers(2, size=50)
    draw = splits.balanced_bootstrap if bootstrap else splits.k_fold
    for fold in draw(labels, groups, 5, rng):
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert set(fold.train) | set(fold.test) == set(range(50))


def test_grouped_folds_each_hold_every_class():
    groups = np.arange(60) // 3
    labels = (groups < 5).astype(int)
    for fold in splits.k_fold(labels, groups, 5, np.random.default_rng(0)):
        assert np.bincount(labels[fold.test]).tolist() == [9, 3]


@given(seeds)
def test_the_bootstrap_draws_every_row_equally_often_and_keeps_class_sizes(rng):
    labels = np.repeat([0, 1], [25, 5])
    folds = splits.balanced_bootstrap(labels, np.arange(30), 15, rng)
    assert (np.bincount(np.concatenate([fold.train for fold in folds])) == 15).all()
    assert all(labels[fold.train].sum() == 5 for fold in folds)


@given(seeds, st.sampled_from([1, 2]), st.sampled_from([1, 3]))
def test_held_out_families_are_not_in_training(rng, n_unseen, family_size):
    ends = rng.integers(60, size=(600, 2))
    families = np.arange(60) // family_size
    for fold in splits.unseen(ends, families, 4, n_unseen, rng):
        seen = np.isin(families[ends[fold.test]], families[ends[fold.train]])
        assert len(fold.test)
        assert ((~seen).sum(axis=1) >= n_unseen).all()


def test_pairs_within_a_family_are_not_tested_more_often_than_others():
    rng = np.random.default_rng(0)
    kin, strangers = np.arange(8000).reshape(-1, 2), rng.integers(8000, size=(4000, 2))
    folds = splits.unseen(np.vstack([kin, strangers]), np.arange(8000) // 2, 5, 2, rng)
    tested = np.concatenate([fold.test for fold in folds])
    assert (tested < 4000).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("column", [None, ["train", "train"], ["train", "test", "other"]])
def test_a_split_column_must_say_train_and_test(column):
    with pytest.raises(InputError, match="split"):
        splits.given(column)


@given(seeds)
def test_sampled_negatives_are_new_pairs_that_keep_every_degree(rng):
    ends = (200 * rng.random((400, 2)) ** 1.5).astype(np.intp)
    ends = ends[ends[:, 0] != ends[:, 1]]
    known, earliest = np.unique(pair_keys(*ends.T), return_index=True)
    negatives = degree_keeping(ends[earliest], known, rng)
    keys = pair_keys(*negatives.T)
    assert len(set(keys) - set(known)) == len(known)
    assert (negatives[:, 0] != negatives[:, 1]).all()
    assert (np.sort(negatives, axis=0) == np.sort(ends[earliest], axis=0)).all()
