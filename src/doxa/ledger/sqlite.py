"""A ledger in one SQLite file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from doxa.core.errors import IntegrityError, StorageError
from doxa.core.sqlite import Database, Gate
from doxa.ledger.port import Head, Record

# `events` and `vectors` are only appended to, and erased by zeroing: see `Database.zero`.
SCHEMA = """
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    header BLOB NOT NULL,
    structure BLOB NOT NULL,
    content BLOB
);
CREATE TABLE vectors (
    serial INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,
    model TEXT NOT NULL,
    sealed BLOB NOT NULL
);
CREATE INDEX vectors_by_position ON vectors (position);
CREATE TABLE unscrubbed (position INTEGER PRIMARY KEY)
"""


class SqliteBackend:
    def __init__(
        self,
        path: Path | None,
        patience: float,
        *,
        read_only: bool = False,
        gate: Gate | None = None,
    ) -> None:
        self._db = Database(
            path,
            SCHEMA,
            damaged=IntegrityError,
            patience=patience,
            pragmas={"synchronous": "full", "fullfsync": "on"},
            read_only=read_only,
            gate=gate,
        )

    @contextmanager
    def locked(self, patience: float | None = None) -> Iterator[None]:
        with self._db.transaction(write=True, patience=patience):
            self._check_in_place()  # a restore may have held the lock that this waited for
            yield
        self._check_in_place()  # and a damaged ledger is set aside without its lock

    def append(self, records: Sequence[Record]) -> None:
        for record in records:
            self._db.run(
                "INSERT INTO events (position, header, hash, structure, content)"
                " VALUES (?, ?, ?, ?, ?)",
                *record,
            )

    def erase(self, positions: Iterable[int]) -> None:
        for position in positions:
            if self._db.value("SELECT length(content) FROM events WHERE position = ?", position):
                self._db.zero("events", "content", position)
            for (serial,) in self._db.run(
                "SELECT serial FROM vectors WHERE position = ?", position
            ):
                self._db.zero("vectors", "sealed", serial)
            self._db.run("INSERT OR IGNORE INTO unscrubbed SELECT max(position) FROM events")

    def add_vectors(self, model: str, sealed: Iterable[tuple[int, bytes]]) -> None:
        for position, blob in sealed:
            self._db.run("INSERT INTO vectors VALUES (NULL, ?, ?, ?)", position, model, blob)

    def head(self) -> Head:
        [(position, hashed, serial, pending)] = self._db.run(
            "SELECT (SELECT max(position) FROM events),"
            " (SELECT CAST(hash AS BLOB) FROM events ORDER BY position DESC LIMIT 1),"
            " (SELECT max(serial) FROM vectors), EXISTS (SELECT * FROM unscrubbed)"
        )
        self._check_in_place()  # or its events would be replayed into its successor's view
        return Head(position or 0, hashed and _text(hashed), serial or 0, bool(pending))

    def read(self, after: int, limit: int) -> list[Record]:
        # The casts let a tampered value of any type reach the checks that name its position.
        rows = self._db.run(
            "SELECT position, CAST(header AS BLOB), CAST(hash AS BLOB), CAST(structure AS BLOB),"
            " CAST(content AS BLOB) FROM events WHERE position > ? ORDER BY position LIMIT ?",
            after,
            limit,
        )
        return [
            Record(position, header or b"", _text(hashed), structure or b"", _live(content))
            for position, header, hashed, structure, content in rows
        ]

    def models(self, serial: int = 0) -> list[str]:
        query = "SELECT DISTINCT model FROM vectors WHERE serial > ? ORDER BY 1"
        return [model for (model,) in self._db.run(query, serial)]

    def vectors(self, model: str, after: int, until: int) -> list[tuple[int, bytes]]:
        rows = self._db.run(
            "SELECT position, CAST(sealed AS BLOB) FROM vectors"
            " WHERE position > ? AND position <= ? AND model = ? ORDER BY serial",
            after,
            until,
            model,
        )
        return [(position, sealed) for position, sealed in rows if _live(sealed)]

    def vectored_since(self, model: str, serial: int, until: int) -> list[int]:
        rows = self._db.run(
            "SELECT position FROM vectors WHERE serial > ? AND +position <= ? AND model = ?",
            serial,
            until,
            model,
        )
        return sorted({position for (position,) in rows})

    def scrub(self, position: int, *, patient: bool = True) -> bool:
        if not self._db.empty_wal(patient=patient):
            return False
        with nullcontext() if patient else self._db.impatient():
            self._db.run("DELETE FROM unscrubbed WHERE position <= ?", position)
        return True

    def copy_to(self, file: Path) -> None:
        self._db.copy_to(file)
        self._check_in_place()

    def in_place(self) -> bool:
        return self._db.in_place()

    def close(self) -> None:
        self._db.close()

    def _check_in_place(self) -> None:
        if not self.in_place():
            raise StorageError(
                f"{self._db.path} was replaced during this call, as it is when a backup is "
                "restored. The call changed nothing in the new ledger. Try again."
            )


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def _live(blob: bytes | None) -> bytes | None:
    return blob if blob and blob.strip(b"\0") else None
