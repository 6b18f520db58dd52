"""The parts of an int8 ONNX graph that every transformer shares.

A graph reads one sequence at a time. With no padding there is no mask, and a text's result
cannot depend on what else was in its batch, as it does under batched dynamic quantisation.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
IDS = "input_ids"  # of shape (1, n)
TYPES = "token_type_ids"  # which text of a pair each token is from


class Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.config = config
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def words(self) -> str:
        table, scales = _quantise(self.weight("embeddings.word_embeddings.weight"))
        rows = self.node("Cast", self.node("Gather", table, IDS), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", scales[:, None], IDS))

    def after_attention(self, mixed: str, hidden: str, layer: str) -> str:
        mixed = self.dense(mixed, f"{layer}.attention.output.dense")
        hidden = self.add_and_normalise(mixed, hidden, f"{layer}.attention.output")
        wide = self.node("Gelu", self.dense(hidden, f"{layer}.intermediate.dense"), domain=FUSED)
        narrow = self.dense(wide, f"{layer}.output.dense")
        return self.add_and_normalise(narrow, hidden, f"{layer}.output")

    def dense(self, source: str, name: str) -> str:
        # Unsigned, because on x86 without VNNI the signed kernel overflows and clips its sums.
        matrix, scales = _quantise(self.weight(f"{name}.weight"))
        unsigned = (matrix.T.astype(np.int16) + 128).astype(np.uint8)
        zero = np.full(len(scales), 128, np.uint8)
        inputs = (source, unsigned, scales, zero, self.weight(f"{name}.bias"))
        return self.node("DynamicQuantizeMatMul", *inputs, domain=FUSED)

    def add_and_normalise(self, left: str, right: str, name: str) -> str:
        gain, bias = self.normaliser(name)
        epsilon = self.config["layer_norm_eps"]
        return self.node(
            "SkipLayerNormalization", left, right, gain, bias, domain=FUSED, epsilon=epsilon
        )

    def normaliser(self, name: str) -> list[NDArray[np.float32]]:
        return [self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32, copy=False)

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def serialise(self, output: str, shape: Sequence[int | str], *inputs: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "model",
            [
                helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"])
                for name in (IDS, *inputs)
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.copy(order="C"), name))
        return name


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as bytes, and the scale that restores it."""
    scales = (np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 127).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
