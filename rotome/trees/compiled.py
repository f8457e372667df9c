"""The decorator for numba kernels: compiled once an install, and free of the GIL."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached on disk, as `@kernel` or `@kernel(fastmath=True)`.

    numba keeps its cache in NUMBA_CACHE_DIR, else beside the source, else (in a read-only install)
    in the user's cache folder. It refreshes a kernel only when the kernel's own file changes.
    """
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder can be written, so each process compiles for itself.
        return numba.njit(**options)(function)


# Kernels that allocate nothing need no reference counts, which cost time to compile and to run.
bare_kernel: Any = partial(kernel, _nrt=False)


def tree_kernel(function: Callable[..., Any]) -> Any:
    """A `bare_kernel` of this package.

    These call into each other's files. numba names a cache file after the function, so a digest of
    the whole package in that name retires the file when any of them changes.
    """
    function.__qualname__ += f"_{_package_digest()}"
    return bare_kernel(function)


# For a function that only other kernels call.
inner_kernel: Any = partial(
    numba.njit, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)


@cache
def _package_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return f"{zlib.crc32(b''.join(source.read_bytes() for source in sources)):08x}"
