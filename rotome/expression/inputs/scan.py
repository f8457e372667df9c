"""The kernel that turns rows of text into numbers."""

import numpy as np
from numpy.typing import NDArray

from rotome.arrays import FloatArray
from rotome.trees.compiled import bare_kernel

Bytes = NDArray[np.uint8]

NUMBER, MISSING, MISWRITTEN, TEXT, UNREAD = range(5)
"""What a cell holds. MISWRITTEN looks like a number, but is infinite or has no one reading."""

_POWERS = 10.0 ** np.arange(23)  # all that a float64 holds exactly
_MOST_DIGITS = 18
_NEWLINE, _SPACE, _PLUS, _MINUS, _ZERO, _NINE = b"\n +-09"
_A, _E, _I, _M, _N, _Z = b"aeimnz"
_LOWER = 32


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
            while text[at] == _SPACE and separator != _SPACE:
                at += 1
            start = at
            negative = text[at] == _MINUS
            at += negative
            mantissa = exponent = 0
            first = at
            while _ZERO <= text[at] <= _NINE:
                mantissa = mantissa * 10 + (text[at] - _ZERO)
                at += 1
            digits = at - first
            if text[at] == point:
                at += 1
                first = at
                while _ZERO <= text[at] <= _NINE:
                    if digits < _MOST_DIGITS:
                        mantissa = mantissa * 10 + (text[at] - _ZERO)
                        digits += mantissa > 0 or digits == 0
                        exponent -= 1
                    at += 1
            if digits and text[at] | _LOWER == _E and text[at + 1] in (_MINUS, _PLUS):
                sign = -1 if text[at + 1] == _MINUS else 1
                if _ZERO <= text[at + 2] <= _NINE and _ZERO <= text[at + 3] <= _NINE:
                    exponent += sign * ((text[at + 2] - _ZERO) * 10 + text[at + 3] - _ZERO)
                    at += 4
            byte = text[at]
            ended = byte == separator or byte == _NEWLINE
            if ended and 0 < digits <= _MOST_DIGITS and -len(_POWERS) < exponent <= 0:
                value = mantissa / _POWERS[-exponent]
                values[row, column] = -value if negative else value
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
            if byte != separator and byte != _SPACE and byte != _NEWLINE:
                return copied, row
    return copied, -1
