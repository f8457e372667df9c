import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.formats.pssm import COLUMNS, read_pssms, write_pssm
from rotome.formats.upload import Upload

SEQUENCE = "MKVLAAGIWE"
SCORES = np.random.default_rng(0).integers(-13, 14, (10, 20))
TEXT = write_pssm(SEQUENCE, SCORES)


def read(text):
    return read_pssms(Upload("p.pssm", text.encode()))


@given(st.text(COLUMNS + "BXZU", min_size=1, max_size=50), st.integers(0, 1000))
def test_a_written_matrix_reads_back_rounded(sequence, seed):
    scores = np.random.default_rng(seed).uniform(-20, 20, (len(sequence), 20))
    (pssm,) = read(write_pssm(sequence, scores))
    assert (pssm.sequence, pssm.order, pssm.closed) == (sequence, COLUMNS, True)
    np.testing.assert_array_equal(pssm.scores, np.rint(scores))


@pytest.mark.parametrize("order", [COLUMNS, "".join(sorted(COLUMNS))])
@pytest.mark.parametrize("cell", ["{:>3}", "{:>4}", "\t{}", ",{}", ";{}", ',"{}"'])
def test_columns_are_read_by_the_header_at_any_width(order, cell):
    scores = SCORES[:, [COLUMNS.index(residue) for residue in order]]
    lines = [" " * 9 + "".join(map(cell.format, order))]
    for position, (residue, row) in enumerate(zip(SEQUENCE, scores, strict=True), 1):
        lines.append(f"{position:5} {residue}  " + "".join(map(cell.format, row)))
    (pssm,) = read("\r\n".join(lines))
    np.testing.assert_array_equal(pssm.columns(COLUMNS), SCORES)
    assert not pssm.closed


def test_joined_files_give_a_matrix_each():
    assert [p.sequence for p in read(TEXT + write_pssm("WE", SCORES[:2]))] == [SEQUENCE, "WE"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("PssmWithParameters ::= {", "not a PSI-BLAST ASCII matrix"),
        ("\n" * 5000 + TEXT, "not a PSI-BLAST ASCII matrix"),
        (TEXT[: TEXT.index("    1 M")], "before its first row"),
        (TEXT[: TEXT.index("    4 L") + 30], "line 7: .* cut short"),
        (TEXT.replace("    4 L", "    5 L"), "line 7: position 5 stands where 4 should"),
        (TEXT.replace("    4 L  ", "    4 L nan "), "position 4 has a score outside"),
    ],
    ids=["checkpoint", "blank", "header", "half-row", "lost-row", "nan"],
)
def test_a_damaged_matrix_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("name", "length", "start"),
    [("blastpgp-P31946", 246, [-4, -4, -5]), ("blastplus-7CEI-A", 87, [-6, -7, -7])],
)
def test_real_files_are_read(benchmark_data, name, length, start):
    (pssm,) = read_pssms(Upload.of(benchmark_data / f"formats/protein/{name}.pssm"))
    assert (pssm.scores.shape, pssm.closed) == ((length, 20), True)
    assert pssm.scores[0, :3].tolist() == start
