from types import SimpleNamespace

import numpy as np
import pytest

from rotome.calibration import PairCalibration
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Proteins
from rotome.proteins.profiles import RESIDUES, Encoding
from rotome.proteins.recipe import PairRecipe


@pytest.fixture(scope="session")
def world():
    """Simulated proteins in four families: 0 binds 1, and 2 binds its own kind."""
    rng = np.random.default_rng(0)
    n = 240
    family = np.arange(n) % 4
    traits = rng.normal(size=(4, 20))
    lengths = rng.integers(30, 90, n)
    encodings = [
        Encoding(np.rint(2 * rng.normal(size=(length, 20)) + 2 * traits[kind]).astype(np.float32))
        for length, kind in zip(lengths, family, strict=True)
    ]
    sequences = ["".join(rng.choice(list(RESIDUES), length)) for length in lengths]

    def pairs(rows, count):
        first, second = rng.choice(rows, (2, count))
        first, second = first[first != second], second[first != second]
        total, same = family[first] + family[second], family[first] == family[second]
        return first, second, ((total == 1) | (same & (total == 4))).astype(np.int8)

    return SimpleNamespace(
        encodings=encodings,
        proteins=Proteins([f"p{i}" for i in range(n)], sequences),
        train=pairs(np.arange(160), 1500),
        test=pairs(np.arange(160, n), 600),
    )


@pytest.fixture(scope="session")
def fitted(world):
    """A calibrated model of `world`, and the vectors of all its proteins."""
    recipe = PairRecipe(profile="search")
    summaries = recipe.summarise(world.encodings)
    model = PairModel.fit(recipe, summaries, *world.train, sequences=world.proteins.sequences)
    vectors = model.project(summaries)
    first, second, labels = world.test
    calibration = PairCalibration.fit(model.raw_scores(vectors, first, second), labels)
    return SimpleNamespace(
        model=model.calibrated(calibration), summaries=summaries, vectors=vectors
    )
