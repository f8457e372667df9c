"""Accuracy of the language-model recipes on proteins that they have not seen.

python -m benchmarks.pair_accuracy cards        what the shipped models' cards state
python -m benchmarks.pair_accuracy ablation     each ingredient's worth, inside human's train split
python -m benchmarks.pair_accuracy precision    what int8 costs beside float32
python -m benchmarks.pair_accuracy species      across species
"""

from typing import Any

import numpy as np
import typer

from models.across_splits import fitted, raw_scores
from models.build import pairs
from rotome import load_model
from rotome.evaluation.library import evaluate
from rotome.evaluation.metrics import areas
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.plan import Plan
from rotome.evaluation.study import Study
from rotome.proteins.cache import FolderCache, cached_encodings
from rotome.proteins.language_model import LanguageModel
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.recipe import PRESETS, PairRecipe

commands = typer.Typer(help=__doc__)

SPECIES = ("human", "mouse", "fly", "worm")
ABLATIONS: list[dict[str, Any]] = [
    {"name": "The default recipe"},
    {"name": "ESM-2 35M", "preset": "large"},
    {"name": "No communities", "communities": 0},
    {"name": "No learned projection", "projection": 0},
    {"name": "Neither", "communities": 0, "projection": 0},
    {"name": "No embeddings: profile and 2DPCA only", "embeddings": False},
    {"name": "No principal components for the trees", "components": 0},
    {"name": "No rotation", "classifier": {"rotation": "none"}},
    {"name": "The paper's recipe on this profile", "preset": "paper", "profile": "language-model",
     "embeddings": False},
]  # fmt: skip


def table(*rows: tuple[object, ...]) -> None:
    for row in (rows[0], ("---",) * len(rows[0]), *rows[1:]):
        print("|", " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in row), "|")


@commands.command()
def cards() -> None:
    """`python -m models.build NAME` measures these figures again."""
    rows, rates = [], []
    for name in ("human", "human-large", "cross-species", "cross-species-large"):
        card = load_model(name).card
        for rate in card.get("calibration", {}).get("false_positive_rates", []):
            rates.append((name, *rate.values()))
        tests = [("Both proteins unseen, in its own data", card["evaluation"])]
        tests += [(f"{test['data']}, by {test['scored_by']}", test) for test in card["held_out"]]
        for title, test in tests:
            figures = [
                test[who][what] for what in ("auroc", "aupr") for who in ("metrics", "baseline")
            ]
            rows.append((name, title, *figures))
    table(("Model", "Test", "AUROC", "Baseline", "AUPR", "Baseline"), *rows)
    print()
    table(("Model", "Stated rate", "`train`", "`validation`", "Random folds"), *rates)


@commands.command()
def ablation(folds: int = 3, threads: int = 1) -> None:
    data = pairs(["ppi/human"], ["train"])
    report = evaluate(data, recipes=ABLATIONS, folds=folds, threads=threads).report
    rows = [(entry["name"], entry["metrics"]["auroc"]) for entry in report["comparison"]["recipes"]]
    table(("Recipe", "AUROC"), *rows, ("Label counting", report["baseline"]["auroc"]))


@commands.command()
def precision(proteins: int = 1000, longest: int = 500, threads: int = 1) -> None:
    """Both encodings of the best-connected short proteins of `train`, on the same folds."""
    data = pairs(["ppi/human"], ["train"])
    ends = data.table.select("first", "second").to_numpy()
    short = np.array([len(sequence) <= longest for sequence in data.proteins.sequences])
    kept = np.sort(np.argsort(-np.bincount(ends.ravel()) * short, kind="stable")[:proteins])
    inside = np.flatnonzero(np.isin(ends, kept).all(axis=1))
    first, second = np.searchsorted(kept, ends[inside]).astype(np.int32).T
    names, sequences = data.proteins.names, data.proteins.sequences
    subset = Pairs(
        Proteins([names[i] for i in kept], [sequences[i] for i in kept]),
        data.table[inside].with_columns(first=first, second=second),
    )
    plan, rows = Plan(subset, EvaluateOptions(folds=3, repeats=4)), []
    for title, quantised in (("int8", True), ("float32", False)):
        source = LanguageModel(threads=threads, quantised=quantised)
        encodings = cached_encodings(source, subset.proteins.sequences, FolderCache())
        study = Study(plan, [PairRecipe().summarise(encodings)])
        report = study.finish([study.run(task, threads) for task in range(plan.tasks)]).report
        rows.append((title, f"{report['metrics']['auroc']:.4f}"))
    table((f"{len(inside):,} pairs", "AUROC"), *rows)


def fitted_on(species: list[str], preset: str, threads: int) -> PairModel:
    return fitted(PRESETS[preset], pairs([f"ppi/dscript-{s}-partial" for s in species]), threads)


@commands.command()
def species(leave_out: bool = False, threads: int = 1) -> None:
    """On yeast; with --leave-out, also on each training species by a fit on the other three."""
    yeast = pairs(["ppi/dscript-yeast"])
    trials = [
        (f"`{name}`", load_model(name), yeast)
        for name in ("cross-species-large", "cross-species", "human")
    ]
    for preset in ("large", "default"):
        model = fitted_on(["human"], preset, threads)
        trials.append((f"`{preset}`, trained on the human part alone", model, yeast))
    for name in SPECIES if leave_out else ():
        model = fitted_on([other for other in SPECIES if other != name], "default", threads)
        trials.append((f"On {name}, left out", model, pairs([f"ppi/dscript-{name}-partial"])))
    rows = []
    for title, model, data in trials:
        scores, truth = raw_scores(model, data), data.table["label"].to_numpy() == 1
        ranked = truth[np.argsort(-scores)]
        tops = [float(ranked[:count].mean()) for count in (100, 1000)]
        rows.append((title, *map(float, areas(scores, truth)), *tops, float(truth.mean())))
    table(("Model", "AUROC", "AUPR", "Precision, top 100", "Top 1,000", "Chance"), *rows)


if __name__ == "__main__":
    commands()
