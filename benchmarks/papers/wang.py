"""Wang et al. (2018): PSSM, 2DPCA and Rotation Forest, by 5-fold cross-validation."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.papers.notebook import Notebook, compared, percent, table
from models.across_splits import fitted
from models.build import pairs
from rotome.evaluation.baselines import label_counts
from rotome.evaluation.labelled import labelled_pairs
from rotome.evaluation.library import summarise
from rotome.evaluation.metrics import NAMES, areas
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.plan import Plan
from rotome.proteins.recipe import PRESETS, PairRecipe
from rotome.trees.recipe import ClassifierRecipe

SETS = {"Yeast": "ppi/yeast", "H. pylori": "ppi/hpylori"}
PROTOCOLS = {
    "random": {"protocol": "random", "folds": 5, "repeats": 1},
    "both unseen": {"protocol": "both-unseen", "folds": 5, "repeats": 1},
}
FIGURES = ("accuracy", "sensitivity", "precision", "mcc", "auroc")
SPECIES_PAIRS = 300

# The paper's Tables 1 to 4, in the order of FIGURES, and its Table 7.
PAPER: dict[str, dict[str, tuple[Any, ...]]] = {
    "Yeast": {
        "paper": (97.43, 94.92, 99.93, 94.97, 97.51),
        "svm": (87.29, 84.42, 89.58, 74.73, 94.59),
        "autocovariance": (93.14, 86.28, 100.00, 87.10, ""),
        "dct": (93.65, 87.30, 100.00, 88.02, ""),
        "matrix": (81.50, 70.55, 90.33, 64.57, ""),
    },
    "H. pylori": {"paper": (88.07, 78.20, 97.44, 77.66, 88.76)},
}
PAPER_SPECIES = {
    "C. elegans": ("ppi/dip-celegans", 91.43),
    "E. coli": ("ppi/dip-ecoli", 99.93),
    "H. sapiens": ("ppi/dip-hsapiens", 92.00),
    "M. musculus": ("ppi/dip-mmusculus", 90.73),
}
FOR_RANDOM_FOLDS = {
    "name": "tuned for random folds",
    "symmetric": False,
    "products": False,
    "components": 192,
    "projection": 0,
    "communities": 0,
    "classifier": ClassifierRecipe(
        method="rotboost",
        boosting="gradient",
        rotation="none",
        n_estimators=12,
        n_rounds=50,
        learning_rate=0.35,
        max_leaf_nodes=100,
        min_samples_leaf=5,
        max_features=0.25,
        l2_regularization=0,
        max_bins=64,
    ).model_dump(),
}


def cells(metrics: dict[str, Any]) -> list[str]:
    return [f"{percent(metrics[name])} ± {percent(metrics['spread'][name])}" for name in FIGURES]


def run(notebook: Notebook) -> None:
    print("\n## Wang et al. (2018)")
    for name, published in PAPER.items():
        read = partial(pairs, [SETS[name]])
        more_trees = {"name": "50 trees", "classifier": {"n_estimators": 50}}
        recipes = [*published, more_trees]
        found = {
            way: notebook.study(f"wang-{name}", read, recipe="paper", recipes=recipes, **options)
            for way, options in PROTOCOLS.items()
        }
        rows = []
        for recipe in compared(found["random"]):
            if recipe in published:
                rows.append([f"**{recipe}**, published", *published[recipe]])
            for way, study in found.items():
                rows.append([f"{recipe}, {way}", *cells(compared(study)[recipe]["metrics"])])
        rows += [
            [f"label counting, {w}", *cells(s["report"]["baseline"])] for w, s in found.items()
        ]
        table(f"{name}, %", ["", *(NAMES[figure] for figure in FIGURES)], rows)
        for way, study in found.items():
            notebook.figure(f"wang-roc-{SETS[name][4:]}-{way.replace(' ', '-')}", study, "roc")


def best(notebook: Notebook) -> None:
    """Rotome's own recipes, on other folds than those that the settings were chosen on."""
    rows = []
    for name, data in SETS.items():
        read = partial(pairs, [data])
        for way, options in PROTOCOLS.items():
            for recipe in ("default", FOR_RANDOM_FOLDS):
                repeats = 3 if (way, recipe) == ("random", FOR_RANDOM_FOLDS) else 1
                asked = options | {"recipe": recipe, "repeats": repeats}
                report = notebook.study(f"best-{name}", read, **asked)["report"]
                rows.append([f"{name}, {way}: {report['recipe_name']}", *cells(report["metrics"])])
            rows.append([f"{name}, {way}: label counting", *cells(report["baseline"])])
        accuracy = notebook.once(f"counts-{name}", None, partial(trees_on_counts, data))
        rows.append([f"{name}, random: trees on label counts", percent(accuracy), *[""] * 4])
    table("Rotome's recipes, %", ["", *(NAMES[figure] for figure in FIGURES)], rows)


