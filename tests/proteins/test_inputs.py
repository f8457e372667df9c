import gzip

import polars as pl
import pytest

from rotome.errors import InputError
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs, read_proteins

ONE, TWO, THREE = "MEEPQSDPSVEPPLSQ", "MCNTNMSVPTDGAVTT", "MDLSALRVEEVQNVIN"
FASTA = f""">sp|P04637|P53_HUMAN Cellular tumor antigen p53 OS=Homo sapiens GN=TP53 PE=1
{ONE[:8]}
{ONE[8:]}
>P1 some text
{TWO}
>gi|1234|ref|NP_009225.1| breast cancer protein [gene=BRCA1]
{THREE}
"""


def upload(text, name="pairs.tsv"):
    return Upload(name, text.encode())


PROTEINS = upload(FASTA, "proteins.fasta")


def sequences(pairs):
    held = pairs.proteins.sequences
    return [(held[a], held[b]) for a, b in pairs.table.select("first", "second").rows()]


def frame(*rows):
    return pl.DataFrame(rows, schema=["a", "b", "label", "split"][: len(rows[0])], orient="row")


@pytest.mark.parametrize(
    "text",
    [
        FASTA.replace("\n", "\r\n"),
        FASTA.replace("\n", "\n\n"),
        f"\ufeff;a comment\n{FASTA}".strip(),
    ],
)
def test_a_fasta_file_reads_the_same_however_it_was_saved(text):
    proteins = read_proteins(upload(text))
    assert proteins.names == ["sp|P04637|P53_HUMAN", "P1", "gi|1234|ref|NP_009225.1|"]
    assert proteins.sequences == [ONE, TWO, THREE]


@pytest.mark.parametrize(
    ("name", "sequence"),
    [
        *[(name, ONE) for name in ("P04637", "P53_HUMAN", "TP53", "tp53", "uniprotkb:P04637")],
        *[(name, ONE) for name in ("sp|P04637|P53_HUMAN", "P04637.4")],
        *[(name, TWO) for name in ("P1", "P1 some text", "9606.P1")],
        *[(name, THREE) for name in ("NP_009225.1", "NP_009225", "refseq:NP_009225", "BRCA1")],
    ],
)
def test_a_protein_is_found_by_any_name_in_its_header(name, sequence):
    pairs = read_pairs(frame((name, "P1")), PROTEINS)
    assert sequences(pairs) == [(sequence, TWO)]
    assert pairs.table["a"].to_list() == [name]


@pytest.mark.parametrize("name", ["P04637-2", "NP_009225.2", "sp", "some", "Q9Y6K1"])
def test_another_isoform_version_or_word_is_not_found(name):
    with pytest.raises(
        InputError, match=f'line 2: protein "{name}" is not in proteins.fasta'
    ) as error:
        read_pairs(upload(f"P1\tTP53\nP1\t{name}\n"), PROTEINS)
    assert error.value.field == "pairs"


def test_a_name_that_fits_two_sequences_is_refused():
    fasta = FASTA + f">tr|K7PPA8|K7PPA8_HUMAN p53 GN=TP53\n{ONE}K\n"
    with pytest.raises(InputError, match=r'"TP53" is ambiguous.*P04637.*K7PPA8'):
        read_pairs(frame(("TP53", "P1")), upload(fasta))
    assert sequences(read_pairs(frame(("P04637", "P1")), upload(fasta))) == [(ONE, TWO)]


def test_a_name_does_not_pass_to_a_namesake_when_its_record_is_skipped():
    fasta = FASTA + f">tr|K7PPA8|K7PPA8_HUMAN p53 GN=TP53\n{ONE}*K\n"
    with pytest.raises(InputError, match="ambiguous"):
        read_pairs(frame(("TP53", "P1")), upload(fasta), on_invalid="skip")


def test_one_id_twice_is_accepted_only_with_the_same_sequence():
    assert len(read_proteins(upload(f"{FASTA}>P1 again\n{TWO.lower()}\n")).names) == 3
    clash = upload(f"{FASTA}>P1\n{ONE}\n", "p.fa")
    with pytest.raises(InputError, match=r'line 8: protein "P1" is also at p.fa line 4'):
        read_proteins(clash)
    assert "P1" not in read_proteins(clash, on_invalid="skip").names


