"""Coordinates learned from who interacts with whom, which a sequence alone can then predict.

With the proteins' kernel features as the rows of X, the projection's axes w maximise
|wᵀ Xᵀ B X w| under wᵀ (Xᵀ D X + λ) w = 1. D holds the degrees, and B is the modularity matrix: the
interactions, less those that the degrees alone would give. Along an axis with a positive
eigenvalue like binds like; along a negative one, opposites bind.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray
from rotome.errors import InputError
from rotome.model_file import checked, nested, section
from rotome.progress import Progress, span
from rotome.proteins.linear_map import LinearMap
from rotome.proteins.network import PRIOR_DEGREE, Network

LANDMARKS = 3072
_RIDGE = 2.5
_SHARPNESS = 3.0
_LINEAR_SHARE = 0.3
_JITTER = 0.01
_ITERATIONS = 5
_BATCH = 1024


@dataclass(frozen=True)
class PartnerProjection:
    landmarks: LinearMap
    """One output for each of some training proteins: its cosine with the input."""
    weights: LinearMap
    signs: FloatArray
    """±1 for each axis. Two proteins' affinity is the sum of sign * a * b."""

    def __call__(self, points: FloatArray, directions: FloatArray) -> FloatArray:
        """Each protein's propensity to interact, then its coordinates: shape (n, 1 + rank)."""
        return self.weights(np.hstack([points, _nearness(self.landmarks(directions))]))

    @classmethod
    def fit(
        cls,
        points: FloatArray,
        directions: FloatArray,
        network: Network,
        rank: int,
        seed: int,
        progress: Progress,
    ) -> tuple[Self, FloatArray]:
        """Also gives each protein's values as if its own partners had not been seen.

        Trees grown on those learn how far to trust the coordinates of a new protein.
        """
        from scipy.linalg import blas, cholesky, solve_triangular

        rng, (n, n_linear) = np.random.default_rng(seed), points.shape
        weights = network.degrees + PRIOR_DEGREE
        scale = weights.mean()
        weights = (weights / scale).astype(np.float32)[:, None]
        chance = rng.exponential(size=n) / (network.degrees + 0.1)
        chosen = np.sort(np.argsort(chance)[:LANDMARKS])
        landmarks = LinearMap.of(directions[chosen].T, np.int8)

        # Nyström features of the radial kernel, beside the points themselves.
        directions = directions.astype(np.float32)
        anchors = (landmarks.steps * landmarks.scales).astype(np.float32)
        gram = _nearness(anchors.T @ anchors)
        gram[np.diag_indices_from(gram)] += _JITTER
        root = cholesky(gram / np.float32(1 - _LINEAR_SHARE), check_finite=False)
        width = n_linear + len(root)
        features = np.empty((n, width), np.float32)
        scatter = np.asfortranarray(_RIDGE * np.eye(width, dtype=np.float32))
        for rows in _batches(n, span(progress, 0.1, 0.6)):
            near = _nearness(directions[rows] @ anchors)
            features[rows, :n_linear] = points[rows] * _LINEAR_SHARE**0.5
            features[rows, n_linear:] = solve_triangular(root, near.T, "T", check_finite=False).T
            weighted = features[rows] * np.sqrt(weights[rows])
            scatter = blas.ssyrk(1.0, weighted.T, 1.0, scatter, overwrite_c=True)

        # Whitened, so that the ridge regression of any target t is X Xᵀ D t.
        whitener = cholesky(scatter, overwrite_a=True, check_finite=False)
        leverage = np.empty((n, 1), np.float32)
        for rows in _batches(n, span(progress, 0.6, 0.85)):
            features[rows] = solve_triangular(whitener, features[rows].T, "T", check_finite=False).T
            leverage[rows] = weights[rows] * np.square(features[rows]).sum(axis=1, keepdims=True)

        rank = min(rank, width)
        axes = rng.standard_normal((width, min(rank + 24, width)), np.float32)
        for iteration in range(_ITERATIONS):
            basis = np.linalg.qr(axes)[0]
            partners = (network.modularity(features @ basis) / scale).astype(np.float32)
            axes = features.T @ partners
            progress(0.85 + 0.15 * (iteration + 1) / _ITERATIONS)
        strengths, turn = np.linalg.eigh(basis.T @ axes)
        best = np.argsort(-np.abs(strengths), kind="stable")[:rank]
        signs = np.where(strengths[best] < 0, -1, 1).astype(np.float32)
        sizes = np.maximum(np.abs(strengths[best]), 1e-6)

        coordinates = partners @ turn[:, best] * (signs * np.sqrt(n / sizes / sizes[0])) / weights
        targets = np.column_stack([network.propensities, coordinates]).astype(np.float32)
        solution = features.T @ (weights * targets)
        held_out = (features @ solution - leverage * targets) / (1 - leverage)
        solution = solve_triangular(whitener, solution, check_finite=False)
        solution[:n_linear] *= _LINEAR_SHARE**0.5
        solution[n_linear:] = solve_triangular(root, solution[n_linear:], check_finite=False)
        return cls(landmarks, LinearMap.of(solution, np.int16), signs), held_out

    def to_arrays(self) -> Arrays:
        return {
            **nested("landmarks", self.landmarks.to_arrays()),
            **nested("weights", self.weights.to_arrays()),
            "signs": self.signs,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_linear: int, n_radial: int, rank: int) -> Self:
        landmarks = LinearMap.from_arrays(section("landmarks", arrays), np.int8, n_radial)
        width = n_linear + landmarks.n_outputs
        weights = LinearMap.from_arrays(section("weights", arrays), np.int16, width)
        signs = checked(arrays, "signs", np.float32, min(rank, width))
        if landmarks.n_outputs > LANDMARKS or weights.n_outputs != 1 + len(signs):
            raise InputError("The model file is damaged: its projection is malformed.")
        return cls(landmarks, weights, np.sign(signs))


def _nearness(cosines: FloatArray) -> FloatArray:
    return np.exp(_SHARPNESS * (np.minimum(cosines, 1) - 1))


def _batches(n: int, progress: Progress) -> Iterator[slice]:
    for start in range(0, n, _BATCH):
        progress(start / n)
        yield slice(start, start + _BATCH)