def trees_on_counts(data: str) -> float:
    """Random-fold accuracy from the training labels of a pair's proteins, and no sequence."""
    plan = Plan(pairs([data]), EvaluateOptions(protocol="random", repeats=3))
    ends, labels = plan.rows.ends, plan.rows.labels
    recipe = ClassifierRecipe(
        method="rotboost",
        boosting="gradient",
        rotation="none",
        n_estimators=1,
        n_rounds=100,
        max_depth=3,
    )
    accuracies = []
    for fold in plan.folds:
        counts = label_counts(plan.rows, fold.train)[ends].astype(np.float32)
        for column in (0, 1):  # A training pair must not count its own label.
            counts[fold.train, column, column, labels[fold.train]] -= 1
        inputs = counts.reshape(len(ends), -1)
        trees = recipe.fit(inputs[fold.train], labels[fold.train], seed=0)
        predicted = trees.predict_proba(inputs[fold.test]).argmax(axis=1)
        accuracies.append((predicted == labels[fold.test]).mean())
    return float(np.mean(accuracies))


def species(notebook: Notebook) -> None:
    """Table 7, with language-model profiles, on a seeded sample of each species' interactions."""
    recipes = {
        "paper": PRESETS["paper"].model_copy(update={"profile": "language-model"}),
        "default": PRESETS["default"],
    }
    found = {
        name: notebook.once(
            f"species-{name}", SPECIES_PAIRS, partial(transfer, recipe, notebook.threads)
        )
        for name, recipe in recipes.items()
    }
    columns = [(recipe, key) for recipe in recipes for key in ("recall", "shuffled", "AUROC")]
    table(
        "Table 7: trained on yeast; the share of pairs called interacting, %",
        ["", "Published", *(f"{recipe}: {key}" for recipe, key in columns)],
        [
            [name, published, *(percent(found[recipe][name][key]) for recipe, key in columns)]
            for name, (_, published) in PAPER_SPECIES.items()
        ],
    )


def transfer(recipe: PairRecipe, threads: int) -> dict[str, dict[str, float]]:
    model = fitted(recipe, pairs([SETS["Yeast"]]), threads)
    even = 0 if recipe.classifier.gives_log_odds else 0.5
    results = {}
    for name, (data, _) in PAPER_SPECIES.items():
        known = pairs([data])
        chosen = np.random.default_rng(0).permutation(known.table.height)[:SPECIES_PAIRS]
        rows = labelled_pairs(replace(known, table=known.table[chosen]), EvaluateOptions())
        used, ends = np.unique(rows.ends, return_inverse=True)
        sequences = [known.proteins.sequences[i] for i in used]
        vectors = model.project(summarise(recipe, sequences, threads))
        scores = model.raw_scores(vectors, *ends.reshape(-1, 2).T)
        called, truth = scores > even, rows.labels == 1
        results[name] = {
            "recall": called[truth].mean(),
            "shuffled": called[~truth].mean(),
            "AUROC": areas(scores, truth)[0],
        }
    return results
