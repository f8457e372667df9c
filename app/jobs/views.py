"""Jobs and their results as HTTP responses. Stored rows become JSON without passing Python."""

import asyncio
import json
import re
from urllib.parse import urlencode

import polars as pl
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from app.jobs.schemas import JobView
from app.service import service_of
from rotome.errors import ConflictError
from rotome.store import blobs, jobs, results, sorting
from worker.work import REPORT

PAGE_ROWS = 1000
MAX_WAIT_SECONDS = 300
REPORT_KINDS = ("train", "evaluate")

_WAIT = re.compile(r'(?:^|[,;\s])wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)


def json_response(content: bytes, status: int = 200, **headers: str) -> Response:
    return Response(content, status, headers, "application/json")


def wait_seconds(request: Request) -> float:
    asked = _WAIT.search(",".join(request.headers.getlist("prefer")))
    return min(float(asked[1]), MAX_WAIT_SECONDS) if asked else 0


def succeeded(request: Request, owner: str, job_id: str) -> jobs.Job:
    job = jobs.get(service_of(request).database, owner, job_id, summary=True)
    if job.status != "succeeded":
        cause = job.error["detail"] if job.error else f"GET /jobs/{job.id} shows its state."
        raise ConflictError(f'The job has no result, as its status is "{job.status}". {cause}')
    return job


def result_json(
    request: Request, job: jobs.Job, offset: int = 0, limit: int = PAGE_ROWS, sort: str = ""
) -> bytes:
    database = service_of(request).database
    if job.kind in REPORT_KINDS:
        return blobs.read(database, job.id, REPORT)
    stop = min(offset + limit, job.total)
    rows = None
    if sort:
        rows = sorting.page(database, job.id, job.total, sort, offset, stop)
    elif offset < stop:
        rows = pl.concat(results.read(database, job.id, offset, stop))
    following = None
    if stop < job.total:
        query = urlencode({"offset": stop, "limit": limit} | ({"sort": sort} if sort else {}))
        following = f"{request.base_url}jobs/{job.id}/result?{query}"
    rest = json.dumps({"total": job.total, "next": following, **job.summary})
    return f'{{"items":{"[]" if rows is None else rows.write_json()},{rest[1:]}'.encode()


def job_json(job: jobs.Job) -> bytes:
    return JobView.model_validate(job).model_dump_json().encode()


def _latest_json(request: Request, job: jobs.Job) -> tuple[bool, bytes]:
    job = jobs.get(service_of(request).database, job.owner, job.id, summary=True)
    view = job_json(job)
    minimal = "return=minimal" in ",".join(request.headers.getlist("prefer"))
    if job.status == "succeeded" and not minimal:
        view = b'%s,"result":%s}' % (view[:-1], result_json(request, job))
    return job.finished_at is not None, view


async def awaited(request: Request, job: jobs.Job, ended: asyncio.Event) -> tuple[bool, bytes]:
    """Honour `Prefer: wait`. Gives whether the job ended in that time, and the job."""
    if not (seconds := wait_seconds(request)):
        return False, job_json(job)
    await service_of(request).wait(job, ended, seconds)
    return await run_in_threadpool(_latest_json, request, job)


async def submitted(request: Request, job: jobs.Job, ended: asyncio.Event) -> Response:
    in_time, view = await awaited(request, job, ended)
    return json_response(view, 200 if in_time else 202, Location=f"/jobs/{job.id}")
