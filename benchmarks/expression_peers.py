"""What a user would assemble from pandas, fast-select and scikit-learn."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.splits import Fold
from rotome.expression.features import GeneFeatures
from rotome.expression.recipe import PRESETS, ExpressionRecipe
from rotome.trees.recipe import ClassifierRecipe

_SHRINKAGES = np.arange(0, 4.1, 0.25)


def accuracies(values: FloatArray, labels: IntArray, folds: Sequence[Fold]) -> dict[str, float]:
    """The usual classifiers on ranks within a sample, and an SVM on Rotome's own inputs."""
    ranks = pd.DataFrame(values).rank(axis=1, pct=True).to_numpy(np.float32)
    scores: dict[str, list[float]] = {}
    for fold in folds:
        known = labels[fold.train]
        filled = SimpleImputer().fit(ranks[fold.train])
        with warnings.catch_warnings(action="ignore"):  # About genes that are empty throughout.
            train, test = filled.transform(ranks[fold.train]), filled.transform(ranks[fold.test])
        scaler = StandardScaler().fit(train)
        own = GeneFeatures.fit(PRESETS["default"], values[fold.train], known)
        forest = RandomForestClassifier(200, random_state=0).fit(train, known)
        predictions = {
            "Linear SVM": _linear_svm(scaler.transform(train), known, scaler.transform(test)),
            "Shrunken centroids": _shrunken_centroids(train, known, test),
            "Random forest": forest.predict(test),
            "Linear SVM on the default's genes": _linear_svm(
                own.transform(values[fold.train]), known, own.transform(values[fold.test])
            ),
        }
        for name, predicted in predictions.items():
            scores.setdefault(name, []).append(np.mean(predicted == labels[fold.test]))
    return {name: float(np.mean(each)) for name, each in scores.items()}


def _linear_svm(train: FloatArray, labels: IntArray, test: FloatArray) -> IntArray:
    return SVC(kernel="precomputed").fit(train @ train.T, labels).predict(test @ train.T)


def _shrunken_centroids(train: FloatArray, labels: IntArray, test: FloatArray) -> IntArray:
    """Tibshirani's PAM, with the largest of the shrinkages that do best in inner folds."""

    def predictions(rows: IntArray, new: FloatArray) -> IntArray:
        values, known = train[rows] - train[rows].mean(axis=0), labels[rows]
        sizes = np.bincount(known)
        centroids = np.array([values[known == label].mean(axis=0) for label in range(len(sizes))])
        spreads = np.sqrt(((values - centroids[known]) ** 2).sum(axis=0) / (len(rows) - len(sizes)))
        spreads += np.median(spreads) + 1e-9
        new, errors = (new - train[rows].mean(axis=0)) / spreads, np.sqrt(1 / sizes - 1 / len(rows))
        margins = np.float32(_SHRINKAGES[:, None, None] * errors[:, None])
        shrunk = centroids / spreads - np.clip(centroids / spreads, -margins, margins)
        return (shrunk @ new.T + (np.log(sizes) - (shrunk**2).sum(axis=2) / 2)[..., None]).argmax(1)

    inner = StratifiedKFold(min(5, np.bincount(labels).min())).split(train, labels)
    right = sum((predictions(a, train[b]) == labels[b]).sum(axis=1) for a, b in inner)
    return predictions(np.arange(len(labels)), test)[np.argsort(right, kind="stable")[-1]]


def train(path: Path, recipe: ExpressionRecipe, folds: Sequence[Fold]) -> float:
    """Read a two-class file, cross-validate, calibrate and fit. Returns the held-out accuracy."""
    table = pd.read_csv(path, index_col=0).drop(columns="split")
    labels = pd.factorize(table.pop("class"), sort=True)[0]
    raw = table.dropna(axis=1, how="all").to_numpy()
    ranked = _ranked(raw) if recipe.selector.method == "moderated-gsnr" else None
    votes = np.zeros(len(labels))
    for fold in folds:
        votes[fold.test] = _fit(raw, ranked, labels, fold.train, recipe)(fold.test)
    LogisticRegression().fit(votes[:, None], labels)
    _fit(raw, ranked, labels, np.arange(len(labels)), recipe)
    return float(np.mean((votes > 0.5) == labels))


def _ranked(values: FloatArray) -> FloatArray:
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy()
    return (-np.log1p(-(ranks - 0.5) / np.isfinite(ranks).sum(axis=1, keepdims=True))) ** 1.5


def _fit(
    raw: FloatArray,
    ranked: FloatArray | None,
    labels: IntArray,
    rows: IntArray,
    recipe: ExpressionRecipe,
) -> Callable[[IntArray], FloatArray]:
    known, imputer = labels[rows], SimpleImputer(keep_empty_features=True)
    if ranked is None:
        from fast_select import ReliefF

        selector = ReliefF(recipe.selector.wanted(len(rows)), n_neighbors=10, backend="cpu")
        values = raw[:, selector.fit(imputer.fit_transform(raw[rows]), known).top_features_]
    else:
        filled = imputer.fit_transform(ranked[rows])
        means = np.array([filled[known == label].mean(axis=0) for label in (0, 1)])
        noise = (filled - means[known]).std(axis=0)
        order = np.argsort(-np.abs(means[0] - means[1]) / (noise + np.median(noise)))
        count = int(recipe.selector.wanted(len(rows)))
        reference = np.append(order[:count], order[count :: len(order) // 100][:100])
        values = _ranked(raw[:, reference])[:, :count]
    inputs = make_pipeline(imputer, StandardScaler()).fit(values[rows]).transform(values)
    rng = np.random.default_rng(0)
    members = [
        _member(inputs[rows], known, recipe.classifier, rng)
        for _ in range(recipe.classifier.members)
    ]
    return lambda new: expit(np.mean([member(inputs[new]) for member in members], axis=0))


def _member(
    inputs: FloatArray, labels: IntArray, recipe: ClassifierRecipe, rng: np.random.Generator
) -> Callable[[FloatArray], FloatArray]:
    order, blocks = rng.permutation(inputs.shape[1]), []
    for group in np.array_split(order, -(-len(order) // recipe.group_size)):
        rows = np.flatnonzero(np.isin(labels, [[0], [1], [0, 1]][rng.integers(3)]))
        sample = inputs[np.ix_(rng.choice(rows, len(rows) * 3 // 4), group)]
        blocks.append(PCA().fit(sample).components_.T)
    rotation = block_diag(*blocks)
    booster: Any
    if recipe.boosting == "gradient":
        settings = {"max_depth", "max_features", "subsample", "learning_rate"}
        booster = GradientBoostingClassifier(
            n_estimators=recipe.rounds, random_state=0, **recipe.model_dump(include=settings)
        )
    else:
        tree = DecisionTreeClassifier(criterion="entropy")
        booster = AdaBoostClassifier(tree, n_estimators=recipe.rounds, random_state=0)
    booster.fit(inputs[:, order] @ rotation, labels)
    return lambda new: booster.decision_function(new[:, order] @ rotation)
