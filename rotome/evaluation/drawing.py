"""Draws each plot with matplotlib's object interface, which keeps no global figure."""

import io
import threading
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.ndimage import gaussian_filter

from rotome.evaluation.metrics import NAMES

Data = dict[str, Any]

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9", "#8c6d31"]
_GREY = "#777777"
_MOST_GENES = 20
_ONE_AT_A_TIME = threading.Lock()
"""matplotlib's font and layout caches are shared between figures."""


def draw(data: Data, name: str, format: str) -> bytes:
    # An SVG keeps its words as text, which can be edited and may be in any script.
    with _ONE_AT_A_TIME, rc_context({"svg.fonttype": "none"}):
        figure = Figure(figsize=(5.6, 4.8), layout="constrained")
        _PLOTS[name](figure, data)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        file = io.BytesIO()
        undated = {"Date": None} if format == "svg" else None
        figure.savefig(file, format=format, dpi=150, metadata=undated)
        return file.getvalue()


def _label(text: str, most: int = 28) -> str:
    """A user's text, printable and short. A legend would hide one that starts with `_`."""
    text = "".join(c if c.isprintable() else " " for c in text)
    text = text if len(text) <= most else text[: most - 1] + "…"
    return " " + text if text.startswith("_") else text


def _colour(i: int) -> str:
    return _COLOURS[i % len(_COLOURS)]


def _unit_square(figure: Figure, title: str, x: str, y: str) -> Axes:
    return figure.add_subplot(
        title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02)
    )


def _subject(report: Data) -> str:
    return _label(report["positive_class"] or "all classes")


def _curves(axes: Axes, data: Data, key: str, figure_name: str, style: str) -> None:
    report = data["report"]
    entries = report.get("comparison", {}).get("recipes", [])
    figures = {entry["name"]: entry["metrics"] for entry in entries}
    figures |= {
        report["recipe_name"]: report["metrics"],
        report["baseline"]["name"]: report["baseline"],
    }
    if len(data["folds"]) > 1:
        for i, fold in enumerate(data["folds"]):
            label = None if i else f"folds of {_label(report['recipe_name'])}"
            x, y = np.transpose(fold[key])
            axes.plot(x, y, color=_colour(0), alpha=0.25, lw=0.8, drawstyle=style, label=label)
    for i, line in enumerate(data["pooled"]):
        value = figures[line["name"]][figure_name]
        label = _label(line["name"], 32) + ("" if value is None else f": {value:.3f}")
        colour = _GREY if line["name"] == report["baseline"]["name"] else _colour(i)
        x, y = np.transpose(line[key])
        axes.plot(x, y, color=colour, lw=1.4 if i else 2.2, drawstyle=style, label=label)
    title = NAMES[figure_name]
    axes.legend(
        title=title, fontsize=8, title_fontsize=8, loc="lower right" if key == "roc" else "best"
    )


def _roc(figure: Figure, data: Data) -> None:
    title = f"ROC: {_subject(data['report'])}"
    axes = _unit_square(figure, title, "False-positive rate", "True-positive rate")
    axes.plot([0, 1], [0, 1], ":", color=_GREY, label="chance")
    _curves(axes, data, "roc", "auroc", "default")


def _precision_recall(figure: Figure, data: Data) -> None:
    title = f"Precision and recall: {_subject(data['report'])}"
    axes = _unit_square(figure, title, "Recall", "Precision")
    axes.axhline(data["pooled"][0]["chance"], ls=":", color=_GREY, label="chance")
    _curves(axes, data, "precision_recall", "aupr", "steps-pre")


def _calibration(figure: Figure, data: Data) -> None:
    report = data["report"]
    title = f"Calibration: mean error {report['metrics']['calibration_error']:.3f}"
    about = _label(report["positive_class"] or "the predicted class")
    observed = "Observed share" + (", labels weighted alike" if report["kind"] == "pairs" else "")
    axes = _unit_square(figure, title, f"Probability of {about}", observed)
    claimed, share, weight = np.transpose(data["reliability"])
    axes.plot([0, 1], [0, 1], ":", color=_GREY)
    axes.plot(claimed, share, color=_colour(0), lw=1)
    axes.scatter(claimed, share, 12 + 600 * weight, _colour(0), alpha=0.8, clip_on=False)


