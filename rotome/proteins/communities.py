"""Soft communities of proteins that interact among themselves, predicted from a sequence alone.

A network with one hidden layer gives each protein its share p_k in each community. With θ_k the
share of the interactions that lie inside community k, and c_k the share of non-interacting pairs
that do, r = Σ θ_k p_k(a) p_k(b) / c_k says how much likelier a pair is among the interactions.
Training maximises the mean of log(1 + r) over the interactions. The 1 stands for those that no
community explains. Several divisions into communities share the hidden layer, and are averaged.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.errors import InputError
from rotome.model_file import checked, nested, section
from rotome.progress import Progress
from rotome.proteins.linear_map import LinearMap
from rotome.proteins.network import Network
from rotome.trees.compiled import kernel

DIVISIONS = 4
_HIDDEN = 256
_STEPS = 80
_STEP_SIZE = 0.005
_SHOWN = 0.25
"""The share of the inputs that a step sees. It is dropout, and it saves the time as well."""
_LEAST_CHANCE = 1e-8
_HEADROOM = 4
"""The hidden layer is stored this much smaller, to stay in the range of a `LinearMap`."""


@dataclass(frozen=True)
class Communities:
    hidden: LinearMap
    output: LinearMap
    weights: FloatArray
    """The root of θ / c, shape (DIVISIONS, n_communities)."""

    def __call__(self, inputs: FloatArray) -> FloatArray:
        """From standardised rows, vectors whose dot product is r."""
        shares = _shares(self.output(np.maximum(self.hidden(inputs), 0)))
        return (shares * self.weights / DIVISIONS**0.5).reshape(len(inputs), -1)

    @classmethod
    def fit(
        cls, inputs: FloatArray, network: Network, count: int, seed: int, progress: Progress
    ) -> Self:
        """By Adagrad on all the proteins at once. `inputs` is quickest in Fortran order."""
        rng, columns = np.random.default_rng(seed), inputs.T
        first = _Layer(rng.standard_normal((len(columns), _HIDDEN), np.float32))
        second = _Layer(rng.standard_normal((_HIDDEN, DIVISIONS * count), np.float32) / 2)
        theta = np.full((DIVISIONS, count), 1 / count, np.float32)
        n_shown = max(1, round(_SHOWN * len(columns)))
        for step in range(_STEPS):
            progress(step / _STEPS)
            shown = np.sort(rng.permutation(len(columns))[:n_shown])
            given = columns[shown]
            hidden = np.maximum(given.T @ (first.weights[shown] * (len(columns) / n_shown)), 0)
            shares = _shares(hidden @ second.weights)
            slopes, explained = _slopes(shares, theta, network)
            theta += 0.2 * (explained / explained.sum(axis=1, keepdims=True) - theta)
            first.climb(given @ (slopes @ second.weights.T * (hidden > 0)), shown)
            second.climb(hidden.T @ slopes)

        shares = _shares(np.maximum(inputs @ first.mean, 0) @ second.mean)
        return cls(
            LinearMap.of(first.mean / _HEADROOM, np.int8),
            LinearMap.of(second.mean * _HEADROOM, np.int16),
            np.sqrt(theta / _chances(shares, network.chance)[0]),
        )

    def to_arrays(self) -> Arrays:
        return {
            **nested("hidden", self.hidden.to_arrays()),
            **nested("output", self.output.to_arrays()),
            "weights": self.weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_inputs: int, count: int) -> Self:
        hidden = LinearMap.from_arrays(section("hidden", arrays), np.int8, n_inputs)
        output = LinearMap.from_arrays(section("output", arrays), np.int16, _HIDDEN)
        weights = checked(arrays, "weights", np.float32, DIVISIONS, count)
        if (hidden.n_outputs, output.n_outputs) != (_HIDDEN, weights.size):
            raise InputError("The model file is damaged: its communities are malformed.")
        return cls(hidden, output, weights)


class _Layer:
    """Weights under Adagrad, and their running mean, in which later steps count for more."""

    def __init__(self, noise: FloatArray) -> None:
        self.weights = noise / len(noise) ** 0.5
        self.mean = self.weights.copy()
        self._squares = np.full_like(noise, 1e-24)
        self._steps = 0

    def climb(self, slopes: FloatArray, rows: IntArray | slice = slice(None)) -> None:
        self._squares[rows] = squares = self._squares[rows] + slopes**2
        self.weights[rows] += _STEP_SIZE * slopes / np.sqrt(squares)
        self._steps += 1
        self.mean += 4 / (self._steps + 3) * (self.weights - self.mean)


def _shares(logits: FloatArray) -> FloatArray:
    """A softmax within each division, shape (n_proteins, DIVISIONS, n_communities)."""
    logits = logits.reshape(len(logits), DIVISIONS, -1)
    # Bounded below, since products of still smaller shares would be slow subnormal numbers.
    powers = np.exp(np.maximum(logits - logits.max(axis=2, keepdims=True), -20))
    return powers / powers.sum(axis=2, keepdims=True)


def _chances(shares: FloatArray, chance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """c for each community, and the mass in each part of the network, whose squares make it."""
    masses = np.tensordot(chance, shares, (0, 0))
    return (masses**2).sum(axis=0) + _LEAST_CHANCE, masses


def _slopes(
    shares: FloatArray, theta: FloatArray, network: Network
) -> tuple[FloatArray, FloatArray]:
    """The objective's gradient in the logits, and the interactions that each community explains."""
    chances, masses = _chances(shares, network.chance)
    weights = np.sqrt(theta / chances)
    vectors = shares * weights
    pulls = np.zeros_like(vectors)
    _add_partners(vectors, network.interactions, network.weights, pulls)
    explained = (pulls * vectors).sum(axis=0)
    slopes = pulls * weights - np.tensordot(network.chance, masses * (explained / chances), 1)
    slopes -= (slopes * shares).sum(axis=2, keepdims=True)
    return (slopes * shares).reshape(len(shares), -1), explained


@kernel(fastmath={"reassoc", "contract"})
def _add_partners(
    vectors: FloatArray, interactions: IntArray, weights: FloatArray, pulls: FloatArray
) -> None:
    """The gradient of Σ weight · log(1 + r) in the vectors."""
    for pair in range(len(interactions)):
        a, b = interactions[pair, 0], interactions[pair, 1]
        for division in range(vectors.shape[1]):
            total = np.float32(1)
            for k in range(vectors.shape[2]):
                total += vectors[a, division, k] * vectors[b, division, k]
            scale = weights[pair] / total
            for k in range(vectors.shape[2]):
                pulls[a, division, k] += scale * vectors[b, division, k]
            for k in range(vectors.shape[2]):
                pulls[b, division, k] += scale * vectors[a, division, k]
