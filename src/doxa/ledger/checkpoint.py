"""The newest event that this machine has written or read from a server, noted outside its store.

A chain that lost its tail is still a valid chain. Only this note shows that it was once longer.
"""

import logging
from collections.abc import Callable
from pathlib import Path

from doxa.core.errors import StorageError
from doxa.core.files import disk_errors
from doxa.core.sqlite import Database
from doxa.ledger.port import Head

log = logging.getLogger("doxa")

SCHEMA = "CREATE TABLE checkpoint (one INTEGER PRIMARY KEY, position INTEGER, hash TEXT)"


class Checkpoint:
    """One that cannot be used leaves the ledger unanchored, and never stops a write.

    `in_place` says whether the ledger that this process writes to is still the store's.
    """

    def __init__(self, path: Path, patience: float, in_place: Callable[[], bool]) -> None:
        self._path = path
        self._in_place = in_place
        # A power cut may lose the last advance. That is safe: a ledger may be ahead.
        pragmas = {"synchronous": "normal"}
        self._db = Database(path, SCHEMA, damaged=StorageError, patience=patience, pragmas=pragmas)
        self._warned = False

    def read(self) -> tuple[int, str] | None:
        try:
            with disk_errors(self._path):
                exists = self._path.exists()
            rows = self._db.run("SELECT position, hash FROM checkpoint") if exists else []
        except StorageError as error:
            self._warn(error)
            return None
        return rows[0] if rows else None

    def advance(self, position: int, hashed: str) -> None:
        try:
            with self._db.transaction(write=True):
                if self._in_place():  # asked under the lock, or this could undo a restore's reset
                    self._db.run(
                        "INSERT INTO checkpoint VALUES (1, ?1, ?2)"
                        " ON CONFLICT DO UPDATE SET position = ?1, hash = ?2 WHERE position < ?1",
                        position,
                        hashed,
                    )
        except StorageError as error:
            self._warn(error)

    def reset(self, head: Head) -> None:
        """Move to this head, even backward."""
        try:
            self._db.run("SELECT * FROM checkpoint")
        except StorageError:  # damaged. A whole one stays, since other processes have it open.
            self._db.close()
            with disk_errors(self._path):
                self._path.unlink(missing_ok=True)
        with self._db.transaction(write=True):
            self._db.run("DELETE FROM checkpoint")
            if head.hash:
                self._db.run("INSERT INTO checkpoint VALUES (1, ?, ?)", head.position, head.hash)

    def close(self) -> None:
        self._db.close()

    def _warn(self, error: StorageError) -> None:
        if not self._warned:
            log.warning("Without a checkpoint, `verify` cannot notice a cut-off ledger. %s", error)
        self._warned = True
