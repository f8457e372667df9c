import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.expression.inputs import match_genes, read_samples, samples_from_records
from rotome.expression.inputs.genes import number_repeats
from rotome.formats.upload import Upload


@pytest.mark.parametrize(
    ("wanted", "present", "positions"),
    [
        (["B", "A", "C"], ["A", "B"], [1, 0, -1]),
        (["TP53"], ["Tp53"], [0]),
        (["TP53"], ["Tp53", "tp53"], [-1]),
        (["Dl", "dl"], ["dl"], [-1, 0]),
        (["Dl", "dl"], ["DL"], [-1, -1]),
        (["ENSG00000141510"], ["ENSG00000141510.17"], [0]),
        (["ENSG00000141510.16"], ["ENSG00000141510"], [0]),
        (["ENSG00000141510"], ["ENSG00000141510.16", "ENSG00000141510.17"], [-1]),
        (["AC010.1", "H559.2"], ["AC010.2", "H559"], [-1, -1]),
        (["1007_s_at", "HLA-A"], ["HLA.A", "X1007_s_at"], [1, 0]),
        (
            ["SEPT2", "MARCH5", "DEC1", "OCT4"],
            ["2-Sep", "Mar-05", "01-Dec", "4. Oct"],
            [0, 1, 2, 3],
        ),
        (["SEPT2", "SEP2"], ["2-Sep"], [-1, -1]),
        (["MARCH1"], ["1-Mar"], [-1]),
        ([], ["A"], []),
        (["A"], [], [-1]),
    ],
)
def test_respelled_ids_match_only_when_that_is_unambiguous(wanted, present, positions):
    assert match_genes(wanted, present).tolist() == positions


IDS = st.lists(st.sampled_from(["A", "a", "A.2", "A-2", "A.3", "SEPT2", "2-Sep", "B"]))


@given(IDS.map(number_repeats), IDS.map(number_repeats))
def test_no_gene_of_the_file_stands_for_two_of_the_model(wanted, present):
    assert len(set(wanted)) == len(wanted)
    found = [at for at in match_genes(wanted, present) if at >= 0]
    assert len(set(found)) == len(found) >= len(set(wanted) & set(present))


def test_dates_are_reported_only_if_the_model_needs_them():
    upload = Upload("x.csv", b"gene,s\nTP53,1\n2-Sep,2\n1-Mar,3\n")
    assert read_samples(upload, ["TP53"]).notes == []
    [note] = read_samples(upload, ["TP53", "SEPT2", "MARCH1"]).notes
    assert "MARCH1 into 1-Mar (not used" in note
    assert "SEPT2 into 2-Sep (recognised)" in note


def test_json_samples_are_joined_by_gene():
    samples = samples_from_records(
        [
            {"id": "a", "values": {"g1": 1, "g2": None}, "label": "X", "patient": 7},
            {"id": None, "values": {"g3": 3.5, "g1": -2}, "label": 1},
        ]
    )
    assert (samples.ids, samples.genes) == (["a", "sample_2"], ["g1", "g2", "g3"])
    assert (samples.labels, samples.annotations) == (["X", "1"], {"patient": ["7", ""]})
    np.testing.assert_array_equal(samples.values, [[1, np.nan, np.nan], [-2, np.nan, 3.5]])


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "no samples"),
        ([{"id": "a"}], r'samples\[0\] needs "values"'),
        ([{"values": {}}], "no genes"),
        ([{"id": "a", "values": {"g": 1}}] * 2, 'more than one sample is named "a"'),
        *[([{"values": {"f": 1, "g": bad}}], r'gene "g"') for bad in ("high", 1e39, [1], 10**400)],
        ([{"values": {f"g{at}": 1}} for at in range(4000)], "too many different genes"),
    ],
    ids=range(9),
)
def test_bad_json_samples_are_refused(records, cause):
    with pytest.raises(InputError, match=cause):
        samples_from_records(records)
