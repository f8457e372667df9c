import os
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import NotReadyError
from rotome.proteins import homology
from rotome.proteins.homology import searches
from rotome.proteins.homology.clustering import clusters
from rotome.proteins.homology.shortlist import choose
from rotome.proteins.substitution import NO_HOMOLOGUE, substitution_rows
from tests.proteins.homology import families
from tests.proteins.homology.families import ANCESTORS, ORPHAN, needs_programs, relative
from tests.sites import eventually

SOURCES = ["search", "psiblast"]
RARE = ANCESTORS[2][:50] + "BJOUXZ" + ANCESTORS[2][56:]


def profiles(name, sequences, threads=1):
    return [e.profile for e in homology.open_source(name, threads).encode(sequences)]


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The matrices of PSI-BLAST run by hand, and whether each run converged in its second round."""
    folder = tmp_path_factory.mktemp("stock")
    (folder / "db.fasta").write_text(families.FASTA)

    def run(command):
        environment = {**os.environ, "BLAST_USAGE_REPORT": "false"}
        return subprocess.run(
            command.split(), cwd=folder, env=environment, check=True, capture_output=True, text=True
        ).stdout

    run("makeblastdb -in db.fasta -dbtype prot")
    matrices, rounds = [], []
    for sequence in ANCESTORS:
        (folder / "q").write_text(f">q\n{sequence}\n")
        report = run(
            "psiblast -query q -db db.fasta -num_iterations 3 -evalue 0.001 -out_ascii_pssm m"
        )
        rounds.append(report.count("Results from round"))
        rows = (folder / "m").read_text().splitlines()[3 : 3 + len(sequence)]
        matrices.append(np.array([row.split()[2:22] for row in rows], float))
    return matrices, rounds


@needs_programs
@pytest.mark.parametrize("name", SOURCES)
def test_a_source_gives_the_stock_matrix_whether_or_not_it_converges(
    small_database, scratch, stock, name
):
    expected, rounds = stock
    assert set(rounds) == {2, 3}
    for ours, theirs in zip(profiles(name, ANCESTORS), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert not list(scratch.iterdir())


@needs_programs
@pytest.mark.parametrize("name", SOURCES)
def test_a_matrix_does_not_depend_on_batch_order_or_threads(small_database, monkeypatch, name):
    batch = [RARE, ANCESTORS[1], ORPHAN, ANCESTORS[0], ANCESTORS[1]]
    together = profiles(name, batch, threads=2)
    monkeypatch.setattr(type(homology.open_source(name)), "batch_size", 2)
    for one, other in zip(together, profiles(name, batch[::-1])[::-1], strict=True):
        np.testing.assert_array_equal(one, other)


@needs_programs
@pytest.mark.parametrize("name", SOURCES)
def test_odd_proteins_are_scored_whole(small_database, name):
    odd = [ORPHAN, "GA" * 15, "X" * 30, RARE]
    *alone, rare = homology.open_source(name).encode(odd)
    for sequence, encoding in zip(odd, alone, strict=False):
        np.testing.assert_array_equal(encoding.profile, substitution_rows(sequence))
        assert encoding.notes == (NO_HOMOLOGUE,)
    assert rare.profile.shape == (len(RARE), 20)
    assert not rare.notes


@needs_programs
def test_a_giant_is_searched_in_windows_and_keeps_every_row(small_database, monkeypatch):
    monkeypatch.setattr(searches, "WINDOW", 600)
    start = 510
    giant = families.protein(7, start) + ANCESTORS[3] + families.protein(8, 1080)
    whole, domain = profiles("search", [giant, ANCESTORS[3]])
    assert whole.shape == (len(giant), 20)
    across_the_cut = whole[start : start + len(domain)]
    assert np.corrcoef(across_the_cut.ravel(), domain.ravel())[0, 1] > 0.95
    np.testing.assert_array_equal(whole[-600:], substitution_rows(giant[-600:]))


@given(st.integers(1, 100_000))
def test_windows_keep_each_position_once(length):
    positions = np.arange(length)
    kept = [positions[searched][rows] for searched, rows in searches.windows(length)]
    np.testing.assert_array_equal(np.concatenate(kept), positions)


@needs_programs
@pytest.mark.parametrize("name", SOURCES)
def test_cancelling_ends_the_programs(small_database, scratch, name):
    def cancel_once_a_search_has_begun(_):
        if any(scratch.glob("*/*.hits")):
            raise KeyboardInterrupt

    source = homology.open_source(name, threads=2)
    with pytest.raises(KeyboardInterrupt):
        list(source.encode(ANCESTORS * 2, cancel_once_a_search_has_begun))
    assert eventually(lambda: not families.programs_in(scratch), 2)
    assert not list(scratch.iterdir())


@needs_programs
def test_the_status_names_the_release_and_agrees_with_the_source(small_database):
    found = [homology.status(name) for name in SOURCES]
    assert [(s.ready, s.release, s.remedy) for s in found] == [(True, families.RELEASE, None)] * 2
    assert [s.fingerprint for s in found] == [homology.open_source(n).fingerprint for n in SOURCES]
    assert found[0].fingerprint != found[1].fingerprint


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_that_is_not_set_up_gives_the_commands(no_database, monkeypatch, name):
    monkeypatch.setenv("PATH", str(no_database))
    assert not homology.status(name).ready
    with pytest.raises(NotReadyError, match=r"apt install ncbi-blast\+.*rotome database fetch"):
        homology.open_source(name)


def hits(scores):
    return np.column_stack([np.arange(len(scores)), scores, np.zeros(len(scores), int)])


def test_a_small_family_is_kept_whole_with_the_first_rounds_hits():
    chosen = choose(np.array([[5000, 90, 0], [3, 80, 0]]), hits([300] * 200 + [40] * 50), 300)
    assert chosen.tolist() == [*range(250), 5000]


def test_a_large_family_loses_copies_and_is_then_sampled_from_best_to_worst():
    copies = choose(hits([]).astype(int), hits(np.repeat(np.arange(500, 200, -1), 3)), 300)
    assert copies.tolist() == list(range(0, 900, 3))
    varied = choose(hits([]).astype(int), hits(np.arange(1100, 200, -1)), 300)
    assert varied.tolist() == list(range(0, 900, 2))


@needs_programs
def test_clusters_join_relatives_and_copies_only(scratch):
    first, second = ANCESTORS[:2]
    sequences = [first, second, relative(first, 1), ORPHAN, second, "X" * 20, relative(second, 2)]
    assert clusters(sequences, threads=2).tolist() == [0, 1, 0, 2, 1, 3, 1]
    assert clusters([first, first]).tolist() == [0, 0]
    assert not list(scratch.iterdir())
