"""The comparator of both papers: an RBF support vector machine, tuned on its training rows."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.splits import k_fold
from rotome.progress import Progress

_TUNING_ROWS = 1000
_COSTS = (1.0, 10.0, 100.0, 0.1)
_GAMMAS = (1.0, 0.25, 4.0, 0.0625)
"""Over the number of features. In both lists the first wins a tie."""


def fit_svm(
    X: FloatArray, y: IntArray, groups: IntArray, seed: int, progress: Progress
) -> Callable[[FloatArray], FloatArray]:
    """A function from rows to vote shares, with a column for each class in `y`, ascending.

    The cost and kernel width are chosen by 5-fold cross-validation on at most 1,000 rows. Rows of
    one group, such as a bootstrap's copies, stay in one fold.
    """
    scaler = StandardScaler().fit(X)
    X = scaler.transform(X)
    rng = np.random.default_rng(seed)
    some = rng.permutation(len(y))[:_TUNING_ROWS]
    labels, distances = y[some], cdist(X[some], X[some], "sqeuclidean") / X.shape[1]
    folds = k_fold(labels, np.unique(groups[some], return_inverse=True)[1], 5, rng)
    folds = [fold for fold in folds if len(fold.test) and len(set(labels[fold.train])) > 1]
    hits = dict.fromkeys(product(_GAMMAS, _COSTS), 0)
    for done, (gamma, cost) in enumerate(hits):
        progress(done / len(hits) / 2)
        kernel = np.exp(-gamma * distances)
        for fold in folds:
            svm = SVC(C=cost, kernel="precomputed")
            svm.fit(kernel[np.ix_(fold.train, fold.train)], labels[fold.train])
            predicted = svm.predict(kernel[np.ix_(fold.test, fold.train)])
            hits[gamma, cost] += (predicted == labels[fold.test]).sum()
    gamma, cost = max(hits, key=hits.__getitem__)
    best = SVC(C=cost, gamma=gamma / X.shape[1], cache_size=400).fit(X, y)

    def votes(rows: FloatArray) -> FloatArray:
        margins = best.decision_function(scaler.transform(rows))
        return softmax(np.outer(margins, [-1, 1]) if margins.ndim == 1 else margins, axis=1)

    return votes
