"""The fields of each kind of request: the client's keywords, and the command line's options.

They stand apart from the server's schemas, which take a second to import and hold the bounds and
defaults. A test keeps the names, types and choices of the two equal.
"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import IO, Annotated, Any, Literal, Protocol, TypedDict


class Frame(Protocol):
    """A pandas or Polars data frame, or a pandas series."""

    @property
    def dtypes(self) -> Any: ...


class Record(Protocol):
    """A Biopython `SeqRecord`."""

    id: Any
    description: str

    @property
    def seq(self) -> Any: ...


File = str | bytes | PathLike[str] | IO[Any]
"""A path, an open file, or the content. A string is content if it has more than one line."""
Table = File | Frame
Proteins = Table | Mapping[str, Any] | Record | Iterable[Record | str]
Pairs = Table | Iterable[Sequence[Any] | Mapping[str, Any]]
Labels = Table | Mapping[str, Any]
Matrices = File | Iterable[File]
Samples = Iterable[Mapping[str, Any]] | PathLike[str]
Recipe = str | Mapping[str, Any] | PathLike[str]
Recipes = Sequence[Recipe]

FILE_FIELDS = ("proteins", "targets", "pairs", "pssms", "expression", "labels", "annotation")

Kind = Literal["predict", "screen", "features", "train", "evaluate"]


class _Proteins(TypedDict, total=False):
    proteins: Annotated[Proteins | None, "Protein sequences, as FASTA."]
    pssms: Annotated[
        Matrices | None,
        "Your own ASCII PSSMs or A3M alignments, in place of a search: a file, a folder, a zip or"
        " a tar.",
    ]
    on_invalid: Annotated[
        Literal["refuse", "skip"] | None, "`skip` leaves bad records out, and lists them."
    ]


class _Pairs(_Proteins, total=False):
    pairs: Annotated[
        Pairs | None,
        "Two names from the proteins a row, or without proteins two sequences. For training and"
        " evaluation, a third column holds 1 or 0.",
    ]


class _Samples(TypedDict, total=False):
    expression: Annotated[
        Table | None, "An expression table: GCT, CSV, TSV, Excel, GEO and others."
    ]
    samples: Annotated[Samples | None, "In place of a table, JSON records of `id` and `values`."]
    orientation: Annotated[
        Literal["genes_in_rows", "genes_in_columns"] | None,
        "Needed only when the table's ids and labels do not tell.",
    ]


class _LabelledSamples(_Samples, total=False):
    labels: Annotated[Labels | None, "A CLS file, or a sheet of samples and their classes."]
    label: Annotated[str | None, "The column or row that holds the classes, if it is not `class`."]


class _Scoring(TypedDict, total=False):
    model: Annotated[str | None, "The model's name. Without it, pairs are scored by `human`."]
    max_false_positive_rate: Annotated[
        float | None, "A pair `interacts` when its false-positive rate is at most this."
    ]


class _Study(_Pairs, _LabelledSamples, total=False):
    recipe: Annotated[Recipe | None, "A preset's name, or JSON with the fields to change."]
    protocol: Annotated[
        Literal[
            "k-fold",
            "groups",
            "bootstrap",
            "split",
            "both-unseen",
            "clusters",
            "one-unseen",
            "random",
        ]
        | None,
        "How rows are held out. By default `k-fold` for samples, and `both-unseen` for pairs.",
    ]
    folds: Annotated[int | None, "The number of folds. Small sets get fewer by default."]
    repeats: Annotated[int | None, "How often the folds are drawn anew."]
    resamples: Annotated[int | None, "The number of bootstrap resamples."]
    groups: Annotated[str | None, "The annotation whose samples stay together, such as a patient."]
    positive_class: Annotated[str | None, "The class that sensitivity and precision are about."]
    seed: Annotated[int | None, "Seeds the folds and sampled negatives."]


class PredictFields(_Pairs, _Samples, _Scoring, total=False):
    explain: Annotated[int | None, "List this many of the genes that drove each sample's label."]
    annotation: Annotated[Table | None, "A table of gene ids and readable names for them."]
    guards: Annotated[
        bool | None, "Without guards, samples that look like another scale get a label too."
    ]


class ScreenFields(_Proteins, _Scoring, total=False):
    targets: Annotated[Proteins | None, "Score the proteins against these, not against each other."]
    top: Annotated[int | None, "Keep at most this many pairs. With no other limit, 1,000."]
    top_per_protein: Annotated[int | None, "Keep this many partners of each of the proteins."]
    min_probability: Annotated[float | None, "Keep no pair below this probability."]


class FeaturesFields(_Proteins, _LabelledSamples, total=False):
    profile: Annotated[
        Literal["language-model", "language-model-large", "search", "psiblast"] | None,
        "Where profiles come from.",
    ]
    descriptor: Annotated[
        Literal["2dpca", "autocovariance", "dct", "matrix"] | None,
        "How a profile becomes a fixed number of values.",
    ]
    model: Annotated[str | None, "Use this model's recipe."]
    recipe: Annotated[Recipe | None, "For expression: a preset, a gene selector's name, or JSON."]


class _Naming(TypedDict, total=False):
    name: Annotated[str, "What to call the model."]
    overwrite: Annotated[bool | None, "Replace your model of that name, if you have one."]


class TrainFields(_Naming, _Study):
    pass


class EvaluateFields(_Study, total=False):
    model: Annotated[str | None, "Test this stored model, in place of resampling a recipe."]
    recipes: Annotated[Recipes | None, "Recipes to compare with the first, on the same folds."]
    calibrate: Annotated[
        bool | None, "Judge calibrated probabilities, or else the classifier's own votes."
    ]


FIELDS: dict[Kind, type] = {
    "predict": PredictFields,
    "screen": ScreenFields,
    "features": FeaturesFields,
    "train": TrainFields,
    "evaluate": EvaluateFields,
}
