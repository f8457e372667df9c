"""The protocol of a study: its defaults settled for the data at hand, and its folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rotome.arrays import IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.evaluation import splits
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.options import PAIR_PROTOCOLS, SAMPLE_PROTOCOLS, StudyOptions, TrainOptions
from rotome.evaluation.splits import Fold

MAX_FOLD_ROWS = 50_000_000
"""Rows times folds."""

_WORDS = {
    "k-fold": "stratified {folds} cross-validation, with everything learned inside the folds",
    "groups": "{folds} cross-validation that keeps groups whole, with everything learned inside"
    " the folds",
    "bootstrap": "the balanced .632+ bootstrap of {repeats} resamples, with everything learned"
    " inside each; figures other than accuracy are out of bag",
    "split": "the given split into training and test rows",
    "both-unseen": "{folds} cross-validation in which neither protein of a test pair is in"
    " training",
    "clusters": "{folds} cross-validation in which neither protein of a test pair, nor any"
    " protein of its sequence cluster, is in training",
    "one-unseen": "{folds} cross-validation in which one protein of each test pair is not in"
    " training",
    "random": "{folds} cross-validation over random pairs, so test proteins are also in training",
    "stored-model": "a stored model, tested on every row",
}


@dataclass(frozen=True)
class Protocol:
    name: str
    k: int
    repeats: int
    """For the bootstrap, its resamples, with `k` of 1."""
    seed: int = 0

    @classmethod
    def of(cls, rows: Labelled, options: StudyOptions) -> Self:
        allowed = PAIR_PROTOCOLS if rows.kind == "pairs" else SAMPLE_PROTOCOLS
        name = options.protocol or allowed[0]
        if name not in allowed:
            raise InputError(
                f'The protocol "{name}" is not for {rows.kind}. Choose from {listing(allowed)}.',
                field="protocol",
            )
        n = len(rows.labels)
        if rows.kind == "pairs":
            if options.groups:
                raise InputError(
                    'groups is for expression samples. For pairs, the protocol "clusters" keeps'
                    " related proteins together.",
                    field="groups",
                )
            # One fold in k tests a pair of unseen proteins, so small sets need larger parts.
            k = options.folds or (3 if n < 1000 and name in ("both-unseen", "clusters") else 5)
            repeats = 1 if name in ("random", "one-unseen") else min(5, -(-2500 // n))
        else:
            if name == "k-fold" and rows.summary["grouped_by"]:
                name = "groups"
            if rows.groups.max() == 0:
                raise InputError(
                    "All samples are in one group: none can be held out.", field="groups"
                )
            k = min(options.folds or min(5, rows.counts.min()), rows.groups.max() + 1)
            repeats = 1 if isinstance(options, TrainOptions) else min(5, -(-500 // n))
        if name == "bootstrap":
            protocol = cls(name, 1, options.resamples, options.seed)
        else:
            repeats = 1 if name == "split" else options.repeats or repeats
            protocol = cls(name, int(k), repeats, options.seed)
        if protocol.n_folds * n > MAX_FOLD_ROWS:
            raise TooLargeError(
                f"{protocol.n_folds:,} folds of {n:,} rows are too many: their product may be"
                f" {MAX_FOLD_ROWS:,}. Ask for fewer folds or repeats.",
                field="repeats",
            )
        return protocol

    @property
    def n_folds(self) -> int:
        """At most: a fold with nothing to test is left out."""
        return self.k * self.repeats + (self.name == "split")

    @property
    def description(self) -> str:
        folds = f"{self.k}-fold" if self.repeats == 1 else f"{self.repeats} x {self.k}-fold"
        return _WORDS[self.name].format(folds=folds, repeats=self.repeats)

    @property
    def overlap(self) -> float:
        """Held-out over training data, for the corrected resampled t-test."""
        return 0.368 / 0.632 if self.k == 1 else 1 / (self.k - 1)

    def folds(self, rows: Labelled, clusters: IntArray | None = None) -> list[Fold]:
        rng = np.random.default_rng(self.seed)
        if self.name == "split":
            return self._split(rows)
        if self.name == "bootstrap":
            folds = splits.balanced_bootstrap(rows.labels, rows.groups, self.repeats, rng)
        else:
            folds = [f for _ in range(self.repeats) for f in self._round(rows, clusters, rng)]
        folds = [fold for fold in folds if len(fold.test)]
        if rows.kind == "pairs":
            folds = [fold for fold in folds if _varied(rows.labels[fold.train])]
        if not folds or not _varied(rows.labels[np.concatenate([f.test for f in folds])]):
            remedy = ', or choose the protocol "random"' if rows.kind == "pairs" else ""
            raise InputError(
                f'Under the protocol "{self.name}", these {len(rows.labels):,} rows leave no folds'
                " with both labels to train on and to test. They are too few, or too many share"
                f" one {'protein' if rows.kind == 'pairs' else 'group'}. Add more{remedy}.",
                field="protocol",
            )
        return folds

    def _round(
        self, rows: Labelled, clusters: IntArray | None, rng: np.random.Generator
    ) -> list[Fold]:
        if self.name in ("k-fold", "groups", "random"):
            return splits.k_fold(rows.labels, rows.groups, self.k, rng)
        families = np.arange(rows.ends.max() + 1) if clusters is None else clusters
        return splits.unseen(rows.ends, families, self.k, 1 + (self.name != "one-unseen"), rng)

    def _split(self, rows: Labelled) -> list[Fold]:
        """The given split, then folds of its training rows, which calibrate the model."""
        tested = splits.given(rows.split)
        train, test = np.flatnonzero(~tested), np.flatnonzero(tested)
        if absent := [c for i, c in enumerate(rows.classes) if i not in rows.labels[train]]:
            raise InputError(
                f"The split has no training row of the class {listing(absent)}.", field="protocol"
            )
        inside = replace(
            rows,
            labels=rows.labels[train],
            groups=np.unique(rows.groups[train], return_inverse=True)[1],
            ends=rows.ends[train] if rows.kind == "pairs" else rows.ends,
        )
        inner = replace(self, name="both-unseen" if rows.kind == "pairs" else "k-fold")
        calibrating = [Fold(train[f.train], train[f.test], False) for f in inner.folds(inside)]
        return [Fold(train, test), *calibrating]


def _varied(labels: IntArray) -> bool:
    return bool((labels != labels[:1]).any())
