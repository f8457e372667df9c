import json
import random

import pytest

from rotome.evaluation.library import evaluate
from rotome.expression.inputs import read_labelled
from rotome.formats.upload import Upload
from tests.app import made_up

TABLE = made_up.expression_table()
FIXED = {"accuracy", "sensitivity", "precision", "mcc", "auroc"}


def partners(count=60):
    """Proteins rich in lysine or in leucine, and pairs that interact within their kind."""
    rich = ("KKKKRE", "LLLLIV")
    proteins = {
        name: sequence + rich[number % 2] * 5
        for number, (name, sequence) in enumerate(made_up.proteins(count, 30).items())
    }
    listed = made_up.pairs(proteins, 700)
    return proteins, [
        p | {"label": int(int(p["a"][1:]) % 2 == int(p["b"][1:]) % 2)} for p in listed
    ]


def test_a_table_alone_gives_a_report_with_plots_and_a_page(site):
    job = site.succeeded("/evaluate", files={"expression": TABLE})
    report = job["result"]
    assert (report["protocol"], report["positive_class"]) == ("k-fold", "tumor")
    assert set(report["metrics"]) & set(report["baseline"]) >= FIXED | {"spread", "folds"}
    assert report["metrics"]["accuracy"] > 0.9 > 0.6 > report["baseline"]["accuracy"]
    assert site.client.get(report["plots"]["roc"]).headers["content-type"] == "image/svg+xml"
    assert site.client.get(report["plots"]["genes"] + ".png").content.startswith(b"\x89PNG")
    page = site.client.get(f"/jobs/{job['id']}/result?format=html")
    assert page.text.count("<img") == len(report["plots"])


def test_workers_and_one_process_give_the_same_comparison(site):
    table = made_up.expression_table().replace("normal", "tumor", 3)
    asked = {"recipe": "paper", "protocol": "bootstrap", "resamples": 12, "seed": 3}
    recipes = ["rotboost-pca", "tree", {"name": "few", "classifier": {"n_estimators": 3}}]
    fields = asked | {"recipes": json.dumps(recipes)}
    report = site.result("/evaluate", data=fields, files={"expression": table})
    samples = read_labelled(Upload("table", table.encode()))
    assert report["comparison"] == evaluate(samples, recipes=recipes, **asked).report["comparison"]


def test_shuffled_labels_do_not_beat_the_baseline(site):
    header, *rows = (line.split(",") for line in made_up.expression_table(60).splitlines())
    labels = random.Random(0).sample([row[1] for row in rows], len(rows))
    rows = [[row[0], label, *row[2:]] for row, label in zip(rows, labels, strict=True)]
    table = "\n".join(map(",".join, [header, *rows]))
    report = site.result("/evaluate", data={"repeats": 1}, files={"expression": table})
    assert not report["beats_baseline"]
    assert report["verdict"].startswith("The model does not")


def test_interactions_alone_train_a_model_that_knows_its_training_proteins(site):
    proteins, pairs = partners()
    positives = made_up.pair_list(pair for pair in pairs if pair["label"])
    files = {"proteins": made_up.fasta(proteins), "pairs": positives}
    report = site.result("/train", data={"name": "partners", "repeats": 2}, files=files)
    assert report["protocol"] == "both-unseen" and report["beats_baseline"]
    assert report["data"]["sampled_negatives"] > 0 < report["data"]["repeated_pairs"]
    assert site.client.get("/models/partners").json()["evaluation"]["verdict"] == report["verdict"]

    tested = site.result(
        "/evaluate", json={"model": "partners", "proteins": proteins, "pairs": pairs}
    )
    assert tested["metrics"]["auroc"] > 0.8
    assert tested["seen_in_training"] == tested["data"]["pairs"]
    assert "overstates" in tested["verdict"]
    site.client.delete("/models/partners")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"protocol": "both-unseen"}, "not for expression"),
        ({"groups": "patient"}, 'no annotation "patient"'),
        ({"recipe": "best"}, "paper"),
        ({"recipe": '{"classifier": {"n_estimators": 0}}'}, "classifier.n_estimators"),
        ({"folds": 1}, "folds"),
        ({"model": "leukemia"}, "genes"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_at_submission(site, fields, cause):
    assert cause in site.refused("/evaluate", data=fields, files={"expression": TABLE})
