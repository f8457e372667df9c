"""The kernel that turns rows of text into numbers."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rotome.arrays import FloatArray
from rotome.expression.inputs.kinds import MISSING, TEXT, UNREAD
from rotome.trees.compiled import bare_kernel, inner_kernel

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
def _digits(text: Bytes, at: int) -> tuple[int, int]:
    """The value and length of a run of up to eight digits.

    All eight bytes are handled as one word, because a loop over runs of uneven length spends most
    of its time on mispredicted branches.
    """
    word = 0
    for offset in range(8):
        word |= _byte(text, at + offset) << 8 * offset
    word ^= _EACH_BYTE * _ZERO
    over_nine = ((word + _EACH_BYTE * 0x76) | word) & (_EACH_BYTE << 7)
    length = trailing_zeros(over_nine) >> 3  # type: ignore[call-arg]
    half_shift = 32 - 4 * length  # A shift by all 64 bits is undefined.
    word = word << half_shift << half_shift
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF  # pairs of digits
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF  # fours
    return (word * 10_000 + (word >> 32)) & 0xFFFFFFFF, length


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


@bare_kernel
def scan(
    text: Bytes, separator: int, point: int, values: FloatArray, kinds: Bytes, unread: Bytes
) -> tuple[int, int]:
    """Fill `values` and `kinds`, both (n_rows, width), from lines that each end in a line feed.

    Only plain numbers, empty cells, NA and plain words are told here. Any other cell is UNREAD,
    and is copied to `unread`, a line each. Returns the bytes copied, and the first row that has
    too few cells or too many, or -1.
    """
    at = copied = 0
    n_rows, width = values.shape
    for row in range(n_rows):
        byte = separator
        for column in range(width):
            if byte == _NEWLINE:
                return copied, row
            while _byte(text, at) == _SPACE and separator != _SPACE:
                at += 1
            start = at
            value, at = _number(text, at, point)
            byte = _byte(text, at)
            if (byte == separator) | (byte == _NEWLINE) and not np.isnan(value):
                values[row, column] = value
                at += 1
                continue

            while byte != separator and byte != _NEWLINE:
                at += 1
                byte = text[at]
            letter = text[start] | _LOWER
            values[row, column] = np.nan
            if at == start or (at == start + 2 and letter == _N and text[at - 1] | _LOWER == _A):
                kinds[row, column] = MISSING
            elif _A <= letter <= _Z and letter not in (_I, _M, _N):  # inf, missing, null
                kinds[row, column] = TEXT
            else:
                kinds[row, column] = UNREAD
                for offset in range(at - start):
                    unread[copied + offset] = text[start + offset]
                copied += at - start + 1
                unread[copied - 1] = _NEWLINE
            at += 1
        while byte != _NEWLINE:  # Empty cells may follow.
            byte = text[at]
            at += 1
            if (byte != separator) & (byte != _SPACE) & (byte != _NEWLINE):
                return copied, row
    return copied, -1
