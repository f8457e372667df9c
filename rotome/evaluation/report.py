"""The report of a study: figures beside the baseline's, a verdict, and a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rotome.arrays import FloatArray
from rotome.evaluation import significance
from rotome.evaluation.curves import curves
from rotome.evaluation.distribution import score_distribution
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import NAMES, Scored, confusion, measure, weight_632_plus
from rotome.evaluation.protocols import Protocol
from rotome.evaluation.significance import LEVEL
from rotome.model_file import ModelFile

LEAST_ROWS_A_CLASS = 5
"""With fewer held-out rows in all but one class, a report gives no verdict."""


@dataclass
class Outcome:
    report: dict[str, Any]
    data: dict[str, Any]
    """What the plots and the page are drawn from: the report, and curves."""
    model: ModelFile | None = None


@dataclass
class Trial:
    """How one recipe fared on the reported folds."""

    name: str
    recipe: dict[str, Any]
    folds: list[Scored]
    training_errors: FloatArray | None = None
    """By fold, for the .632+ bootstrap."""
    diversity: list[FloatArray] = field(default_factory=list)
    """By fold, rows of (kappa, error) for pairs of the ensemble's members."""
    details: dict[str, Any] = field(default_factory=dict)


def write_report(
    rows: Labelled, protocol: Protocol, trials: Sequence[Trial], baseline: Trial, notes: list[str]
) -> Outcome:
    """The first trial is the subject, and any others are compared with it."""
    ours, metrics = trials[0], [_figures(rows, trial) for trial in trials]
    base = {"name": baseline.name, **_figures(rows, baseline)}
    tested = np.unique(Scored.pooled(ours.folds).rows)
    report = {
        "kind": rows.kind,
        "protocol": protocol.name,
        "protocol_description": protocol.description,
        **_verdict(rows, protocol, ours, metrics[0], baseline, base),
        "classes": rows.classes,
        "positive_class": None if rows.positive is None else rows.classes[rows.positive],
        "averaging": "macro" if rows.positive is None else "positive class",
        "metrics": metrics[0],
        "baseline": base,
        "data": {
            **rows.summary,
            "class_counts": dict(zip(rows.classes, rows.counts.tolist(), strict=True)),
            "tested": len(tested),
        },
        "seed": protocol.seed,
        "recipe_name": ours.name,
        "recipe": ours.recipe,
        **ours.details,
        "notes": [*rows.notes, *notes],
    }
    if rows.kind == "pairs":
        pairs = Scored.pooled(ours.folds)
        report["score_distribution"] = score_distribution(pairs.probabilities[:, 1], pairs.labels)
    if len(trials) > 1:
        report["comparison"] = _comparison(protocol, trials, metrics)
    report = plain(report)
    return Outcome(report, {"report": report, **plain(curves(rows, trials, baseline))})


