"""Files as their repositories hold them, against the values that their notes give."""

from collections import Counter

import numpy as np
import pytest

from rotome.expression.inputs import read_annotation, read_labelled, read_samples
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs, read_proteins


@pytest.fixture
def real(benchmark_data):
    return lambda path: Upload.of(benchmark_data / path)


@pytest.mark.parametrize(
    ("name", "shape", "first_gene", "last_gene", "first", "last"),
    [
        ("Colon.arff", (13, 2000), "H55933", "T49647", 8589.416, 23.265),
        ("Data2HM.csv", (8, 219), "10344973", "10606868", 9.275671, 4.073144),
        ("GSE27174_series_matrix.txt", (8, 1000), "10338001", "10339000", 13.12027, 8.10347),
        ("SRBCT.xlsx", (35, 2308), "gene1", "gene2308", 3.2025, 0.0597),
        ("all_aml_test.res", (35, 1000), "AFFX-BioB-5_at", "HG4336-HT4606_at", -214, 562),
        ("all_aml_train.gct", (38, 1000), "AFFX-BioB-5_at", "HG4336-HT4606_at", -214, 536),
        (
            "counts.rpkm.csv",
            (12, 1000),
            "ENSMUSG00000000001",
            "ENSMUSG00000006456",
            19.265,
            2.98418,
        ),
        ("featurecounts.txt", (9, 1000), "gene-ACX60_RS00005", "gene-ACX60_RS04975", 11588, 306),
        ("htseq_single_sample.txt", (1, 10), "WBGene00000001", "WBGene00000010", 376, 177),
        ("salmon.merged.gene_counts.tsv", (5, 125), "Gfp_transgene_gene", "YAR070C", 0, 0),
        (
            "p100_v13.gct",
            (96, 96),
            "10011_DYRK_Y321_IYQY[+80]IQSR",
            "9940_HSPC075_T1492_ALPQT[+80]PRPR",
            0.918157,
            -0.877791,
        ),
    ],
)
def test_each_expression_format_reads(real, name, shape, first_gene, last_gene, first, last):
    samples = read_samples(real(f"formats/expression/{name}"), [first_gene, last_gene])
    assert samples.values.shape == shape
    assert (samples.genes[0], samples.genes[-1]) == (first_gene, last_gene)
    assert samples.values[[0, -1], [0, -1]] == pytest.approx([first, last], rel=1e-5)
    assert np.isnan(samples.values).sum() == (name == "p100_v13.gct")


@pytest.mark.parametrize(
    ("name", "labels", "label", "counts"),
    [
        ("Colon.arff", None, None, [10, 3]),
        ("SRBCT.xlsx", None, None, [23, 8, 4]),
        ("GSE27174_series_matrix.txt", None, "infection status", [4, 4]),
        ("all_aml_test.res", "all_aml_test.cls", None, [21, 14]),
        ("all_aml_train.gct", "all_aml_train.cls", None, [27, 11]),
    ],
)
def test_each_kind_of_label_reads(real, name, labels, label, counts):
    files = [real(f"formats/expression/{file}") for file in (name, labels) if file]
    assert list(Counter(read_labelled(*files, label=label).labels).values()) == counts


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("breast", (97, 24481)),
        ("cervical_mirna", (58, 714)),
        ("cns", (60, 7129)),
        ("colon", (62, 2000)),
        ("leukemia", (72, 7129)),
        ("lung", (181, 12533)),
        ("lung5", (203, 1543)),
        ("mll", (72, 12582)),
        ("srbct", (83, 2308)),
    ],
)
def test_each_expression_set_reads(real, name, shape):
    samples = read_labelled(real(f"expression/{name}.csv.gz"))
    assert (samples.values.shape, samples.notes) == (shape, [])
    assert np.isnan(samples.values).sum() == (42_026 if name == "breast" else 0)


def test_the_probe_descriptions_read(real):
    assert len(read_annotation(real("expression/annotation-hu6800.tsv.gz"))) == 7129
    assert read_annotation(real("expression/annotation-u95a.tsv.gz"))["1000_at"][:5] == "MAPK3"


@pytest.mark.parametrize(
    ("name", "alias"),
    [
        ("uniprot-yeast.fasta", "PRM2"),
        ("ncbi-ecoli-k12.faa", "YP_488307"),
        ("sgd-orf-trans.fasta", "PAU8"),
    ],
)
def test_each_fasta_dialect_reads(real, name, alias):
    proteins = read_proteins(real(f"formats/protein/{name}"))
    assert (len(proteins.names), proteins.notes) == (20, {})
    pairs = read_pairs(Upload("pairs", f"{alias} {alias}".encode()), proteins)
    assert pairs.proteins.names == proteins.names[:1]


@pytest.mark.parametrize(
    ("name", "separator", "columns", "header", "n_rows", "n_positives"),
    [
        ("intact-10075675.mitab27.txt", "\t", (0, 1), 0, 3, 3),
        ("string-mouse.links.detailed.txt", " ", (0, 1), 1, 18, 15),
        ("biogrid.tab3.txt", "\t", (7, 8), 1, 50, 22),
    ],
)
def test_each_database_reads(real, name, separator, columns, header, n_rows, n_positives):
    upload = real(f"formats/protein/{name}")
    rows = [line.split(separator) for line in upload.text().splitlines()[header:]]
    written = [tuple(row[column] for column in columns) for row in rows]
    proteins = {id.split(":")[-1]: "MEEPQSDPSVEPP" for pair in written for id in pair}
    assert read_pairs(upload, proteins).table.select("a", "b").rows() == written
    assert len(written) == n_rows
    assert len(read_pairs(upload, proteins, labelled=True).table) == n_positives


@pytest.mark.parametrize(
    ("name", "n_pairs", "n_positives", "n_proteins"),
    [
        ("yeast", 11188, 5594, 2530),
        ("hpylori", 2916, 1458, 1441),
        ("human", 222452, 111226, 7997),
        ("dip-celegans", 4013, 4013, 2632),
        ("dip-ecoli", 6954, 6954, 1834),
        ("dip-hsapiens", 1412, 1412, 1104),
        ("dip-mmusculus", 313, 313, 356),
        ("dscript-yeast", 55000, 5000, 5664),
        ("dscript-human-partial", 32070, 4238, 10338),
        ("dscript-mouse-partial", 16061, 4124, 13628),
        ("dscript-fly-partial", 26295, 4688, 11331),
        ("dscript-worm-partial", 21465, 4576, 12469),
    ],
)
def test_each_interaction_set_reads(real, name, n_pairs, n_positives, n_proteins):
    files = (real(f"ppi/{name}/{file}.gz") for file in ("pairs.tsv", "proteins.fasta"))
    pairs = read_pairs(*files, labelled=True)
    assert (len(pairs.table), pairs.table["label"].sum()) == (n_pairs, n_positives)
    assert len(pairs.proteins.names) == n_proteins