@pytest.mark.parametrize(
    "text",
    [
        "TP53\tP1\nP1\tBRCA1\n",
        "TP53,P1\r\n\r\nP1,BRCA1",
        "TP53   P1\n  P1 BRCA1\n",
        "TP53\tP1\nP1 BRCA1\n",
        "TP53;P1;0,9\nP1;BRCA1;0,1\n",
        "TP53\tpp\tP1\nP1\tpp\tBRCA1\n",
        "protein_a\tprotein_b\tscore\nTP53\tP1\t0.9\nP1\tBRCA1\t0.1\n",
        "note,Prey,Bait\nseen twice,P1,TP53\n,BRCA1,P1\n",
        "kinase,substrate\nTP53,P1\nP1,BRCA1\n",
        "a b\nTP53 P1\nP1 BRCA1\n",
        '"","a","b"\n"1","TP53","P1"\n"2","P1","BRCA1"\n',
        '"a" "b"\n"1" "TP53" "P1"\n"2" "P1" "BRCA1"\n',
        "# my pairs\nTP53\tP1\n# and more\nP1\tBRCA1\n",
        "#node1\tnode2\nTP53\tP1\nP1\tBRCA1\n",
        "Table 2. Candidates,\nExported,2024-05-01\n\nProtein 1,Protein 2\nTP53,P1\nP1,BRCA1\n",
        "Candidates for the screen\nTP53\tP1\nP1\tBRCA1\n",
    ],
)
def test_a_pair_list_reads_the_same_however_it_was_laid_out(text):
    assert sequences(read_pairs(upload(text), PROTEINS)) == [(ONE, TWO), (TWO, THREE)]


def test_both_files_may_be_gzipped():
    packed = (Upload("x.gz", gzip.compress(text.encode())) for text in ("TP53 P1", FASTA))
    assert sequences(read_pairs(*packed)) == [(ONE, TWO)]


@pytest.mark.parametrize("names", [("A", "B"), ("p1", "p2"), ("protein1", "protein2"), ("1", "2")])
def test_proteins_named_like_headings_are_not_taken_for_a_header(names):
    proteins = dict(zip(names, (ONE, TWO), strict=True))
    assert sequences(read_pairs(upload("\t".join(names)), proteins)) == [(ONE, TWO)]
    headed = upload("a,b\n" + ",".join(names))
    assert sequences(read_pairs(headed, proteins)) == [(ONE, TWO)]


@pytest.mark.parametrize(
    "first", ["Q9Y6K1\tQ9Y6K2", "Q9Y6K1", "MAPT\tAPP", "mdm2\tmdm4", "Mapt\tApp"]
)
def test_a_first_row_of_unknown_ids_is_not_taken_for_a_header(first):
    with pytest.raises(InputError, match="line 1"):
        read_pairs(upload(f"{first}\nTP53\tP1\nP1\tP1\n"), PROTEINS)


def test_symbols_that_look_like_headings_are_a_pair():
    fasta = upload(f">x GN=ORF1\n{ONE}\n>y GN=ORF2\n{TWO}\n")
    assert sequences(read_pairs(upload("ORF1 ORF2"), fasta)) == [(ONE, TWO)]


def test_a_header_that_is_only_guessed_is_reported():
    pairs = read_pairs(upload("kinase,substrate\nTP53,P1\n"), PROTEINS)
    assert 'line 1 was read as a heading, not as a pair: "kinase substrate"' in pairs.notes[0]


def test_sequences_are_named_by_their_header_or_by_themselves():
    pairs = read_pairs(frame((f">p53 text\r\n{ONE}*", TWO.lower()), (TWO, TWO)), None)
    assert pairs.table.rows() == [("p53", TWO, 0, 1), (TWO, TWO, 1, 1)]
    assert pairs.proteins.sequences == [ONE, TWO]


def test_a_list_may_hold_sequences_with_or_without_names():
    assert sequences(read_pairs(upload(f"seqA,seqB\n{ONE},{TWO}\n"), None)) == [(ONE, TWO)]
    named = read_pairs(upload(f"id1,id2,seq1,seq2\nx,y,{ONE},{TWO}\n"), None)
    assert (named.table.rows(), sequences(named)) == ([("x", "y", 0, 1)], [(ONE, TWO)])


def test_a_name_where_a_sequence_belongs_is_refused_with_its_place():
    with pytest.raises(InputError, match=r'pairs\[1\].*"MAPT".*at least 10.*send "proteins"'):
        read_pairs(frame((ONE, TWO), (ONE, "MAPT")), None)


