"""A recipe turned into a fitted ensemble, one member at a time."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.errors import InputError
from rotome.progress import Progress
from rotome.trees.binning import Binner
from rotome.trees.boosting import adaboost, gradient_boost, resample
from rotome.trees.compiled import tree_kernel
from rotome.trees.ensemble import Ensemble, Link
from rotome.trees.growing import Grower, Tree
from rotome.trees.recipe import MAX_GROUP_SIZE, ClassifierRecipe
from rotome.trees.rotation import Rotator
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
    seeds = np.random.SeedSequence(seed % 2**64).generate_state(3 * recipe.members, np.uint64)
    own = threading.local()

    def fit_member(seeds: IntArray, progress: Progress) -> _Member:
        if not hasattr(own, "fitter"):
            own.fitter = _MemberFitter(recipe, data)
        return own.fitter.fit(seeds, progress)

    members = thread_map_reporting(fit_member, seeds.reshape(-1, 3), threads, progress)
    vars(own).clear()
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


class _MemberFitter:
    """One thread's working memory. A member depends on its seeds, never on those before it."""

    def __init__(self, recipe: ClassifierRecipe, data: TrainingSet) -> None:
        n_features = data.X.shape[1]
        self._recipe, self._data = recipe, data
        self._gradient = _link(recipe) is Link.LOGIT
        if recipe.method in ("rotation-forest", "rotboost") and recipe.rotation != "none":
            self._rotator = Rotator(data, recipe.rotation, _groups(recipe, n_features))
        else:
            self._rotator = Rotator(data, "none", 1)
        self._binner = Binner(data, recipe.max_bins)
        unlimited = recipe.max_depth is None and recipe.max_leaf_nodes is None
        self._grower = Grower(
            self._binner.bins,
            self._binner.edges,
            data.labels,
            n_classes=0 if self._gradient else data.n_classes,
            max_features=_features_tried(recipe.max_features, n_features),
            max_depth=GRADIENT_DEPTH if self._gradient and unlimited else recipe.max_depth,
            max_leaves=recipe.max_leaf_nodes,
            min_leaf=recipe.min_samples_leaf,
            min_weight_fraction=recipe.min_weight_fraction_leaf,
            l2=recipe.l2_regularization,
        )
        self._numbers = np.empty(n_features, np.int32)
        self._used = np.empty(n_features, np.intp)

    def fit(self, seeds: IntArray, progress: Progress) -> _Member:
        rotator, gains = self._rotator, self._grower.axis_gains
        rotator.draw(seeds[0])
        self._binner.fill(rotator.inputs, rotator.weights, seeds[1])
        gains.fill(0)
        trees = self._grow(seeds[2], progress)
        self._numbers.fill(-1)
        n_used = 0
        for tree in trees:
            n_used = _renumber(tree.axis, self._numbers, self._used, n_used)
        used = self._used[:n_used]
        return _Member(
            trees, rotator.inputs.take(used, 0), rotator.weights.take(used, 0), gains.take(used)
        )

    def _grow(self, seed: np.uint64, progress: Progress) -> list[Tree]:
        recipe, data, grower = self._recipe, self._data, self._grower
        if recipe.method == "tree" or (recipe.method == "rotation-forest" and not recipe.bootstrap):
            return [grower.grow(data.stats, seed)]
        rng = np.random.default_rng(seed)
        if self._gradient:
            rate, subsample = recipe.learning_rate, recipe.subsample
            return gradient_boost(grower, data, recipe.rounds, rate, subsample, rng, progress)
        if recipe.method in ("rotboost", "adaboost"):
            return adaboost(grower, data, recipe.rounds, rng, progress)
        return [grower.grow(resample(data, data.weights, rng), seed)]


@tree_kernel
def _renumber(axis: Any, numbers: Any, used: Any, n_used: int) -> int:
    """Number axes in the order of their first use, and return how many are used so far."""
    for node in range(len(axis)):
        if axis[node] >= 0:
            if numbers[axis[node]] < 0:
                numbers[axis[node]], used[n_used] = n_used, axis[node]
                n_used += 1
            axis[node] = numbers[axis[node]]
    return n_used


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
