"""A machine in a folder: a store, its key and its checkpoints, and none of the user's own."""

import multiprocessing
import os
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from doxa import Doxa, Embedder, Settings

MOMENTS = "closed", "crashed", "in use"
# So that upkeep has sessions to end, and does not spend its time on comparing the drills' texts.
SETTINGS = Settings(session_idle_hours=1e-6, audit_simhash_bits=0)

Result = TypeVar("Result")


class WordEmbedder:
    """Hashes words, so that there are vectors to store and erase without a model."""

    id, width = "words", 128

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(texts), self.width), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % self.width] += 1
            vector /= max(float(np.linalg.norm(vector)), 1)
        return vectors


@dataclass(frozen=True)
class Machine:
    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def key_file(self) -> Path:
        return self.folder / "keys" / "keyring"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    def open(
        self, embedder: Embedder | None = None, clock: Callable[[], datetime] = datetime.now
    ) -> Doxa:
        return Doxa(
            self.home,
            key_file=self.key_file,
            checkpoints=self.checkpoints,
            database_url="",
            settings=SETTINGS,
            embedder=embedder or WordEmbedder(),
            stance="none",
            reranker="none",
            clock=clock,
        )

    def view_files(self) -> list[Path]:
        return sorted(self.home.glob("personas/*/view/*.db*"))

    def delete_views(self) -> None:
        for file in self.view_files():
            file.unlink(missing_ok=True)

    def environment(self) -> dict[str, str]:
        """For a program that is to run on this machine."""
        private = "DOXA_", "XDG_", "HF_", "HUGGING"
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(private) and not name.lower().endswith("_proxy")
        }
        places = {
            "HOME": self.folder,
            "DOXA_HOME": self.home,
            "DOXA_KEY_FILE": self.key_file,
            "DOXA_CHECKPOINTS": self.checkpoints,
            "DOXA_MODELS": self.folder / "models",
            "HF_HOME": self.folder / "huggingface",
        }
        return kept | {name: str(path) for name, path in places.items()}


def in_child(work: Callable[..., Result], *arguments: object, start: str = "fork") -> Result:
    """Raises what the child raises, or `BrokenProcessPool` if it is killed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        return pool.submit(work, *arguments).result()
