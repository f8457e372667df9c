"""An accepted job ends exactly once, with its whole result or a stated cause."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import select

from rotome.store import queue, tables
from tests.app import made_up
from tests.sites import WAIT, eventually
from worker.distributed import Distributed

seeds = count(100)


@pytest.fixture(scope="module")
def shaky(make_site):
    with make_site(lease_seconds=3, max_attempts=3) as running:
        yield running


@pytest.fixture
def brokered(shaky):
    if not shaky.redis:
        pytest.skip("there is no broker or database server in the embedded set-up")
    return shaky


def at_work(site, job_id, besides=None):
    """A part of the job that a worker holds, and that worker's process id."""
    database = site.database()

    def held():
        parts = (p for p in queue.running(database) if p.job_id == job_id and p.attempt != besides)
        return next(parts, None)

    part = eventually(held)
    return part, int(part.worker.rpartition("/")[2])


@pytest.fixture
def surviving(shaky, site):
    """Around a fault: a job is under way before it, and afterwards gives a calm run's result."""

    @contextmanager
    def around():
        request = made_up.long_job(next(seeds), count=40)
        job_id = shaky.submit("/predict", json=request)
        yield job_id, *at_work(shaky, job_id)
        job = eventually(
            lambda: shaky.ended(job_id).get("result") or shaky.job(job_id).get("error")
        )
        assert job == site.result("/predict", json=request)

    return around


def crashes(site, job_id):
    of_job = select(tables.parts.c.crashes).where(tables.parts.c.job_id == job_id)
    return [row.crashes for row in site.database().rows(of_job)]


def test_a_killed_worker_loses_only_its_part(surviving):
    with surviving() as (_, _, pid):
        os.kill(pid, signal.SIGKILL)


def test_a_killed_server_loses_nothing_and_costs_the_job_no_attempt(shaky, surviving):
    with surviving() as (job_id, _, _):
        shaky.server.kill()
        shaky.server.start()
        assert not any(crashes(shaky, job_id))


def test_workers_do_not_outlive_their_killed_server(shaky, surviving):
    with surviving():
        children = shaky.server.children()
        shaky.server.process.kill()
        eventually(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 30)
        shaky.server.start()


def test_sigterm_hands_parts_back(shaky, surviving):
    daemon = shaky.worker or shaky.server
    with surviving() as (job_id, _, _):
        assert daemon.stop() in (0, -signal.SIGTERM)
        assert not queue.running(shaky.database())
        assert not any(crashes(shaky, job_id))
        daemon.start()


def test_a_worker_that_wakes_after_its_lease_has_passed_on_writes_nothing(shaky, surviving):
    with surviving() as (job_id, part, pid):
        # Holding the write lock ensures that the worker is not paused while it holds it.
        with shaky.database().write() as connection:
            connection.execute(select(tables.jobs.c.id).with_for_update())
            os.kill(pid, signal.SIGSTOP)
        try:
            eventually(
                lambda: part.attempt not in {p.attempt for p in queue.running(shaky.database())}
            )
            finished = shaky.ended(job_id)
        finally:
            os.kill(pid, signal.SIGCONT)
    assert shaky.ended(job_id) == finished


def test_a_job_that_kills_its_worker_every_time_fails_with_the_cause(shaky):
    long, short = made_up.proteins(1, 30_000, next(seeds))["P0"], made_up.proteins(1)["P0"]
    job_id = shaky.submit("/features", json={"proteins": {"long": long}})
    attempt = None
    for _ in range(3):
        part, pid = at_work(shaky, job_id, besides=attempt)
        os.kill(pid, signal.SIGKILL)
        attempt = part.attempt
    job = shaky.ended(job_id)
    assert job["status"] == "failed"
    assert "Tried 3 times" in job["error"]["detail"]
    assert shaky.result("/features", json={"proteins": {"short": short}})["total"] == 1


def test_messages_delivered_twice_do_no_harm(brokered, surviving):
    with surviving() as (job_id, _, _):
        Distributed(brokered.redis.url, brokered.database()).wake(20)
    done = [line for line in brokered.logs().splitlines() if job_id in line and '"done"' in line]
    assert sum("pairs.score" in line for line in done) == 1


def test_a_job_submitted_while_redis_is_down_runs_when_it_is_back(brokered):
    brokered.redis.kill()
    try:
        job_id = brokered.submit("/predict", json=made_up.one_pair())
        assert "broker" in brokered.client.get("/ready").json()["detail"]
    finally:
        brokered.redis.start()
    assert brokered.ended(job_id)["status"] == "succeeded"


def test_redis_may_restart_in_mid_job(brokered, surviving):
    with surviving():
        brokered.redis.kill()
        brokered.redis.start()


def test_a_job_whose_message_was_flushed_still_runs(brokered):
    brokered.worker.stop()
    job_id = brokered.submit("/predict", json=made_up.one_pair())
    brokered.redis.client.flushall()
    brokered.worker.start()
    assert brokered.ended(job_id)["status"] == "succeeded"
    brokered.redis.client.flushall()
    assert brokered.result("/predict", json=made_up.one_pair())["total"] == 1


def test_postgresql_may_restart_in_mid_job(brokered, surviving):
    with surviving():
        brokered.postgres.stop()
        try:
            assert "not answering" in brokered.refused("/predict", 503, json=made_up.one_pair())
        finally:
            brokered.postgres.start()


def test_two_servers_may_migrate_at_once(make_site):
    site = make_site(workers=1)
    _, other = site.new_server()
    with site:
        job_id = site.submit("/predict", json=made_up.one_pair())
        assert other.get(f"/jobs/{job_id}", headers=WAIT).json()["status"] == "succeeded"


@pytest.fixture
def small_disk():
    folder = Path(tempfile.mkdtemp(prefix="rotome-disk-"))
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m,mode=777", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        folder.rmdir()
        pytest.skip("filling a disk needs the right to mount a small one")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
    folder.rmdir()


def test_a_full_disk_refuses_new_jobs_and_loses_no_accepted_one(make_site, small_disk):
    site = make_site(workers=1)
    if site.postgres:
        space, name = small_disk / "space", site.env["ROTOME_DATABASE_URL"].rpartition("/")[2]
        space.mkdir()
        shutil.chown(space, site.postgres.folder.owner())
        site.postgres.run(f"CREATE TABLESPACE {name} LOCATION '{space}'")
        site.postgres.run(f"ALTER DATABASE {name} SET TABLESPACE {name}")
    else:
        site.env["ROTOME_DATA_DIR"] = str(small_disk)
    filler = small_disk / "filler"
    with site:
        job_id = site.submit("/predict", json=made_up.long_job(next(seeds), count=200))
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(40 * 1024**2))
        assert "disk is full" in site.refused("/predict", 503, json=made_up.long_job(0, 2000))
        eventually(lambda: "disk is full" in site.logs())
        filler.unlink()
        assert site.ended(job_id)["result"]["total"] == 1000
    if site.postgres:
        site.postgres.run(f"DROP DATABASE {name} WITH (FORCE)")
        site.postgres.run(f"DROP TABLESPACE {name}")
