"""Jobs as workers see them: claiming a part, holding its lease, and ending it exactly once.

Every write names the attempt that the claim drew, so a worker that lost its lease writes nothing.
Every transaction locks the job's row before its parts' rows, so none can deadlock with another.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, String, bindparam, case, func, insert, select, update

from rotome.errors import RotomeError
from rotome.store import blobs, jobs, models
from rotome.store.database import Database
from rotome.store.tables import Now, parts, result_blocks
from rotome.store.tables import jobs as job_table

Claim = Row[Any]


@dataclass
class Output:
    blocks: list[dict[str, Any]] = field(default_factory=list)
    """Result rows, from `results.blocks`."""
    blobs: dict[str, bytes] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    """Added to the job's summary."""
    model: models.NewModel | None = None


@dataclass
class Change:
    """What others should be told, once it is committed."""

    ended: bool = False
    queued: int = 0
    """How many parts became ready."""


_LEASE = Now() + bindparam("lease", type_=parts.c.lease_until.type)
_HELD = (parts.c.id == bindparam("part")) & (parts.c.attempt == bindparam("held"))
_OF_JOB = parts.c.job_id == bindparam("job")
_JOB = jobs.ONE_UNFINISHED
_IDENTITY = (parts.c.id, parts.c.job_id, parts.c.attempt, parts.c.since)
_NEXT = (
    select(parts.c.id)
    .where(
        parts.c.status == "queued",
        parts.c.rank <= bindparam("max_rank"),
        parts.c.needs.in_(bindparam("offered", expanding=True)),
        parts.c.job_id == func.coalesce(bindparam("only", type_=String), parts.c.job_id),
    )
    .order_by(parts.c.rank, parts.c.id)
    .limit(1)
    .with_for_update(skip_locked=True)
    .correlate(None)
)
_CLAIM = (
    update(parts)
    .where(parts.c.id == _NEXT.scalar_subquery(), parts.c.status == "queued")
    .values(status="running", since=Now(), lease_until=_LEASE)
    .returning(*_IDENTITY, parts.c.rank, parts.c.needs, parts.c.step, parts.c.options, parts.c.data)
)
_LOCK_JOB = (
    update(job_table)
    .where(_JOB)
    .values(status="running", started_at=func.coalesce(job_table.c.started_at, bindparam("began")))
    .returning(job_table.c.owner, job_table.c.total)
)
_RENEW = update(parts).where(_HELD).values(lease_until=_LEASE)
_MARK_DONE = (
    update(parts)
    .where(_HELD)
    .values(status="done", progress=1, attempt=None, data=b"")
    .returning(parts.c.stage, parts.c.share)
)
_DONE = select(func.sum(parts.c.share * parts.c.progress)).where(_OF_JOB).scalar_subquery()
_SHOW_PROGRESS = (
    update(job_table)
    .where(_JOB, job_table.c.progress < _DONE)
    .values(progress=case((_DONE < 0.999, _DONE), else_=0.999))
)
_STAGE_LEFT = select(func.min(parts.c.stage)).where(_OF_JOB, parts.c.status != "done")
_INSERT_BLOCKS = insert(result_blocks)


def claim(
    database: Database,
    worker: str,
    offered: Collection[str],
    lease: float,
    *,
    quick_only: bool,
    job_id: str | None = None,
) -> Claim | None:
    """Take the first part in line whose needs are among those `offered`, of `job_id` if given."""
    values = {
        "worker": worker,
        "attempt": jobs.new_id(),
        "offered": list(offered),
        "lease": lease,
        "only": job_id,
        "max_rank": jobs.QUICK if quick_only else 2**31 - 1,
    }
    return database.row(_CLAIM, values)


def _held(part: Claim) -> dict[str, Any]:
    return {"part": part.id, "held": part.attempt}


def _lock_job(connection: Connection, part: Claim) -> Row[Any] | None:
    return connection.execute(_LOCK_JOB, {"job": part.job_id, "began": part.since}).first()


def renew(database: Database, part: Claim, progress: float, lease: float) -> bool:
    """Extend the lease. False if the job has ended or the part has passed to another worker."""
    with database.write() as connection:
        values = {**_held(part), "progress": progress, "lease": lease}
        if not (_lock_job(connection, part) and connection.execute(_RENEW, values).rowcount):
            return False
        connection.execute(_SHOW_PROGRESS, {"job": part.job_id})
        return True


