import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError
from sklearn.metrics import roc_auc_score

from rotome.errors import InputError
from rotome.model_file import ModelFile
from rotome.proteins.joining import Join
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.profiles import Encoding
from rotome.proteins.recipe import PRESETS, PairRecipe

RECIPES = {
    "learned": PairRecipe(profile="search"),
    "pssm": PRESETS["pssm"],
    "paper": PRESETS["paper"],
    "autocovariance": PairRecipe(profile="search", descriptor="autocovariance", projection=0),
    "dct": PairRecipe(profile="search", descriptor="dct", symmetric=False),
    "matrix": PairRecipe(profile="search", descriptor="matrix", components=0),
}


def pairs_of(proteins, first, second):
    table = {"a": map(str, first), "b": map(str, second), "first": first, "second": second}
    return Pairs(proteins, pl.DataFrame({name: list(column) for name, column in table.items()}))


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_learns_the_families_and_survives_its_file(world, name):
    summaries = RECIPES[name].summarise(world.encodings)
    model = PairModel.fit(RECIPES[name], summaries, *world.train)
    first, second, labels = world.test
    scores = model.raw_scores(model.project(summaries), first, second)
    # The simulated residues are independent, so auto covariance has nothing to find.
    expected = (0.35, 0.65) if name == "autocovariance" else (0.9, 1.0)
    assert expected[0] <= roc_auc_score(labels, scores) <= expected[1]
    copy = PairModel.from_file(ModelFile.from_bytes(model.to_file().to_bytes()))
    assert np.array_equal(copy.raw_scores(copy.project(summaries), first, second), scores)


def test_swapping_a_and_b_keeps_the_score(world, fitted):
    first, second, _ = world.test
    scores = fitted.model.raw_scores(fitted.vectors, first, second)
    assert np.array_equal(scores, fitted.model.raw_scores(fitted.vectors, second, first))


def test_a_pair_scores_the_same_alone_as_in_a_batch(world, fitted):
    first, second, _ = world.test
    scores = fitted.model.raw_scores(fitted.vectors, np.tile(first, 20), np.tile(second, 20), 2)
    for pair in range(0, len(first), 37):
        vectors = fitted.model.project(fitted.summaries[[first[pair], second[pair]]])
        assert np.array_equal(vectors[0], fitted.vectors[first[pair]])
        assert (scores[pair :: len(first)] == fitted.model.raw_scores(vectors, [0], [1])).all()


def test_proteins_outside_the_training_pairs_teach_nothing(world, fitted):
    summaries = fitted.summaries.copy()
    summaries[160:] = 1000
    other = PairModel.fit(fitted.model.recipe, summaries, *world.train)
    assert np.array_equal(other.project(fitted.summaries), fitted.vectors)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("products", [True, False])
def test_the_join_agrees_with_numpy(symmetric, products):
    vectors = np.random.default_rng(0).normal(size=(9, 50)).astype(np.float32)
    signs = np.array([1, -1, 1], np.float32)
    join = Join.of(5, [signs, np.ones(41)], 1, symmetric, products)
    a, b = vectors[:8], vectors[1:]
    parts = [a + b, abs(a - b), a * b] if symmetric else [a, b, a * b, abs(a - b)]
    columns = [part[:, :5] for part in parts[: None if products else 2]]
    expected = np.column_stack([*columns, (a * b)[:, 5:8] @ signs, (a * b)[:, 8:49].sum(axis=1)])
    assert np.allclose(join(vectors, np.arange(8), np.arange(1, 9)), expected, atol=1e-5)
    with pytest.raises(IndexError):
        join(vectors, [0], [9])


def test_notes_tell_of_cleaning_training_proteins_strangers_and_self_pairs(world, fitted):
    stranger = Encoding(np.random.default_rng(1).normal(9, 1, size=(50, 20)))
    vectors = np.vstack(
        [fitted.vectors, fitted.model.project(fitted.model.recipe.summarise([stranger]))]
    )
    usual, other = (160 + np.flatnonzero(vectors[160:240, -1] == 0))[:2]
    names, sequences = [*world.proteins.names, "x"], [*world.proteins.sequences, "W" * 50]
    proteins = Proteins(names, sequences, {0: ["Gaps were removed."]})
    pairs = pairs_of(proteins, [usual, 0, usual, usual], [other, usual, 240, usual])
    plain, trained, strange, own = fitted.model.predict(pairs, vectors)["notes"].to_list()
    assert plain == []
    assert trained[0] == "Protein a: Gaps were removed."
    assert trained[1].startswith("Protein a was in the training data")
    assert strange[0].startswith("Protein b is unlike any protein")
    assert own[0].startswith("A protein is paired with itself")


def test_interacts_follows_the_false_positive_rate(world, fitted):
    first, second, labels = world.test
    rows = fitted.model.predict(pairs_of(world.proteins, first, second), fitted.vectors, 0.1)
    assert rows["interacts"].equals(rows["false_positive_rate"] <= 0.1)
    assert 0 < rows["interacts"].to_numpy()[labels == 0].mean() <= 0.1


@pytest.mark.parametrize("constant", [True, False])
def test_three_proteins_are_enough_to_fit(fitted, constant):
    summaries = fitted.summaries[[0, 0, 0] if constant else [0, 1, 2]]
    model = PairModel.fit(fitted.model.recipe, summaries, [0, 1], [1, 2], [1, 0])
    model = PairModel.from_file(model.to_file())
    assert np.isfinite(model.raw_scores(model.project(fitted.summaries), [0, 5], [7, 9])).all()


def test_one_class_is_refused(fitted):
    with pytest.raises(InputError, match="both interacting and non-interacting"):
        PairModel.fit(fitted.model.recipe, fitted.summaries, [0, 1], [1, 2], [1, 1])


def test_a_file_with_any_array_missing_or_cut_short_is_refused(fitted):
    file = fitted.model.to_file()
    for name, array in file.arrays.items():
        rest = {key: value for key, value in file.arrays.items() if key != name}
        for arrays in [rest] + [{**rest, name: array[:-1]}] * (name != "seen"):
            with pytest.raises(InputError, match="damaged"):
                PairModel.from_file(ModelFile(file.card, arrays))


@pytest.mark.parametrize(
    "change", [{"axes": 4}, {"components": 3}, {"projection": 2}, {"communities": 5}, {"x": 1}]
)
def test_a_file_whose_recipe_does_not_fit_its_arrays_is_refused(fitted, change):
    file = fitted.model.to_file()
    file.card["recipe"] |= change
    with pytest.raises(InputError, match="damaged"):
        PairModel.from_file(file)


def test_a_pssm_source_has_no_embeddings(world):
    assert not PairRecipe(profile="psiblast").embeddings
    with pytest.raises(ValidationError, match="has no embeddings"):
        PairRecipe(profile="search", embeddings=True)
    with pytest.raises(InputError, match="needs a language model"):
        PairRecipe().summarise(world.encodings)


def test_the_model_loads_no_heavy_library():
    # numba itself imports SciPy's top module, to check its version.
    heavy = {"sklearn", "scipy.sparse", "matplotlib", "onnx", "onnxruntime", "huggingface_hub"}
    code = f"import sys, rotome.proteins.screen; assert not sys.modules.keys() & {heavy}"
    subprocess.run([sys.executable, "-c", code], check=True)
