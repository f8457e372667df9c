"""Random groups of features, each rotated by PCA or FastICA of a random sample of the rows."""

import math
from typing import Any

import numpy as np

from rotome.trees.chance import random_below, scrambled
from rotome.trees.compiled import inner_kernel, tree_kernel
from rotome.trees.components import diagonalise, independent_direction
from rotome.trees.lanes import LANES, aligned, load, padded, splat, store, total
from rotome.trees.training_set import TrainingSet

BOOTSTRAP_SHARE = 0.75
# More rows than this no longer sharpen the components.
SAMPLE_ROWS = 8192
# Wider groups are quicker in LAPACK.
_JACOBI_WIDTH = 6
# Directions with less than this share of the largest variance are rounding noise.
_RANK_TOLERANCE = 1e-6


class Rotator:
    """Draws one rotation after another, into the same arrays: as many axes as there are features.

    Group sizes differ by at most one. The axes come in random order, which breaks ties between
    splits. Each axis has unit length in scaled features, and a group's axes have full rank.
    """

    def __init__(self, data: TrainingSet, kind: str, n_groups: int) -> None:
        n_features = data.X.shape[1]
        width = 1 if kind == "none" else -(-n_features // n_groups)
        size = padded(min(math.ceil(BOOTSTRAP_SHARE * len(data.rows)), SAMPLE_ROWS))
        self._kind, self._scales = kind, data.scales
        # Group g is the features orders[0, g::n_groups], and their axes go to orders[1, ...].
        self._orders = np.empty((2, n_features), np.int32)
        self._seeds = np.empty(n_groups, np.uint64)
        chosen = np.empty(data.n_classes, np.bool_)
        self._groups = (
            data.X,
            data.rows,
            data.class_starts,
            data.scales,
            self._orders[0],
            self._seeds,
            chosen,
        )
        self._sample = aligned(width * size).reshape(width, size)
        self._white = aligned(width * size if kind == "ica" else 0)
        self._squares = np.empty((width, width))
        self._variances = np.empty((n_groups, width))
        self._components = np.empty((n_groups, width, width))
        self.inputs = np.empty((n_features, width), np.int32)
        self.weights = np.ones((n_features, width), np.float32)

    def draw(self, seed: np.uint64) -> None:
        _shuffle(seed, self._orders, self._seeds)
        if self._kind == "none":
            self.inputs[:, 0] = self._orders[0]
            return
        variances, components = self._variances, self._components
        _covariances(self._groups, self._sample, components)
        if len(self._squares) <= _JACOBI_WIDTH:
            diagonalise(components, self._squares, variances)
        else:
            variances[:], components[:] = np.linalg.eigh(components)
        if self._kind == "ica":
            _unmix(self._groups, self._sample, self._white, variances, components, self._squares)
        _lay_out(
            self._orders[0], self._orders[1], self._scales, components, self.inputs, self.weights
        )


@tree_kernel
def _shuffle(state: Any, orders: Any, seeds: Any) -> None:
    for order in range(len(orders)):
        for i in range(orders.shape[1]):
            state, j = random_below(state, i + 1)
            orders[order, i] = orders[order, j]
            orders[order, j] = i
    for group in range(len(seeds)):
        state, _ = random_below(state, 1)
        seeds[group] = scrambled(state)


@inner_kernel
def _draw_sample(groups: Any, group: int, sample: Any) -> tuple[int, int]:
    """A bootstrap of a random non-empty set of classes, scaled, centred and padded with zeros.

    Returns its numbers of rows and features. The same group always gets the same sample.
    """
    X, rows, class_starts, scales, order, seeds, chosen = groups
    state, available = seeds[group], 0
    while available == 0:
        state, wanted = random_below(state, len(chosen))
        wanted += 1
        for label in range(len(chosen)):
            state, draw = random_below(state, len(chosen) - label)
            chosen[label] = draw < wanted
            wanted -= chosen[label]
            available += chosen[label] * (class_starts[label + 1] - class_starts[label])
    size = min(int(np.ceil(BOOTSTRAP_SHARE * available)), sample.shape[1])
    width = (len(order) - group + len(seeds) - 1) // len(seeds)
    for i in range(size):
        state, position = random_below(state, available)
        for label in range(len(chosen)):
            skipped = (not chosen[label]) & (position >= class_starts[label])
            position += skipped * (class_starts[label + 1] - class_starts[label])
        for j in range(width):
            sample[j, i] = X[rows[position], order[group + j * len(seeds)]]
    for j in range(width):
        mean = 0.0
        for i in range(size):
            mean += sample[j, i]
        mean /= size
        scale = scales[order[group + j * len(seeds)]]
        for i in range((size + LANES - 1) // LANES * LANES):
            sample[j, i] = (sample[j, i] - mean) * scale if i < size else 0.0
    return size, width


@tree_kernel
def _covariances(groups: Any, sample: Any, covariances: Any) -> None:
    stride = sample.shape[1]
    for group in range(len(covariances)):
        size, width = _draw_sample(groups, group, sample)
        for j in range(len(sample)):
            for k in range(j + 1):
                products = splat(0)
                for i in range(0, size if j < width else 0, LANES):
                    products += load(sample, j * stride + i) * load(sample, k * stride + i)
                covariances[group, j, k] = covariances[group, k, j] = total(products) / size
        # A smaller group's spare place gets the lowest eigenvalue, so it comes first.
        for j in range(width, len(sample)):
            covariances[group, j, j] = -1.0


@tree_kernel
def _unmix(
    groups: Any, sample: Any, white: Any, variances: Any, components: Any, unmixing: Any
) -> None:
    """Turn each group's principal components (columns) into independent ones.

    Components without variance cannot be whitened, and stay as they are.
    """
    full, stride = sample.shape
    for group in range(len(components)):
        size, width = _draw_sample(groups, group, sample)
        basis, state = components[group], scrambled(groups[5][group])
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
            for j in range(first, full):
                state, draw = random_below(state, 1 << 30)
                unmixing[k, j] = draw - (1 << 29) + 0.5
            independent_direction(white, stride, size, first, unmixing, k, sample, scratch)
        for j in range(width):
            for k in range(first, full):
                scratch[k] = basis[j, k]
            for k in range(first, full):
                basis[j, k] = 0.0
                for i in range(first, full):
                    basis[j, k] += scratch[i] * unmixing[k, i]


@tree_kernel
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
