"""From a cell of a pair list to its protein: by name, or by the sequence that the cell holds.

`position` gives a place in `proteins`, or raises an error that is to follow the row's number.
`shown` gives the names that results carry.
"""

import polars as pl

from rotome.arrays import IntArray
from rotome.errors import InputError, listing
from rotome.formats.interactions import ALTERNATIVE
from rotome.formats.upload import quoted
from rotome.proteins.identifiers import MOST_NAMESAKES, Directory, check_name, first_word
from rotome.proteins.pairs import Proteins
from rotome.proteins.sequences import clean, split_header


class ByName:
    """Finds the proteins that a list names."""

    def __init__(self, proteins: Proteins, source: str) -> None:
        self.proteins, self._source = proteins, source
        self._directory = Directory(proteins)
        self._positions = {name: position for position, name in enumerate(proteins.names)}

    def is_protein(self, cell: str, *, any_case: bool = True) -> bool:
        return bool(self._directory.find(cell, any_case=any_case))

    def position(self, written: str) -> int:
        if written in self._positions:
            return self._positions[written]
        shown, _, others = written.partition(ALTERNATIVE)
        if not written:
            raise InputError("a pair needs two proteins")
        ids = others if ALTERNATIVE in others else written
        names = self._directory.find(ids.strip())
        if not names:
            raise InputError(
                f"protein {quoted(shown)} is not in {self._source}, whose ids look like "
                f"{quoted(self.proteins.names[0])}"
            )
        positions = [self._positions.get(name, -1) for name in names]
        sequences = {self.proteins.sequences[at] if at >= 0 else None for at in positions}
        if len(sequences) > 1 or len(names) == MOST_NAMESAKES:
            raise InputError(
                f"protein {quoted(shown)} is ambiguous in {self._source}: name one of "
                f"{listing(names)}"
            )
        if positions[0] < 0:
            raise InputError(f"protein {quoted(shown)} was skipped")
        return positions[0]

    def shown(self, written: pl.Series, positions: IntArray) -> pl.Series:
        if ALTERNATIVE not in written[0]:
            return written
        return written.str.splitn(ALTERNATIVE, 2).struct[0]


class BySequence:
    """Gathers the proteins of a list that holds their sequences."""

    def __init__(self) -> None:
        self.proteins = Proteins([], [])
        self._positions: dict[tuple[str, str, bool], int] = {}

    def is_protein(self, cell: str, *, any_case: bool = True) -> bool:
        try:
            clean(cell)
        except InputError:
            return False
        return any_case or cell.isupper() or len(cell) > 20  # "SequenceAlpha" is a heading

    def position(self, written: str) -> int:
        if not written:
            raise InputError("a pair needs two proteins")
        header, text = split_header(written)
        name = first_word(header)
        try:
            sequence, notes = clean(text)
            if name:
                check_name(name)
        except InputError as error:
            label = quoted(name or text.strip().partition(ALTERNATIVE)[0], 20)
            advice = ' (to pair proteins by name, send "proteins" too)' * (len(text) < 30)
            raise InputError(f"protein {label} {error}{advice}") from None
        names = self.proteins.names
        position = self._positions.setdefault((name, sequence, bool(notes)), len(names))
        if position == len(names):
            names.append(name or sequence)
            self.proteins.sequences.append(sequence)
            if notes:
                self.proteins.notes[position] = notes
        return position

    def shown(self, written: pl.Series, positions: IntArray) -> pl.Series:
        return pl.Series(self.proteins.names).gather(positions)
