"""Scratch stores for the cases, with the models' results cached between runs."""

import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.datasets import Case
from doxa import (
    Doxa,
    Embedder,
    Reader,
    Reranker,
    Settings,
    StanceModel,
    load_reader,
    load_reranker,
    load_stance,
)
from doxa.models.catalog import READER, RERANKER, STANCE

Floats = NDArray[np.float32]


class _Cache:
    """A model's rows, by the digest of each input."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(file, timeout=60)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
        self._known: dict[bytes, bytes] = dict(self._db.execute("SELECT * FROM vectors"))

    def close(self) -> None:
        self._db.close()

    def _rows(self, inputs: Sequence[Any], run: Callable[[list[Any]], Floats]) -> Floats:
        keys = [hashlib.sha256(str(given).encode()).digest() for given in inputs]
        missing = {k: given for k, given in zip(keys, inputs, strict=True) if k not in self._known}
        if missing:
            rows = run(list(missing.values()))
            new = {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
            with self._db:
                self._db.executemany("REPLACE INTO vectors VALUES (?, ?)", new.items())
            self._known |= new
        return np.stack([np.frombuffer(self._known[key], np.float32) for key in keys])


class CachedEmbedder(_Cache):
    def __init__(self, embedder: Embedder, folder: Path) -> None:
        super().__init__(folder / f"{embedder.id}.db")
        self.id, self.width = embedder.id, embedder.width
        self._embedder = embedder

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._rows(texts, self._embedder.embed)


class CachedStance(_Cache):
    judges_claims = True

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / f"{STANCE.named['english'].id}.db")
        self._model = load_stance()

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._rows(pairs, self._model.weigh)

    def weigh_turns(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        model: Any = self._model
        return self._rows(
            [(each,) for each in pairs], lambda new: model.weigh_turns([e[0] for e in new])
        )


class CachedReranker(_Cache):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / f"{RERANKER.named['english'].id}.db")
        self._model = load_reranker()

    def score(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._rows(pairs, self._model.score)[:, 0]


class CachedReader(_Cache):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / f"{READER.named['english'].id}.db")
        self._model = load_reader()

    def read(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._rows(pairs, self._model.read)


class Stores:
    """One persona for each case, filled when it is first opened."""

    def __init__(
        self,
        folder: Path,
        embedder: Embedder,
        stance: StanceModel,
        reranker: Reranker | None = None,
        reader: Reader | None = None,
    ) -> None:
        self.embedder = embedder
        self._stance = stance
        self._reranker, self._reader = reranker, reader
        self._folder = folder
        self._key = secrets.token_hex(32)
        self._filled: set[str] = set()

    def fresh(self, *, keywords_only: bool = False, **settings: Any) -> Doxa:
        """An empty persona."""
        return self.open(
            Case(f"fresh {len(self._filled)}", []), keywords_only=keywords_only, **settings
        )

    def open(
        self,
        case: Case,
        *,
        keywords_only: bool = False,
        models: tuple[Embedder, StanceModel] | None = None,
        **settings: Any,
    ) -> Doxa:
        """`models` take the place of the cached ones."""
        embedder, stance = models or (self.embedder, self._stance)
        if case.name not in self._filled:
            self._filled.add(case.name)
            with self.open(case) as memory:
                memory.ingest(case.turns)
                for ref, fact in case.facts.items():
                    memory.learn(fact, ref=ref)
        return Doxa(
            self._folder / "store",
            case.name,
            key=self._key,
            checkpoints=self._folder / "checkpoints",
            settings=Settings(**settings),
            embedder="none" if keywords_only else embedder,
            stance=stance,
            reranker=self._reranker,
            reader=None if settings.get("reader") else self._reader,
        )