def test_only_the_proteins_in_use_are_kept_with_their_notes():
    pairs = read_pairs(frame(("c", "b")), {"a": ONE + "-", "b": f">x\n{TWO}", "c": THREE + "-"})
    assert pairs.proteins.names == ["b", "c"]
    assert pairs.proteins.notes == {1: ["Removed 1 alignment gap."]}
    assert pairs.table.schema == {
        "a": pl.String,
        "b": pl.String,
        "first": pl.Int32,
        "second": pl.Int32,
    }


@pytest.mark.parametrize(
    "text",
    [
        "a,b,label\nTP53,P1,1\nP1,BRCA1,0\n",
        "Label,b,a\nyes,P1,TP53\nNo,BRCA1,P1\n",
        "TP53 P1 1.0\nP1 BRCA1 -1\n",
        "a,b,score,binds\nTP53,P1,0.9,TRUE\nP1,BRCA1,0.2,FALSE\n",
    ],
)
def test_labels_are_found_and_read(text):
    labels = read_pairs(upload(text), PROTEINS, labelled=True).table["label"]
    assert (labels.to_list(), labels.dtype) == ([1, 0], pl.Int8)


def test_json_pairs_carry_labels_and_splits():
    given = frame(("TP53", "P1", True, "train"), ("P1", "P1", False, "test"))
    table = read_pairs(given, PROTEINS, labelled=True).table
    assert table.select("label", "split").rows() == [(1, "train"), (0, "test")]
    assert "label" not in read_pairs(given, PROTEINS).table.columns


def test_with_no_labels_every_pair_is_a_positive():
    pairs = read_pairs(upload("TP53,P1,0.93\nP1,BRCA1,0.71\n"), PROTEINS, labelled=True)
    assert pairs.table["label"].to_list() == [1, 1]
    assert "no label column" in pairs.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("TP53,P1\nP1,P1,0\nP1,BRCA1,1", 'line 1: the label is ""'),
        ("a,b,label\nTP53,P1,maybe", 'line 2: the label is "maybe"'),
        ("TP53,P1,1,0\nP1,P1,0,0", "columns 3, 4 could each be the label"),
        ("TP53,P1,binder\nP1,P1,decoy", 'line 1: the label is "binder"'),
        ("a,b,label\n", "holds no pairs"),
    ],
)
def test_doubtful_labels_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(upload(text), PROTEINS, labelled=True)


def test_swapped_or_binary_files_are_refused_by_name():
    pairs, binary = upload("TP53\tP1\n"), Upload("photo.png", b"\x89PNG\0\0\0")
    for given, field, cause in [
        ((PROTEINS, pairs), "proteins", "pairs.tsv is not a FASTA file.*swapped"),
        ((PROTEINS, PROTEINS), "pairs", "proteins.fasta is a FASTA file.*swapped"),
        ((pairs, binary), "proteins", "photo.png is a binary file"),
        ((binary, PROTEINS), "pairs", "photo.png is a binary file"),
    ]:
        with pytest.raises(InputError, match=cause) as error:
            read_pairs(*given)
        assert error.value.field == field


def test_three_bad_records_among_many_are_all_named_or_all_skipped():
    records = {f"p{number}": ONE for number in range(20_000)}
    records |= {"p7": "M", "p9000": f"{ONE}*{TWO}", "p19999": "ACGT" * 10}
    fasta = upload("".join(f">{name}\n{text}\n" for name, text in records.items()), "p.fa")
    listed = upload("p1 p2\np3 p7\np19999 p4\np5 nobody\np6 p1\n")
    with pytest.raises(InputError, match=r'3 records.*"p7".*"p9000".*"p19999".*on_invalid=skip'):
        read_pairs(listed, fasta)

    pairs = read_pairs(listed, fasta, on_invalid="skip")
    assert pairs.table.rows() == [("p1", "p2", 0, 1), ("p6", "p1", 2, 0)]
    assert [text.split('"')[1] for text in pairs.proteins.skipped] == ["p7", "p9000", "p19999"]
    assert [text.split(":")[0] for text in pairs.skipped] == [
        f"pairs.tsv line {n}" for n in (2, 3, 4)
    ]
    assert "Skipped 3 of 5 pairs" in pairs.notes[0]


def test_skipping_everything_is_refused():
    with pytest.raises(InputError, match="nobody"):
        read_pairs(frame(("nobody", "P1")), PROTEINS, on_invalid="skip")


@pytest.mark.parametrize("name", ["", "x" * 1001, "\ud800"], ids=len)
def test_a_name_must_be_short_text(name):
    with pytest.raises(InputError, match="name") as error:
        read_proteins({name: ONE})
    assert error.value.detail.encode()
