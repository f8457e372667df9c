"""The cost of an evaluation beside scikit-learn's, and what it reports for shuffled labels.

python -m benchmarks.evaluation [speed] [scale] [shuffled]
"""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from models.build import pairs, samples
from rotome.evaluation.library import evaluate
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.plan import Plan
from rotome.evaluation.study import Study
from rotome.proteins.pairs import Pairs, Proteins


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def speed() -> None:
    """2 x 5-fold of: impute, the 200 genes of highest F, z-score, 100 bagged entropy trees."""
    recipe = {
        "normalisation": "z-score",
        "selector": {"method": "gsnr", "n_genes": 200},
        "classifier": "bagging",
    }
    bagging = BaggingClassifier(DecisionTreeClassifier(criterion="entropy"), 100, random_state=0)
    pipeline = make_pipeline(SimpleImputer(), SelectKBest(k=200), StandardScaler(), bagging)
    scoring = ["accuracy", "recall", "precision", "matthews_corrcoef", "roc_auc"]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    warnings.filterwarnings("ignore", "Skipping features without any observed values")
    evaluate(samples("expression/colon"), recipe=recipe, repeats=1)  # Loads the kernels.
    for name in ("colon", "breast", "lung"):
        data = samples(f"expression/{name}")
        labels = np.unique(np.array(data.labels), return_inverse=True)[1]
        ours, outcome = timed(partial(evaluate, data, recipe=recipe, repeats=2))
        theirs, scores = timed(
            partial(cross_validate, pipeline, data.values, labels, cv=folds, scoring=scoring)
        )
        print(
            f"{name}: {ours:.2f} CPU s against {theirs:.2f} ({theirs / ours:.1f}x); accuracy"
            f" {outcome.report['metrics']['accuracy']:.3f} and {scores['test_accuracy'].mean():.3f}"
        )


def scale() -> None:
    """Everything but the fits, from interactions alone, with random numbers for scores."""
    rng = np.random.default_rng(0)
    for n in (100_000, 1_000_000):
        first, second = (20_000 * rng.random((2, n)) ** 1.5).astype(np.int32)
        names = pl.Series([f"P{i}" for i in range(20_000)])
        ends = {"a": names[first], "b": names[second], "first": first, "second": second}
        table = pl.DataFrame(ends).with_columns(label=pl.lit(1, pl.Int8))
        data = Pairs(Proteins(names.to_list(), names.to_list()), table)
        planning, plan = timed(partial(Plan, data, EvaluateOptions()))
        scores = {
            f"0.{number}.scores": np.outer(rng.normal(size=len(fold.test)), [-1, 1])
            for number, fold in enumerate(plan.folds)
        }
        study = Study(plan, [np.empty(0)])
        reporting, _ = timed(partial(study.finish, [safetensors.numpy.save(scores)]))
        print(f"{n:,} interactions: plan {planning:.2f} CPU s, report {reporting:.2f}")


def shuffled() -> None:
    """The default recipe and protocol, with one round of folds."""
    colon, hpylori = samples("expression/colon"), pairs(["ppi/hpylori"])
    labels = np.array(colon.labels)
    sets: dict[str, list[Any]] = {
        "colon": [
            replace(colon, labels=np.random.default_rng(seed).permutation(labels).tolist())
            for seed in range(100)
        ],
        "hpylori": [
            replace(hpylori, table=hpylori.table.with_columns(pl.col("label").shuffle(seed)))
            for seed in range(20)
        ],
    }
    for name, shuffles in sets.items():
        reports = [evaluate(data, repeats=1).report for data in shuffles]
        means = (
            f"{figure} {np.mean([report['metrics'][figure] for report in reports]):.3f}"
            for figure in ("accuracy", "balanced_accuracy", "auroc")
        )
        wins = sum(report["beats_baseline"] for report in reports)
        print(f"{name}: {', '.join(means)}; beats the baseline in {wins} of {len(reports)}")


if __name__ == "__main__":
    parts = {"speed": speed, "scale": scale, "shuffled": shuffled}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
