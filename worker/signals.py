"""How processes tell each other to look at the database. A lost signal costs only time."""

from collections.abc import Callable, Sequence
from typing import Protocol

from rotome.store.queue import Change
from worker.offers import ALL, Offers

MAX_WAKE = 64
"""A woken worker goes on until the queue is empty, so signals need not match parts one to one."""


class Signals(Protocol):
    def wake(self, count: int) -> None:
        """Tell up to `count` workers that parts are queued."""

    def ended(self, job_id: str) -> None:
        """Tell the servers, on behalf of the requests that wait for this job."""


class Dispatcher(Signals, Protocol):
    """A server's link to the workers."""

    def start(self, on_ended: Callable[[str], None]) -> None: ...

    def stop(self) -> None: ...

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        """What the workers have of these profile sources, and perhaps of others."""

    def checks(self) -> dict[str, bool]:
        """Whether each thing that jobs depend on, besides the database, is there."""


def tell(signals: Signals, job_id: str, change: Change) -> None:
    if change.queued:
        signals.wake(change.queued)
    if change.ended:
        signals.ended(job_id)
