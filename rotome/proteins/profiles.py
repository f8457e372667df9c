"""What every profile source gives for a protein."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from rotome.arrays import FloatArray
from rotome.progress import Progress, silent

RESIDUES = "ARNDCQEGHILKMFPSTWYV"

SourceName = Literal["language-model", "language-model-large", "search", "psiblast"]


@dataclass(frozen=True)
class Encoding:
    profile: FloatArray
    """Log-odds scores, shape (length, 20), with columns in the order of `RESIDUES`."""
    embedding: FloatArray | None = None
    """A language model's pooled hidden states, of one length for all proteins."""
    notes: tuple[str, ...] = ()


class ProfileSource(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes whenever the encodings would: with the weights, database or parameters."""

    @property
    def release(self) -> str:
        """The weights or database, in words, for results to name."""

    def encode(self, sequences: Sequence[str], progress: Progress = silent) -> Iterator[Encoding]:
        """Encodings of cleaned sequences, in input order. None depends on the rest of the batch."""
