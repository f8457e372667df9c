"""The trees of one member: a single tree, AdaBoost by resampling, or gradient boosting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.progress import Progress
from rotome.trees.compiled import bare_kernel
from rotome.trees.growing import Grower, Tree
from rotome.trees.splits import COUNT, GRADIENT, HESSIAN
from rotome.trees.training_set import TrainingSet

MAX_RETRIES = 5
MIN_ERROR = 1e-10
# The vote of a tree that was no better than chance even after the retries.
_TOKEN_VOTE = 1e-3
# A Newton step is unbounded where the loss is flat. Beyond this, in log-odds, it only overshoots.
_MAX_STEP = 10.0


def single_tree(
    grower: Grower, data: TrainingSet, bootstrap: bool, rng: np.random.Generator
) -> list[Tree]:
    stats = _resample(data, data.weights, rng) if bootstrap else data.stats
    return [grower.grow(stats, _seed(rng))]


def adaboost(
    grower: Grower, data: TrainingSet, rounds: int, rng: np.random.Generator, progress: Progress
) -> list[Tree]:
    """AdaBoost.M1. Each node holds its tree's share of the vote, for its largest class."""
    initial = data.weights / data.weights.sum(dtype=np.float64)
    weights, trees, votes = initial, [], []
    for done in range(rounds):
        for _ in range(1 + MAX_RETRIES):
            tree = grower.grow(_resample(data, weights, rng), _seed(rng))
            winners = tree.value.argmax(axis=1)
            wrong = winners[grower.leaf_of_row] != data.labels
            error = max(float(weights[wrong].sum()), MIN_ERROR)
            if error <= 0.5:
                break
            weights = initial
        if error < 0.5:
            weights = weights * np.where(wrong, 0.5 / error, 0.5 / (1 - error))
            weights /= weights.sum()
        votes.append(max(np.log(max(1 - error, MIN_ERROR) / error), _TOKEN_VOTE))
        # Inner nodes keep their class shares, which is what contributions are measured from.
        leaves = tree.axis < 0
        tree.value[leaves] = winners[leaves, None] == np.arange(data.n_classes)
        trees.append(tree)
        progress((done + 1) / rounds)
    for tree, share in zip(trees, np.divide(votes, sum(votes)), strict=True):
        tree.value[:] *= share
    return trees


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


def _seed(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw())


def _resample(data: TrainingSet, weights: Any, rng: np.random.Generator) -> NDArray[np.float32]:
    """How often each row is drawn, by weight, in as many draws as there are rows."""
    draws = min(round(data.counts.sum(dtype=np.float64)), 1 << 53)
    stats = np.empty((2, len(weights)), np.float32)
    stats[:] = rng.multinomial(draws, weights / weights.sum(dtype=np.float64))
    return stats


def _probabilities(scores: Any) -> Any:
    if len(scores) == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -80)))
    odds = np.exp(scores - scores.max(axis=0))
    return np.divide(odds, odds.sum(axis=0), out=odds)


@bare_kernel
def _derivatives(probabilities: Any, labels: Any, label: int, weights: Any, stats: Any) -> None:
    for row in range(len(labels)):
        p = probabilities[row]
        stats[GRADIENT, row] = weights[row] * (p - np.float32(labels[row] == label))
        stats[HESSIAN, row] = weights[row] * p * (np.float32(1) - p)
