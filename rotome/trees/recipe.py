"""Which classifier to fit, and its parameters."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rotome.arrays import FloatArray, IntArray
from rotome.progress import Progress, silent

if TYPE_CHECKING:
    from rotome.trees.ensemble import Ensemble

Method = Literal["rotation-forest", "rotboost", "tree", "bagging", "adaboost"]
Rotation = Literal["pca", "ica", "none"]
MaxFeatures = (
    Annotated[int, Field(ge=1, le=1_000_000, strict=True)]
    | Annotated[float, Field(gt=0, le=1)]
    | Literal["sqrt", "log2"]
)

MAX_TREES = 100_000
MAX_GROUP_SIZE = 512


class ClassifierRecipe(BaseModel):
    """A tree ensemble. A parameter that the method does not use has no effect."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Method = Field(
        "rotation-forest",
        description="`tree`, `bagging` and `adaboost` are comparators, and never rotate.",
    )
    n_estimators: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Trees, or for `rotboost` rotations. By default 100, or for `rotboost` 10.",
    )
    group_size: int = Field(3, ge=1, le=MAX_GROUP_SIZE, description="Features rotated together.")
    n_groups: int | None = Field(
        None, ge=1, le=100_000, description="The number of groups, in place of `group_size`."
    )
    rotation: Rotation = Field("pca", description="How each group of features is rotated.")
    bootstrap: bool = Field(
        False, description="Grow each tree of a `rotation-forest` on a bootstrap of the rows."
    )
    max_features: MaxFeatures | None = Field(
        None,
        description="Features tried at a node (in gradient boosting, in a tree): a count, a"
        " fraction, `sqrt` or `log2`. By default all.",
    )
    max_depth: int | None = Field(
        None,
        ge=1,
        le=1_000,
        description="By default unlimited, or 6 for gradient boosting without `max_leaf_nodes`.",
    )
    min_samples_leaf: int = Field(1, ge=1, le=10_000_000, description="The fewest rows in a leaf.")
    min_weight_fraction_leaf: float = Field(
        0.0, ge=0, le=0.5, description="The least share of all weight in a leaf of an entropy tree."
    )
    max_leaf_nodes: int | None = Field(
        None, ge=2, le=1_000_000, description="The most leaves in a tree; best splits come first."
    )
    max_bins: int = Field(256, ge=4, le=256, description="Intervals that a feature is cut into.")
    class_weight: Literal["balanced"] | None = Field(
        None, description="`balanced` gives each class the same total weight."
    )
    n_rounds: int = Field(
        10, ge=1, le=10_000, description="`rotboost`: boosting rounds on each rotation."
    )
    boosting: Literal["adaboost", "gradient"] = Field(
        "adaboost", description="`rotboost`: AdaBoost by resampling, or logistic gradient boosting."
    )
    voting: Literal["soft", "hard"] = Field(
        "soft",
        description="`rotboost` by AdaBoost: a rotation shares its one vote among the classes as"
        " its trees do (`soft`), or gives it all to their winner (`hard`, as in the paper).",
    )
    learning_rate: float = Field(0.1, gt=0, le=1, description="Gradient boosting: the step size.")
    subsample: float = Field(
        1.0, gt=0, le=1, description="Gradient boosting: the share of rows that a round sees."
    )
    l2_regularization: float = Field(
        1.0, ge=0, le=1e9, description="Gradient boosting: the penalty on leaf values."
    )

    @model_validator(mode="after")
    def _bound_the_trees(self) -> Self:
        if self.members * self.rounds > MAX_TREES:
            raise ValueError(f"n_estimators times n_rounds must be at most {MAX_TREES:,}")
        return self

    @property
    def members(self) -> int:
        """Independently fitted members: trees, or boosted rotations."""
        if self.method in ("tree", "adaboost"):
            return 1
        return self.n_estimators or (10 if self.method == "rotboost" else 100)

    @property
    def rounds(self) -> int:
        """Boosting rounds in each member."""
        if self.method == "adaboost":
            return self.n_estimators or 100
        return self.n_rounds if self.method == "rotboost" else 1

    @property
    def gives_log_odds(self) -> bool:
        return self.method == "rotboost" and self.boosting == "gradient"

    def fit(
        self,
        X: FloatArray,
        y: IntArray,
        *,
        seed: int,
        threads: int = 1,
        sample_weight: FloatArray | None = None,
        progress: Progress = silent,
        n_classes: int | None = None,
    ) -> "Ensemble":
        """Fit on finite `X` (n_rows, n_features) and class numbers `y` (n_rows,).

        Give `n_classes` when the last classes may be absent from `y`, as in a resample.
        """
        from rotome.trees.fitting import fit_ensemble
        from rotome.trees.training_set import TrainingSet

        data = TrainingSet.of(X, y, sample_weight, n_classes, self.class_weight)
        return fit_ensemble(self, data, seed, threads, progress)
