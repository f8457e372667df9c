"""Formats with a syntax of their own. Every file has the same name: its content tells."""

import gzip

import numpy as np
import pytest

from rotome.errors import InputError
from rotome.expression.inputs import read_annotation, read_labelled, read_samples
from rotome.formats.upload import Upload

GCT = "#1.2\n2\t2\nName\tDescription\ts1\ts2\ng1\t7\t1\t2\ng2\tna\t3\t\n"
GCT_13 = (
    "#1.3\n2\t2\t1\t2\nid\tentrez\ts1\ts2\ndose\t-666\t0\t10\nkind\tna\tA\tB\n"
    "g1\t7157\t1\t2\ng2\t4193\t3\tNaN\n"
)
RES = (
    "Description\tAccession\ts1\t\ts2\t\n\tchip\t\tchip\n2\n"
    "one\tg1\t1\tA\t2\tP\ntwo\tg2\t3\tM\t\tA\n"
)
ARFF = (
    "% notes\n@RELATION r\n\n@attribute ID string\n@attribute 'g1' REAL\n@Attribute g2\tnumeric\n"
    "@attribute state{0,1}\n@data\n's1',1,3,0\n% more\ns2, 2, ?, 1\n"
)
GEO = (
    'Downloaded today\n!Series_title\t"10 \xb5M, a "dose\r study"\n\n'
    '!Sample_title\t"first\r one"\t"second, 5" wide"\n'
    '!Sample_characteristics_ch1\t"tissue: liver"\t"age: 5"\n'
    '!Sample_characteristics_ch1\t"age: 7"\t"tissue: lung"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\n"g1"\t1\t2\n"g2"\t3\tnull\n'
    "!series_matrix_table_end\n"
)
FEATURECOUNTS = (
    '# Program:featureCounts; Command:"featureCounts" "-a"\n'
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\ts1\ts2\n"
    "g1\t1;1\t10;50\t20;90\t+;+\t50\t1\t2\ng2\t2\t5\t9\t-\t5\t3\tNA\n"
)
SALMON = "gene_id\tgene_name\ts1\ts2\ng1\tONE\t1\t2\ng2\tTWO\t3.000\tNA\n"


def upload(text):
    return Upload("file.txt", text.encode("latin-1"))


@pytest.mark.parametrize("text", [GCT, GCT_13, RES, ARFF, GEO, FEATURECOUNTS, SALMON], ids=range(7))
@pytest.mark.parametrize(
    "save",
    [
        bytes,
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.replace(b"\n", b"\t\t\n"),
    ],
)
def test_each_format_gives_the_same_samples(text, save):
    samples = read_samples(Upload("file", save(text.encode("latin-1"))), None)
    assert (samples.ids, samples.genes) == (["s1", "s2"], ["g1", "g2"])
    np.testing.assert_array_equal(samples.values, [[1, 3], [2, np.nan]])


@pytest.mark.parametrize("text", [GCT, GCT_13, RES], ids=range(3))
def test_a_format_survives_being_saved_as_csv(text):
    assert read_samples(upload(text.replace("\t", ";")), None).values[0].tolist() == [1, 3]


@pytest.mark.parametrize(
    "text",
    [
        "g1\t1\ng2\t3\n__no_feature\t9\n__ambiguous\t0\n",
        "g1\tONE\t1\ng2\tTWO\t3\n__no_feature\t\t9\n",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\ng1\t90\t70.5\t0.2\t1\ng2\t80\t60\t0.8\t3\n",
        "target_id\tlength\teff_length\test_counts\ttpm\ng1\t90\t70\t1\t0.2\ng2\t80\t60\t3\t0.8\n",
    ],
)
def test_a_counters_file_is_one_sample_named_after_it(text):
    samples = read_samples(upload(text), None)
    assert (samples.ids, samples.genes) == (["file"], ["g1", "g2"])
    assert samples.values.tolist() == [[1, 3]]


@pytest.mark.parametrize(
    ("text", "label", "classes"),
    [
        (GCT_13, "kind", ["A", "B"]),
        (GCT_13, "dose", ["0", "10"]),
        (ARFF, None, ["0", "1"]),
        (GEO, "tissue", ["liver", "lung"]),
        (GEO, "!Sample_title", ["first  one", 'second, 5" wide']),
    ],
    ids=range(5),
)
def test_a_formats_own_annotations_serve_as_labels(text, label, classes):
    assert read_labelled(upload(text), label=label).labels == classes


def test_descriptions_come_with_the_genes():
    assert read_samples(upload(RES), None).descriptions == {"g1": "one", "g2": "two"}
    assert read_samples(upload(GCT), None).descriptions == {"g1": "7"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GCT.replace("2\t2", "3\t2", 1), "states 3 genes and 2 samples, but the file has 2 genes"),
        (GCT.replace("2\t2", "2\t5", 1), "states 2 genes and 5 samples"),
        (GCT.replace("2\t2\n", "", 1), "numbers of genes and samples"),
        (RES.replace("\n2\n", "\n9\n"), "states 9 genes"),
        (GEO.replace('"g1"\t1\t2\n"g2"\t3\tnull\n', ""), "GEO file with no table"),
        (GEO.split("!series_matrix")[0], "GEO file with no table"),
        (GEO.replace("!series_matrix_table_end", ""), "cut short"),
        (ARFF.split("@data")[0], "no samples below @data"),
        (ARFF.replace("'s1',1,3,0", "{0 s1, 1 1}"), "sparse"),
        (ARFF.replace("1,3,0", "1,0"), "line 9 has 3 cells"),
        ("N_unmapped\t5\t5\t5\ng1\t1\t0\t1\n", "strandedness"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=f"^file.txt.*{cause}"):
        read_samples(upload(text), None)


def test_an_orientation_against_the_format_is_refused():
    with pytest.raises(InputError, match="keeps genes in rows"):
        read_samples(upload(GCT), None, orientation="genes_in_columns")


@pytest.mark.parametrize(
    "text",
    [
        "g1\tTP53 tumor protein\ng2\t\n",
        "My probes\ngene,description\ng1,TP53 tumor protein\ng2,NA\n",
        "#GPL\nID\tGB\tGene Title\tGene Symbol\ng1\tX1\ttumor protein\tTP53\ng2\tX2\t---\t---\n",
    ],
)
def test_an_annotation_table_gives_readable_names(text):
    assert read_annotation(upload(text)) == {"g1": "TP53 tumor protein"}


def test_an_annotation_table_needs_two_columns():
    with pytest.raises(InputError, match="two columns") as error:
        read_annotation(upload("g1\ng2\n"))
    assert error.value.field == "annotation"
