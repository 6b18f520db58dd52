"""The view's encrypted database, and how one is chosen, replaced and scrubbed.

A file's name is never used twice. Other processes may still have a damaged or deleted view
open, and a new one under the same name would share its write-ahead log with them.
"""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from doxa.core.errors import StorageError
from doxa.core.files import exclusively
from doxa.core.sqlite import Database
from doxa.ledger.keys import Key
from doxa.view import git_cache, journal, order, policies, sessions, team
from doxa.view.call_counts import CallCounts

CACHE_KIB = 32_768
LAYOUT = 12
"""Raise this with any change to the schema, the columns, the labels, or how text becomes terms."""

# `memories` is only appended to, and erased by zeroing: see `Database.zero`. Rows of `parts` do
# move, so a page of padding pushes their data into overflow pages, which stay put until freed.
SCHEMA = f"""
{sessions.SCHEMA};
{policies.SCHEMA};
{journal.SCHEMA};
{team.SCHEMA};
{order.SCHEMA};
{git_cache.SCHEMA};
CREATE TABLE state (position INTEGER, hash TEXT, vector_serial INTEGER, passages INTEGER);
INSERT INTO state VALUES (0, NULL, 0, 0);
CREATE TABLE names (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE memories (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    structure BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE TABLE links (
    source INTEGER NOT NULL,
    relation TEXT NOT NULL,
    target INTEGER NOT NULL,
    reason TEXT NOT NULL,
    since INTEGER NOT NULL,
    start INTEGER,
    stop INTEGER,
    until INTEGER
);
CREATE INDEX links_out ON links (source, relation);
CREATE INDEX links_into ON links (target, relation);
CREATE TABLE history (
    row INTEGER, position INTEGER, status TEXT NOT NULL, PRIMARY KEY (row, position)
) WITHOUT ROWID;
CREATE INDEX history_by_position ON history (position);
CREATE TABLE moves (position INTEGER PRIMARY KEY, row INTEGER NOT NULL, former INTEGER NOT NULL);
CREATE TABLE times (position INTEGER PRIMARY KEY, time REAL NOT NULL);
CREATE TABLE parts (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    start INTEGER NOT NULL,
    padding BLOB NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX parts_by_start ON parts (name, start)
"""


class ViewDamagedError(StorageError):
    """The view cannot be trusted. The cure is to discard it and replay the ledger."""


# A page that is missing from the file's end escapes the cipher's check, and is read as zeros.
DAMAGE = ViewDamagedError, msgspec.DecodeError


class ViewFile:
    """The newest view in `folder` for this key and model, or a new one, or one in memory."""

    def __init__(
        self, folder: Path, ledger: str, key: Key, model: str, patience: float, *, saved: bool
    ) -> None:
        self.key = key
        self._folder = folder
        self._patience = patience
        # A page that has left the cache must be decrypted again, which slows a long cascade.
        self._pragmas = {"synchronous": "normal", "cache_size": str(-CACHE_KIB)}
        self.calls = CallCounts(folder / "calls" if saved else None, key, patience)
        if not saved:
            self.db = self._database(None)
            return
        cipher = {"cipher": "chacha20", "key": f"raw:{key.derive(f'view {ledger}').hex()}"}
        self._pragmas = cipher | self._pragmas
        family = _short(f"{LAYOUT} {key.id}")
        kind = f"{family}-{_short(model)}"
        path = _newest(folder, kind) or self._create(folder, kind)
        # A view for another embedder stays, since another process may be using it.
        delete(
            file
            for file in folder.glob("*.db*")
            if not file.name.startswith(family)
            or (file.name.startswith(kind) and file.name < path.name)
        )
        self.db = self._database(path)

    @property
    def saved(self) -> bool:
        return self.db.path is not None

    def exists(self) -> bool:
        return self.db.path is None or self.db.path.exists()

    def scrub(self, *, patient: bool) -> bool:
        """Clear what the log holds of erased memories, and delete every other view."""
        unlisted = self._folder.exists() and not os.access(self._folder, os.R_OK)
        alone = not unlisted and delete(self._files(own=False))
        return alone and self.db.empty_wal(patient=patient)

    def compact(self) -> None:
        with suppress(StorageError), self.db.impatient():  # another process is using it
            self.db.run("VACUUM")
            self.db.empty_wal()

    def close(self) -> None:
        self.db.close()
        self.calls.close()

    def discard(self) -> None:
        self.close()
        delete(self._files(own=True))

    def _create(self, folder: Path, kind: str) -> Path:
        """Processes that all find no view must settle on one, or each would delete the others'."""
        with exclusively(folder / "view"):
            if not (path := _newest(folder, kind)):
                path = folder / f"{kind}-{time.time_ns():016x}{secrets.token_hex(4)}.db"
                path.touch()
            return path

    def _database(self, path: Path | None) -> Database:
        return Database(
            path, SCHEMA, damaged=ViewDamagedError, patience=self._patience, pragmas=self._pragmas
        )

    def _files(self, *, own: bool) -> list[Path]:
        names = (self.db.path.name,) if self.db.path else ()
        return [file for file in self._folder.glob("*.db*") if file.name.startswith(names) == own]


def _newest(folder: Path, kind: str) -> Path | None:
    return max(folder.glob(f"{kind}-*.db"), default=None)


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def delete(files: Iterable[Path]) -> bool:
    """False if one remains, as on Windows while another process has it open."""
    gone = True
    for file in sorted(files):
        try:
            file.unlink(missing_ok=True)
        except OSError:
            gone = False
    return gone
