"""What git has said of a checkout, kept so that it is asked only once."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from doxa.core.errors import StorageError
from doxa.core.sqlite import Database
from doxa.ledger.sealing import seal, unseal

SCHEMA = "CREATE TABLE git_cache (name BLOB PRIMARY KEY, row INTEGER, value BLOB) WITHOUT ROWID"


class GitCache:
    """SQLite may leave copies of a changed row behind. So each value is sealed with its name, of
    which only a digest is kept. A name that holds a memory's text is lost when that is forgotten.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str) -> bytes | None:
        key, digest = _secrets(name)
        sealed = self._db.value("SELECT value FROM git_cache WHERE name = ?", digest)
        return None if sealed is None else unseal(key, sealed, digest)

    def put(self, values: Mapping[str, tuple[int | None, bytes]]) -> None:
        """Each with the row that it is about. It is given up rather than waited for."""
        with suppress(StorageError), self._db.impatient():
            for name, (row, value) in values.items():
                key, digest = _secrets(name)
                sealed = seal(key, value, digest)
                self._db.run("REPLACE INTO git_cache VALUES (?, ?, ?)", digest, row, sealed)

    def erase(self, row: int) -> None:
        self._db.run("DELETE FROM git_cache WHERE row = ?", row)


def _secrets(name: str) -> tuple[bytes, bytes]:
    both = hashlib.sha512(name.encode(errors="replace")).digest()
    return both[:32], both[32:48]
