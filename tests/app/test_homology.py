"""Both search sources with the real programs, and users' own PSSMs, embedded and on Celery."""

import io
import os
import shutil
import time
import zipfile
from contextlib import suppress

import numpy as np
import psutil
import pytest

from rotome.formats.pssm import write_pssm
from rotome.proteins import homology
from rotome.proteins.substitution import NO_HOMOLOGUE, substitution_rows
from tests.app import made_up
from tests.proteins.homology import families
from tests.proteins.homology.families import ANCESTORS, ORPHAN, programs_in
from tests.sites import eventually

pytestmark = families.needs_programs

SOURCES = ["search", "psiblast"]
PROTEINS = {"sp|P1|A": ANCESTORS[0], "b": ANCESTORS[2], "orphan": ORPHAN}
PAIRS = [{"a": "sp|P1|A", "b": "b"}, {"a": "orphan", "b": "b"}]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homology")
    families.build_small_database(folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def site(make_site, built):
    """A site with a database, whose programs log their starts and work under `site.scratch`."""
    site = make_site()
    site.scratch, site.starts, wrappers = (site.folder / n for n in ("tmp", "starts", "bin"))
    site.database_link = site.folder / "data" / "search"
    for folder in (site.scratch, wrappers, site.database_link.parent):
        folder.mkdir(exist_ok=True)
    site.database_link.symlink_to(built / "search")
    site.starts.touch()
    for name in ("psiblast", "mmseqs"):
        script = f'#!/bin/sh\necho {name} >> "{site.starts}"\nexec "{shutil.which(name)}" "$@"\n'
        (wrappers / name).write_text(script)
        (wrappers / name).chmod(0o755)
    site.env |= {"PATH": f"{wrappers}:{os.environ['PATH']}", "TMPDIR": str(site.scratch)}
    with site:
        yield site


def workspaces(site):
    return list(site.scratch.glob("rotome-*"))


def stalled_search(site, source, seed):
    """A job, and the program that it waits for, which is held still."""
    proteins = {f"p{n}": families.relative(ANCESTORS[0] * 10, seed + n) for n in range(4)}
    job_id = site.submit("/features", json={"proteins": proteins, "profile": source})

    def stall():
        for process in programs_in(site.scratch):
            with suppress(psutil.Error):
                words = process.cmdline()
                if {"prefilter", "-query"} & set(words) and not process.exe().endswith("sh"):
                    process.suspend()
                    eventually(lambda p=process: p.status() in ("stopped", "zombie"))
                    return process.status() == "stopped" and process
        return None

    return job_id, eventually(stall)


@pytest.mark.parametrize("source", SOURCES)
def test_a_protein_is_searched_once_and_then_starts_no_program(site, built, monkeypatch, source):
    request = {"proteins": PROTEINS, "profile": source}
    before = site.starts.read_text()
    result = site.result("/features", json=request)
    after = site.starts.read_text()
    assert set(after.removeprefix(before).split()) == set(
        ["psiblast", "mmseqs"] if source == "search" else ["psiblast"]
    )
    assert result["profile_release"] == families.RELEASE
    assert [item["notes"] for item in result["items"]] == [[], [], [NO_HOMOLOGUE]]

    monkeypatch.setenv("ROTOME_DATA_DIR", str(built))
    direct = homology.open_source("psiblast").encode(list(PROTEINS.values()))
    for item, encoding in zip(result["items"], direct, strict=True):
        np.testing.assert_array_equal(item["profile"], encoding.profile)

    assert site.result("/features", json=request) == result
    assert site.starts.read_text() == after
    assert not workspaces(site)


def test_downloaded_matrices_score_as_the_search_did(site):
    job = site.succeeded("/features", json={"proteins": PROTEINS, "profile": "search"})
    address = f"/jobs/{job['id']}"
    archive = site.client.get(f"{address}/result?format=pssm").content
    assert len(zipfile.ZipFile(io.BytesIO(archive)).namelist()) == len(PROTEINS)
    assert b"<svg" in site.client.get(f"{address}/plots/b").content
    assert site.client.get(f"{address}/plots/sp|P1|A.png").content.startswith(b"\x89PNG")

    searched = site.result(
        "/predict", json={"model": "hpylori", "proteins": PROTEINS, "pairs": PAIRS}
    )
    assert searched["profile_release"] == families.RELEASE
    assert any(NO_HOMOLOGUE in note for note in searched["items"][1]["notes"])
    files = {
        "proteins": made_up.fasta(PROTEINS),
        "pairs": made_up.pair_list(PAIRS),
        "pssms": ("matrices.zip", archive),
    }
    uploaded = site.result("/predict", data={"model": "hpylori"}, files=files)
    assert [item["probability"] for item in uploaded["items"]] == [
        item["probability"] for item in searched["items"]
    ]


def test_without_a_database_a_search_is_refused_but_own_profiles_are_scored(site, built):
    def card():
        return site.client.get("/models/hpylori").json()

    matrix = write_pssm(ORPHAN, substitution_rows(ORPHAN) + 1)
    alignment = made_up.fasta({"query": ANCESTORS[2], "hit": families.relative(ANCESTORS[2], 0)})
    own = [
        ("pssms", ("a.pssm", matrix)),
        ("pssms", ("b.a3m", alignment)),
        ("pairs", "a\tb\nb\ta\n"),
    ]
    site.database_link.unlink()
    try:
        eventually(lambda: not card()["ready"])
        assert "rotome database fetch" in card()["remedy"]
        for path, request in [
            ("/predict", {"model": "hpylori", "pairs": PAIRS}),
            *(("/features", {"profile": source}) for source in SOURCES),
        ]:
            detail = site.refused(path, 409, json={"proteins": PROTEINS, **request})
            assert "rotome database fetch" in detail
        one, swapped = site.result("/predict", data={"model": "hpylori"}, files=own)["items"]
        assert one["probability"] == swapped["probability"]
    finally:
        site.database_link.symlink_to(built / "search")
        eventually(lambda: card()["ready"])


def test_an_uploaded_matrix_is_checked_and_never_stands_in_for_a_later_search(site):
    sequence = families.protein(5, 50)
    matrix = ("pssms", ("p.pssm", write_pssm(sequence, substitution_rows(sequence) + 1)))
    (own,) = site.result("/features", files=[matrix])["items"]
    request = {"proteins": {"p": sequence}, "profile": "search"}
    (searched,) = site.result("/features", json=request)["items"]
    np.testing.assert_array_equal(own["profile"], np.array(searched["profile"]) + 1)

    other = ("proteins", made_up.fasta({"p": ORPHAN}))
    assert "another sequence" in site.refused("/features", files=[matrix, other])
    assert "language model" in site.refused("/predict", files=[matrix, ("pairs", "p\tp\n")])


@pytest.mark.parametrize("source", SOURCES)
def test_a_search_that_dies_fails_its_job_with_the_cause(site, source):
    job_id, program = stalled_search(site, source, seed=10)
    program.kill()
    job = site.ended(job_id)
    assert job["status"] == "failed"
    assert "was killed (signal 9)" in job["error"]["detail"]
    eventually(lambda: not programs_in(site.scratch) and not workspaces(site), 10)


@pytest.mark.parametrize("source", SOURCES)
def test_cancelling_ends_the_programs_within_two_seconds(site, source):
    job_id, _ = stalled_search(site, source, seed=20)
    assert site.client.post(f"/jobs/{job_id}/cancel").is_success
    cancelled = time.monotonic()
    eventually(lambda: not programs_in(site.scratch), 10)
    assert time.monotonic() - cancelled < 2
    assert site.ended(job_id)["status"] == "cancelled"
    eventually(lambda: not workspaces(site), 10)
