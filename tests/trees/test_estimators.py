import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rotome import RotationForestClassifier, RotBoostClassifier
from rotome.errors import InputError

X, y = load_wine(return_X_y=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        RotationForestClassifier(),
        RotationForestClassifier(10, bootstrap=True, rotation="ica", min_samples_leaf=2),
        RotBoostClassifier(),
        RotBoostClassifier(3, boosting="gradient"),
    ],
    ids=repr,
)
def test_every_check_of_scikit_learn_passes(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize(
    "estimator", [RotationForestClassifier(20), RotBoostClassifier(4)], ids=repr
)
def test_a_grid_search_over_a_pipeline_finds_a_good_model(estimator):
    step = type(estimator).__name__.lower()
    grid = {f"{step}__group_size": np.array([2, 4]), f"{step}__max_features": [0.5, "sqrt"]}
    pipeline = make_pipeline(StandardScaler(), estimator.set_params(random_state=0))
    assert GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y).best_score_ > 0.92


def test_members_predict_the_labels_that_were_given():
    names = np.array(["barolo", "grignolino", "barbera"])[y]
    model = RotationForestClassifier(5, n_jobs=-1, random_state=0).fit(X, names)
    assert (model.member_predictions(X) == names).all()
    assert model.member_predictions(X).shape == (5, len(X))


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(X).add_prefix("gene")
    model = RotationForestClassifier(2).fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])


def test_class_weights_are_sample_weights_by_class():
    limits = {"max_depth": 2, "random_state": 0}
    by_class = RotationForestClassifier(5, class_weight={0: 8}, **limits).fit(X, y)
    by_row = RotationForestClassifier(5, **limits).fit(X, y, sample_weight=np.where(y == 0, 8, 1))
    assert np.array_equal(by_class.predict_proba(X), by_row.predict_proba(X))


@pytest.mark.parametrize(
    "setting",
    [{"n_estimators": 0}, {"rotation": "svd"}, {"max_features": 1.5}, {"class_weight": "x"}],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        RotationForestClassifier(**setting).fit(X, y)


def test_a_cancelled_fit_leaves_the_estimator_unfitted():
    def cancel(fraction):
        raise InputError("cancelled")

    model = RotBoostClassifier()
    with pytest.raises(InputError, match="cancelled"):
        model.fit(X, y, progress=cancel)
    with pytest.raises(NotFittedError):
        model.predict(X)
