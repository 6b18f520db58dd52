"""Large stores: LoCoMo's turns, among memories that each join two real sentences.

Embedding a million texts takes hours, so a joined text's vector is the sum of its sentences'.
"""

import json
import random
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Question
from benchmarks.stores import Floats
from doxa import Doxa, Embedder, Kind, Settings, Space, StanceModel, Turn
from doxa.core.events import Content, Event, MemoryAdded, new_id
from doxa.engine.change import Change
from doxa.view.vectors import quantise

KEY = "ab" * 32
SENTENCES = 20_000
SITTING, BATCH = 25, 1000  # memories
QUERIES = 90  # from each set
START, DAYS = datetime(2022, 1, 1, tzinfo=UTC), 1000


def opened(
    home: Path, embedder: Embedder | None = None, stance: StanceModel | None = None, **settings: Any
) -> Doxa:
    places: dict[str, Any] = {"key": KEY, "checkpoints": home / "checkpoints", "database_url": ""}
    return Doxa(home, settings=Settings(**settings), embedder=embedder, stance=stance, **places)


class Corpus:
    def __init__(self, data: Path, embedder: Embedder, cache: Path) -> None:
        self._embedder, self._cache = embedder, cache
        chats = list(datasets.locomo(data / "locomo"))
        others = [
            list(datasets.beam(data / "beam")),
            list(datasets.longmemeval(data / "longmemeval")),
        ]
        self.turns = [
            replace(turn, conversation=f"{n} {turn.conversation}", ref=f"{n} {turn.ref}")
            for n, chat in enumerate(chats)
            for turn in chat.turns
        ]
        self.questions: list[Question] = [
            replace(question, evidence=frozenset(f"{n} {ref}" for ref in question.evidence))
            for n, chat in enumerate(chats)
            for question in chat.questions
        ]
        chance = random.Random(0)
        asked = ([q.text for case in cases for q in case.questions] for cases in (chats, *others))
        self.queries = [
            text for each in asked for text in chance.sample(each, min(QUERIES, len(each)))
        ]
        chance.shuffle(self.queries)
        said = (turn.text for cases in others for case in cases for turn in case.turns)
        found = {s.strip() for text in said for s in re.split(r"(?<=[.!?])\s+|\n", text)}
        fit = sorted(each for each in found if 40 <= len(each) <= 160 and each[0].isalpha())
        self.sentences = chance.sample(fit, min(SENTENCES, len(fit)))

    def store(self, size: int, scratch: Path) -> Path:
        """A copy of the store with this many memories. It is built once."""
        built = self._cache / str(size)
        if not (built / "done").exists():
            shutil.rmtree(built, ignore_errors=True)
            with opened(built, self._embedder) as memory:
                memory.ingest(self.turns)
                for start, texts, vectors in self._joined(size):
                    _write(memory, start, texts, vectors)
            (built / "done").touch()
        with opened(built, self._embedder) as memory:
            memory.memories(1)  # so that a view in a new layout is rebuilt only once
        return Path(shutil.copytree(built, scratch / str(size)))

    def for_peers(self, size: int) -> Path:
        """A folder with the same texts, vectors and queries."""
        folder = self._cache / f"peers-{size}"
        if not (folder / "queries.json").exists():
            texts = [f"{turn.speaker}: {turn.text}" for turn in self.turns]
            vectors = [self._embedder.embed(texts)]
            for _, more, theirs in self._joined(size):
                texts += more
                vectors.append(theirs)
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / "vectors.npy", np.concatenate(vectors))
            (folder / "texts.json").write_text(json.dumps(texts))
            (folder / "queries.json").write_text(json.dumps(self.queries))
        return folder

    def fresh(self, count: int, seed: int) -> list[Turn]:
        """Turns that no store holds, for the real embedder."""
        chance = random.Random(seed)
        return [Turn("user", " ".join(chance.sample(self.sentences, 2))) for _ in range(count)]

    def _joined(self, size: int) -> Iterator[tuple[int, list[str], Floats]]:
        single, chance = self._embedder.embed(self.sentences), np.random.default_rng(0)
        for start in range(len(self.turns), size, BATCH):
            pairs = chance.integers(len(single), size=(min(BATCH, size - start), 2))
            vectors = single[pairs].sum(axis=1)
            texts = [f"{self.sentences[a]} {self.sentences[b]}" for a, b in pairs]
            yield start, texts, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _write(memory: Doxa, start: int, texts: list[str], vectors: Floats) -> None:
    """Past the judge. A fifth are facts, the rest turns, and each tag is on one in a hundred."""
    context, events = memory._context, []
    for number, text in enumerate(texts, start):
        sitting, tags = number // SITTING, (f"tag{number % 100}",)
        at = START + timedelta(days=sitting * 37 % DAYS, minutes=number % SITTING)
        kind, content = Kind.FACT, Content(text, tags)
        if sitting % 5:
            speaker = ("user", "assistant")[number % 2]
            kind, content = (
                Kind.TURN,
                Content(text, tags, speaker=speaker, conversation=str(sitting)),
            )
        scope = Space.PERSONAL, Space.PERSONAL.classification, None
        events.append(Event(MemoryAdded(new_id(), kind, *scope, 0.8, at, context.stamp()), content))
    packed = {place: quantise(vector[None]) for place, vector in enumerate(vectors)}
    context.write(lambda view: Change(events, packed))
