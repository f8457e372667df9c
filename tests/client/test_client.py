import io
import json
import subprocess
import sys
from itertools import islice

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import rotome
from rotome import Client
from rotome.errors import (
    ConflictError,
    InputError,
    NotFoundError,
    NotReadyError,
    UnauthorizedError,
    UnavailableError,
)
from rotome.expression.inputs import read_samples
from rotome.formats.pssm import write_pssm
from rotome.formats.upload import Upload
from tests import sites
from tests.app import made_up
from tests.app.made_up import EXAMPLES

PROTEINS = made_up.proteins(4)
PAIRS = [("P0", "P1"), ("P2", "P3"), ("P0", "P3")]
RECORDS = [SeqRecord(Seq(sequence), name) for name, sequence in PROTEINS.items()]
TRAINING = {"recipe": "paper", "repeats": 1, "folds": 2}


def probabilities(rows):
    return [row["probability"] for row in rows]


class Tampering(httpx.HTTPTransport):
    """Lists the requests, and lets a test spoil the answers to the first few."""

    def __init__(self, *faults):
        super().__init__()
        self.faults, self.requests = list(faults), []

    def handle_request(self, request):
        self.requests.append(request)
        response = super().handle_request(request)
        if not self.faults:
            return response
        response.close()
        if isinstance(fault := self.faults.pop(0), BaseException):
            raise fault
        return fault


def test_every_form_of_proteins_and_pairs_gives_the_same_scores(client, tmp_path):
    fasta, table = made_up.fasta(PROTEINS), pd.DataFrame(PAIRS, columns=["a", "b"])
    (tmp_path / "p.fasta").write_text(fasta)
    expected = list(client.predict(proteins=PROTEINS, pairs=PAIRS))
    assert [(row["a"], row["b"]) for row in expected] == PAIRS
    for proteins in (
        fasta,
        fasta.encode(),
        io.StringIO(fasta),
        tmp_path / "p.fasta",
        str(tmp_path / "p.fasta"),
        SeqIO.parse(tmp_path / "p.fasta", "fasta"),
        RECORDS,
        SeqIO.to_dict(RECORDS),
        pd.Series(PROTEINS),
        pd.DataFrame({"id": list(PROTEINS), "sequence": list(PROTEINS.values())}),
        pl.DataFrame({"id": list(PROTEINS), "Sequence": list(PROTEINS.values())}),
    ):
        assert list(client.predict(proteins=proteins, pairs=PAIRS)) == expected
    by_name = SeqIO.to_dict(RECORDS)
    records = [(by_name[a], by_name[b]) for a, b in PAIRS]
    frames = (table, table.set_axis([7, 3, 5]), pl.DataFrame(table.to_dict("list")))
    for pairs in (*frames, table.to_numpy(), table.to_dict("records"), iter(PAIRS), records):
        assert list(client.predict(proteins=PROTEINS, pairs=pairs)) == expected
    assert list(client.predict(pairs=records)) == expected
    for wrap in (str, Seq):
        sequences = [(wrap(PROTEINS[a]), wrap(PROTEINS[b])) for a, b in PAIRS]
        assert probabilities(client.predict(pairs=sequences)) == probabilities(expected)


def test_records_keep_their_gene_symbols(client):
    records = SeqIO.parse(EXAMPLES / "proteins.fasta", "fasta")
    assert client.predict(proteins=records, pairs=[("HBA1", "HBB")])[0]["a"] == "HBA1"


def test_one_bait_is_ranked_against_200_candidates_and_saved(client, tmp_path):
    candidates = made_up.proteins(200, 30, seed=1)
    rows = client.screen(proteins=PROTEINS["P0"], targets=candidates)
    assert len(rows) == rows.summary["pairs_scored"] == 200
    assert probabilities(rows) == sorted(probabilities(rows), reverse=True)
    assert rows[-1] == list(rows)[-1]
    for name in ("r.tsv", "r.CSV", "r.parquet", "r.json", "r.sif"):
        rows.save(tmp_path / name)
    names = [row["b"] for row in rows]
    assert sorted(names) == sorted(candidates)
    assert pl.read_csv(tmp_path / "r.tsv", separator="\t")["b"].to_list() == names
    assert pl.read_csv(tmp_path / "r.CSV")["b"].to_list() == names
    assert pl.read_parquet(tmp_path / "r.parquet").equals(rows.to_polars())
    assert json.loads((tmp_path / "r.json").read_text()) == {**rows.summary, "items": list(rows)}
    assert rows.to_pandas().to_dict("records") == rows.to_polars().to_dicts()
    assert len((tmp_path / "r.sif").read_text().splitlines()) == 200


