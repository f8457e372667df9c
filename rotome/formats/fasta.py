"""FASTA: a header line that starts with `>`, then the sequence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rotome.errors import InputError
from rotome.formats.upload import Upload, quoted

_HEADER = re.compile(r"\n[ \t\ufeff]*>(.*)")
_COMMENT = re.compile(r"\n(?:[;#]|```).*")


class Record(NamedTuple):
    line: int
    header: str
    sequence: str
    """As written, line breaks included."""


def read(upload: Upload) -> Iterator[Record]:
    text = _COMMENT.sub("\n", "\n" + upload.text())
    header = _HEADER.search(text)
    before = text[: header.start()] if header else text
    if stray := re.search(r"\S.*", before):
        line = before.count("\n", 0, stray.start())
        raise InputError(
            f"{upload.name} is not a FASTA file: line {line} is {quoted(stray[0])}, where a header "
            'such as ">P04637" is expected. If this is the pair list, the files are swapped.'
        )
    if not header:
        raise InputError(f"{upload.name} is empty.")
    line = before.count("\n") + 1
    while header:
        following = _HEADER.search(text, header.end())
        sequence = text[header.end() : following.start() if following else len(text)]
        yield Record(line, header[1].strip(), sequence)
        line += sequence.count("\n") + 1
        header = following
