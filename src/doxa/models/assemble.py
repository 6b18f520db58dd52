"""Build an int8 ONNX graph for a BERT encoder from its safetensors, without torch.

The graph reads one sequence at a time. With no padding there is no mask, and a text's vector
cannot depend on what else was in its batch, as it does under batched dynamic quantisation.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from doxa.core.errors import ModelError

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators


def assemble(folder: Path) -> bytes:
    """The serialised model: `input_ids` of shape (1, n) to one vector for each token."""
    config = json.loads((folder / "config.json").read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ModelError(f"{folder} is not a BERT encoder. Export it to model.onnx in that folder.")
    weights = load_file(folder / "model.safetensors")
    graph = _Graph({name.removeprefix("bert."): w for name, w in weights.items()}, config)
    hidden = graph.embeddings("input_ids")
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    return graph.serialise(hidden)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def embeddings(self, ids: str) -> str:
        table, scales = _quantise(self._weight("embeddings.word_embeddings.weight"))
        rows = self._node("Cast", self._node("Gather", table, ids), to=TensorProto.FLOAT)
        words = self._node("Mul", rows, self._node("Gather", scales[:, None], ids))
        offsets = self._weight("embeddings.position_embeddings.weight")
        offsets = offsets + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", ids, start=1)
        first, axis = np.array([0], np.int64), np.array([1], np.int64)
        positions = self._node("Slice", offsets[None], first, length, axis)
        return self._add_and_normalise(words, positions, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        heads = self._config["num_attention_heads"]
        projected = [
            self._dense(hidden, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        mixed = self._node("MultiHeadAttention", *projected, domain=FUSED, num_heads=heads)
        mixed = self._dense(mixed, f"{name}.attention.output.dense")
        hidden = self._add_and_normalise(mixed, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain=FUSED)
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_normalise(narrow, hidden, f"{name}.output")

    def serialise(self, output: str) -> bytes:
        width = self._config["hidden_size"]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "n"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "n", width])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def _dense(self, source: str, name: str) -> str:
        # Unsigned, because on x86 without VNNI the signed kernel overflows and clips its sums.
        matrix, scales = _quantise(self._weight(f"{name}.weight"))
        unsigned = (matrix.T.astype(np.int16) + 128).astype(np.uint8)
        zero = np.full(len(scales), 128, np.uint8)
        inputs = (source, unsigned, scales, zero, self._weight(f"{name}.bias"))
        return self._node("DynamicQuantizeMatMul", *inputs, domain=FUSED)

    def _add_and_normalise(self, left: str, right: str, name: str) -> str:
        gain, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node(
            "SkipLayerNormalization", left, right, gain, bias, domain=FUSED, epsilon=epsilon
        )

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32, copy=False)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as bytes, and the scale that restores it."""
    scales = (np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 127).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
