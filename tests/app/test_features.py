import io

import numpy as np
import polars as pl

from tests.app import made_up


def test_a_profile_has_a_row_a_residue_and_its_descriptor_follows_from_it(site):
    proteins = made_up.proteins(3, 45)
    job = site.succeeded("/features", json={"proteins": proteins})
    assert [item["protein"] for item in job["result"]["items"]] == list(proteins)
    for item in job["result"]["items"]:
        profile = np.array(item["profile"])
        assert profile.shape == (45, 20)
        assert np.allclose(item["descriptor"], (profile.T @ profile / 45).ravel(), atol=1e-4)

    address = f"/jobs/{job['id']}"
    table = pl.read_parquet(io.BytesIO(site.client.get(f"{address}/result?format=parquet").content))
    assert np.allclose(table["profile"][2].to_list(), profile)
    assert pl.read_csv(site.client.get(f"{address}/result?format=csv").content).height == 3
    assert site.client.get(f"{address}/plots/P1.png").content.startswith(b"\x89PNG")
    assert site.client.get(f"{address}/plots/P9").status_code == 404
    assert site.client.get(f"{address}/result?format=pssm").status_code == 422


def test_2dpca_takes_its_axes_from_a_model(site):
    request = {"proteins": made_up.proteins(1)}
    by_name = site.result("/features", json=request | {"descriptor": "2dpca"})
    assert by_name == site.result("/features", json=request | {"model": "human"})
    assert len(by_name["items"][0]["descriptor"]) < 400
    assert "profile" in site.refused(
        "/features", json=request | {"model": "human", "profile": "search"}
    )


def test_the_genes_that_tell_the_classes_apart_are_selected(site):
    files = {"expression": made_up.expression_table()}
    result = site.result("/features", data={"recipe": "paper"}, files=files)
    assert result["items"][0]["gene"] in {f"g{gene}" for gene in range(5)}
