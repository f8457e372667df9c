"""PSI-BLAST's ASCII matrices (`-out_ascii_pssm` in BLAST+, `-Q` in blastpgp)."""

import re
from dataclasses import dataclass

import numpy as np

from rotome.arrays import FloatArray
from rotome.errors import InputError
from rotome.formats.upload import Upload

COLUMNS = "ARNDCQEGHILKMFPSTWYV"

_TITLE = (
    "Last position-specific scoring matrix computed, weighted observed percentages rounded down,"
    " information per position, and relative weight of gapless real matches to pseudocounts"
)
_SEPARATORS = str.maketrans({",": " ", ";": " ", '"': " ", "-": " -"})
_HEADER = re.compile(r"(?<![^\s,;\"])(?:[A-Za-z][ \t,;\"]{1,16}){19}[A-Za-z](?![^\s,;\"])")
_STATISTICS = re.compile(r"\s*K\s+Lambda|Standard |PSI ", re.IGNORECASE)


@dataclass(frozen=True)
class Pssm:
    sequence: str
    order: str
    """The residues of the columns, as the file's header gives them."""
    scores: FloatArray
    """Shape (length, 20)."""
    closed: bool
    """Whether the K and Lambda lines follow, which shows that no row is lost from the end."""

    def columns(self, order: str) -> FloatArray:
        return self.scores[:, [self.order.index(residue) for residue in order]]


def is_pssm(upload: Upload) -> bool:
    """Whether a matrix's header is near the start."""
    return any(map(_order, upload.unpacked()[:4096].decode("latin-1").splitlines()))


def read_pssms(upload: Upload) -> list[Pssm]:
    """The matrices in a file: one, or several if files were joined."""
    text = upload.text()
    # A row takes over 40 characters, so a file of far shorter lines needs no closer look.
    lines = text.split("\n") if text.count("\n") < 1000 + len(text) // 10 else []
    headers = [(at, order) for at, line in enumerate(lines) if (order := _order(line))]
    if not headers:
        raise InputError(
            f"{upload.name} is not a PSI-BLAST ASCII matrix: no line names the 20 residue columns."
            " Write it with `psiblast -out_ascii_pssm` (`-out_pssm` writes another format)."
        )
    ends = [at for at, _ in headers[1:]] + [len(lines)]
    return [
        _matrix(upload.name, lines[at + 1 : end], at + 2, order)
        for (at, order), end in zip(headers, ends, strict=True)
    ]


def _order(line: str) -> str | None:
    if line.lstrip(' \t"')[:1].isdigit() or not (match := _HEADER.search(line)):
        return None
    order = "".join(filter(str.isalpha, match[0])).upper()
    return order if sorted(order) == sorted(COLUMNS) else None


def _matrix(name: str, lines: list[str], first_number: int, order: str) -> Pssm:
    residues: list[str] = []
    scores: list[list[float]] = []
    closed = False
    for number, line in enumerate(lines, start=first_number):
        # blastpgp's columns are three wide, so a score of -10 touches its neighbour.
        cells = line.translate(_SEPARATORS).split(maxsplit=22)
        if not cells or not cells[0].isdigit():
            closed = closed or bool(_STATISTICS.match(" ".join(cells)))
            continue
        where = f"{name} line {number:,}"
        if cells[0] != str(len(residues) + 1):
            raise InputError(
                f"{where}: position {cells[0][:12]} stands where {len(residues) + 1} should."
                " Rows are missing or repeated; write the matrix again."
            )
        try:
            row = [float(cell) for cell in cells[2:22]]
        except ValueError:
            row = []
        if len(row) < len(order) or not re.fullmatch("[A-Za-z]", cells[1]):
            raise InputError(
                f"{where}: a position, a residue and 20 scores are expected. The file is damaged"
                " or cut short; write the matrix again."
            )
        residues.append(cells[1].upper())
        scores.append(row)
    if not residues:
        raise InputError(f"{name}: the matrix is cut short before its first row.")
    matrix = np.array(scores)
    if not (np.abs(matrix) <= 100).all():
        position = np.argmin((np.abs(matrix) <= 100).all(axis=1)) + 1
        raise InputError(f"{name}: position {position} has a score outside -100 to 100.")
    return Pssm("".join(residues), order, matrix.astype(np.float32), closed)


def write_pssm(sequence: str, scores: FloatArray) -> str:
    """A profile, shape (length, 20) in the order of `COLUMNS`, in the layout of BLAST+.

    The layout holds whole numbers, so scores are rounded. A profile has no observed percentages,
    information or weights, which are written as 0, and the statistics are those of BLOSUM62.
    """
    header = " " * 9 + "".join(f"{residue:>4}" for residue in COLUMNS * 2)
    layout = "%5d %s  " + "%4d" * len(COLUMNS) + " " + "   0" * len(COLUMNS) + "  0.00 0.00"
    rows = zip(sequence, np.rint(scores).astype(int).tolist(), strict=True)
    body = [layout % (position, residue, *row) for position, (residue, row) in enumerate(rows, 1)]
    statistics = [
        "                      K         Lambda",
        "Standard Ungapped    0.1340     0.3176",
        "Standard Gapped      0.0410     0.2670",
        "PSI Ungapped         0.1340     0.3176",
        "PSI Gapped           0.0410     0.2670",
    ]
    return "\n".join(["", _TITLE, header, *body, "", *statistics, ""])
