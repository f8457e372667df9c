"""Inputs as users bring them, through HTTP. The readers' own tests go deeper."""

import gzip
import io

import numpy as np
import polars as pl
import pytest

from rotome.formats.pssm import COLUMNS, write_pssm
from tests.app import made_up
from tests.sites import Site

PROTEINS = made_up.proteins(3, 70, seed=30)
A, B, C = PROTEINS.values()
FASTA = f">sp|P04637|P53_HUMAN Tumor antigen GN=TP53\n{A}\n>P1 some text\n{B}\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory, weights_dir):
    """Input is read by the server, so one set-up is enough."""
    with Site(tmp_path_factory.mktemp("inputs"), weights_dir=weights_dir, workers=1) as running:
        yield running


def pair(site, a, b=B):
    return site.result("/predict", json={"pairs": [{"a": a, "b": b}]})["items"][0]


@pytest.mark.parametrize(
    "written",
    [
        A.lower(),
        f"1 {A[:10]} {A[10:60]}\r\n61 {A[60:]}\r\n",
        f"{A}*",
        f">name and more\n{A}",
        f"{A[:5]}--.{A[5:]}",
    ],
)
def test_an_untidy_sequence_scores_as_the_clean_one(site, written):
    item = pair(site, written)
    assert item["probability"] == pair(site, A)["probability"]
    assert any("gap" in note for note in item["notes"]) is ("-" in written)


@pytest.mark.parametrize("sequence", [f"{A}BJOUXZ", "GA" * 15, B])
def test_rare_residues_repeats_and_self_pairs_are_scored(site, sequence):
    item = pair(site, sequence)
    assert 0 < item["probability"] < 1
    assert any("itself" in note for note in item["notes"]) is (sequence == B)


def test_a_giant_protein_is_scored_to_its_last_residue(site):
    giant = made_up.proteins(1, 34_350)["P0"]
    (item,) = site.result("/features", json={"proteins": {"giant": giant}})["items"]
    assert len(item["profile"]) == 34_350
    long = giant[:2600]
    assert pair(site, long)["probability"] != pair(site, long[:-300] + "W" * 300)["probability"]


@pytest.mark.parametrize(
    ("sequence", "cause"),
    [
        (f"{A[:20]}*{A[20:]}", "21"),
        ("ACGT" * 20, "DNA"),
        ("ACGU" * 20, "RNA"),
        ("MAPT", "10"),
        ("M", "10"),
    ],
)
def test_what_is_no_protein_is_refused_by_name(site, sequence, cause):
    files = {"proteins": f"{FASTA}>odd\n{sequence}\n", "pairs": "P1\todd"}
    detail = site.refused("/predict", files=files)
    assert '"odd"' in detail
    assert cause in detail


MITAB = "\t".join(["uniprotkb:P04637", "uniprotkb:P1", *"-" * 13])


@pytest.mark.parametrize(
    "listed",
    [
        "P04637\tP1",
        "P53_HUMAN,P1\r\n",
        "bait prey score\nTP53 P1 0.9\n",
        "\ufeffMy screen\n\nProtein A;Protein B\nTP53;P1\n;\n",
        "TP53\tP1".encode("utf-16"),
        gzip.compress(b"TP53\tP1"),
        "protein1 protein2 experimental combined_score\n9606.P04637 9606.P1 0 900\n",
        MITAB,
    ],
)
def test_pair_lists_name_proteins_as_people_and_databases_do(site, listed):
    (item,) = site.result("/predict", files={"proteins": FASTA, "pairs": listed})["items"]
    assert item["probability"] == pair(site, A)["probability"]


def test_a_repeated_or_ambiguous_id_must_mean_one_sequence(site):
    files = {"proteins": FASTA + FASTA, "pairs": "TP53\tP1"}
    assert site.result("/predict", files=files)["total"] == 1
    assert "different sequence" in site.refused(
        "/predict", files=files | {"proteins": f"{FASTA}>P1\n{C}"}
    )
    second = f"{FASTA}>sp|Q00001|X_HUMAN GN=TP53\n{C}"
    assert "ambiguous" in site.refused("/predict", files=files | {"proteins": second})


@pytest.mark.parametrize("order", [COLUMNS, "".join(sorted(COLUMNS))])
@pytest.mark.parametrize("width", [3, 4], ids=["blastpgp", "blast+"])
def test_a_pssm_is_read_by_its_header_and_refused_if_cut_short(site, order, width):
    scores = np.random.default_rng(0).integers(-13, 14, (len(A), 20))  # At width 3, some touch.
    lines = [" " * 9 + "".join(f"{residue:>{width}}" for residue in order)]
    for at, row in enumerate(scores[:, [COLUMNS.index(residue) for residue in order]]):
        lines.append(f"{at + 1:5} {A[at]}  " + "".join(f"{score:>{width}}" for score in row))
    files = {"proteins": f">p\n{A}\n", "pssms": "\r\n".join(lines)}
    assert site.result("/features", files=files)["items"][0]["profile"] == scores.tolist()
    for short in ("\n".join(lines[:-5]), write_pssm(A, scores)[:2000]):
        assert "cut short" in site.refused("/features", files=files | {"pssms": short})


