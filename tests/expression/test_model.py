import subprocess
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from rotome.errors import InputError
from rotome.evaluation.library import train
from rotome.expression.model import ExpressionModel
from rotome.expression.recipe import ExpressionRecipe, Normalisation, SelectorName
from rotome.expression.selectors.selection import NoGeneError
from rotome.expression.training_set import check_training_set
from rotome.model_file import ModelFile
from tests.expression.simulation import (
    probabilities,
    quick,
    simulate,
    with_genes,
    with_rows,
    with_values,
)

TRAINING, NEW = simulate(45, classes="abc"), simulate(12, seed=1, classes="abc")


@pytest.fixture(scope="module")
def model():
    return ExpressionModel.from_file(train(TRAINING, recipe=quick().model_dump()).model)


@pytest.mark.parametrize("normalisation", get_args(Normalisation))
@pytest.mark.parametrize("selector", get_args(SelectorName))
def test_every_recipe_learns_and_survives_its_file(selector, normalisation):
    fitted = ExpressionModel.fit(quick(selector=selector, normalisation=normalisation), TRAINING)
    loaded = ExpressionModel.from_file(ModelFile.from_bytes(fitted.to_file().to_bytes()))
    assert loaded.predict(NEW, explain=2).equals(fitted.predict(NEW, explain=2))
    assert (loaded.predict(NEW)["label"].to_numpy() == NEW.labels).sum() >= 10


def test_only_the_training_rows_shape_the_model():
    rows, spoiled = np.array([0, 0, *range(30)]), TRAINING.values.copy()
    spoiled[30:] = -1
    files = [
        ExpressionModel.fit(quick(), samples, rows).to_file().to_bytes()
        for samples in (TRAINING, with_values(TRAINING, spoiled))
    ]
    assert files[0] == files[1]


def test_a_class_may_be_absent_from_the_training_rows():
    rows = np.flatnonzero(np.array(TRAINING.labels) != "b")
    votes = ExpressionModel.fit(quick(), TRAINING, rows, guarded=False).votes(NEW.values)
    assert votes.shape == (12, 3) and set(votes.argmax(axis=1)) == {0, 2}


def test_a_sample_gets_the_same_result_alone(model):
    assert model.predict(with_rows(NEW, [5]), explain=3).equals(model.predict(NEW, explain=3)[5])


def test_gene_order_letter_case_and_extra_genes_change_nothing(model):
    shuffled = with_genes(NEW, np.random.default_rng(0).permutation(1000))
    changed = replace(
        shuffled,
        genes=[*map(str.upper, shuffled.genes), "extra"],
        values=np.pad(shuffled.values, [(0, 0), (0, 1)], constant_values=1e9),
    )
    assert model.predict(changed).equals(model.predict(NEW))


def test_the_genes_on_the_card_are_all_that_a_sample_needs(model):
    columns = [NEW.genes.index(gene) for gene in model.to_file().card["genes"]]
    assert len(columns) == 500
    assert model.predict(with_genes(NEW, columns)).equals(model.predict(NEW))


@pytest.mark.parametrize("n_genes", [100, 1000])
def test_library_size_is_neither_learned_nor_a_reason_to_refuse(n_genes):
    counts, new = (simulate(30, n_genes, seed, counts=True) for seed in (0, 1))
    deep = np.where(np.array(counts.labels) == "a", 8, 1)[:, None]
    fitted = ExpressionModel.fit(quick(), with_values(counts, counts.values * deep))
    result = fitted.predict(with_values(new, new.values * 16 * deep[::-1]))
    assert result["label"].to_list() == new.labels
    np.testing.assert_allclose(probabilities(result), probabilities(fitted.predict(new)))


def test_a_signal_that_raises_every_selected_gene_survives_ranking():
    def raised(seed):
        samples = simulate(30, 5000, seed)
        samples.values[:] = np.random.default_rng(seed).normal(8, 1, (30, 5000))
        samples.values[::2, :600] += 2
        return samples

    votes = ExpressionModel.fit(quick(), raised(0)).votes(raised(1).values)
    assert votes.argmax(axis=1).tolist() == [0, 1] * 15


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_empty_and_constant_genes_are_never_selected(preset):
    values = TRAINING.values[:, :300].copy()
    values[:, 0], values[:, 1], values[::2, 1], values[::7, 2:50] = np.nan, 7, np.nan, np.nan
    fitted = ExpressionModel.fit(
        quick(preset), with_values(with_genes(TRAINING, range(300)), values)
    )
    assert not {"Gene0", "Gene1"} & set(fitted.required_genes)
    assert fitted.predict(NEW)["label"].null_count() == 0


