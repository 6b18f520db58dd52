"""How many calls each agent has made in this hour, on this machine."""

import hmac
from pathlib import Path

from doxa.core.errors import StorageError
from doxa.core.sqlite import Database
from doxa.ledger.keys import Key

SCHEMA = "CREATE TABLE calls (name BLOB PRIMARY KEY, hour INTEGER, count INTEGER)"
_COUNT = (
    "INSERT INTO calls VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE"
    " SET count = iif(hour = ?2, count + 1, 1), hour = ?2 RETURNING count"
)


class _DamagedError(StorageError):
    pass


class CallCounts:
    """A read counts too, so this is not in the view's file, which a write may keep locked."""

    def __init__(self, path: Path | None, key: Key, patience: float) -> None:
        pragmas = {"synchronous": "normal"}
        self._db = Database(path, SCHEMA, damaged=_DamagedError, patience=patience, pragmas=pragmas)
        self._key = key

    def count(self, name: str, hour: int) -> int:
        """Add one call, and return how many that makes. A damaged file starts again."""
        secret = self._key.derive("call counts")
        digest = hmac.digest(secret, name.encode(errors="surrogatepass"), "sha256")
        try:
            return int(self._db.value(_COUNT, digest, hour))
        except _DamagedError:
            self._db.close()
            if path := self._db.path:
                for file in path.parent.glob(f"{path.name}*"):
                    file.unlink(missing_ok=True)
            return int(self._db.value(_COUNT, digest, hour))

    def close(self) -> None:
        self._db.close()