def test_three_bad_records_among_20000_are_all_named(site):
    many = made_up.proteins(20_000, 30) | dict.fromkeys(["P7", "P9000", "P19999"], "MAPT")
    files = {"proteins": made_up.fasta(many), "pairs": "P0\tP1"}
    skipped = site.result("/predict", files=files, data={"on_invalid": "skip"})["skipped"]
    for text in (site.refused("/predict", files=files), " ".join(skipped)):
        assert all(f'"{name}"' in text for name in ("P7", "P9000", "P19999"))


def test_training_on_a_database_export_counts_what_is_not_evidence(site):
    proteins = made_up.proteins(80, 30)
    rows = (
        f"{p['a']} {p['b']} {0 if n < 25 else 800} 900"
        for n, p in enumerate(made_up.pairs(proteins, 500))
    )
    listed = "\n".join(["protein1 protein2 experimental combined_score", *rows])
    files = {"proteins": made_up.fasta(proteins), "pairs": listed}
    report = site.result("/evaluate", files=files, data={"folds": 2, "repeats": 1})
    assert any("Left out" in note and "25" in note for note in report["notes"])


GENES = [f"Gene{n}" for n in range(198)] + ["ENSG00000141510", "SEPT2"]


def intensities(n_samples, seed):
    """Raw intensities in two classes, a sample a row. The last ten genes tell them apart."""
    levels = np.random.default_rng(0).uniform(4, 12, len(GENES))
    logs = levels + np.random.default_rng(seed).normal(0, 0.4, (n_samples, len(GENES)))
    logs[1::2, -10:] += 2.5
    table = pl.DataFrame((2**logs).round(2), schema=GENES)
    return table.insert_column(0, pl.Series("sample", [f"s{n}" for n in range(n_samples)]))


def labelled(table):
    return table.with_columns(pl.Series("class", ["normal", "tumor"] * len(table))[: len(table)])


def by_gene(table):
    return table.transpose(include_header=True, header_name="gene", column_names="sample")


TRAINING, NEW = intensities(30, seed=1), intensities(6, seed=2)
VALUES = pl.exclude("sample")


def train(site, name, table, labels=None, **fields):
    files = {"expression": table if isinstance(table, str | bytes) else table.write_csv()}
    files |= {"labels": labels} if labels else {}
    data = {"name": name, "overwrite": True, "repeats": 1, **fields}
    site.succeeded("/train", data=data, files=files)
    return site.client.get(f"/models/{name}").json()


def classify(site, table, model="raw"):
    content = table if isinstance(table, str | bytes) else table.write_csv()
    return site.result("/predict", data={"model": model}, files={"expression": content})["items"]


def scores(items):
    return [(item["sample"], item["label"], item["probabilities"]) for item in items]


@pytest.fixture(scope="module")
def expected(site):
    train(site, "raw", labelled(TRAINING))
    items = classify(site, NEW)
    assert [item["label"] for item in items] == ["normal", "tumor"] * 3
    return scores(items)


def gct(table, rows=None):
    body = (
        by_gene(table).rename({"gene": "Name"}).insert_column(1, pl.lit("na").alias("Description"))
    )
    return f"#1.2\n{rows or len(body)}\t{len(table)}\n" + body.write_csv(separator="\t")


def geo(body):
    head = b'!Series_title\t"5 \xb5g of RNA"\r\n\n!Series_summary\t"one\rtwo"\n'
    return b"%s!series_matrix_table_begin\n%s!series_matrix_table_end\n" % (head, body.encode())


def workbook(table):
    file = io.BytesIO()
    table.write_excel(file)
    return file.getvalue()


