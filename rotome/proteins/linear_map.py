"""A matrix product that gives a row the same bits in any batch, on any number of threads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rotome.arrays import Arrays, FloatArray, IntArray
from rotome.model_file import checked

_GRID = 2.0**16
_LARGEST_INPUT = 32.0


@dataclass(frozen=True)
class LinearMap:
    """Integer weights, with a scale for each output.

    BLAS orders its sums by the size of the batch, which changes how they round. Sums of integers
    below 2^53 do not round, so inputs are put on a grid first: 21 bits of input and 15 of weight
    leave room for 2^17 terms.
    """

    steps: IntArray
    """Shape (n_inputs, n_outputs), int8 or int16."""
    scales: FloatArray

    @classmethod
    def of(cls, weights: FloatArray, dtype: type) -> Self:
        peaks = np.abs(weights).max(axis=0).astype(np.float64)
        scales = np.where(peaks > 0, peaks, 1) / np.iinfo(dtype).max
        return cls(np.rint(weights / scales).astype(dtype), scales)

    def __call__(self, rows: FloatArray) -> FloatArray:
        """float64, for rows whose values are of order 1; they are clipped at 32."""
        grid = np.clip(rows, -_LARGEST_INPUT, _LARGEST_INPUT, dtype=np.float64)
        grid *= _GRID
        return np.rint(grid, out=grid) @ self._weights * (self.scales / _GRID)

    @cached_property
    def _weights(self) -> FloatArray:
        return self.steps.astype(np.float64)

    @property
    def n_outputs(self) -> int:
        return len(self.scales)

    def to_arrays(self) -> Arrays:
        return {"steps": self.steps, "scales": self.scales}

    @classmethod
    def from_arrays(cls, arrays: Arrays, dtype: type, n_inputs: int) -> Self:
        steps = checked(arrays, "steps", dtype, n_inputs, None)
        return cls(steps, checked(arrays, "scales", np.float64, steps.shape[1]))
