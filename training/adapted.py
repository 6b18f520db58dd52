"""A published transformer in torch, whose weights stay fixed beside a low-rank adapter."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation
from torch import Tensor
from torch.nn import functional

from doxa.models.catalog import MAX_TOKENS

RANK = 16
# Where the processor has bfloat16, products in it take half the time.
HALVED = torch.cpu._is_avx512_bf16_supported()
AFTER_ATTENTION = "attention.output.dense", "intermediate.dense", "output.dense"


class Adapted:
    """`trained` holds the adapter, under the names that assembly looks for."""

    trained: dict[str, Tensor]

    def __init__(self, folder: Path, prefix: str) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._fixed = {
            name.removeprefix(prefix): torch.from_numpy(weight).float()
            for name, weight in load_file(folder / "model.safetensors").items()
        }
        self._heads = self._config["num_attention_heads"]
        self._layers = [f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])]
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def tokens(self, first: str, second: str) -> list[int]:
        cut = Truncation(max_length=MAX_TOKENS)
        return list(
            self._tokenizer.encode(
                (first, second), encode_special_tokens=True, padding=None, truncation=cut
            ).ids
        )

    def _adapt(self, head: str, parts: Iterable[str], frozen: int, seed: int) -> None:
        """Train `head` whole, and these parts of each layer above the `frozen` ones."""
        generator = torch.Generator().manual_seed(seed)
        adapter = {name: self._fixed[name].clone() for name in (f"{head}.weight", f"{head}.bias")}
        for number, layer in enumerate(self._layers):
            for name in (f"{layer}.{part}" for part in parts):
                outputs, inputs = self._fixed[f"{name}.weight"].shape
                if number >= frozen:
                    noise = 2 * torch.rand(RANK, inputs, generator=generator) - 1
                    adapter[f"{name}.down"] = noise * inputs**-0.5
                    adapter[f"{name}.up"] = torch.zeros(outputs, RANK)
                if HALVED:
                    self._fixed[f"{name}.weight"] = self._fixed[f"{name}.weight"].bfloat16()
        self.trained = {name: weight.requires_grad_() for name, weight in adapter.items()}

    def _words(self, batch: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Each token's vector, and what to add to a score so that padding never wins."""
        longest = max(map(len, batch))
        ids = torch.tensor([[*each, *[0] * (longest - len(each))] for each in batch])
        real = torch.arange(longest) < torch.tensor([len(each) for each in batch])[:, None]
        return self._fixed["embeddings.word_embeddings.weight"][ids], torch.where(real, 0.0, -1e4)

    def _by_heads(self, source: Tensor, name: str) -> Tensor:
        return self._dense(source, name).unflatten(2, (self._heads, -1)).transpose(1, 2)

    def _after_attention(self, mixed: Tensor, hidden: Tensor, layer: str) -> Tensor:
        mixing, widening, narrowing = (f"{layer}.{part}" for part in AFTER_ATTENTION)
        hidden = self._normalise(self._dense(mixed, mixing) + hidden, f"{layer}.attention.output")
        narrow = self._dense(functional.gelu(self._dense(hidden, widening)), narrowing)
        return self._normalise(narrow + hidden, f"{layer}.output")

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
