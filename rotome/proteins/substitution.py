"""BLOSUM62, for the positions and proteins about which no homologue says anything."""

from functools import cache

import numpy as np

from rotome.arrays import FloatArray
from rotome.proteins.profiles import RESIDUES

NO_HOMOLOGUE = "No homologue was found, so BLOSUM62 rows stand in for the PSSM."

_NEAREST = str.maketrans("UOJ", "CKX")


def searchable(sequence: str) -> str:
    """The sequence in BLOSUM62's alphabet: U as C, O as K, and J as X. B, Z and X have rows."""
    return sequence.translate(_NEAREST)


@cache
def _rows_by_code() -> FloatArray:
    from Bio.Align import substitution_matrices

    blosum = substitution_matrices.load("BLOSUM62")
    rows = np.zeros((128, len(RESIDUES)), np.float32)
    for letter in blosum.alphabet:
        rows[ord(letter)] = [blosum[letter][residue] for residue in RESIDUES]
    return rows


def substitution_rows(sequence: str) -> FloatArray:
    """Each residue's BLOSUM62 row, shape (length, 20)."""
    return _rows_by_code()[np.frombuffer(searchable(sequence).encode(), np.uint8)]
