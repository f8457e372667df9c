"""All pairs of a set of proteins, or baits against targets, keeping only the best."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rotome.arrays import FloatArray
from rotome.errors import InputError, TooLargeError
from rotome.progress import Progress, silent, span
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs, Proteins
from rotome.trees.threads import thread_map

MAX_PAIRS = 5_000_000_000
MAX_HITS = 5_000_000
DEFAULT_TOP = 1_000
HIT = np.dtype([("first", "<i4"), ("second", "<i4"), ("score", "<f8")])
"""Hits travel between workers as `hits.tobytes()`, and are read by `np.frombuffer(data, HIT)`."""
Hits = NDArray[np.void]

_TILE_SIDE = 1448
_STRIP_PAIRS = 1 << 15
_NARROW = "Give `top`, a smaller `top_per_protein`, a higher `min_probability`, or fewer proteins."


class Keep(BaseModel):
    """Which pairs a screen keeps: those that meet every condition given. By default, 1,000."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    top: int | None = Field(None, ge=1, le=MAX_HITS, description="At most this many pairs in all.")
    top_per_protein: int | None = Field(
        None, ge=1, le=MAX_HITS, description="The best partners of each of `proteins`."
    )
    min_probability: float | None = Field(None, ge=0, le=1, description="No pair below this.")

    @model_validator(mode="before")
    @classmethod
    def _keep_the_top_by_default(cls, data: Any) -> Any:
        if isinstance(data, dict) and all(data.get(name) is None for name in cls.model_fields):
            return {**data, "top": DEFAULT_TOP}
        return data


@dataclass(frozen=True)
class Grid:
    """The pairs (i, j) with i < j, i < n_baits and j >= first_target, cut into tiles.

    Proteins are in the order: baits only, both baits and targets, targets only. So each pair comes
    once, and none is of a protein with itself.
    """

    n_proteins: int
    n_baits: int
    first_target: int
    tile_side: int = _TILE_SIDE

    @property
    def n_pairs(self) -> int:
        both = self.n_baits - self.first_target
        return self.n_baits * (self.n_proteins - self.first_target) - both * (both + 1) // 2

    @cached_property
    def tiles(self) -> list[tuple[range, range]]:
        """The rows and columns of each. A tile has about two million pairs, or fewer."""
        tiles = []
        for top in range(0, self.n_baits, self.tile_side):
            rows = range(top, min(top + self.tile_side, self.n_baits))
            width = self.tile_side**2 // len(rows)
            for left in range(max(self.first_target, top + 1), self.n_proteins, width):
                tiles.append((rows, range(left, min(left + width, self.n_proteins))))
        return tiles


def arrange(proteins: Proteins, targets: Proteins | None = None) -> tuple[Proteins, Grid]:
    """One list of all the proteins of a screen, and the pairs to score in it.

    A target with the sequence of a bait is that bait, and goes by the bait's name.
    """
    if targets is None:
        return proteins, Grid(len(proteins.names), len(proteins.names), 0)
    baits, aims = set(proteins.sequences), set(targets.sequences)
    alone = [(proteins, i) for i, text in enumerate(proteins.sequences) if text not in aims]
    both = [(proteins, i) for i, text in enumerate(proteins.sequences) if text in aims]
    rest = [(targets, i) for i, text in enumerate(targets.sequences) if text not in baits]
    order = alone + both + rest
    joined = Proteins(
        [source.names[i] for source, i in order],
        [source.sequences[i] for source, i in order],
        {row: source.notes[i] for row, (source, i) in enumerate(order) if i in source.notes},
        proteins.skipped + targets.skipped,
    )
    return joined, Grid(len(order), len(proteins.names), len(alone))