def test_a_failed_download_leaves_the_old_file(client, tmp_path):
    rows = client.features(proteins=RECORDS[0])
    (tmp_path / "old.sif").write_text("old")
    with pytest.raises(InputError, match="network"):
        rows.save(tmp_path / "old.sif")
    with pytest.raises(InputError, match=r"must end in one of: \.tsv"):
        rows.save(tmp_path / "r.xlsx")
    with pytest.raises(InputError, match="Cannot write"):
        rows.save(tmp_path / "nowhere" / "r.tsv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.sif": "old"}
    assert np.array(rows[0]["profile"]).shape == (60, 20)
    rows.plot("P0", tmp_path / "P0.svg")
    assert "<svg" in (tmp_path / "P0.svg").read_text()


def test_matrices_come_from_a_folder_or_a_list(client, tmp_path):
    scores = np.random.default_rng(0).integers(-4, 9, (4, 60, 20))
    for (name, sequence), matrix in zip(PROTEINS.items(), scores, strict=True):
        (tmp_path / f"{name}.pssm").write_text(write_pssm(sequence, matrix))
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    for pssms in (tmp_path, sorted(tmp_path.glob("*.pssm"))):
        assert [row["profile"] for row in client.features(pssms=pssms)] == scores.tolist()


def test_pages_are_fetched_only_as_they_are_read(server):
    pairs, seen = made_up.pairs(PROTEINS, 2500), Tampering()
    rows = Client(server.url, "", transport=seen).predict(proteins=PROTEINS, pairs=pairs)
    seen.requests.clear()
    assert len(list(islice(rows, 1000))) == 1000
    assert len(seen.requests) == 1
    assert [{"a": row["a"], "b": row["b"]} for row in rows] == pairs


def test_a_model_is_trained_from_a_gct_and_classifies_new_samples(client, tmp_path):
    files = {
        name: EXAMPLES / f"simulated-train.{e}"
        for name, e in (("expression", "gct"), ("labels", "cls"))
    }
    report = client.train(name="from-gct", repeats=1, **files)
    assert report["beats_baseline"]
    assert f"{report['metrics']['auroc']:.3f}" in str(report)
    report.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text()) == report
    new = EXAMPLES / "simulated-new.gct"
    rows = client.predict(model="from-gct", expression=new).to_polars()
    assert rows["label"].to_list() == ["normal", "normal", "tumor", "tumor"]

    client.export_model("from-gct", tmp_path / "m.safetensors")
    model = rotome.load_model(tmp_path / "m.safetensors")
    assert model.predict(read_samples(Upload.of(new), model.genes)).equals(rows)
    assert client.import_model("copy", tmp_path / "m.safetensors")["classes"] == report["classes"]
    with pytest.raises(ConflictError, match="already have"):
        client.import_model("copy", tmp_path / "m.safetensors")
    client.delete_model("copy")
    assert {card["name"] for card in client.models() if not card["shipped"]} == {"from-gct"}


def test_load_model_names_the_shipped_models():
    assert rotome.load_model("leukemia").classes == ["ALL", "AML"]
    with pytest.raises(NotFoundError, match="human"):
        rotome.load_model("humans")


def test_every_form_of_an_expression_table_selects_the_same_genes(client):
    text = made_up.expression_table()
    table = pd.read_csv(io.StringIO(text))
    values, labels = (
        table.set_index("sample").drop(columns="class"),
        table.set_index("sample")["class"],
    )

    def selected(**fields):
        return [row["gene"] for row in client.features(recipe="gsnr", **fields)]

    expected = selected(expression=text)
    assert expected[0] in {"g0", "g1", "g2", "g3", "g4"}
    records = [
        {"id": name, "label": labels[name], "values": row}
        for name, row in values.to_dict("index").items()
    ]
    for fields in (
        {"expression": table},
        {"expression": table.set_axis(range(0, 48, 2))},
        {"expression": table.drop(columns="sample")},
        {
            "expression": table.drop(columns=["sample", "class"]),
            "labels": table["class"],
            "orientation": "genes_in_columns",
        },
        {"expression": pl.read_csv(text.encode())},
        {"expression": values, "labels": labels[::-1]},
        {"expression": values.T, "labels": labels.to_dict()},
        {"samples": records},
    ):
        assert selected(**fields) == expected, list(fields)
    entrez = values.T.set_axis(range(100, 140))
    assert selected(expression=entrez, labels=labels) == [f"{100 + int(g[1:])}" for g in expected]


