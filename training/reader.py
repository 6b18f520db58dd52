"""Train the reader's adapter, so that it reads chats and notes as well as it reads articles."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor
from torch.nn import functional

from doxa import load_embedder
from doxa.models.catalog import READER
from doxa.models.download import download
from doxa.text.answering import as_read
from training import fitting
from training.adapted import AFTER_ATTENTION, HALVED, Adapted
from training.cases import CASES

SEED, RATES = 1, (5e-4, 3e-4)  # a rate for each pass
FROZEN_LAYERS = 1
PROJECTIONS = "attention.self.query", "attention.self.key", "attention.self.value"
STRANGERS = 0.6  # the share of answered questions that are also put to a passage near them
NEAREST = 5  # passages, among which that one is drawn
SAME_QUESTION = 0.5  # the cosine from which a passage's own question may be the same one
WORK = Path(__file__).parents[1] / ".cache" / "training"


class Passage(NamedTuple):
    speaker: str | None
    text: str
    before: str | None
    questions: dict[str, str | None]
    """Each with the words that answer it, or None."""


class Network(Adapted):
    """RoBERTa. It computes what `doxa.models.assemble` builds."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "roberta.")
        self._adapt("qa_outputs", (*PROJECTIONS, *AFTER_ATTENTION), FROZEN_LAYERS, SEED)
        places = self._fixed["embeddings.position_embeddings.weight"]
        self._places = places[self._config["pad_token_id"] + 1 :]
        self._places += self._fixed["embeddings.token_type_embeddings.weight"][0]

    def encode(self, passage: Passage, question: str, answer: str | None) -> fitting.Encoded:
        """The tokens, and the first and last of the answer. The very first stands for none."""
        shown = as_read(passage.text, passage.speaker, passage.before)
        if answer is None:
            return self.tokens(question, shown), (0, 0)
        start = len(shown) - len(passage.text) + passage.text.index(answer)
        before, through = shown[:start].rstrip(), shown[: start + len(answer)]
        first, after = (len(self.tokens(question, each)) - 1 for each in (before, through))
        return self.tokens(question, shown), (min(first, after - 1), after - 1)

    def loss(self, part: list[fitting.Encoded]) -> Tensor:
        words, padding = self._words([ids for ids, _ in part])
        with torch.autocast("cpu", enabled=HALVED):
            hidden = self._normalise(words + self._places[: words.shape[1]], "embeddings")
            for layer in self._layers:
                query, key, value = (self._by_heads(hidden, f"{layer}.{p}") for p in PROJECTIONS)
                scores = query @ key.transpose(2, 3) * key.shape[3] ** -0.5 + padding[:, None, None]
                mixed = (scores.softmax(3) @ value).transpose(1, 2).flatten(2)
                hidden = self._after_attention(mixed, hidden, layer)
        head = self.trained["qa_outputs.weight"], self.trained["qa_outputs.bias"]
        logits = functional.linear(hidden.float(), *head) + padding[..., None]
        ends = torch.tensor([each for _, each in part])
        return functional.cross_entropy(logits, ends, reduction="sum") / 2


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    model, chance, passages = READER.named["english"], random.Random(SEED), list(_passages())
    network = Network(download(model, allowed=True))
    own = [(each, *asked) for each in passages for asked in each.questions.items()]
    for number, rate in enumerate(RATES, 1):
        encoded = [network.encode(*each) for each in (*own, *_strangers(passages, chance))]
        weights, file = list(network.trained.values()), WORK / f"reader-{number}.pt"
        fitting.descend(weights, network.loss, encoded, rate, SEED + number, file)
    assert model.adapter is not None
    adapter = {name: w.detach().numpy().astype(np.float16) for name, w in network.trained.items()}
    save_file(adapter, model.adapter)
    print(f"Wrote {model.adapter}")


def _passages() -> Iterator[Passage]:
    for case in _lines("reading"):
        questions = dict.fromkeys(case["unanswered"]) | case["answers"]
        yield Passage(case["speaker"], case["text"], case.get("before"), questions)
    for group in (each for each in _lines("talk") if "question" in each):
        for turn in ({**group, "text": " ".join(group["old"])}, *group["later"]):
            yield Passage("user", turn["text"], None, {group["question"]: turn["answer"]})


def _lines(kind: str) -> Iterator[Any]:
    for file in sorted((CASES / kind).glob("*.jsonl")):
        yield from map(json.loads, file.read_bytes().splitlines())


def _strangers(
    passages: Sequence[Passage], chance: random.Random
) -> Iterator[tuple[Passage, str, None]]:
    """Questions beside passages that a search would find for them, and that don't answer them."""
    asked = [(n, q) for n, each in enumerate(passages) for q, a in each.questions.items() if a]
    owners, embed = np.array([n for n, _ in asked]), load_embedder().embed
    questions, texts = embed([q for _, q in asked]), embed([each.text for each in passages])
    for (own, question), vector in zip(asked, questions, strict=True):
        if chance.random() < STRANGERS:
            cosines = texts @ vector
            cosines[owners[questions @ vector >= SAME_QUESTION]] = -1
            other = passages[chance.choice(np.argsort(-cosines)[:NEAREST].tolist())]
            # Under the same name, or the name alone would tell.
            yield other._replace(speaker=passages[own].speaker), question, None


if __name__ == "__main__":
    main()
