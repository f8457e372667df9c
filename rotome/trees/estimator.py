"""What the scikit-learn classifiers share."""

import os
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rotome.arrays import FloatArray
from rotome.errors import InputError
from rotome.progress import Progress, silent
from rotome.trees.fitting import fit_ensemble
from rotome.trees.recipe import ClassifierRecipe, Method
from rotome.trees.training_set import TrainingSet


class RotationClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose parameters are those of a `ClassifierRecipe`.

    Attributes
    ----------
    ensemble_ : Ensemble
        The fitted model, which predicts without scikit-learn.
    classes_ : ndarray of shape (n_classes,)
    """

    _method: ClassVar[Method]
    class_weight: Any
    n_jobs: int | None
    random_state: Any

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Fit on `X` (n_samples, n_features). `progress` may raise to cancel."""
        recipe = self._recipe()
        table, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        class_weight = self.class_weight
        if class_weight not in (None, "balanced"):
            class_weight = compute_class_weight(class_weight, classes=classes, y=y)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        data = TrainingSet.of(table, labels, weights, len(classes), class_weight)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.ensemble_ = fit_ensemble(recipe, data, seed, self._threads(), progress)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Probabilities in the order of `classes_`, shape (n_samples, n_classes)."""
        table = self._table(X)
        return self.ensemble_.predict_proba(table, self._threads())

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def member_predictions(self, X: ArrayLike) -> NDArray[Any]:
        """The label that each member gives each sample, shape (n_estimators, n_samples)."""
        table = self._table(X)
        return self.classes_[self.ensemble_.member_predictions(table)]

    @property
    def feature_importances_(self) -> FloatArray:
        """Each original feature's share of the gain of all splits, shape (n_features,)."""
        check_is_fitted(self)
        return self.ensemble_.importances

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ensemble_")

    def _recipe(self) -> ClassifierRecipe:
        settings = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params().items()
            if name not in ("class_weight", "n_jobs", "random_state")
        }
        try:
            return ClassifierRecipe(method=self._method, **settings)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0] if problem["loc"] else "n_estimators"
            raise InputError(f"{name}={getattr(self, str(name))!r}: {problem['msg']}.") from None

    def _threads(self) -> int:
        jobs = self.n_jobs or 1
        return jobs if jobs > 0 else max((os.cpu_count() or 1) + 1 + jobs, 1)

    def _table(self, X: ArrayLike) -> FloatArray:
        # scikit-learn's checks take far longer than one row's prediction. The ensemble makes the
        # same ones on a plain array of the right width.
        if (
            type(X) is np.ndarray
            and X.dtype.kind == "f"
            and hasattr(self, "ensemble_")
            and X.shape[1:] == (self.n_features_in_,)
            and len(X) > 0
            and not hasattr(self, "feature_names_in_")
        ):
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float32, order="C", reset=False)
