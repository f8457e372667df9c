"""Tests a stored model on a labelled set."""

import numpy as np

from rotome.arrays import BoolArray, FloatArray
from rotome.errors import InputError, listing
from rotome.evaluation import baselines, splits
from rotome.evaluation.baselines import both_classes
from rotome.evaluation.labelled import Labelled, labelled_pairs, labelled_samples
from rotome.evaluation.metrics import Scored
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.protocols import Protocol
from rotome.evaluation.report import Outcome, Trial, write_report
from rotome.evaluation.training_record import seen_samples, training_counts
from rotome.expression.model import ExpressionModel
from rotome.expression.samples import Samples
from rotome.model_file import ModelFile
from rotome.progress import Progress, silent
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs

_RATES = (0.01, 0.05)
_UNKNOWN = "Whether the model was trained on any of these rows could not be checked."


def check(file: ModelFile, data: Samples | Pairs, options: EvaluateOptions) -> Labelled:
    """The cleaned rows. Raises InputError, quickly, if `assess` would."""
    refused = [n for n in ("recipe", "recipes", "folds", "repeats") if getattr(options, n)]
    refused += ["protocol"] * (options.protocol not in (None, "split"))
    refused += ["calibrate"] * (not options.calibrate)
    if refused:
        raise InputError(
            f"A stored model is tested as it is, so {listing(refused)} cannot apply. Leave that"
            " out, or leave out the model to resample a recipe.",
            field=refused[0],
        )
    kind = "pairs" if isinstance(data, Pairs) else "expression"
    if file.card.get("kind") != kind:
        raise InputError(
            f"The model is for {file.card.get('kind')}, not for {kind}.", field="model"
        )
    if isinstance(data, Pairs):
        rows = labelled_pairs(data, options)
    else:
        model = ExpressionModel.from_file(file)
        rows = labelled_samples(data, options, model.classes)
        model.admit(data)
    if options.protocol == "split":
        splits.given(rows.split)
    return rows


def assess(
    file: ModelFile,
    data: Samples | Pairs,
    options: EvaluateOptions,
    summaries: FloatArray | None = None,
    threads: int = 1,
    progress: Progress = silent,
) -> Outcome:
    """On every row, or under the protocol "split" on its test rows.

    For pairs, `summaries` are of `data.proteins`, by the model's recipe.
    """
    rows = check(file, data, options)
    whole = options.protocol != "split"
    test = np.arange(len(rows.labels)) if whole else np.flatnonzero(splits.given(rows.split))
    trial = Trial("the stored model", file.card["recipe"], [])
    notes = []
    if isinstance(data, Pairs):
        assert summaries is not None
        model = PairModel.from_file(file)
        vectors, calibration = model.project(summaries), model.required_calibration()
        progress(0.5)
        scores = model.raw_scores(vectors, rows.ends[test, 0], rows.ends[test, 1], threads)
        labels, probabilities = rows.labels[test], calibration.probability(scores)
        trial.folds = [
            Scored(test, labels, both_classes(scores, 0), both_classes(probabilities, 1))
        ]
        rates = calibration.false_positive_rate(scores)
        trial.details["calls"] = [_calls(rates <= most, labels == 1, most) for most in _RATES]
        counts = training_counts(file, data.proteins.sequences)
        seen = None if counts is None else counts[rows.ends[test]].sum(axis=(1, 2, 3)) > 0
        counts = np.zeros((len(summaries), 2, 2), int) if counts is None else counts
        baseline = Trial("label counting", {}, [baselines.label_counting(rows, test, counts)])
        overlap = "pairs hold a protein that the model was trained on"
    else:
        table = ExpressionModel.from_file(file).predict(data)
        refused = table["label"].is_null().to_numpy()
        if left_out := [data.ids[row] for row in test[refused[test]]]:
            notes.append(
                f"The model would not label, and so was not scored on: {listing(left_out)}."
            )
        test = test[~refused[test]]
        if not len(test):
            raise InputError(f"{data.source}: the model would label none of the test samples.")
        shares = table["probabilities"].gather(test).struct.unnest().to_numpy()
        trial.folds = [Scored(test, rows.labels[test], shares, shares)]
        baseline = Trial("largest class", {}, baselines.largest_class(rows, [test]))
        known = seen_samples(file, data)
        seen, overlap = None if known is None else known[test], "samples are in its training data"
    progress(0.9)

    trial.details["seen_in_training"] = n_seen = None if seen is None else int(seen.sum())
    if n_seen is None:
        notes.append(_UNKNOWN)
    outcome = write_report(
        rows, Protocol("stored-model", 2, 1, options.seed), [trial], baseline, notes
    )
    if n_seen:
        outcome.report["verdict"] += (
            f" But {n_seen:,} of the {len(test):,} {overlap}, so this overstates how it does on"
            " new data."
        )
    return outcome


def _calls(called: BoolArray, truth: BoolArray, most: float) -> dict[str, float | None]:
    """How `interacts` fares at one setting of `max_false_positive_rate`."""
    asked = {
        "sensitivity": called[truth],
        "false_positive_rate": called[~truth],
        "precision": truth[called],
    }
    return {"max_false_positive_rate": most} | {
        name: float(hits.mean()) if len(hits) else None for name, hits in asked.items()
    }
