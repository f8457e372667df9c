"""The `rotome` command, as a process. Each start costs a second, so tests do several things."""

import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import polars as pl
import psutil
import pytest

from rotome.store import jobs
from tests import sites
from tests.app import made_up
from tests.app.made_up import EXAMPLES

PREDICT = ["predict", "--proteins", EXAMPLES / "proteins.fasta", "--pairs", EXAMPLES / "pairs.tsv"]
TRAINING = [
    "--expression",
    EXAMPLES / "simulated-train.gct",
    "--labels",
    EXAMPLES / "simulated-train.cls",
]


@pytest.fixture(scope="module")
def alone(tmp_path_factory, weights_dir):
    """A data folder on which no server runs."""
    return sites.Site(tmp_path_factory.mktemp("alone"), weights_dir=weights_dir)


@pytest.fixture(scope="module")
def server(tmp_path_factory, weights_dir):
    folder = tmp_path_factory.mktemp("served")
    with sites.Site(folder, weights_dir=weights_dir, workers=1, require_keys=True) as site:
        site.env["ROTOME_API_KEY"] = output(site, "keys", "create", "lab").strip()
        yield site


def output(site, *arguments, **options):
    """Standard output of a command that must succeed in silence."""
    ran = site.command(*arguments, **options)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def table(text):
    return pl.read_csv(io.StringIO(text), separator="\t")


def start(site, *arguments, **options):
    def heed_ctrl_c():  # A shell makes its background jobs ignore it, and they pass that on.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*site.program, *map(str, arguments)]
    return subprocess.Popen(command, env=site.env, preexec_fn=heed_ctrl_c, **options)


def long_screen(folder, seed, count=2000):
    (folder / "long.fasta").write_text(made_up.fasta(made_up.proteins(count, 300, seed)))
    return ["screen", "--proteins", folder / "long.fasta"]


def running_job(site, owner=""):
    def newest():
        return next(
            (j for j in jobs.latest(database, owner, 2**62, 1) if j.status == "running"), None
        )

    database = site.database()
    return sites.eventually(newest)


def test_rows_are_the_same_alone_from_standard_input_and_through_a_server(alone, server):
    rows = output(alone, *PREDICT)
    assert table(rows)["a"].to_list() == ["TP53", "CDK2", "HBA1", "TP53", "CDK2", "MDM2"]
    piped = (EXAMPLES / "pairs.tsv").read_text()
    assert output(server, *PREDICT[:-1], "-", "--url", server.url, input=piped) == rows
    assert output(server, *PREDICT) == rows


def test_one_bait_is_ranked_against_200_candidates_and_saved(alone, tmp_path):
    candidates = made_up.proteins(200, 30)
    (tmp_path / "candidates.fasta").write_text(made_up.fasta(candidates))
    inputs = ["--proteins", EXAMPLES / "bait.fasta", "--targets", "candidates.fasta"]
    assert output(alone, "screen", *inputs, "-o", "r.csv", "-o", "r.parquet", cwd=tmp_path) == ""
    ranked = pl.read_csv(tmp_path / "r.csv")
    assert sorted(ranked["b"]) == sorted(candidates)
    assert ranked["probability"].is_sorted(descending=True)
    assert pl.read_parquet(tmp_path / "r.parquet")["b"].equals(ranked["b"])


def test_a_model_is_trained_used_and_moved_to_a_server(alone, server, tmp_path):
    recipe = ["--repeats", 1, "--recipe", '{"selector": "gsnr"}']
    report = json.loads(output(alone, "train", "--name", "mine", *TRAINING, *recipe))
    assert report["beats_baseline"]
    assert "add --overwrite" in alone.command("train", "--name", "mine", *TRAINING).stderr
    classify = ["predict", "--model", "mine", "--expression", EXAMPLES / "simulated-new.gct"]
    rows = output(alone, *classify)
    assert table(rows)["label"].to_list() == ["normal", "normal", "tumor", "tumor"]

    output(alone, "models", "export", "mine", cwd=tmp_path)
    there = ["--url", server.url]
    output(server, "models", "import", "mine", tmp_path / "mine.safetensors", *there)
    assert output(server, *classify, *there) == rows
    page = tmp_path / "report.html"
    summary = output(server, "evaluate", "--model", "mine", *TRAINING, "-o", page, *there)
    assert "Protocol:" in summary
    assert "<html" in page.read_text()
    assert "mine" in table(output(server, "models", *there))["name"]
    output(server, "models", *there, "delete", "mine")
    assert "mine" not in table(output(server, "models", *there))["name"]


