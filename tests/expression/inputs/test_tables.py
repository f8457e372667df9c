"""Plain tables, in both orientations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.expression.inputs import match_genes, read_labelled, read_samples
from rotome.formats.upload import Upload

GENES = ["TP53", "MDM2", "EGFR"]
DOWN = "gene,s1,s2,s3\nTP53,1.5,2,3\nMDM2,4,5.5,6\nEGFR,7,8,-9\n"
ACROSS = "sample,TP53,MDM2,EGFR\ns1,1.5,4,7\ns2,2,5.5,8\ns3,3,6,-9\n"
VALUES = [[1.5, 4, 7], [2, 5.5, 8], [3, 6, -9]]


def upload(text):
    return Upload("data.csv", text.encode())


def add_column(text, name, cells, first=False):
    rows = zip(text.splitlines(), [name, *cells], strict=True)
    return "\n".join(f"{cell},{line}" if first else f"{line},{cell}" for line, cell in rows)


def reverse_columns(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())


@pytest.mark.parametrize("table", [DOWN, ACROSS], ids=["down", "across"])
@pytest.mark.parametrize(
    "save",
    [
        str,
        reverse_columns,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", " "),
        lambda text: text[text.index(",") :],  # R's write.csv
        lambda text: text[text.index(",") + 1 :],  # R's write.table
        lambda text: add_column(text, "", "123", first=True)[1:],  # the same, with row numbers
        lambda text: (
            "Study,7\nDate,today\n"
            + text.replace(",", ";").replace(".5", ",5").replace("-9", "-9,0")
        ),
        lambda text: "#" + text,
        lambda text: "Anything" + text[text.index(",") :],
        lambda text: "Study 7, normalised\nYear,2024\n\n" + text,
        lambda text: "Study 7,,,\n,,,\n" + text,
        lambda text: ",Group 1,Group 1,Group 2\n" + text,
        lambda text: "# made by hand, with, some, care\n" + text,
        lambda text: text.replace("\n", "\nunit,AU,AU,AU\n", 1),
        lambda text: text + "Total,1,2,3\n",
        lambda text: text.replace("\n", ",\n"),
        lambda text: add_column(text, "", "012", first=True),  # pandas' index
        lambda text: add_column(text, "remark", ["ok", "", "see 2"]),
        lambda text: add_column(text, "Total", "789"),
        lambda text: text.replace("TP53", "Tp53"),
    ],
)
def test_either_orientation_gives_the_same_samples_however_it_was_saved(table, save):
    samples = read_samples(upload(save(table)), GENES)
    order = np.argsort(samples.ids)
    assert sorted(samples.ids) == ["s1", "s2", "s3"]
    assert samples.values[order][:, match_genes(GENES, samples.genes)].tolist() == VALUES
    assert len(samples.genes) == 3
    assert samples.values.dtype == np.float32


@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from(["", "id"]), st.randoms())
def test_a_matrix_and_its_transpose_agree(n_samples, n_genes, corner, random):
    values = [
        [random.choice([-1, 0.5, 20, np.nan]) for _ in range(n_genes)] for _ in range(n_samples)
    ]
    genes, ids = [f"g{at}" for at in range(n_genes)], [f"s{at}" for at in range(n_samples)]
    rows = [[corner, *genes], *([name, *row] for name, row in zip(ids, values, strict=True))]
    for cells in rows, zip(*rows, strict=True):
        samples = read_samples(
            upload("\n".join(",".join(map(str, row)) for row in cells)), genes[:1]
        )
        assert (samples.ids, samples.genes) == (ids, genes)
        np.testing.assert_array_equal(samples.values, values)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("gene,s1\nTP53,1\nMDM2,2\nEGFR,3\n", "s1"),
        ("Exported by,Lab 4\nprobe set,s1\nTP53,1\nMDM2,2\nEGFR,3\n", "s1"),
        ('"s1"\n"TP53" 1\n"MDM2" 2\n"EGFR" 3\n', "s1"),
        ("TP53\t1\nMDM2\t2\nEGFR\t3\n", "data"),
        ("My own sample\t\nTP53\t1\nMDM2\t2\nEGFR\t3\n", "data"),
        ("sample,TP53,MDM2,EGFR\n007,1,2,3\n", "007"),
        ("TP53,MDM2,EGFR\n1,2,3\n", "sample_1"),
    ],
)
def test_one_sample_may_come_alone(text, name):
    samples = read_samples(upload(text), GENES)
    assert (samples.ids, samples.genes, samples.values.tolist()) == ([name], GENES, [[1, 2, 3]])


def test_ids_that_are_numbers_stay_text():
    down = read_samples(upload("probe,1,2\n0010,5,6\n1e3,7,8\n20,9,9\n"), ["0010", "20"])
    assert (down.ids, down.genes) == (["1", "2"], ["0010", "1e3", "20"])
    across = read_labelled(upload("10,20,class\n1,2,A\n3,4,B\n"))
    assert (across.genes, across.labels) == (["10", "20"], ["A", "B"])


def test_numbers_where_a_header_belongs_are_refused():
    with pytest.raises(InputError, match="line 1 holds numbers"):
        read_samples(upload(DOWN.split("\n", 1)[1]), GENES)


def test_repeated_gene_ids_are_numbered_in_file_order():
    samples = read_samples(upload("gene,s\nA,1\nA.2,2\nA,3\nB,4\nA,5\n"), ["A"])
    assert samples.genes == ["A", "A.2", "A.3", "B", "A.4"]
    assert "2 repeated gene ids" in samples.notes[0]


def test_the_column_that_holds_the_models_ids_names_the_genes():
    text = "gene_id,gene_name,entrez_id,s1\nENSG01,TP53,7157,1\nENSG02,MDM2,4193,2\n"
    assert read_samples(upload(text), GENES).genes == ["TP53", "MDM2"]
    samples = read_samples(upload(text), ["ENSG02"])
    assert (samples.ids, samples.descriptions) == (["s1"], {"ENSG01": "TP53", "ENSG02": "MDM2"})


def test_class_and_split_are_annotations_even_as_numbers():
    text = add_column(add_column(ACROSS, "Class", "010"), "split", "112")
    samples = read_samples(upload(text), GENES)
    assert samples.genes == GENES
    assert samples.annotations == {"class": ["0", "1", "0"], "split": ["1", "1", "2"]}
    assert "split" in read_samples(upload(text), [*GENES, "split"]).genes


def test_a_running_number_is_no_gene():
    text = "Case,g1,class\n" + "".join(f"{n},{n * n},{'AB'[n > 2]}\n" for n in range(1, 6))
    samples = read_labelled(upload(text))
    assert (samples.ids, samples.genes) == (list("12345"), ["g1"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOWN.replace("5.5", "high"), r'line 3, column 3 \("MDM2", "s2"\): "high" is not a number'),
        (ACROSS.replace("5.5", "high"), r'line 3, column 3 \("s2", "MDM2"\): "high" is not a'),
        ("sample,TP53,MDM2\ns1,high,1\ns2,low,2\n", '"high" is not a number'),
        ("gene,s1\nTP53,1\nMDM2,high\n", '"high" is not a number'),
        (DOWN.replace("5.5", "-Inf"), "log of zero"),
        (DOWN.replace("s3", "s1"), 'more than one sample is named "s1"'),
        (ACROSS.replace("s3", "s1"), 'more than one sample is named "s1"'),
        (DOWN.replace("s2", ""), "column 3 has values, but no sample name"),
        (ACROSS.replace("s2", ""), "line 3: the sample has no name"),
        (ACROSS.replace("sample", "Case").replace("s3", "s1"), "more than one sample"),
        (ACROSS.replace(",EGFR", ""), "line 2 has 4 cells, where 3 are expected"),
        ("s1,s2\nTP53,1,\nMDM2,2,\n", "one cell shorter than the rows"),
        (DOWN[:-4], "line 4 has 3 cells"),
        ("gene,s1,s2\n", "no values below it"),
        ("gene,s1,s2\nABC1,1,2\n", r'none of the model\'s genes.*"TP53".*"ABC1"'),
        (">P1\nMEEPQSDPSV\n", "FASTA"),
        (DOWN.replace("s1", "s" * 2000), "over 1,000 characters"),
    ],
    ids=range(17),
)
def test_a_doubtful_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_samples(upload(text), GENES)
    assert error.value.field == "expression"


def test_with_nothing_to_go_by_the_orientation_is_asked_for():
    text = upload(",a,b\nx,1,2\ny,3,4\n")
    with pytest.raises(InputError, match="Set orientation"):
        read_samples(text, None)
    assert read_samples(text, None, orientation="genes_in_rows").genes == ["x", "y"]
    assert read_samples(text, None, orientation="genes_in_columns").genes == ["a", "b"]


def test_empty_and_constant_genes_are_kept_for_the_selector_to_pass_over():
    samples = read_labelled(upload("sample,class,g1,g2,g3\ns1,A,,5,?\ns2,B,NA,5,1\n"))
    np.testing.assert_array_equal(samples.values, [[np.nan, 5, np.nan], [np.nan, 5, 1]])


def test_an_id_that_looks_like_a_formula_or_markup_is_kept_as_written():
    samples = read_samples(upload(DOWN.replace("s1", "=1+1").replace("s2", "<b>x</b>")), GENES)
    assert samples.ids == ["=1+1", "<b>x</b>", "s3"]
