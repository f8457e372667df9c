"""A recipe turned into a fitted ensemble, one member at a time."""

import math
import threading
from typing import Any

import numpy as np

from rotome.arrays import IntArray
from rotome.errors import InputError
from rotome.progress import Progress
from rotome.trees.assembly import Assembly, Member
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
# In a smaller table the kernels are so brief that threads would only wait for the GIL.
_CELLS_FOR_THREADS = 16_000


def fit_ensemble(
    recipe: ClassifierRecipe, data: TrainingSet, seed: int, threads: int, progress: Progress
) -> Ensemble:
    seeds = np.random.SeedSequence(seed % 2**64).generate_state(3 * recipe.members, np.uint64)
    own, members = threading.local(), Assembly()

    def fit_member(number: int, progress: Progress) -> None:
        if not hasattr(own, "fitter"):
            own.fitter = _MemberFitter(recipe, data)
        members.add(number, own.fitter.fit(seeds[3 * number :], progress))

    if data.X.size < _CELLS_FOR_THREADS:
        threads = 1
    thread_map_reporting(fit_member, range(recipe.members), threads, progress)
    vars(own).clear()
    return members.ensemble(_link(recipe), data)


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

    def fit(self, seeds: IntArray, progress: Progress) -> Member:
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
        return Member(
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
    if recipe.gives_log_odds:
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
