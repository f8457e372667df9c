"""Array types shared by the library, and cutting arrays into blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


def blocks(count: int, width: int, cells: int = 1 << 21) -> list[slice]:
    """Runs of `count` lines of this width, of about `cells` each, so that copies cost little."""
    step = cells // width + 1
    return [slice(start, start + step) for start in range(0, count, step)]
