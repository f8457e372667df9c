from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError, TooLargeError
from rotome.proteins import screen as screen_module
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.screen import HIT, Grid, Keep, Screen, arrange


def obvious_screen(model, vectors, grid, keep):
    pairs = [
        (i, j)
        for i in range(grid.n_baits)
        for j in range(grid.first_target, grid.n_proteins)
        if i < j
    ]
    assert len(pairs) == grid.n_pairs
    scores = model.raw_scores(vectors, *np.array(pairs, int).reshape(-1, 2).T)
    passing = model.calibration.probability(scores) >= (keep.min_probability or 0)
    ranked = sorted((-s, i, j) for s, (i, j), ok in zip(scores, pairs, passing, strict=True) if ok)
    partners, kept = defaultdict(int), []
    for negated, i, j in ranked:
        partners[i] += 1
        partners[j] += 1
        limit = keep.top_per_protein or np.inf
        if any(partners[end] <= limit for end in (i, j) if end < grid.n_baits):
            kept.append((i, j, -negated))
    return kept[: keep.top]


@given(
    sizes=st.tuples(st.integers(0, 12), st.integers(1, 25), st.integers(0, 12)),
    side=st.integers(3, 12),
    keep=st.builds(
        Keep,
        top=st.none() | st.integers(1, 60),
        top_per_protein=st.none() | st.integers(1, 4),
        min_probability=st.none() | st.sampled_from([0.0, 0.01, 0.5, 1.0]),
    ),
)
def test_tiles_merged_in_any_order_give_the_obvious_result(fitted, sizes, side, keep):
    grid = Grid(sum(sizes), sizes[0] + sizes[1], sizes[0], side)
    screen = Screen(fitted.model, grid, keep)
    parts = [screen.score_tile(tile, fitted.vectors).tobytes() for tile in range(len(grid.tiles))]
    hits = screen.merge(np.frombuffer(part, HIT) for part in reversed(parts))
    assert hits.tolist() == obvious_screen(fitted.model, fitted.vectors, grid, keep)


def test_a_screens_rows_equal_those_of_predict(world, fitted):
    proteins, grid = arrange(world.proteins)
    screen = Screen(fitted.model, grid, Keep(top_per_protein=2))
    hits = screen.run(fitted.vectors, threads=2)
    rows = screen.rows(hits, proteins, fitted.vectors)
    table = rows.select("a", "b").with_columns(
        first=pl.col("a").str.slice(1).cast(pl.Int32),
        second=pl.col("b").str.slice(1).cast(pl.Int32),
    )
    assert rows.equals(fitted.model.predict(Pairs(proteins, table), fitted.vectors))
    assert rows["probability"].is_sorted(descending=True)


def test_a_pair_exactly_at_the_threshold_is_kept(fitted):
    grid = Grid(40, 40, 0)
    hits = Screen(fitted.model, grid, Keep(top=300)).run(fitted.vectors)
    least = fitted.model.calibration.probability(hits["score"])[-1]
    assert len(Screen(fitted.model, grid, Keep(min_probability=least)).run(fitted.vectors)) >= 300


def test_a_bait_among_the_targets_is_not_paired_with_itself():
    baits = Proteins(["x", "y"], ["AAA", "CCC"], {1: ["gaps removed"]})
    proteins, grid = arrange(baits, Proteins(["X_HUMAN", "z"], ["AAA", "DDD"]))
    assert proteins.names == ["y", "x", "z"]
    assert proteins.notes == {0: ["gaps removed"]}
    assert grid.n_pairs == 3


def test_the_summary_counts_the_hits_that_chance_would_give(fitted):
    screen = Screen(fitted.model, Grid(100, 100, 0), Keep(top=500))
    hits = screen.run(fitted.vectors)
    rate = fitted.model.calibration.false_positive_rate(hits["score"])[-1]
    summary = screen.summary(hits)
    assert (summary["pairs_scored"], summary["hits"]) == (4950, 500)
    assert summary["expected_by_chance"] == round(4950 * rate) < 500


@pytest.mark.parametrize(
    ("n", "keep"),
    [(20_000, Keep(min_probability=0)), (20_000, Keep(top_per_protein=900)), (200_000, Keep())],
)
def test_a_screen_too_large_is_refused_before_it_starts(fitted, n, keep):
    with pytest.raises(TooLargeError, match="the limit is"):
        Screen(fitted.model, Grid(n, n, 0), keep).check()


def test_a_screen_that_outgrows_its_estimate_stops(fitted, monkeypatch):
    monkeypatch.setattr(screen_module, "MAX_HITS", 100)
    screen = Screen(fitted.model, Grid(100, 100, 0), Keep(min_probability=0.5))
    with pytest.raises(TooLargeError, match="higher `min_probability`"):
        screen.score_tile(0, fitted.vectors)


def test_one_protein_is_no_screen(fitted):
    with pytest.raises(InputError, match="two different proteins"):
        Screen(fitted.model, Grid(1, 1, 0), Keep()).check()
