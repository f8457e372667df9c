"""ESM-2 as a profile source: one forward pass gives a protein's profile and its embedding."""

import math
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from cachetools import cached

from rotome.arrays import FloatArray, IntArray
from rotome.progress import Progress, silent
from rotome.proteins.profiles import RESIDUES, Encoding
from rotome.proteins.weights import ESM2_8M, Weights

WINDOW = 1024
"""The most tokens that ESM-2 saw at once in training."""
MARGIN = 32
"""Tokens of context that a window shares with each neighbour, and does not score."""

_METHOD = 1
"""Part of the fingerprint. Raise it with any change to the numbers that `encode` gives."""
_START, _END = 0, 2
_LETTERS = b"LAGVSERTIDPKQNFYMHWCXBUZO"
_TOKENS = np.full(256, 4 + _LETTERS.index(b"X"), np.int64)
_TOKENS[list(_LETTERS)] = 4 + np.arange(len(_LETTERS))
_COLUMNS = _TOKENS[list(RESIDUES.encode())]
# Robinson and Robinson's residue frequencies, in the order of RESIDUES.
_BACKGROUND = 1e-4 * np.array(
    [780, 513, 449, 536, 192, 426, 630, 738, 220, 514, 902, 574, 224, 386, 520, 712, 584, 133, 322,
     644]
)  # fmt: skip


class Window(NamedTuple):
    tokens: IntArray
    scored: slice
    """The residues, among `tokens`, that this window answers for."""


class _Pooled(NamedTuple):
    profile: FloatArray
    sums: FloatArray
    peaks: FloatArray


def windows(sequence: str) -> list[Window]:
    """As few windows as fit, of equal size. Only a protein's true ends carry the end tokens."""
    length = len(sequence)
    tokens = np.concatenate([[_START], _TOKENS[np.frombuffer(sequence.encode(), np.uint8)], [_END]])
    count = 1 if len(tokens) <= WINDOW else math.ceil(length / (WINDOW - 2 * MARGIN))
    cut = []
    for index in range(count):
        start, end = 1 + length * index // count, 1 + length * (index + 1) // count
        left = max(0, start - MARGIN)
        cut.append(Window(tokens[left : end + MARGIN], slice(start - left, end - left)))
    return cut


def log_odds(logits: FloatArray) -> FloatArray:
    """The output layer's odds of each residue against the background, in half bits."""
    scores = logits[:, _COLUMNS] - logits[:, _COLUMNS].max(axis=1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return ((scores - np.log(_BACKGROUND)) * (2 / math.log(2))).astype(np.float32)


class LanguageModel:
    """Loads nothing, and downloads nothing, until there is a protein to encode."""

    def __init__(self, weights: Weights = ESM2_8M, threads: int = 1, quantised: bool = True):
        self.weights = weights
        self._threads = threads
        self._quantised = quantised

    @property
    def fingerprint(self) -> str:
        precision = "int8" if self._quantised else "float32"
        return f"esm2-{self.weights.sha256[:16]}-{precision}-{_METHOD}"

    @property
    def release(self) -> str:
        weights = self.weights
        return f"{weights.title} ({weights.repository}, revision {weights.revision[:7]})"

    def encode(self, sequences: Sequence[str], progress: Progress = silent) -> Iterator[Encoding]:
        if not sequences:
            return
        progress(0.0)
        session = _session(self.weights, self._quantised)
        total, done = sum(map(len, sequences)), 0
        results = self._run(session, (w for sequence in sequences for w in windows(sequence)))
        for sequence in sequences:
            parts, end = [], done + len(sequence)
            while done < end:
                parts.append(next(results))
                done += len(parts[-1].profile)
                progress(done / total)
            means = np.sum([part.sums for part in parts], axis=0) / len(sequence)
            peaks = np.max([part.peaks for part in parts], axis=0)
            profile = np.concatenate([part.profile for part in parts])
            yield Encoding(_halved(profile), _halved(np.concatenate([means, peaks])))

    def _run(self, session: Any, queue: Iterable[Window]) -> Iterator[_Pooled]:
        """One window to a thread, so that the number of threads changes no result."""
        running: deque[Future[_Pooled]] = deque()
        with ThreadPoolExecutor(self._threads) as pool:
            for window in queue:
                running.append(pool.submit(_pooled, session, window))
                if len(running) >= 2 * self._threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


def pooled_layers(n_layers: int) -> tuple[list[str], list[str]]:
    """The embedding's blocks: states that are averaged, then neurons whose peaks are taken.

    A mean says what a protein is like overall; a peak, that some part of it has a feature.
    """
    third, half = n_layers // 3, n_layers // 2
    states = [f"state.{third - 1}", f"state.{2 * third - 1}", "last"]
    return states, [f"neurons.{layer - 1}" for layer in (half, 2 * third, n_layers)]


def embedding_blocks(weights: Weights) -> list[int]:
    """The widths of the blocks that `pooled_layers` names."""
    return [weights.width] * 3 + [4 * weights.width] * 3


def _pooled(session: Any, window: Window) -> _Pooled:
    outputs = session.run(None, {"tokens": window.tokens[None]})
    logits, *layers = (output[0, window.scored] for output in outputs)
    sums = np.concatenate([state.sum(axis=0) for state in layers[:3]])
    peaks = np.concatenate([neurons.max(axis=0) for neurons in layers[3:]])
    return _Pooled(log_odds(logits), sums, peaks)


def _halved(values: FloatArray) -> FloatArray:
    """Rounded as the feature cache will store them."""
    return values.astype(np.float16).astype(np.float32)


@cached({}, condition=threading.Condition())
def _session(weights: Weights, quantised: bool) -> Any:
    """Made once for all threads, and kept. It owns no threads, so it survives a fork."""
    # ONNX Runtime reports usage to its maker unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    from rotome.proteins.esm_graph import EsmGraph

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length
    states, neurons = pooled_layers(weights.n_layers)
    graph = EsmGraph(weights.load(), weights.n_layers, quantised)
    model = graph.serialised(["logits", *states, *neurons])
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
