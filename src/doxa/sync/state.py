"""What this machine knows of the location, and how far each ledger has been sent.

It holds hashes of ids and no content. If it is lost, one slower sync works it out again.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from doxa.core.errors import StorageError
from doxa.core.sqlite import Database
from doxa.sync.location import Listed
from doxa.sync.rules.records import Bundle, EventRecord, Writer, contents_erased, has_content

SCHEMA = """
CREATE TABLE facts (one INTEGER PRIMARY KEY, facts BLOB);
CREATE TABLE files (
    number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, size INTEGER, version TEXT,
    problem TEXT, personas TEXT DEFAULT '[]', own DEFAULT 0, renamed DEFAULT 0,
    applied DEFAULT 0, tainted DEFAULT 0, merged DEFAULT 0
);
CREATE TABLE held (
    record INTEGER, file INTEGER, content INTEGER, is_event INTEGER, PRIMARY KEY (record, file)
) WITHOUT ROWID;
CREATE INDEX held_by_file ON held (file);
CREATE TABLE erased (content INTEGER PRIMARY KEY);
CREATE TABLE written (serial INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
CREATE TABLE machines (name TEXT PRIMARY KEY, host TEXT, time TEXT, serial INTEGER);
CREATE TABLE heard (
    persona INTEGER, machine TEXT, clock INTEGER, PRIMARY KEY (persona, machine)
) WITHOUT ROWID;
CREATE TABLE cursors (
    folder TEXT PRIMARY KEY, position INTEGER, hash TEXT, sent INTEGER, vector_serial INTEGER
)
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_SOUND = "problem IS NULL"


class StateDamagedError(StorageError):
    """The cure is to delete the state."""


class Facts(Struct):
    store: str = ""
    seat: int | None = None
    """The inode of the state's file, which a copy of it does not share."""
    machine: str = field(default_factory=lambda: secrets.token_hex(6))
    spaces: list[str] = []
    """Those that were allowed to travel at the last sync."""
    synced_at: datetime | None = None
    error: str | None = None
    waiting: int = 0
    problems: list[str] = []
    """Of the latest sync. A file that was read and found bad has its own."""
    notices: list[str] = []


class File(NamedTuple):
    number: int
    name: str
    size: int
    version: str
    problem: str | None
    personas: str
    """Their folders, as JSON."""
    own: bool
    renamed: bool
    applied: bool
    """Every record of it is in the ledgers."""
    tainted: bool
    """It holds content that has been forgotten."""
    merged: bool
    """A later file holds its records."""


class Cursor(NamedTuple):
    position: int = 0
    """Up to here, what arrived has been reconciled. With `hash`, it shows a restored backup."""
    hash: str | None = None
    sent: int = 0
    vector_serial: int = 0


def key_of(persona: str, name: str) -> int:
    """Stands for a record or a content."""
    hashed = hashlib.sha256(f"{persona}\0{name}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(hashed[:8], signed=True)


class State:
    def __init__(self, file: Path, patience: float) -> None:
        pragmas = {"synchronous": "normal"}
        self._db = Database(
            file, SCHEMA, damaged=StateDamagedError, patience=patience, pragmas=pragmas
        )

    def close(self) -> None:
        self._db.close()

    def facts(self) -> Facts:
        stored = self._db.value("SELECT facts FROM facts")
        return msgspec.json.decode(stored, type=Facts) if stored else Facts()

    @contextmanager
    def changing(self) -> Iterator[Facts]:
        """What is done in the block is saved whole, with any change to the facts."""
        with self._db.transaction(write=True):
            facts = self.facts()
            yield facts
            self._db.run("REPLACE INTO facts VALUES (1, ?)", msgspec.json.encode(facts))

    def disown(self, facts: Facts) -> None:
        """Take a new name, and leave the files under the old one to the machine that has it."""
        facts.machine = Facts().machine
        self._db.run("DELETE FROM written; UPDATE files SET own = 0, merged = 0")

    def drop_location(self) -> None:
        self._db.run("DELETE FROM files; DELETE FROM held; DELETE FROM machines")
        self.send_again()

    def reserve(self, name: str) -> int:
        """Note a name before its file is written, and return its serial."""
        return int(self._db.value("INSERT INTO written VALUES (NULL, ?) RETURNING serial", name))

    def wrote(self, name: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM written WHERE name = ?", name))

    def files(self) -> dict[str, File]:
        return {row[1]: File(*row) for row in self._db.run("SELECT * FROM files ORDER BY number")}

    def note(self, name: str, listed: Listed, bundle: Bundle, folders: list[str]) -> None:
        """Take in what a sound file holds, and mark the files that its forgets reach."""
        run, own = self._db.run, self.wrote(bundle.name)
        with self._db.transaction(write=True):
            number = self._filed(name, listed, None)
            run(
                "UPDATE files SET personas = ?, own = ?, renamed = ?, applied = 0 WHERE number = ?",
                *(_json(folders), own, name != bundle.name, number),
            )
            records = [(persona, e) for persona, held in bundle.records.items() for e in held]
            self._db.run_many(
                f"INSERT OR IGNORE INTO held VALUES (?, {number:d}, ?, ?)",
                (
                    (
                        key_of(persona, each.id),
                        key_of(persona, each.content_name) if has_content(each) else None,
                        isinstance(each, EventRecord),
                    )
                    for persona, each in records
                ),
            )
            self._erase([key_of(p, n) for p, e in records for n in contents_erased(e)])
            run(
                "UPDATE files SET tainted = 1 WHERE number = ?1 AND EXISTS"
                " (SELECT * FROM held CROSS JOIN erased USING (content) WHERE file = ?1)",
                number,
            )
            self._note_writer(bundle.writer)

    def note_problem(self, name: str, listed: Listed, problem: str) -> None:
        """What it held while it was sound stays noted, so that a forget still finds it."""
        self._filed(name, listed, problem)
        self._db.run("UPDATE files SET own = own OR ? WHERE name = ?", self.wrote(name), name)

    def mark(self, column: str, names: Iterable[str]) -> None:
        self._db.run(f"UPDATE files SET {column} = 1 WHERE name {_AMONG}", _json(names))

    def note_applied(self, bundles: dict[str, Bundle]) -> None:
        """By their files' names."""
        with self._db.transaction(write=True):
            self.mark("applied", bundles)
            self._db.run_many(
                "INSERT INTO heard VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                " SET clock = max(clock, ?3)",
                (
                    (key_of(persona, ""), bundle.writer.machine, bundle.reached(persona))
                    for bundle in bundles.values()
                    for persona in bundle.records
                ),
            )

    def heard(self, persona: str) -> dict[str, int]:
        """The highest clock that has been applied, of each machine's own events."""
        query = "SELECT machine, clock FROM heard WHERE persona = ?"
        return dict(self._db.run(query, key_of(persona, "")))

    def is_needed(self, file: File) -> bool:
        """Whether it has a record that no other sound file has."""
        return bool(
            self._db.value(
                "SELECT 1 FROM held AS own WHERE file = ?1"
                " AND (is_event OR content NOT IN erased) AND NOT EXISTS ("
                " SELECT * FROM held CROSS JOIN files ON number = file"
                f" WHERE record = own.record AND file != ?1 AND {_SOUND}) LIMIT 1",
                file.number,
            )
        )

    def drop(self, file: File) -> None:
        """It has left the location. Whatever only it held will be sent again."""
        with self._db.transaction(write=True):
            self.replace_lost(file)
            self._db.run("DELETE FROM held WHERE file = ?", file.number)
            self._db.run("DELETE FROM files WHERE number = ?", file.number)

    def replace_lost(self, file: File) -> None:
        if self.is_needed(file):
            update = "UPDATE cursors SET sent = 0, vector_serial = 0"
            self._db.run(f"{update} WHERE folder {_AMONG}", file.personas)

    def held(self, persona: str, ids: Iterable[str], leaving: Iterable[File] = ()) -> set[str]:
        """Those of these records that a sound file holds, other than one that is `leaving`."""
        keys = {key_of(persona, each): each for each in ids}
        rows = self._db.run(
            "SELECT record FROM held CROSS JOIN files ON number = file"
            f" WHERE record {_AMONG} AND {_SOUND} AND file NOT {_AMONG}",
            _json(keys),
            _json(file.number for file in leaving),
        )
        return {keys[key] for (key,) in rows}

    def erased(self, keys: Iterable[int]) -> set[int]:
        """Those of these contents that any file has said to be forgotten."""
        query = f"SELECT content FROM erased WHERE content {_AMONG}"
        return {key for (key,) in self._db.run(query, _json(keys))}

    def machines(self) -> list[tuple[str, str, datetime]]:
        rows = self._db.run("SELECT name, host, time FROM machines")
        return [(name, host, datetime.fromisoformat(time)) for name, host, time in rows]

    def cursors(self) -> dict[str, Cursor]:
        return {folder: Cursor(*rest) for folder, *rest in self._db.run("SELECT * FROM cursors")}

    def cursor(self, folder: str) -> Cursor:
        rows = self._db.run("SELECT * FROM cursors WHERE folder = ?", folder)
        return Cursor(*rows[0][1:]) if rows else Cursor()

    def advance(self, folder: str, cursor: Cursor) -> None:
        self._db.run("REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)", folder, *cursor)

    def send_again(self) -> None:
        self._db.run("UPDATE cursors SET sent = 0, vector_serial = 0")

    def receive_again(self, folder: str) -> None:
        """A ledger has gone back, so it may lack what was applied to it."""
        with self._db.transaction(write=True):
            self._db.run("UPDATE files SET applied = 0 WHERE instr(personas, ?)", folder)
            self._db.run("DELETE FROM cursors WHERE folder = ?", folder)

    def _filed(self, name: str, listed: Listed, problem: str | None) -> int:
        return int(
            self._db.value(
                "INSERT INTO files (name, size, version, problem) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET size = ?2, version = ?3, problem = ?4 RETURNING number",
                *(name, *listed, problem),
            )
        )

    def _erase(self, contents: list[int]) -> None:
        if new := set(contents) - self.erased(contents):
            self._db.run("INSERT INTO erased SELECT value FROM json_each(?)", _json(new))
            holders = f"SELECT file FROM held WHERE content {_AMONG}"
            self._db.run(f"UPDATE files SET tainted = 1 WHERE number IN ({holders})", _json(new))

    def _note_writer(self, writer: Writer) -> None:
        self._db.run(
            "INSERT INTO machines VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET host = ?2, time = ?3, serial = ?4 WHERE serial < ?4",
            *(writer.machine, writer.host, writer.time.isoformat(), writer.serial),
        )


def _json(values: Iterable[int | str]) -> str:
    return msgspec.json.encode(list(values)).decode()
