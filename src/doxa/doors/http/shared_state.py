"""What a server's workers must all know, for as long as that server runs."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from doxa.core.errors import StorageError
from doxa.core.files import disk_errors
from doxa.core.sqlite import Database

PATIENCE = 5  # seconds: a worker holds one of these locks for one short transaction


@dataclass(frozen=True)
class SharedState:
    """With no folder there is one worker, and all stays in its memory.

    The files are encrypted under a key that is only ever in the server's memory. So the store's
    key does not open them, and nothing does once the server has ended.
    """

    folder: Path | None = None
    key: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)

    def database(self, name: str, schema: str) -> Database:
        cipher = {"cipher": "chacha20", "key": f"raw:{self.key.hex()}", "synchronous": "off"}
        path, pragmas = (self.folder / f"{name}.db", cipher) if self.folder else (None, {})
        return Database(path, schema, damaged=StorageError, patience=PATIENCE, pragmas=pragmas)


@contextmanager
def in_files() -> Iterator[SharedState]:
    """For several workers. The files are deleted when the block ends."""
    with disk_errors(Path(tempfile.gettempdir())):
        folder = tempfile.TemporaryDirectory(prefix="doxa-serve-")
    with folder:
        yield SharedState(Path(folder.name))
