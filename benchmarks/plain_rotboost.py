"""RotBoost as one would write it from scikit-learn's trees and FastICA, to be timed against."""

from typing import Any, Self

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.tree import DecisionTreeClassifier


class PlainRotBoost:
    """Ten ICA rotations of groups of three features, each with ten rounds of AdaBoost."""

    def fit(self, X: Any, y: Any) -> Self:
        self._rng = np.random.default_rng(0)
        self._classes = np.eye(y.max() + 1)
        self._members = []
        for _ in range(10):
            rotation = self._rotation(X, y)
            self._members.append((rotation, self._boost(X @ rotation, y)))
        return self

    def predict(self, X: Any) -> Any:
        votes = np.zeros((len(X), len(self._classes)))
        for rotation, trees in self._members:
            scores = [vote * self._classes[tree.predict(X @ rotation)] for vote, tree in trees]
            votes += self._classes[np.sum(scores, axis=0).argmax(axis=1)]
        return votes.argmax(axis=1)

    def _rotation(self, X: Any, y: Any) -> Any:
        rng, n_features = self._rng, X.shape[1]
        rotation = np.eye(n_features)
        for group in np.array_split(rng.permutation(n_features), -(-n_features // 3)):
            classes = rng.permutation(len(self._classes))[: rng.integers(len(self._classes)) + 1]
            rows = np.flatnonzero(np.isin(y, classes))
            sample = X[np.ix_(rng.choice(rows, int(0.75 * len(rows))), group)].astype(float)
            rotation[np.ix_(group, group)] = FastICA(random_state=0).fit(sample).components_.T
        return rotation

    def _boost(self, X: Any, y: Any) -> list[tuple[float, Any]]:
        equal = np.full(len(X), 1 / len(X))
        weights, trees = equal, []
        for _ in range(10):
            for _ in range(6):
                rows = self._rng.choice(len(X), len(X), p=weights)
                tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
                wrong = tree.fit(X[rows], y[rows]).predict(X) != y
                error = max(weights[wrong].sum(), 1e-10)
                if error <= 0.5:
                    break
                weights = equal
            trees.append((np.log((1 - error) / error), tree))
            weights = weights * np.exp(trees[-1][0] * wrong)
            weights /= weights.sum()
        return trees
