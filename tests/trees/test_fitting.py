"""Whole fits: seeds, weights, awkward tables, boosting and progress."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pydantic import ValidationError
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from rotome.errors import InputError
from rotome.trees.ensemble import Ensemble
from rotome.trees.recipe import ClassifierRecipe

RECIPES = {
    "forest": ClassifierRecipe(n_estimators=6),
    "subspaces": ClassifierRecipe(n_estimators=6, max_features="sqrt", n_groups=1, bootstrap=True),
    "rotboost": ClassifierRecipe(method="rotboost", n_estimators=4, n_rounds=4, rotation="ica"),
    "gradient": ClassifierRecipe(
        method="rotboost", boosting="gradient", n_estimators=3, subsample=0.7, max_features=0.6
    ),
    "tree": ClassifierRecipe(method="tree"),
    "bagging": ClassifierRecipe(method="bagging", n_estimators=6),
    "adaboost": ClassifierRecipe(method="adaboost", n_estimators=6),
}


def table(n_rows=300, n_features=8, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, n_features)).astype(np.float32)
    return X, (X[:, 0] + X[:, 1] > 0).astype(int) + (X[:, 0] + X[:, 1] > 1)


def same(one, other):
    arrays = other.to_arrays()
    return all(np.array_equal(array, arrays[name]) for name, array in one.to_arrays().items())


def accuracy(model, X, y):
    return np.mean(model.predict_proba(X).argmax(axis=1) == y)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
@pytest.mark.parametrize("n_rows", [100, 4000])
def test_a_seed_gives_one_model_whatever_the_threads_and_the_order_of_rows(recipe, n_rows):
    X, y = table(n_rows)
    model = recipe.fit(X, y, seed=1)
    assert same(model, recipe.fit(X[::-1], y[::-1], seed=1, threads=3))
    assert not same(model, recipe.fit(X, y, seed=2)) or recipe.method == "tree"
    assert accuracy(model, *table(seed=1)) > 0.6  # The largest class holds half.


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_weight_of_three_is_three_copies(recipe):
    X, y = table()
    weights = np.arange(len(X)) % 4
    copies = recipe.fit(X.repeat(weights, axis=0), y.repeat(weights), seed=0)
    assert same(recipe.fit(X, y, seed=0, sample_weight=weights), copies)


def test_balanced_classes_weigh_the_same():
    model = ClassifierRecipe(method="tree", class_weight="balanced").fit(*table(), seed=0)
    assert model.baseline == pytest.approx(1 / 3)


def test_no_leaf_has_less_than_its_least_share_of_the_weight():
    X, y = table()
    model = ClassifierRecipe(method="tree", min_weight_fraction_leaf=0.2).fit(X, y, seed=0)
    assert 60 <= np.unique(model.raw_score(X), axis=0, return_counts=True)[1].min() < 120


@given(
    st.sampled_from(list(RECIPES)),
    arrays(
        np.float32,
        st.tuples(st.integers(1, 30), st.integers(1, 9)),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    ),
    st.randoms(),
)
def test_any_finite_table_gives_a_sound_model(recipe, X, random):
    y = [random.randrange(3) for _ in X]
    model = Ensemble.from_arrays(RECIPES[recipe].fit(X, y, seed=0, n_classes=4).to_arrays())
    probabilities = model.predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities[:, 3].max() < 1e-6
    assert np.isfinite(model.contributions(X)).all()


def test_one_outlier_does_not_hide_a_narrow_gap_in_sixty_raw_intensities():
    X = np.append(np.linspace(20, 21, 59), 1e7)[:, None]
    y = (np.arange(60) >= 17).astype(int)
    model = ClassifierRecipe(method="tree").fit(X, y, seed=0)
    assert len(model.axis) == 3
    assert accuracy(model, X, y) == 1


def test_bins_cost_no_accuracy_on_heavy_tails():
    (X, y), (new, truth) = table(5000), table(5000, seed=1)
    X, new = np.exp(6 * X), np.exp(6 * new)
    exact = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(np.log(X), y)
    binned = ClassifierRecipe(method="tree").fit(X, y, seed=0)
    assert accuracy(binned, new, truth) > exact.score(np.log(new), truth) - 0.005


def test_a_rare_class_in_the_tail_is_found():
    X = np.random.default_rng(0).lognormal(size=(100_000, 2))
    y = (X[:, 0] > np.quantile(X[:, 0], 0.9995)).astype(int)
    found = ClassifierRecipe(method="tree").fit(X, y, seed=0).predict_proba(X)[:, 1] > 0.5
    assert np.count_nonzero(found != y) <= 10


@pytest.mark.parametrize("n_classes", [2, 3])
def test_gradient_boosting_without_rotation_agrees_with_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(3000, 3)).astype(float)
    y = ((X[:, 0] + X[:, 1] * X[:, 2] / 9 + rng.normal(0, 3, 3000)) // 7 % n_classes).astype(int)
    shared = {"max_depth": 3, "min_samples_leaf": 20, "l2_regularization": 2.0}
    peer = HistGradientBoostingClassifier(max_iter=8, **shared).fit(X, y)
    recipe = ClassifierRecipe(
        method="rotboost",
        boosting="gradient",
        rotation="none",
        n_estimators=1,
        n_rounds=8,
        **shared,
    )
    assert recipe.fit(X, y, seed=0).predict_proba(X) == pytest.approx(
        peer.predict_proba(X), abs=1e-4
    )


def test_adaboost_votes_by_the_log_odds_of_each_weighted_error():
    X, y = table()
    y = (y > 0).astype(int)
    model = ClassifierRecipe(method="adaboost", n_estimators=8, max_depth=2).fit(X, y, seed=0)
    weights, votes = np.full(len(X), 1 / len(X)), []
    for wrong in model.tree_predictions(X) != y:
        error = weights[wrong].sum()
        votes.append(np.log((1 - error) / error))
        weights = weights * np.exp(votes[-1] * wrong)
        weights /= weights.sum()
    stored = np.maximum.reduceat(model.value.max(axis=1), model.tree_nodes[:-1])
    assert stored == pytest.approx(np.divide(votes, sum(votes)), rel=1e-4)


def test_adaboost_ends_when_no_tree_beats_one_half():
    X = table()[0]
    model = ClassifierRecipe(method="adaboost", n_estimators=5, max_depth=1).fit(
        X, np.arange(len(X)) % 10, seed=0
    )
    assert model.n_trees == 5
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_progress_rises_to_one(recipe, threads):
    seen = []
    recipe.fit(*table(2000), seed=0, threads=threads, progress=seen.append)
    assert np.diff(seen).min(initial=0) > -1e-9
    assert seen[-1] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1]}, "4 rows and 2 labels"),
        ({"y": [0, 1, -1, 0]}, "class numbers"),
        ({"y": [0, 1, 0.5, 0]}, "class numbers"),
        ({"y": ["a", "b", "a", "b"]}, "class numbers"),
        ({"y": [0, 1, 2, 5000]}, "limit is 1,000"),
        ({"n_classes": 1}, "class numbers"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample weight"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero"),
        ({"X": np.full((4, 2), np.nan)}, "NaN"),
        ({"X": np.eye(4, 600)}, "n_groups to at least 2"),
    ],
)
def test_unusable_training_data_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        ClassifierRecipe(n_groups=1).fit(**{"X": np.eye(4), "y": [0, 1, 0, 1]} | change, seed=0)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_trees": 5},
        {"n_estimators": 10**9},
        {"learning_rate": float("nan")},
        {"max_features": 0},
        {"method": "rotboost", "n_estimators": 10_000, "n_rounds": 10_000},
    ],
)
def test_a_recipe_out_of_bounds_is_refused(settings):
    with pytest.raises(ValidationError):
        ClassifierRecipe(**settings)


def test_max_features_stays_a_count_or_a_fraction_through_json():
    for setting in (1, 1.0):
        text = ClassifierRecipe(max_features=setting).model_dump_json()
        assert type(ClassifierRecipe.model_validate_json(text).max_features) is type(setting)
