"""A recipe turned into a fitted ensemble, one member at a time."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.errors import InputError
from rotome.progress import Progress
from rotome.trees.binning import bin_axes
from rotome.trees.boosting import adaboost, gradient_boost, single_tree
from rotome.trees.ensemble import Ensemble, Link
from rotome.trees.growing import Grower, Tree
from rotome.trees.recipe import MAX_GROUP_SIZE, ClassifierRecipe
from rotome.trees.rotation import draw_rotation
from rotome.trees.threads import thread_map_reporting
from rotome.trees.training_set import TrainingSet

GRADIENT_DEPTH = 6


class _Member(NamedTuple):
    """Trees, and only those axes of their rotation that they split on."""

    trees: list[Tree]
    inputs: IntArray
    weights: FloatArray
    gains: FloatArray


def fit_ensemble(
    recipe: ClassifierRecipe, data: TrainingSet, seed: int, threads: int, progress: Progress
) -> Ensemble:
    fit_member = partial(_fit_member, recipe, data, seed)
    members = thread_map_reporting(fit_member, range(recipe.members), threads, progress)
    trees = [tree for member in members for tree in member.trees]
    inputs = np.concatenate([member.inputs for member in members])
    weights = np.concatenate([member.weights for member in members])
    gains = np.concatenate([member.gains for member in members])
    return Ensemble(
        link=_link(recipe),
        n_classes=data.n_classes,
        centers=data.centers,
        importances=_importances(data, inputs, weights, gains),
        member_axes=_starts([len(member.inputs) for member in members]),
        member_trees=_starts([len(member.trees) for member in members]),
        tree_nodes=_starts([len(tree.axis) for tree in trees]),
        inputs=inputs,
        weights=weights,
        axis=np.concatenate([tree.axis for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        child=np.concatenate([tree.child for tree in trees]),
        value=np.concatenate([tree.value for tree in trees]),
    )


def _fit_member(
    recipe: ClassifierRecipe, data: TrainingSet, seed: int, number: int, progress: Progress
) -> _Member:
    rng = np.random.default_rng((seed % 2**64, number))
    n_features = data.X.shape[1]
    if recipe.method in ("rotation-forest", "rotboost") and recipe.rotation != "none":
        inputs, weights = draw_rotation(data, recipe.rotation, _groups(recipe, n_features), rng)
    else:
        inputs, weights = draw_rotation(data, "none", n_features, rng)
    gradient = _link(recipe) is Link.LOGIT
    unlimited = recipe.max_depth is None and recipe.max_leaf_nodes is None
    grower = Grower(
        *bin_axes(data, inputs, weights, recipe.max_bins, rng),
        data.labels,
        n_classes=0 if gradient else data.n_classes,
        max_features=_features_tried(recipe.max_features, n_features),
        max_depth=GRADIENT_DEPTH if gradient and unlimited else recipe.max_depth,
        max_leaves=recipe.max_leaf_nodes,
        min_leaf=recipe.min_samples_leaf,
        l2=recipe.l2_regularization,
    )
    if gradient:
        rate, subsample = recipe.learning_rate, recipe.subsample
        trees = gradient_boost(grower, data, recipe.rounds, rate, subsample, rng, progress)
    elif recipe.method in ("rotboost", "adaboost"):
        trees = adaboost(grower, data, recipe.rounds, rng, progress)
    else:
        bootstrap = recipe.method == "bagging" or (recipe.bootstrap and recipe.method != "tree")
        trees = single_tree(grower, data, bootstrap, rng)

    # The place after the last axis stands for a leaf's -1.
    numbers = np.zeros(n_features + 1, np.int32)
    for tree in trees:
        numbers[tree.axis] = 1
    used = numbers[:-1].nonzero()[0]
    numbers[used], numbers[-1] = np.arange(len(used)), -1
    for tree in trees:
        tree.axis[:] = numbers[tree.axis]
    return _Member(trees, inputs[used], weights[used], grower.axis_gains[used])


def _link(recipe: ClassifierRecipe) -> Link:
    if recipe.method != "rotboost":
        return Link.MEAN
    if recipe.boosting == "gradient":
        return Link.LOGIT
    return Link.VOTE if recipe.voting == "hard" else Link.MEAN


def _groups(recipe: ClassifierRecipe, n_features: int) -> int:
    n_groups = min(recipe.n_groups or math.ceil(n_features / recipe.group_size), n_features)
    fewest = math.ceil(n_features / MAX_GROUP_SIZE)
    if n_groups < fewest:
        raise InputError(
            f"{n_features:,} features in {n_groups:,} groups would put more than {MAX_GROUP_SIZE}"
            f" in a group. Set n_groups to at least {fewest:,}, or select features first."
        )
    return n_groups


def _features_tried(setting: int | float | str | None, n_features: int) -> int:
    if isinstance(setting, str):
        setting = int(math.sqrt(n_features) if setting == "sqrt" else math.log2(n_features))
    elif isinstance(setting, float):
        setting = int(setting * n_features)
    return n_features if setting is None else min(max(setting, 1), n_features)


def _importances(
    data: TrainingSet, inputs: IntArray, weights: FloatArray, gains: FloatArray
) -> FloatArray:
    """Each axis's gain, shared among its features by their squared loadings. Sums to 1, or is 0."""
    scales = data.scales[inputs]
    loadings = np.divide(weights, scales, out=np.zeros(scales.shape), where=scales > 0) ** 2
    shares = loadings / loadings.sum(axis=1, keepdims=True) * gains[:, None]
    totals = np.bincount(inputs.ravel(), shares.ravel(), len(data.scales))
    return (totals / (totals.sum() or 1)).astype(np.float32)


def _starts(sizes: list[int]) -> IntArray:
    return np.cumsum([0, *sizes], dtype=np.int64)
