"""The way of every job in: read the body, plan the work off the event loop, store it, answer."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from app import bodies
from app.bodies import F
from app.jobs import views
from app.service import service_of
from rotome.store import jobs
from worker.logs import log
from worker.planning import Planner

_LARGE_BYTES = 8 * 1024**2


async def submit(
    request: Request, owner: str, schema: type[F], plan: Callable[[F, Planner], jobs.Plan]
) -> Response:
    service = service_of(request)
    database, dispatcher = service.database, service.dispatcher
    job_id = jobs.new_id()

    def accept(body: bodies.Body) -> jobs.Job:
        fields = bodies.raw_fields(body)
        retry = None
        if key := request.headers.get("idempotency-key"):
            digests = hashlib.sha256(key.encode()).hexdigest(), bodies.digest(path, fields)
            if earlier := jobs.retried(database, owner, retry := jobs.Retry(*digests)):
                return earlier
        planned = plan(
            bodies.validated(schema, fields), Planner(database, owner, dispatcher.offers)
        )
        limit = service.settings.max_unfinished_jobs
        job = jobs.submit(database, job_id, owner, planned, max_unfinished=limit, retry=retry)
        dispatcher.wake(len(planned.stages[0]))
        log.info("job accepted", extra={"job": job.id, "kind": job.kind})
        return job

    path = request.scope["path"]
    with service.watch(job_id) as ended:
        async with (
            bodies.received(request, service.settings.max_upload_bytes) as body,
            _turn(request),
        ):
            job = await run_in_threadpool(accept, body)
        del body
        if job.id == job_id:
            return await views.submitted(request, job, ended)
    with service.watch(job.id) as ended:
        return await views.submitted(request, job, ended)


def _turn(request: Request) -> Any:
    """Large bodies are parsed two at a time, which bounds the server's memory."""
    if int(request.headers.get("content-length", _LARGE_BYTES)) < _LARGE_BYTES:
        return nullcontext()
    turns: asyncio.Semaphore = request.app.state.large_bodies
    return turns
