"""Jobs as their owners see them: submitting, looking up, cancelling and deleting."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from rotome.errors import InputError, NotFoundError, TooManyError
from rotome.store import blobs
from rotome.store.database import Database
from rotome.store.tables import Now, jobs, parts, result_blocks

QUICK = 0
"""The rank of a job that is one short part. Lower ranks are claimed first."""

QUICK_SECONDS = 2

Job = Row[Any]


@dataclass
class Part:
    """A piece of a job that any worker with the right profile source can do."""

    step: str
    seconds: float
    """A rough cost, to weigh progress by and to let short jobs pass long ones."""
    options: dict[str, Any] = field(default_factory=dict)
    data: bytes = b""
    needs: str = ""
    """The tag of the profile source that the worker must have."""


@dataclass
class Plan:
    kind: str
    stages: list[list[Part]]
    """Each stage starts when every part of the one before is done."""
    blobs: dict[str, bytes] = field(default_factory=dict)
    """Input that several parts read."""
    summary: dict[str, Any] = field(default_factory=dict)
    """What the result says besides its rows."""
    model: str | None = None
    model_checksum: str | None = None


@dataclass(frozen=True)
class Retry:
    """An idempotency key, and the digest of the request that it came with."""

    key: str
    request_digest: str


UNFINISHED = jobs.c.finished_at.is_(None)
_STATE = [column for column in jobs.c if column.name != "summary"]
# One job is found by no indexed column but its id. Offered another, PostgreSQL may plan on that
# index while the table is small, and keep the plan as the table grows.
_ONE = jobs.c.id == bindparam("job")
ONE_UNFINISHED = _ONE & ((jobs.c.status == "queued") | (jobs.c.status == "running"))
_GET = select(*_STATE).where(_ONE)
_GET_WITH_SUMMARY = select(jobs).where(_ONE)
_COUNT_UNFINISHED = select(func.count()).where(UNFINISHED, jobs.c.owner == bindparam("user"))
_INSERT_JOB = (
    insert(jobs).values(status="queued", progress=0, total=0, created_at=Now()).returning(*_STATE)
)
_INSERT_PARTS = insert(parts).values(progress=0, crashes=0, since=Now())
_END = update(jobs).where(ONE_UNFINISHED).values(finished_at=Now())
_DELETE_PARTS = delete(parts).where(parts.c.job_id == bindparam("job"))


def new_id() -> str:
    return uuid.uuid4().hex


def submit(
    database: Database,
    job_id: str,
    owner: str,
    plan: Plan,
    *,
    max_unfinished: int,
    retry: Retry | None = None,
) -> Job:
    """Store the job whole. If the same retry got in first, that job is returned in its place."""
    values = {
        "id": job_id,
        "owner": owner,
        "kind": plan.kind,
        "summary": plan.summary,
        "model": plan.model,
        "model_checksum": plan.model_checksum,
        "idempotency_key": retry and retry.key,
        "request_digest": retry and retry.request_digest,
    }
    try:
        with database.write() as connection:
            if connection.execute(_COUNT_UNFINISHED, {"user": owner}).one()[0] >= max_unfinished:
                raise TooManyError(
                    f"You have {max_unfinished:,} unfinished jobs, which is the limit. Wait for"
                    " some, or put many pairs or samples into one job."
                )
            job = connection.execute(_INSERT_JOB, values).one()
            connection.execute(_INSERT_PARTS, _part_rows(job_id, owner, plan.stages))
            blobs.write(connection, job_id, plan.blobs)
            return job
    except IntegrityError:
        if retry and (earlier := retried(database, owner, retry)):
            return earlier
        raise


def _part_rows(job_id: str, owner: str, stages: list[list[Part]]) -> list[dict[str, Any]]:
    seconds = sum(part.seconds for stage in stages for part in stage)
    quick = seconds <= QUICK_SECONDS and sum(map(len, stages)) == 1
    return [
        {
            "job_id": job_id,
            "stage": stage,
            "status": "waiting" if stage else "queued",
            # Ranking by position makes long jobs take turns.
            "rank": QUICK if quick else QUICK + 1 + position,
            "needs": part.needs,
            "step": part.step,
            "share": part.seconds / seconds,
            "options": {**part.options, "owner": owner},
            "data": part.data,
        }
        for stage, stage_parts in enumerate(stages)
        for position, part in enumerate(stage_parts)
    ]


def retried(database: Database, owner: str, retry: Retry) -> Job | None:
    """The job that this idempotency key has already made, if any."""
    job = database.row(
        select(*_STATE).where(jobs.c.owner == owner, jobs.c.idempotency_key == retry.key)
    )
    if job and job.request_digest != retry.request_digest:
        raise InputError("This Idempotency-Key came with another request before. Use a new key.")
    return job


def get(database: Database, owner: str, job_id: str, *, summary: bool = False) -> Job:
    statement = _GET_WITH_SUMMARY if summary else _GET
    job = job_id.isalnum() and database.row(statement, {"job": job_id})
    if not job or job.owner != owner:
        raise NotFoundError("There is no such job. GET /jobs lists yours.")
    return job


def latest(database: Database, owner: str, before: int, limit: int) -> Sequence[Job]:
    """The owner's jobs, newest first, from below the serial number `before`."""
    statement = select(*_STATE).where(jobs.c.owner == owner, jobs.c.serial < before)
    return database.rows(statement.order_by(jobs.c.serial.desc()).limit(limit))


def end(connection: Connection, job_id: str, status: str, **values: Any) -> bool:
    """End a job, unless it has ended already. Without its parts, no worker can write to it."""
    if not connection.execute(_END, {"job": job_id, "status": status, **values}).rowcount:
        return False
    connection.execute(_DELETE_PARTS, {"job": job_id})
    blobs.drop_working_copies(connection, job_id)
    if status != "succeeded":
        connection.execute(delete(result_blocks).where(result_blocks.c.job_id == job_id))
    return True


def cancel(database: Database, job_id: str) -> None:
    with database.write() as connection:
        end(connection, job_id, "cancelled")


def remove(database: Database, job_id: str) -> None:
    with database.write() as connection:
        connection.execute(delete(jobs).where(jobs.c.id == job_id))


def remove_older_than(database: Database, seconds: float) -> None:
    """Apply a retention period, to a bounded number of jobs so that writers are not held up."""
    expired = select(jobs.c.id).where(jobs.c.finished_at < Now() - seconds).limit(1000)
    with database.write() as connection:
        connection.execute(delete(jobs).where(jobs.c.id.in_(expired)))
