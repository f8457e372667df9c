"""Osareh and Shadgar (2013): gene selection and RotBoost, by the balanced .632+ bootstrap.

"Leaked" chooses the genes once on all samples; "inside" chooses them in each resample.
"""

from collections import Counter
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers.notebook import Notebook, compared, percent, table
from models.build import samples
from rotome.expression.features import GeneFeatures
from rotome.expression.recipe import ExpressionRecipe
from rotome.expression.samples import Samples

SETS = ("Colon", "CNS", "Leukemia", "Breast", "Lung", "MLL", "SRBCT")
BOOTSTRAP = {"protocol": "bootstrap", "resamples": 15}
EVERY_GENE = {"method": "gsnr", "n_genes": 1 - 1e-15}
CLASSIFIERS: dict[str, dict[str, Any]] = {
    "RotBoost, ICA": {},
    "RotBoost, PCA": {"classifier": {"rotation": "pca"}},
    "Single tree": {"classifier": "tree"},
    "Rotation Forest": {"classifier": "rotation-forest"},
    "AdaBoost": {"classifier": "adaboost"},
    "Bagging": {"classifier": "bagging"},
    "SVM": {"classifier": "svm"},
}

# The paper's Tables 2 to 5, in the order of SETS.
PAPER_GENES = {
    "FCBF": (14, 28, 51, 90, 100, 97, 82),
    "ReliefF": (25, 28, 104, 131, 432, 295, 97),
    "CFS": (31, 40, 50, 130, 299, 327, 82),
    "mRMR": (100, 356, 356, 1224, 628, 629, 115),
    "GSNR": (100, 356, 356, 1224, 628, 629, 115),
}
PAPER_ACCURACY = {
    "RotBoost, ICA": (96.10, 95.00, 98.77, 97.88, 99.54, 99.31, 99.59),
    "RotBoost, PCA": (95.48, 94.80, 98.75, 94.39, 98.11, 98.86, 99.50),
    "Single tree": (93.80, 89.92, 96.60, 88.50, 94.36, 96.03, 93.96),
    "Rotation Forest": (95.21, 92.37, 97.97, 98.60, 97.56, 97.61, 97.44),
    "AdaBoost": (94.97, 95.09, 98.22, 98.89, 96.30, 97.63, 98.16),
    "Bagging": (94.92, 93.50, 97.47, 92.74, 97.08, 97.11, 96.46),
    "SVM": (96.13, 93.34, 95.64, 96.84, 95.56, 96.80, 97.23),
}
PAPER_TALLIES = {  # Counted from its marks, without Ovarian.
    "RotBoost, PCA": "5/2/0",
    "Single tree": "7/0/0",
    "Rotation Forest": "6/0/1",
    "AdaBoost": "5/1/1",
    "Bagging": "7/0/0",
    "SVM": "6/1/0",
}
PAPER_KAPPA_ERROR = {
    "RotBoost, ICA": (0.59, 0.07),
    "RotBoost, PCA": (0.58, 0.09),
    "Rotation Forest": (0.29, 0.23),
    "AdaBoost": (0.22, 0.30),
    "Bagging": (0.24, 0.25),
}


@cache
def whole(name: str) -> Samples:
    return samples(f"expression/{name.lower()}")


@cache
def preselected(name: str, selector: str) -> Samples:
    data = whole(name)
    recipe = ExpressionRecipe.model_validate({"normalisation": "z-score", "selector": selector})
    labels = np.unique(np.array(data.labels), return_inverse=True)[1]
    genes = GeneFeatures.fit(recipe, data.values, labels).selected
    return replace(data, genes=[data.genes[g] for g in genes], values=data.values[:, genes])


def run(notebook: Notebook) -> None:
    print("\n## Osareh and Shadgar (2013)")
    selectors(notebook)
    classifiers(notebook)


def studies(notebook: Notebook, selector: str, leaked: bool, **options: Any) -> list[Any]:
    """One for each set."""
    recipe = {"preset": "paper", "selector": EVERY_GENE if leaked else selector}
    read = partial(preselected, selector=selector) if leaked else whole
    prefix = f"{selector}-{'leaked' if leaked else 'inside'}"
    return [
        notebook.study(
            f"{prefix}-{name}", partial(read, name), recipe=recipe, **BOOTSTRAP, **options
        )
        for name in SETS
    ]


