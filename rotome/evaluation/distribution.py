"""How held-out pairs scored: the background against which one pair's score is read."""

import numpy as np

from rotome.arrays import FloatArray, IntArray

_EDGES = np.linspace(0, 1, 51)


def score_distribution(probabilities: FloatArray, labels: IntArray) -> dict[str, FloatArray]:
    """For each label, how many pairs have a probability between one edge and the next."""
    others, interacting = (
        np.histogram(probabilities[labels == label], _EDGES)[0] for label in (0, 1)
    )
    return {"edges": _EDGES, "interacting": interacting, "non_interacting": others}
