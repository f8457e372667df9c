import pytest

from rotome.errors import InputError
from rotome.formats.a3m import read_alignment
from rotome.formats.upload import Upload

A3M = ">q first\nMKVLA\n>a\nMRaaVL-\n>b\n-KI-A\n"


@pytest.mark.parametrize(
    "text",
    [
        A3M,
        A3M.replace("\n", "\r\n"),
        f"#5\t1\n{A3M}\0",
        f">ss_pred PSIPRED\nCCHHC\n>ss_conf\n98765\n>q_consensus\nxKvLA\n{A3M}",
        ">q first\nMK..\nVLA\n>a\nMRaa\nVL-\n>b\n-K..\nI-A\n",
        ">q first\nMK--VLA\n>a\nMRAAVL-\n>b\n-K--I-A\n",
    ],
    ids=["plain", "crlf", "colabfold", "hhsuite", "a2m", "aligned-fasta"],
)
def test_each_dialect_gives_the_querys_columns(text):
    alignment = read_alignment(Upload("q.a3m", text.encode()))
    assert (alignment.header, alignment.query) == ("q first", "MKVLA")
    assert [row.tobytes() for row in alignment.rows] == [b"MKVLA", b"MRVL-", b"-KI-A"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (A3M[:-3], 'line 5: "b" has 3 columns, and the query 5'),
        (A3M.replace("MKVLA", "MKvLA"), "is the query"),
        (A3M.replace("-KI", "?KI"), "no residue"),
        (f"#3,2\t1,1\n{A3M}", "complex"),
        (f"{A3M}\0{A3M}\0", "several alignments"),
        (">ss_pred\nCCH\n", "no sequence"),
    ],
)
def test_what_is_not_one_whole_alignment_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_alignment(Upload("q.a3m", text.encode()))
