"""A fitted tree ensemble as flat arrays. Predicting needs only NumPy and numba."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.errors import InputError
from rotome.model_file import checked
from rotome.trees import prediction
from rotome.trees.projection import as_table, finite
from rotome.trees.threads import thread_map

MAX_CLASSES = 1_000
# Far above any fitted score, and low enough that no sum of them overflows.
_MAX_VALUE = 1e6


class Link(IntEnum):
    """How members' scores, each the sum over its trees, become probabilities."""

    MEAN = 0
    """Scores are class shares, and are averaged."""
    VOTE = 1
    """Each member votes for its highest score."""
    LOGIT = 2
    """Scores are log-odds, and are averaged. Two classes have one score, that of the second."""


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """Members, each a set of rotated axes and the trees that split on them.

    Member m owns the axes `member_axes[m]:member_axes[m + 1]`, and its trees and their nodes
    likewise. Axes are numbered within their member, and children within their tree.
    """

    link: Link
    n_classes: int
    centers: FloatArray
    """Each feature's mean in training, shape (n_features,)."""
    importances: FloatArray
    """Each feature's share of the gain of all splits, shape (n_features,)."""
    member_axes: IntArray
    member_trees: IntArray
    tree_nodes: IntArray
    inputs: IntArray
    """The features that each axis sums, shape (n_axes, width)."""
    weights: FloatArray
    axis: IntArray
    """The axis that each node splits on, or -1 for a leaf."""
    threshold: FloatArray
    child: IntArray
    """A node's left child. Rows above the threshold go to the node after that."""
    value: FloatArray
    """Each node's scores, shape (n_nodes, n_scores)."""

    @property
    def n_features(self) -> int:
        return len(self.centers)

    @property
    def n_members(self) -> int:
        return len(self.member_trees) - 1

    @property
    def n_trees(self) -> int:
        return len(self.tree_nodes) - 1

    def __repr__(self) -> str:
        return (
            f"<Ensemble of {self.n_trees} trees in {self.n_members} members:"
            f" {self.n_features} features, {self.n_classes} classes>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def raw_score(self, X: FloatArray, threads: int = 1) -> NDArray[np.float64]:
        """The members' mean score, shape (n_rows, n_scores): log-odds under `Link.LOGIT`.

        A row's scores are the same, bit for bit, alone, in any batch and on any number of threads.
        """
        return self._predict(X, threads, as_probabilities=False)

    def predict_proba(self, X: FloatArray, threads: int = 1) -> NDArray[np.float64]:
        """Class probabilities, shape (n_rows, n_classes)."""
        return self._predict(X, threads, as_probabilities=True)

    def member_predictions(self, X: FloatArray) -> NDArray[np.int32]:
        """The class that each member gives each row, shape (n_members, n_rows)."""
        return self._member_predictions(finite(self._table(X)))

    def tree_predictions(self, X: FloatArray) -> NDArray[np.int32]:
        """The class that each tree alone gives each row, shape (n_trees, n_rows).

        These are the voters of plain AdaBoost, which is one member. Gradient trees are no voters.
        """
        n_trees, n_axes = np.diff(self.member_trees), np.diff(self.member_axes)
        firsts, sizes = np.repeat(self.member_axes[:-1], n_trees), np.repeat(n_axes, n_trees)
        starts = np.cumsum([0, *sizes])
        axes = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)
        apart = replace(
            self,
            member_axes=starts,
            member_trees=np.arange(self.n_trees + 1),
            inputs=self.inputs[axes],
            weights=self.weights[axes],
        )
        return apart.member_predictions(X)

    def contributions(self, X: FloatArray) -> NDArray[np.float64]:
        """What each feature adds to each row's class scores, shape (n_rows, n_features, n_classes).

        Each step down a tree changes the score. The change is shared among the features of the
        axis, by how far each pushed the row that way from the training mean. A row's contributions
        and `baseline` sum to its raw score (under `Link.VOTE`, to the score before voting). With
        two classes in gradient boosting, the first gets minus the log-odds of the second.
        """
        from rotome.trees.attribution import add_contributions

        table = finite(self._table(X))
        out = np.zeros((len(table), self.n_features, self.value.shape[1]))
        add_contributions(
            table,
            self.centers,
            self.member_axes,
            self.member_trees,
            self.tree_nodes,
            self.inputs,
            self.weights,
            self.axis,
            self.threshold,
            self.child,
            self.value,
            np.empty(self.inputs.shape[1]),
            out,
        )
        return self._by_class(out / self.n_members)

    @property
    def baseline(self) -> NDArray[np.float64]:
        """The class scores before any split, shape (n_classes,)."""
        roots = self.value[self.tree_nodes[:-1]]
        return self._by_class(roots.sum(axis=0, dtype=np.float64) / self.n_members)

    def to_arrays(self) -> Arrays:
        arrays = self.__getstate__()
        kind = np.array([arrays.pop("link"), arrays.pop("n_classes")], np.int64)
        return {"kind": kind, **arrays}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Read untrusted arrays. Every index that a kernel will follow is checked here."""
        link, n_classes = checked(arrays, "kind", np.int64, 2).tolist()
        _require(link in list(Link) and 1 <= n_classes <= MAX_CLASSES, "kind")
        centers = checked(arrays, "centers", np.float32, None)
        inputs = checked(arrays, "inputs", np.int32, None, None)
        _require(len(centers) > 0, "centers")
        _require(inputs.shape[1] > 0 and ((inputs >= 0) & (inputs < len(centers))).all(), "inputs")
        axis = checked(arrays, "axis", np.int32, None)
        child = checked(arrays, "child", np.int32, len(axis))
        n_scores = 1 if link == Link.LOGIT and n_classes == 2 else n_classes
        value = checked(arrays, "value", np.float32, len(axis), n_scores)
        lowest = -_MAX_VALUE if link == Link.LOGIT else 0
        _require(((value >= lowest) & (value <= _MAX_VALUE)).all(), "value")
        tree_nodes = _checked_starts(arrays, "tree_nodes", None, len(axis), 1)
        member_trees = _checked_starts(arrays, "member_trees", None, len(tree_nodes) - 1, 1)
        member_axes = _checked_starts(arrays, "member_axes", len(member_trees), len(inputs), 0)

        n_axes = np.repeat(np.diff(member_axes), np.diff(tree_nodes[member_trees]))
        _require(((axis >= -1) & (axis < n_axes)).all(), "axis")
        # Children come after their parent and within its tree, and each has just one parent.
        parents = np.flatnonzero(axis >= 0)
        tree = np.searchsorted(tree_nodes, parents, side="right") - 1
        left = tree_nodes[tree] + child[parents]
        _require(((left > parents) & (left + 1 < tree_nodes[tree + 1])).all(), "child")
        reached = np.bincount(np.concatenate([tree_nodes[:-1], left, left + 1]), None, len(axis))
        _require((reached == 1).all(), "child")

        named = {
            "centers": centers,
            "importances": checked(arrays, "importances", np.float32, len(centers)),
            "member_axes": member_axes,
            "member_trees": member_trees,
            "tree_nodes": tree_nodes,
            "inputs": inputs,
            "weights": checked(arrays, "weights", np.float32, *inputs.shape),
            "axis": axis,
            "threshold": checked(arrays, "threshold", np.float32, len(axis)),
            "child": child,
            "value": value,
        }
        # Copies, which the caller cannot change once they are checked.
        copies = {name: np.array(array, order="C") for name, array in named.items()}
        return cls(link=Link(link), n_classes=n_classes, **copies)

    @classmethod
    def join(cls, ensembles: Sequence[Self], columns: Sequence[IntArray], n_features: int) -> Self:
        """All members of ensembles of one kind, the i-th fitted on `X[:, columns[i]]`, over `X`."""
        if len({(part.link, part.n_classes) for part in ensembles}) != 1:
            raise ValueError("Only ensembles of one kind, with the same classes, can be joined.")
        width = max(part.inputs.shape[1] for part in ensembles)
        centers, uses, importances = np.zeros((3, n_features))
        inputs, weights = [], []
        for part, chosen in zip(ensembles, map(np.asarray, columns), strict=True):
            if chosen.shape != (part.n_features,) or chosen.min() < 0 or chosen.max() >= n_features:
                raise ValueError("Give one column below n_features for each feature.")
            np.add.at(centers, chosen, part.centers)
            np.add.at(uses, chosen, 1)
            np.add.at(importances, chosen, part.importances * part.n_members)
            spare = (0, 0), (0, width - part.inputs.shape[1])
            inputs.append(np.pad(chosen[part.inputs], spare, constant_values=chosen[0]))
            weights.append(np.pad(part.weights, spare))

        def starts(name: str) -> IntArray:
            sizes = [np.diff(getattr(part, name)) for part in ensembles]
            return np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64)

        return cls(
            link=ensembles[0].link,
            n_classes=ensembles[0].n_classes,
            centers=(centers / np.maximum(uses, 1)).astype(np.float32),
            importances=(importances / (importances.sum() or 1)).astype(np.float32),
            member_axes=starts("member_axes"),
            member_trees=starts("member_trees"),
            tree_nodes=starts("tree_nodes"),
            inputs=np.concatenate(inputs).astype(np.int32),
            weights=np.concatenate(weights),
            axis=np.concatenate([part.axis for part in ensembles]),
            threshold=np.concatenate([part.threshold for part in ensembles]),
            child=np.concatenate([part.child for part in ensembles]),
            value=np.concatenate([part.value for part in ensembles]),
        )

    @cached_property
    def _predictor(self) -> prediction.Predictor:
        return prediction.Predictor(self)

    def _predict(self, X: FloatArray, threads: int, as_probabilities: bool) -> NDArray[np.float64]:
        table, n_scores = self._table(X), self.value.shape[1]
        out = np.empty((len(table), self.n_classes if as_probabilities else n_scores))

        def predict(part: slice) -> None:
            rows = finite(table[part], part.start)
            scores = np.zeros((len(rows), n_scores))
            if self.link is Link.VOTE:
                for winners in self._member_predictions(rows):
                    scores[np.arange(len(rows)), winners] += 1
            else:
                self._predictor.add_scores(rows, 0, self.n_members, scores)
            np.divide(scores, self.n_members, out=scores if as_probabilities else out[part])
            if as_probabilities:
                prediction.to_probabilities(scores, self.link is Link.LOGIT, out[part])

        thread_map(predict, prediction.parts(len(table), threads), threads)
        return out

    def _table(self, X: FloatArray) -> NDArray[np.float32]:
        table = as_table(X)
        if table.shape[1] != self.n_features:
            raise InputError(
                f"The table has {table.shape[1]:,} features, and the model was fitted on"
                f" {self.n_features:,}. Give it the same features, in the same order."
            )
        return table

    def _member_predictions(self, table: NDArray[np.float32]) -> NDArray[np.int32]:
        winners = np.empty((self.n_members, len(table)), np.int32)
        for member in range(self.n_members):
            scores = np.zeros((len(table), self.value.shape[1]))
            self._predictor.add_scores(table, member, member + 1, scores)
            winners[member] = self._by_class(scores).argmax(axis=1)
        return winners

    def _by_class(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if scores.shape[-1] == self.n_classes:
            return scores
        return np.concatenate([-scores, scores], axis=-1)


def _require(sound: Any, name: str) -> None:
    if not sound:
        raise InputError(f'The model file is damaged: its array "{name}" does not fit its trees.')


def _checked_starts(arrays: Arrays, name: str, length: int | None, end: int, least: int) -> Any:
    """Boundaries that cut `end` items into at least one part, each of at least `least` items."""
    starts = checked(arrays, name, np.int64, length)
    _require(len(starts) > 1 and starts[0] == 0 and starts[-1] == end, name)
    _require(((starts >= 0) & (starts <= end)).all() and (np.diff(starts) >= least).all(), name)
    return starts
