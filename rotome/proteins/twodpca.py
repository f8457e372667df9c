"""Two-dimensional PCA as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from rotome.arrays import FloatArray
from rotome.errors import InputError
from rotome.proteins.descriptors import project_matrices, projection_axes, second_moments


class TwoDPCA(TransformerMixin, BaseEstimator):
    """Projects matrices onto the leading eigenvectors of their column covariance.

    Takes an array of shape (n, n_rows, n_columns), whose matrices are used as they are, or a
    list of profiles of any lengths, each of shape (length, n_columns), which are first brought
    to one size as PᵀP / length. `input` forces one reading; "auto" decides at `fit`, and reads
    matrices that are all of one size as they are.

    >>> profiles = [np.random.default_rng(n).normal(size=(n, 20)) for n in (50, 80, 120)]
    >>> TwoDPCA(n_components=5).fit_transform(profiles).shape
    (3, 100)

    Attributes
    ----------
    components_ : shape (n_components, n_columns), the axes.
    mean_ : shape (n_rows, n_columns), the mean training matrix.
    explained_variance_ratio_ : shape (n_components,).
    """

    def __init__(self, n_components: int = 5, *, input: str = "auto") -> None:
        self.n_components = n_components
        self.input = input

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.input not in ("auto", "matrices", "profiles"):
            raise InputError(f'input is "auto", "matrices" or "profiles", not {self.input!r}.')
        ragged = len({len(matrix) for matrix in X}) > 1
        self.profiles_ = self.input == "profiles" or (self.input == "auto" and ragged)
        matrices = self._matrices(X)
        if not 1 <= self.n_components <= matrices.shape[2]:
            raise InputError(
                f"n_components is {self.n_components}; it must be between 1 and the number of"
                f" columns, {matrices.shape[2]}."
            )
        self.mean_ = matrices.mean(axis=0)
        self.components_ = projection_axes(matrices, self.n_components).T
        centred = matrices - self.mean_
        variances = np.square(centred @ self.components_.T).sum(axis=(0, 1))
        self.explained_variance_ratio_ = variances / (np.square(centred).sum() or 1.0)
        return self

    def transform(self, X: Any) -> FloatArray:
        """Each matrix times the axes, row by row: shape (n, n_rows * n_components)."""
        check_is_fitted(self)
        matrices = self._matrices(X)
        if matrices.shape[1:] != self.mean_.shape:
            raise InputError(
                f"The matrices have shape {matrices.shape[1:]}, and those seen in fit had"
                f' {self.mean_.shape}. For profiles of any length, set input="profiles".'
            )
        return project_matrices(matrices, self.components_.T)

    def _matrices(self, X: Any) -> FloatArray:
        if self.profiles_:
            X = [second_moments(check_array(profile)) for profile in X]
        matrices = check_array(X, dtype=np.float64, allow_nd=True)
        if matrices.ndim != 3:
            raise InputError("TwoDPCA takes one matrix a sample: shape (n, n_rows, n_columns).")
        return matrices

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
