"""Rotation Forest and RotBoost beside aeon, scikit-learn and LightGBM.

python -m benchmarks.trees [SECTION ...] [--tables NAME ...]

Tables whose data is not in ROTOME_BENCHMARK_DATA are left out.
"""

import argparse
import hashlib
import os
import pickle
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import platformdirs
from aeon.classification.sklearn import RotationForestClassifier as AeonForest
from lightgbm import LGBMClassifier
from rich import box
from rich.console import Console
from rich.table import Table as Printed
from threadpoolctl import threadpool_limits

from benchmarks import tree_tables
from benchmarks.plain_rotboost import PlainRotBoost
from benchmarks.tree_tables import Table, folds
from rotome import RotationForestClassifier, RotBoostClassifier
from rotome.trees.threads import thread_map

Tables = dict[str, Table]
Rows = Iterator[tuple[str, ...]]

# The trees that are timed, and the trees and folds that are scored: what aeon does in minutes.
_SIZES = {
    "cns-100": (100, 50, 50),
    "colon": (30, 20, 30),
    "srbct": (30, 20, 15),
    "wine": (100, 50, 25),
    "breast-cancer": (100, 50, 25),
    "digits": (50, 20, 10),
    "yeast-pairs": (10, 10, 1),
    "log-normal": (30, 30, 1),
    "ten-classes": (10, 10, 1),
    "long": (8, 8, 1),
}
_SEEDS = 5
_BATCH_ROWS, _BATCH_CELLS = 200_000, 8_000_000


def seconds(run: Callable[[], object], patience: float = 0.5) -> float:
    """The best wall-clock time of as many runs as fit in `patience` seconds, and at least one."""
    best, end = np.inf, time.perf_counter() + patience
    while (start := time.perf_counter()) < end:
        run()
        best = min(best, time.perf_counter() - start)
    return best


def duration(time: float) -> str:
    steps = (1, "s"), (1e-3, "ms"), (1e-6, "µs")
    scale, unit = next((step for step in steps if time >= step[0]), (1e-9, "ns"))
    return f"{time / scale:.3g} {unit}"


def beside(ours: float, theirs: float) -> str:
    return f"{duration(ours)}, {theirs / ours:.1f}x"


