"""A plan's work as tasks that any process can run, and the report that their results add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.numpy

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.evaluation import baselines
from rotome.evaluation.candidates import Candidate
from rotome.evaluation.caveats import caveats
from rotome.evaluation.learners import Fitted, PairLearner, SampleLearner
from rotome.evaluation.metrics import Scored, kappa_error
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.plan import Plan
from rotome.evaluation.report import Outcome, Trial, write_report
from rotome.evaluation.splits import Fold
from rotome.evaluation.training_record import with_record
from rotome.expression.samples import Samples
from rotome.expression.selectors.selection import NoGeneError
from rotome.model_file import ModelFile
from rotome.progress import Progress, silent, span
from rotome.proteins.pairs import Pairs

_DIVERSITY_ROWS = 2000
_DIVERSITY_MEMBERS = 100
_DIVERSITY_POINTS = 1000
_REPORTED_GENES = 50


class Study:
    """`summaries` has one entry for each of `plan.pair_recipes`; `clusters` is `plan.cluster()`."""

    def __init__(
        self, plan: Plan, summaries: Sequence[FloatArray] = (), clusters: bytes | None = None
    ) -> None:
        self.plan, self.rows, self.folds = plan, plan.rows, plan.folds
        if plan.needs_clusters:
            if clusters is None:
                raise ValueError("This plan needs the clusters that plan.cluster() gives.")
            self.folds = plan.protocol.folds(plan.rows, np.frombuffer(clusters, "<i4"))
        self.learner = (
            PairLearner(plan.data, plan.rows, plan.pair_recipes, summaries)
            if isinstance(plan.data, Pairs)
            else SampleLearner(plan.data, plan.rows)
        )
        self.calibrating = not isinstance(plan.options, EvaluateOptions) or plan.options.calibrate

    def run(self, task: int, threads: int = 1, progress: Progress = silent) -> bytes:
        plan = self.plan
        if plan.training and task == 0:
            recipe = plan.candidates[0].recipe
            return self.learner.final(recipe, self._training_rows, threads, progress).to_bytes()
        numbers = range(task - plan.training, len(self.folds), plan.tasks - plan.training)
        fits = [(c, f) for f in numbers for c in range(len(plan.candidates))]
        arrays: Arrays = {}
        for done, (c, f) in enumerate(fits):
            step = span(progress, done / len(fits), (done + 1) / len(fits))
            result = self._hold_out(plan.candidates[c], self.folds[f], threads, step)
            arrays |= {f"{c}.{f}.{name}": np.ascontiguousarray(a) for name, a in result.items()}
            step(1.0)
        return safetensors.numpy.save(arrays)

    def finish(self, results: Sequence[bytes]) -> Outcome:
        """From the result of every task, in order."""
        plan = self.plan
        fits: dict[tuple[int, int], Arrays] = defaultdict(dict)
        for result in results[plan.training :]:
            for key, array in safetensors.numpy.load(result).items():
                c, f, name = key.split(".")
                fits[int(c), int(f)][name] = array
        by_candidate = [
            [fits[c, f] for f in range(len(self.folds))] for c in range(len(plan.candidates))
        ]
        trials = list(map(self._trial, plan.candidates, by_candidate))
        notes = caveats(self.rows, plan.protocol.name, self.folds[0], trials)
        outcome = write_report(self.rows, plan.protocol, trials, self._baseline(), notes)
        if plan.training:
            # The test rows of a given split stay out of the calibration too.
            held_out = self._scored(by_candidate[0])[plan.protocol.name == "split" :]
            file = self.learner.calibrated(
                ModelFile.from_bytes(results[0]), Scored.pooled(held_out)
            )
            outcome.model = with_record(
                file, plan.data, self.rows, self._training_rows, outcome.report
            )
        return outcome

    @property
    def _training_rows(self) -> IntArray:
        given = self.plan.protocol.name == "split"
        return self.folds[0].train if given else np.arange(len(self.rows.labels))

    def _hold_out(
        self, candidate: Candidate, fold: Fold, threads: int, progress: Progress
    ) -> Arrays:
        """Fit on the fold's training rows, and score its test rows."""
        labels = self.rows.labels
        try:
            fitted = self._fit(candidate, fold.train, threads, progress)
        except NoGeneError:
            shares = np.bincount(labels[fold.train], minlength=len(self.rows.classes)) / len(
                fold.train
            )
            return {
                "scores": np.tile(shares, (len(fold.test), 1)),
                "genes": np.zeros(0, np.intp),
                "training_error": np.array([1 - shares.max()]),
            }
        if not self.calibrating and fitted.votes is not None:
            fitted = replace(fitted, scores=fitted.votes)
        result: Arrays = {"scores": fitted.scores(fold.test).astype(np.float64)}
        if fitted.features.genes is not None:
            result["genes"] = fitted.features.genes
        if self.plan.protocol.name == "bootstrap":
            wrong = fitted.scores(fold.train).argmax(axis=1) != labels[fold.train]
            result["training_error"] = np.array([wrong.mean()])
        if fitted.ensemble is not None and fold.reported:
            rng = np.random.default_rng(0)
            some = rng.permutation(fold.test)[:_DIVERSITY_ROWS]
            trees, boosted = fitted.ensemble, candidate.recipe.classifier.method == "adaboost"
            voters = trees.tree_predictions if boosted else trees.member_predictions
            members = voters(fitted.features.inputs(some))
            if len(members) > 1:
                points = kappa_error(rng.permutation(members)[:_DIVERSITY_MEMBERS], labels[some])
                result["centroid"] = points.mean(axis=0)
                result["diversity"] = rng.permutation(points)[:_DIVERSITY_POINTS].astype(np.float32)
        return result

    def _fit(
        self, candidate: Candidate, train: IntArray, threads: int, progress: Progress
    ) -> Fitted:
        if not candidate.svm:
            return self.learner.fit(candidate.recipe, train, threads, progress)
        from rotome.evaluation.svm import fit_svm  # scikit-learn is slow to import.

        recipe, labels = candidate.recipe, self.rows.labels[train]
        features, inputs = self.learner.features(recipe, train, threads, span(progress, 0, 0.2))
        votes = fit_svm(
            inputs, labels, self.rows.groups[train], recipe.seed, span(progress, 0.2, 1)
        )
        columns = np.eye(len(self.rows.classes))[np.unique(labels)]
        return Fitted(features, lambda rows: votes(features.inputs(rows)) @ columns)

    def _scored(self, fits: list[Arrays]) -> list[Scored]:
        """Every fold, uncalibrated."""
        return [
            Scored(fold.test, self.rows.labels[fold.test], fit["scores"], fit["scores"])
            for fold, fit in zip(self.folds, fits, strict=True)
        ]

    def _trial(self, candidate: Candidate, fits: list[Arrays]) -> Trial:
        scored = self._scored(fits)
        everything = Scored.pooled(scored)
        folds = [
            self._calibrated(own, fold, everything) if self.calibrating else own
            for own, fold in zip(scored, self.folds, strict=True)
            if fold.reported
        ]
        fits = [fit for fit, fold in zip(fits, self.folds, strict=True) if fold.reported]
        trial = Trial(candidate.name, candidate.described(), folds)
        if self.plan.protocol.name == "bootstrap":
            trial.training_errors = np.concatenate([fit["training_error"] for fit in fits])
        trial.diversity = [fit["diversity"] for fit in fits if "diversity" in fit]
        if trial.diversity:
            kappa, error = np.mean([fit["centroid"] for fit in fits if "centroid" in fit], axis=0)
            trial.details["kappa_error"] = {"kappa": kappa, "error": error}
        if isinstance(self.plan.data, Samples):
            trial.details |= _gene_details(self.plan.data, [fit["genes"] for fit in fits])
        return trial

    def _calibrated(self, own: Scored, fold: Fold, everything: Scored) -> Scored:
        """By the scores that other folds gave to this fold's training rows, never by its own."""
        known = np.isin(everything.rows, fold.train)
        others = Scored(*(column[known] for column in vars(everything).values()))
        if len(np.unique(others.labels)) < 2:
            even = np.full_like(own.scores, 1 / len(self.rows.classes))
            return replace(own, probabilities=even)
        return replace(own, probabilities=self.learner.probabilities(others, own.scores))

    def _baseline(self) -> Trial:
        folds = [fold for fold in self.folds if fold.reported]
        if self.plan.kind == "expression":
            return Trial(
                "largest class", {}, baselines.largest_class(self.rows, [f.test for f in folds])
            )
        counted = [
            baselines.label_counting(self.rows, f.test, baselines.label_counts(self.rows, f.train))
            for f in folds
        ]
        return Trial("label counting", {}, counted)


def _gene_details(samples: Samples, selections: list[IntArray]) -> dict[str, Any]:
    """How often each gene was selected. Of those equally often, the better ranked come first."""
    genes = np.concatenate(selections)
    times = np.bincount(genes)
    ranks = np.bincount(genes, np.concatenate([np.arange(len(s)) for s in selections]))
    best = np.lexsort((ranks, -times))[: min(_REPORTED_GENES, np.count_nonzero(times))]
    return {
        "genes_per_fold": len(genes) / len(selections),
        "folds_without_genes": sum(not len(selection) for selection in selections),
        "genes_by_folds": np.bincount(times, minlength=len(selections) + 1)[1:],
        "selected_genes": [
            {"gene": samples.genes[g], "share_of_folds": times[g] / len(selections)} for g in best
        ],
    }
