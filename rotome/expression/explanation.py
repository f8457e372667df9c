"""The genes that drove a prediction."""

import numpy as np
import polars as pl

from rotome.arrays import FloatArray, IntArray, blocks
from rotome.expression.samples import Admitted
from rotome.trees.ensemble import Ensemble


def by_class(classes: list[str], columns: FloatArray) -> pl.Series:
    """A struct for each row, with a field for each class."""
    return pl.DataFrame(dict(zip(classes, columns.T, strict=True))).to_struct()


def driving_genes(
    ensemble: Ensemble,
    admitted: Admitted,
    winners: IntArray,
    genes: pl.DataFrame,
    typical: FloatArray,
    classes: list[str],
    count: int,
) -> pl.Series:
    """For each sample, the `count` genes that added most to its winning class's score.

    `genes` describes the selected genes; `value`, `typical` and `contribution` are added to it.
    """
    count = min(count, len(genes))
    best, amounts = [], []
    for block in blocks(len(winners), len(genes) * len(classes)):
        own = winners[block]
        shares = ensemble.contributions(admitted.inputs[block])
        shares = shares[np.arange(len(own)), :, own]
        best.append(np.argsort(-shares, axis=1, kind="stable")[:, :count])
        amounts.append(np.take_along_axis(shares, best[-1], axis=1))
    columns = np.concatenate(best).ravel()
    rows = np.arange(len(winners)).repeat(count)
    table = genes[columns].with_columns(
        value=pl.Series(_decimal(admitted.values[rows, columns]), nan_to_null=True),
        typical=by_class(classes, _decimal(typical[:, columns].T)),
        contribution=np.concatenate(amounts).ravel().astype(np.float64),
    )
    return table.to_struct().reshape((len(winners), count)).arr.to_list()


def _decimal(values: FloatArray) -> FloatArray:
    """As float64, such that 0.1 is still written 0.1."""
    text = pl.Series(values.ravel()).cast(pl.String)
    return text.cast(pl.Float64).to_numpy().reshape(values.shape)
