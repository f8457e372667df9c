import csv
import io
import json

import polars as pl
import pytest

from rotome.formats.rows import write_rows

FRAME = pl.DataFrame(
    {
        "sample": ["=1+1", "-1", '<b>"x",\ty</b>', "@SUM(A1)"],
        "score": [-0.5, 1e-9, None, 2.0],
        "notes": [["One.", "Two."], [], ["=cmd"], None],
        "probabilities": [{"=A": 0.25, "B": 0.75}] * 3 + [None],
        "genes": [[{"gene": "TP53", "value": 1.5}], [], [], []],
        "profile": [[[1, -2], [3, 4]], [], [], []],
    }
)


def written(frames, format):
    text = b"".join(write_rows(frames, format)).decode()
    return list(csv.DictReader(io.StringIO(text), delimiter="," if format == "csv" else "\t"))


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_text_stays_text_and_numbers_stay_numbers(format):
    rows = written([FRAME], format)
    assert [row["sample"] for row in rows] == ["'=1+1", "-1", '<b>"x",\ty</b>', "'@SUM(A1)"]
    assert [row["score"] and float(row["score"]) for row in rows] == [-0.5, 1e-9, "", 2.0]
    assert [row["notes"] for row in rows] == ["One.; Two.", "", "'=cmd", ""]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_nested_values_are_json(format):
    rows = written([FRAME], format)
    for name in "probabilities", "genes", "profile":
        assert [json.loads(row[name] or "null") for row in rows] == FRAME[name].to_list()


def test_the_header_is_written_once_even_with_no_rows():
    assert len(written([FRAME.clear(), FRAME, FRAME], "csv")) == 8
    assert b"".join(write_rows([pl.DataFrame(schema=["a", "=b"])], "csv")) == b"a,'=b\n"


def test_rows_are_sent_before_the_next_frame_is_asked_for():
    def frames():
        yield FRAME
        raise AssertionError

    chunks = write_rows(frames(), "csv")
    assert b"TP53" in next(chunks) + next(chunks)


def test_parquet_keeps_every_value_and_type():
    data = b"".join(write_rows(iter([FRAME.clear(), FRAME, FRAME.reverse()]), "parquet"))
    assert pl.read_parquet(data).equals(pl.concat([FRAME, FRAME.reverse()]))