def test_recipes_may_be_names_objects_and_files(client, tmp_path):
    (tmp_path / "r.json").write_text('{"name": "filed", "selector": "gsnr"}')
    recipes = ["tree", {"name": "typed", "selector": "fcbf"}, tmp_path / "r.json"]
    report = client.evaluate(
        expression=made_up.expression_table(), recipes=recipes, calibrate=False, **TRAINING
    )
    assert [r["name"] for r in report["comparison"]["recipes"]] == ["tree", "typed", "filed"]
    assert "\nfiled " in str(report)


@pytest.mark.parametrize(
    ("fields", "error", "field", "words"),
    [
        ({"pairs": [("TP53", "MDM2")]}, InputError, "pairs", "TP53"),
        ({"pairs": PAIRS[0]}, InputError, "pairs", "even for one pair"),
        ({"pairs": "nowhere.tsv"}, InputError, "pairs", "Cannot read nowhere.tsv"),
        ({"pairs": PAIRS, "modle": "human"}, InputError, "modle", "no such field"),
        ({"pairs": PAIRS, "model": "mouse"}, NotFoundError, "model", "leukemia"),
        ({"expression": np.zeros((2, 2))}, InputError, "expression", "ndarray"),
    ],
)
def test_errors_carry_the_message_and_the_field(client, fields, error, field, words):
    with pytest.raises(error, match=words) as raised:
        client.predict(**fields)
    assert raised.value.field == field


def test_a_missing_source_and_a_wrong_key_have_errors_of_their_own(client, server):
    with pytest.raises(NotReadyError, match="rotome database"):
        client.features(proteins=PROTEINS, profile="search")
    with pytest.raises(UnauthorizedError, match="unknown or revoked"):
        Client(server.url, "wrong").models()


def test_a_lost_answer_is_retried_without_a_second_job(client, server):
    before = len(list(client.jobs()))
    flaky = Tampering(httpx.ReadError("lost"), httpx.Response(502), httpx.Response(503))
    retrying = Client(server.url, "", transport=flaky)
    rows = retrying.predict(proteins=EXAMPLES / "proteins.fasta", pairs=[("HBA1", "HBB")])
    assert len(rows) == 1
    assert [request.method for request in flaky.requests[:4]] == ["POST"] * 4
    assert len(list(client.jobs())) == before + 1


def test_a_deletion_whose_answer_is_lost_is_not_sent_again(client, server):
    flaky = Tampering()
    job = Client(server.url, "", transport=flaky).submit("predict", **made_up.one_pair())
    flaky.faults.append(httpx.ReadError("lost"))
    with pytest.raises(UnavailableError):
        job.delete()
    with pytest.raises(NotFoundError):
        client.job(job.id)


def test_no_server_is_an_error_that_says_how_to_start_one():
    with pytest.raises(UnavailableError, match="rotome serve"):
        Client(f"127.0.0.1:{sites.free_port()}", patience=0.2).models()
    with pytest.raises(InputError, match="not an address"):
        Client("ftp://localhost")


def test_a_timeout_leaves_the_job_and_an_interruption_cancels_it(client, server):
    job = client.submit("predict", **made_up.long_job(seed=1, count=400))
    with pytest.raises(TimeoutError):
        job.result(timeout=0.1)
    assert job.refresh().status in ("queued", "running")
    with pytest.raises(ConflictError, match="cancelled"):
        job.cancel().result()

    def interrupt(fraction):
        raise KeyboardInterrupt

    for interrupted in (
        Client(server.url, "", progress=interrupt),
        Client(server.url, "", transport=Tampering(KeyboardInterrupt())),
    ):
        with pytest.raises(KeyboardInterrupt):
            interrupted.predict(**made_up.long_job(seed=1, count=400))
        newest = next(client.jobs())
        assert newest.id != job.id
        assert newest.status == "cancelled"
        job = newest


def test_the_client_loads_no_heavy_library():
    code = "import sys; from rotome import Client; Client(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not {"numpy", "polars", "pandas", "sqlalchemy", "fastapi"} & set(loaded.split())
