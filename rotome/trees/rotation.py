"""Random groups of features, each rotated by PCA or FastICA of a random sample of the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.trees.chance import random_below
from rotome.trees.compiled import bare_kernel, inner_kernel
from rotome.trees.lanes import LANES, load, padded, splat, store, total, where
from rotome.trees.training_set import TrainingSet

BOOTSTRAP_SHARE = 0.75
# More rows than this would only make the rotations more alike.
SAMPLE_ROWS, SAMPLE_ROWS_A_FEATURE = 256, 8
ICA_STEPS, ICA_TOLERANCE = 30, 1e-4
# Directions with less than this share of the largest variance are rounding noise.
_RANK_TOLERANCE = 1e-6


def draw_rotation(
    data: TrainingSet, kind: str, n_groups: int, rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Inputs and weights of as many axes as there are features, each shape (n_axes, width).

    Group sizes differ by at most one. The axes come in random order, which breaks ties between
    splits. Each axis has unit length in scaled features, and a group's axes have full rank.
    """
    n_features = data.X.shape[1]
    order = rng.permutation(n_features)
    if kind == "none":
        return order.astype(np.int32)[:, None], np.ones((n_features, 1), np.float32)
    width = -(-n_features // n_groups)
    # Group g is the features order[g::n_groups].
    groups = (
        data.X,
        data.rows,
        data.class_starts,
        data.scales,
        order,
        rng.bit_generator.random_raw(n_groups),
    )
    size = min(len(data.rows), max(SAMPLE_ROWS, SAMPLE_ROWS_A_FEATURE * width))
    sample = np.empty((width, padded(size)), np.float32)
    chosen = np.empty(data.n_classes, np.bool_)
    covariances = np.zeros((n_groups, width, width))
    _covariances(groups, chosen, sample, covariances)
    variances, components = np.linalg.eigh(covariances)
    if kind == "ica":
        starts = rng.standard_normal(components.shape)
        _unmix(groups, chosen, sample, np.empty_like(sample), variances, components, starts)
    inputs = np.empty((n_features, width), np.int32)
    weights = np.empty((n_features, width), np.float32)
    _lay_out(order, rng.permutation(n_features), data.scales, components, inputs, weights)
    return inputs, weights


@inner_kernel
def _draw_sample(groups: Any, group: int, chosen: Any, sample: Any) -> tuple[int, int]:
    """A bootstrap of a random non-empty set of classes, scaled, centred and padded with zeros.

    Returns its numbers of rows and features. The same group always gets the same sample.
    """
    X, rows, class_starts, scales, order, seeds = groups
    state, available = seeds[group], 0
    while available == 0:
        for label in range(len(chosen)):
            state, coin = random_below(state, 2)
            chosen[label] = coin == 1
            available += coin * (class_starts[label + 1] - class_starts[label])
    size = min(int(np.ceil(BOOTSTRAP_SHARE * available)), sample.shape[1])
    width = (len(order) - group + len(seeds) - 1) // len(seeds)
    for i in range(size):
        state, position = random_below(state, available)
        for label in range(len(chosen)):
            if not chosen[label] and position >= class_starts[label]:
                position += class_starts[label + 1] - class_starts[label]
        for j in range(width):
            sample[j, i] = X[rows[position], order[group + j * len(seeds)]]
    for j in range(width):
        mean = 0.0
        for i in range(size):
            mean += sample[j, i]
        mean /= size
        scale = scales[order[group + j * len(seeds)]]
        for i in range(sample.shape[1]):
            sample[j, i] = (sample[j, i] - mean) * scale if i < size else 0.0
    return size, width


@bare_kernel
def _covariances(groups: Any, chosen: Any, sample: Any, covariances: Any) -> None:
    stride = sample.shape[1]
    for group in range(len(covariances)):
        size, width = _draw_sample(groups, group, chosen, sample)
        for j in range(width):
            for k in range(j + 1):
                products = splat(0)
                for i in range(0, size, LANES):
                    products += load(sample, j * stride + i) * load(sample, k * stride + i)
                covariances[group, j, k] = total(products) / size
        # A smaller group's spare place gets the lowest eigenvalue, so it comes first.
        for j in range(width, len(sample)):
            covariances[group, j, j] = -1.0


@bare_kernel
def _unmix(
    groups: Any, chosen: Any, sample: Any, white: Any, variances: Any, components: Any, starts: Any
) -> None:
    """Turn each group's principal components (columns) into independent ones.

    Components without variance cannot be whitened, and stay as they are.
    """
    full, stride = sample.shape
    for group in range(len(components)):
        size, width = _draw_sample(groups, group, chosen, sample)
        basis, unmixing = components[group], starts[group]
        floor = max(variances[group, full - 1] * _RANK_TOLERANCE, 1e-30)
        first = max(full - size + 1, 0)
        while first < full and variances[group, first] <= floor:
            first += 1
        for k in range(first, full):
            for j in range(width):
                basis[j, k] /= np.sqrt(variances[group, k])
            for i in range(0, size, LANES):
                whitened = splat(0)
                for j in range(width):
                    whitened += load(sample, j * stride + i) * basis[j, k]
                store(white, k * stride + i, whitened)
        scratch = variances[group]
        for k in range(first, full):
            _independent_direction(white, size, first, unmixing, k, sample, scratch)
        for j in range(width):
            for k in range(first, full):
                scratch[k] = basis[j, k]
            for k in range(first, full):
                basis[j, k] = 0.0
                for i in range(first, full):
                    basis[j, k] += scratch[i] * unmixing[k, i]


@inner_kernel
def _independent_direction(
    white: Any, size: int, first: int, unmixing: Any, k: int, contrast: Any, step: Any
) -> None:
    """FastICA by deflation: w ← E[z g(wᵀz)] - E[g'(wᵀz)] w, with g a rational form of tanh.

    Row k of `unmixing` starts at random, and ends orthonormal to the rows before it whether or not
    the iteration converges.
    """
    full, stride = white.shape
    w = unmixing[k]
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


@bare_kernel
def _lay_out(
    order: Any, places: Any, scales: Any, components: Any, inputs: Any, weights: Any
) -> None:
    n_groups, full = components.shape[:2]
    for position in range(len(order)):
        group, k = position % n_groups, full - 1 - position // n_groups
        squares = 0.0
        for j in range(full):
            squares += components[group, j, k] * components[group, j, k]
        for j in range(full):
            real = group + j * n_groups < len(order)
            feature = order[group + j * n_groups if real else group]
            weight = components[group, j, k] / np.sqrt(squares) * scales[feature]
            inputs[places[position], j] = feature
            weights[places[position], j] = weight if real else 0.0
