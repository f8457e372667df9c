"""What every route shares: the database, the link to the workers, and waiting for a job."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from rotome.store import jobs
from rotome.store.database import Database
from worker.settings import Settings
from worker.signals import Dispatcher

_RECHECK_SECONDS = 1.0
"""A waiting request is woken by a signal. It looks for itself this often, in case one is lost."""


@dataclass
class Service:
    settings: Settings
    database: Database
    dispatcher: Dispatcher
    closing: bool = False
    """Set when the server shuts down, so that waiting requests answer."""
    _watchers: dict[str, set[asyncio.Event]] = field(default_factory=dict)

    def on_ended(self, job_id: str) -> None:
        """Call on the event loop."""
        for ended in self._watchers.get(job_id, ()):
            ended.set()

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        """Enter before reading or creating the job, so that its end cannot be missed."""
        ended = asyncio.Event()
        watchers = self._watchers.setdefault(job_id, set())
        watchers.add(ended)
        try:
            yield ended
        finally:
            watchers.discard(ended)
            if not watchers:
                del self._watchers[job_id]

    async def wait(self, job: jobs.Job, ended: asyncio.Event, seconds: float) -> bool:
        """Whether the job has ended, or does within `seconds`."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while job.finished_at is None:
            left = deadline - clock()
            if left <= 0 or self.closing:
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, _RECHECK_SECONDS)):
                    return await ended.wait()
            job = await run_in_threadpool(jobs.get, self.database, job.owner, job.id)
        return True


def service_of(request: Request) -> Service:
    return request.app.state.service
