"""From summaries to one vector a protein, and from two vectors to the features of their pair."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rotome.arrays import Arrays, BoolArray, FloatArray, IntArray
from rotome.model_file import checked, nested, section
from rotome.progress import Progress, silent, span
from rotome.proteins.communities import DIVISIONS, Communities
from rotome.proteins.descriptors import project_matrices, projection_axes
from rotome.proteins.joining import Join
from rotome.proteins.network import Network
from rotome.proteins.partner_projection import PartnerProjection
from rotome.proteins.recipe import PairRecipe
from rotome.proteins.space import ProteinSpace

_SIMILARITY_DIMENSIONS = (16, 128)
_KERNEL_DIMENSIONS = 128
_SHOWN_COORDINATES = 16
"""The trees see these one by one, and the rest only through the affinity."""
_COMMUNITY_WEIGHT = 0.75
_BATCH = 512


@dataclass(frozen=True)
class PairFeatures:
    """Everything that a pair model learns before its trees.

    A protein's vector has four parts. Columns: its propensity and learned coordinates, then its
    descriptor, or its principal components and log length. Runs, for dot products: the coordinates
    again, and unit vectors. Its communities, which the trees do not see. Last, 1 if it is unlike
    the training proteins.
    """

    recipe: PairRecipe
    axes: FloatArray | None
    """Of 2DPCA."""
    space: ProteinSpace
    projection: PartnerProjection | None
    communities: Communities | None

    @classmethod
    def fit(
        cls,
        recipe: PairRecipe,
        summaries: FloatArray,
        first: IntArray,
        second: IntArray,
        labels: IntArray,
        progress: Progress = silent,
    ) -> tuple[Self, FloatArray]:
        """Learn from the proteins in these pairs alone. Also gives the rows to train on."""
        used, ends = np.unique(np.concatenate([first, second]), return_inverse=True)
        first, second = ends.reshape(2, -1)
        axes = None
        if recipe.descriptor == "2dpca":
            axes = projection_axes(_matrices(recipe, summaries)[used], recipe.axes)
        values = np.empty((len(used), sum(_blocks(recipe))), np.float32, order="F")
        for start in range(0, len(used), _BATCH):
            rows = used[start : start + _BATCH]
            values[start : start + _BATCH] = _values(recipe, axes, summaries[rows])
        space = ProteinSpace.fit(values, _blocks(recipe), recipe.seed, span(progress, 0, 0.1))
        descriptors = values[:, : _blocks(recipe)[0]].copy()
        space.standardise(values)
        network = Network(len(used), first, second, np.asarray(labels))

        communities = None
        if count := recipe.n_communities:
            step = span(progress, 0.1, 0.7)
            communities = Communities.fit(values, network, count, recipe.seed, step)
        batches = []
        for start in range(0, len(values), _BATCH):
            batches.append(space.points(values[start : start + _BATCH]))
            progress(0.7 + 0.05 * start / len(values))
        points = np.concatenate(batches)
        del values
        projection, learned = None, points[:, :0]
        if recipe.projection:
            directions, step = space.directions(points, _KERNEL_DIMENSIONS), span(progress, 0.75, 1)
            projection, learned = PartnerProjection.fit(
                points, directions, network, recipe.projection, recipe.seed, step
            )
        features = cls(recipe, axes, space, projection, communities)
        unseen = np.zeros((len(points), _n_unseen(recipe)))
        vectors = features._vectors(descriptors, points, learned, [unseen])
        return features, features.join(vectors, first, second)

    def describe(self, summaries: FloatArray) -> FloatArray:
        """Each protein's descriptor, as the paper defines it."""
        return _values(self.recipe, self.axes, summaries)[:, : _blocks(self.recipe)[0] - 1]

    def project(self, summaries: FloatArray) -> FloatArray:
        """float32, shape (n_proteins, width). A protein's row does not depend on the others."""
        vectors = np.empty((len(summaries), self.join.width), np.float32)
        for start in range(0, len(summaries), _BATCH):
            values = _values(self.recipe, self.axes, summaries[start : start + _BATCH])
            scaled = values.astype(np.float32)
            self.space.standardise(scaled)
            points = self.space.points(scaled)
            learned = points[:, :0]
            if self.projection:
                learned = self.projection(points, self.space.directions(points, _KERNEL_DIMENSIONS))
            unseen: list[Any] = [self.communities(scaled)] if self.communities else []
            unseen.append(self.space.unusual(scaled, points)[:, None])
            vectors[start : start + _BATCH] = self._vectors(values, points, learned, unseen)
        return vectors

    def community_odds(self, vectors: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
        """What each pair's communities add to the trees' log odds."""
        if self.communities is None:
            return np.zeros(len(first))
        overlap = self._overlap(vectors, first, second)[:, 0]
        return _COMMUNITY_WEIGHT * (np.log1p(overlap, dtype=np.float64) - math.log(2))

    @cached_property
    def _overlap(self) -> Join:
        width = self.join.width
        return Join.dot_product(width, width - _n_unseen(self.recipe), width - 1)

    @staticmethod
    def unusual(vectors: FloatArray) -> BoolArray:
        return vectors[:, -1] > 0

    @cached_property
    def join(self) -> Join:
        """Called with vectors and two arrays of row numbers, gives the pairs' features."""
        recipe, dimensions = self.recipe, self.space.basis.n_outputs
        signs = self.projection.signs if self.projection else np.empty(0, np.float32)
        n_columns = 1 + len(signs[:_SHOWN_COORDINATES]) if self.projection else 0
        runs = [signs[:_SHOWN_COORDINATES]] if self.projection else []
        runs += [signs] * (len(signs) > _SHOWN_COORDINATES)
        if recipe.components is None:
            n_columns += _blocks(recipe)[0] - 1
        else:
            n_columns += min(recipe.components, dimensions) + 1
            runs += [np.ones(min(size, dimensions), np.float32) for size in _SIMILARITY_DIMENSIONS]
        return Join.of(n_columns, runs, _n_unseen(recipe), recipe.symmetric, recipe.products)

    def _vectors(
        self, values: FloatArray, points: FloatArray, learned: FloatArray, unseen: list[Any]
    ) -> FloatArray:
        length = _blocks(self.recipe)[0] - 1
        columns = [learned[:, : 1 + _SHOWN_COORDINATES]]
        runs = [learned[:, 1 : 1 + _SHOWN_COORDINATES]]
        runs += [learned[:, 1:]] * (learned.shape[1] > 1 + _SHOWN_COORDINATES)
        if self.recipe.components is None:
            columns += [values[:, :length]]
        else:
            columns += [points[:, : self.recipe.components], values[:, length, None]]
            runs += [self.space.directions(points, size) for size in _SIMILARITY_DIMENSIONS]
        return np.hstack([*columns, *runs, *unseen], dtype=np.float32)

    def to_arrays(self) -> Arrays:
        arrays = nested("space", self.space.to_arrays())
        if self.axes is not None:
            arrays["axes"] = self.axes
        if self.projection:
            arrays |= nested("projection", self.projection.to_arrays())
        if self.communities:
            arrays |= nested("communities", self.communities.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, recipe: PairRecipe) -> Self:
        n_values = sum(_blocks(recipe))
        space = ProteinSpace.from_arrays(section("space", arrays), n_values)
        axes = projection = communities = None
        if recipe.descriptor == "2dpca":
            axes = checked(arrays, "axes", np.float64, recipe.matrix_shape[1], recipe.axes)
        if recipe.projection:
            size = space.basis.n_outputs
            projection = PartnerProjection.from_arrays(
                section("projection", arrays),
                size,
                min(size, _KERNEL_DIMENSIONS),
                recipe.projection,
            )
        if count := recipe.n_communities:
            communities = Communities.from_arrays(section("communities", arrays), n_values, count)
        return cls(recipe, axes, space, projection, communities)


def _n_unseen(recipe: PairRecipe) -> int:
    """Values at the end of a vector that the trees do not see."""
    return DIVISIONS * recipe.n_communities + 1


def _blocks(recipe: PairRecipe) -> list[int]:
    """Widths within `_values`: the descriptor with the log length, then the embedding's blocks."""
    n_rows, n_columns = recipe.matrix_shape
    width = n_rows * (recipe.axes if recipe.descriptor == "2dpca" else n_columns)
    return [width + 1, *recipe.embedding_blocks]


def _matrices(recipe: PairRecipe, summaries: FloatArray) -> FloatArray:
    shape = recipe.matrix_shape
    return summaries[:, : math.prod(shape)].reshape(len(summaries), *shape)


def _values(recipe: PairRecipe, axes: FloatArray | None, summaries: FloatArray) -> FloatArray:
    """The summaries, with 2DPCA applied if it is the descriptor."""
    if axes is None:
        return summaries
    descriptors = project_matrices(_matrices(recipe, summaries), axes)
    return np.hstack(
        [descriptors, summaries[:, math.prod(recipe.matrix_shape) :]], dtype=np.float32
    )
