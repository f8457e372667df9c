import hashlib

import numpy as np
import pytest

from rotome.model_file import ModelFile
from tests.app import made_up

TABLE = {"expression": made_up.expression_table()}


def labels(site, model):
    result = site.result("/predict", data={"model": model}, files=TABLE)
    return [item["label"] for item in result["items"]]


def test_every_shipped_card_gives_its_evaluation_beside_a_baseline(site):
    cards = [card for card in site.client.get("/models").json()["items"] if card["shipped"]]
    assert {"human", "leukemia"} <= {card["name"] for card in cards}
    for card in cards:
        assert {"protocol", "metrics", "baseline"} <= set(card["evaluation"])
        assert card["ready"] is (card["remedy"] is None)


def test_a_trained_model_is_used_at_once_and_never_replaced_by_accident(site):
    job = site.succeeded("/train", data={"name": "mine"}, files=TABLE)
    assert job["model_checksum"] == site.client.get("/models/mine").json()["checksum"]
    assert labels(site, "mine") == ["normal", "tumor"] * 12
    assert "overwrite" in site.refused("/train", 409, data={"name": "mine"}, files=TABLE)

    swapped = {"expression": TABLE["expression"].replace("normal", "zero")}
    site.succeeded("/train", data={"name": "mine", "overwrite": True}, files=swapped)
    assert labels(site, "mine") == ["zero", "tumor"] * 12
    assert site.client.delete("/models/mine").status_code == 204
    assert site.client.get("/models/mine").status_code == 404


def test_shipped_models_are_read_only(site):
    fields = {"name": "leukemia", "overwrite": True}
    assert "read-only" in site.refused("/train", 409, data=fields, files=TABLE)
    assert site.client.delete("/models/leukemia").status_code == 409
    file = site.client.get("/models/leukemia/file").content
    assert site.client.put("/models/leukemia?overwrite=true", content=file).status_code == 409


def test_an_exported_model_imports_and_scores_the_same(site):
    file = site.client.get("/models/human/file").content
    assert hashlib.sha256(file).hexdigest() == site.client.get("/models/human").json()["checksum"]
    assert site.client.put("/models/copy", content=file).status_code == 201
    assert site.client.put("/models/copy", content=file).status_code == 409
    assert site.client.put("/models/copy?overwrite=true", files={"file": file}).status_code == 201
    original, copy = (
        site.result("/predict", json=made_up.one_pair() | {"model": name})["items"]
        for name in ("human", "copy")
    )
    assert copy == original


@pytest.mark.parametrize("name", ["human", "leukemia"])
def test_a_model_file_with_wild_indices_or_missing_parts_is_refused(site, name):
    whole = site.client.get(f"/models/{name}/file").content
    file = ModelFile.from_bytes(whole)
    wild = {
        key: np.full_like(array, np.iinfo(array.dtype).max) if array.dtype.kind in "iu" else array
        for key, array in file.arrays.items()
    }
    damaged = [ModelFile(file.card, wild, file.names), ModelFile(file.card, {}), ModelFile({}, {})]
    for content in (b"", b"not a model", whole[:-100], *(file.to_bytes() for file in damaged)):
        response = site.client.put("/models/damaged", content=content)
        assert response.status_code == 422, response.text
