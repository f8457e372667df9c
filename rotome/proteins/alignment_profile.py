"""A PSSM from a multiple alignment, on PSI-BLAST's scale and without any external program.

The steps are those of Altschul et al. (1997, 2009): position-based sequence weights, an effective
number of observations from the residues seen, and BLOSUM62 pseudocounts that shrink as a column
grows more conserved.
"""

from collections.abc import Iterator

import numpy as np

from rotome.arrays import FloatArray, IntArray
from rotome.formats.a3m import GAP, Alignment
from rotome.proteins.profiles import RESIDUES
from rotome.proteins.substitution import substitution_rows

_BACKGROUND = np.array(
    [78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64], dtype=float
)
"""Robinson and Robinson's residue frequencies, which BLAST uses."""
_BACKGROUND /= _BACKGROUND.sum()
_LAMBDA = 0.3176
"""Nats in a unit of BLOSUM62."""

_INNER_GAP, _ABSENT, _SYMBOLS = 20, 21, 22
_CODES = np.full(256, _ABSENT, np.uint8)
_CODES[[*RESIDUES.encode(), GAP]] = range(_ABSENT)
_BLOCK_CELLS = 1 << 20
_NEIGHBOURHOOD = 41


def alignment_profile(alignment: Alignment) -> FloatArray:
    """Whole-number scores, shape (length, 20). A column of one residue gets its BLOSUM62 row."""
    distinct = {row.tobytes(): at for at, row in enumerate(alignment.rows)}
    rows = alignment.rows[list(distinct.values())]
    counts = sum(_tally(block, np.ones(len(block))) for block in _blocks(rows))
    assert isinstance(counts, np.ndarray)
    seen = np.count_nonzero(counts[:, :_ABSENT], axis=1)

    # A sequence weighs the mean of 1 / (kinds in the column x sequences that share its own).
    shares = 1 / np.maximum(seen[:, None] * counts, 1)
    shares[:, _ABSENT] = 0
    weighted = np.zeros_like(counts)
    for block in _blocks(rows):
        covered = np.maximum(np.count_nonzero(block != _ABSENT, axis=1), 1)
        weighted += _tally(block, shares[np.arange(len(shares)), block].sum(axis=1) / covered)

    informed = counts[:, :_ABSENT].sum(axis=1) > 1
    weighted = weighted[informed]
    observed = weighted[:, :_INNER_GAP] + weighted[:, [_INNER_GAP]] * _BACKGROUND
    observed /= observed.sum(axis=1, keepdims=True)
    observations = np.minimum(_observations(counts), counts[:, :_ABSENT].sum(axis=1)) - 1

    profile = substitution_rows(alignment.query)
    profile[informed] = np.rint(_scores(observed, observations[informed, None].clip(0)))
    return profile


def _blocks(rows: IntArray) -> Iterator[IntArray]:
    """The rows as symbols, a few at a time. Gaps before and after a sequence are absences."""
    step = max(_BLOCK_CELLS // rows.shape[1], 1)
    for start in range(0, len(rows), step):
        residue = rows[start : start + step] != GAP
        inside = np.logical_or.accumulate(residue, axis=1)
        inside &= np.logical_or.accumulate(residue[:, ::-1], axis=1)[:, ::-1]
        yield np.where(inside, _CODES[rows[start : start + step]], _ABSENT)


def _tally(block: IntArray, weights: FloatArray) -> FloatArray:
    """The summed weight of each symbol in each column, shape (length, 22)."""
    length = block.shape[1]
    cells = (block + np.arange(length) * _SYMBOLS).ravel()
    totals = np.bincount(cells, np.repeat(weights, length), length * _SYMBOLS)
    return totals.reshape(length, _SYMBOLS).astype(float)


def _observations(counts: FloatArray) -> FloatArray:
    """How many random residues would show as many kinds as the varied half of nearby columns."""
    kinds = np.count_nonzero(counts[:, :_INNER_GAP], axis=1)
    padded = np.pad(kinds, _NEIGHBOURHOOD // 2, mode="reflect")
    nearby = np.sort(np.lib.stride_tricks.sliding_window_view(padded, _NEIGHBOURHOOD), axis=1)
    draws = np.arange(1, 401)
    expected_kinds = (1 - (1 - _BACKGROUND) ** draws[:, None]).sum(axis=1)
    return np.interp(nearby[:, _NEIGHBOURHOOD // 2 :].mean(axis=1), expected_kinds, draws)


def _scores(observed: FloatArray, observations: FloatArray) -> FloatArray:
    smoothed = (observations * observed + 5.5 * _BACKGROUND) / (observations + 5.5)
    information = (smoothed * np.log(smoothed / _BACKGROUND)).sum(axis=1, keepdims=True)
    share = np.minimum(0.0457 / np.maximum(information, 1e-4) ** 0.8, 0.9995)
    pseudocounts = 500 * share / (1 - share)
    expected_odds = observed @ np.exp(_LAMBDA * substitution_rows(RESIDUES))
    odds = observations * observed / _BACKGROUND + pseudocounts * expected_odds
    return np.log(odds / (observations + pseudocounts)) / _LAMBDA
