"""Proteins and pairs of them, cleaned and resolved."""

from dataclasses import dataclass, field

import polars as pl


@dataclass
class Proteins:
    names: list[str]
    sequences: list[str]
    """Cleaned, in the order of `names`. Two names may share a sequence."""
    notes: dict[int, list[str]] = field(default_factory=dict)
    """What cleaning altered, by position in `names`."""
    skipped: list[str] = field(default_factory=list)
    """One message for each record left out under `on_invalid=skip`."""
    headers: dict[str, str] = field(default_factory=dict)
    """The FASTA header by name, of skipped records too: it holds a protein's other names."""


@dataclass
class Pairs:
    proteins: Proteins
    """Only those that some pair uses."""
    table: pl.DataFrame
    """One row a pair, in input order.

    `a` and `b` (String) are the names as the user wrote them; `first` and `second` (Int32) are
    positions in `proteins`. Labelled input adds `label` (Int8, 1 for an interaction) and, where
    the file has one, `split` (String).
    """
    notes: list[str] = field(default_factory=list)
    """What was left out or altered in the list as a whole, with counts."""
    skipped: list[str] = field(default_factory=list)
    """One message for each of the first 10,000 pairs left out under `on_invalid=skip`."""
