"""STRING, BioGRID and MITAB as pair lists."""

import pytest

from rotome.errors import InputError
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs

FASTA = Upload(
    "p.fasta",
    b">sp|P11111|ONE_HUMAN GN=ONE\nMEEPQSDPSVEPP\n>sp|P22222|TWO_HUMAN GN=TWO\nMCNTNMSVPTDGA\n"
    b">ENSP001.3\nMDLSALRVEEVQN\n>9606.ENSP002\nMPLNVSFTNRNYD\n>YAL001C\nMVLTIYPDELVQI\n",
)


def read(rows, separator="\t", **options):
    text = "\n".join(separator.join(row) for row in rows)
    return read_pairs(Upload("links.txt", text.encode()), FASTA, **options)


def names(pairs):
    held = pairs.proteins.names
    return [(held[a], held[b]) for a, b in pairs.table.select("first", "second").rows()]


STRING = [
    ["protein1", "protein2", "experimental", "textmining", "combined_score"],
    ["9606.ENSP001", "9606.ENSP002", "310", "0", "400"],
    ["9606.ENSP002", "9606.ENSP002", "0", "950", "950"],
]


def test_string_links_are_all_scored_but_only_experiments_are_positives():
    assert len(read(STRING, " ").table) == 2
    pairs = read(STRING, " ", labelled=True)
    assert pairs.table.select("a", "label").rows() == [("9606.ENSP001", 1)]
    assert names(pairs) == [("ENSP001.3", "9606.ENSP002")]
    assert "1 links with no experimental evidence" in pairs.notes[0]


def test_a_combined_score_alone_cannot_be_trained_on():
    with pytest.raises(InputError, match=r"physical\.links\.detailed"):
        read([[*row[:2], row[4]] for row in STRING], " ", labelled=True)


def biogrid(*rows):
    kinds = "Systematic Name", "Official Symbol", "SWISS-PROT Accessions"
    header = [f"{kind} Interactor {side}" for kind in kinds for side in "AB"]
    header = ["#BioGRID Interaction ID", *header, "Experimental System", "Experimental System Type"]
    return [header, *(["1", *row] for row in rows)]


def test_biogrid_rows_resolve_by_any_id_and_only_physical_ones_are_positives():
    ids = ["-", "YAL001C", "OLD1", "TFC3", "Q00000|P11111", "-"]
    unknown = ["-", "-", "TLC1", "X", "-", "-"]
    pairs = read(
        biogrid(
            [*ids, "Two-hybrid", "physical"],
            [*ids, "Negative Genetic", "genetic"],
            [*unknown, "Synthetic Lethality", "genetic"],
            [*unknown, "Affinity Capture-RNA", "physical"],
        ),
        labelled=True,
    )
    assert pairs.table.select("a", "b", "label").rows() == [("OLD1", "TFC3", 1)]
    assert names(pairs) == [("sp|P11111|ONE_HUMAN", "YAL001C")]
    assert "2 genetic interactions" in pairs.notes[0]
    assert "1 interactions with RNA" in pairs.notes[1]


def test_a_symbol_does_not_stand_in_for_another_species_accession():
    rows = biogrid(["-", "-", "ONE", "TWO", "Q99999", "-", "Two-hybrid", "physical"])
    with pytest.raises(InputError, match=r'^links.txt line 2: protein "ONE" is not in'):
        read(rows)


def mitab(method="0018", kind="0915", negative="false", molecule="0326", columns=42):
    row = ["-"] * 42
    row[:4] = "uniprotkb:P11111", "intact:EBI-2", "-", "intact:EBI-3|uniprotkb:P22222"
    row[6], row[11], row[21] = (f'psi-mi:"MI:{term}"(term)' for term in (method, kind, molecule))
    row[35] = negative
    return row[:columns]


def test_mitab_positives_are_physical_experimental_and_not_negative():
    rows = [
        mitab(),
        mitab(kind="0407"),
        mitab(negative="true"),
        mitab(kind="0208"),
        mitab(method="0110"),
        mitab(kind="0403"),
        mitab(molecule="0328"),
    ]
    assert len(read(rows).table) == 7
    pairs = read(rows, labelled=True)
    assert pairs.table.select("a", "b").rows() == [("uniprotkb:P11111", "intact:EBI-2")] * 2
    assert names(pairs)[0] == ("sp|P11111|ONE_HUMAN", "sp|P22222|TWO_HUMAN")
    for reason in "marked negative", "genetic", "text-mined", "colocalisation", "no protein":
        assert sum(reason in note and ": 1 " in note for note in pairs.notes) == 1


def test_mitab_may_have_a_header_and_only_fifteen_columns():
    header = ["#ID(s) interactor A", "ID(s) interactor B", *["x"] * 13]
    header[6] = "Interaction detection method(s)"
    assert len(read([header, mitab(columns=15)], labelled=True).table) == 1


def test_a_file_with_no_evidence_left_is_refused_with_the_counts():
    with pytest.raises(InputError, match=r"No row has physical.*2 genetic"):
        read([mitab(kind="0208")] * 2, labelled=True)
