"""RotBoost (Zhang and Zhang 2008) as a scikit-learn classifier."""

from typing import Any

from rotome.trees.estimator import RotationClassifier
from rotome.trees.recipe import Rotation


class RotBoostClassifier(RotationClassifier):
    """Boosted trees on each of several random rotations of the features.

    Parameters
    ----------
    n_estimators : int
        The number of rotations, which are fitted independently.
    n_rounds : int
        Boosting rounds on each rotation.
    boosting : {"adaboost", "gradient"}
        AdaBoost by resampling, or gradient boosting of the logistic loss. In gradient boosting the
        rotations' log-odds are averaged, `max_features` is drawn once a tree, and trees have depth
        6 unless `max_depth` or `max_leaf_nodes` is given.
    voting : {"soft", "hard"}
        AdaBoost: a rotation shares its one vote as its trees do, or gives it all to their winner.
    learning_rate, subsample, l2_regularization : float
        Gradient boosting: the step size, the share of rows a round, the penalty on leaf values.

    The other parameters are those of `RotationForestClassifier`.
    """

    _method = "rotboost"

    def __init__(
        self,
        n_estimators: int = 10,
        *,
        n_rounds: int = 10,
        boosting: str = "adaboost",
        voting: str = "soft",
        learning_rate: float = 0.1,
        subsample: float = 1.0,
        l2_regularization: float = 1.0,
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
        self.n_rounds = n_rounds
        self.boosting = boosting
        self.voting = voting
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.l2_regularization = l2_regularization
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
