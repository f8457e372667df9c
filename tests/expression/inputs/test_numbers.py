from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.expression.inputs.kinds import MISSING, MISWRITTEN, TEXT
from rotome.expression.inputs.numbers import _convert, read_numbers
from rotome.formats.table import read_table
from rotome.formats.upload import Upload


def parse(text):
    table = read_table(Upload("t", text.encode()))
    values, kinds = read_numbers(table, table.width(0))
    return SimpleNamespace(values=values, kinds=kinds, texts=table.columns([0]))


@pytest.mark.parametrize(
    "row",
    [
        "g,1234.5,-0.25,7",
        "g, 1234.5, \u22120.25, +7",
        "g,1.2345E+03,-.25,7.",
        'g,"1,234.5",-0.25,7',
        "g;1234,5;-0,25;7",
        "g;1.234,5;-0,25;7",
        "g;1\xa0234,5;-2,5e-1;7",
        "g\t1234,5\t-0,25\t7",
        'g,"1234,5","-0,25",7',
    ],
)
def test_numbers_read_the_same_in_every_spelling_with_one_reading(row):
    assert parse(row).values[0, 1:].tolist() == [1234.5, -0.25, 7]


@pytest.mark.parametrize("word", ["", "NA", "NaN", "nan", "?", "#VALUE!", "n/a", "null", " NA "])
def test_missing_values_have_many_spellings(word):
    found = parse(f"g,{word},1")
    assert found.kinds[0, 1] == MISSING
    assert np.isnan(found.values[0, 1])


@pytest.mark.parametrize(
    "text",
    ["g\t1,234\t56", "g\t1,5\t2.5\t3.5", "g;1.5;2,5;3,5", "g,-Inf,1", "g,1e39,1", "g,(5),1"],
)
def test_a_number_with_no_single_finite_reading_is_never_guessed(text):
    found = parse(text)
    assert found.kinds[0, 1] == MISWRITTEN
    assert np.isnan(found.values[0, 1])


def test_points_that_may_separate_thousands_are_refused():
    counts = "a;1.418;94\nb;2.130;655\nc;1.395;176\n"
    with pytest.raises(InputError, match=r'line 1: "1\.418".*thousands'):
        parse(counts)
    assert parse(counts + "d;0.5;3\n").values[0, 1] == np.float32(1.418)


def test_thousands_points_are_noticed_among_mostly_low_counts():
    rows = ["0,3"] * 1000
    rows[5:9] = "1.418,0", "2.030,7", "12.500,1", "873,0"
    with pytest.raises(InputError, match="may separate thousands"):
        parse("\n".join(f"g{at},{row}" for at, row in enumerate(rows)))


def test_ids_keep_their_spelling_beside_decimal_commas():
    found = parse('007;1,5\nA.1;2,5\n"x;y";3,5\n')
    assert found.texts[0].to_list() == ["007", "A.1", "x;y"]
    assert found.kinds[1, 0] == TEXT


@pytest.mark.parametrize(("row", "cause"), [("b,1", "cut short"), ("b,1,5,2", "needs quotes")])
def test_a_row_of_another_length_is_refused(row, cause):
    with pytest.raises(InputError, match=f"line 2 has . cells, where 3 are expected.*{cause}"):
        parse(f"a,1,2\n{row}\nc,1,2\n")


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_values_agree_with_python(values):
    assert parse("g," + ",".join(map(repr, values))).values[0, 1:].tolist() == values


def test_rows_stay_in_order_across_blocks():
    values = np.arange(300_000).reshape(-1, 3)
    found = parse("\n".join(f"g{a},{a},{b},{c}" for a, b, c in values.tolist()))
    assert (found.values[:, 1:] == values).all()
    assert found.texts[0][-1] == "g299997"


CELLS = st.one_of(
    st.from_regex(r"-?[0-9]{0,8}\.?[0-9]{0,4}", fullmatch=True),
    st.text("0.-/:é", max_size=8),
    st.text("00012789..-+eE naNAif", max_size=8),
    st.from_regex(r"-?[0-9]{0,22}(\.0{0,25}[0-9]{0,22})?([eE][-+]?[0-9]{1,3})?", fullmatch=True),
)


@given(st.lists(CELLS, min_size=20, max_size=20))
def test_the_kernel_agrees_with_the_general_conversion(cells):
    found = parse(",".join(["g", "0.5", *cells, "1"]))
    values, kinds = _convert(pl.Series(cells))
    np.testing.assert_array_equal(found.values[0, 2:-1], values)
    assert found.kinds[0, 2:-1].tolist() == kinds.tolist()
