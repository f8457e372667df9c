"""What every selector returns.

Selectors take finite float32 `values`, shape (n_samples, n_genes), and `labels` that count from 0
with every class present. None of them selects a constant gene.
"""

from typing import NamedTuple

import numpy as np

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError


class NoGeneError(InputError):
    """The selector found no gene that tells the classes apart."""


class Selection(NamedTuple):
    genes: IntArray
    """Columns of the selected genes, best first. May be empty."""
    scores: FloatArray
    """Every gene's relevance to the classes, by the selector's own measure."""


def gene_count(wanted: float, n_genes: int) -> int:
    """A number of genes, from a count or, below 1, a share of all genes."""
    return min(n_genes, int(wanted) if wanted >= 1 else max(1, int(wanted * n_genes + 1e-9)))


def best_genes(scores: FloatArray, eligible: BoolArray, count: int) -> IntArray:
    """The eligible genes with the highest scores; of equals, the first."""
    genes = np.flatnonzero(eligible)
    if count < len(genes):
        genes = genes[scores[genes] >= np.partition(scores[genes], -count)[-count]]
    return genes[np.argsort(-scores[genes], kind="stable")[:count]]
