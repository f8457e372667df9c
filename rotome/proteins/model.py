"""A fitted predictor of protein interactions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotome.arrays import FloatArray, IntArray
from rotome.calibration import PairCalibration
from rotome.errors import InputError
from rotome.model_file import ModelFile, checked, nested, section, text_digests
from rotome.progress import Progress, silent, span
from rotome.proteins.features import PairFeatures
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe
from rotome.trees.ensemble import Ensemble
from rotome.trees.threads import thread_map

KIND = "pairs"
_BATCH_VALUES = 1 << 18
"""Pair features are built for this many values at a time, which stay in the processor's cache."""
_ORGANISMS = "Those of its training data."
_SEEN = "was in the training data, so the held-out error rates may not apply."
_UNUSUAL = "is unlike any protein in the training data, so the score is a guess."
_SELF = "A protein is paired with itself, and the model was trained on no such pair."


@dataclass(frozen=True, eq=False)
class PairModel:
    features: PairFeatures
    ensemble: Ensemble
    seen: NDArray[np.uint64]
    """Digests of the training proteins' sequences, ascending."""
    saw_self_pairs: bool
    calibration: PairCalibration | None = None
    card: dict[str, Any] = field(default_factory=dict)

    @property
    def recipe(self) -> PairRecipe:
        return self.features.recipe

    @classmethod
    def fit(
        cls,
        recipe: PairRecipe,
        summaries: FloatArray,
        first: IntArray,
        second: IntArray,
        labels: IntArray,
        threads: int = 1,
        progress: Progress = silent,
        sequences: Sequence[str] = (),
    ) -> Self:
        """Learn from labelled pairs of rows of `summaries`, and from no other row.

        With the rows' `sequences`, predictions can say which proteins were trained on.
        """
        first, second, labels = np.asarray(first), np.asarray(second), np.asarray(labels)
        if set(np.unique(labels).tolist()) != {0, 1}:
            raise InputError("Training needs both interacting and non-interacting pairs.")
        features, rows = PairFeatures.fit(
            recipe, summaries, first, second, labels, span(progress, 0, 0.6)
        )
        ensemble = recipe.classifier.fit(
            rows, labels, seed=recipe.seed, threads=threads, progress=span(progress, 0.6, 1)
        )
        used = [sequences[row] for row in np.union1d(first, second)] if len(sequences) else []
        return cls(features, ensemble, np.unique(text_digests(used)), bool((first == second).any()))

    def calibrated(self, calibration: PairCalibration) -> Self:
        """The model with a calibration, fitted on raw scores of held-out pairs."""
        return replace(self, calibration=calibration)

    def describe(self, summaries: FloatArray) -> FloatArray:
        """Each protein's descriptor, shape (n_proteins, n_values)."""
        return self.features.describe(summaries)

    def project(self, summaries: FloatArray) -> FloatArray:
        """All that scoring needs of each protein: float32, shape (n_proteins, width)."""
        return self.features.project(summaries)

    def raw_scores(
        self, vectors: FloatArray, first: IntArray, second: IntArray, threads: int = 1
    ) -> FloatArray:
        """float64, higher for an interaction. A pair's score is the same, to the bit, in any batch.

        Under a symmetric recipe it is also the same with the proteins swapped.
        """
        join, vectors = self.features.join, np.require(vectors, np.float32, ["C", "W"])
        size = max(256, _BATCH_VALUES // join.n_features // 256 * 256)
        scores = np.empty(len(first))

        def score(start: int) -> None:
            batch = slice(start, start + size)
            pairs = vectors, first[batch], second[batch]
            scores[batch] = self.ensemble.raw_score(join(*pairs))[:, -1]
            scores[batch] += self.features.community_odds(*pairs)

        thread_map(score, range(0, len(scores), size), threads)
        return scores

    def predict(
        self, pairs: Pairs, vectors: FloatArray, max_false_positive_rate: float = 0.05
    ) -> pl.DataFrame:
        """A row for each pair, given the vectors of `pairs.proteins` in their order."""
        first, second = pairs.table["first"].to_numpy(), pairs.table["second"].to_numpy()
        scores = self.raw_scores(vectors, first, second)
        return self.results(pairs, vectors, scores, max_false_positive_rate)

    def results(
        self, pairs: Pairs, vectors: FloatArray, scores: FloatArray, max_false_positive_rate: float
    ) -> pl.DataFrame:
        """The rows of `predict`, for pairs that are already scored."""
        calibration = self.required_calibration()
        rates = calibration.false_positive_rate(scores)
        columns = {
            "a": pairs.table["a"],
            "b": pairs.table["b"],
            "probability": calibration.probability(scores),
            "interacts": rates <= max_false_positive_rate,
            "false_positive_rate": rates,
            "notes": self._notes(pairs, vectors),
        }
        return pl.DataFrame(columns)

    def required_calibration(self) -> PairCalibration:
        if self.calibration is None:
            raise InputError(
                "The model has no calibration, so it gives no probabilities. Train it again with"
                " enough pairs to hold some out."
            )
        return self.calibration

    def _notes(self, pairs: Pairs, vectors: FloatArray) -> pl.Series:
        proteins = pairs.proteins
        digests = text_digests(proteins.sequences)
        seen = np.searchsorted(self.seen, digests) < np.searchsorted(self.seen, digests, "right")
        standing = np.where(seen, 1, 2 * self.features.unusual(vectors)).tolist()
        # Proteins share a few kinds of notes, so each kind of pair is written only once.
        kinds: dict[tuple[int, tuple[str, ...]], int] = {}
        kind_of = np.array(
            [
                kinds.setdefault((state, tuple(proteins.notes.get(row, ()))), len(kinds))
                for row, state in enumerate(standing)
            ],
            np.int64,
        )

        of_a, of_b = ([_protein_notes(side, *kind) for kind in kinds] for side in "ab")
        first, second = pairs.table["first"].to_numpy(), pairs.table["second"].to_numpy()
        untried = (digests[first] == digests[second]) & (not self.saw_self_pairs)
        codes = (kind_of[first] * len(kinds) + kind_of[second]) * 2 + untried
        codes, rows = np.unique(codes, return_inverse=True)
        lists = [
            of_a[code // 2 // len(kinds)] + of_b[code // 2 % len(kinds)] + [_SELF] * (code % 2)
            for code in codes.tolist()
        ]
        notes = pl.Series(lists, dtype=pl.List(pl.String))
        return notes if len(rows) == 1 else notes.gather(rows)

    def to_file(self, card: dict[str, Any] | None = None) -> ModelFile:
        arrays = {
            **nested("features", self.features.to_arrays()),
            **nested("trees", self.ensemble.to_arrays()),
            **nested("calibration", self.calibration.to_arrays() if self.calibration else {}),
            "seen": self.seen,
            "saw_self_pairs": np.array([self.saw_self_pairs], np.uint8),
        }
        card = {"organisms": _ORGANISMS, **self.card, **(card or {})}
        return ModelFile(
            {**card, "kind": KIND, "recipe": self.recipe.model_dump(mode="json")}, arrays
        )

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Read an untrusted file."""
        recipe = file.recipe(KIND, PairRecipe)
        features = PairFeatures.from_arrays(section("features", file.arrays), recipe)
        ensemble = Ensemble.from_arrays(section("trees", file.arrays))
        if (ensemble.n_features, ensemble.n_classes) != (features.join.n_features, 2):
            raise InputError("The model file is damaged: its trees do not fit its recipe.")
        calibration = section("calibration", file.arrays)
        return cls(
            features,
            ensemble,
            np.sort(checked(file.arrays, "seen", np.uint64, None)),
            bool(checked(file.arrays, "saw_self_pairs", np.uint8, 1)[0]),
            PairCalibration.from_arrays(calibration) if calibration else None,
            file.card,
        )


def _protein_notes(side: str, standing: int, own: tuple[str, ...]) -> list[str]:
    notes = [f"Protein {side}: {note}" for note in own]
    return notes + [f"Protein {side} {_SEEN if standing == 1 else _UNUSUAL}"] * bool(standing)