def plain(value: Any) -> Any:
    """As JSON holds it: lists for arrays, six significant digits, and None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: item if key == "recipe" else plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value


def _figures(rows: Labelled, trial: Trial) -> dict[str, Any]:
    """Means over folds, or figures of all folds together where some fold lacks a class."""
    balanced = rows.kind == "pairs"
    pooled = Scored.pooled(trial.folds)
    folds = [measure(fold, rows.positive, balanced) for fold in trial.folds]
    figures: dict[str, Any] = measure(pooled, rows.positive, balanced)
    n_classes = len(np.unique(pooled.labels))
    complete = all(len(np.unique(fold.labels)) == n_classes for fold in trial.folds)
    if complete:
        # A small fold's calibration error is mostly noise, so that one is always pooled.
        figures |= {n: np.mean([f[n] for f in folds]) for n in NAMES if n != "calibration_error"}
    n_independent = len(np.unique(rows.groups[pooled.rows]))
    if trial.training_errors is not None:
        weight = weight_632_plus(float(trial.training_errors.mean()), pooled)
        for fold, error in zip(folds, trial.training_errors, strict=True):
            fold["accuracy"] = weight * fold["accuracy"] + (1 - weight) * (1 - error)
        figures["out_of_bag_accuracy"] = figures["accuracy"]
        figures["accuracy"] = np.mean([fold["accuracy"] for fold in folds])
    if not balanced:
        interval = {"accuracy": significance.wilson_interval(figures["accuracy"], n_independent)}
    elif n_classes == 2:
        error = significance.auroc_error(trial.folds, None, rows.ends)
        interval = {"auroc": significance.normal_interval(figures["auroc"], error)}
    else:
        interval = {}
    return figures | {
        "spread": {name: _spread(_by_fold(folds, name)) for name in NAMES},
        "interval": interval,
        "summarised": "mean of folds" if complete else "all folds pooled",
        "confusion_matrix": confusion(pooled),
        "folds": [{"rows": len(s.rows), **f} for s, f in zip(trial.folds, folds, strict=True)],
    }


def _by_fold(folds: list[dict[str, float]], name: str) -> FloatArray:
    return np.array([fold[name] for fold in folds])


def _spread(values: FloatArray) -> float:
    values = values[np.isfinite(values)]
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _verdict(
    rows: Labelled,
    protocol: Protocol,
    ours: Trial,
    metrics: dict[str, Any],
    baseline: Trial,
    base: dict[str, Any],
) -> dict[str, Any]:
    """The model must lead both over folds and over rows, as each test has its blind spot."""
    tested = np.unique(Scored.pooled(ours.folds).rows)
    counts = np.sort(np.bincount(rows.labels[tested], minlength=len(rows.classes)))
    if counts[-2] < LEAST_ROWS_A_CLASS:
        unit = "pairs" if rows.kind == "pairs" else "samples"
        verdict = (
            f"There are too few {unit} to evaluate: {len(tested):,} were held out, and two classes"
            f" need {LEAST_ROWS_A_CLASS} each. Do not rely on these figures."
        )
        return {"verdict": verdict, "beats_baseline": False, "p_value": None}
    if rows.kind == "pairs":
        # Counting can fall below chance, and then chance is the one to beat.
        counting = base["auroc"] > 0.5
        lead = metrics["auroc"] - max(base["auroc"], 0.5)
        error = significance.auroc_error(
            ours.folds, baseline.folds if counting else None, rows.ends
        )
        by_row = significance.normal_test(lead, error)
        theirs = _by_fold(base["folds"], "auroc") if counting else 0.5
        leads = _by_fold(metrics["folds"], "auroc") - theirs
        figures = f"AUROC {metrics['auroc']:.3f} against {base['auroc']:.3f}"
        if base["auroc"] < 0.4995:
            figures += " (chance is 0.5)"
    else:
        lead = metrics["accuracy"] - base["accuracy"]
        by_row = significance.sign_test(ours.folds, baseline.folds, rows.groups)
        both = zip(ours.folds, baseline.folds, strict=True)
        leads = np.array([a.correct.mean() - b.correct.mean() for a, b in both])
        figures = f"accuracy {metrics['accuracy']:.1%} against {base['accuracy']:.1%}"
    p = float(np.fmax(by_row, significance.paired_t(leads, protocol.overlap)))
    beats = bool(lead > 0 and p < LEVEL)
    luck = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if beats:
        verdict = f"The model beats the baseline, {baseline.name}: {figures}, {luck}."
    elif lead > 0:
        verdict = (
            f"The model does not clearly beat the baseline, {baseline.name}: {figures}, a lead"
            f" that may be luck ({luck})."
        )
    else:
        verdict = f"The model does not beat the baseline, {baseline.name}: {figures}."
    return {"verdict": verdict, "beats_baseline": beats, "p_value": p}


def _comparison(
    protocol: Protocol, trials: Sequence[Trial], metrics: list[dict[str, Any]]
) -> dict[str, Any]:
    """Each recipe's figures, and whether the first wins, ties or loses against it."""
    recipes = []
    tallies = {
        name: {test: {"win": 0, "tie": 0, "loss": 0} for test in ("paired_t", "corrected")}
        for name in ("accuracy", "auroc")
    }
    for trial, figures in zip(trials, metrics, strict=True):
        entry = {"name": trial.name, "recipe": trial.recipe, "metrics": figures, **trial.details}
        recipes.append(entry)
        if trial is trials[0]:
            continue
        entry["first_against_it"] = against = {}
        for name, tally in tallies.items():
            leads = _by_fold(metrics[0]["folds"], name) - _by_fold(figures["folds"], name)
            against[name] = {"lead": metrics[0][name] - figures[name]}
            for test, overlap in (("paired_t", 0.0), ("corrected", protocol.overlap)):
                p = significance.paired_t(leads, overlap)
                result = "win" if p < LEVEL else "loss" if p > 1 - LEVEL else "tie"
                against[name][test] = {"p_value": p, "result": result}
                tally[test][result] += 1
    return {"recipes": recipes, "win_tie_loss": tallies}
