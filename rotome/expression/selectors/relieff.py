"""ReliefF: genes that differ more between near samples of other classes than of the same."""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.expression.selectors.selection import Selection, best_genes
from rotome.progress import Progress, silent, span
from rotome.trees.compiled import kernel
from rotome.trees.threads import thread_map

_TILE = 512
"""Genes at a time, so that the rows being compared stay in the processor's cache."""
_ROWS = 32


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
    lowest = values.min(axis=0)
    ranges = values.max(axis=0).astype(np.float64) - lowest
    scales = 1 / np.where(ranges > 0, ranges, 1)
    tiles = np.zeros((-(-n_genes // _TILE), n_samples + -n_samples % 4, _TILE), np.float32)
    _fill_tiles(values, lowest, scales, tiles)

    distances = np.zeros((tiles.shape[1],) * 2)

    def measure(start: int) -> None:
        _add_distances(tiles, start, min(start + _ROWS, len(distances)), distances)

    thread_map(measure, range(0, len(distances), _ROWS)[::-1], threads, span(progress, 0, 0.9))
    distances = np.tril(distances[:n_samples, :n_samples], -1)
    neighbours, weights = _neighbours(distances + distances.T, labels, n_neighbours)
    scores = np.zeros((len(tiles), _TILE))

    def weigh(start: int) -> None:
        _add_differences(tiles[start : start + 8], neighbours, weights, scores[start : start + 8])

    thread_map(weigh, range(0, len(tiles), 8), threads, span(progress, 0.9, 1))
    flat = scores.ravel()[:n_genes] / n_samples
    return Selection(best_genes(flat, ranges > 0, count), flat)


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


@kernel(fastmath=True)
def _fill_tiles(
    values: FloatArray, lowest: FloatArray, scales: FloatArray, tiles: FloatArray
) -> None:
    for tile in range(len(tiles)):
        genes = slice(tile * _TILE, (tile + 1) * _TILE)
        low, scale = lowest[genes], scales[genes]
        for sample in range(len(values)):
            row, out = values[sample, genes], tiles[tile, sample]
            for gene in range(len(row)):
                out[gene] = (np.float64(row[gene]) - low[gene]) * scale[gene]


@kernel(fastmath=True)
def _add_distances(tiles: FloatArray, start: int, stop: int, distances: FloatArray) -> None:
    """Rows start to stop of the lower triangle, two by four at a time so that loads are shared."""
    for tile in tiles:
        for j in range(0, stop, 4):
            p, q, r, s = tile[j], tile[j + 1], tile[j + 2], tile[j + 3]
            for i in range(max(start, j), stop, 2):
                a, b = tile[i], tile[i + 1]
                ap = aq = ar = as_ = bp = bq = br = bs = np.float32(0)
                for gene in range(_TILE):
                    ap += abs(a[gene] - p[gene])
                    aq += abs(a[gene] - q[gene])
                    ar += abs(a[gene] - r[gene])
                    as_ += abs(a[gene] - s[gene])
                    bp += abs(b[gene] - p[gene])
                    bq += abs(b[gene] - q[gene])
                    br += abs(b[gene] - r[gene])
                    bs += abs(b[gene] - s[gene])
                for column, distance in enumerate((ap, aq, ar, as_)):
                    distances[i, j + column] += distance
                for column, distance in enumerate((bp, bq, br, bs)):
                    distances[i + 1, j + column] += distance


@kernel(fastmath=True)
def _add_differences(
    tiles: FloatArray, neighbours: IntArray, weights: FloatArray, scores: FloatArray
) -> None:
    own = np.empty(_TILE, np.float32)
    for index, tile in enumerate(tiles):
        for sample in range(len(neighbours)):
            own[:] = 0
            for place in range(neighbours.shape[1]):
                other, weight = neighbours[sample, place], weights[sample, place]
                for gene in range(_TILE):
                    own[gene] += weight * abs(tile[sample, gene] - tile[other, gene])
            for gene in range(_TILE):
                scores[index, gene] += own[gene]
