import numpy as np
from sklearn.metrics import roc_auc_score

from rotome.proteins.communities import DIVISIONS, _shares, _slopes
from rotome.proteins.model import PairModel
from rotome.proteins.network import Network
from rotome.proteins.recipe import PairRecipe


def test_the_gradient_is_that_of_the_objective():
    rng = np.random.default_rng(0)
    # Two networks with no pair between them, as in pooled species.
    first, second = np.hstack([rng.integers(0, 6, (2, 30)), rng.integers(6, 12, (2, 20))])
    network = Network(12, first, second, rng.integers(0, 2, 50))
    logits, theta = rng.normal(size=(12, DIVISIONS * 3)), rng.dirichlet(np.ones(3), DIVISIONS)

    def objective(logits):
        shares = _shares(logits)
        pair_chances = network.chance.astype(float) @ network.chance.T
        chances = np.einsum("ab,adk,bdk->dk", pair_chances, shares, shares)
        a, b = shares[network.interactions.T]
        return network.weights @ np.log1p((a * b * theta / chances).sum(axis=2)).sum(axis=1)

    steps = 1e-5 * np.eye(logits.size).reshape(-1, *logits.shape)
    expected = [(objective(logits + step) - objective(logits - step)) / 2e-5 for step in steps]
    assert np.allclose(_slopes(_shares(logits), theta, network)[0].ravel(), expected, atol=1e-5)
    assert np.isclose((network.chance @ network.chance.T).sum(), 1)


def test_the_communities_alone_find_who_binds_whom(world, fitted):
    first, second, labels = world.test
    odds = fitted.model.features.community_odds(fitted.vectors, first, second)
    assert roc_auc_score(labels, odds) > 0.8


def test_a_forest_has_no_communities(world, fitted):
    recipe = PairRecipe(profile="search", classifier={"n_estimators": 3})
    model = PairModel.fit(recipe, fitted.summaries, *world.train)
    scores = model.raw_scores(model.project(fitted.summaries), *world.test[:2])
    assert model.features.communities is None
    assert 0 <= scores.min() < scores.max() <= 1
