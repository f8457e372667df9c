import gzip
import io

import polars as pl
import pytest

from tests.app import made_up
from tests.app.made_up import EXAMPLES


def probabilities(result):
    return [item["probability"] for item in result["items"]]


def test_a_job_is_accepted_polled_and_read(site):
    response = site.client.post("/predict", json=made_up.one_pair())
    assert response.status_code == 202
    job = site.ended(response.json()["id"])
    assert response.headers["location"] == f"/jobs/{job['id']}"
    assert (job["kind"], job["status"], job["progress"]) == ("predict", "succeeded", 1)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert job["model_checksum"] == site.client.get("/models/human").json()["checksum"]
    result = site.client.get(f"/jobs/{job['id']}/result").json()
    assert result == job["result"]
    assert (result["total"], result["next"]) == (1, None)
    (item,) = result["items"]
    assert list(item) == ["a", "b", "probability", "interacts", "false_positive_rate", "notes"]
    assert 0 < item["probability"] < 1
    assert item["interacts"] == (item["false_positive_rate"] <= 0.05)


def test_swapping_batching_and_caching_keep_the_probability(site, make_site):
    proteins = made_up.proteins(30, 700, seed=1)
    pairs = [{"a": "P0", "b": "P1"}, {"a": "P1", "b": "P0"}, *made_up.pairs(proteins, 100)]
    batch = probabilities(site.result("/predict", json={"proteins": proteins, "pairs": pairs}))
    assert len(set(batch)) > 10
    alone = {"pairs": [{"a": proteins["P1"], "b": proteins["P0"]}]}
    assert probabilities(site.result("/predict", json=alone)) == batch[:1] == batch[1:2]
    with make_site(workers=1) as cold:
        assert probabilities(cold.result("/predict", json=alone)) == batch[:1]


def test_files_give_what_json_gives(site):
    proteins = made_up.proteins(5)
    pairs = made_up.pairs(proteins, 8)
    expected = site.result("/predict", json={"proteins": proteins, "pairs": pairs})["items"]
    texts = {"proteins": made_up.fasta(proteins), "pairs": made_up.pair_list(pairs)}
    gzipped = {name: (f"{name}.gz", gzip.compress(text.encode())) for name, text in texts.items()}
    pasted = {name: (None, text) for name, text in texts.items()}
    for request in ({"files": gzipped}, {"files": pasted}, {"json": texts}):
        assert site.result("/predict", **request)["items"] == expected


def test_the_threshold_is_on_the_false_positive_rate(site):
    for limit, expected in ((0, False), (1, True)):
        result = site.result(
            "/predict", json=made_up.one_pair() | {"max_false_positive_rate": limit}
        )
        assert result["items"][0]["interacts"] is expected


def test_many_pairs_are_paged_and_streamed_in_input_order(site):
    proteins = made_up.proteins(40)
    pairs = made_up.pairs(proteins, 110_500)
    files = {"proteins": made_up.fasta(proteins), "pairs": made_up.pair_list(pairs)}
    job = site.succeeded("/predict", files=files)
    address = f"/jobs/{job['id']}/result"
    assert (len(job["result"]["items"]), job["result"]["total"]) == (1000, len(pairs))
    assert site.client.get(job["result"]["next"]).json()["items"][0].items() >= pairs[1000].items()

    table = pl.read_parquet(
        io.BytesIO(site.client.get(address, params={"format": "parquet"}).content)
    )
    assert table.select("a", "b").to_dicts() == pairs
    for format, separator in (("csv", ","), ("tsv", "\t")):
        content = site.client.get(address, params={"format": format}).content
        text = pl.read_csv(content, separator=separator)
        assert text.columns == table.columns
        assert text["probability"].equals(table["probability"])
    for offset, rows, more in ((49_500, 1000, True), (110_000, 500, False), (200_000, 0, False)):
        page = site.client.get(address, params={"offset": offset}).json()
        assert page["items"] == table.slice(offset, rows).to_dicts()
        assert bool(page["next"]) is more


def test_bad_records_are_all_named_or_skipped_on_request(site):
    proteins = made_up.proteins(3) | {"dna": "ACGT" * 20, "symbol": "MAPT"}
    request = {"proteins": proteins, "pairs": [{"a": "P0", "b": b} for b in ("P1", "dna", "P2")]}
    detail = site.refused("/predict", json=request)
    assert '"dna"' in detail
    assert '"symbol"' in detail
    result = site.result("/predict", json=request | {"on_invalid": "skip"})
    assert [item["b"] for item in result["items"]] == ["P1", "P2"]
    assert len(result["skipped"]) == 3


def test_users_text_stays_text_in_a_spreadsheet(site):
    a, b = made_up.proteins(2).values()
    request = {"proteins": {"=1+1": a, "é<b>": b}, "pairs": [{"a": "=1+1", "b": "é<b>"}]}
    job = site.succeeded("/predict", json=request)
    assert job["result"]["items"][0]["a"] == "=1+1"
    assert "\n'=1+1,é<b>," in site.client.get(f"/jobs/{job['id']}/result?format=csv").text


SEQUENCE = made_up.proteins(1)["P0"]
PAIRS = [{"a": SEQUENCE, "b": SEQUENCE}]


