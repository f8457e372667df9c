"""ReliefF: genes that differ more between near samples of other classes than of the same."""

from typing import Any

import numpy as np

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.expression.selectors.selection import Selection, best_genes
from rotome.progress import Progress, silent, span
from rotome.trees.compiled import bare_kernel, inner_kernel, kernel
from rotome.trees.lanes import LANES, aligned, load, splat, store, total, where
from rotome.trees.threads import thread_map

_TILE = 30 * LANES
"""Genes at a time, so that the rows being compared stay in the processor's cache."""
_ROWS = 64


def relieff(
    values: FloatArray,
    labels: IntArray,
    count: int,
    n_neighbours: int = 10,
    threads: int = 1,
    progress: Progress = silent,
) -> Selection:
    """Kononenko's weights, from every sample's nearest neighbours in each class.

    Distances are Manhattan, with each gene scaled to its range. Misses weigh by class share.
    """
    n_samples, n_genes = values.shape
    n_tiles, n_rows = -(-n_genes // _TILE), n_samples + -n_samples % 4
    tiles = aligned(n_tiles * n_rows * _TILE).reshape(n_tiles, n_rows, _TILE)
    tiles[-1] = tiles[:, n_samples:] = 0
    varies = np.empty(n_genes, np.bool_)
    _fill_tiles(values, tiles, varies)

    # |a - b| = a + b - 2 min(a, b), which saves an operation in the innermost loop.
    minima = np.zeros((n_rows, n_rows))

    def measure(start: int) -> None:
        _add_minima(tiles, start, min(start + _ROWS, n_rows), minima)

    thread_map(measure, range(0, n_rows, _ROWS)[::-1], threads, span(progress, 0, 0.9))
    totals, lower = minima.diagonal()[:n_samples], np.tril(minima[:n_samples, :n_samples], -1)
    distances = totals[:, None] + totals - 2 * (lower + lower.T)
    neighbours, weights = _neighbours(distances, labels, n_neighbours)
    scores = np.zeros((n_tiles, _TILE), np.float32)

    def weigh(start: int) -> None:
        _add_differences(tiles[start : start + 8], neighbours, weights, scores[start : start + 8])

    thread_map(weigh, range(0, n_tiles, 8), threads, span(progress, 0.9, 1))
    flat = scores.ravel()[:n_genes].astype(np.float64) / n_samples
    return Selection(best_genes(flat, varies, count), flat)


def _neighbours(distances: FloatArray, labels: IntArray, most: int) -> tuple[IntArray, FloatArray]:
    """Each sample's nearest in every class, and their weights: negative for its own class."""
    np.fill_diagonal(distances, np.inf)
    sizes = np.bincount(labels)
    neighbours, weights = [], []
    for label, size in enumerate(sizes):
        members = np.flatnonzero(labels == label)
        nearest = members[np.argsort(distances[:, members], axis=1, kind="stable")[:, :most]]
        hit = -1 / max(1, min(most, size - 1))
        miss = size / (len(labels) - sizes[labels]) / min(most, size)
        # In a small class a sample is its own last neighbour, which differs from it by nothing.
        neighbours.append(nearest)
        weights.append(np.where(labels == label, hit, miss).repeat(nearest.shape[1]))
    columns = [weight.reshape(len(labels), -1) for weight in weights]
    return np.hstack(neighbours), np.hstack(columns).astype(np.float32)


@kernel
def _fill_tiles(values: FloatArray, tiles: FloatArray, varies: BoolArray) -> None:
    """Each gene, scaled from 0 to 1."""
    low, high = np.empty(_TILE, np.float32), np.empty(_TILE, np.float32)
    scale = np.empty(_TILE, np.float32)
    for tile in range(len(tiles)):
        start = tile * _TILE
        width = min(_TILE, len(varies) - start)
        low[:], high[:] = np.inf, -np.inf
        for sample in range(len(values)):
            row = values[sample][start:]
            for gene in range(width):
                low[gene] = row[gene] if row[gene] < low[gene] else low[gene]
                high[gene] = row[gene] if row[gene] > high[gene] else high[gene]
        for gene in range(width):
            extent = np.float64(high[gene]) - low[gene]
            varies[start + gene] = 1e-38 < extent < 3e38
            scale[gene] = 1 / extent if varies[start + gene] else 0
        for sample in range(len(values)):
            row, out = values[sample][start:], tiles[tile, sample]
            for gene in range(width):
                out[gene] = (row[gene] - low[gene]) * scale[gene] if scale[gene] else 0


@inner_kernel
def _lesser(a: Any, b: Any) -> Any:
    return where(a > b, b, a)


@bare_kernel
def _add_minima(tiles: FloatArray, start: int, stop: int, minima: FloatArray) -> None:
    """Rows start to stop of the lower triangle, two by four at a time so that loads are shared."""
    for index in range(len(tiles)):
        tile = tiles[index]
        for j in range(0, stop, 4):
            for i in range(max(start, j), stop, 2):
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
                for gene in range(0, _TILE, LANES):
                    a, b = load(tile, i * _TILE + gene), load(tile, (i + 1) * _TILE + gene)
                    other = load(tile, j * _TILE + gene)
                    a0, b0 = a0 + _lesser(a, other), b0 + _lesser(b, other)
                    other = load(tile, (j + 1) * _TILE + gene)
                    a1, b1 = a1 + _lesser(a, other), b1 + _lesser(b, other)
                    other = load(tile, (j + 2) * _TILE + gene)
                    a2, b2 = a2 + _lesser(a, other), b2 + _lesser(b, other)
                    other = load(tile, (j + 3) * _TILE + gene)
                    a3, b3 = a3 + _lesser(a, other), b3 + _lesser(b, other)
                for step, (of_a, of_b) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    minima[i, j + step] += total(of_a)
                    minima[i + 1, j + step] += total(of_b)


@inner_kernel
def _gap(a: Any, b: Any) -> Any:
    return where(a > b, a, b) - _lesser(a, b)


@bare_kernel
def _add_differences(
    tiles: FloatArray, neighbours: IntArray, weights: FloatArray, scores: FloatArray
) -> None:
    for index in range(len(tiles)):
        tile = tiles[index]
        for sample in range(len(neighbours)):
            for gene in range(0, _TILE, 2 * LANES):
                at = sample * _TILE + gene
                a, b, of_a, of_b = load(tile, at), load(tile, at + LANES), splat(0), splat(0)
                for place in range(neighbours.shape[1]):
                    at, weight = neighbours[sample, place] * _TILE + gene, weights[sample, place]
                    of_a += _gap(a, load(tile, at)) * weight
                    of_b += _gap(b, load(tile, at + LANES)) * weight
                at = index * _TILE + gene
                store(scores, at, load(scores, at) + of_a)
                store(scores, at + LANES, load(scores, at + LANES) + of_b)