SAVED = {
    "genes in rows": lambda t: by_gene(t),
    "reordered, with extra genes": lambda t: t.select("sample", *GENES[::-1], extra=pl.lit(5.5)),
    "another letter case": lambda t: t.rename(str.upper),
    "a version and a date": lambda t: t.rename({GENES[-2]: f"{GENES[-2]}.17", "SEPT2": "2-Sep"}),
    "a title and decimal commas": lambda t: (
        "Run 4\n\n" + t.write_csv(separator=";").replace(".", ",")
    ),
    "GCT": gct,
    "GEO": lambda t: geo(by_gene(t).rename({"gene": "ID_REF"}).write_csv(separator="\t")),
    "xlsx": workbook,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_saved_another_way_gives_the_same_result(site, expected, form):
    assert scores(classify(site, SAVED[form](NEW))) == expected


def test_a_sample_alone_scores_as_in_its_batch(site, expected):
    assert scores(classify(site, NEW[3])) == expected[3:4]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (NEW.with_columns(VALUES.log(2)), "log"),
        (NEW.with_columns((VALUES - VALUES.mean()) / VALUES.std()), "not the kind of data"),
        (NEW.rename(lambda name: name.replace("Gene", "Probe")), "Probe0"),
        (pl.concat([NEW, NEW[0]]), '"s0"'),
        (gct(NEW, rows=300), "300"),
        (geo(""), "table"),
    ],
    ids=["logs", "z-scores", "other genes", "a name twice", "a short GCT", "GEO without a table"],
)
def test_the_wrong_data_is_refused_with_its_cause(site, expected, table, cause):
    files = {"expression": table if isinstance(table, str | bytes) else table.write_csv()}
    assert cause in site.refused("/predict", data={"model": "raw"}, files=files)


def test_one_odd_sample_gets_a_note_and_no_label(site, expected):
    items = classify(site, pl.concat([NEW[:5], NEW[5].with_columns(VALUES.log(2))]))
    assert scores(items[:5]) == expected[:5]
    assert items[5]["label"] is None
    assert "No label" in items[5]["notes"][0]


def test_every_spelling_of_a_missing_value_is_imputed_with_a_note(site, expected):
    absent = classify(site, NEW.drop(GENES[-1]))
    assert "imputed" in absent[0]["notes"][0]
    spelled = NEW.with_columns(pl.Series(GENES[-1], ["", "NA", "NaN", "?", "#VALUE!", "null"]))
    assert scores(classify(site, spelled)) == scores(absent)


def test_labels_may_come_from_a_sheet_in_any_order_or_a_cls(site, expected):
    sheet = labelled(TRAINING).select("sample", "class").reverse().write_csv()
    codes = "30 2 1\n# tumor normal\n" + "1 0 " * 15
    words = "30 2 1\n# tumor normal\n" + "normal tumor " * 15
    for labels in (sheet, codes, words):
        train(site, "joined", by_gene(TRAINING), labels)
        assert scores(classify(site, NEW, "joined")) == expected


def test_empty_constant_repeated_and_numeric_genes_train(site):
    table = labelled(TRAINING).with_columns(Gene0=pl.lit(7.5), Gene1=None, Gene3=pl.col("Gene2"))
    text = table.write_csv().replace("Gene197,", "Gene196,").replace("Gene195,", "1007,")
    genes = set(train(site, "odd", text)["genes"])
    assert {"Gene196", "Gene196.2", "1007"} <= genes
    assert not {"Gene0", "Gene1"} & genes


def test_seven_samples_train_and_the_card_says_that_they_are_few(site):
    assert "too few" in train(site, "seven", labelled(TRAINING[:7]))["evaluation"]["verdict"]


@pytest.mark.parametrize("normalisation", [None, "rank"])
def test_counts_are_normalised_over_the_genes_of_training(site, normalisation):
    counts, new = (t.with_columns(VALUES.round().cast(int)) for t in (TRAINING, NEW))
    fields = {"recipe": f'{{"normalisation": "{normalisation}"}}'} if normalisation else {}
    train(site, "counts", labelled(counts), **fields)
    plain = scores(classify(site, new, "counts"))
    assert scores(classify(site, new.with_columns(added=10**7), "counts")) == plain
    deeper = classify(site, new.with_columns(VALUES * 3), "counts")
    assert [item["label"] for item in deeper] == ["normal", "tumor"] * 3


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TRAINING.with_columns(pl.lit("x").alias("class")), "class"),
        (TRAINING.with_columns(pl.Series("class", ["x"] * 29 + ["lone"])), "lone"),
        (labelled(TRAINING.with_columns(VALUES * 0 + 1)), "constant"),
    ],
    ids=["one class", "a class of one", "constant genes"],
)
def test_what_cannot_be_trained_on_is_refused_at_submission(site, table, cause):
    assert cause in site.refused(
        "/train", data={"name": "x"}, files={"expression": table.write_csv()}
    )


def test_markup_in_an_id_stays_text_in_plots_and_the_report(site):
    table = labelled(TRAINING).rename({gene: f"<b>{gene}</b>$" for gene in GENES})
    job = site.succeeded("/evaluate", data={"repeats": 1}, files={"expression": table.write_csv()})
    page = site.client.get(f"/jobs/{job['id']}/result?format=html").text
    genes = site.client.get(next(a for n, a in job["result"]["plots"].items() if "gene" in n)).text
    assert "&lt;b&gt;Gene" in genes
    assert "<b>Gene" not in page + genes
