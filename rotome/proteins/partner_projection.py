"""Coordinates learned from who interacts with whom, which a sequence alone can then predict.

With proteins as the rows of X and the interactions as a graph, the projection W maximises
|wᵀ Xᵀ B X w| under wᵀ (Xᵀ D X + λ) w = 1. D holds the degrees, and B is the modularity matrix: the
interactions, less those that the degrees alone would give. So being a hub earns nothing. Along an
axis with a positive eigenvalue like binds like; along a negative one, opposites bind.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.model_file import checked
from rotome.proteins.linear_map import LinearMap

_RIDGE = 5.0
_PRIOR_DEGREE = 5.0


@dataclass(frozen=True)
class PartnerProjection:
    coordinates: LinearMap
    signs: FloatArray
    """±1 for each axis. Two proteins' affinity is the sum of sign * a * b."""

    @classmethod
    def fit(
        cls, points: FloatArray, first: IntArray, second: IntArray, rank: int
    ) -> tuple[Self, FloatArray]:
        """From the interacting pairs. Also gives each protein's held-out coordinates.

        Those are what the ridge regression would say had it not seen that protein's partners.
        Trees grown on them learn how far to trust the coordinates of a new protein.
        """
        from scipy import linalg, sparse

        n = len(points)
        ends = np.concatenate([first, second]), np.concatenate([second, first])
        graph = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(n, n))
        degrees = graph.sum(axis=1)
        expected = np.outer(degrees, degrees @ points / max(degrees.sum(), 1))
        partners = graph @ points - expected
        weights = degrees + _PRIOR_DEGREE
        partners /= weights.mean()
        weights /= weights.mean()

        scatter = (points.T * weights) @ points + _RIDGE * np.eye(points.shape[1])
        strengths, axes = linalg.eigh(points.T @ partners, scatter)
        leverage = (weights * np.square(points @ axes).sum(axis=1))[:, None]
        best = np.argsort(-np.abs(strengths), kind="stable")[:rank]
        signs = np.where(strengths[best] < 0, -1.0, 1.0)
        sizes = np.maximum(np.abs(strengths[best]), 1e-9)
        axes = axes[:, best] * np.sqrt(n * sizes / sizes[0])

        targets = partners @ axes / (signs * sizes) / weights[:, None]
        held_out = (points @ axes - leverage * targets) / (1 - leverage)
        return cls(LinearMap.of(axes, np.int16), signs.astype(np.float32)), held_out

    def to_arrays(self) -> Arrays:
        return {**self.coordinates.to_arrays(), "signs": self.signs}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_dimensions: int) -> Self:
        coordinates = LinearMap.from_arrays(arrays, np.int16, n_dimensions)
        return cls(
            coordinates, np.sign(checked(arrays, "signs", np.float32, coordinates.n_outputs))
        )
