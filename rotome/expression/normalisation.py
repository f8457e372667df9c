"""Puts each sample on a common scale, without regard to the other samples of its file."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rotome.arrays import FloatArray, IntArray, blocks
from rotome.expression.ordering import MISSING, sorted_keys, tag_part, value_part
from rotome.expression.recipe import Normalisation
from rotome.trees.compiled import kernel

LEAST_RANKED_GENES = 200
"""Among fewer genes, a change in some moves the ranks of the others too much."""
_LEAST_LIBRARY_GENES = 30


def are_counts(values: FloatArray) -> bool:
    """Whether these look like sequencing counts: whole numbers, or estimates with exact zeros."""
    known = values.ravel()[:: values.size // 20_000 + 1]
    known = known[~np.isnan(known)]
    if values.shape[1] < _LEAST_LIBRARY_GENES or not len(known) or np.nanmin(values) < 0:
        return False
    if (known == np.rint(known)).all():
        return bool(known.max() > 30)
    return bool((known == 0).mean() > 0.01 and known.max() > 1000)


def automatic(values: FloatArray) -> Normalisation:
    if values.shape[1] >= LEAST_RANKED_GENES:
        return "rank"
    return "log-cpm" if are_counts(values) else "z-score"


@dataclass(frozen=True)
class Normaliser:
    method: Normalisation
    typical: FloatArray
    """Each gene's mean in training, which says what a sample's missing genes would have added."""
    offset: float = 0.0
    """For `log`: what is added first, a tenth of the median positive training value."""

    @classmethod
    def fit(cls, method: Normalisation, values: FloatArray, typical: FloatArray) -> Self:
        if method != "log":
            return cls(method, typical)
        positive = values[values > 0]
        return cls(method, typical, float(np.median(positive)) / 10 if len(positive) else 1.0)

    def over(self, genes: IntArray) -> Self:
        """The same for samples that hold only these genes."""
        return replace(self, typical=self.typical[genes])

    def apply(self, values: FloatArray) -> FloatArray:
        """float32, shape (n_samples, n_genes). Missing values stay missing."""
        match self.method:
            case "log":
                return np.log2(np.maximum(values, 0) + np.float32(self.offset))
            case "log-cpm":
                per_million = 1e6 / self.typical.sum() / _depths(values, self.typical)
                return np.log2(np.maximum(values, 0) * per_million[:, None].astype("f4") + 1)
            case "rank":
                return rank_scores(values, self.typical, _stretched_ranks(len(self.typical)))
        return values


def _depths(counts: FloatArray, typical: FloatArray) -> FloatArray:
    """Each sample's total count over the typical total of the genes that it has."""
    totals = np.fmax(counts, 0).sum(axis=1, dtype=np.float64)
    expected = np.where(np.isnan(counts), 0, typical).sum(axis=1, dtype=np.float64)
    return np.where((totals > 0) & (expected > 0), totals / np.maximum(expected, 1e-30), 1.0)


def rank_scores(values: FloatArray, typical: FloatArray, scores: FloatArray) -> FloatArray:
    """Replaces the value of rank r in each sample by scores[r]; ties share their mean.

    A missing gene holds on to its typical rank, so that the others keep theirs.
    """
    out = np.full(values.shape, np.nan, np.float32)
    genes = np.arange(len(typical))
    usual = sorted_keys(typical[None], genes)[0].astype(np.uint32)
    for rows in blocks(len(values), len(genes), 1 << 17):
        block = np.ascontiguousarray(values[rows], np.float32)
        _spread(block, sorted_keys(block, genes), usual, scores, out[rows])
    return out


def _stretched_ranks(n: int) -> FloatArray:
    """(-log(1 - q))^1.5 at each quantile q. High ranks lie far apart; low ones are mostly noise."""
    return (-np.log1p(-(np.arange(n) + 0.5) / n)) ** 1.5


@kernel
def _spread(
    values: FloatArray, keys: IntArray, usual: IntArray, scores: FloatArray, out: FloatArray
) -> None:
    n_genes = len(usual)
    left = np.empty(n_genes)
    for sample in range(len(keys)):
        row, given, n_known = keys[sample], scores, n_genes
        if value_part(row[-1]) == MISSING:
            given, n_known = left, 0
            for rank in range(n_genes):
                left[n_known] = scores[rank]
                n_known += not np.isnan(values[sample, usual[rank]])
        start, total = 0, 0.0
        for rank in range(n_known):
            total += given[rank]
            if rank + 1 == n_known or value_part(row[rank + 1]) != value_part(row[rank]):
                score = total if rank == start else total / (rank + 1 - start)
                for tied in range(start, rank + 1):
                    out[sample, tag_part(row[tied])] = score
                start, total = rank + 1, 0.0
