"""Random numbers inside kernels, from a state that the caller owns."""

from typing import Any

import numpy as np

from rotome.trees.compiled import inner_kernel


@inner_kernel
def random_below(state: Any, bound: int) -> tuple[Any, Any]:
    """The next state of a linear congruential generator, and a random number below `bound`."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64((state >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@inner_kernel
def scrambled(state: Any) -> Any:
    """A state whose sequence is unrelated to that of `state`."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return state ^ state >> np.uint64(27)
