from itertools import combinations

from tests.app import made_up

PROTEINS = made_up.proteins(12, seed=20)


def test_a_screen_gives_the_best_of_what_predict_gives(site):
    pairs = [{"a": a, "b": b} for a, b in combinations(PROTEINS, 2)]
    listed = site.result("/predict", json={"proteins": PROTEINS, "pairs": pairs})["items"]
    listed.sort(key=lambda item: -item["probability"])
    job = site.succeeded("/screen", json={"proteins": PROTEINS, "top": 5})
    assert job["result"]["items"] == listed[:5]
    assert job["result"]["pairs_scored"] == 66
    assert 0 <= job["result"]["expected_by_chance"] <= 5
    edges = site.client.get(f"/jobs/{job['id']}/result?format=sif").text
    assert edges.splitlines() == [f"{item['a']}\tpp\t{item['b']}" for item in listed[:5]]

    least = listed[20]["probability"]
    over = site.result("/screen", json={"proteins": PROTEINS, "min_probability": least})
    assert over["items"] == [item for item in listed if item["probability"] >= least]


def test_baits_are_ranked_against_uploaded_targets(site):
    baits = {f"bait{name}": text for name, text in made_up.proteins(2, seed=21).items()}
    files = {"proteins": made_up.fasta(baits), "targets": made_up.fasta(PROTEINS)}
    items = site.result("/screen", files=files, data={"top_per_protein": 3})["items"]
    assert sorted(item["a"] for item in items) == ["baitP0"] * 3 + ["baitP1"] * 3


def test_a_screen_without_hits_still_downloads_with_its_columns(site):
    job = site.succeeded("/screen", json={"proteins": PROTEINS, "min_probability": 1})
    assert (job["result"]["items"], job["result"]["total"]) == ([], 0)
    assert site.client.get(f"/jobs/{job['id']}/result?format=csv").text.startswith(
        "a,b,probability"
    )


def test_a_screen_too_large_to_store_is_refused_with_the_way_to_narrow_it(site):
    request = {"proteins": made_up.proteins(4000), "min_probability": 0}
    assert "`top`" in site.refused("/screen", 413, json=request)
