import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from rotome import TwoDPCA
from rotome.proteins.descriptors import autocovariance, cosine_transform

profiles = st.integers(1, 60).map(lambda n: np.random.default_rng(n).normal(size=(n, 20)))


@given(profiles)
def test_the_cosine_transform_agrees_with_scipy(profile):
    expected = np.zeros((20, 20))
    expected[: len(profile)] = dctn(profile, norm="ortho")[:20]
    assert np.allclose(cosine_transform(profile), expected)


@given(profiles)
def test_autocovariance_agrees_with_its_formula(profile):
    column, n = profile[:, 3] - profile[:, 3].mean(), len(profile)
    expected = [
        sum(column[i] * column[i + lag] / (n - lag) for i in range(n - lag)) for lag in range(1, 11)
    ]
    assert np.allclose(autocovariance(profile)[:, 3], expected)


def test_twodpca_finds_the_leading_eigenvectors_of_the_image_covariance():
    matrices = np.random.default_rng(0).normal(size=(30, 7, 5)) * [1, 5, 2, 9, 3]
    covariance = np.mean([v.T @ v for v in matrices - matrices.mean(axis=0)], axis=0)
    values, vectors = np.linalg.eigh(covariance)
    model = TwoDPCA(2).fit(matrices)
    assert np.allclose(np.abs(model.components_ @ vectors[:, [4, 3]]), np.eye(2))
    assert np.allclose(model.explained_variance_ratio_, values[[4, 3]] / values.sum())
    assert np.allclose(model.transform(matrices)[1], (matrices[1] @ model.components_.T).ravel())


def test_twodpca_takes_profiles_of_any_length_in_a_pipeline(world):
    profiles, family = [encoding.profile for encoding in world.encodings], np.arange(240) % 4
    pipeline = clone(make_pipeline(TwoDPCA(), LogisticRegression(max_iter=500)))
    pipeline.fit(profiles[:100], family[:100])
    assert pipeline.score(profiles[100:], family[100:]) > 0.95
    assert pipeline[0].transform(profiles[:1]).shape == (1, 100)


def test_twodpca_gives_the_pair_models_descriptor(world, fitted):
    profiles = [encoding.profile for encoding in world.encodings]
    expected = TwoDPCA().fit(profiles[:160]).transform(profiles)
    assert np.allclose(fitted.model.describe(fitted.summaries), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "data"), [(TwoDPCA(9), np.ones((4, 3, 3))), (TwoDPCA(1), np.ones((4, 3)))]
)
def test_twodpca_refuses_what_it_cannot_project(model, data):
    with pytest.raises(ValueError, match="column"):
        model.fit(data)
