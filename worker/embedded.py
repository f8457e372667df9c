"""Worker processes that the server starts and supervises itself, signalled over socket pairs."""

import hashlib
import itertools
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from filelock import BaseFileLock, FileLock, Timeout

from rotome.paths import data_dir
from rotome.store.database import OUTAGES, Database
from worker.logs import configure_logging
from worker.node import TICK_SECONDS, Node
from worker.offers import ALL, Offers
from worker.settings import Settings
from worker.signals import MAX_WAKE

_GRACE_SECONDS = 5
_JOB_ID_BYTES = 32


@dataclass
class _SocketSignals:
    """Sockets hold no lock that a killed process could leave taken, as queues would."""

    to_workers: socket.socket
    to_server: socket.socket

    def wake(self, count: int) -> None:
        with suppress(OSError):
            self.to_workers.send(b"." * min(count, MAX_WAKE))

    def ended(self, job_id: str) -> None:
        with suppress(OSError):
            self.to_server.send(job_id.encode())


def _work(settings: Settings, node: str, signals: _SocketSignals, wakes: socket.socket) -> None:
    """A worker process. It hands back its part and leaves when told to, or when the server dies."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    threading.Thread(target=_follow_server, args=(stop,), daemon=True).start()
    configure_logging()

    from worker.runner import Worker

    worker = Worker(settings, node, signals, stop.is_set)
    # A socket's mode is not carried over with it.
    signals.to_workers.setblocking(False)
    signals.to_server.setblocking(False)
    wakes.settimeout(0.2)
    worker.drain()
    while not stop.is_set():
        with suppress(TimeoutError):
            wakes.recv(1)
            worker.drain()


def _follow_server(stop: threading.Event) -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    stop.set()
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _take_seat() -> BaseFileLock:
    """The first free seat in the data folder. Whoever sat there before is known to be gone."""
    for seat in itertools.count():
        lock = FileLock(data_dir() / f"server-{seat}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return lock


class Embedded(_SocketSignals):
    """The `Dispatcher` of a server with no broker. Its workers start to load at once."""

    def __init__(self, settings: Settings, database: Database) -> None:
        to_workers, self._wakes = socket.socketpair()
        to_server, self._endings = socket.socketpair()
        to_workers.setblocking(False)
        to_server.setblocking(False)
        super().__init__(to_workers, to_server)
        self._settings = settings
        self._seat = _take_seat()
        name = hashlib.sha256(f"{socket.gethostname()} {self._seat.lock_file}".encode()).hexdigest()
        self._node = Node(name[:16], settings, database, self, self._is_alive)
        self._node.take_back()
        self._processes = [self._spawn() for _ in range(settings.workers)]
        self._stop = threading.Event()
        self._upkeep = threading.Thread(
            target=self._node.run, args=(self._stop, self._replace_dead), daemon=True
        )

    def start(self, on_ended: Callable[[str], None]) -> None:
        self._upkeep.start()
        threading.Thread(target=self._listen, args=(on_ended,), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        self._upkeep.join(2 * TICK_SECONDS)
        for process in self._processes:
            process.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        for process in self._processes:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()
        with suppress(*OUTAGES):
            self._node.take_back()
        self._seat.release()

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        return self._node.offers(names)

    def checks(self) -> dict[str, bool]:
        return {"workers": any(process.is_alive() for process in self._processes)}

    def _spawn(self) -> BaseProcess:
        signals = _SocketSignals(self.to_workers, self.to_server)
        process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(self._settings, self._node.name, signals, self._wakes), daemon=True
        )
        process.start()
        return process

    def _is_alive(self, pid: int) -> bool:
        return any(process.pid == pid and process.is_alive() for process in self._processes)

    def _replace_dead(self) -> None:
        self._processes = [p if p.is_alive() else self._spawn() for p in self._processes]

    def _listen(self, on_ended: Callable[[str], None]) -> None:
        with self._endings.makefile("rb") as endings:
            while job_id := endings.read(_JOB_ID_BYTES):
                on_ended(job_id.decode())
