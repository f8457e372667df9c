"""Non-interacting pairs for a list that has only interactions."""

import numpy as np

from rotome.arrays import BoolArray, IntArray

_ROUNDS = 50


def pair_keys(first: IntArray, second: IntArray) -> IntArray:
    """One number for each pair of protein numbers, whichever is named first."""
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def degree_keeping(positives: IntArray, known: IntArray, rng: np.random.Generator) -> IntArray:
    """New pairs, shape (n or fewer, 2), that use each protein as often as `positives` does.

    The second column is shuffled, so neither a protein's popularity nor its column gives a label
    away. A pair that is in `known` (sorted keys), a repeat or a protein with itself trades
    partners with another, and is dropped if no trade mends it.
    """
    first, second = positives[:, 0], rng.permutation(positives[:, 1])

    def among(keys: IntArray, ordered: IntArray) -> BoolArray:
        return ordered[np.searchsorted(ordered, keys) % len(ordered)] == keys

    def free(a: IntArray, b: IntArray, taken: IntArray) -> BoolArray:
        keys = pair_keys(a, b)
        return (a != b) & ~among(keys, known) & ~among(keys, taken)

    for rounds_left in range(_ROUNDS, -1, -1):
        taken, earliest = np.unique(pair_keys(first, second), return_index=True)
        sound = np.zeros(len(first), bool)
        sound[earliest] = ~among(taken, known)
        sound &= first != second
        if not rounds_left or (~sound).sum() <= len(first) // 10_000:
            break
        faulty = rng.permutation(np.flatnonzero(~sound))[: len(first) // 2]
        others = rng.permutation(np.delete(np.arange(len(first)), faulty))[: len(faulty)]
        mends = free(first[faulty], second[others], taken)
        mends &= free(first[others], second[faulty], taken) | ~sound[others]
        i, j = faulty[mends], others[mends]
        second[i], second[j] = second[j], second[i]
    return np.column_stack([first, second])[sound]
