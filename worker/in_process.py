"""The workers of a command that runs without a server.

They are threads, as the command has loaded the libraries already. But training holds the GIL too
much for threads to gain, so there all workers but one are processes that run this module.
"""

import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress

from rotome.store.database import Database
from rotome.store.jobs import Job
from worker.node import Node
from worker.offers import ALL, LANGUAGE_MODEL, Offers, local_offers, once_fetched
from worker.runner import Worker
from worker.settings import Settings

_HOLD_THE_GIL = ("train", "evaluate")
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.05


def _offers(names: Sequence[str] = ALL) -> Offers:
    """The language model downloads itself when a job first has a protein to encode."""
    offers = local_offers(names)
    return once_fetched(offers) if LANGUAGE_MODEL in offers else offers


class InProcess:
    """A `Dispatcher` whose workers take only the jobs given to `work_on`.

    The database may be a server's too. Its backlog must not hold the command up, while its workers
    are welcome to help.
    """

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._name = f"command-{uuid.uuid4().hex[:8]}"
        self._node = Node(self._name, settings, database, self, self._is_alive, _offers)
        self._jobs: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._processes: list[subprocess.Popen[str]] = []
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
        for number in range(self._settings.workers):
            if number and job.kind in _HOLD_THE_GIL:
                self._spawn(job.id)
            else:
                thread = threading.Thread(target=self._work, args=(job.id,), daemon=True)
                thread.start()
                self._threads.append(thread)

    def stop(self) -> None:
        """A thread that does not stop in time loses its part, and ends with the command."""
        self._stop.set()
        self.wake(1)
        for process in self._processes:
            process.kill()
            process.wait()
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
        return _offers(names)

    def checks(self) -> dict[str, bool]:
        return {"workers": True}

    def _is_alive(self, pid: int) -> bool:
        return not any(p.pid == pid and p.poll() is not None for p in self._processes)

    def _work(self, job_id: str) -> None:
        worker = Worker(self._settings, self._name, self, self._stop.is_set, job_id, _offers)
        while not self._stop.is_set():
            seen = self._wakes
            worker.drain()
            with self._woken:
                if self._wakes == seen and not self._stop.is_set():
                    self._woken.wait()

    def _spawn(self, job_id: str) -> None:
        # In a group of its own, so that Ctrl-C reaches only the command.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._name, job_id],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
            text=True,
        )
        self._processes.append(process)

        def relay() -> None:
            for line in process.stdout or ():
                self.wake(1)
                if line.strip() == job_id:
                    self.ended(job_id)

        threading.Thread(target=relay, daemon=True).start()


class _LineSignals:
    """To the command, which may be gone."""

    def wake(self, count: int) -> None:
        self.ended("")

    def ended(self, job_id: str) -> None:
        with suppress(OSError):
            os.write(sys.stdout.fileno(), f"{job_id}\n".encode())


def _help(node: str, job_id: str) -> None:
    """Work until standard input closes, which it does however the command ends."""
    stop = threading.Event()

    def follow() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=follow, daemon=True).start()
    worker = Worker(Settings(), node, _LineSignals(), stop.is_set, job_id, _offers)
    while not stop.is_set():
        worker.drain()
        stop.wait(_POLL_SECONDS)


if __name__ == "__main__":
    _help(*sys.argv[1:])
