"""The store's contract, on SQLite and PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select, text, update

from rotome.errors import NotFoundError, RotomeError
from rotome.store import blobs, features, jobs, queue, results, tables
from rotome.store.database import Database
from rotome.store.jobs import Part, Plan

CRASH = RotomeError("It crashed.")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request, tmp_path_factory):
    if request.param == "sqlite":
        opened = Database(tmp_path_factory.mktemp("store") / "odd ?%name.sqlite")
    else:
        opened = Database(request.getfixturevalue("postgres").new_database())
    opened.migrate()
    return opened


def submit(database, *sizes, needs="", seconds=5):
    """The only job in the database. Its parts are numbered through all its stages."""
    with database.write() as connection:
        connection.execute(tables.jobs.delete())
    return add(database, *sizes, needs=needs, seconds=seconds)


def add(database, *sizes, needs="", seconds=5):
    numbers = iter(range(sum(sizes)))
    stages = [
        [
            Part("step", seconds, {"n": next(numbers), "stage": stage}, needs=needs)
            for _ in range(size)
        ]
        for stage, size in enumerate(sizes)
    ]
    plan = Plan("predict", stages, {"input": b"x"})
    return jobs.submit(database, jobs.new_id(), "owner", plan, max_unfinished=10).id


def claim(database, offered=("",), quick_only=False):
    return queue.claim(database, "node/1", offered, 30, quick_only=quick_only)


def finish(database, part):
    number = part.options["n"]
    return queue.finish(
        database, part, queue.Output(results.blocks(pl.DataFrame({"n": [number]}), number))
    )


def rows(database, job_id):
    total = jobs.get(database, "owner", job_id).total
    return pl.concat(results.read(database, job_id, 0, total))["n"].to_list()


def count(database, table):
    return database.row(select(func.count()).select_from(table))[0]


def test_the_migrations_build_the_schema_of_the_tables(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(tmp_path):
    database = Database(tmp_path / "newer.sqlite")
    database.migrate()
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RotomeError, match="newer Rotome"):
        database.migrate()


@given(
    sizes=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    events=st.lists(st.tuples(st.sampled_from(["claim", "finish", "lose"]), st.integers(0, 99))),
)
def test_in_any_order_of_events_each_part_counts_once(database, sizes, events):
    job_id = submit(database, *sizes)
    claims, endings = [], 0
    for event, pick in events:
        if event == "claim" and (part := claim(database)):
            claims.append(part)
        elif event == "finish" and claims:
            endings += finish(database, claims[pick % len(claims)]).ended
        elif event == "lose" and claims:
            queue.hand_back(database, claims[pick % len(claims)], 10**6, CRASH)
    endings += sum(finish(database, part).ended for part in claims)
    while part := claim(database):
        claims.append(part)
        endings += finish(database, part).ended
    assert endings == 1
    assert rows(database, job_id) == list(range(sum(sizes)))
    stages = [part.options["stage"] for part in claims]
    assert stages == sorted(stages)
    assert count(database, tables.parts) == count(database, tables.blobs) == 0


def test_racing_workers_share_the_parts(database):
    job_id = submit(database, 60)

    def drain(_):
        done = []
        while part := claim(database):
            finish(database, part)
            done.append(part.id)
        return done

    with ThreadPoolExecutor(4) as pool:
        taken = [part for own in pool.map(drain, range(4)) for part in own]
    assert len(taken) == len(set(taken)) == 60
    assert rows(database, job_id) == list(range(60))


def test_quick_jobs_go_first_and_long_ones_take_turns(database):
    first, second = submit(database, 3), add(database, 3)
    assert claim(database, quick_only=True) is None
    quick = add(database, 1, seconds=0.1)
    assert [claim(database).job_id for _ in range(5)] == [quick, first, second, first, second]


def test_a_part_goes_only_to_a_worker_with_its_source(database):
    submit(database, 1, needs="search:1")
    assert claim(database, ["", "search:2"]) is None
    assert claim(database, ["", "search:1"])


def test_a_cancelled_job_keeps_no_data_and_takes_no_more(database):
    job_id = submit(database, 2)
    first, second = claim(database), claim(database)
    finish(database, first)
    assert jobs.get(database, "owner", job_id).progress == 0.5
    jobs.cancel(database, job_id)
    assert not queue.renew(database, second, 0.5, 30)
    assert not finish(database, second).ended
    assert jobs.get(database, "owner", job_id).status == "cancelled"
    assert count(database, tables.result_blocks) == count(database, tables.blobs) == 0


def test_a_blob_of_many_chunks_comes_back_whole(database):
    job_id, data = submit(database, 1), bytes(range(251)) * 70_000
    with database.write() as connection:
        blobs.write(connection, job_id, {"large": data, "empty": b""})
    assert [blobs.read(database, job_id, name) for name in ("large", "empty")] == [data, b""]


def test_retention_removes_only_jobs_that_ended_long_enough_ago(database):
    old, recent, unfinished = submit(database, 1), add(database, 1), add(database, 1)
    for job_id in (old, recent):
        jobs.cancel(database, job_id)
    with database.write() as connection:
        connection.execute(update(tables.jobs).where(tables.jobs.c.id == old).values(finished_at=1))
    jobs.remove_older_than(database, 3600)
    assert [job.id for job in jobs.latest(database, "owner", 2**60, 10)] == [unfinished, recent]
    with pytest.raises(NotFoundError):
        jobs.get(database, "owner", old)


def test_the_feature_cache_drops_what_was_used_longest_ago(database):
    cache, keys = features.SqlCache(database, Counter(), "profile"), ["a", "b", "c"]
    cache.put(dict.fromkeys(keys, b"12345"))
    with database.write() as connection:
        for age, key in enumerate(keys):
            entry = update(tables.features).where(tables.features.c.key == key)
            connection.execute(entry.values(used_at=age))
    assert cache.get(["a"]) == {"a": b"12345"}
    features.evict(database, 2**40)
    assert features.held(database, keys) == set(keys)
    features.evict(database, 10)
    assert features.held(database, keys) == {"a", "c"}
