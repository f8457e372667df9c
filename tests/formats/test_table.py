import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError, TooLargeError
from rotome.formats import table as table_module
from rotome.formats.table import read_table
from rotome.formats.upload import Upload

ROWS = [["id", "name"], ["a", "Müller"], ["b", "17 µm"]]
CLEAN = "id,name\na,Müller\nb,17 µm\n"


def rows(data):
    table = read_table(Upload("t.csv", data.encode() if isinstance(data, str) else data))
    return [table.row(row) for row in range(len(table))]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", '\n\n \n,\n"",""\n'),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.rstrip(),
        "sep=|\n" + CLEAN.replace(",", "|"),
        f"```csv\n{CLEAN}```\n",
        '"id","name"\n"a", "Müller"\n"b","17 µm"\n',
        'id   name\n a  Müller\n b  "17 µm"\n',
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert rows(saved) == ROWS


def test_quotes_guard_separators_quotes_and_line_breaks():
    text = 'a,b,c\n"x, y","say ""hi""",1\n"two\nlines",5" end,2\nlast,row,3\n'
    assert rows(text)[1:] == [
        ["x, y", 'say "hi"', "1"],
        ["two lines", '5" end', "2"],
        ["last", "row", "3"],
    ]


def test_rows_keep_the_line_numbers_of_the_file():
    table = read_table(Upload("t.csv", b'a,b\n\n"x\ny",1\nz,2\n'))
    assert [table.where(row) for row in range(3)] == [f"t.csv line {n}" for n in (1, 3, 5)]


def test_a_quote_that_never_closes_is_refused_with_its_line():
    with pytest.raises(InputError, match="line 2: a quote is opened"):
        rows('a,b\n"x,1\ny,2\n')


@given(
    st.lists(st.lists(st.text("ab1 ,;\"'.é", max_size=5), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_agree_with_the_csv_module(cells, separator, quoting):
    written = [["id", *row, "end"] for row in [["x", "y"], *cells]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(written)
    assert rows(text.getvalue()) == [[cell.strip() for cell in row] for row in written]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\n ,,\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:-12], "damaged or cut short"),
        (gzip.compress(gzip.compress(b"a,b", mtime=0), mtime=0), "gzipped twice"),
    ],
)
def test_a_file_with_no_table_is_refused_by_name(data, cause):
    with pytest.raises(InputError, match=f"^t.csv.*{cause}"):
        rows(data)


def test_a_gzip_bomb_is_refused_before_it_is_unpacked():
    member = gzip.compress(b"\n" * 2**24)
    with pytest.raises(TooLargeError, match="unpacks to over"):
        rows(member * 100)


def test_a_dense_gzip_file_within_the_limit_is_read_whole():
    content = b"gene,0,0,0,0\n" * 500_000
    assert Upload("t.gz", gzip.compress(content)).unpacked() == content


def test_too_many_lines_or_cells_are_refused(monkeypatch):
    monkeypatch.setattr(table_module, "MAX_COLUMNS", 5)
    with pytest.raises(TooLargeError, match="line 1 has over 5 cells"):
        rows("1,2,3,4,5,6\n")
    monkeypatch.setattr(table_module, "MAX_LINES", 5)
    with pytest.raises(TooLargeError, match="over 5 lines"):
        rows("a,b\n" * 6)


def test_the_first_column_is_cut_at_its_separator_whatever_its_letters():
    table = read_table(Upload("t.csv", "id,x\nÅÄÖåäöéü,1\né,2345678\n".encode()))
    assert table.columns([0])[0].to_list() == ["id", "ÅÄÖåäöéü", "é"]
