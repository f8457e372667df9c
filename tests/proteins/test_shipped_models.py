import json

import numpy as np
import pytest

from models.build import FOLDER
from rotome.errors import NotReadyError
from rotome.formats.upload import Upload
from rotome.model_file import ModelFile
from rotome.proteins.inputs import read_proteins
from rotome.proteins.model import PairModel
from rotome.proteins.recipe import PRESETS
from rotome.proteins.sources import open_source


@pytest.fixture(
    scope="module", params=["human", "human-large", "cross-species", "cross-species-large"]
)
def shipped(request):
    data = (FOLDER / f"{request.param}.safetensors").read_bytes()
    specification = json.loads((FOLDER / f"{request.param}.json").read_text())
    return PairModel.from_file(ModelFile.from_bytes(data)), specification


def test_a_shipped_model_is_the_one_that_its_specification_describes(shipped):
    model, specification = shipped
    assert model.recipe == PRESETS[specification["options"]["recipe"]]
    assert model.card["organisms"] == specification["card"]["organisms"]
    assert model.card["evaluation"]["beats_baseline"]


def test_todays_encoder_gives_what_a_shipped_model_was_trained_on(shipped):
    """Real proteins fall among its training proteins, and a homopolymer does not."""
    model, _ = shipped
    sequences = read_proteins(Upload.of(FOLDER.parent / "examples" / "proteins.fasta")).sequences
    try:
        encodings = list(open_source(model.recipe.profile).encode([*sequences, "W" * 60]))
    except NotReadyError as error:
        pytest.skip(error.detail)
    unusual = model.features.unusual(model.project(model.recipe.summarise(encodings)))
    assert np.mean(unusual[:-1]) < 0.4
    assert unusual[-1]
