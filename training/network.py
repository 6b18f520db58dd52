"""DeBERTa with a low-rank adapter, in torch. It computes what `doxa.models.assemble` builds."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation
from torch import Tensor
from torch.nn import functional

from doxa.models.assemble import distance_vectors
from doxa.models.catalog import MAX_TOKENS

RANK = 16
FROZEN_LAYERS = 3  # no gradient goes into these, which saves a seventh of the time
# Where the processor has bfloat16, products in it take half the time.
HALVED = torch.cpu._is_avx512_bf16_supported()
PARTS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Network:
    """`trained` holds the adapter, under the names that assembly looks for."""

    def __init__(
        self, folder: Path, seed: int, base: Path | None = None, frozen: int = FROZEN_LAYERS
    ) -> None:
        """`base` is an adapter that is merged in, and stays as it is."""
        self._config = json.loads((folder / "config.json").read_bytes())
        arrays = {
            name.removeprefix("deberta."): weight.astype(np.float32)
            for name, weight in load_file(folder / "model.safetensors").items()
        }
        self._fixed = {name: torch.from_numpy(weight) for name, weight in arrays.items()}
        self._heads = self._config["num_attention_heads"]
        self._scale = (3 * self._config["hidden_size"] / self._heads) ** -0.5
        self._layers = [f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])]
        table = distance_vectors(arrays, self._config)
        self._places = {
            name: self._by_head(name, vectors)
            for layer in self._layers
            for name, vectors in (
                (f"{layer}.attention.self.key_proj", table),
                (f"{layer}.attention.self.query_proj", table[::-1]),
            )
        }
        if base:
            self._merge({name: torch.from_numpy(w).float() for name, w in load_file(base).items()})
        self.trained = self._new_adapter(torch.Generator().manual_seed(seed), frozen)
        if HALVED:
            for name in (f"{layer}.{part}.weight" for layer in self._layers for part in PARTS):
                self._fixed[name] = self._fixed[name].bfloat16()
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def tokens(self, new: str, old: str) -> list[int]:
        cut = Truncation(max_length=MAX_TOKENS)
        return list(
            self._tokenizer.encode(
                (new, old), encode_special_tokens=True, padding=None, truncation=cut
            ).ids
        )

    def logits(self, batch: Sequence[Sequence[int]]) -> Tensor:
        """A row for each sequence of token ids."""
        with torch.autocast("cpu", enabled=HALVED):
            first = self._first_tokens(batch)
        pooled = functional.gelu(self._dense(first.float(), "pooler.dense"))
        head = self.trained["classifier.weight"], self.trained["classifier.bias"]
        return functional.linear(pooled, *head)

    def _first_tokens(self, batch: Sequence[Sequence[int]]) -> Tensor:
        longest = max(map(len, batch))
        ids = torch.tensor([[*each, *[0] * (longest - len(each))] for each in batch])
        real = torch.arange(longest) < torch.tensor([len(each) for each in batch])[:, None]
        padding = torch.where(real, 0.0, -1e4)[:, None, None]
        hidden = self._normalise(
            self._fixed["embeddings.word_embeddings.weight"][ids], "embeddings"
        )
        for layer in self._layers:
            # Of the last layer, only the first token is read.
            asking = hidden[:, :1] if layer == self._layers[-1] else hidden
            mixed = self._dense(self._attend(asking, hidden, padding, layer), f"{layer}.{PARTS[3]}")
            hidden = self._normalise(mixed + asking, f"{layer}.attention.output")
            wide = functional.gelu(self._dense(hidden, f"{layer}.{PARTS[4]}"))
            narrow = self._dense(wide, f"{layer}.{PARTS[5]}")
            hidden = self._normalise(narrow + hidden, f"{layer}.output")
        return hidden[:, 0]

    def _attend(self, asking: Tensor, hidden: Tensor, padding: Tensor, layer: str) -> Tensor:
        query, key, value = (
            self._dense(source, f"{layer}.{part}").unflatten(2, (self._heads, -1)).transpose(1, 2)
            for source, part in zip((asking, hidden, hidden), PARTS, strict=False)
        )
        askers, length = asking.shape[1], hidden.shape[1]
        needed = slice(MAX_TOKENS - length, MAX_TOKENS + length - 1)
        apart = torch.arange(length)[:, None] - torch.arange(length) + length - 1
        apart = apart.expand(len(hidden), self._heads, -1, -1)
        to_place = query @ self._places[f"{layer}.{PARTS[1]}"][:, :, needed]
        from_place = key @ self._places[f"{layer}.{PARTS[0]}"][:, :, needed]
        bias = to_place.gather(3, apart[:, :, :askers])
        bias = bias + from_place.gather(3, apart[..., :askers]).transpose(2, 3)
        scores = (query * self._scale) @ key.transpose(2, 3) + bias + padding
        return (scores.softmax(3) @ value).transpose(1, 2).flatten(2)

    def _dense(self, source: Tensor, name: str) -> Tensor:
        matrix, bias = (self._fixed[f"{name}.{part}"] for part in ("weight", "bias"))
        result = functional.linear(source, matrix, bias)
        if f"{name}.down" not in self.trained:
            return result
        low = functional.linear(source, self.trained[f"{name}.down"])
        return result + functional.linear(low, self.trained[f"{name}.up"])

    def _normalise(self, hidden: Tensor, name: str) -> Tensor:
        gain, bias = (self._fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(hidden, gain.shape, gain, bias, self._config["layer_norm_eps"])

    def _by_head(self, name: str, vectors: Any) -> Tensor:
        """Distances pass through the published weights alone, so they are projected once."""
        table = torch.from_numpy(vectors.astype(np.float32))
        table = functional.linear(table, self._fixed[f"{name}.weight"], self._fixed[f"{name}.bias"])
        return (self._scale * table).unflatten(1, (self._heads, -1)).permute(1, 2, 0).contiguous()

    def _merge(self, adapter: dict[str, Tensor]) -> None:
        for name in (each.removesuffix(".up") for each in adapter if each.endswith(".up")):
            self._fixed[f"{name}.weight"] += adapter[f"{name}.up"] @ adapter[f"{name}.down"]
        self._fixed |= {name: adapter[name] for name in ("classifier.weight", "classifier.bias")}

    def _new_adapter(self, generator: torch.Generator, frozen: int) -> dict[str, Tensor]:
        adapter = {
            name: self._fixed[name].clone() for name in ("classifier.weight", "classifier.bias")
        }
        for name in (f"{layer}.{part}" for layer in self._layers[frozen:] for part in PARTS):
            outputs, inputs = self._fixed[f"{name}.weight"].shape
            noise = 2 * torch.rand(RANK, inputs, generator=generator) - 1
            adapter[f"{name}.down"] = noise * inputs**-0.5
            adapter[f"{name}.up"] = torch.zeros(outputs, RANK)
        return {name: weight.requires_grad_() for name, weight in adapter.items()}
