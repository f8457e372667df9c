"""What a training or an evaluation may be asked to do. Everything has a default."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

SAMPLE_PROTOCOLS = ("k-fold", "groups", "bootstrap", "split")
PAIR_PROTOCOLS = ("both-unseen", "clusters", "one-unseen", "random", "split")

ProtocolName = Literal[
    "k-fold", "groups", "bootstrap", "split", "both-unseen", "clusters", "one-unseen", "random"
]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
RecipeChoice = Name | dict[str, Any]


class StudyOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    protocol: ProtocolName | None = Field(
        None,
        description="How rows are held out. Expression: `k-fold` (the default), `groups`,"
        " `bootstrap` (.632+). Pairs: `both-unseen` (the default), `clusters` (needs MMseqs2),"
        " `one-unseen`, `random`. Either: `split`, by a column that says train or test.",
    )
    folds: int | None = Field(
        None, ge=2, le=200, description="By default 5, or fewer when the data is too small."
    )
    repeats: int | None = Field(
        None, ge=1, le=100, description="How often the folds are drawn anew. Small sets get more."
    )
    resamples: int = Field(50, ge=5, le=1000, description="Bootstrap resamples.")
    groups: Name | None = Field(
        None,
        description="The annotation whose samples stay together, such as a patient or a batch."
        " One called patient, subject, donor or individual is used without asking.",
    )
    recipe: RecipeChoice | None = Field(
        None,
        description="A preset's name, or an object with the fields to change in the default"
        " recipe, or in the one that its `preset` field names.",
    )
    positive_class: Name | None = Field(
        None,
        description="Of two classes, the one that sensitivity and precision are about."
        " By default the smaller, unless its name marks it as a control.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the folds and sampled negatives.")


class TrainOptions(StudyOptions):
    """Fit one recipe on all rows, and evaluate and calibrate it on held-out folds."""


class EvaluateOptions(StudyOptions):
    """Evaluate one recipe, or compare several on the same folds."""

    recipes: list[RecipeChoice] | None = Field(
        None,
        min_length=1,
        max_length=16,
        description="Recipes to compare with the first of them. Each is a preset, an object of"
        " changes to `recipe` (with an optional `name`), or the name of a classifier, gene"
        " selector or descriptor to put into `recipe`, such as `tree`, `adaboost`, `bagging`,"
        " `rotation-forest`, `rotboost-pca`, `rotboost-ica` or `svm`.",
    )
    calibrate: bool = Field(
        True,
        description="Judge calibrated probabilities, which a trained model gives. False judges"
        " the classifier's own votes, as most papers do.",
    )
