"""Build an ONNX model from safetensors, without torch: BERT, DeBERTa or RoBERTa."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from doxa.core.errors import ModelError
from doxa.models.catalog import MAX_TOKENS
from doxa.models.graph import FUSED, IDS, TALK, TYPES, OnnxGraph, ints


def assemble(folder: Path, *adapters: Path) -> bytes:
    """The graph of the model in `folder`, with `adapters` of trained weights."""
    config = json.loads((folder / "config.json").read_bytes())
    build = {"bert": _bert, "deberta-v2": _deberta}.get(config.get("model_type"))
    if "RobertaForQuestionAnswering" in config.get("architectures", ()):
        build = _roberta_reader
    if build is None or config.get("hidden_act") != "gelu":
        raise ModelError(
            f"{folder} is not a BERT encoder or a DeBERTa-v3 classifier. "
            "Export it to model.onnx in that folder."
        )
    if "BertForSequenceClassification" in config.get("architectures", ()):
        build = _bert_classifier
    weights = {
        name.removeprefix("bert.").removeprefix("deberta.").removeprefix("roberta."): weight
        for name, weight in load_file(folder / "model.safetensors").items()
    }
    for adapter in adapters:
        weights |= load_file(adapter)
    return build(OnnxGraph(weights, config))


def _bert(graph: OnnxGraph) -> bytes:
    """One vector for each token."""
    offsets = graph.weight("embeddings.position_embeddings.weight")
    offsets = offsets + graph.weight("embeddings.token_type_embeddings.weight")[0]
    hidden = _bert_layers(graph, _positions(graph, offsets))
    return graph.serialise(hidden, [1, "n", graph.config["hidden_size"]])


def _bert_classifier(graph: OnnxGraph) -> bytes:
    """One logit for each label, for a pair of texts."""
    positions = _positions(graph, graph.weight("embeddings.position_embeddings.weight"))
    types = graph.node("Gather", graph.weight("embeddings.token_type_embeddings.weight"), TYPES)
    hidden = _bert_layers(graph, graph.node("Add", positions, types))
    first = graph.node("Gather", hidden, np.array(0, np.int64), axis=1)
    logits = graph.dense(graph.node("Tanh", graph.dense(first, "pooler.dense")), "classifier")
    return graph.serialise(logits, [1, len(graph.weight("classifier.bias"))], TYPES)


def _roberta_reader(graph: OnnxGraph) -> bytes:
    """For each token, the logits that an answer starts and ends there."""
    offsets = graph.weight("embeddings.position_embeddings.weight")[
        graph.config["pad_token_id"] + 1 :
    ]
    offsets = offsets + graph.weight("embeddings.token_type_embeddings.weight")[0]
    hidden = _bert_layers(graph, _positions(graph, offsets))
    return graph.serialise(graph.exact_dense(hidden, "qa_outputs"), [1, "n", 2])


def _positions(graph: OnnxGraph, table: NDArray[Any]) -> str:
    length = graph.node("Shape", IDS, start=1)
    return graph.node("Slice", table[None], ints(0), length, ints(1))


def _bert_layers(graph: OnnxGraph, offsets: str) -> str:
    hidden = graph.add_and_normalise(graph.words(), offsets, "embeddings")
    heads = graph.config["num_attention_heads"]
    for layer in _layers(graph):
        projected = [
            graph.dense(hidden, f"{layer}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        mixed = graph.node("MultiHeadAttention", *projected, domain=FUSED, num_heads=heads)
        hidden = graph.after_attention(mixed, hidden, layer)
    return hidden


def _deberta(graph: OnnxGraph) -> bytes:
    """One logit for each label."""
    epsilon = graph.config["layer_norm_eps"]
    normaliser = graph.normaliser("embeddings")
    hidden = graph.node("LayerNormalization", graph.words(), *normaliser, epsilon=epsilon)
    distances = _Distances(graph)
    for layer in _layers(graph):
        name = f"{layer}.attention.self"
        query, key, value = (
            graph.dense(hidden, f"{name}.{p}_proj") for p in ("query", "key", "value")
        )
        bias = distances.bias(query, key, name)
        options = {"domain": FUSED, "num_heads": distances.heads, "scale": distances.scale}
        mixed = graph.node("MultiHeadAttention", query, key, value, "", "", bias, **options)
        if layer == _layers(graph)[-1]:  # only the first token is read from here on
            mixed, hidden = (
                graph.node("Slice", each, ints(0), ints(1), ints(1)) for each in (mixed, hidden)
            )
        hidden = graph.after_attention(mixed, hidden, layer)
    first = graph.node("Gather", hidden, np.array(0, np.int64), axis=1)
    pooled = graph.node("Gelu", graph.exact_dense(first, "pooler.dense"), domain=FUSED)
    logits, shape = graph.exact_dense(pooled, "classifier"), [1, len(graph.config["id2label"])]
    if f"{TALK}.classifier.bias" not in graph.weights:
        return graph.serialise(logits, shape)
    for_talk = graph.exact_dense(pooled, f"{TALK}.classifier")
    return graph.serialise(graph.node("Where", graph.is_talk, for_talk, logits), shape, TALK)


class _Distances:
    """DeBERTa's words also attend by how far apart they are. That part is computed ahead."""

    def __init__(self, graph: OnnxGraph) -> None:
        self._graph = graph
        self.heads = graph.config["num_attention_heads"]
        self.scale = (3 * graph.config["hidden_size"] / self.heads) ** -0.5
        self._table = distance_vectors(graph.weights, graph.config)
        length = graph.node("Shape", IDS, start=1)
        limit = ints(MAX_TOKENS)
        # A sequence of n tokens needs the 2n - 1 distances in the middle of the table.
        self._span = graph.node("Sub", limit, length), graph.node("Add", limit - 1, length)
        places = graph.node("Slice", np.arange(MAX_TOKENS, dtype=np.int64), ints(0), length)
        apart = graph.node("Sub", graph.node("Unsqueeze", places, ints(1)), places)
        self._columns = graph.node(
            "Expand",
            graph.node("Add", apart, graph.node("Sub", length, ints(1))),
            ints(1, self.heads, 1, 1),
        )

    def bias(self, query: str, key: str, name: str) -> str:
        to_place = self._scores(query, self._table, f"{name}.key_proj")
        from_place = self._scores(key, self._table[::-1], f"{name}.query_proj")
        from_place = self._graph.node("Transpose", from_place, perm=[0, 1, 3, 2])
        return self._graph.node("Add", to_place, from_place)

    def _scores(self, words: str, table: NDArray[Any], name: str) -> str:
        graph = self._graph
        # An adapter leaves the distances alone, so these are the published weights.
        projected = table @ graph.weight(f"{name}.weight").T + graph.weight(f"{name}.bias")
        by_head = (self.scale * projected).reshape(len(table), self.heads, -1).transpose(1, 2, 0)
        needed = graph.node("Slice", by_head.astype(np.float32), *self._span, ints(2))
        words = graph.node("Reshape", words, ints(1, 0, self.heads, -1))
        scores = graph.node("MatMul", graph.node("Transpose", words, perm=[0, 2, 1, 3]), needed)
        return graph.node("GatherElements", scores, self._columns, axis=3)


def distance_vectors(weights: Mapping[str, NDArray[Any]], config: dict[str, Any]) -> NDArray[Any]:
    """A vector for each distance. Far ones share theirs, on a logarithmic scale."""
    vectors, gain, bias = (
        weights[f"encoder.{name}"].astype(np.float32)
        for name in ("rel_embeddings.weight", "LayerNorm.weight", "LayerNorm.bias")
    )
    spread = np.sqrt(vectors.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    vectors = (vectors - vectors.mean(axis=1, keepdims=True)) / spread * gain + bias
    distances, near = np.arange(1 - MAX_TOKENS, MAX_TOKENS), config["position_buckets"] // 2
    beyond = np.log(np.maximum(abs(distances), near) / near)
    beyond = np.ceil(beyond / np.log((config["max_position_embeddings"] - 1) / near) * (near - 1))
    buckets = np.sign(distances) * (np.minimum(abs(distances), near) + beyond.astype(int))
    return np.asarray(vectors[buckets + 2 * near])


def _layers(graph: OnnxGraph) -> list[str]:
    return [f"encoder.layer.{number}" for number in range(graph.config["num_hidden_layers"])]
