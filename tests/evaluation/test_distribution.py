import numpy as np

from rotome.evaluation.distribution import score_distribution


def test_each_pair_is_counted_under_its_label_and_probability():
    chances = np.array([0.0, 0.31, 0.315, 0.31, 0.71, 1.0])
    found = score_distribution(chances, np.array([0, 0, 0, 1, 1, 1]))

    def filled(name):
        return {round(found["edges"][at], 2): n for at, n in enumerate(found[name]) if n}

    assert filled("non_interacting") == {0.0: 1, 0.3: 2}
    assert filled("interacting") == {0.3: 1, 0.7: 1, 0.98: 1}
