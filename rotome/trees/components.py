"""Principal and independent components of a small group of features."""

from typing import Any

import numpy as np

from rotome.trees.compiled import inner_kernel, tree_kernel
from rotome.trees.lanes import LANES, load, splat, store, total, where

ICA_STEPS, ICA_TOLERANCE = 30, 1e-4
_SWEEPS = 20


@tree_kernel
def diagonalise(matrices: Any, work: Any, values: Any) -> None:
    """`numpy.linalg.eigh` by Jacobi rotations: each matrix is replaced by its eigenvectors."""
    size = len(work)
    for index in range(len(matrices)):
        vectors = matrices[index]
        for i in range(size):
            for j in range(size):
                work[i, j], vectors[i, j] = vectors[i, j], i == j
        for _ in range(_SWEEPS):
            settled = True
            for p in range(size):
                for q in range(p):
                    if work[p, q] * work[p, q] <= 1e-14 * abs(work[p, p] * work[q, q]):
                        continue
                    settled = False
                    gap, twice = work[q, q] - work[p, p], 2 * work[p, q]
                    tangent = twice / (gap + np.copysign(np.sqrt(gap * gap + twice * twice), gap))
                    c = 1 / np.sqrt(1 + tangent * tangent)
                    s = tangent * c
                    for i in range(size):
                        a, b = vectors[i, p], vectors[i, q]
                        vectors[i, p], vectors[i, q] = c * a - s * b, s * a + c * b
                        if i != p and i != q:
                            a, b = work[i, p], work[i, q]
                            work[i, p] = work[p, i] = c * a - s * b
                            work[i, q] = work[q, i] = s * a + c * b
                    work[p, p] -= tangent * work[p, q]
                    work[q, q] += tangent * work[p, q]
                    work[p, q] = work[q, p] = 0.0
            if settled:
                break
        for p in range(size):
            values[index, p], q = work[p, p], p
            while q > 0 and values[index, q - 1] > values[index, q]:
                values[index, q - 1], values[index, q] = values[index, q], values[index, q - 1]
                for i in range(size):
                    vectors[i, q - 1], vectors[i, q] = vectors[i, q], vectors[i, q - 1]
                q -= 1


@inner_kernel
def independent_direction(
    white: Any, stride: int, size: int, first: int, unmixing: Any, k: int, contrast: Any, step: Any
) -> None:
    """FastICA by deflation: w ← E[z g(wᵀz)] - E[g'(wᵀz)] w, with g a rational form of tanh.

    Row k of `unmixing` starts at random, and ends orthonormal to the rows before it whether or not
    the iteration converges.
    """
    full, w = len(unmixing), unmixing[k]
    _orthonormalise(w, unmixing, first, k)
    for _ in range(ICA_STEPS if k < full - 1 else 0):
        squares = splat(0)
        for i in range(0, size, LANES):
            u = splat(0)
            for j in range(first, full):
                u += load(white, j * stride + i) * w[j]
            u = where(u > 3, 3, where(u <= -3, -3, u))
            g = u * (27 + u * u) / (27 + 9 * u * u)
            store(contrast, i, g)
            squares += g * g
        slope = 1 - total(squares) / size
        for j in range(first, full):
            products = splat(0)
            for i in range(0, size, LANES):
                products += load(white, j * stride + i) * load(contrast, i)
            step[j] = total(products) / size - slope * w[j]
        if not _orthonormalise(step, unmixing, first, k) > 1e-6:
            return
        agreement = 0.0
        for j in range(first, full):
            agreement += step[j] * w[j]
            w[j] = step[j]
        if abs(agreement) > 1 - ICA_TOLERANCE:
            return


@inner_kernel
def _orthonormalise(w: Any, unmixing: Any, first: int, k: int) -> float:
    """Make `w` a unit vector at right angles to rows `first` to `k - 1`; return its old length."""
    for earlier in range(first, k):
        overlap = 0.0
        for j in range(first, len(w)):
            overlap += w[j] * unmixing[earlier, j]
        for j in range(first, len(w)):
            w[j] -= overlap * unmixing[earlier, j]
    squares = 0.0
    for j in range(first, len(w)):
        squares += w[j] * w[j]
    length = np.sqrt(squares)
    for j in range(first, len(w)):
        w[j] /= length
    return length
