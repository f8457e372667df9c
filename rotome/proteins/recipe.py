"""How a pair model is made: its profile source, protein features, pair features and classifier."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rotome.arrays import FloatArray
from rotome.errors import InputError
from rotome.proteins.descriptors import DESCRIPTORS, DescriptorName
from rotome.proteins.language_model import embedding_blocks
from rotome.proteins.profiles import RESIDUES, Encoding, SourceName
from rotome.proteins.weights import LANGUAGE_MODELS
from rotome.trees.recipe import ClassifierRecipe

_BOOSTED = ClassifierRecipe(
    method="rotboost",
    boosting="gradient",
    n_estimators=5,
    group_size=2,
    n_rounds=60,
    learning_rate=0.1,
    max_depth=4,
    max_features=0.3,
    min_samples_leaf=20,
    max_bins=64,
)


class PairRecipe(BaseModel):
    """The defaults are those of the `human` model, less the embeddings for a PSSM source."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    profile: SourceName = Field("language-model", description="Where profiles come from.")
    descriptor: DescriptorName = Field(
        "2dpca", description="How a profile of any length becomes a fixed number of values."
    )
    axes: int = Field(5, ge=1, le=len(RESIDUES), description="Axes that 2DPCA keeps.")
    embeddings: bool = Field(
        True, description="Use the language model's embedding too. Off by default for a PSSM."
    )
    components: int | None = Field(
        16,
        ge=0,
        le=256,
        description="Principal components of a protein that the trees see, beside its length and"
        " its similarity to its partner. With null they see the descriptor itself.",
    )
    projection: int = Field(
        128, ge=0, le=256, description="Coordinates learned from who interacts with whom."
    )
    communities: int = Field(
        32,
        ge=0,
        le=128,
        description="Groups of proteins that interact among themselves. Their log odds are added"
        " to those of gradient boosting, and have no effect with another classifier.",
    )
    symmetric: bool = Field(
        True, description="Join two proteins as a+b and |a-b|. If false, as a and b, in order."
    )
    products: bool = Field(True, description="Add a*b, and |a-b| if it is not there already.")
    classifier: ClassifierRecipe = _BOOSTED
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _embeddings_follow_the_source(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("profile") in ("search", "psiblast"):
            return {"embeddings": False, **data}
        return data

    @model_validator(mode="after")
    def _embeddings_can_be_had(self) -> Self:
        if self.embeddings and self.profile not in LANGUAGE_MODELS:
            raise ValueError(f'profile "{self.profile}" has no embeddings: set embeddings to false')
        if self.embeddings and self.components is None:
            raise ValueError("embeddings are too wide for the trees: give components a number")
        return self

    @property
    def n_communities(self) -> int:
        return self.communities if self.classifier.gives_log_odds else 0

    @property
    def matrix_shape(self) -> tuple[int, ...]:
        """The shape of the descriptor's matrix, with which every summary begins."""
        return DESCRIPTORS[self.descriptor](np.zeros((1, len(RESIDUES)))).shape

    @property
    def embedding_blocks(self) -> list[int]:
        return embedding_blocks(LANGUAGE_MODELS[self.profile]) if self.embeddings else []

    @property
    def summary_width(self) -> int:
        return math.prod(self.matrix_shape) + 1 + sum(self.embedding_blocks)

    def summarise(self, encodings: Iterable[Encoding]) -> FloatArray:
        """The step that learns nothing: a float32 row of descriptor, log length and embedding."""
        rows = (self._summary(encoding) for encoding in encodings)
        return np.fromiter(rows, np.dtype((np.float32, self.summary_width)))

    def _summary(self, encoding: Encoding) -> FloatArray:
        profile = encoding.profile
        parts = [DESCRIPTORS[self.descriptor](profile).ravel(), np.log([len(profile)])]
        if self.embeddings:
            if encoding.embedding is None:
                raise InputError(
                    "This recipe needs a language model's embeddings, which PSSMs and alignments"
                    " do not hold. Give sequences, or choose a PSSM model or recipe."
                )
            parts.append(encoding.embedding)
        return np.concatenate(parts)


_PLAIN: dict[str, Any] = {
    "profile": "search",
    "components": None,
    "projection": 0,
    "communities": 0,
}

PRESETS = {
    "default": PairRecipe(),
    "large": PairRecipe(profile="language-model-large"),
    # The paper's method, made symmetric and given enough trees.
    "pssm": PairRecipe(
        **_PLAIN,
        products=False,
        classifier=ClassifierRecipe(n_estimators=100, max_features=0.1, min_samples_leaf=5),
    ),
    # Wang et al. (2018), as published.
    "paper": PairRecipe(
        **_PLAIN,
        symmetric=False,
        products=False,
        classifier=ClassifierRecipe(n_estimators=2, n_groups=20),
    ),
    # For comparison with figures from random splits, which reward knowing a protein's column.
    "ordered": PairRecipe(
        components=64,
        projection=0,
        communities=0,
        symmetric=False,
        classifier=_BOOSTED.model_copy(
            update={
                "n_estimators": 4,
                "group_size": 3,
                "n_rounds": 200,
                "max_depth": 7,
                "max_features": 0.4,
            }
        ),
    ),
}
