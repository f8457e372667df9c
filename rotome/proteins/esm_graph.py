"""ESM-2's forward pass as an ONNX graph, written from its weights."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from rotome.arrays import Arrays

_HEADS = 20
_POSITIONS = 1024
_TOKEN_SCALE = np.float32(1 - 0.15 * 0.8)
"""ESM-2 scales its inputs by the share of tokens that were left unmasked in training."""
_LARGEST_WEIGHT = 63
"""Seven bits: without VNNI, x86 sums two 8-bit products in 16 bits, and would saturate."""
_CONTRIB = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "RotaryEmbedding"}


class EsmGraph:
    """Takes the tokens of one window, shape (1, length), so no result depends on a batch."""

    def __init__(self, weights: Arrays, n_layers: int, quantised: bool = True) -> None:
        self._weights = weights
        self._quantised = quantised
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._values: dict[str, str] = {}

        vocabulary = weights["esm.embeddings.word_embeddings.weight"]
        frequencies = weights["esm.encoder.layer.0.attention.self.rotary_embeddings.inv_freq"]
        angles = np.outer(np.arange(_POSITIONS), frequencies)
        self._rotary = [
            self._constant(np.zeros(1, np.int64)),
            self._constant(np.cos(angles).astype(np.float32)),
            self._constant(np.sin(angles).astype(np.float32)),
        ]
        state = self._op("Gather", vocabulary * _TOKEN_SCALE, "tokens")
        for layer in range(n_layers):
            state = self._layer(state, layer)
        state = self._values["last"] = self._norm(state, "esm.encoder.emb_layer_norm_after")
        head = self._op("Gelu", self._exact_dense(state, "lm_head.dense"))
        logits = self._op("MatMul", self._norm(head, "lm_head.layer_norm"), vocabulary.T)
        self._values["logits"] = self._op("Add", logits, weights["lm_head.bias"])

    def serialised(self, outputs: list[str]) -> bytes:
        """The graph, giving any of `logits`, `last`, and a layer's `state.N` and `neurons.N`."""
        names = [helper.make_node("Identity", [self._values[name]], [name]) for name in outputs]
        graph = helper.make_graph(
            self._nodes + names,
            "esm2",
            [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _layer(self, state: str, layer: int) -> str:
        name = f"esm.encoder.layer.{layer}"
        normed = self._norm(state, f"{name}.attention.LayerNorm")
        query, key, value = (
            self._dense(normed, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        )
        query = self._op("RotaryEmbedding", query, *self._rotary, num_heads=_HEADS)
        key = self._op("RotaryEmbedding", key, *self._rotary, num_heads=_HEADS)
        context = self._op("MultiHeadAttention", query, key, value, num_heads=_HEADS)
        state = self._op("Add", state, self._dense(context, f"{name}.attention.output.dense"))

        normed = self._norm(state, f"{name}.LayerNorm")
        neurons = self._op("Gelu", self._dense(normed, f"{name}.intermediate.dense"))
        state = self._op("Add", state, self._dense(neurons, f"{name}.output.dense", by_row=True))
        self._values |= {f"neurons.{layer}": neurons, f"state.{layer}": state}
        return state

    def _dense(self, x: str, name: str, by_row: bool = False) -> str:
        """An int8 product. `by_row` gives each residue its own scale, for inputs with outliers."""
        if not self._quantised:
            return self._exact_dense(x, name)
        weight, bias = self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]
        scale = np.abs(weight).max(axis=0) / np.float32(_LARGEST_WEIGHT)
        steps = np.rint(weight / scale).astype(np.int8)
        if not by_row:
            return self._op("DynamicQuantizeMatMul", x, steps, scale, "", bias)
        peak = self._op("Max", self._op("ReduceMax", x, axes=[-1]), np.float32(1))
        product = self._op("DynamicQuantizeMatMul", self._op("Div", x, peak), steps, scale)
        return self._op("Add", self._op("Mul", product, peak), bias)

    def _exact_dense(self, x: str, name: str) -> str:
        product = self._op("MatMul", x, self._weights[f"{name}.weight"].T)
        return self._op("Add", product, self._weights[f"{name}.bias"])

    def _norm(self, x: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self._op("LayerNormalization", x, gain, bias, epsilon=1e-5)

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"value{len(self._nodes)}"
        domain = "com.microsoft" if kind in _CONTRIB else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name
