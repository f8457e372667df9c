"""The upkeep that each group of workers does: telling what it offers, and sweeping the queue."""

import threading
import time
from collections.abc import Callable

from rotome.errors import NotReadyError, RotomeError
from rotome.store import features, jobs, queue, register
from rotome.store.database import OUTAGES, Database, outage
from worker.logs import log
from worker.offers import Offers, WeightsFetch, tags, unmet
from worker.settings import Settings
from worker.signals import Signals, tell

TICK_SECONDS = 0.5
_TIDY_SECONDS = 60
_DIED = RotomeError(
    "Its worker died or went silent each time, which usually means too little memory. Send less"
    " at once, or give the workers more."
)


class Node:
    def __init__(
        self,
        name: str,
        settings: Settings,
        database: Database,
        signals: Signals,
        is_alive: Callable[[int], bool],
        offers: Callable[..., Offers] | None = None,
    ) -> None:
        """`signals` wakes this node's own workers, and `is_alive` takes a worker's process id."""
        self.name = name
        self.settings = settings
        self.database = database
        self.signals = signals
        self.is_alive = is_alive
        self.offers: Callable[..., Offers] = offers or WeightsFetch().offers
        self._announced: Offers = {}
        self._next_announcement = self._next_tidy = 0.0

    def run(self, stop: threading.Event, before_tick: Callable[[], None] = lambda: None) -> None:
        while not stop.is_set():
            try:
                before_tick()
                self._tick()
            except OUTAGES as error:
                log.warning(outage(error).detail)
                stop.wait(2)
            except Exception:
                log.exception("upkeep raised")
            stop.wait(TICK_SECONDS)

    def take_back(self) -> None:
        """Queue again, at no cost to them, the parts that this node held when it last stopped."""
        for part in queue.running(self.database):
            if part.worker.startswith(f"{self.name}/"):
                queue.hand_back(self.database, part, self.settings.max_attempts)

    def _tick(self) -> None:
        now = time.monotonic()
        offers = self.offers()
        if offers != self._announced or now >= self._next_announcement:
            stated = {name: offer._asdict() for name, offer in offers.items()}
            register.announce(self.database, self.name, stated)
            self._announced, self._next_announcement = offers, now + register.ANNOUNCE_SECONDS
        self._sweep_queued(tags(offers), self._sweep_running())
        if now >= self._next_tidy:
            self._next_tidy = now + _TIDY_SECONDS
            features.evict(self.database, self.settings.feature_cache_bytes)
            if days := self.settings.retention_days:
                jobs.remove_older_than(self.database, days * 86_400)

    def _sweep_running(self) -> int:
        """Queue again what dead or silent workers held, and count this node's idle workers."""
        busy = set()
        for part in queue.running(self.database):
            node, _, pid = part.worker.rpartition("/")
            if part.expired or (node == self.name and not self.is_alive(int(pid))):
                log.warning("worker lost", extra={"job": part.job_id})
                change = queue.hand_back(self.database, part, self.settings.max_attempts, _DIED)
                tell(self.signals, part.job_id, change)
            elif node == self.name:
                busy.add(pid)
        return self.settings.workers - len(busy)

    def _sweep_queued(self, offered: set[str], idle: int) -> None:
        """Stand in for lost signals, and fail the jobs that no worker can run."""
        for waiting in queue.queued(self.database):
            if waiting.needs in offered:
                self.signals.wake(min(idle, waiting.depth))
            elif remedy := unmet(self.database, waiting.needs):
                error = NotReadyError(remedy)
                for job_id in queue.fail_needing(self.database, waiting.needs, error):
                    self.signals.ended(job_id)
