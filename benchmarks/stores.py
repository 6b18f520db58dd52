"""Scratch stores for the cases, with embeddings cached between runs."""

import hashlib
import secrets
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.datasets import Case
from doxa import Doxa, Embedder, Settings


class CachedEmbedder:
    def __init__(self, embedder: Embedder, folder: Path) -> None:
        self.id, self.width = embedder.id, embedder.width
        self._embedder = embedder
        folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / f"{embedder.id}.db", timeout=60)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
        self._known: dict[bytes, bytes] = dict(self._db.execute("SELECT * FROM vectors"))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        missing = {
            key: text for key, text in zip(keys, texts, strict=True) if key not in self._known
        }
        if missing:
            vectors = self._embedder.embed(list(missing.values()))
            new = {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
            with self._db:
                self._db.executemany("REPLACE INTO vectors VALUES (?, ?)", new.items())
            self._known |= new
        return np.stack([np.frombuffer(self._known[key], np.float32) for key in keys])

    def close(self) -> None:
        self._db.close()


class Stores:
    """One persona for each case, filled when it is first opened."""

    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self.embedder = embedder
        self._folder = folder
        self._key = secrets.token_hex(32)
        self._filled: set[str] = set()

    def open(self, case: Case, *, keywords_only: bool = False, **settings: Any) -> Doxa:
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
            embedder="none" if keywords_only else self.embedder,
        )
