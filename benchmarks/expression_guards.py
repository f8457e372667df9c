"""The guards from both sides: genuine files that must pass, and wrong files that must not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedKFold

from rotome.arrays import FloatArray, IntArray
from rotome.errors import InputError
from rotome.expression.features import gene_means
from rotome.expression.model import ExpressionModel
from rotome.expression.recipe import ExpressionRecipe
from rotome.expression.samples import Samples

WRONG_KINDS = ("log2", "z-scored", "foreign")


def measure(name: str, sets: dict[str, Samples], recipe: ExpressionRecipe) -> Counter[str]:
    """Counts over five folds of one set, and its published split if it has one."""
    samples, counts = sets[name], Counter[str]()
    folds = list(
        StratifiedKFold(5, shuffle=True, random_state=1).split(samples.ids, samples.labels)
    )
    if split := samples.annotations.get("split"):
        train, test = (np.flatnonzero(np.array(split) == part) for part in ("train", "test"))
        folds.append((train, test))
    others = [other for key, other in sets.items() if key != name]
    for train, test in folds:
        model, held_out = ExpressionModel.fit(recipe, samples, train), _rows(samples, test)
        labels = np.array(samples.labels)[test]
        by_class = [_rows(samples, test[labels == label]) for label in np.unique(labels)]
        for file in (held_out, _only(held_out, model.required_genes), *by_class):
            counts["genuine files"] += 1
            counts["genuine samples"] += len(file.ids)
            try:
                counts["unlabelled"] += model.predict(file)["label"].null_count()
            except InputError:
                counts["refused"] += 1
        for kind, file in _wrong_files(held_out, others):
            counts[kind] += 1
            try:
                model.admit(file)
            except InputError:
                counts[f"{kind} caught"] += 1
            else:
                counts[f"missed: {file.source}"] += 1
    return counts


def _wrong_files(genuine: Samples, others: list[Samples]) -> Iterator[tuple[str, Samples]]:
    def changed(source: str, values: FloatArray) -> Samples:
        return replace(genuine, source=source, values=values.astype(np.float32))

    values = genuine.values
    if np.nanmax(values) <= 2:  # Already log10 ratios.
        yield "log2", changed("log2 ratios", values * np.log2(10))
        yield "log2", changed("logs undone", 10**values)
    else:
        floor = 1 if np.nanmax(values) > 100 else 1e-3
        yield "log2", changed("log2", np.log2(np.maximum(values, floor)))
        yield "log2", changed("log2(x + 1)", np.log2(np.maximum(values, 0) + 1))
    yield "z-scored", changed("z-scored genes", _standardised(values))
    yield "z-scored", changed("z-scored samples", _standardised(values.T).T)

    order = np.random.default_rng(0).permutation(len(genuine.genes))
    yield "foreign", changed("shuffled ids", values[:, order])
    for other in others:
        some = _rows(other, np.linspace(0, len(other.ids) - 1, len(values)).astype(int))
        yield "foreign", some
        borrowed = some.values[:, order % len(other.genes)]
        yield "foreign", changed(f"{other.source} under this platform's ids", borrowed)


def _standardised(values: FloatArray) -> FloatArray:
    centred = values - gene_means(np.ascontiguousarray(values))[0]
    return centred / np.sqrt(gene_means(np.ascontiguousarray(centred**2))[0] + 1e-12)


def _rows(samples: Samples, rows: IntArray) -> Samples:
    return Samples(
        samples.source, [samples.ids[r] for r in rows], samples.genes, samples.values[rows]
    )


def _only(samples: Samples, genes: list[str]) -> Samples:
    kept = np.flatnonzero(np.isin(samples.genes, genes))
    return replace(samples, genes=[samples.genes[g] for g in kept], values=samples.values[:, kept])
