"""Boosted trees on one rotation: AdaBoost by resampling, or gradient boosting."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.progress import Progress
from rotome.trees.compiled import tree_kernel
from rotome.trees.growing import Grower, Tree
from rotome.trees.splits import COUNT, GRADIENT, HESSIAN
from rotome.trees.training_set import TrainingSet

MAX_RETRIES = 5
MIN_ERROR = 1e-10
# The vote of a tree that was no better than chance even after the retries.
_TOKEN_VOTE = 1e-3
# A Newton step is unbounded where the loss is flat. Beyond this, in log-odds, it only overshoots.
_MAX_STEP = 10.0


def adaboost(
    grower: Grower, data: TrainingSet, rounds: int, rng: np.random.Generator, progress: Progress
) -> list[Tree]:
    """AdaBoost.M1. Each leaf holds its tree's share of the vote, for its largest class."""
    initial = data.weights / data.weights.sum(dtype=np.float64)
    weights, wrong = initial.copy(), np.empty(len(initial), np.bool_)
    trees, votes = [], []
    for done in range(rounds):
        for _ in range(1 + MAX_RETRIES):
            tree = grower.grow(resample(data, weights, rng), _seed(rng))
            error = _reweight(
                tree.axis, tree.value, grower.leaf_of_row, data.labels, wrong, weights
            )
            if error <= 0.5:
                break
            weights[:] = initial
        votes.append(max(math.log(max(1 - error, MIN_ERROR) / max(error, MIN_ERROR)), _TOKEN_VOTE))
        trees.append(tree)
        progress((done + 1) / rounds)
    all_votes = sum(votes)
    for tree, vote in zip(trees, votes, strict=True):
        np.multiply(tree.value, vote / all_votes, out=tree.value)
    return trees


@tree_kernel
def _reweight(
    axis: Any, value: Any, leaf_of_row: Any, labels: Any, wrong: Any, weights: Any
) -> float:
    """Give each leaf to its largest class, and half of the weight to the rows it gets wrong.

    Returns their weight before that. Inner nodes keep their class shares, for contributions.
    """
    for node in range(len(axis)):
        if axis[node] < 0:
            winner = 0
            for label in range(value.shape[1]):
                winner = label if value[node, label] > value[node, winner] else winner
            for label in range(value.shape[1]):
                value[node, label] = label == winner
    missed = hit = 0.0
    for row in range(len(labels)):
        wrong[row] = value[leaf_of_row[row], labels[row]] == 0
        missed += weights[row] * wrong[row]
        hit += weights[row] * (1 - wrong[row])
    if MIN_ERROR < missed < hit:
        for row in range(len(labels)):
            weights[row] *= 0.5 / missed if wrong[row] else 0.5 / hit
    return missed / (missed + hit)


def gradient_boost(
    grower: Grower,
    data: TrainingSet,
    rounds: int,
    learning_rate: float,
    subsample: float,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Tree]:
    """Newton boosting of the logistic loss: one tree a round for two classes, else one a class.

    The first round's trees also hold the log-odds of the class shares, where boosting starts.
    """
    n_rows, n_classes = len(data.rows), data.n_classes
    totals = np.bincount(data.labels, data.weights, n_classes)
    start = np.log(np.maximum(totals / totals.sum(), 1e-12))
    if n_classes == 2:
        start = start[1:] - start[0]
    scores = np.repeat(start[:, None], n_rows, axis=1).astype(np.float32)
    stats = np.empty((3, n_rows), np.float32)
    stats[COUNT] = data.counts
    trees = []
    for done in range(rounds):
        if subsample < 1:
            seen = rng.random(n_rows, np.float32) < subsample
            seen[rng.integers(n_rows)] = True
            np.multiply(data.counts, seen, out=stats[COUNT])
        probabilities = _probabilities(scores)
        for output in range(len(scores)):
            label = 1 if n_classes == 2 else output
            _derivatives(probabilities[output], data.labels, label, data.weights, stats)
            tree = grower.grow(stats, _seed(rng))
            steps = np.clip(tree.value[:, 0], -_MAX_STEP, _MAX_STEP) * np.float32(learning_rate)
            scores[output] += steps.take(grower.leaf_of_row)
            value = np.zeros((len(steps), len(scores)), np.float32)
            value[:, output] = steps + start[output] if done == 0 else steps
            trees.append(tree._replace(value=value))
            progress(len(trees) / (rounds * len(scores)))
    return trees


def _seed(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


def resample(data: TrainingSet, weights: Any, rng: np.random.Generator) -> NDArray[np.float32]:
    """How often each row is drawn, by weight, in as many draws as there are rows."""
    stats = np.empty((2, len(weights)), np.float32)
    stats[:] = rng.multinomial(data.n_counted, weights / weights.sum(dtype=np.float64))
    return stats


def _probabilities(scores: Any) -> Any:
    if len(scores) == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -80)))
    odds = np.exp(scores - scores.max(axis=0))
    return np.divide(odds, odds.sum(axis=0), out=odds)


@tree_kernel
def _derivatives(probabilities: Any, labels: Any, label: int, weights: Any, stats: Any) -> None:
    for row in range(len(labels)):
        p = probabilities[row]
        stats[GRADIENT, row] = weights[row] * (p - np.float32(labels[row] == label))
        stats[HESSIAN, row] = weights[row] * p * (np.float32(1) - p)