@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        ({"json": {}}, 422, '"pairs"'),
        ({"json": []}, 422, "JSON object"),
        ({"content": b"{"}, 422, "not valid JSON"),
        ({"content": b"\xff\xfe\xfd"}, 422, "not valid JSON"),
        ({"content": b"[" * 100_000}, 422, "nested too deeply"),
        ({"content": b'{"proteins": {"x": "AA", "x": "CC"}}'}, 422, "'x' is given twice"),
        ({"content": b'{"pairs": [{"a": "\\ud800", "b": "x"}]}'}, 422, "not valid JSON"),
        ({"json": {"pairs": [{"a": SEQUENCE, "b": "\0"}]}}, 422, "pairs[0]"),
        ({"json": {"pairs": []}}, 422, "no pairs"),
        ({"json": {"pairs": [{"a": SEQUENCE}]}}, 422, "pairs[0].b"),
        ({"json": {"pairs": [{"a": SEQUENCE, "b": "TP53"}]}}, 422, "TP53"),
        ({"json": {"pairs": PAIRS, "modle": "human"}}, 422, "modle: there is no such field"),
        ({"json": {"pairs": PAIRS, "model": "nothing"}}, 404, "human"),
        ({"json": {"pairs": PAIRS, "model": "../human"}}, 422, "model"),
        ({"json": {"pairs": PAIRS, "model": "leukemia"}}, 422, "is for expression samples"),
        ({"json": {"pairs": PAIRS, "samples": [{"values": {}}]}}, 422, "only one of"),
        ({"json": {"proteins": {"x": SEQUENCE}}}, 422, "/screen"),
        ({"json": {"proteins": {"x": SEQUENCE}, "pairs": [{"a": "x", "b": "y"}]}}, 422, '"y"'),
        ({"json": {"samples": [{"values": {"g": 1}}]}}, 422, '"model"'),
        ({"json": {"model": "leukemia", "samples": [{"values": {"g": 1}}]}}, 422, "genes"),
        ({"json": {"model": "leukemia", "samples": [{"values": {"g": "high"}}]}}, 422, "high"),
        ({"files": {"proteins": ("x.fa", b"\0\1\2"), "pairs": "a\tb"}}, 422, "x.fa"),
        ({"files": {"proteins": ("p.tsv", "x\ty"), "pairs": f">x\n{SEQUENCE}"}}, 422, "p.tsv"),
        ({"files": [("pairs", "a\tb"), ("pairs", "c\td")]}, 422, "given 2 times"),
        ({"files": {"model": "human", "pairs": "a\tb"}}, 422, "model"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "boundary"),
    ],
)
def test_bad_input_is_refused_with_its_cause(site, sent, status, cause):
    assert cause in site.refused("/predict", status, **sent)


def test_the_example_files_are_scored(site):
    files = {"proteins": "proteins.fasta", "pairs": "pairs.tsv"}
    result = site.result(
        "/predict", files={f: (EXAMPLES / n).read_bytes() for f, n in files.items()}
    )
    assert result["total"] == 6


def test_a_sample_gets_the_same_probabilities_as_json_or_in_a_file(site):
    file = EXAMPLES / "simulated-samples.csv"
    fields = {"model": "leukemia", "explain": 3}
    items = site.result("/predict", data=fields, files={"expression": file.read_bytes()})["items"]
    assert {item["label"] for item in items} == {"ALL", "AML"}
    for item in items:
        assert sum(item["probabilities"].values()) == pytest.approx(1)
        assert len(item["genes"]) == 3
    table = pl.read_csv(file)
    values = dict(table.select(pl.nth(0), items[0]["sample"]).iter_rows())
    sample = {"id": items[0]["sample"], "values": values}
    assert site.result("/predict", json=fields | {"samples": [sample]})["items"] == items[:1]


def test_leukemia_labels_its_test_samples_and_refuses_them_as_logs(site, benchmark_data):
    table = pl.read_csv(benchmark_data / "expression/leukemia.csv.gz").filter(split="test")
    given, fields = table.drop("class", "split"), {"model": "leukemia"}
    items = site.result("/predict", data=fields, files={"expression": given.write_csv()})["items"]
    assert sum(i["label"] == known for i, known in zip(items, table["class"], strict=True)) >= 30
    logs = given.with_columns(pl.exclude("sample").clip(1).log(2)).write_csv()
    assert "log" in site.refused("/predict", data=fields, files={"expression": logs})


def test_without_a_network_proteins_are_refused_and_expression_works(make_site):
    from tests.sites import eventually, free_port

    offline = make_site(weights_dir="", workers=1)
    offline.env["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
    with offline:
        eventually(lambda: not offline.client.get("/models/human").json()["ready"])
        assert "no network" in offline.refused("/predict", 409, json=made_up.one_pair())
        assert "fetch --large" in offline.client.get("/models/human-large").json()["remedy"]
        files = {"expression": (EXAMPLES / "simulated-samples.csv").read_bytes()}
        assert offline.result("/predict", data={"model": "leukemia"}, files=files)["total"] > 0


def test_the_large_language_model_is_downloaded_only_when_a_job_needs_it(site, make_site):
    request = {"model": "human-large", **made_up.one_pair()}
    assert "ROTOME_WEIGHTS_DIR" in site.refused("/predict", 409, json=request)

    with make_site(weights_dir="", workers=1) as fresh:
        assert fresh.client.get("/models/human-large").json()["ready"]
        assert not list(fresh.folder.glob("data/weights/*35M*"))
        result = fresh.result("/predict", json=request)
    assert result["profile_release"].startswith("ESM-2 35M")
    assert 0 < result["items"][0]["probability"] < 1
