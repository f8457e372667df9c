import numpy as np
import pytest

from rotome.errors import InputError, TooLargeError
from rotome.evaluation.options import EvaluateOptions, TrainOptions
from rotome.evaluation.plan import Plan
from rotome.expression.recipe import PRESETS
from tests.evaluation.simulated import network, pairs_of, samples


def plan(data, **options):
    return Plan(data, EvaluateOptions(**options))


def test_the_default_protocols_cannot_leak():
    assert plan(samples()).protocol.name == "k-fold"
    made = plan(network())
    assert made.protocol.name == "both-unseen"
    for fold in made.folds:
        assert not set(made.rows.ends[fold.test].flat) & set(made.rows.ends[fold.train].flat)


def test_repeats_and_contradictions_are_found_by_sequence():
    base = network()
    ends = base.table.select("first", "second").to_numpy()
    twin = len(base.proteins.names)
    sequences = [*base.proteins.sequences, base.proteins.sequences[ends[0, 0]]]
    extra = [[ends[0, 1], twin], ends[1, ::-1], ends[2]]
    rows = plan(pairs_of([*ends, *extra], [*base.table["label"], 1, 1, 0], sequences)).rows
    assert (rows.summary["repeated_pairs"], rows.summary["contradictory_pairs"]) == (2, 1)
    assert len(rows.labels) == len(ends) - 1
    assert twin not in rows.ends
    assert f"P{ends[2, 0]} with P{ends[2, 1]}" in rows.notes[1]


def test_interactions_alone_get_negatives_with_the_same_degrees():
    ends = network().table.select("first", "second").to_numpy()[:600]
    rows = plan(pairs_of(ends, [1] * 600)).rows
    degrees = [np.bincount(rows.ends[rows.labels == label].ravel()) for label in (0, 1)]
    assert rows.summary["sampled_negatives"] == 600
    assert (degrees[0] == degrees[1]).all()


def test_sampled_negatives_stay_on_their_side_of_a_given_split():
    ends = network().table.select("first", "second").to_numpy()[:600]
    split = ["train"] * 600 + ["test"] * 600
    made = plan(pairs_of([*ends, *ends + 150], [1] * 1200, split=split), protocol="split")
    assert made.rows.ends[made.folds[0].train].max() < 150
    assert made.rows.ends[made.folds[0].test].min() >= 150
    assert made.rows.labels[made.folds[0].test].mean() == 0.5


def test_a_patients_samples_and_copies_stay_together_unasked():
    data = samples(Patient_ID=[f"p{i // 2}" for i in range(40)])
    data.values[2] = data.values[0]
    made = plan(data)
    assert made.protocol.name == "groups"
    for fold in made.folds:
        assert len({0, 1, 2, 3} & set(fold.test)) in (0, 4)
        assert not set(fold.test // 2) & set(fold.train // 2)


@pytest.mark.parametrize(
    ("names", "asked", "positive"),
    [
        ("ab", None, "b"),
        ("ab", "a", "a"),
        (("tumour", "Normal"), None, "tumour"),
        ("10", None, "1"),
    ],
)
def test_the_positive_class_is_the_smaller_unless_that_is_a_control(names, asked, positive):
    rows = plan(samples(names=names), positive_class=asked).rows
    assert rows.classes[rows.positive] == positive


def test_compared_recipes_change_only_what_they_name():
    changes = {"name": "wide", "classifier": {"group_size": 5}}
    asked = ["tree", "MRMR", changes, "svm", "default", {"classifier": {"method": "bagging"}}]
    tree, mrmr, wide, svm, default, bagging = plan(
        samples(), recipe="paper", recipes=asked
    ).candidates
    paper = PRESETS["paper"]
    assert (tree.recipe.selector, tree.recipe.classifier.method) == (paper.selector, "tree")
    assert (mrmr.recipe.selector.method, mrmr.recipe.classifier) == ("mrmr", paper.classifier)
    assert wide.recipe.classifier == paper.classifier.model_copy(update={"group_size": 5})
    assert svm.described()["classifier"] == {"method": "svm"}
    assert default.recipe == PRESETS["default"]
    assert bagging.recipe.classifier.members == 100


def test_recipes_that_summarise_alike_share_their_summaries():
    made = plan(network(), recipe={"profile": "search"}, recipes=["tree", "svm", "dct"])
    assert [(r.descriptor, r.embeddings) for r in made.pair_recipes] == [
        ("2dpca", False),
        ("dct", False),
    ]


STAR = [[0, i] for i in range(1, 41)]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (samples(), {"protocol": "both-unseen"}, "not for expression"),
        (samples(), {"protocol": "split"}, "column called split"),
        (samples(batch=["x"] * 40), {"groups": "site"}, r'"site".*\(batch\)'),
        (samples(batch=["x"] * 40), {"groups": "batch"}, "one group"),
        (samples(split=["train"] * 25 + ["test"] * 15), {"protocol": "split"}, "class b"),
        (samples(), {"positive_class": "c"}, "classes are a, b"),
        (samples(), {"recipe": "best"}, 'no recipe "best".*paper'),
        (samples(), {"recipe": {"preset": ["paper"]}}, "A preset"),
        (samples(), {"recipe": {"classifier": {"trees": 3}}}, "classifier.trees"),
        (samples(), {"recipe": {"classifier": {"method": []}}}, "classifier.method"),
        (samples((40,)), {}, "one class"),
        (samples((39, 1)), {}, "only one sample"),
        (network(), {"protocol": "bootstrap"}, "not for pairs"),
        (network(), {"groups": "species"}, "clusters"),
        (pairs_of(STAR, [0] * 40), {}, "No pair is labelled"),
        (pairs_of(STAR, [1] * 40), {}, "share one protein"),
        (pairs_of(STAR, [0, 1] * 20), {}, 'protocol "random"'),
        (pairs_of([[0, 0]], [1]), {}, "too few negatives"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        plan(data, **options)


def test_an_svm_cannot_be_trained():
    with pytest.raises(InputError, match="only for comparison"):
        Plan(samples(), TrainOptions(recipe="svm"))


def test_too_many_fits_are_refused():
    with pytest.raises(TooLargeError, match="fit 8,000 models"):
        plan(samples(), folds=40, repeats=100, recipes=["tree", "bagging"])
