"""The parts of an int8 ONNX graph that every transformer shares.

A graph reads one sequence at a time. With no padding there is no mask, and a text's result
cannot depend on what else was in its batch, as it does under batched dynamic quantisation.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
IDS = "input_ids"  # of shape (1, n)
TYPES = "token_type_ids"  # which text of a pair each token is from
TALK = "talk"  # all ones to switch on the adapter whose weights have this prefix
BLOCK = 256  # values that share a scale. Smaller blocks are slower and little better.
INT8 = 4  # ONNX Runtime's name for products that are worked out in bytes


class OnnxGraph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.config = config
        self.weights = weights
        self.spiky = config["model_type"] == "deberta-v2"
        """A few of DeBERTa's values are fifty times the size of the rest.

        One scale for all would round the rest to nothing. So each token has its own, and in the
        wide layer, where the spikes are worst, each block of a token's values.
        """
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    @cached_property
    def is_talk(self) -> str:
        return self.node("Cast", self.node("ReduceMax", TALK), to=TensorProto.BOOL)

    def words(self) -> str:
        table, scales = _quantise(self.weight("embeddings.word_embeddings.weight"))
        rows = self.node("Cast", self.node("Gather", table, IDS), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", scales[:, None], IDS))

    def after_attention(self, mixed: str, hidden: str, layer: str) -> str:
        mixed = self.dense(mixed, f"{layer}.attention.output.dense")
        hidden = self.add_and_normalise(mixed, hidden, f"{layer}.attention.output")
        wide = self.node("Gelu", self.dense(hidden, f"{layer}.intermediate.dense"), domain=FUSED)
        narrow = (self._dense_by_block if self.spiky else self.dense)(wide, f"{layer}.output.dense")
        return self.add_and_normalise(narrow, hidden, f"{layer}.output")

    def dense(self, source: str, name: str) -> str:
        if self.spiky:
            return self._dense_by_token(source, name)
        # Unsigned, because on x86 without VNNI the signed kernel overflows and clips its sums.
        rows, scales = _quantise(self._merged(name))
        zero, bias = np.full(len(scales), 128, np.uint8), self.weight(f"{name}.bias")
        inputs = (source, _unsigned(rows.T), scales, zero, bias)
        return self.node("DynamicQuantizeMatMul", *inputs, domain=FUSED)

    def exact_dense(self, source: str, name: str) -> str:
        product = self.node("MatMul", source, self._merged(name).T)
        return self.node("Add", product, self.weight(f"{name}.bias"))

    def add_and_normalise(self, left: str, right: str, name: str) -> str:
        gain, bias = self.normaliser(name)
        epsilon = self.config["layer_norm_eps"]
        return self.node(
            "SkipLayerNormalization", left, right, gain, bias, domain=FUSED, epsilon=epsilon
        )

    def normaliser(self, name: str) -> list[NDArray[np.float32]]:
        return [self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]

    def weight(self, name: str) -> NDArray[np.float32]:
        return self.weights[name].astype(np.float32, copy=False)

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

    def _dense_by_token(self, source: str, name: str) -> str:
        # Seven bits cannot overflow the signed kernel, which is twice as quick as the unsigned.
        rows, scales = _quantise(self._merged(name), largest=63)
        peaks = self.node("ReduceMax", self.node("Abs", source), axes=[-1])
        inputs = (self.node("Div", source, peaks), rows.T, scales)
        product = self.node("DynamicQuantizeMatMul", *inputs, domain=FUSED)
        result = self.node("Add", self.node("Mul", product, peaks), self.weight(f"{name}.bias"))
        return self._with_talk(result, source, name)

    def _dense_by_block(self, source: str, name: str) -> str:
        matrix, bias = self._merged(name), self.weight(f"{name}.bias")
        outputs, width = matrix.shape
        size = math.gcd(width, BLOCK)
        blocks, scales = _quantise(matrix.reshape(-1, size))
        inputs = (source, _unsigned(blocks).reshape(outputs, -1, size), scales, "", "", bias)
        shape = {"K": width, "N": outputs, "bits": 8, "block_size": size}
        result = self.node("MatMulNBits", *inputs, domain=FUSED, accuracy_level=INT8, **shape)
        return self._with_talk(result, source, name)

    def _with_talk(self, result: str, source: str, name: str) -> str:
        """This adapter stays beside the matrix, so that it adds exactly nothing while it is off."""
        if f"{TALK}.{name}.up" not in self.weights:
            return result
        low = self.node("MatMul", source, self.weight(f"{TALK}.{name}.down").T)
        low = self.node("Where", self.is_talk, low, np.array(0, np.float32))
        return self.node(
            "Add", result, self.node("MatMul", low, self.weight(f"{TALK}.{name}.up").T)
        )

    def _merged(self, name: str) -> NDArray[np.float32]:
        """A layer's matrix, with what a low-rank adapter adds to it."""
        matrix = self.weight(f"{name}.weight")
        if f"{name}.up" not in self.weights:
            return matrix
        return matrix + self.weight(f"{name}.up") @ self.weight(f"{name}.down")

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.copy(order="C"), name))
        return name


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def _unsigned(values: NDArray[np.int8]) -> NDArray[np.uint8]:
    return (values.astype(np.int16) + 128).astype(np.uint8)


def _quantise(
    matrix: NDArray[np.float32], largest: int = 127
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as bytes, and the scale that restores it."""
    scales = (np.maximum(np.abs(matrix).max(axis=1), 1e-12) / largest).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