def _confusion(figure: Figure, data: Data) -> None:
    report = data["report"]
    counts = np.array(report["metrics"]["confusion_matrix"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    k, names = len(counts), [_label(name, 18) for name in report["classes"]]
    axes = figure.add_subplot(title="Confusion matrix", xlabel="Predicted", ylabel="True")
    edges, size = np.arange(k + 1) - 0.5, min(10, 220 / k)
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    slanted: Data = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if k > 3 else {}
    axes.set_xticks(range(k), names, fontsize=size, **slanted)
    axes.set_yticks(range(k), names, fontsize=size)
    for i, j in np.ndindex(k, k) if k <= 15 else ():
        colour = "white" if shares[i, j] > 0.55 else "black"
        axes.text(
            j, i, f"{counts[i, j]:,}", ha="center", va="center", color=colour, size=min(12, 90 / k)
        )


def _comparison(figure: Figure, data: Data) -> None:
    report = data["report"]
    entries, name = (
        report["comparison"]["recipes"],
        "auroc" if report["kind"] == "pairs" else "accuracy",
    )
    figure.set_size_inches(5.6, 1.8 + 0.42 * len(entries))
    axes = figure.add_subplot(title="Recipes on the same folds", xlabel=NAMES[name])
    for i, entry in enumerate(entries):
        values = np.array([fold[name] for fold in entry["metrics"]["folds"]], float)
        jitter = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        axes.scatter(values, i + jitter, 10, _colour(i), alpha=0.45, linewidths=0)
        axes.plot(
            np.array([entry["metrics"][name]] * 2, float),
            [i - 0.32, i + 0.32],
            color=_colour(i),
            lw=3,
        )
    if (baseline := report["baseline"][name]) is not None:
        axes.axvline(baseline, ls=":", color=_GREY, label=report["baseline"]["name"])
        figure.legend(loc="outside lower right", fontsize=8, frameon=False)
    axes.set_yticks(range(len(entries)), [_label(entry["name"]) for entry in entries])
    axes.invert_yaxis()


def _centroid(axes: Axes, ensemble: Data, colour: str, label: str | None = None) -> None:
    centre = ensemble["centroid"]
    axes.scatter(
        centre["kappa"],
        centre["error"],
        130,
        colour,
        marker="X",
        edgecolors="white",
        zorder=3,
        label=label,
    )


def _kappa_error(figure: Figure, data: Data) -> None:
    axes = figure.add_subplot(
        title="Kappa and error", xlabel="Kappa", ylabel="Mean error of the two"
    )
    for ensemble in data["diversity"]:
        kappa, error = np.transpose(ensemble["points"])
        colour, few = _colour(ensemble["number"]), len(kappa) < 300
        axes.scatter(kappa, error, 14 if few else 7, colour, alpha=0.5 if few else 0.25, lw=0)
        _centroid(axes, ensemble, colour, _label(ensemble["name"]))
    axes.legend(title="Centroids", fontsize=8, title_fontsize=8, loc="upper right")


def _kappa_error_density(figure: Figure, data: Data) -> None:
    ensembles = data["diversity"]
    columns = min(len(ensembles), 3)
    lines = -(-len(ensembles) // columns)
    if columns > 1:
        figure.set_size_inches(2.9 * columns + 0.5, 2.6 * lines + 0.5)
    points = np.vstack([ensemble["points"] for ensemble in ensembles])
    margin = np.ptp(points, axis=0) * 0.08 + 0.005
    bounds = np.column_stack([points.min(axis=0) - margin, points.max(axis=0) + margin])
    grid = figure.subplots(lines, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, ensemble in zip(grid, ensembles, strict=False):
        kappa, error = np.transpose(ensemble["points"])
        counts, x, y = np.histogram2d(kappa, error, bins=60, range=bounds)
        density = gaussian_filter(counts.T, 2)
        levels = np.linspace(0.04, 1, 9) * density.max()
        shades = colormaps["Blues"](np.linspace(0.15, 1, 8))
        axes.contourf((x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2, density, levels, colors=shades)
        _centroid(axes, ensemble, _colour(1))
        centre = ensemble["centroid"]
        title = (
            f"{_label(ensemble['name'])}\nkappa {centre['kappa']:.2f}, error {centre['error']:.2f}"
        )
        axes.set_title(title, fontsize=10)
    for spare in range(len(ensembles), len(grid)):
        grid[spare].remove()
        grid[spare - columns].tick_params(labelbottom=True)
    figure.supxlabel("Kappa", fontsize=10)
    figure.supylabel("Mean error of the two", fontsize=10)


def _genes(figure: Figure, data: Data) -> None:
    genes = data["report"]["selected_genes"][:_MOST_GENES]
    figure.set_size_inches(5.6, 2.6 + 0.16 * len(genes))
    axes, below = figure.subplots(2, sharex=True, height_ratios=[len(genes) + 1, 9])
    axes.set(title="Genes selected most often", xlim=(0, 1.02))
    axes.barh(range(len(genes)), [gene["share_of_folds"] for gene in genes], color=_colour(0))
    axes.set_yticks(range(len(genes)), [_label(gene["gene"]) for gene in genes], fontsize=8)
    axes.set_ylim(len(genes) - 0.4, -0.6)
    at_least = np.cumsum(data["report"]["genes_by_folds"][::-1])[::-1]
    below.stairs(at_least, np.linspace(0, 1, len(at_least) + 1), fill=True, color=_GREY)
    below.set(xlabel="Share of folds", ylabel="Genes selected\nat least so often")


_PLOTS = {
    "roc": _roc,
    "precision-recall": _precision_recall,
    "calibration": _calibration,
    "confusion": _confusion,
    "comparison": _comparison,
    "kappa-error": _kappa_error,
    "kappa-error-density": _kappa_error_density,
    "genes": _genes,
}