def accuracy_row(label: str, values: list[float]) -> list[str]:
    return [label, *map(percent, [*values, float(np.mean(values))])]


def selectors(notebook: Notebook) -> None:
    counts, accuracies = [], {}
    for selector, published in PAPER_GENES.items():
        for leaked in (True, False):
            reports = [s["report"] for s in studies(notebook, selector, leaked, recipes=["tree"])]
            accuracies[selector, leaked] = [report["metrics"]["accuracy"] for report in reports]
            if leaked:
                ours = [report["data"]["genes"] for report in reports]
                counts.append(
                    [selector, *(f"{a} / {b}" for a, b in zip(published, ours, strict=True))]
                )
    table("Table 2: genes selected on all samples, paper / ours", ["", *SETS], counts)

    recipe = {"preset": "paper", "selector": EVERY_GENE, "classifier": "tree"}
    every = [
        notebook.study(f"all-{n}", partial(whole, n), recipe=recipe, **BOOTSTRAP) for n in SETS
    ]
    unselected = [study["report"]["metrics"]["accuracy"] for study in every]
    rows = [
        accuracy_row(f"{selector}, {'leaked' if leaked else 'inside'}", values)
        for (selector, leaked), values in accuracies.items()
    ]
    rows.append(accuracy_row("All genes", unselected))
    table("Figure 1: accuracy of a single tree, %", ["", *SETS, "Mean"], rows)

    figure = Figure(figsize=(9, 5.5), layout="constrained")
    for axes, leaked in zip(figure.subplots(2, sharex=True), (True, False), strict=True):
        bars = {s: accuracies[s, leaked] for s in PAPER_GENES} | {"All genes": unselected}
        for i, (label, values) in enumerate(bars.items()):
            axes.bar(np.arange(len(SETS)) + (i - 2.5) * 0.14, values, 0.14, label=label)
        title = "Genes chosen " + ("on all samples" if leaked else "inside each resample")
        axes.set(title=title, ylabel="Accuracy of one tree", ylim=(0, 1))
    axes.set_xticks(range(len(SETS)), SETS)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(notebook.folder / "osareh-figure-1.png", dpi=150)


def classifiers(notebook: Notebook) -> None:
    recipes = [{"name": name, **changes} for name, changes in CLASSIFIERS.items()]
    ways = {
        way: studies(notebook, "FCBF", way == "leaked", recipes=recipes)
        for way in ("leaked", "inside")
    }
    rows = []
    for name, published in PAPER_ACCURACY.items():
        rows.append(accuracy_row(f"**{name}**, paper", [value / 100 for value in published]))
        for way, found in ways.items():
            rows.append(
                accuracy_row(way, [compared(s)[name]["metrics"]["accuracy"] for s in found])
            )
    baselines = [study["report"]["baseline"]["accuracy"] for study in ways["inside"]]
    rows.append(accuracy_row("**Largest class**", baselines))
    table("Tables 3 and 4: accuracy on FCBF's genes, %", ["", *SETS, "Mean"], rows)
    for name, study in zip(SETS, ways["inside"], strict=True):
        print(f"\n{name}, inside: {study['report']['verdict']}", end="")
    print()

    def tally(name: str, way: str, test: str) -> str:
        tests = (compared(s)[name]["first_against_it"]["accuracy"][test] for s in ways[way])
        results = Counter(found["result"] for found in tests)
        return "/".join(str(results[result]) for result in ("win", "tie", "loss"))

    columns = [(way, test) for way in ways for test in ("paired_t", "corrected")]
    table(
        "Win/tie/loss of ICA RotBoost over the seven sets",
        ["Against", "Paper", *(f"{way}, {test.replace('_', ' ')}" for way, test in columns)],
        [
            [name, paper, *(tally(name, *c) for c in columns)]
            for name, paper in PAPER_TALLIES.items()
        ],
    )

    lung = {way: found[SETS.index("Lung")] for way, found in ways.items()}
    rows = []
    for name, centroid in PAPER_KAPPA_ERROR.items():
        ours = [compared(study)[name].get("kappa_error", {}).values() for study in lung.values()]
        cells = [" / ".join(f"{x:.2f}" for x in pair) or "one tree" for pair in (centroid, *ours)]
        rows.append([name, *cells])
    table("Table 5: kappa / error centroids on Lung", ["", "Paper", *ways], rows)
    for way, study in lung.items():
        notebook.figure(f"osareh-figure-2-{way}", study, "kappa-error-density")
