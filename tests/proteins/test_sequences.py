import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.proteins.sequences import MAX_LENGTH, clean

SEQUENCE = "MEEPQSDPSVEPPLSQETFSDLWKLLPENN"


@pytest.mark.parametrize(
    "pasted",
    [
        SEQUENCE.lower(),
        SEQUENCE + "*",
        SEQUENCE + "\n*\n",
        f" {SEQUENCE[:10]}\xa0{SEQUENCE[10:20]}\r\n{SEQUENCE[20:]}\r\n",
        f"        1 {SEQUENCE[:10]} {SEQUENCE[10:20]}\n       21 {SEQUENCE[20:]}".lower(),
        f"{SEQUENCE[:20]}    20\n{SEQUENCE[20:]}    30",
        f"1{SEQUENCE[:20]}\n21{SEQUENCE[20:]}",
    ],
)
def test_a_pasted_sequence_cleans_to_the_plain_one(pasted):
    assert clean(pasted) == (SEQUENCE, [])


@pytest.mark.parametrize(
    "sequence",
    [SEQUENCE + "BJOUXZ", "GA" * 15, "A" * 20, "AATAATPATAAT" * 3, SEQUENCE * 1145],
    ids=len,
)
def test_unusual_proteins_are_kept_whole(sequence):
    assert clean(sequence) == (sequence, [])


def test_gaps_are_removed_with_a_note():
    assert clean(f"--{SEQUENCE[:5]}.{SEQUENCE[5:]}*-") == (SEQUENCE, ["Removed 4 alignment gaps."])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SEQUENCE}*{SEQUENCE}", r'a stop \("\*"\) at position 31'),
        (f"{SEQUENCE}ß", "no residue, at position 31"),
        (f"{SEQUENCE}4{SEQUENCE}", '"4", which is no residue'),
        (f"{SEQUENCE}\n>two\n{SEQUENCE}", "second header"),
        ("ATGGAGGAGCCGCAGTCAGATCCTAGC", "nucleotides"),
        ("auggaggagccgcagucagauccuagcnnnr", "nucleotides"),
        ("MAPT", '"MAPT" where a sequence belongs.*at least 10 residues'),
        ("TP53", '"TP53" where a sequence belongs.*at least 10 residues'),
        ("ENSP00000269305", "where a sequence belongs"),
        ("ALBUMIN_HUMAN", "where a sequence belongs"),
        ("M", "at least 10 residues"),
        ("", "has no sequence"),
        pytest.param("ME" * MAX_LENGTH, "the limit is 100,000", id="long"),
    ],
)
def test_what_is_no_protein_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        clean(text)


@given(st.text("MEPLkw*-. 1\n", min_size=10))
def test_cleaning_twice_changes_nothing_more(text):
    try:
        sequence, _ = clean(text)
    except InputError:
        return
    assert clean(sequence) == (sequence, [])
