"""What a training or an evaluation will do. Quick, so it can refuse a request at submission."""

from typing import Any

import numpy as np

from rotome.errors import InputError, TooLargeError
from rotome.evaluation.candidates import candidates
from rotome.evaluation.labelled import labelled_pairs, labelled_samples
from rotome.evaluation.options import StudyOptions, TrainOptions
from rotome.evaluation.protocols import Protocol
from rotome.expression.samples import Samples
from rotome.expression.training_set import check_training_set
from rotome.progress import Progress, silent
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe

MAX_FITS = 5_000
MAX_SVM_ROWS = 30_000
_VALUES_A_TASK = 5_000_000
_FOLDS_A_TASK = 10
"""Folds of small tables are batched, up to these, since a task has a cost of its own."""


class Plan:
    """The same data and options always give the same plan, in any process."""

    def __init__(self, data: Samples | Pairs, options: StudyOptions) -> None:
        self.data, self.options = data, options
        self.training = isinstance(options, TrainOptions)
        self.kind = "pairs" if isinstance(data, Pairs) else "expression"
        self.candidates = candidates(self.kind, options)
        if isinstance(data, Pairs):
            self.rows, batch = labelled_pairs(data, options), 1
        else:
            self.rows = labelled_samples(data, options)
            checks = {
                (c.recipe.normalisation, c.recipe.selector): c.recipe for c in self.candidates
            }
            for recipe in checks.values():
                check_training_set(data, recipe)
            batch = min(_FOLDS_A_TASK, _VALUES_A_TASK // data.values.size) // len(self.candidates)
        self.protocol = Protocol.of(self.rows, options)
        self._check_cost()
        # Clusters can only make folds scarcer, so a failure without them is final.
        self.folds = self.protocol.folds(self.rows)
        n_folds = self.protocol.n_folds if self.needs_clusters else len(self.folds)
        self.tasks = -(-n_folds // max(batch, 1)) + self.training
        """How many calls of `Study.run` there are. A training's first is the final fit."""

    @property
    def pair_recipes(self) -> list[PairRecipe]:
        """Those whose summaries of the proteins the study needs. No two summarise alike."""
        if self.kind != "pairs":
            return []
        return list({summary_key(c.recipe): c.recipe for c in self.candidates}.values())

    @property
    def needs_clusters(self) -> bool:
        return self.protocol.name == "clusters"

    def cluster(self, threads: int = 1, progress: Progress = silent) -> bytes:
        """The proteins' sequence clusters, for `Study`. Runs MMseqs2."""
        from rotome.proteins.homology.clustering import clusters

        assert isinstance(self.data, Pairs)
        found = clusters(self.data.proteins.sequences, progress=progress, threads=threads)
        return np.unique(found, return_inverse=True)[1].astype("<i4").tobytes()

    def _check_cost(self) -> None:
        fits = self.protocol.n_folds * len(self.candidates)
        if fits > MAX_FITS:
            raise TooLargeError(
                f"This would fit {fits:,} models, and the limit is {MAX_FITS:,}. Ask for fewer"
                " folds, repeats or recipes.",
                field="repeats",
            )
        if not any(candidate.svm for candidate in self.candidates):
            return
        if self.training:
            raise InputError(
                "The SVM is only for comparison in an evaluation. Train a tree ensemble.",
                field="recipe",
            )
        if len(self.rows.labels) > MAX_SVM_ROWS:
            raise TooLargeError(
                f"The SVM takes at most {MAX_SVM_ROWS:,} rows, and there are"
                f" {len(self.rows.labels):,}. Leave it out, or compare on a sample.",
                field="recipes",
            )


def summary_key(recipe: PairRecipe) -> tuple[Any, ...]:
    """Equal for recipes whose summaries are."""
    return recipe.profile, recipe.descriptor, recipe.embeddings