@dataclass(frozen=True)
class Screen:
    """Tiles can be scored anywhere, in any order; their hits merge to the same result."""

    model: PairModel
    grid: Grid
    keep: Keep

    def check(self) -> Self:
        """Refuse a screen that is empty, or too large to run or to store. Needs no vectors."""
        n_pairs, keep = self.grid.n_pairs, self.keep
        if n_pairs == 0:
            raise InputError("A screen needs at least two different proteins.", field="proteins")
        if n_pairs > MAX_PAIRS:
            raise TooLargeError(
                f"The screen has {n_pairs:,} pairs, and the limit is {MAX_PAIRS:,}. Screen some of"
                " the proteins at a time, with all of them as `targets`.",
                field="proteins",
            )
        expected = min(
            (keep.top_per_protein or 0) * self.grid.n_baits or keep.top or n_pairs,
            self._by_chance(self._least_score),
        )
        if expected > MAX_HITS:
            raise TooLargeError(
                f"The screen would keep about {expected:,} of its {n_pairs:,} pairs, and the limit"
                f" is {MAX_HITS:,}. {_NARROW}"
            )
        return self

    def score_tile(
        self, tile: int, vectors: FloatArray, threads: int = 1, progress: Progress = silent
    ) -> Hits:
        """The pairs of one tile that may be kept, given the vectors of all the proteins."""
        rows, columns = (np.arange(r.start, r.stop, dtype=np.int32) for r in self.grid.tiles[tile])
        scores = np.full((len(rows), len(columns)), -np.inf)
        height = max(1, _STRIP_PAIRS // len(columns))

        def score_strip(top: int) -> None:
            strip = rows[top : top + height]
            wanted = strip[:, None] < columns
            first = np.repeat(strip, wanted.sum(axis=1))
            second = np.broadcast_to(columns, wanted.shape)[wanted]
            scores[top : top + height][wanted] = self.model.raw_scores(vectors, first, second)

        thread_map(score_strip, range(0, len(rows), height), threads, progress)

        worthy = (scores >= self._least_score) & (scores > -np.inf)
        if count := self.keep.top_per_protein:
            best_of_column = (scores >= _nth_best(scores, count, 0)) & (columns < self.grid.n_baits)
            worthy &= best_of_column | (scores >= _nth_best(scores, count, 1))
        elif self.keep.top:
            worthy &= scores >= _nth_best(scores.ravel(), self.keep.top, 0)
        row, column = np.nonzero(worthy)
        hits = np.empty(len(row), HIT)
        hits["first"], hits["second"], hits["score"] = rows[row], columns[column], scores[worthy]
        return self._pruned(hits)

    def merge(self, parts: Iterable[Hits]) -> Hits:
        """The screen's hits, best first, from those of all its tiles."""
        held, n_held, n_kept = [np.empty(0, HIT)], 0, 0
        for part in parts:
            held.append(part)
            n_held += len(part)
            if n_held > 2 * n_kept + 100_000:
                held = [self._pruned(np.concatenate(held))]
                n_held = n_kept = len(held[0])
        return self._pruned(np.concatenate(held))[: self.keep.top]

    def run(self, vectors: FloatArray, threads: int = 1, progress: Progress = silent) -> Hits:
        """The whole screen, in this process."""
        n = len(self.check().grid.tiles)
        return self.merge(
            self.score_tile(tile, vectors, threads, span(progress, tile / n, (tile + 1) / n))
            for tile in range(n)
        )

    def rows(
        self,
        hits: Hits,
        proteins: Proteins,
        vectors: FloatArray,
        max_false_positive_rate: float = 0.05,
    ) -> pl.DataFrame:
        """Hits, or any slice of them, with the columns of `PairModel.predict`."""
        names = pl.Series(proteins.names, dtype=pl.String)
        first, second = hits["first"].copy(), hits["second"].copy()
        table = pl.DataFrame(
            {"a": names.gather(first), "b": names.gather(second), "first": first, "second": second}
        )
        pairs = Pairs(proteins, table)
        return self.model.results(pairs, vectors, hits["score"], max_false_positive_rate)

    def summary(self, hits: Hits) -> dict[str, Any]:
        """How many pairs were scored and kept, and how many of those chance alone would give."""
        n_pairs = self.grid.n_pairs
        chance = self._by_chance(hits["score"].min()) if len(hits) else 0
        verdict = (
            f"If no pair interacted, about {chance:,} of the {n_pairs:,} would still score as high"
            f" as the weakest of these {len(hits):,} hits."
        )
        if chance >= len(hits):
            verdict += " Chance alone could give them all: read the list as a ranking to test."
        return {
            "pairs_scored": n_pairs,
            "hits": len(hits),
            "expected_by_chance": min(chance, len(hits)),
            "verdict": verdict if len(hits) else "No pair reached `min_probability`.",
        }

    @property
    def _least_score(self) -> float:
        calibration, least = self.model.required_calibration(), self.keep.min_probability
        if not least:
            return -np.inf
        # A hair lower than the inverse, so that its rounding loses no pair; `_pruned` is exact.
        return calibration.score_at(min(least * (1 - 1e-9), 1 - 1e-9))

    def _by_chance(self, score: float) -> int:
        rate = self.model.required_calibration().false_positive_rate(np.array([score]))[0]
        return round(rate * self.grid.n_pairs)

    def _pruned(self, hits: Hits) -> Hits:
        """Best first, ties by position, without those that cannot be in the result."""
        hits = hits[np.lexsort((hits["second"], hits["first"], -hits["score"]))]
        if least := self.keep.min_probability:
            hits = hits[self.model.required_calibration().probability(hits["score"]) >= least]
        if count := self.keep.top_per_protein:
            ends = np.column_stack([hits["first"], hits["second"]]).ravel()
            order = np.argsort(ends, kind="stable")
            ranks = np.empty(len(ends), np.intp)
            ranks[order] = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
            hits = hits[((ranks < count) & (ends < self.grid.n_baits)).reshape(-1, 2).any(axis=1)]
        else:
            hits = hits[: self.keep.top]
        if len(hits) > MAX_HITS:
            raise TooLargeError(f"The screen keeps more than {MAX_HITS:,} pairs. {_NARROW}")
        return hits


def _nth_best(scores: FloatArray, n: int, axis: int) -> FloatArray:
    position = max(scores.shape[axis] - n, 0)
    return np.take(np.partition(scores, position, axis=axis), [position], axis=axis)
