"""The workers of a command that runs without a server. As threads, they load nothing twice."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence

from rotome.store.database import Database
from rotome.store.jobs import Job
from worker.node import Node
from worker.offers import ALL, Offers, local_offers
from worker.runner import Worker
from worker.settings import Settings

_GRACE_SECONDS = 2


class InProcess:
    """A `Dispatcher` whose workers take only the jobs given to `work_on`.

    The database may be a server's too. Its backlog must not hold the command up, while its workers
    are welcome to help.
    """

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._name = f"command-{uuid.uuid4().hex[:8]}"
        self._node = Node(self._name, settings, database, self, lambda _: True, local_offers)
        self._jobs: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._woken = threading.Condition()
        self._wakes = 0
        self._stop = threading.Event()
        self._on_ended: Callable[[str], None] = lambda _: None

    def start(self, on_ended: Callable[[str], None]) -> None:
        self._on_ended = on_ended

    def work_on(self, job: Job) -> None:
        if job.id in self._jobs:
            return
        if not self._jobs:
            threading.Thread(target=self._node.run, args=(self._stop,), daemon=True).start()
        self._jobs.add(job.id)
        for _ in range(self._settings.workers):
            thread = threading.Thread(target=self._work, args=(job.id,), daemon=True)
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        """A thread that does not stop in time loses its part, and ends with the command."""
        self._stop.set()
        self.wake(1)
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        if self._jobs:
            self._node.take_back()

    def wake(self, count: int) -> None:
        with self._woken:
            self._wakes += count
            self._woken.notify_all()

    def ended(self, job_id: str) -> None:
        self._on_ended(job_id)

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        return local_offers(names)

    def checks(self) -> dict[str, bool]:
        return {"workers": True}

    def _work(self, job_id: str) -> None:
        worker = Worker(self._settings, self._name, self, self._stop.is_set, job_id, local_offers)
        while not self._stop.is_set():
            seen = self._wakes
            worker.drain()
            with self._woken:
                if self._wakes == seen and not self._stop.is_set():
                    self._woken.wait()
