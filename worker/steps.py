"""Every step, by the name that parts give. A step's modules load when it first runs."""

from collections.abc import Callable
from importlib import import_module

from rotome.store.queue import Output
from worker.work import Work


def step(name: str) -> Callable[[Work], Output]:
    """`pairs.score` is the function `score` of `worker.kinds.pairs`."""
    kind, _, function = name.partition(".")
    return getattr(import_module(f"worker.kinds.{kind}"), function)
