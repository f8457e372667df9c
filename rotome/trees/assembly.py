"""Fitted members put together into an ensemble."""

from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.trees.ensemble import Ensemble, Link
from rotome.trees.growing import Tree
from rotome.trees.training_set import TrainingSet


class Member(NamedTuple):
    """Trees, and only those axes of their rotation that they split on."""

    trees: list[Tree]
    inputs: IntArray
    weights: FloatArray
    gains: FloatArray


class Assembly:
    """Appends members to growing buffers as they finish, so the model is never held twice."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._early: dict[int, Member] = {}
        self._nodes = [_Buffer() for _ in Tree._fields]
        self._axes = [_Buffer() for _ in Member._fields[1:]]
        self._n_axes: list[int] = []
        self._n_trees: list[int] = []
        self._n_nodes: list[int] = []

    def add(self, number: int, member: Member) -> None:
        """Members may come in any order, and from any thread."""
        with self._lock:
            self._early[number] = member
            while following := self._early.pop(len(self._n_trees), None):
                self._n_axes.append(len(following.inputs))
                self._n_trees.append(len(following.trees))
                _append(self._axes, following[1:])
                for tree in following.trees:
                    self._n_nodes.append(len(tree.axis))
                    _append(self._nodes, tree)

    def ensemble(self, link: Link, data: TrainingSet) -> Ensemble:
        inputs, weights, gains = (buffer.trimmed() for buffer in self._axes)
        return Ensemble(
            link,
            data.n_classes,
            data.centers,
            _importances(data, inputs, weights, gains),
            _starts(self._n_axes),
            _starts(self._n_trees),
            _starts(self._n_nodes),
            inputs,
            weights,
            *(buffer.trimmed() for buffer in self._nodes),
        )


class _Buffer:
    """An array that is lengthened in place, a little at a time."""

    def __init__(self) -> None:
        self._array: Any = None
        self._size = 0

    def append(self, rows: Any) -> None:
        if self._array is None:
            self._array = np.empty_like(rows)
        start, self._size = self._size, self._size + len(rows)
        if self._size > len(self._array):
            self._resize(self._size + max(self._size // 64, 256))
        self._array[start : self._size] = rows

    def trimmed(self) -> Any:
        self._resize(self._size)
        return self._array

    def _resize(self, length: int) -> None:
        self._array.resize((length, *self._array.shape[1:]), refcheck=False)


def _append(buffers: list[_Buffer], arrays: Any) -> None:
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer.append(array)


def _importances(
    data: TrainingSet, inputs: IntArray, weights: FloatArray, gains: FloatArray
) -> FloatArray:
    """Each axis's gain, shared among its features by their squared loadings. Sums to 1, or is 0."""
    scales = data.scales[inputs]
    loadings = np.divide(weights, scales, out=np.zeros(scales.shape), where=scales > 0) ** 2
    shares = loadings / loadings.sum(axis=1, keepdims=True) * gains[:, None]
    totals = np.bincount(inputs.ravel(), shares.ravel(), len(data.scales))
    return (totals / (totals.sum() or 1)).astype(np.float32)


def _starts(sizes: list[int]) -> IntArray:
    return np.cumsum([0, *sizes], dtype=np.int64)
