"""Rows projected on rotated axes, by the same arithmetic in fitting and in prediction.

An axis is a weighted sum of a few features: `inputs` and `weights`, shape (n_axes, width). It is
summed in float32, in order, without fused operations, so a row's value never depends on its batch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.arrays import FloatArray
from rotome.errors import InputError
from rotome.trees.compiled import inner_kernel, tree_kernel


def as_table(X: FloatArray) -> NDArray[np.float32]:
    """`X` as the kernels read it: float32 in C order, shape (n_rows, n_features)."""
    table = np.asarray(X)
    if table.ndim != 2 or table.shape[1] == 0:
        raise InputError(f"The features must be a table of rows and columns, not {table.shape}.")
    if table.dtype != np.float32 or not table.flags.c_contiguous or not table.flags.aligned:
        with np.errstate(over="ignore"):
            table = np.array(table, np.float32, order="C")
    # Always read-only, or numba would compile each kernel for both kinds of array.
    table = table.view()
    table.flags.writeable = False
    return table


def finite(table: NDArray[np.float32], first_row: int = 0) -> NDArray[np.float32]:
    """`table`, once checked. It may be the part of a larger one from `first_row` on."""
    if not _is_finite(table.ravel()):
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"Row {first_row + row + 1:,}, feature {column + 1:,} is NaN, infinite or too large"
            " for float32. Impute or remove such values."
        )
    return table


@tree_kernel
def _is_finite(values: Any) -> bool:
    bad = False
    for i in range(len(values)):
        bad |= not abs(values[i]) < np.float32(np.inf)
    return not bad


@inner_kernel(forceinline=True)
def project_row(x: Any, inputs: Any, weights: Any, axis: int) -> Any:
    total = np.float32(0)
    for term in range(inputs.shape[1]):
        total += x[np.uint64(inputs[axis, term])] * weights[axis, term]
    return total
