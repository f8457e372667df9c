"""Fits and calibrates either kind of model, so that a study need not tell them apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from rotome.arrays import FloatArray, IntArray
from rotome.calibration import ClassCalibration, PairCalibration
from rotome.evaluation.baselines import both_classes
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import Scored
from rotome.evaluation.plan import summary_key
from rotome.expression.features import GeneFeatures
from rotome.expression.model import ExpressionModel
from rotome.expression.samples import Samples
from rotome.model_file import ModelFile
from rotome.progress import Progress
from rotome.proteins.features import PairFeatures
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe
from rotome.trees.ensemble import Ensemble

OfRows = Callable[[IntArray], FloatArray]


@dataclass(frozen=True)
class Features:
    inputs: OfRows
    """The classifier's inputs for rows of the labelled set."""
    genes: IntArray | None = None


@dataclass(frozen=True)
class Fitted:
    features: Features
    scores: OfRows
    """Shape (n, n_classes): what the model's calibration reads."""
    ensemble: Ensemble | None = None
    votes: OfRows | None = None
    """Uncalibrated probabilities, if the scores are not."""


class SampleLearner:
    def __init__(self, samples: Samples, rows: Labelled) -> None:
        self.samples, self.rows = samples, rows

    def features(
        self, recipe: Any, train: IntArray, threads: int, progress: Progress
    ) -> tuple[Features, FloatArray]:
        """The recipe without its trees, and the inputs to train on."""
        table, labels = self.samples.values, self.rows.labels[train]
        features = self._features(GeneFeatures.fit(recipe, table, labels, threads, progress, train))
        return features, features.inputs(train)

    def fit(self, recipe: Any, train: IntArray, threads: int, progress: Progress) -> Fitted:
        model = ExpressionModel.fit(recipe, self.samples, train, threads, progress, guarded=False)
        votes = partial(model.votes, self.samples.values)
        return Fitted(self._features(model.features), votes, model.ensemble)

    def final(self, recipe: Any, train: IntArray, threads: int, progress: Progress) -> ModelFile:
        return ExpressionModel.fit(recipe, self.samples, train, threads, progress).to_file()

    def probabilities(self, held_out: Scored, scores: FloatArray) -> FloatArray:
        """For `scores`, by a calibration fitted to other rows."""
        return self._calibration(held_out).probabilities(scores)

    def calibrated(self, file: ModelFile, held_out: Scored) -> ModelFile:
        return ExpressionModel.from_file(file).calibrated(self._calibration(held_out)).to_file()

    def _features(self, features: GeneFeatures) -> Features:
        return Features(partial(features.transform, self.samples.values), features.selected)

    def _calibration(self, held_out: Scored) -> ClassCalibration:
        weights = 1 / np.bincount(held_out.rows)[held_out.rows]
        return ClassCalibration.fit(held_out.scores, held_out.labels, weights)


class PairLearner:
    """Has the methods of `SampleLearner`."""

    def __init__(
        self,
        pairs: Pairs,
        rows: Labelled,
        recipes: Sequence[PairRecipe],
        summaries: Sequence[FloatArray],
    ) -> None:
        self.sequences, self.rows = pairs.proteins.sequences, rows
        self.summaries = dict(zip(map(summary_key, recipes), summaries, strict=True))

    def features(
        self, recipe: Any, train: IntArray, threads: int, progress: Progress
    ) -> tuple[Features, FloatArray]:
        features, inputs = PairFeatures.fit(recipe, *self._training(recipe, train), progress)
        vectors = features.project(self.summaries[summary_key(recipe)])
        return Features(lambda rows: features.join(vectors, *self._ends(rows))), inputs

    def fit(self, recipe: Any, train: IntArray, threads: int, progress: Progress) -> Fitted:
        model = PairModel.fit(recipe, *self._training(recipe, train), threads, progress)
        vectors = model.project(self.summaries[summary_key(recipe)])

        def scores(rows: IntArray) -> FloatArray:
            return model.raw_scores(vectors, *self._ends(rows), threads)

        squash = expit if recipe.classifier.gives_log_odds else np.asarray
        return Fitted(
            Features(lambda rows: model.features.join(vectors, *self._ends(rows))),
            lambda rows: both_classes(scores(rows), 0),
            model.ensemble,
            lambda rows: both_classes(squash(scores(rows)), 1),
        )

    def final(self, recipe: Any, train: IntArray, threads: int, progress: Progress) -> ModelFile:
        training = self._training(recipe, train)
        return PairModel.fit(recipe, *training, threads, progress, self.sequences).to_file()

    def probabilities(self, held_out: Scored, scores: FloatArray) -> FloatArray:
        return both_classes(self._calibration(held_out).probability(scores[:, 1]), 1)

    def calibrated(self, file: ModelFile, held_out: Scored) -> ModelFile:
        return PairModel.from_file(file).calibrated(self._calibration(held_out)).to_file()

    def _ends(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        return self.rows.ends[rows, 0], self.rows.ends[rows, 1]

    def _training(
        self, recipe: PairRecipe, train: IntArray
    ) -> tuple[FloatArray, IntArray, IntArray, IntArray]:
        return self.summaries[summary_key(recipe)], *self._ends(train), self.rows.labels[train]

    def _calibration(self, held_out: Scored) -> PairCalibration:
        # A pair held out twice is still one pair: the false-positive rate counts pairs.
        once = np.unique(held_out.rows, return_index=True)[1]
        return PairCalibration.fit(held_out.scores[once, 1], held_out.labels[once])
