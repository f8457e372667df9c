"""How long computations report progress, and how they are cancelled."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the fraction done, at least about once a second.

To cancel, the callback raises: the exception passes through, and child programs are ended.
"""


def silent(fraction: float) -> None:
    """The progress callback of a caller who does not want one."""


def span(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that covers `start` to `end` of the whole."""
    return lambda fraction: progress(start + (end - start) * fraction)