def finish(database: Database, part: Claim, output: Output) -> Change:
    """Store a part's output, and start the next stage or end the job if it was the last."""
    with database.write() as connection:
        job = _lock_job(connection, part)
        done = job and connection.execute(_MARK_DONE, _held(part)).first()
        if not (job and done):
            return Change()
        of_job = {"job": part.job_id}
        values = _store(connection, part.job_id, job, output)
        stage = None if done.share == 1 else connection.scalar(_STAGE_LEFT, of_job)
        if stage is None:
            return Change(jobs.end(connection, part.job_id, "succeeded", progress=1, **values))
        connection.execute(update(job_table).where(_JOB), of_job | values)
        connection.execute(_SHOW_PROGRESS, of_job)
        if stage == done.stage:
            return Change()
        start = update(parts).where(_OF_JOB, parts.c.stage == stage)
        ready = connection.execute(start.values(status="queued", since=Now()), of_job)
        return Change(queued=ready.rowcount)


def _store(connection: Connection, job_id: str, job: Row[Any], output: Output) -> dict[str, Any]:
    """Write the output's own rows, and return what it changes in the job's."""
    values = {"total": max([job.total, *(block["end_row"] for block in output.blocks)])}
    if output.blocks:
        connection.execute(_INSERT_BLOCKS, [{"job_id": job_id, **b} for b in output.blocks])
    blobs.write(connection, job_id, output.blobs)
    if output.summary:
        summary = connection.execute(select(job_table.c.summary).where(_JOB), {"job": job_id})
        values["summary"] = summary.scalar_one() | output.summary
    if output.model:
        values["model_checksum"] = models.write(connection, job.owner, output.model)
    return values


def fail(database: Database, part: Claim, error: RotomeError) -> Change:
    with database.write() as connection:
        if _lock_job(connection, part) and connection.scalar(
            select(parts.c.id).where(_HELD), _held(part)
        ):
            return Change(jobs.end(connection, part.job_id, "failed", error=error.problem()))
        return Change()


def hand_back(
    database: Database, part: Claim, max_attempts: int, crash: RotomeError | None = None
) -> Change:
    """Queue a part again. A `crash` counts against it, and the last one allowed fails its job."""
    requeue = (
        update(parts)
        .where(_HELD)
        .values(status="queued", attempt=None, progress=0, since=Now())
        .values(crashes=parts.c.crashes + int(crash is not None))
        .returning(parts.c.crashes)
    )
    with database.write() as connection:
        queued = _lock_job(connection, part) and connection.execute(requeue, _held(part)).first()
        if not queued:
            return Change()
        if crash is None or queued.crashes < max_attempts:
            return Change(queued=1)
        problem = crash.problem() | {"detail": f"Tried {max_attempts} times. {crash.detail}"}
        return Change(jobs.end(connection, part.job_id, "failed", error=problem))


def running(database: Database) -> Sequence[Claim]:
    """Every claim that is held, with its `worker` and whether its lease has `expired`."""
    expired = (parts.c.lease_until < Now()).label("expired")
    return database.rows(
        select(*_IDENTITY, parts.c.worker, expired).where(parts.c.status == "running")
    )


def queued(database: Database) -> Sequence[Row[Any]]:
    """For each thing that queued parts `needs`: their `depth`, and the `age` of the oldest."""
    age = (Now() - func.min(parts.c.since)).label("age")
    return database.rows(
        select(parts.c.needs, func.count().label("depth"), age)
        .where(parts.c.status == "queued")
        .group_by(parts.c.needs)
    )


def fail_needing(database: Database, needs: str, error: RotomeError) -> list[str]:
    """Fail the jobs that wait for something that no worker has, and return their ids."""
    waiting = select(parts.c.job_id).where(parts.c.status == "queued", parts.c.needs == needs)
    job_ids = [row.job_id for row in database.rows(waiting.distinct())]
    for job_id in job_ids:
        with database.write() as connection:
            jobs.end(connection, job_id, "failed", error=error.problem())
    return job_ids
