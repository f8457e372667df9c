"""The features of a pair, from the vectors of its two proteins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.trees.compiled import bare_kernel


@dataclass(frozen=True)
class Join:
    """The first `n_columns` of each vector are combined one by one, and runs of it by dot products.

    When symmetric, swapping the proteins changes no bit: sums and products commute exactly.
    """

    width: int
    n_columns: int
    runs: IntArray
    """Where each dot product starts and ends, shape (n_dots, 2)."""
    signs: FloatArray
    """±1 for each term of the dot products, shape (width,)."""
    symmetric: bool
    products: bool

    @classmethod
    def of(
        cls, n_columns: int, runs: list[FloatArray], n_unused: int, symmetric: bool, products: bool
    ) -> Self:
        """For vectors of the columns, then runs with these signs, then values that are unused."""
        signs = np.concatenate([np.zeros(n_columns), *runs, np.zeros(n_unused)], dtype=np.float32)
        bounds = np.cumsum([n_columns, *map(len, runs)], dtype=np.intp)
        spans = np.column_stack([bounds[:-1], bounds[1:]])
        return cls(len(signs), n_columns, spans, signs, symmetric, products)

    @classmethod
    def dot_product(cls, width: int, start: int, end: int) -> Self:
        """The one feature that is the dot product over this run."""
        return cls(width, 0, np.array([[start, end]], np.intp), np.ones(width, "f4"), True, False)

    @property
    def n_features(self) -> int:
        per_column = 2 + self.products * (1 if self.symmetric else 2)
        return per_column * self.n_columns + len(self.runs)

    def __call__(self, vectors: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
        """float32, shape (n_pairs, n_features)."""
        vectors = np.require(vectors, np.float32, ["C", "W"])
        ends = np.array([first, second], np.intp)
        if vectors.shape[1:] != (self.width,):
            raise ValueError(f"vectors of shape {vectors.shape} are not this model's")
        if ends.size and not 0 <= ends.min() <= ends.max() < len(vectors):
            raise IndexError("a pair names a protein that has no vector")
        out = np.empty((ends.shape[1], self.n_features), np.float32)
        _join(
            vectors, ends, self.n_columns, self.runs, self.signs, self.symmetric, self.products, out
        )
        return out


@bare_kernel(fastmath={"reassoc", "contract"})
def _join(
    vectors: FloatArray,
    ends: IntArray,
    n: int,
    runs: IntArray,
    signs: FloatArray,
    symmetric: bool,
    products: bool,
    out: FloatArray,
) -> None:
    # Each loop runs over whole slices, with no offset that might be negative, so it vectorises.
    for pair in range(ends.shape[1]):
        a, b, row = vectors[ends[0, pair]], vectors[ends[1, pair]], out[pair]
        second, third, fourth = row[n:], row[2 * n :], row[3 * n :]
        for j in range(n):
            row[j] = a[j] + b[j] if symmetric else a[j]
        for j in range(n):
            second[j] = abs(a[j] - b[j]) if symmetric else b[j]
        for j in range(n if products else 0):
            third[j] = a[j] * b[j]
        for j in range(n if products and not symmetric else 0):
            fourth[j] = abs(a[j] - b[j])
        for dot in range(len(runs)):
            run = slice(runs[dot, 0], runs[dot, 1])
            x, y, sign, total = a[run], b[run], signs[run], np.float32(0)
            for j in range(len(sign)):
                total += x[j] * y[j] * sign[j]
            row[len(row) - len(runs) + dot] = total
