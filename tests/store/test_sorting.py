import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.store import jobs, queue, results, sorting
from rotome.store.database import Database

chance = random.Random(0)
ROWS = [
    {
        "at": at,
        "name": chance.choice(["abl1", "ABL2", "Myc", "myc", "TP53", None]),
        "score": chance.choice([0.1, 0.5, chance.random(), None]),
        "shares": {"^A.*$": chance.random(), "B": 0.5} if at % 7 else None,
        "notes": ["a note"],
    }
    for at in range(200)
]
KEYS = {
    "name": lambda row: row["name"] and row["name"].lower(),
    "score": lambda row: row["score"],
    "shares.^A.*$": lambda row: row["shares"] and row["shares"]["^A.*$"],
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    opened = Database(tmp_path_factory.mktemp("sorting") / "rotome.sqlite")
    opened.migrate()
    return opened


def stored(database, frame):
    """The id of a job with these rows, in blocks of 13 so that there are many."""
    plan = jobs.Plan("predict", [[jobs.Part("step", 1, {})]])
    job = jobs.submit(database, jobs.new_id(), "owner", plan, max_unfinished=10)
    starts = range(0, len(frame) or 1, 13)
    blocks = [block for at in starts for block in results.blocks(frame.slice(at, 13), at)]
    queue.finish(
        database, queue.claim(database, "node/1", ("",), 30, quick_only=False), queue.Output(blocks)
    )
    return job.id


@pytest.fixture(scope="module")
def job(database):
    return stored(database, pl.DataFrame(ROWS))


@given(st.sampled_from(list(KEYS)), st.booleans(), st.integers(0, 210), st.integers(1, 60))
def test_a_page_is_that_of_the_whole_result_sorted_at_once(
    database, job, column, descending, start, rows
):
    key = KEYS[column]
    known = sorted((row for row in ROWS if key(row) is not None), key=key, reverse=descending)
    whole = known + [row for row in ROWS if key(row) is None]
    page = sorting.page(
        database, job, 200, "-" * descending + column, start, min(start + rows, 200)
    )
    assert page.to_dicts() == whole[start : start + rows]


@pytest.mark.parametrize("column", ["notes", "shares", "nothing", "-", "*"])
def test_a_column_that_cannot_be_sorted_is_refused_with_those_that_can(database, job, column):
    with pytest.raises(InputError, match=r"name.*score.*shares\.B"):
        sorting.page(database, job, 200, column, 0, 10)


def test_an_empty_result_gives_an_empty_page(database):
    job = stored(database, pl.DataFrame(ROWS).clear())
    assert sorting.page(database, job, 0, "score", 0, 0).is_empty()


def test_a_page_past_the_depth_is_refused(database, job):
    with pytest.raises(InputError, match="Reverse the order"):
        sorting.page(database, job, 10**6, "score", sorting.MAX_DEPTH, sorting.MAX_DEPTH + 1)
