"""The tables that the tree benchmark runs on."""

import gzip
import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from Bio.SeqIO.FastaIO import SimpleFastaParser
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold

from rotome.arrays import FloatArray, IntArray

Table = tuple[FloatArray, IntArray]

_RESIDUE_GROUPS = ("AG", "C", "DE", "FWY", "H", "ILMV", "KR", "NQ", "P", "ST")


def _data(*path: str) -> Path:
    folder = os.environ.get("ROTOME_BENCHMARK_DATA")
    if not folder:
        raise FileNotFoundError("ROTOME_BENCHMARK_DATA is not set")
    return Path(folder, *path)


def _expression(name: str, n_genes: int | None = None) -> Table:
    """Raw values of every gene, or of the most variable ones, which are chosen without labels."""
    table = pl.read_csv(_data("expression", f"{name}.csv.gz"), infer_schema_length=None)
    X = table.drop("sample", "class", "split", strict=False).to_numpy().astype(np.float32)
    y = np.unique(table["class"].to_numpy(), return_inverse=True)[1]
    return X[:, np.sort(np.argsort(-X.var(axis=0))[:n_genes])], y


def _yeast_pairs() -> Table:
    """Each protein as the shares of its dipeptides, over ten groups of residues."""
    group = {residue: i for i, residues in enumerate(_RESIDUE_GROUPS) for residue in residues}
    vectors = {}
    with gzip.open(_data("ppi", "yeast", "proteins.fasta.gz"), "rt") as file:
        for title, sequence in SimpleFastaParser(file):
            codes = np.array([group[residue] for residue in sequence if residue in group])
            counts = np.bincount(10 * codes[:-1] + codes[1:], minlength=100)
            vectors[title.split()[0]] = counts / counts.sum()
    pairs = pl.read_csv(_data("ppi", "yeast", "pairs.tsv.gz"), separator="\t")
    X = np.array([np.concatenate([vectors[a], vectors[b]]) for a, b, _ in pairs.iter_rows()])
    return X, pairs["label"].to_numpy()


def _synthetic(n_rows: int, n_features: int, n_classes: int, skewed: bool = False) -> Table:
    X, y = datasets.make_classification(
        n_rows,
        n_features,
        n_informative=n_features // 2,
        n_classes=n_classes,
        n_clusters_per_class=3,
        flip_y=0.02,
        random_state=0,
    )
    return np.exp(X) if skewed else X, y


_TABLES: dict[str, Callable[[], Table]] = {
    "cns-100": lambda: _expression("cns", 100),
    "colon": lambda: _expression("colon"),
    "srbct": lambda: _expression("srbct"),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast-cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "yeast-pairs": _yeast_pairs,
    "log-normal": lambda: _synthetic(10_000, 30, 3, skewed=True),
    "ten-classes": lambda: _synthetic(25_000, 40, 10),
    "long": lambda: _synthetic(250_000, 20, 2),
}
NAMES = list(_TABLES)


def load(name: str) -> Table:
    """Features as float32, and class numbers. Raises FileNotFoundError if the data is not here."""
    X, y = _TABLES[name]()
    return np.ascontiguousarray(X, np.float32), y


def folds(table: Table, count: int) -> list[tuple[FloatArray, IntArray, FloatArray, IntArray]]:
    """Training and held-out rows of the first `count` folds of repeated stratified 5-fold."""
    X, y = table
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=count, random_state=0).split(X, y)
    return [(X[kept], y[kept], X[out], y[out]) for kept, out in islice(splits, count)]
