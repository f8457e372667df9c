"""Rotation Forest (Rodríguez, Kuncheva and Alonso 2006) as a scikit-learn classifier."""

from typing import Any

from rotome.trees.estimator import RotationClassifier
from rotome.trees.recipe import Rotation


class RotationForestClassifier(RotationClassifier):
    """Entropy trees, each grown on its own random rotation of the features.

    For each tree the features are split at random into groups, and each group is rotated by PCA or
    FastICA of a bootstrap of some of the classes. The trees' probabilities are averaged.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    bootstrap : bool
        Grow each tree on a bootstrap of the rows. With `rotation="none"`, this is Bagging.
    group_size, n_groups : int
        The most features in a group; or, if given, the number of groups.
    rotation : {"pca", "ica", "none"}
    max_features : int, float, "sqrt", "log2" or None
        The rotated features tried at each node: a count, a fraction, or by default all.
    max_depth, min_samples_leaf, min_weight_fraction_leaf, max_leaf_nodes
        Limits on each tree, as in scikit-learn. By default it grows until its leaves are pure.
    max_bins : int
        The intervals that each rotated feature is cut into, at most 256.
    class_weight : dict, "balanced" or None
    n_jobs : int or None
        Threads; -1 for one a core. The model does not depend on it.
    random_state : int, RandomState or None

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> RotationForestClassifier(random_state=0).fit(X, y).predict(X[:2]).tolist()
    [0, 0]
    """

    _method = "rotation-forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        bootstrap: bool = False,
        group_size: int = 3,
        n_groups: int | None = None,
        rotation: Rotation = "pca",
        max_features: int | float | str | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_bins: int = 256,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.group_size = group_size
        self.n_groups = n_groups
        self.rotation = rotation
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.max_bins = max_bins
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
