from pathlib import Path

import numpy as np
import pytest

from models.build import samples
from rotome.errors import InputError
from rotome.expression.inputs import read_samples, samples_from_records
from rotome.expression.model import ExpressionModel
from rotome.expression.recipe import PRESETS
from rotome.formats.upload import Upload
from rotome.model_file import ModelFile
from rotome.paths import packaged
from tests.expression.simulation import with_values

NAMES = ["colon", "cns", "leukemia", "breast", "lung", "lung5", "mll", "srbct"]


def file(name):
    return ModelFile.from_bytes((packaged("models") / f"{name}.safetensors").read_bytes())


@pytest.mark.parametrize("name", NAMES)
def test_a_card_says_what_the_model_takes_and_how_well_it_does(name):
    card = file(name).card
    metrics = card["evaluation"]["metrics"]
    low, high = metrics["interval"]["accuracy"]
    assert low <= metrics["accuracy"] <= high and card["evaluation"]["baseline"]["accuracy"] > 0
    assert card["platform"] and card["value_scale"] and card["genes"] and "chosen" in card["caveat"]
    assert card["recipe"] == PRESETS["default"].model_dump(mode="json")


def test_leukemia_labels_the_simulated_examples_and_its_typical_samples():
    model = ExpressionModel.from_file(file("leukemia"))
    upload = Upload.of(Path(__file__).parents[2] / "examples" / "simulated-samples.csv")
    result = model.predict(read_samples(upload, model.genes))
    assert [sample.split("-")[1] for sample in result["sample"]] == result["label"].to_list()
    assert result["notes"].list.len().sum() == 0
    typical = samples_from_records([{"values": model.typical_sample(c)} for c in model.classes])
    assert model.predict(typical)["label"].to_list() == model.classes


@pytest.mark.parametrize(("name", "least"), [("leukemia", 30), ("mll", 14), ("srbct", 19)])
def test_the_published_test_samples_are_labelled(benchmark_data, name, least):
    test = samples(f"expression/{name}", ["test"])
    labels = ExpressionModel.from_file(file(name)).predict(test)["label"]
    assert labels.null_count() == 0 and (labels.to_numpy() == test.labels).sum() >= least


@pytest.mark.parametrize("name", NAMES)
def test_a_model_takes_its_own_set_but_not_logged_or_z_scored(benchmark_data, name):
    model, own = ExpressionModel.from_file(file(name)), samples(f"expression/{name}")
    assert model.predict(own)["label"].null_count() <= len(own.ids) / 100
    values = np.nan_to_num(own.values)
    logs = np.log2(np.maximum(values, 0) + 1)
    for wrong in (logs, (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)):
        with pytest.raises(InputError, match="not the kind of data"):
            model.admit(with_values(own, wrong))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("leukemia", "cns"),
        ("cns", "leukemia"),
        ("mll", "lung"),
        ("lung", "mll"),
        ("colon", "srbct"),
    ],
)
def test_another_study_is_refused(benchmark_data, name, other):
    with pytest.raises(InputError):
        ExpressionModel.from_file(file(name)).admit(samples(f"expression/{other}"))
