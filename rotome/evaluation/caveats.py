"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator, Sequence

import numpy as np

from rotome.evaluation.baselines import popularity_auroc
from rotome.evaluation.labelled import Labelled
from rotome.evaluation.metrics import Scored
from rotome.evaluation.report import Trial
from rotome.evaluation.splits import Fold

_TELLING_AUROC = 0.7
_FEW_NEGATIVES = 100


def caveats(rows: Labelled, protocol: str, first: Fold, trials: Sequence[Trial]) -> list[str]:
    notes = []
    if rows.split is not None and protocol != "split":
        notes.append('The split column was not used. The protocol "split" follows it.')
    if rows.kind == "pairs":
        notes += _of_pairs(rows, protocol, first)
        held_out = Scored.pooled(trials[0].folds)
        n = len(np.unique(held_out.rows[held_out.labels == 0]))
        if n < _FEW_NEGATIVES and protocol != "split":
            notes.append(
                f"Only {n} non-interacting pairs were held out, so a model trained so gives rough"
                f" false-positive rates, and none below {1 / (n + 1):.2g}."
            )
    elif n := np.isin(rows.groups[first.test], rows.groups[first.train]).sum():
        notes.append(
            f"Test samples that share a group or their values with training: {n:,}."
            " The figures overstate how well new samples are predicted."
        )
    for trial in trials:
        if empty := trial.details.get("folds_without_genes"):
            notes.append(
                f"In {empty} of {len(trial.folds)} folds, {trial.name} selected no gene and"
                " predicted the class shares."
            )
    return notes


def _of_pairs(rows: Labelled, protocol: str, first: Fold) -> Iterator[str]:
    if np.isin(rows.ends[first.test], rows.ends[first.train]).any():
        yield (
            "Test pairs hold proteins that were in training, so these figures, and the"
            " probabilities and false-positive rates of a model trained so, overstate how well"
            " new proteins are predicted."
        )
    elif protocol != "split" and (n := (rows.ends[:, 0] == rows.ends[:, 1]).sum()):
        yield f"Pairs of a protein with itself, trained on but not tested: {n:,}."
    if (auroc := popularity_auroc(rows)) > _TELLING_AUROC:
        yield (
            "Some proteins stand mostly in positives and others mostly in negatives: that alone"
            f" tells the labels with AUROC {auroc:.2f}. A model can score here by recognising"
            " well-connected proteins without telling their partners. To test that, give the"
            " interactions alone, and negatives are drawn that keep each protein's degree."
        )
