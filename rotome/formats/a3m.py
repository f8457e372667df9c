"""A3M: FASTA in which capitals and `-` are alignment columns, and lower case is an insertion."""

import re
import string
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rotome.errors import InputError, TooLargeError
from rotome.formats import fasta
from rotome.formats.upload import Upload, quoted

GAP = ord("-")
MAX_ROWS = 1_000_000

_NOT_COLUMNS = str.maketrans("", "", string.ascii_lowercase + string.whitespace + ".*")
_ANNOTATION = re.compile(r"(?:ss|sa|aa)_(?:pred|conf|dssp)\b|\S{0,1000}_consensus\b|Consensus\b")
_COMPLEX = re.compile(rb"#\d+,\d+")


@dataclass(frozen=True)
class Alignment:
    header: str
    rows: NDArray[np.uint8]
    """ASCII codes, shape (n_sequences, query length). The first row is the query."""

    @property
    def query(self) -> str:
        return self.rows[0].tobytes().decode()


def read_alignment(upload: Upload) -> Alignment:
    """The columns in which the first sequence has a residue. A2M and aligned FASTA read alike."""
    data = upload.unpacked()
    if _COMPLEX.match(data):
        raise InputError(
            f"{upload.name} aligns a complex of several chains. Give one file a chain."
        )
    # MMseqs2 and ColabFold end an alignment with a zero byte.
    if data.startswith((b">", b"#")) and data[1:2] != b"\0":
        data = data.rstrip(b"\0\r\n")
        if b"\n\0>" in data:
            raise InputError(f"{upload.name} joins several alignments. Give one file a protein.")
    header = ""
    rows: list[str] = []
    for record in fasta.read(Upload(upload.name, data)):
        if _ANNOTATION.match(record.header):
            continue
        row = record.sequence.translate(_NOT_COLUMNS)
        where = f"{upload.name} line {record.line:,}: {quoted(record.header, 30)}"
        if wrong := re.search("[^A-Z-]", row):
            raise InputError(f"{where} holds {quoted(wrong[0])}, which is no residue and no gap.")
        if not rows:
            header = record.header
            if re.search("[a-z]", record.sequence) or not row.strip("-"):
                raise InputError(
                    f"{where} is the query, so it must be whole and in capitals: lower case"
                    " marks insertions. HH-suite's `reformat.pl -M first` writes it so."
                )
        elif len(row) != len(rows[0]):
            raise InputError(
                f"{where} has {len(row):,} columns, and the query {len(rows[0]):,}. The file is"
                " cut short, or it is not an alignment."
            )
        if len(rows) == MAX_ROWS:
            raise TooLargeError(f"{upload.name} has over {MAX_ROWS:,} sequences. Filter it.")
        rows.append(row)
    if not rows:
        raise InputError(f"{upload.name} holds annotations but no sequence.")
    codes = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
    return Alignment(header, codes[:, codes[0] != GAP])
