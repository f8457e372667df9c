import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rotome.errors import InputError
from rotome.evaluation.library import evaluate, train
from rotome.evaluation.options import EvaluateOptions, TrainOptions
from rotome.evaluation.plan import Plan
from rotome.evaluation.stored import assess
from rotome.evaluation.study import Study
from rotome.expression.model import ExpressionModel
from rotome.model_file import ModelFile
from rotome.proteins.model import PairModel
from tests.evaluation.simulated import (
    QUICK,
    QUICK_PAIRS,
    network,
    pairs_of,
    run,
    samples,
    summaries,
)

FIXED = ("accuracy", "sensitivity", "precision", "mcc", "auroc")


def shuffled(data, seed):
    return replace(data, labels=np.random.default_rng(seed).permutation(data.labels).tolist())


def test_shuffled_samples_score_chance_by_default():
    sets = [shuffled(samples((20, 20), genes=600), seed) for seed in range(20)]
    reports = [train(data).report for data in sets]
    assert np.mean([r["metrics"]["auroc"] for r in reports]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([r["metrics"]["accuracy"] for r in reports]) == pytest.approx(0.5, abs=0.06)
    assert sum(report["beats_baseline"] for report in reports) <= 1


def test_shuffled_samples_score_chance_by_the_bootstrap():
    sets = [shuffled(samples((20, 20), genes=600), seed) for seed in range(6)]
    reports = [evaluate(s, protocol="bootstrap", resamples=8, recipe=QUICK).report for s in sets]
    assert np.mean([r["metrics"]["accuracy"] for r in reports]) == pytest.approx(0.5, abs=0.08)
    assert not any(report["beats_baseline"] for report in reports)


def test_shuffled_pairs_score_chance_by_default():
    data = network(n_pairs=2500)
    data.table = data.table.with_columns(data.table["label"].shuffle(seed=0))
    report = run(data, EvaluateOptions()).report
    assert report["metrics"]["auroc"] == pytest.approx(0.5, abs=0.08)
    assert not report["beats_baseline"]


def test_remembering_proteins_scores_on_random_folds_but_never_beats_the_baseline():
    ends = network(n_pairs=2500).table.select("first", "second").to_numpy()
    data = pairs_of(ends, (ends < 45).any(axis=1))
    random, unseen = (
        run(data, EvaluateOptions(protocol=name, recipe=QUICK_PAIRS), signal=0).report
        for name in ("random", "both-unseen")
    )
    assert 0.7 < random["metrics"]["auroc"] < random["baseline"]["auroc"]
    assert unseen["metrics"]["auroc"] == pytest.approx(0.5, abs=0.12)
    assert unseen["baseline"]["auroc"] == 0.5
    assert not random["beats_baseline"] and not unseen["beats_baseline"]
    assert "overstate" in " ".join(random["notes"])
    assert "well-connected" in " ".join(unseen["notes"])


def test_patient_effects_do_not_pass_for_skill():
    people = shuffled(samples((12, 12), shift=0), 0)
    noise = np.random.default_rng(1).normal(0, 0.2, (72, 120)).astype(np.float32)
    data = replace(
        people,
        ids=[f"s{i}" for i in range(72)],
        values=people.values.repeat(3, axis=0) + noise,
        labels=np.repeat(people.labels, 3).tolist(),
    )
    assert evaluate(data, recipe=QUICK, repeats=1).report["beats_baseline"]
    data.annotations = {"patient": np.repeat(people.ids, 3).tolist()}
    assert not evaluate(data, recipe=QUICK, repeats=1).report["beats_baseline"]


@pytest.mark.parametrize("sizes", [(25, 15), (15, 15, 10)])
@pytest.mark.parametrize("protocol", ["k-fold", "bootstrap", "split"])
def test_real_signal_beats_the_largest_class(sizes, protocol):
    data = samples(sizes, shift=3, split=["Train", "test"] * 20)
    outcome = evaluate(data, protocol=protocol, recipe=QUICK, repeats=1, resamples=6)
    report = json.loads(json.dumps(outcome.data, allow_nan=False))["report"]
    assert report["protocol"] == protocol
    assert report["beats_baseline"] and report["verdict"].startswith("The model beats")
    assert all(report["metrics"][name] > 0.75 for name in FIXED)
    assert report["baseline"]["accuracy"] == pytest.approx(sizes[0] / 40, abs=0.08)
    assert report["positive_class"] == ("b" if len(sizes) == 2 else None)
    assert int(report["selected_genes"][0]["gene"][1:]) < 5 * len(sizes)


def test_tasks_give_the_same_result_in_any_order_from_separate_studies():
    data, options = network(), TrainOptions(recipe=QUICK_PAIRS, repeats=1)

    def study():
        plan = Plan(data, options)
        return Study(plan, [summaries(plan.pair_recipes[0], data)])

    apart = {task: study().run(task, threads=2) for task in reversed(range(study().plan.tasks))}
    outcome = study().finish([apart[task] for task in sorted(apart)])
    assert outcome.model.to_bytes() == run(data, options).model.to_bytes()


def test_a_folds_labels_do_not_reach_its_own_calibration():
    study = Study(Plan(samples(shift=1), EvaluateOptions(recipe=QUICK, repeats=2)))
    results = [study.run(task) for task in range(study.plan.tasks)]
    before = study.finish(results).report["metrics"]["folds"][0]["accuracy"]
    study.rows.labels[study.folds[0].test] ^= 1
    after = study.finish(results).report["metrics"]["folds"][0]["accuracy"]
    assert after == pytest.approx(1 - before)


def test_recipes_are_compared_on_the_same_folds():
    worse = {"name": "one gene", "selector": {"n_genes": 1}, "classifier": "tree"}
    asked = [{"name": "forest"}, {"name": "same"}, worse, "svm", "adaboost"]
    report = evaluate(samples((30, 30), 1.5), recipe=QUICK, recipes=asked, repeats=2).report
    _, same, one, svm, adaboost = report["comparison"]["recipes"]
    assert same["metrics"] == report["metrics"]
    assert same["first_against_it"]["accuracy"]["paired_t"]["result"] == "tie"
    tests = one["first_against_it"]["accuracy"]
    assert tests["paired_t"]["result"] == "win"
    assert tests["paired_t"]["p_value"] < tests["corrected"]["p_value"]
    assert svm["metrics"]["accuracy"] > 0.85
    assert "kappa_error" in adaboost and "kappa_error" not in one
    assert sum(report["comparison"]["win_tie_loss"]["accuracy"]["corrected"].values()) == 4


def test_folds_without_a_gene_predict_the_class_shares_and_are_counted():
    report = evaluate(samples((30, 10), shift=0, genes=10), recipe="paper", repeats=1).report
    assert report["folds_without_genes"] > 0
    assert "selected no gene" in report["notes"][-1]


def test_seven_samples_train_and_the_card_says_they_are_too_few():
    file = train(samples((4, 3), shift=6, genes=40)).model
    assert "too few samples to evaluate" in file.card["evaluation"]["verdict"]
    fresh = samples((4, 3), shift=6, genes=40, seed=1)
    labels = ExpressionModel.from_file(file).predict(fresh, guards=False)["label"]
    assert labels.to_list() == fresh.labels


def test_a_model_trained_on_noise_does_not_sound_sure():
    model = ExpressionModel.from_file(train(samples((45, 15), shift=0), recipe=QUICK).model)
    sure = model.predict(samples((45, 15), shift=0, seed=1))["probabilities"].struct.field("a")
    assert 0.5 < sure.min() <= sure.max() < 0.9


def test_a_stored_model_recognises_its_training_samples():
    data = samples(split=["train", "test"] * 20)
    file = ModelFile.from_bytes(train(data, recipe=QUICK, protocol="split").model.to_bytes())
    assert file.card["training_data"]["samples"] == 20
    held_out = evaluate(data, model=file, protocol="split").report
    assert held_out["seen_in_training"] == 0
    assert held_out["metrics"] == file.card["evaluation"]["metrics"]
    reordered = replace(data, genes=data.genes[::-1], values=data.values[:, ::-1])
    assert "But 20 of the 40 samples" in evaluate(reordered, model=file).report["verdict"]
    with pytest.raises(InputError, match="labels x, but the model's classes are a, b"):
        evaluate(samples(names="ax"), model=file)
    with pytest.raises(InputError, match="recipe cannot apply"):
        evaluate(data, model=file, recipe="paper")
    with pytest.raises(InputError, match="not for pairs"):
        evaluate(network(), model=file)


def test_a_trained_pair_model_keeps_its_false_positive_rate_on_new_proteins():
    data = network(300, 4000)
    file = run(data, TrainOptions(recipe={"profile": "search"}), signal=0.3).model
    recipe, fresh = PairModel.from_file(file).recipe, network(300, 4000, seed=1)
    report = assess(file, fresh, EvaluateOptions(), summaries(recipe, fresh, 0.3, seed=1)).report
    assert report["beats_baseline"] and report["seen_in_training"] == 0
    assert report["calls"][1]["false_positive_rate"] < 0.09
    again = assess(file, data, EvaluateOptions(), summaries(recipe, data, 0.3)).report
    assert again["seen_in_training"] == 4000
    assert again["baseline"]["auroc"] > 0.6


@pytest.mark.skipif(not shutil.which("mmseqs"), reason="MMseqs2 is not installed")
def test_homologues_are_held_out_together():
    data = network(90, 800)
    parents = ["".join(data.proteins.sequences[i::30]) for i in range(30)]
    data.proteins.sequences = [parents[i % 30] + "ACD"[i // 30] * 3 for i in range(90)]
    plan = Plan(data, EvaluateOptions(protocol="clusters", recipe=QUICK_PAIRS))
    study = Study(plan, [summaries(plan.pair_recipes[0], data)], plan.cluster())
    for fold in study.folds:
        families = plan.rows.ends % 30
        assert not set(families[fold.test].flat) & set(families[fold.train].flat)
    assert study.finish([study.run(task) for task in range(plan.tasks)]).report["beats_baseline"]


def test_progress_rises_to_one_and_can_cancel():
    seen = []
    train(samples(), recipe=QUICK, progress=seen.append)
    assert np.diff(seen).min() > -1e-9 and seen[-1] == pytest.approx(1)

    def cancel(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(samples(), progress=cancel)
