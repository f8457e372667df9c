"""What the readers of pair lists have in common."""

from dataclasses import dataclass, field

import polars as pl

from rotome.arrays import IntArray

ALTERNATIVE = "\x1f"
"""Joins a database's several ids for one protein. The first is the one to show."""


@dataclass
class Interactions:
    source: str
    a: pl.Series
    b: pl.Series
    line_numbers: IntArray | None = None
    """None for a list that came as JSON."""
    label: pl.Series | None = None
    split: pl.Series | None = None
    doubt: pl.Series | None = None
    """For a database's rows: why each is not physical, experimental evidence, or null if it is."""
    notes: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        if self.line_numbers is None:
            return f"{self.source}[{row}]"
        return f"{self.source} line {self.line_numbers[row]}"


GENETIC = "genetic interactions"
NOT_EXPERIMENTAL = "links with no experimental evidence (text-mined, predicted or inferred)"
NOT_PHYSICAL = "rows that show no physical binding (colocalisation, for one)"
NOT_PROTEINS = "interactions with RNA or another molecule that is no protein"
NEGATIVE = "rows marked negative"


def first_reason(*reasons: tuple[pl.Series, str]) -> pl.Series:
    """For each row, the first reason that holds, or null."""
    chosen = (pl.when(holds).then(pl.lit(reason)) for holds, reason in reasons)
    return pl.select(pl.coalesce(chosen)).to_series()


def alternatives(*ids: pl.Series) -> pl.Series:
    return pl.select(pl.concat_str(ids, separator=ALTERNATIVE)).to_series()
