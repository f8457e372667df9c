"""A picture of a profile."""

import io
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from rotome.arrays import FloatArray
from rotome.proteins.profiles import RESIDUES

_BY_CHEMISTRY = "AVILMFYWCGPSTNQHKRDE"
_LETTERED_WIDTH = 100
_MOST_PANELS = 6
_MOST_COLUMNS = 1000
_SCORE_RANGE = 8


def heat_map(
    name: str, sequence: str, profile: FloatArray, format: Literal["svg", "png"] = "svg"
) -> bytes:
    """Positions run left to right in up to six panels, under the sequence if its letters fit.

    Beyond 6,000 residues, a column is the mean of neighbouring positions.
    """
    length = len(sequence)
    width = max(min(length, _LETTERED_WIDTH), -(-length // _MOST_PANELS))
    starts = range(0, length, width)
    figure = Figure(figsize=(12, 0.9 + 2.3 * len(starts)), layout="constrained")
    panels = figure.subplots(len(starts), squeeze=False)[:, 0]
    scores = profile[:, [RESIDUES.index(residue) for residue in _BY_CHEMISTRY]]
    for panel, start in zip(panels, starts, strict=True):
        _draw(panel, scores[start : start + width], start, width)
        if width <= _LETTERED_WIDTH:
            for position, residue in enumerate(sequence[start : start + width], start + 1):
                panel.text(
                    position, -0.8, residue, ha="center", size=8, family="monospace"
                ).set_in_layout(position == start + 1)
    panels[-1].set_xlabel("Position")
    figure.colorbar(
        panels[0].images[0],
        ax=panels,
        label="Log-odds score",
        extend="both",
        shrink=1 / len(starts),
        anchor=(0, 1),
        pad=0.015,
    )
    shown = "".join(filter(str.isprintable, name[:60])) + "..." * (len(name) > 60)
    figure.suptitle(f"{shown} ({length:,} residues)", parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=format, dpi=120)
    return picture.getvalue()


def _draw(panel: Axes, scores: FloatArray, start: int, width: int) -> None:
    edges = np.arange(0, len(scores), -(-width // _MOST_COLUMNS))
    columns = np.add.reduceat(scores, edges) / np.diff(edges, append=len(scores))[:, None]
    panel.imshow(
        columns.T,
        cmap="RdBu_r",
        norm=Normalize(-_SCORE_RANGE, _SCORE_RANGE),
        aspect="auto",
        interpolation="none",
        extent=(start + 0.5, start + len(scores) + 0.5, len(RESIDUES) - 0.5, -0.5),
    )
    panel.set_xlim(start + 0.5, start + width + 0.5)
    panel.set_xticks([t for t in panel.get_xticks() if start < t <= start + len(scores)])
    panel.set_yticks(range(len(RESIDUES)), _BY_CHEMISTRY, size=7, family="monospace")
    panel.tick_params(axis="y", length=0)
    panel.tick_params(axis="x", labelsize=8)
    panel.spines[:].set_visible(False)