def test_a_result_is_fetched_again_and_then_deleted(server, tmp_path):
    there = ["--url", server.url]
    rows = output(server, "features", "--proteins", EXAMPLES / "bait.fasta", *there)
    job = table(output(server, "jobs", "--limit", 1, *there)).row(0, named=True)
    assert (job["kind"], job["status"]) == ("features", "succeeded")
    assert output(server, "jobs", "result", job["id"], *there) == rows
    output(server, "jobs", "delete", job["id"], *there)
    assert "`rotome jobs` lists" in server.command("jobs", "show", job["id"], *there).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["predict"], "rotome predict --proteins"),
        (["train", *TRAINING], "--name"),
        (["screen", "--top", "many"], "--top"),
        (["screen", "--proteins", "-", "--targets", "-"], "Only one"),
        (["screen", "--proteins", "nowhere.fasta"], "Cannot read nowhere.fasta"),
        (["screen", "--proteins", EXAMPLES / "pairs.tsv"], "pairs.tsv"),
        (["screen", "--proteins", EXAMPLES / "bait.fasta", "--top", 0], "top"),
        (["evaluate", *TRAINING, "--recipe", "{"], "not valid JSON"),
        (["evaluate", *TRAINING, "-o", "report.tsv"], ".html"),
        ([*PREDICT, "-o", "nowhere/r.tsv"], "Cannot write"),
        ([*PREDICT, "-o", PREDICT[-1]], "is an input too"),
        ([*PREDICT, "--format", "html"], "parquet"),
        ([*PREDICT, "--model", "leukemia"], "`rotome models` says"),
    ],
)
def test_bad_input_ends_with_one_line(server, arguments, words, tmp_path):
    ran = server.command(*arguments, "--url", server.url, cwd=tmp_path, input="")
    assert ran.returncode in (1, 2)
    assert (ran.stdout, ran.stderr.count("\n")) == ("", 1), ran.stderr
    assert words in ran.stderr


def test_skipped_records_are_named_even_in_a_pipe(server):
    fasta = made_up.fasta(made_up.proteins(3) | {"stub": "MK"})
    skipping = ["--proteins", "-", "--on-invalid", "skip", "--url", server.url]
    ran = server.command("screen", *skipping, input=fasta)
    assert len(table(ran.stdout)) == 3
    assert '"stub"' in ran.stderr


def test_a_reader_that_leaves_early_gets_no_traceback(alone):
    features = ["features", "--proteins", EXAMPLES / "proteins.fasta"]
    with start(alone, *features, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        assert command.stdout.readline().startswith(b"protein\t")
        command.stdout.close()
        assert command.stderr.read() == b""


def test_ctrl_c_on_a_terminal_cancels_and_leaves_nothing(alone, tmp_path):
    output(alone, "keys", "list")  # makes the database
    ours, theirs = pty.openpty()
    alone.env["TERM"] = "xterm"
    with start(
        alone, *long_screen(tmp_path, seed=1), "-o", tmp_path / "r.tsv", stderr=theirs
    ) as command:
        os.close(theirs)
        job, shown = running_job(alone), b""
        while b"%" not in shown:
            shown += os.read(ours, 4096)
        process = psutil.Process(command.pid)
        assert not process.children()
        assert not process.net_connections("inet")
        command.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert command.returncode == 130
    assert b"Traceback" not in shown
    assert jobs.get(alone.database(), "", job.id).status == "cancelled"
    assert [path.name for path in tmp_path.iterdir()] == ["long.fasta"]


def test_termination_cancels_a_job_on_a_server(server, tmp_path):
    with start(server, *long_screen(tmp_path, seed=2), "--url", server.url) as command:
        job = running_job(server, "lab")
        command.terminate()
    assert command.returncode == 130
    assert jobs.get(server.database(), "lab", job.id).status == "cancelled"


def test_a_command_leaves_other_jobs_in_the_queue_alone(alone, tmp_path):
    output(alone, "keys", "list")
    with start(alone, *long_screen(tmp_path, seed=3)) as command:
        left = running_job(alone)
        command.kill()
    before = jobs.get(alone.database(), "", left.id).progress
    assert len(table(output(alone, *PREDICT))) == 6
    assert jobs.get(alone.database(), "", left.id).progress == before
    output(alone, "jobs", "cancel", left.id)
    assert jobs.get(alone.database(), "", left.id).status == "cancelled"


def test_without_weights_expression_works_and_doctor_gives_the_remedy(tmp_path):
    bare = sites.Site(tmp_path, weights_dir=tmp_path / "empty")
    samples = ["--model", "leukemia", "--expression", EXAMPLES / "simulated-samples.csv"]
    assert table(output(bare, "predict", *samples))["label"].to_list() == ["ALL"] * 3 + ["AML"] * 3
    found = {what: rest for what, *rest in table(output(bare, "doctor")).rows()}
    assert (found["model leukemia"][0], found["model human"][0]) == ("ready", "not ready")
    assert "rotome models fetch" in found["language-model"][1]
    assert "rotome database fetch" in found["sequence database"][1]
    ran = bare.command(*PREDICT)
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert "rotome models fetch" in ran.stderr


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "app", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"httpx", "rich", "numpy", "polars", "sqlalchemy", "fastapi"}
