"""One worker: claims parts, runs them and keeps their leases. The same under Celery or embedded."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rotome.errors import RotomeError
from rotome.store import jobs, queue, register
from rotome.store.database import OUTAGES, outage
from worker.logs import log
from worker.offers import Offers, tags, worker_offers
from worker.settings import Settings
from worker.signals import Signals, tell
from worker.steps import step
from worker.work import Interrupted, Work

_RENEW_SECONDS = 0.5
"""Also how soon a cancellation is noticed, and how often progress is shown."""
_QUICK_POLL_SECONDS = 0.1


class Worker:
    def __init__(
        self,
        settings: Settings,
        node: str,
        signals: Signals,
        stopping: Callable[[], bool],
        job_id: str | None = None,
        offers: Callable[[], Offers] = worker_offers,
    ) -> None:
        """With a `job_id`, the worker takes no other job's parts."""
        self.job_id = job_id
        self.offers = offers
        self.settings = settings
        self.name = f"{node}/{os.getpid()}"
        self.signals = signals
        self.stopping = stopping
        self.database = settings.open_database()
        self.counts: Counter[tuple[str, str]] = Counter()
        self.offered = tags(self.offers())
        self.held: set[Work] = set()
        threading.Thread(target=self._keep_leases, daemon=True).start()

    def drain(self, *, quick_only: bool = False) -> None:
        """Run parts until there is none for this worker."""
        memories: dict[str, dict[str, Any]] = {}
        while not self.stopping() and (part := self._claim(quick_only)):
            if part.rank == jobs.QUICK:
                self._run(part, {})
                continue
            memory = memories.get(part.job_id, {})
            memories = {part.job_id: memory}
            # A long part runs aside, so that a one-pair job need not wait for it.
            aside = threading.Thread(target=self._run_politely, args=(part, memory), daemon=True)
            aside.start()
            aside.join(_QUICK_POLL_SECONDS)
            while aside.is_alive():
                self.drain(quick_only=True)
                aside.join(_QUICK_POLL_SECONDS)

    def _claim(self, quick_only: bool) -> queue.Claim | None:
        lease = self.settings.lease_seconds
        with suppress(*OUTAGES):
            return queue.claim(
                self.database,
                self.name,
                self.offered,
                lease,
                quick_only=quick_only,
                job_id=self.job_id,
            )
        return None

    def _run_politely(self, part: queue.Claim, memory: dict[str, Any]) -> None:
        if sys.platform == "linux":  # Elsewhere a priority holds for the whole process.
            os.nice(10)
        self._run(part, memory)

    def _run(self, part: queue.Claim, memory: dict[str, Any]) -> None:
        work = Work(part, self.database, self.settings.threads, self.counts, self.stopping, memory)
        began = time.perf_counter()
        self.held.add(work)
        try:
            status, change = self._attempt(work)
        except OUTAGES as error:
            status, change = "interrupted", self._hand_back_after(outage(error), part)
        finally:
            self.held.discard(work)
        tell(self.signals, part.job_id, change)
        seconds = time.perf_counter() - began
        self.counts["step_count", part.step] += 1
        self.counts["step_microseconds", part.step] += round(seconds * 1e6)
        fields = {"job": part.job_id, "step": part.step, "seconds": round(seconds, 4)}
        log.info("part ended", extra={**fields, "status": status})

    def _attempt(self, work: Work) -> tuple[str, queue.Change]:
        part = work.part
        try:
            return "done", queue.finish(self.database, part, step(part.step)(work))
        except Interrupted:
            return "interrupted", queue.hand_back(self.database, part, self.settings.max_attempts)
        except OUTAGES:
            raise
        except RotomeError as error:
            cause = error
        except MemoryError:
            cause = RotomeError("The worker ran out of memory. Send less at once, or add memory.")
        except Exception as error:
            log.exception("part raised", extra={"job": part.job_id, "step": part.step})
            cause = RotomeError(
                f"Rotome failed with {type(error).__name__}. The worker's log has the details."
            )
        return "failed", queue.fail(self.database, part, cause)

    def _hand_back_after(self, cause: RotomeError, part: queue.Claim) -> queue.Change:
        """Wait out the database's outage. If the part itself fills the disk, its tries run out."""
        log.warning(cause.detail, extra={"job": part.job_id})
        while not self.stopping():
            time.sleep(1)
            with suppress(*OUTAGES):
                return queue.hand_back(self.database, part, self.settings.max_attempts, cause)
        return queue.Change()

    def _renew(self) -> None:
        """Apart from the endless loop, whose variables would keep a finished job's data alive."""
        for work in self.held.copy():
            lease = self.settings.lease_seconds
            work.lost = not queue.renew(self.database, work.part, work.done, lease)

    def _keep_leases(self) -> None:
        while True:
            time.sleep(_RENEW_SECONDS)
            with suppress(*OUTAGES):
                self._renew()
                if counts := self.counts.copy():
                    register.add_counts(self.database, counts)
                    self.counts -= counts
            self.offered = tags(self.offers())
