import numpy as np
import pytest

from models.build import FOLDER, Specification, build
from rotome import load_model
from rotome.model_file import ModelFile


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_shipped_model_has_a_specification_and_carries_its_evaluation(path):
    specification = Specification.model_validate_json(path.with_suffix(".json").read_text())
    card = ModelFile.from_bytes(path.read_bytes()).card
    assert card["description"] == specification.card["description"]
    assert {"protocol", "metrics", "baseline", "verdict"} <= set(card["evaluation"])


def test_held_out_rows_are_scored_by_a_fit_that_never_saw_them(benchmark_data):
    data = "expression/srbct"
    held_out = {"data": data, "splits": ["test"], "fit": {"data": data, "splits": ["train"]}}
    card = build(
        Specification(data=data, held_out=[held_out], card={"training_data": {"source": "Khan"}})
    ).card
    assert (card["training_data"]["samples"], card["training_data"]["source"]) == (83, "Khan")
    (scored,) = card["held_out"]
    assert scored["seen_in_training"] == 0
    assert scored["metrics"]["accuracy"] > scored["baseline"]["accuracy"]


@pytest.mark.parametrize("name", ["human", "human-large"])
def test_the_histogram_on_a_card_is_on_the_scale_of_the_models_own_calibration(name):
    model = load_model(name)
    histogram, calibration = model.card["evaluation"]["score_distribution"], model.calibration
    negatives = np.array(histogram["non_interacting"])
    stated = calibration.false_positive_rate([calibration.score_at(histogram["edges"][35])])
    assert stated[0] == pytest.approx(negatives[35:].sum() / negatives.sum(), rel=0.01)