@pytest.mark.parametrize(("n_samples", "n_genes"), [(7, 1000), (7, 40), (20, 1)])
def test_small_tables_train_and_accept_new_samples(n_samples, n_genes):
    fitted = ExpressionModel.from_file(train(simulate(n_samples, n_genes)).model)
    new = simulate(20, n_genes, seed=1)
    assert (fitted.predict(new)["label"].to_numpy() == new.labels).mean() >= 0.9


def test_a_model_without_skill_does_not_sound_sure():
    noise = with_genes(simulate(60), range(40, 1000))
    fitted = ExpressionModel.from_file(train(noise, recipe=quick().model_dump()).model)
    assert probabilities(fitted.predict(simulate(30, seed=1))).max() < 0.75


def test_a_selector_that_finds_nothing_says_so():
    with pytest.raises(NoGeneError, match="FCBF found no gene"):
        ExpressionModel.fit(quick("paper"), with_genes(TRAINING, [500, 501]))


def test_explanations_show_the_genes_that_mark_the_class(model):
    result = model.predict(NEW, explain=4)
    for row, (label, genes) in enumerate(result.select("label", "genes").rows()):
        contributions = [gene["contribution"] for gene in genes]
        assert len(genes) == 4 and contributions == sorted(contributions, reverse=True)
        column, typical = NEW.genes.index(genes[0]["gene"]), genes[0]["typical"]
        assert column // 20 == "abc".index(label) and max(typical, key=typical.get) == label
        assert genes[0]["value"] == pytest.approx(NEW.values[row, column])
        members = np.array(TRAINING.labels) == label
        assert typical[label] == pytest.approx(np.median(TRAINING.values[members, column]))


def test_names_come_from_the_annotation_then_the_file_then_training():
    def named(text, count):
        return dict.fromkeys(TRAINING.genes[:count], text)

    fitted = ExpressionModel.fit(quick(), replace(TRAINING, descriptions=named("training", 3)))
    new = replace(NEW, descriptions=named("file", 2))
    genes = fitted.predict(new, explain=10**6, annotation=named("annotation", 1))["genes"][0]
    names = {gene["gene"]: gene["name"] for gene in genes}
    assert [names[f"Gene{g}"] for g in range(4)] == ["annotation", "file", "training", None]


@pytest.mark.parametrize("classes", [("^.*$", "*"), ("=1+1", "<b>x</b>")])
def test_any_text_may_name_a_class(classes):
    samples = simulate(classes=classes)
    first = ExpressionModel.fit(quick(), samples).predict(samples, explain=1).row(0, named=True)
    assert first["label"] == classes[0] and set(first["probabilities"]) == set(classes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": None}, "no labels"),
        ({"labels": ["a"] * 45}, "one class"),
        ({"labels": ["a", "b"] * 22 + ["B"]}, 'only one sample is in class "B"'),
        ({"values": np.ones((45, 1000), np.float32)}, "constant"),
        ({"values": np.vstack([TRAINING.values[1:], np.full(1000, np.nan)])}, '"s44" has no'),
        ({"values": TRAINING.values - 100}, "negative"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        check_training_set(replace(TRAINING, **changes), quick(normalisation="log-cpm"))


@pytest.mark.parametrize(
    "fields", [{"selector": "best"}, {"selector": {"n_genes": 10**6}}, {"genes": 5}, {"seed": -1}]
)
def test_a_recipe_out_of_bounds_is_refused(fields):
    with pytest.raises(ValidationError):
        ExpressionRecipe(**fields)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.data())
def test_a_damaged_file_is_refused_or_still_predicts(model, data):
    file = model.to_file()
    own = [name for name in file.arrays if not name.startswith("ensemble")]
    name = data.draw(st.sampled_from(own))
    array = file.arrays[name]
    changes = [array[:-1], array[None], -array, array * 0, array + 10**6, array.astype(np.int8)]
    file.arrays[name] = data.draw(st.sampled_from(changes))
    try:
        result = ExpressionModel.from_file(file).predict(NEW, explain=1)
    except InputError:
        return
    assert np.isfinite(probabilities(result.drop_nulls())).all()


@pytest.mark.parametrize(
    "changes", [{"classes": ["a"]}, {"classes": "abc"}, {"kind": "pairs"}, {"recipe": 3}]
)
def test_a_card_that_disagrees_with_its_arrays_is_refused(model, changes):
    file = model.to_file()
    with pytest.raises(InputError):
        ExpressionModel.from_file(replace(file, card=file.card | changes))


def test_the_model_does_not_import_scikit_learn():
    code = "import sys, rotome.expression.model; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
