"""Which rows train and which test. Every function is deterministic in its generator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rotome.arrays import BoolArray, IntArray
from rotome.errors import InputError, listing

_TRAIN = {"train", "training"}
_TEST = {"test", "testing", "validation", "valid", "val", "holdout"}


@dataclass(frozen=True)
class Fold:
    train: IntArray
    """Row numbers; a bootstrap repeats some."""
    test: IntArray
    reported: bool = True
    """False for a fold inside the training rows of a given split, which only calibrates."""


def k_fold(labels: IntArray, groups: IntArray, k: int, rng: np.random.Generator) -> list[Fold]:
    """Folds that keep each group whole and each class as evenly spread as that allows."""
    n_groups = groups.max() + 1
    if n_groups == len(labels):
        order = rng.permutation(len(labels))
        place = np.empty(len(labels), np.intp)
        place[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % k
    else:
        shares = np.zeros((n_groups, labels.max() + 1))
        np.add.at(shares, (groups, labels), 1 / np.bincount(labels)[labels])
        order = rng.permutation(n_groups)
        held = np.zeros((k, shares.shape[1]))
        group_place = np.empty(n_groups, np.intp)
        for group in order[np.argsort(-np.bincount(groups)[order], kind="stable")]:
            emptiest = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
            held[emptiest] += shares[group]
            group_place[group] = emptiest
        place = group_place[groups]
    return [Fold(np.flatnonzero(place != i), np.flatnonzero(place == i)) for i in range(k)]


def balanced_bootstrap(
    labels: IntArray, groups: IntArray, resamples: int, rng: np.random.Generator
) -> list[Fold]:
    """Resamples of groups, class by class, in which each is drawn `resamples` times in all."""
    _, first_rows = np.unique(groups, return_index=True)
    classes = labels[first_rows]
    strata = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    draws = np.hstack(
        [rng.permutation(np.repeat(s, resamples)).reshape(resamples, -1) for s in strata]
    )
    times = [np.bincount(draw, minlength=len(classes))[groups] for draw in draws]
    return [Fold(np.repeat(np.arange(len(labels)), t), np.flatnonzero(t == 0)) for t in times]


def unseen(
    ends: IntArray, families: IntArray, k: int, n_unseen: int, rng: np.random.Generator
) -> list[Fold]:
    """Folds of pairs, shape (n, 2), that test those with `n_unseen` proteins held out.

    Proteins are dealt into k parts by family. A fold trains on the pairs that avoid its part.
    """
    kin = families[ends]
    degrees = np.bincount(kin.ravel())
    # Dealing families of like degree in rounds keeps the parts alike in size.
    order = np.argsort(-degrees * rng.uniform(0.5, 1, len(degrees)))
    rounds = rng.permuted(np.tile(np.arange(k), (len(order) // k + 1, 1)), axis=1)
    place = np.empty(len(order), np.intp)
    place[order] = rounds.ravel()[: len(order)]
    # Two families share a part one time in k, but one family always does. Left alone, pairs of
    # homologues, which are the easiest, would be tested k times as often as the rest.
    fair = (kin[:, 0] != kin[:, 1]) | (rng.random(len(ends)) < 1 / k)
    fair &= ends[:, 0] != ends[:, 1]
    inside = [(place[kin] == part).sum(axis=1) for part in range(k)]
    return [Fold(np.flatnonzero(n == 0), np.flatnonzero((n == n_unseen) & fair)) for n in inside]


def given(values: Sequence[str | None] | None) -> BoolArray:
    """Which rows a `split` column marks for testing."""
    if values is None:
        raise InputError(
            'The protocol "split" needs a column called split that says train or test for each'
            " row. Add one, or choose another protocol.",
            field="protocol",
        )
    words = [(value or "").strip().casefold() for value in values]
    found = set(words)
    if found - _TRAIN - _TEST or not found & _TRAIN or not found & _TEST:
        shown = listing([f'"{word}"' for word in sorted(found)])
        raise InputError(
            f"The split column holds {shown}. It must say train for some rows, and test or"
            " validation for the rest.",
            field="protocol",
        )
    return np.array([word in _TEST for word in words])
