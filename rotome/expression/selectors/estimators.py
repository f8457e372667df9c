"""The gene selectors as scikit-learn estimators.

>>> selector = GSNR(n_genes=1).fit([[1, 5], [2, 6], [1, 0], [2, 1]], ["a", "a", "b", "b"])
>>> selector.get_support().tolist()
[False, True]
"""

import warnings
from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError
from rotome.expression.selectors.correlation import cfs, fcbf
from rotome.expression.selectors.gsnr import gsnr
from rotome.expression.selectors.mrmr import mrmr
from rotome.expression.selectors.relieff import relieff
from rotome.expression.selectors.selection import Selection, gene_count


class _GeneSelector(SelectorMixin, BaseEstimator):
    """After `fit`, `genes_` holds the selected columns, best first; `scores_` scores them all."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Select from finite `X` (n_samples, n_genes) by the class labels `y` (n_samples,)."""
        values, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("Genes are selected to tell classes apart, and y has one class.")
        self.genes_, self.scores_ = self._select(values, labels)
        if not len(self.genes_):
            message = f"{type(self).__name__} found no gene that tells the classes apart."
            warnings.warn(message, UserWarning, stacklevel=2)
        return self

    @abstractmethod
    def _select(self, values: FloatArray, labels: IntArray) -> Selection: ...

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.genes_)

    def _count(self, n_genes: float) -> int:
        if isinstance(n_genes, Integral):
            check_scalar(n_genes, "n_genes", Integral, min_val=1)
        else:
            check_scalar(
                n_genes, "n_genes", Real, min_val=0, max_val=1, include_boundaries="neither"
            )
        return gene_count(n_genes, self.n_features_in_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class FCBF(_GeneSelector):
    """The fast correlation-based filter. `scores_` is symmetrical uncertainty with the class."""

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _select(self, values: FloatArray, labels: IntArray) -> Selection:
        return fcbf(values, labels, effective_n_jobs(self.n_jobs))


class CFS(_GeneSelector):
    """Correlation-based subset selection. `scores_` is symmetrical uncertainty with the class."""

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _select(self, values: FloatArray, labels: IntArray) -> Selection:
        return cfs(values, labels, effective_n_jobs(self.n_jobs))


class ReliefF(_GeneSelector):
    """The `n_genes` (a count, or a share below 1) with the highest ReliefF weights."""

    def __init__(
        self, n_genes: float = 0.05, *, n_neighbors: int = 10, n_jobs: int | None = None
    ) -> None:
        self.n_genes = n_genes
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def _select(self, values: FloatArray, labels: IntArray) -> Selection:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        threads = effective_n_jobs(self.n_jobs)
        return relieff(values, labels, self._count(self.n_genes), self.n_neighbors, threads)


class MRMR(_GeneSelector):
    """`n_genes` (a count, or a share below 1) of minimum redundancy and maximum relevance.

    `scores_` is the mutual information with the class, in bits.
    """

    def __init__(self, n_genes: float = 0.05) -> None:
        self.n_genes = n_genes

    def _select(self, values: FloatArray, labels: IntArray) -> Selection:
        return mrmr(values, labels, self._count(self.n_genes))


class GSNR(_GeneSelector):
    """The `n_genes` (a count, or a share below 1) with the best signal-to-noise ratio.

    `moderated` adds the median gene's noise to each gene's own; the genes must share one scale.
    """

    def __init__(self, n_genes: float = 0.05, *, moderated: bool = False) -> None:
        self.n_genes = n_genes
        self.moderated = moderated

    def _select(self, values: FloatArray, labels: IntArray) -> Selection:
        return gsnr(values, labels, self._count(self.n_genes), self.moderated)
