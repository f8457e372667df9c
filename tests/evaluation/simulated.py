"""Small labelled sets with a known amount of signal."""

import numpy as np
import polars as pl

from rotome.evaluation.plan import Plan
from rotome.evaluation.study import Study
from rotome.expression.samples import Samples
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.profiles import RESIDUES

QUICK = {
    "selector": {"n_genes": 10},
    "classifier": {"method": "rotation-forest", "n_estimators": 8},
}
QUICK_PAIRS = {"profile": "search", "classifier": {"method": "rotation-forest", "n_estimators": 8}}


def samples(sizes=(25, 15), shift=2.0, genes=120, seed=0, names=("a", "b", "c"), **annotations):
    """Each class raises five genes of its own by `shift` standard deviations."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(seed).normal(8, 1, (len(labels), genes))
    values += shift * (np.arange(genes) // 5 == labels[:, None])
    return Samples(
        "simulated.csv",
        [f"s{i}" for i in range(len(labels))],
        [f"G{i}" for i in range(genes)],
        values.astype(np.float32),
        [names[label] for label in labels],
        annotations,
    )


def pairs_of(ends, labels, sequences=None, seed=0, **columns):
    ends = np.asarray(ends, np.int32)
    letters = np.random.default_rng(seed).choice(list(RESIDUES), (ends.max() + 1, 30))
    sequences = sequences or ["".join(row) for row in letters]
    names = np.array([f"P{i}" for i in range(len(sequences))])
    table = {"a": names[ends[:, 0]], "b": names[ends[:, 1]], "first": ends[:, 0]}
    table |= {"second": ends[:, 1], "label": np.asarray(labels, np.int8), **columns}
    return Pairs(Proteins(names.tolist(), sequences), pl.DataFrame(table))


def network(n_proteins=150, n_pairs=1200, seed=0):
    """Proteins interact when they are of one of three kinds, which is their number modulo 3."""
    rng = np.random.default_rng(seed)
    ends = np.column_stack(np.triu_indices(n_proteins, 1))
    same = ends[:, 0] % 3 == ends[:, 1] % 3
    chosen = [rng.permutation(ends[side])[: n_pairs // 2] for side in (same, ~same)]
    return pairs_of(np.vstack(chosen), np.repeat([1, 0], n_pairs // 2), seed=seed)


def summaries(recipe, pairs, signal=1.0, seed=0):
    """Noise, plus a pattern for each kind of protein."""
    n, width = len(pairs.proteins.names), recipe.summary_width
    kinds = np.random.default_rng(99).normal(size=(3, width))
    noise = np.random.default_rng(seed).normal(size=(n, width))
    return (signal * kinds[np.arange(n) % 3] + noise).astype(np.float32)


def run(pairs, options, signal=1.0):
    plan = Plan(pairs, options)
    study = Study(plan, [summaries(recipe, pairs, signal) for recipe in plan.pair_recipes])
    return study.finish([study.run(task) for task in range(plan.tasks)])
