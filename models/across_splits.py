"""Fits on one set of pairs that are scored on another, and a calibration made from them."""

from dataclasses import replace

import numpy as np

from rotome.arrays import FloatArray
from rotome.calibration import PairCalibration
from rotome.evaluation.distribution import score_distribution
from rotome.evaluation.labelled import labelled_pairs
from rotome.evaluation.library import summarise
from rotome.evaluation.options import TrainOptions
from rotome.model_file import ModelFile, nested
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe


def raw_scores(model: PairModel, data: Pairs, threads: int = 1) -> FloatArray:
    vectors = model.project(summarise(model.recipe, data.proteins.sequences, threads))
    return model.raw_scores(vectors, *data.table.select("first", "second").to_numpy().T, threads)


def fitted(recipe: PairRecipe, data: Pairs, threads: int = 1) -> PairModel:
    """With no folds, and so no calibration."""
    rows = labelled_pairs(data, TrainOptions())
    summaries = summarise(recipe, data.proteins.sequences, threads)
    return PairModel.fit(recipe, summaries, rows.ends[:, 0], rows.ends[:, 1], rows.labels, threads)


def recalibrate(file: ModelFile, sides: dict[str, Pairs], threads: int) -> None:
    """By each of the two splits, as scored by a fit on the other.

    The splits hold different protein families, as a user's list may, and a fit overrates pairs
    from a family that it hardly knows. Folds of randomly chosen proteins do not show that.
    """
    model = PairModel.from_file(file)
    scored = [
        (raw_scores(fitted(model.recipe, other, threads), own), own.table["label"].to_numpy())
        for own, other in zip(sides.values(), reversed(sides.values()), strict=True)
    ]
    scores, labels = np.hstack(scored)
    each = [PairCalibration.fit(*side) for side in scored]
    # The fit on the first split is nearest the shipped one in skill, so it gives the probabilities.
    line, pooled = each[1], PairCalibration.fit(scores, labels)
    calibration = replace(pooled, slope=line.slope, intercept=line.intercept)
    file.arrays |= nested("calibration", calibration.to_arrays())
    histogram = score_distribution(calibration.probability(scores), labels)
    file.card["evaluation"]["score_distribution"] = {k: v.tolist() for k, v in histogram.items()}

    tests = dict(zip(sides, each, strict=True))
    tests["random folds"] = model.required_calibration()
    negatives = scores[labels == 0]
    rates = [
        {"stated": stated}
        | {
            name: float(test.false_positive_rate(np.quantile(negatives, [1 - stated]))[0])
            for name, test in tests.items()
        }
        for stated in (0.01, 0.05)
    ]
    method = "Each split, as scored by a fit on the other."
    file.card["calibration"] = {"method": method, "false_positive_rates": rates}
    for entry in file.card["held_out"]:
        del entry["calls"]  # They were made by a calibration that is not shipped.
