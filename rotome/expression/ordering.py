"""Sorting that keeps each value's position, at the speed of NumPy's vectorised plain sort.

A key holds a float32's bits, rearranged to sort as an unsigned integer, above a 32-bit tag.
"""

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.trees.compiled import kernel

MISSING = 0xFFFFFFFF
"""The value part of a missing value's key, which sorts last."""


def sorted_keys(values: FloatArray, tags: IntArray) -> IntArray:
    """Each row's keys in ascending order. `tags` has one entry for each column."""
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
    keys = _pack(bits, tags.astype(np.uint32))
    keys.sort(axis=1)
    return keys


@kernel
def value_part(key: np.uint64) -> int:
    return int(np.int64(key >> np.uint64(32)))


@kernel
def tag_part(key: np.uint64) -> np.uint32:
    return np.uint32(key)


@kernel
def _pack(bits: IntArray, tags: IntArray) -> IntArray:
    keys = np.empty(bits.shape, np.uint64)
    for row in range(bits.shape[0]):
        for column in range(bits.shape[1]):
            size = np.int64(bits[row, column] & 0x7FFFFFFF)
            ordered = 0x80000000 + (-size if bits[row, column] >> 31 else size)
            if size > 0x7F800000:
                ordered = np.int64(MISSING)
            keys[row, column] = np.uint64(ordered) << np.uint64(32) | np.uint64(tags[column])
    return keys