def batch(X: Any) -> Any:
    """Held-out rows drawn at random, to make a large batch."""
    size = min(_BATCH_ROWS, _BATCH_CELLS // X.shape[1])
    return X[np.random.default_rng(0).integers(len(X), size=size)]


def speed(tables: Tables) -> Rows:
    """Rotation Forest on one thread: Rotome's time a tree, and how many times faster than aeon."""
    yield "Table", "Rows x features", "Classes", "Trees", "Fit", "Batch, a row", "Single row"
    for name, table in tables.items():
        (X, y, new, truth), n_trees, times = folds(table, 1)[0], _SIZES[name][0], []
        rows = batch(new)
        for kind in RotationForestClassifier, AeonForest:
            model = kind(n_estimators=n_trees, random_state=0)
            fit = seconds(partial(model.fit, X, y), 1)
            many = seconds(partial(model.predict_proba, rows)) / len(rows)
            one = seconds(partial(model.predict_proba, rows[:1]), 0.1)
            times.append(np.array([fit, many, one]) / n_trees)
        _aeon_score(name, n_trees, 0).write_text(str(model.score(new, truth)))
        shape = f"{len(X):,} x {X.shape[1]:,}"
        yield name, shape, str(y.max() + 1), str(n_trees), *map(beside, *times)


def rotboost(tables: Tables) -> Rows:
    """RotBoost, 10 ICA rotations x 10 rounds, against scikit-learn's trees and FastICA."""
    yield "Table", "Fit", "Accuracy", "Accuracy of the peer"
    for name in [name for name in ("cns-100", "wine", "breast-cancer") if name in tables]:
        times, scores = np.zeros((2, 2))
        for X, y, new, truth in folds(tables[name], 5):
            models = (
                RotBoostClassifier(rotation="ica", voting="hard", random_state=0),
                PlainRotBoost(),
            )
            for side, model in enumerate(models):
                times[side] += seconds(partial(model.fit, X, y), 0.05) / 5
                scores[side] += np.mean(model.predict(new) == truth) / 5
        yield name, beside(*times), f"{scores[0]:.1%}", f"{scores[1]:.1%}"


def accuracy(tables: Tables) -> Rows:
    """Accuracy, %, on the same stratified folds of a fifth. Rotome: the mean of five seeds."""
    yield "Table", "Trees", "Folds", "Rotome", "aeon", "Largest class", "Rotome - aeon"
    means = []
    for name, table in tables.items():
        _, n_trees, n_folds = _SIZES[name]
        scores = []
        for fold, (X, y, *held_out) in enumerate(folds(table, n_folds)):
            seeds = range(fold * _SEEDS, (fold + 1) * _SEEDS)
            models = [RotationForestClassifier(n_trees, random_state=seed) for seed in seeds]
            ours = np.mean([model.fit(X, y).score(*held_out) for model in models])
            if not (kept := _aeon_score(name, n_trees, fold)).exists():
                peer = AeonForest(n_trees, random_state=fold).fit(X, y)
                kept.write_text(str(peer.score(*held_out)))
            theirs = float(kept.read_text())
            scores.append((ours, theirs, np.mean(held_out[1] == np.bincount(y).argmax())))
        means.append(100 * np.mean(scores, axis=0))
        yield name, str(n_trees), str(n_folds), *_points(means[-1])
    yield "Mean", "", "", *_points(np.mean(means, axis=0))


def _aeon_score(name: str, n_trees: int, fold: int) -> Path:
    """Where aeon's accuracy on a fold is kept, since it is seeded and slow."""
    root = Path(os.environ.get("ROTOME_CACHE_DIR") or platformdirs.user_cache_dir("rotome"))
    folder = root / "trees" / f"aeon-{version('aeon')}-sklearn-{version('scikit-learn')}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{name}-{n_trees}-{fold}.txt"


def _points(scores: Any) -> list[str]:
    return [*(f"{score:.2f}" for score in scores), f"{scores[0] - scores[1]:+.2f}"]


def threads(tables: Tables) -> Rows:
    """Two threads against one, for 60 trees. The machine's limit: two hashes side by side."""
    yield "Table", "Fit", "Batch", "The machine's limit"
    for name, table in tables.items():
        (X, y, new, _), times = folds(table, 1)[0], []
        rows = batch(new)
        for n_jobs in 2, 1:
            model = RotationForestClassifier(60, n_jobs=n_jobs, random_state=0)
            runs = (
                partial(model.fit, X, y),
                partial(model.predict_proba, rows),
                partial(thread_map, hashlib.blake2b, [rows, rows], n_jobs),
            )
            times.append([seconds(run, 0.4) for run in runs])
        yield name, *(f"{one / two:.2f}x" for two, one in zip(*times, strict=True))


def memory(tables: Tables) -> Rows:
    """Peak memory allocated in fitting 40 trees, in MB. The kernels allocate none of their own."""
    yield "Table", "Input", "Model", "Peak beyond the model", "Times the input"
    for name, table in tables.items():
        X, y, *_ = folds(table, 1)[0]
        tracemalloc.start()
        model = RotationForestClassifier(40, random_state=0).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = sum(array.nbytes for array in model.ensemble_.to_arrays().values())
        megabytes = (f"{amount / 1e6:.2f}" for amount in (X.nbytes, size, peak - size))
        yield name, *megabytes, f"{(peak - size) / X.nbytes:.1f}x"


def gradient(tables: Tables) -> Rows:
    """Gradient RotBoost against LightGBM: 100 rounds, 31 leaves, 20 rows a leaf, one thread."""
    yield "Table", "Rotations x rounds", "Fit", "Batch, a row", "Accuracy", "LightGBM's"
    for name in [
        name for name in ("digits", "yeast-pairs", "log-normal", "long") if name in tables
    ]:
        X, y, new, truth = folds(tables[name], 1)[0]
        rows = batch(new)[:10_000]

        def measure(model: Any, X: Any = X, y: Any = y, rows: Any = rows) -> tuple[float, float]:
            fit = seconds(partial(model.fit, X, y))
            return fit, seconds(partial(model.predict_proba, rows), 0.2) / len(rows)

        peer = LGBMClassifier(n_estimators=100, reg_lambda=1, n_jobs=1, verbose=-1)
        theirs = measure(peer)
        shared = {"boosting": "gradient", "max_leaf_nodes": 31, "min_samples_leaf": 20}
        for label, settings in {
            "4 x 25": {"n_estimators": 4, "n_rounds": 25, "learning_rate": 0.4},
            "none, 100": {"n_estimators": 1, "n_rounds": 100, "rotation": "none"},
        }.items():
            model = RotBoostClassifier(random_state=0, **shared, **settings)  # type: ignore[arg-type]
            times = map(beside, measure(model), theirs)
            yield name, label, *times, *(f"{m.score(new, truth):.1%}" for m in (model, peer))


def screen(tables: Tables) -> Rows:
    """Rows a second on one thread, through 500 gradient trees on yeast-pairs."""
    yield "Depth", "Rows a second"
    for depth in (6, 8) if "yeast-pairs" in tables else ():
        X, y, new, _ = folds(tables["yeast-pairs"], 1)[0]
        model = RotBoostClassifier(5, n_rounds=100, boosting="gradient", max_depth=depth)
        rows, ensemble = batch(new), model.set_params(random_state=0).fit(X, y).ensemble_
        yield str(depth), f"{len(rows) / seconds(partial(ensemble.raw_score, rows)):,.0f}"


def compiling(tables: Tables) -> Rows:
    """Seconds for the first call of a process, with no cache of compiled kernels and with one."""
    yield "Call", "First ever", "Later"
    X, y = tree_tables.load("wine")
    model = pickle.dumps((RotationForestClassifier(2).fit(X, y).ensemble_, X, y))
    for label, call in {
        "Predict one row": "model.predict_proba(X[:1])",
        "Predict a batch": "model.predict_proba(X)",
        "Fit": "ClassifierRecipe().fit(X, y, seed=0)",
    }.items():
        code = (
            "import pickle, sys, time; from rotome.trees.recipe import ClassifierRecipe;"
            "model, X, y = pickle.load(sys.stdin.buffer); start = time.perf_counter();"
            f"{call}; print(time.perf_counter() - start)"
        )
        with TemporaryDirectory() as cache:
            command, settings = (
                [sys.executable, "-c", code],
                os.environ | {"NUMBA_CACHE_DIR": cache},
            )
            runs = [subprocess.check_output(command, input=model, env=settings) for _ in range(2)]
        yield label, *(f"{float(run):.1f}" for run in runs)


_SECTIONS = speed, rotboost, accuracy, threads, memory, gradient, screen, compiling


def main() -> None:
    names = [section.__name__ for section in _SECTIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--tables", nargs="+", choices=tree_tables.NAMES, default=tree_tables.NAMES)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(names):
        parser.error(f"unknown sections: {', '.join(unknown)}")
    console, tables = Console(width=130, highlight=False), {}
    for name in arguments.tables:
        try:
            tables[name] = tree_tables.load(name)
        except FileNotFoundError as error:
            console.print(f"{name} is left out: {error}")

    warnings.simplefilter("ignore")
    X, y = tree_tables.load("wine")
    for boosting in "adaboost", "gradient":  # No timing includes compiling.
        model = RotBoostClassifier(2, rotation="ica", boosting=boosting).fit(X, y)
        model.predict(X), model.predict(X[:1])
    for section in _SECTIONS:
        if section.__name__ in (arguments.sections or names):
            with threadpool_limits(1):
                header, *rows = section(tables)
            printed = Printed(*header, box=box.MARKDOWN)
            for row in rows:
                printed.add_row(*row)
            console.print(section.__doc__, printed)


if __name__ == "__main__":
    main()
