"""Prediction against a plain walk down the trees, and ensembles from untrusted arrays."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.model_file import ModelFile
from rotome.trees.ensemble import Ensemble
from rotome.trees.packing import pack
from rotome.trees.recipe import ClassifierRecipe

RECIPES = {
    "forest": ClassifierRecipe(n_estimators=4),
    "stumps": ClassifierRecipe(n_estimators=3, max_depth=1, n_groups=1),
    "bagging": ClassifierRecipe(method="bagging", n_estimators=3),
    "rotboost": ClassifierRecipe(method="rotboost", n_estimators=2, n_rounds=3, rotation="ica"),
    "gradient": ClassifierRecipe(
        method="rotboost", boosting="gradient", n_estimators=2, n_rounds=3, max_depth=8
    ),
}


def table(seed, n_rows=200, n_features=7, n_classes=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features)).astype(np.float32)
    y = (np.floor(X[:, 0] + 0.5 * rng.normal(size=n_rows)) % n_classes).astype(int)
    return X, y


def walk(model, X):
    """The members' mean score, one tree and one level at a time."""
    scores = np.zeros((len(X), model.value.shape[1]))
    for member in range(model.n_members):
        axes = slice(*model.member_axes[member : member + 2])
        positions = np.zeros((len(X), axes.stop - axes.start + 1), np.float32)
        for inputs, weights in zip(model.inputs[axes].T, model.weights[axes].T, strict=True):
            positions[:, :-1] += X[:, inputs] * weights
        for root in model.tree_nodes[slice(*model.member_trees[member : member + 2])]:
            nodes = np.full(len(X), root)
            while (inner := model.axis[nodes] >= 0).any():
                above = positions[np.arange(len(X)), model.axis[nodes]] > model.threshold[nodes]
                nodes = np.where(inner, root + model.child[nodes] + above, nodes)
            scores += model.value[nodes]
    return scores / model.n_members


@given(
    st.integers(0, 2**32),
    st.sampled_from(list(RECIPES)),
    st.sampled_from([5, 60, 3000]),
    st.sampled_from([1, 7, 40]),
    st.sampled_from([1, 2, 3, 5, 18]),
    st.sampled_from([1, 31, 64, 65, 2500]),
)
@settings(max_examples=60)
def test_scores_are_those_of_a_plain_walk_alone_or_in_any_batch(
    seed, recipe, n_rows, n_features, n_classes, n_new
):
    X, y = table(seed, n_rows, n_features, n_classes)
    model = RECIPES[recipe].fit(X, y, seed=seed, n_classes=n_classes)
    new = table(seed + 1, n_new, n_features)[0]
    assert model.raw_score(new) == pytest.approx(walk(model, new), abs=1e-4, rel=1e-5)
    probabilities = model.predict_proba(new)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(model.predict_proba(new[::-1], threads=2)[::-1], probabilities)
    for row in range(0, n_new, 13):
        assert np.array_equal(model.predict_proba(new[row : row + 1])[0], probabilities[row])


def test_a_batch_longer_than_a_block_equals_its_parts():
    model = RECIPES["forest"].fit(*table(0, 2000), seed=0)
    new = table(1, 40_000)[0]
    assert model.raw_score(new) == pytest.approx(walk(model, new), abs=1e-6)


def test_overflow_zeros_and_values_on_a_threshold_go_the_same_way_in_a_batch():
    X, y = table(0)
    model = RECIPES["forest"].fit(np.round(X) * 1e-3, y, seed=0)
    model = replace(model, threshold=np.where(model.axis % 2, model.threshold, np.float32(-0.0)))
    new = np.random.default_rng(0).choice(np.float32([3e38, -3e38, 0, -0.0, 1e-3]), (200, 7))
    new[:20] = 0
    alone = np.concatenate([model.predict_proba(row[None]) for row in new])
    assert np.array_equal(model.predict_proba(new), alone)


