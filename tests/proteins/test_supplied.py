import gzip
import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from rotome.errors import InputError
from rotome.formats.pssm import read_pssms, write_pssm
from rotome.formats.upload import Upload
from rotome.proteins.heatmap import heat_map
from rotome.proteins.homology.programs import Workspace
from rotome.proteins.identifiers import Directory
from rotome.proteins.inputs import read_proteins
from rotome.proteins.substitution import NO_HOMOLOGUE, substitution_rows
from rotome.proteins.supplied import read_profiles
from tests.proteins.homology.families import needs_programs, protein, relative

A, B = protein(1, 60), protein(2, 80)


def pssm(name, sequence, shift=0):
    return Upload(name, write_pssm(sequence, substitution_rows(sequence) + shift).encode())


def without_its_end(upload, rows):
    return Upload(upload.name, b"\n".join(upload.data.split(b"\n")[: 3 + rows]))


def a3m(name, header, rows):
    others = "".join(f">hit{number}\n{row}\n" for number, row in enumerate(rows[1:]))
    return Upload(name, f">{header}\n{rows[0]}\n{others}".encode())


def zipped(*uploads):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for upload in uploads:
            archive.writestr(f"profiles/{upload.name}", upload.data)
    return Upload("all.zip", buffer.getvalue())


def assert_shifts(encodings, expected):
    for encoding, (sequence, shift) in zip(encodings, expected, strict=True):
        np.testing.assert_array_equal(encoding.profile, substitution_rows(sequence) + shift)


def test_without_a_fasta_the_files_name_the_proteins():
    packed = Upload("NP_1.2.pssm.gz", gzip.compress(pssm("", B, 2).data))
    clutter = Upload("a.fasta", f">a\n{A}\n".encode()), Upload("plot.png", b"\x89PNG\0")
    proteins, encodings = read_profiles([zipped(pssm("a.txt", A, 1), *clutter), packed])
    assert (proteins.names, proteins.sequences) == (["a", "NP_1.2"], [A, B])
    assert_shifts(encodings, [(A, 1), (B, 2)])


def test_an_alignment_is_found_by_its_querys_id_or_its_file():
    proteins, _ = read_profiles([a3m("x.a3m", "sp|P12345|A_YEAST", [A]), a3m("b.a3m", "101", [B])])
    assert proteins.names == ["sp|P12345|A_YEAST", "b"]
    assert Directory(proteins).find("P12345") == Directory(proteins).find("x") == proteins.names[:1]


def test_with_a_fasta_profiles_are_matched_by_sequence():
    proteins = read_proteins({"a": A, "b": B, "copy": A, "rare": "U" + B})
    files = [pssm("a.pssm", B, 2), pssm("1.pssm", A, 1), pssm("2", "X" + B), pssm("3", A + B)]
    same, encodings = read_profiles(files, proteins)
    assert same is proteins
    assert_shifts(encodings, [(A, 1), (B, 2), (A, 1), ("X" + B, 0)])


def test_proteins_with_one_sequence_keep_their_own_files():
    files = [pssm("b.pssm", A, 2), pssm("a.pssm", A, 1)]
    assert_shifts(read_profiles(files, read_proteins({"a": A, "b": A}))[1], [(A, 1), (A, 2)])


def test_a_matrix_without_its_closing_lines_needs_its_sequence():
    bare = without_its_end(pssm("a.pssm", A), len(A))
    assert_shifts(read_profiles([bare], read_proteins({"a": A}))[1], [(A, 0)])
    with pytest.raises(InputError, match=r"a\.pssm may be cut short"):
        read_profiles([bare])


@pytest.mark.parametrize(
    ("files", "proteins", "cause"),
    [
        ([pssm("x.pssm", A[:20] + "X" + A[20:])], {"a": A}, "another sequence .* position 21"),
        ([pssm("P12345.pssm", B), pssm("x", B)], {"sp|P12345|A": A}, "P12345.pssm is for another"),
        ([without_its_end(pssm("a.pssm", A), 40)], {"a": A}, "covers 40 of the 60 residues"),
        ([pssm("a.pssm", A)], {"a": A, "b": B}, 'No uploaded profile .* protein "b"'),
        ([pssm("x", A), pssm("y", A, 1)], {"a": A}, "different profiles in x, y"),
        ([pssm("a.pssm", A), pssm("a.txt", B)], None, "different profiles with one name"),
        ([pssm("a.pssm", "MKV")], None, 'The profile "a" .* at least 10 residues'),
        ([zipped(Upload("README", b"hello"))], None, r"No PSSM .* in all\.zip"),
        ([zipped(pssm("a.pssm", A), Upload("b.pssm", b""))], None, r"all\.zip/profiles/b\.pssm"),
        ([Upload("pairs.tsv", b"a\tb\n")], None, r"pairs\.tsv is not a PSI-BLAST"),
        ([Upload("p.fasta", f">a\n{A}\n>b\n{B}\n".encode())], None, "not an alignment"),
    ],
)
def test_a_profile_that_cannot_be_trusted_is_refused(files, proteins, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_profiles(files, proteins and read_proteins(proteins))
    assert refusal.value.field == "pssms"


def test_an_alignment_of_the_query_alone_gives_blosum62_with_a_note():
    (encoding,) = read_profiles([a3m("a.a3m", "a", [A, A])])[1]
    assert_shifts([encoding], [(A, 0)])
    assert encoding.notes == (NO_HOMOLOGUE,)


@needs_programs
@pytest.mark.parametrize("depth", [3, 30, 300])
def test_an_alignments_profile_is_close_to_the_one_psiblast_makes_of_it(depth):
    query = protein(3, 200)
    relatives = (relative(query, seed, 0.3 + seed % 5 / 10) for seed in range(depth))
    rows = [query, *("-" * (5 + n % 30) + row[5 + n % 30 :] for n, row in enumerate(relatives))]
    alignment = a3m("q.a3m", "q", rows)
    with Workspace() as workspace:
        (workspace.folder / "msa").write_bytes(alignment.data)
        (workspace.folder / "subject").write_text(f">s\n{query}\n")
        workspace.run("psiblast -in_msa msa -subject subject -out_ascii_pssm pssm")
        theirs = read_pssms(Upload.of(workspace.folder / "pssm"))[0].scores
    ours = read_profiles([alignment])[1][0].profile
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95
    assert np.abs(ours - theirs).mean() < 0.5


def test_a_heat_map_keeps_a_name_as_text():
    picture = heat_map("--><b>$\\x$</b>\x01", A, substitution_rows(A), "svg")
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.fromstring(picture).iter()}
    assert "image" in tags
    assert "b" not in tags


def test_a_giant_gets_a_small_heat_map():
    giant = protein(4, 34_350)
    picture = heat_map("titin", giant, substitution_rows(giant), "png")
    assert picture.startswith(b"\x89PNG")
    assert len(picture) < 1_000_000
