"""Workers as threads of a command, which has loaded the libraries already."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence

from rotome.store.database import Database
from worker.node import Node
from worker.offers import ALL, LANGUAGE_MODEL, Offers, local_offers, once_fetched
from worker.runner import Worker
from worker.settings import Settings

_GRACE_SECONDS = 2


class InProcess:
    """A `Dispatcher` whose workers take only the jobs named to `work_on`.

    The database may be a server's too. Its backlog must not hold the command up, while its workers
    are welcome to help.
    """

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._name = f"command-{uuid.uuid4().hex[:8]}"
        self._node = Node(self._name, settings, database, self, lambda _: True, self.offers)
        self._workers: dict[str, list[threading.Thread]] = {}
        self._woken = threading.Condition()
        self._wakes = 0
        self._stop = threading.Event()
        self._on_ended: Callable[[str], None] = lambda _: None

    def start(self, on_ended: Callable[[str], None]) -> None:
        self._on_ended = on_ended

    def work_on(self, job_id: str) -> None:
        if not self._workers:
            threading.Thread(target=self._node.run, args=(self._stop,), daemon=True).start()
        if job_id not in self._workers:
            self._workers[job_id] = [
                threading.Thread(target=self._work, args=(job_id,), daemon=True)
                for _ in range(self._settings.workers)
            ]
            for thread in self._workers[job_id]:
                thread.start()

    def stop(self) -> None:
        """A step that does not stop in time loses its part, and ends with the process."""
        self._stop.set()
        self.wake(1)
        deadline = time.monotonic() + _GRACE_SECONDS
        running = [thread for threads in self._workers.values() for thread in threads]
        for thread in running:
            thread.join(max(0, deadline - time.monotonic()))
        if any(thread.is_alive() for thread in running):
            self._node.take_back()

    def wake(self, count: int) -> None:
        with self._woken:
            self._wakes += count
            self._woken.notify_all()

    def ended(self, job_id: str) -> None:
        self._on_ended(job_id)

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        """The language model downloads itself when a job first has a protein to encode."""
        offers = local_offers(names)
        return once_fetched(offers) if LANGUAGE_MODEL in offers else offers

    def checks(self) -> dict[str, bool]:
        return {"workers": True}

    def _work(self, job_id: str) -> None:
        worker = Worker(self._settings, self._name, self, self._stop.is_set, job_id, self.offers)
        while not self._stop.is_set():
            seen = self._wakes
            worker.drain()
            with self._woken:
                if self._wakes == seen and not self._stop.is_set():
                    self._woken.wait()
