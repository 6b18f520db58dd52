"""What git has said of a checkout, kept so that it is asked only once."""

import hashlib
import json
from collections.abc import Iterable, Mapping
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
        return self.get_many([name])[0]

    def get_many(self, names: Iterable[str]) -> list[bytes | None]:
        secrets = list(map(_secrets, names))
        wanted = "SELECT unhex(value) FROM json_each(?)"
        query = f"SELECT name, value FROM git_cache WHERE name IN ({wanted})"
        found = dict(self._db.run(query, json.dumps([digest.hex() for _, digest in secrets])))
        return [
            unseal(key, found[digest], digest) if digest in found else None
            for key, digest in secrets
        ]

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
