"""DeBERTa with a low-rank adapter, in torch. It computes what `doxa.models.assemble` builds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor
from torch.nn import functional

from doxa.models.assemble import distance_vectors
from doxa.models.catalog import MAX_TOKENS
from training.adapted import AFTER_ATTENTION, HALVED, Adapted

FROZEN_LAYERS = 3  # no gradient goes into these, which saves a seventh of the time
PARTS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    *AFTER_ATTENTION,
)


class Network(Adapted):
    def __init__(
        self, folder: Path, seed: int, base: Path | None = None, frozen: int = FROZEN_LAYERS
    ) -> None:
        """`base` is an adapter that is merged in, and stays as it is."""
        super().__init__(folder, "deberta.")
        self._scale = (3 * self._config["hidden_size"] / self._heads) ** -0.5
        table = distance_vectors({n: w.numpy() for n, w in self._fixed.items()}, self._config)
        self._places = {
            name: self._projected(name, vectors)
            for layer in self._layers
            for name, vectors in (
                (f"{layer}.attention.self.key_proj", table),
                (f"{layer}.attention.self.query_proj", table[::-1]),
            )
        }
        if base:
            self._merge({name: torch.from_numpy(w).float() for name, w in load_file(base).items()})
        self._adapt("classifier", PARTS, frozen, seed)

    def logits(self, batch: Sequence[Sequence[int]]) -> Tensor:
        """A row for each sequence of token ids."""
        with torch.autocast("cpu", enabled=HALVED):
            first = self._first_tokens(batch)
        pooled = functional.gelu(self._dense(first.float(), "pooler.dense"))
        head = self.trained["classifier.weight"], self.trained["classifier.bias"]
        return functional.linear(pooled, *head)

    def _first_tokens(self, batch: Sequence[Sequence[int]]) -> Tensor:
        words, padding = self._words(batch)
        hidden = self._normalise(words, "embeddings")
        for layer in self._layers:
            # Of the last layer, only the first token is read.
            asking = hidden[:, :1] if layer == self._layers[-1] else hidden
            mixed = self._attend(asking, hidden, padding[:, None, None], layer)
            hidden = self._after_attention(mixed, asking, layer)
        return hidden[:, 0]

    def _attend(self, asking: Tensor, hidden: Tensor, padding: Tensor, layer: str) -> Tensor:
        query, key, value = (
            self._by_heads(source, f"{layer}.{part}")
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

    def _projected(self, name: str, vectors: Any) -> Tensor:
        """Distances pass through the published weights alone, so they are projected once."""
        table = torch.from_numpy(vectors.astype(np.float32))
        table = functional.linear(table, self._fixed[f"{name}.weight"], self._fixed[f"{name}.bias"])
        return (self._scale * table).unflatten(1, (self._heads, -1)).permute(1, 2, 0).contiguous()

    def _merge(self, adapter: dict[str, Tensor]) -> None:
        for name in (each.removesuffix(".up") for each in adapter if each.endswith(".up")):
            self._fixed[f"{name}.weight"] += adapter[f"{name}.up"] @ adapter[f"{name}.down"]
        self._fixed |= {name: adapter[name] for name in ("classifier.weight", "classifier.bias")}
