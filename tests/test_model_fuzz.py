"""A damaged model file is refused with an InputError, or else gives results."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.build import FOLDER
from rotome.errors import InputError
from rotome.expression.samples import Samples
from rotome.loading import from_file
from rotome.model_file import ModelFile
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs, Proteins

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
PAIRS = Pairs(
    Proteins(["a", "b"], ["A" * 20, "C" * 20]),
    pl.DataFrame({"a": ["a"], "b": ["b"], "first": [0], "second": [1]}),
)


@pytest.fixture(scope="module", params=["human", "hpylori", "leukemia"])
def content(request):
    return (FOLDER / f"{request.param}.safetensors").read_bytes()


def use(file):
    try:
        model = from_file(file() if callable(file) else file)
        if isinstance(model, PairModel):
            summaries = np.random.default_rng(0).random((2, model.recipe.summary_width), "f4")
            rows = model.predict(PAIRS, model.project(summaries))
        else:
            samples = Samples("x", ["s"], model.required_genes, model.typical[:1])
            rows = model.predict(samples, explain=2, guards=False)
    except InputError:
        return
    assert len(rows) == 1


@given(data=st.data())
def test_a_changed_array(content, data):
    file = ModelFile.from_bytes(content)
    name = data.draw(st.sampled_from(sorted(file.arrays)))
    array = file.arrays[name].copy()
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    at = data.draw(st.integers(0, max(array.size - 1, 0)))
    array.reshape(-1)[at : at + 1] = data.draw(st.sampled_from([limits.min, 0, 1, limits.max]))
    forms = [array, array, array.ravel()[:0], array[None], array.astype(bool)]
    file.arrays[name] = forms[data.draw(st.integers(0, len(forms) - 1))]
    use(file)


@given(data=st.data(), value=JSON)
def test_a_changed_card(content, data, value):
    file = ModelFile.from_bytes(content)
    part = file.card if data.draw(st.booleans()) else file.card["recipe"]
    part[data.draw(st.sampled_from(sorted(part)))] = value
    use(file)


@given(at=st.integers(0, 4000), noise=st.binary(min_size=1, max_size=4))
def test_a_changed_header(content, at, noise):
    use(lambda: ModelFile.from_bytes(content[:at] + noise + content[at + len(noise) :]))
