import socket
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import NotReadyError
from rotome.proteins import language_model
from rotome.proteins.language_model import WINDOW, LanguageModel, embedding_blocks, windows
from rotome.proteins.profiles import RESIDUES
from rotome.proteins.sources import open_source, source_status
from rotome.proteins.weights import ESM2_8M

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


@pytest.fixture(scope="module")
def weights():
    try:
        return ESM2_8M.fetch()
    except NotReadyError as error:
        pytest.skip(error.detail)


@given(st.integers(1, 40_000) | st.integers(WINDOW - 4, WINDOW + 2))
def test_windows_score_every_residue_once_and_fit_the_model(length):
    cut = windows((UBIQUITIN * 600)[:length])
    scored = np.concatenate([window.tokens[window.scored] for window in cut])
    assert np.array_equal(scored, np.resize(windows(UBIQUITIN)[0].tokens[1:-1], length))
    assert max(len(window.tokens) for window in cut) <= WINDOW
    assert sum(len(window.tokens) for window in cut) <= 1.07 * length + 2


def test_an_encoding_depends_on_neither_the_batch_nor_the_threads(weights):
    long = UBIQUITIN * 15
    alone = [next(LanguageModel().encode([sequence])) for sequence in (long, UBIQUITIN)]
    batch = list(LanguageModel(threads=2).encode(["GA" * 15, long, "BJOUXZ" * 3, UBIQUITIN]))
    for one, other in zip(alone, batch[1::2], strict=True):
        assert np.array_equal(one.profile, other.profile)
        assert np.array_equal(one.embedding, other.embedding)
    assert batch[1].profile.shape == (len(long), 20)
    assert batch[2].embedding.shape == (sum(embedding_blocks(ESM2_8M)),)
    assert np.isfinite(batch[2].embedding).all()


def test_the_profiles_columns_are_in_the_stated_order(weights):
    profile = next(open_source("language-model").encode([UBIQUITIN])).profile
    own = [RESIDUES.index(residue) for residue in UBIQUITIN]
    assert (profile.argmax(axis=1) == own).mean() > 0.8


def test_int8_stays_close_to_full_precision(weights):
    quick, exact = (next(LanguageModel(quantised=q).encode([UBIQUITIN])) for q in (True, False))
    assert np.corrcoef(quick.profile.ravel(), exact.profile.ravel())[0, 1] > 0.995
    assert np.corrcoef(quick.embedding, exact.embedding)[0, 1] > 0.995


def test_the_graph_agrees_with_transformers(weights):
    transformers = pytest.importorskip("transformers")
    name = {"pretrained_model_name_or_path": ESM2_8M.repository, "revision": ESM2_8M.revision}
    sequence = UBIQUITIN * 4 + "BOUXZ"
    tokens = transformers.AutoTokenizer.from_pretrained(**name)(sequence, return_tensors="pt")
    model = transformers.EsmForMaskedLM.from_pretrained(**name).eval().requires_grad_(False)
    output = model(**tokens, output_hidden_states=True)
    ours = next(LanguageModel(quantised=False).encode([sequence]))
    profile = language_model.log_odds(output.logits[0, 1:-1].numpy())
    means = np.concatenate([output.hidden_states[n][0, 1:-1].mean(0).numpy() for n in (2, 4, 6)])
    assert np.allclose(ours.profile, profile, rtol=1e-3, atol=2e-3)
    assert np.allclose(ours.embedding[: len(means)], means, rtol=1e-3, atol=2e-3)


def test_a_giant_protein_can_be_cancelled_after_its_first_window(weights):
    def cancel(fraction):
        if fraction > 0:
            raise InterruptedError(fraction)

    with pytest.raises(InterruptedError) as stopped:
        list(LanguageModel().encode([UBIQUITIN * 450], cancel))
    assert stopped.value.args[0] < 0.03


def test_weights_are_read_from_a_named_folder(weights, tmp_path, monkeypatch):
    monkeypatch.setenv("ROTOME_WEIGHTS_DIR", str(tmp_path))
    assert str(tmp_path) in source_status("language-model").remedy
    with pytest.raises(NotReadyError, match="missing"):
        ESM2_8M.load()
    (tmp_path / "model.safetensors").write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(NotReadyError, match="checksum differs"):
        ESM2_8M.load()
    (tmp_path / "model.safetensors").write_bytes(weights.read_bytes())
    assert source_status("language-model").ready
    assert "lm_head.bias" in ESM2_8M.load()


def test_with_no_network_the_error_comes_at_once_with_the_remedy(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "ROTOME_DATA_DIR": str(tmp_path),
        }
        code = "from rotome.proteins.weights import ESM2_8M; ESM2_8M.fetch()"
        run = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )
    assert "NotReadyError" in run.stderr
    assert "no network" in run.stderr
    assert "rotome models fetch" in run.stderr
    assert "Retrying" not in run.stderr
    assert not list(tmp_path.rglob("*.safetensors"))


def test_onnx_runtime_keeps_no_usage_data(weights, tmp_path):
    """Its telemetry would keep a device identifier in the cache folder."""
    code = (
        "from rotome.proteins.sources import *; list(open_source('language-model').encode(['A']))"
    )
    environment = {"HOME": str(tmp_path), "ROTOME_WEIGHTS_DIR": str(weights.parent)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(tmp_path.iterdir())
