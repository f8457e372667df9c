"""How an expression model is trained: normalisation, gene selector and classifier."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rotome.trees.recipe import ClassifierRecipe

Normalisation = Literal["z-score", "log", "log-cpm", "rank"]
SelectorName = Literal["moderated-gsnr", "gsnr", "fcbf", "cfs", "relieff", "mrmr"]
GeneCount = Annotated[int, Field(ge=1, le=5_000, strict=True)] | Annotated[float, Field(gt=0, lt=1)]

DEFAULT_GENES = 400
PAPER_SHARE = 0.05
_GENES_A_SAMPLE = 15


class SelectorRecipe(BaseModel):
    """A gene selector. Its name alone, such as `"fcbf"`, stands for it with default settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: SelectorName = "moderated-gsnr"
    n_genes: GeneCount | None = Field(
        None,
        description=f"A count, or a share below 1. By default {DEFAULT_GENES} for"
        f" `moderated-gsnr` (at most {_GENES_A_SAMPLE} a sample), and 5% for the others. `fcbf`"
        " and `cfs` decide for themselves.",
    )
    n_neighbors: int = Field(10, ge=1, le=100, description="`relieff`: neighbours in each class.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"method": given.lower()} if isinstance(given, str) else given

    def wanted(self, n_samples: int) -> float:
        """A count or a share. The fewer the samples, the more of a long list is there by chance."""
        if self.n_genes or self.method != "moderated-gsnr":
            return self.n_genes or PAPER_SHARE
        return min(DEFAULT_GENES, _GENES_A_SAMPLE * n_samples)


class ExpressionRecipe(BaseModel):
    """Normalise each sample, select genes, fill gaps with gene means, z-score, grow trees."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    normalisation: Normalisation | Literal["auto"] = Field(
        "auto",
        description="What comes before the z-score. `auto` is `rank`, or for a small panel of genes"
        " `log-cpm` if it holds counts, and otherwise `z-score` alone.",
    )
    selector: SelectorRecipe = SelectorRecipe()
    classifier: ClassifierRecipe = ClassifierRecipe(
        method="rotboost",
        boosting="gradient",
        n_estimators=20,
        n_rounds=40,
        group_size=8,
        max_depth=1,
        max_features=0.5,
        max_bins=32,
        subsample=0.4,
        learning_rate=0.3,
    )
    seed: int = Field(0, ge=0, lt=2**32)


def _paper(rotation: Literal["ica", "pca"]) -> ExpressionRecipe:
    return ExpressionRecipe(
        normalisation="z-score",
        selector=SelectorRecipe(method="fcbf"),
        classifier=ClassifierRecipe(
            method="rotboost",
            n_estimators=10,
            n_rounds=10,
            group_size=3,
            rotation=rotation,
            boosting="adaboost",
            voting="hard",
        ),
    )


PRESETS = {"default": ExpressionRecipe(), "paper": _paper("ica"), "paper-pca": _paper("pca")}
