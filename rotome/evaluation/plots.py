"""A study's plots, drawn on demand from `Outcome.data`."""

from typing import Any, Literal

from rotome.errors import NotFoundError, listing

CAPTIONS = {
    "roc": "ROC curves of the folds, and of all held-out rows together.",
    "precision-recall": "Precision and recall. Precision falls when positives are rarer than here.",
    "calibration": "Probabilities against how often they came true. Area shows the share of rows.",
    "confusion": "Held-out predictions, summed over all folds and shaded by share of the row.",
    "comparison": "Each recipe on the same folds: a dot for each fold, and the overall figure.",
    "kappa-error": "Pairs of ensemble members. Left is more diverse, and lower is more accurate.",
    "kappa-error-density": "Where each ensemble's pairs of members lie, with their centroid.",
    "genes": "The genes selected most often. Those chosen in few folds are not a stable signature.",
}


def plot_names(data: dict[str, Any]) -> list[str]:
    """The plots that this study has."""
    needs = {
        "roc": data["pooled"],
        "precision-recall": data["pooled"],
        "comparison": data["report"].get("comparison"),
        "kappa-error": data["diversity"],
        "kappa-error-density": data["diversity"],
        "genes": data["report"].get("selected_genes"),
    }
    return [name for name in CAPTIONS if needs.get(name, True)]


def plot(data: dict[str, Any], name: str, format: Literal["svg", "png"] = "svg") -> bytes:
    if name not in plot_names(data):
        raise NotFoundError(
            f'There is no plot "{name}". Choose from {listing(plot_names(data), 9)}.'
        )
    from rotome.evaluation.drawing import draw  # matplotlib is slow to import.

    return draw(data, name, format)
