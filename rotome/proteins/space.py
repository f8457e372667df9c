"""The space in which proteins are compared: principal components of all that describes them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, BoolArray, FloatArray
from rotome.errors import InputError
from rotome.model_file import checked, nested, section
from rotome.progress import Progress, silent
from rotome.proteins.linear_map import LinearMap

DIMENSIONS = 192
_SAMPLE = 8192
"""Proteins that the components are computed from, and that new ones are compared with."""
_LIKENESS_DIMENSIONS = 64
_UNUSUAL_SHARE = 0.01
_GREATEST_DISTANCE = 1.5
"""Standard deviations from the centre, averaged over the values. A typical protein has 0.8."""
_POWER_ITERATIONS = 3


def unit_rows(rows: FloatArray) -> FloatArray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


@dataclass(frozen=True)
class ProteinSpace:
    centre: FloatArray
    spread: FloatArray
    basis: LinearMap
    softening: FloatArray
    """Each component's variance to the power -1/4, so that the first few do not rule a cosine."""
    known: LinearMap
    """One output for each training protein: its cosine with the input."""
    least_likeness: float

    @classmethod
    def fit(
        cls, values: FloatArray, blocks: list[int], seed: int, progress: Progress = silent
    ) -> Self:
        """From `values` (n_proteins, n_values), whose `blocks` of columns are to weigh the same."""
        rng = np.random.default_rng(seed)
        values = values[np.sort(rng.permutation(len(values))[:_SAMPLE])]
        centre, spread = values.mean(axis=0), values.std(axis=0)
        spread[spread <= 1e-5 * np.abs(centre) + 1e-12] = 1
        scaled = (values - centre) / spread
        weights = np.repeat(np.array(blocks, np.float32) ** -0.5, blocks)
        axes = _principal_axes(scaled * weights, rng, progress)
        basis = LinearMap.of(axes * weights[:, None], np.int8)

        points = unit_rows(basis(scaled))
        softening = np.maximum(points.var(axis=0), 1e-6) ** -0.25
        coarse = unit_rows((points * softening)[:, :_LIKENESS_DIMENSIONS]).astype(np.float32)
        progress(0.9)
        nearest = [
            np.partition(coarse[start : start + 512] @ coarse.T, -2 % len(coarse))[:, -2:].min(1)
            for start in range(0, len(coarse), 512)
        ]
        least = float(np.quantile(np.concatenate(nearest), _UNUSUAL_SHARE))
        known = LinearMap.of(coarse.T, np.int8)
        return cls(centre, spread, basis, softening, known, least)

    def standardise(self, values: FloatArray) -> None:
        """In place. The other methods take values that have been through this."""
        values -= self.centre
        values /= self.spread

    def points(self, scaled: FloatArray) -> FloatArray:
        """Unit vectors, shape (n_proteins, n_dimensions)."""
        return unit_rows(self.basis(scaled))

    def directions(self, points: FloatArray, n_dimensions: int) -> FloatArray:
        """Unit vectors whose dot product is two proteins' similarity over the first dimensions."""
        return unit_rows((points * self.softening)[:, :n_dimensions])

    def unusual(self, scaled: FloatArray, points: FloatArray) -> BoolArray:
        """Lonelier than 99% of the training proteins, or far outside their range."""
        likeness = self.known(self.directions(points, _LIKENESS_DIMENSIONS)).max(axis=1)
        # The distance counts what the components leave out, which a cosine cannot see.
        distances = np.abs(scaled).mean(axis=1)
        return (likeness < self.least_likeness) | (distances > _GREATEST_DISTANCE)

    def to_arrays(self) -> Arrays:
        return {
            "centre": self.centre,
            "spread": self.spread,
            "softening": self.softening,
            "least_likeness": np.array([self.least_likeness]),
            **nested("basis", self.basis.to_arrays()),
            **nested("known", self.known.to_arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_values: int) -> Self:
        basis = LinearMap.from_arrays(section("basis", arrays), np.int8, n_values)
        coarse = min(basis.n_outputs, _LIKENESS_DIMENSIONS)
        known = LinearMap.from_arrays(section("known", arrays), np.int8, coarse)
        spread = checked(arrays, "spread", np.float32, n_values)
        sized = 0 < basis.n_outputs <= DIMENSIONS and 0 < known.n_outputs <= _SAMPLE
        if not sized or spread.min() <= 0:
            raise InputError("The model file is damaged: its protein space is malformed.")
        return cls(
            checked(arrays, "centre", np.float32, n_values),
            spread,
            basis,
            checked(arrays, "softening", np.float64, basis.n_outputs),
            known,
            float(checked(arrays, "least_likeness", np.float64, 1)[0]),
        )


def _principal_axes(
    centred: FloatArray, rng: np.random.Generator, progress: Progress
) -> FloatArray:
    """By subspace iteration, shape (n_columns, n_axes), the axis of most variance first."""
    n_axes = max(1, min(DIMENSIONS, len(centred) - 1, centred.shape[1]))
    axes = rng.standard_normal((centred.shape[1], n_axes + 16), np.float32)
    for iteration in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
        progress((iteration + 1) / (_POWER_ITERATIONS + 1))
    scores = centred @ axes
    return axes @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :n_axes]
