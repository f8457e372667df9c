"""The kernels that turn rows of text into numbers, and find where there are none."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.expression.inputs.kinds import MISSING, TEXT, UNREAD
from rotome.trees.compiled import bare_kernel, inner_kernel, kernel

Bytes = NDArray[np.uint8]

MARGIN = 8
"""Bytes that must follow the last line, since the kernel reads whole words."""

_POWERS = 10.0 ** np.arange(23)  # all that a float64 holds exactly
_EACH_BYTE = 0x0101010101010101
_NEWLINE, _SPACE, _PLUS, _MINUS, _ZERO = b"\n +-0"
_A, _E, _I, _M, _N, _Z = b"aeimnz"
_LOWER = 32


@inner_kernel(inline="always")
def _byte(text: Bytes, at: int) -> int:
    return text[np.uintp(at)]  # Unsigned, so that there is no check for a negative index.


@inner_kernel()
def _word(text: Bytes, at: int) -> int:
    """Eight bytes, the first lowest, with each digit as its value."""
    word = 0
    for offset in range(8):
        word |= _byte(text, at + offset) << 8 * offset
    return word ^ _EACH_BYTE * _ZERO


@inner_kernel()
def _not_digits(word: int) -> int:
    """1 in each byte that is over nine, and perhaps in the byte after one."""
    return ((word + _EACH_BYTE * 0x76) | word) >> 7 & _EACH_BYTE


@inner_kernel()
def _value(word: int) -> int:
    """Of eight digits."""
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF  # pairs
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF  # fours
    return np.int32(word * 10_000 + (word >> 32))  # type: ignore[return-value]


@inner_kernel()
def _digits(text: Bytes, at: int) -> tuple[int, int]:
    """The value and length of a run of up to eight digits.

    All eight bytes are handled as one word, because a loop over runs of uneven length spends most
    of its time on mispredicted branches.
    """
    word = _word(text, at)
    length = trailing_zeros(_not_digits(word)) >> 3  # type: ignore[call-arg]
    half_shift = 32 - 4 * length  # A shift by all 64 bits is undefined.
    return _value(word << half_shift << half_shift), length


@kernel
def _short_numbers(text: Bytes, ends: IntArray, point: int) -> FloatArray:
    """Each cell that is a plain number of up to eight characters; NaN for the rest and the first.

    Those are most cells of most files. The arithmetic has no branch, so it runs on vectors.
    """
    numbers = np.full(len(ends), np.nan, np.float32)
    words = np.empty(256, np.int64)
    for first in range(1, len(ends), len(words)):
        before, own, out = ends[first - 1 :], ends[first : first + len(words)], numbers[first:]
        for cell in range(len(own)):
            words[cell] = _word(text, before[cell] + 1)
        for cell in range(len(own)):
            word, length = words[cell], own[cell] - before[cell] - 1
            negative = word & 0xFF == _MINUS ^ _ZERO
            word = (word & ~0xFF if negative else word) << (-8 * length & 63)
            mark = _not_digits(word)
            marked, whole = mark * 0xFF, mark - 1 if mark else 0
            plain = (mark & whole == 0) & (word & marked == _EACH_BYTE * (point ^ _ZERO) & marked)
            digits = word & ~(whole | marked) | (word & whole) << 8
            number = _value(digits) / max(_value(mark), np.int32(1))
            short = (negative + (mark != 0) < length) & (length <= 8)
            out[cell] = (-number if negative else number) if plain & short else np.nan
    return numbers


@inner_kernel(inline="always")
def _number(text: Bytes, at: int, point: int) -> tuple[float, int]:
    """The plain number that starts here, or NaN, and the position after it."""
    negative = _byte(text, at) == _MINUS
    whole, digits = _digits(text, at + negative)
    at += negative + digits
    value = float(whole)
    if _byte(text, at) == point:
        at += 1
        scale, length = 1.0, 8
        while length == 8:
            fraction, length = _digits(text, at)
            scale *= _POWERS[np.uintp(length)]
            value += fraction / scale
            digits += length
            at += length
    if _byte(text, at) | _LOWER == _E and _byte(text, at + 1) in (_MINUS, _PLUS):
        exponent, length = _digits(text, at + 2)
        if length and exponent < len(_POWERS):
            value = (
                value / _POWERS[exponent] if text[at + 1] == _MINUS else value * _POWERS[exponent]
            )
            at += 2 + length
    return (1 - 2 * negative) * value if digits else np.nan, at


def scan(
    text: Bytes, separator: int, point: int, values: FloatArray, kinds: Bytes
) -> tuple[bytes, int]:
    """Fill `values` and `kinds`, both (n_rows, width), from lines that each end in a line feed.

    Only plain numbers, empty cells, NA and plain words are told here. Returns the other cells,
    which are UNREAD, a line each, and the first row that has too few cells or too many, or -1.
    """
    lines = text[:-MARGIN]
    ends = np.flatnonzero((lines == separator) | (lines == _NEWLINE))
    unread = np.empty_like(text)
    size, ragged = _scan(
        text, ends, _short_numbers(text, ends, point), point, values, kinds, unread
    )
    return unread[:size].tobytes(), ragged


@bare_kernel
def _scan(
    text: Bytes,
    ends: IntArray,
    short: FloatArray,
    point: int,
    values: FloatArray,
    kinds: Bytes,
    unread: Bytes,
) -> tuple[int, int]:
    cell = copied = 0
    end = -1
    n_rows, width = values.shape
    for row in range(n_rows):
        for column in range(width):
            if column and _byte(text, end) == _NEWLINE:
                return copied, row
            start, end = end + 1, ends[np.uintp(cell)]
            values[row, column] = known = short[np.uintp(cell)]
            cell += 1
            if known == known:
                continue

            while _byte(text, start) == _SPACE and start < end:
                start += 1
            value, after = _number(text, start, point)
            if (after == end) & (value == value):
                values[row, column] = value
                continue

            letter = text[start] | _LOWER
            if end == start or (end == start + 2 and letter == _N and text[end - 1] | _LOWER == _A):
                kinds[row, column] = MISSING
            elif _A <= letter <= _Z and letter not in (_I, _M, _N):  # inf, missing, null
                kinds[row, column] = TEXT
            else:
                kinds[row, column] = UNREAD
                for offset in range(end - start):
                    unread[copied + offset] = text[start + offset]
                copied += end - start + 1
                unread[copied - 1] = _NEWLINE
        while text[end] != _NEWLINE:  # Empty cells may follow.
            start, end = end + 1, ends[cell]
            cell += 1
            for at in range(start, end):
                if text[at] != _SPACE:
                    return copied, row
    return copied, -1


@inner_kernel(inline="always")
def _wordiness(kind: int) -> int:
    return 2 * (kind == TEXT) - (kind != MISSING)


@kernel
def wordy_columns(kinds: Bytes, rows: BoolArray) -> BoolArray:
    """The columns in which, over these rows, text outnumbers numbers."""
    margins = np.zeros(kinds.shape[1], np.int32)
    for row in range(len(kinds)):
        if rows[row]:
            for column in range(len(margins)):
                margins[column] += _wordiness(kinds[row, column])
    return margins > 0


@kernel
def wordy_rows(kinds: Bytes, columns: BoolArray) -> BoolArray:
    """The same for rows, over these columns."""
    margins = np.zeros(len(kinds), np.int32)
    for row in range(len(kinds)):
        margin = 0
        for column in range(len(columns)):
            margin += _wordiness(kinds[row, column]) * columns[column]
        margins[row] = margin
    return margins > 0
