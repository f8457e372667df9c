"""From a profile of any length to a fixed number of values."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from rotome.arrays import FloatArray

DescriptorName = Literal["2dpca", "autocovariance", "dct", "matrix"]

LAGS = 10
FREQUENCIES = 20


def second_moments(profile: FloatArray) -> FloatArray:
    """PᵀP / L, shape (20, 20): the matrix that 2DPCA reduces."""
    scores = np.asarray(profile, np.float64)
    return scores.T @ scores / len(scores)


def autocovariance(profile: FloatArray) -> FloatArray:
    """Each column's covariance with itself 1 to 10 residues on, shape (10, 20); 0 past the end."""
    centred = profile - profile.mean(axis=0, dtype=np.float64)
    result = np.zeros((LAGS, profile.shape[1]))
    for lag in range(1, min(LAGS + 1, len(profile))):
        result[lag - 1] = (centred[:-lag] * centred[lag:]).mean(axis=0)
    return result


def cosine_transform(profile: FloatArray) -> FloatArray:
    """The lowest frequencies of the orthonormal 2-D DCT-II, shape (20, 20); 0 past the end."""
    return _cosines(len(profile)) @ profile @ _cosines(profile.shape[1]).T


def _cosines(length: int) -> FloatArray:
    angles = np.outer(np.arange(FREQUENCIES), np.arange(length) + 0.5) * (np.pi / length)
    basis = np.cos(angles) * np.sqrt(2 / length)
    basis[0] /= np.sqrt(2)
    basis[length:] = 0
    return basis


DESCRIPTORS: dict[DescriptorName, Callable[[FloatArray], FloatArray]] = {
    "2dpca": second_moments,
    "autocovariance": autocovariance,
    "dct": cosine_transform,
    "matrix": second_moments,
}
"""The part of each descriptor that learns nothing. 2DPCA then applies `projection_axes`."""


def projection_axes(matrices: FloatArray, n_axes: int) -> FloatArray:
    """Leading eigenvectors of G = mean((V - V̄)ᵀ (V - V̄)), shape (n_columns, n_axes)."""
    rows = (matrices - matrices.mean(axis=0, dtype=np.float64)).reshape(-1, matrices.shape[2])
    axes = np.linalg.eigh(rows.T @ rows / len(matrices))[1][:, ::-1][:, :n_axes]
    # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])


def project_matrices(matrices: FloatArray, axes: FloatArray) -> FloatArray:
    """V X for each matrix V, row by row: shape (n, n_rows * n_axes).

    Each matrix is its own product, so none depends on the batch.
    """
    products = np.asarray(matrices, np.float64) @ axes
    return products.reshape(len(matrices), matrices.shape[1] * axes.shape[1])
