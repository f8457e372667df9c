"""The expression model: selected genes, a tree ensemble, calibration and guards."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from rotome.arrays import FloatArray, IntArray, blocks
from rotome.calibration import ClassCalibration
from rotome.errors import InputError
from rotome.expression.admission import Admission
from rotome.expression.explanation import by_class, driving_genes
from rotome.expression.features import GeneFeatures, gene_means
from rotome.expression.recipe import ExpressionRecipe
from rotome.expression.samples import Admitted, Samples
from rotome.model_file import ModelFile, checked, nested, section
from rotome.progress import Progress, silent, span
from rotome.trees.ensemble import Ensemble

KIND = "expression"
_LEAST_ROUND_SAMPLES = 12
"""A boosting round sees about this many samples, however small a share the recipe asks for."""


@dataclass(frozen=True)
class ExpressionModel:
    recipe: ExpressionRecipe
    classes: list[str]
    """Sorted. Class numbers and the columns of `votes` follow this order."""
    genes: list[str]
    """Every gene of the training file."""
    features: GeneFeatures
    ensemble: Ensemble
    typical: FloatArray
    """Each class's median of each reference gene, shape (n_classes, n_reference)."""
    descriptions: list[str]
    """The training file's readable name for each selected gene, or an empty string."""
    admission: Admission | None
    calibration: ClassCalibration | None = None

    @classmethod
    def fit(
        cls,
        recipe: ExpressionRecipe,
        samples: Samples,
        rows: IntArray | None = None,
        threads: int = 1,
        progress: Progress = silent,
        *,
        guarded: bool = True,
    ) -> Self:
        """Learn from `rows` alone, which may repeat. Raises NoGeneError if no gene is selected.

        A model that is not `guarded` fits sooner and can give only `votes`, as a fold needs.
        """
        if samples.labels is None:
            raise InputError(f"{samples.source} has no labels to train on.")
        classes, labels = np.unique(samples.labels, return_inverse=True)
        table, rows = samples.values, np.arange(len(labels)) if rows is None else rows
        labels = labels[rows]
        features = GeneFeatures.fit(recipe, table, labels, threads, span(progress, 0, 0.4), rows)
        inputs = features.transform(table, rows)
        subsample = max(recipe.classifier.subsample, min(1.0, _LEAST_ROUND_SAMPLES / len(labels)))
        ensemble = recipe.classifier.model_copy(update={"subsample": subsample}).fit(
            inputs,
            labels,
            seed=recipe.seed,
            threads=threads,
            progress=span(progress, 0.4, 1),
            n_classes=len(classes),
        )
        admission, typical = None, np.empty((len(classes), 0), np.float32)
        if guarded:
            admission = Admission.fit(features, table, np.unique(rows), inputs)
            parts = (features.reference[b] for b in blocks(len(features.reference), len(rows)))
            typical = np.hstack(
                [_class_medians(table[np.ix_(rows, p)], labels, len(classes)) for p in parts]
            )
        descriptions = [samples.descriptions.get(samples.genes[g], "") for g in features.selected]
        return cls(
            recipe,
            classes.tolist(),
            samples.genes,
            features,
            ensemble,
            typical,
            descriptions,
            admission,
        )

    @property
    def selected_genes(self) -> list[str]:
        """The genes that the trees use, best first."""
        return [self.genes[gene] for gene in self.features.selected]

    @property
    def required_genes(self) -> list[str]:
        """All that a sample need hold: the selected genes, and those it is normalised over."""
        return [self.genes[gene] for gene in self.features.reference]

    def votes(self, table: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        """Uncalibrated, unguarded class scores of rows of the training table, (n, n_classes)."""
        return self.ensemble.predict_proba(self.features.transform(table, rows))

    def calibrated(self, calibration: ClassCalibration) -> Self:
        """The same model, giving probabilities by a calibration fitted to held-out `votes`."""
        return replace(self, calibration=calibration)

    def typical_sample(self, label: str) -> dict[str, float]:
        """The class's median of each required gene."""
        medians = self.typical[self.classes.index(label)]
        return {
            gene: float(f"{m:.6g}") for gene, m in zip(self.required_genes, medians, strict=True)
        }

    def predict(
        self,
        samples: Samples,
        *,
        explain: int = 0,
        annotation: dict[str, str] | None = None,
        guards: bool = True,
    ) -> pl.DataFrame:
        """A row for each sample: `sample`, `label`, `probabilities` and `notes`.

        A sample that the guards doubt gets no label or probabilities, unless `guards` is off.
        `genes` lists the `explain` genes that did most for the label, named from `annotation`,
        else from the file's descriptions, else from the training file's.
        """
        return self.classify(self.admit(samples, annotation=annotation, guards=guards), explain)

    def admit(
        self, samples: Samples, *, annotation: dict[str, str] | None = None, guards: bool = True
    ) -> Admitted:
        """The half of `predict` that may refuse the samples, with an InputError."""
        return self._admission().admit(samples, self.genes, self.features, annotation or {}, guards)

    def classify(self, admitted: Admitted, explain: int = 0) -> pl.DataFrame:
        """The other half."""
        probabilities: FloatArray = self.ensemble.predict_proba(admitted.inputs)
        if self.calibration is not None:
            probabilities = self.calibration.probabilities(probabilities)
        winners = probabilities.argmax(axis=1)
        results = {
            "label": pl.Series(self.classes).gather(winners),
            "probabilities": by_class(self.classes, probabilities),
        }
        if explain > 0:
            names = [a or b or None for a, b in zip(admitted.names, self.descriptions, strict=True)]
            genes = pl.DataFrame(
                {"gene": self.selected_genes, "name": pl.Series(names, dtype=pl.String)}
            )
            results["genes"] = driving_genes(
                self.ensemble, admitted, winners, genes, self.typical, self.classes, explain
            )
        table = pl.DataFrame(results).select(pl.when(pl.Series(admitted.labelled)).then(pl.all()))
        table.insert_column(0, pl.Series("sample", admitted.ids, pl.String))
        return table.insert_column(3, pl.Series("notes", admitted.notes, pl.List(pl.String)))

    def _admission(self) -> Admission:
        if self.admission is None:
            raise ValueError("A model fitted with guarded=False gives only votes.")
        return self.admission

    def to_file(self, card: dict[str, Any] | None = None) -> ModelFile:
        """The model, with these entries added to its card."""
        arrays = {
            "typical": self.typical,
            **nested("features", self.features.to_arrays()),
            **nested("ensemble", self.ensemble.to_arrays()),
            **nested("admission", self._admission().to_arrays()),
            **nested("calibration", self.calibration.to_arrays() if self.calibration else {}),
        }
        own = {
            "kind": KIND,
            "recipe": self.recipe.model_dump(mode="json"),
            "classes": self.classes,
            "normalisation": self.features.normaliser.method,
            "genes": [self.genes[gene] for gene in self.features.named],
            "n_selected_genes": len(self.features.selected),
        }
        names = {"genes": self.genes, "descriptions": self.descriptions}
        return ModelFile({**(card or {}), **own}, arrays, names)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Raises InputError unless the file holds a whole, consistent expression model."""
        recipe = file.recipe(KIND, ExpressionRecipe)
        classes, genes = file.card.get("classes"), file.names.get("genes", [])
        descriptions = file.names.get("descriptions", [])
        features = GeneFeatures.from_arrays(section("features", file.arrays), len(genes))
        ensemble = Ensemble.from_arrays(section("ensemble", file.arrays))
        if not (
            isinstance(classes, list)
            and all(isinstance(label, str) for label in classes)
            and len(set(classes)) == len(classes) == ensemble.n_classes
            and len(set(genes)) == len(genes)
            and len(descriptions) == len(features.selected) == ensemble.n_features
        ):
            raise InputError("The model file is damaged: its classes, genes and trees disagree.")
        calibration = section("calibration", file.arrays)
        return cls(
            recipe,
            classes,
            genes,
            features,
            ensemble,
            checked(file.arrays, "typical", np.float32, len(classes), len(features.reference)),
            descriptions,
            Admission.from_arrays(section("admission", file.arrays), len(genes)),
            ClassCalibration.from_arrays(calibration, len(classes)) if calibration else None,
        )


def _class_medians(values: FloatArray, labels: IntArray, n_classes: int) -> FloatArray:
    values = np.where(np.isnan(values), gene_means(values)[0], values)
    members = [values[labels == label] for label in range(n_classes)]
    return np.array([np.median(own if len(own) else values, axis=0) for own in members])