def test_trees_too_large_to_pack_still_predict():
    X, y = table(0, 3000)
    model = ClassifierRecipe(method="tree").fit(X, y, seed=0)
    spare = (0, 1 << 18), (0, 0)
    wide = replace(
        model,
        inputs=np.pad(model.inputs, spare),
        weights=np.pad(model.weights, spare),
        member_axes=model.member_axes + np.array([0, 1 << 18]),
    )
    assert pack(wide) is None
    assert np.array_equal(wide.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_add_up_to_the_score(recipe, n_classes):
    X, y = table(0, n_classes=n_classes)
    model = RECIPES[recipe].fit(X, y, seed=0)
    rows = np.vstack([X[:30], model.centers])
    scores = model.raw_score(rows)
    added = model.contributions(rows).sum(axis=1) + model.baseline
    assert added[:, -scores.shape[1] :] == pytest.approx(scores, abs=1e-4)


def test_contributions_and_importances_name_the_feature_that_decides():
    X = table(0, 400, 12)[0] * np.logspace(-3, 3, 12, dtype=np.float32)
    y = (X[:, 4] > 0).astype(int)
    model = ClassifierRecipe().fit(X, y, seed=0)
    contributions = model.contributions(X)[:, :, 1]
    assert np.abs(contributions).mean(axis=0).argmax() == model.importances.argmax() == 4
    assert np.mean((contributions[:, 4] > 0) == y) > 0.95
    assert model.importances.sum() == pytest.approx(1)


def test_hard_votes_are_the_shares_of_the_members_predictions():
    X, y = table(0)
    recipe = ClassifierRecipe(method="rotboost", voting="hard", n_estimators=5, n_rounds=3)
    model = recipe.fit(X[:100], y[:100], seed=0)
    votes = np.eye(3)[model.member_predictions(X)].mean(axis=0)
    assert model.predict_proba(X) == pytest.approx(votes)


def test_tree_predictions_are_the_voters_of_adaboost():
    X, y = table(0)
    model = ClassifierRecipe(method="adaboost", n_estimators=7).fit(X[:100], y[:100], seed=0)
    votes = np.maximum.reduceat(model.value.max(axis=1), model.tree_nodes[:-1])
    voted = np.einsum("t,trk->rk", votes, np.eye(3)[model.tree_predictions(X)])
    assert model.predict_proba(X) == pytest.approx(voted, abs=1e-6)


def test_joined_ensembles_average_their_members_over_the_whole_table():
    X, y = table(0)
    columns = [np.array([5, 0]), np.array([1, 0, 6, 3, 2])]
    parts = [RECIPES["stumps"].fit(X[:, chosen], y, seed=0) for chosen in columns]
    joined = Ensemble.from_arrays(Ensemble.join(parts, columns, 7).to_arrays())
    each = [part.predict_proba(X[:, c]) for part, c in zip(parts, columns, strict=True)]
    assert joined.predict_proba(X) == pytest.approx(np.mean(each, axis=0), abs=1e-6)
    assert joined.importances[4] == 0
    assert not joined.contributions(X)[:, 4].any()
    with pytest.raises(ValueError, match="one kind"):
        Ensemble.join([joined, RECIPES["gradient"].fit(X, y, seed=0)], [np.arange(7)] * 2, 7)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_model_survives_its_file_and_a_pickle(recipe):
    X, y = table(0)
    model = RECIPES[recipe].fit(X, y, seed=0)
    expected = model.predict_proba(X)
    stored = ModelFile.from_bytes(ModelFile({}, model.to_arrays()).to_bytes())
    assert np.array_equal(Ensemble.from_arrays(stored.arrays).predict_proba(X), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)


@given(st.data())
@settings(max_examples=400)
def test_damaged_arrays_are_refused_or_still_a_sound_model(data):
    X, y = table(0, 70)
    arrays = RECIPES["rotboost"].fit(X, y, seed=0).to_arrays()
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays[name] = arrays[name].copy()
    damage = data.draw(st.sampled_from(["value"] * 6 + ["shorter", "empty", "type", "missing"]))
    if damage == "value":
        limits = np.iinfo(array.dtype) if array.dtype.kind == "i" else np.finfo(array.dtype)
        values = st.integers(-2, 40) | st.sampled_from([limits.min, limits.max])
        array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(values)
    elif damage == "missing":
        del arrays[name]
    else:
        arrays[name] = {"shorter": array[:-1], "empty": array[:0], "type": array.astype("f8")}[
            damage
        ]
    try:
        model = Ensemble.from_arrays(arrays)
    except InputError:
        return
    assert damage == "value"
    with np.errstate(all="ignore"):
        assert model.raw_score(X) == pytest.approx(walk(model, X), rel=1e-4, abs=1e-4)
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("fault", ["cycle", "shared child"])
def test_arrays_that_are_not_trees_are_refused(fault):
    arrays = ClassifierRecipe(method="tree").fit(*table(0), seed=0).to_arrays()
    first, *_, before_last, last = np.flatnonzero(arrays["axis"] >= 0)
    if fault == "cycle":
        arrays["child"][last] = first
    else:
        arrays["child"][before_last] = arrays["child"][last]
    with pytest.raises(InputError, match="child"):
        Ensemble.from_arrays(arrays)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.zeros((2, 6)), "6 features, and the model was fitted on 7"),
        (np.zeros(7), "rows and columns"),
        ([[0] * 7, [0, 0, np.nan, 0, 0, 0, 0]], "Row 2, feature 3 is NaN"),
        (np.vstack([np.zeros((40_000, 7)), [np.inf] * 7]), "Row 40,001, feature 1"),
        ([[1e39] * 7], "too large"),
    ],
)
def test_rows_that_cannot_be_scored_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        RECIPES["forest"].fit(*table(0), seed=0).predict_proba(rows)


def test_no_rows_give_no_probabilities():
    model = RECIPES["forest"].fit(*table(0), seed=0)
    assert model.predict_proba(np.zeros((0, 7))).shape == (0, 3)


@pytest.mark.parametrize(
    ("module", "heavy"), [("ensemble", "sklearn"), ("fitting", "sklearn"), ("recipe", "numba")]
)
def test_importing_stays_light(module, heavy):
    code = f"import sys, rotome.trees.{module}; print({heavy!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
