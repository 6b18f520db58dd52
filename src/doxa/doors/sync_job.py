"""The process that `wake` and `sleep` start in a store that syncs. Its job is on standard input.

Nobody reads its output. `doxa sync --status` shows how it went.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import msgspec
from filelock import FileLock, Timeout

from doxa import Doxa, Embedder, ModelError, Settings, load_embedder
from doxa.engine.sync_process import ABANDONED, DUE, Job


@dataclass(frozen=True)
class _OutOfReach:
    """Stands for the caller's own embedder, so that both use the same view and vectors."""

    id: str
    width: int

    def embed(self, texts: Sequence[str]) -> NoReturn:
        raise ModelError(f"The embedder {self.id} is another process's.")


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    settings = msgspec.structs.replace(Settings.load(), spaces=job.spaces, download_models=False)
    embedder: Embedder = load_embedder(settings.embedder, download=False)
    if (embedder.id, embedder.width) != (job.embedder, job.width):
        embedder = _OutOfReach(job.embedder, job.width)
    folder = Path(job.home) / "sync"
    turn = FileLock(folder / ".turn.lock")
    while not _takes(turn):
        (folder / DUE).touch()
    (folder / DUE).unlink(missing_ok=True)
    try:
        with Doxa(
            job.home,
            key=job.keys,
            key_file=job.key_file,
            checkpoints=job.checkpoints,
            database_url="",
            settings=settings,
            embedder=embedder,
            create=False,
        ) as memory:
            memory.sync()
    finally:
        time.sleep(job.pause)
        turn.release()


def _takes(turn: FileLock) -> bool:
    try:
        turn.acquire(timeout=ABANDONED / 2)
    except Timeout:
        return False
    return True


if __name__ == "__main__":
    main()
