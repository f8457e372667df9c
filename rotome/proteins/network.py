"""Labelled pairs as a graph."""

import numpy as np

from rotome.arrays import FloatArray, IntArray

PRIOR_DEGREE = 5.0
_PRIOR_NEGATIVES = 0.5
_LEAST_NETWORK = 0.05
_HUB_DAMPING = 0.3


class Network:
    def __init__(self, n: int, first: IntArray, second: IntArray, labels: IntArray) -> None:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        self.interactions = np.column_stack([first, second])[labels == 1].astype(np.intp)
        ends = np.concatenate([first, second]), np.concatenate([second, first])
        positive = np.tile(labels == 1, 2).astype(np.float64)
        listed = sparse.csr_array((np.ones(len(positive)), ends), shape=(n, n))
        self._adjacency = sparse.csr_array((positive, ends), shape=(n, n))
        self.degrees = self._adjacency.sum(axis=1)
        counts = listed.sum(axis=1)

        # Pooled data sets (species, say) list no pair across their borders. Degrees are compared
        # within each, or belonging to the same one would pass for a reason to interact.
        part = connected_components(listed, directed=False)[1]
        large = np.bincount(part, counts) >= _LEAST_NETWORK * counts.sum()
        part = np.unique(np.where(large[part], part, -1), return_inverse=True)[1]
        self._expected = _random_graph(self.degrees, part)
        damping = (counts / 2 + PRIOR_DEGREE) ** -_HUB_DAMPING
        self.weights = damping[self.interactions].prod(axis=1).astype(np.float32)
        """Of the interactions. A hub's count for less, as they all describe one protein."""
        negatives = (counts - self.degrees + _PRIOR_NEGATIVES) * damping
        self.chance = _random_graph(negatives / negatives.sum(), part).astype(np.float32)
        """C, shape (n, n_parts): C Cᵀ is a pair's weighted chance among the non-interacting."""

        usual = np.bincount(part, self.degrees) / np.maximum(np.bincount(part, counts), 1)
        self.propensities = (self.degrees - counts * usual[part]) / (counts + PRIOR_DEGREE)
        """How far each protein's share of interacting pairs is above the usual one."""

    def modularity(self, values: FloatArray) -> FloatArray:
        """Each protein's sum of `values` over its partners, less what its degree alone gives."""
        return self._adjacency @ values - self._expected @ (self._expected.T @ values)


def _random_graph(degrees: FloatArray, part: IntArray) -> FloatArray:
    """F such that F Fᵀ is the mean adjacency of graphs with these degrees, inside each part."""
    totals = np.bincount(part, degrees)
    factor = np.zeros((len(part), len(totals)))
    factor[np.arange(len(part)), part] = degrees / np.sqrt(np.where(totals > 0, totals, 1))[part]
    return factor
