"""The sessions, the switches for capture, and this machine's own counts."""

from contextlib import suppress
from typing import NamedTuple

import msgspec

from doxa.core.enums import Kind, Phase
from doxa.core.errors import StorageError
from doxa.core.events import (
    CaptureSwitched,
    MemoryAdded,
    SessionChanged,
    SessionStarted,
    Structure,
)
from doxa.core.sqlite import Database

SCHEMA = """
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, author TEXT, role TEXT, project TEXT, parent TEXT, handle TEXT,
    hosts BLOB, started INTEGER, last INTEGER, last_time REAL, open INTEGER,
    material INTEGER, distilled INTEGER, clock INTEGER
);
CREATE INDEX sessions_by_handle ON sessions (handle);
CREATE INDEX sessions_by_author ON sessions (author, project, clock);
CREATE INDEX sessions_unfinished ON sessions (clock) WHERE open OR material > distilled;
CREATE TABLE deeds (session TEXT, position INTEGER, PRIMARY KEY (session, position)) WITHOUT ROWID;
CREATE TABLE switches (scope TEXT PRIMARY KEY, capturing INTEGER);
CREATE TABLE uses (row INTEGER PRIMARY KEY, count INTEGER);
CREATE TABLE sweep (row INTEGER);
CREATE TABLE ruled (embedded INTEGER PRIMARY KEY, position INTEGER);
CREATE TABLE chores (time REAL)
"""
EVERYWHERE = "*"


class SessionRow(NamedTuple):
    """`started` and `last` are positions in the ledger."""

    id: str
    author: str
    role: str
    project: str | None
    parent: str | None
    handle: str | None
    hosts: bytes
    started: int
    last: int
    last_time: float
    open: bool
    material: int
    """The position of its newest note or captured turn."""
    distilled: int
    """How far sleep has read."""
    clock: int = 0
    """The logical time of its latest act."""


class Sessions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, session_id: str | None) -> SessionRow | None:
        return next(iter(self._select("id = ?", session_id)), None)

    def by_handle(self, handle: str) -> SessionRow | None:
        return next(iter(self._select("handle = ?", handle)), None)

    def latest(self, author: str, project: str | None) -> SessionRow | None:
        found = self._select("author = ? AND project IS ?", author, project, limit=1)
        return next(iter(found), None)

    def listed(self, project: str | None, everywhere: bool, limit: int) -> list[SessionRow]:
        return self._select("(? OR project IS ?)", everywhere, project, limit=limit)

    def unfinished(self) -> list[SessionRow]:
        """Those that are open, or hold something that sleep has not read."""
        return self._select("(open OR material > distilled)")

    def positions(self, session_id: str) -> set[int]:
        """Where in the ledger a session acted, or an import."""
        rows = self._db.run("SELECT position FROM deeds WHERE session = ?", session_id)
        return {position for (position,) in rows}

    def switched_off(self) -> list[str]:
        """`EVERYWHERE`, or a project's name after a colon."""
        return [
            scope for (scope,) in self._db.run("SELECT scope FROM switches WHERE NOT capturing")
        ]

    def apply(self, position: int, clock: int, event: Structure) -> None:
        stamp, run = event.stamp, self._db.run
        if stamp.batch:
            run("INSERT INTO deeds VALUES (?, ?)", stamp.batch, position)
        match event:
            case SessionStarted():
                known = event.id, stamp.author, stamp.role.value, event.project, event.parent
                run(  # sync brings it a second time, if one export was loaded on two machines
                    "INSERT OR IGNORE INTO sessions"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?8, ?8, ?, 1, 0, 0, ?)",
                    *(*known, event.handle, msgspec.json.encode(event.hosts)),
                    *(position, stamp.time.timestamp(), clock),
                )
            case SessionChanged(phase=Phase.WOKE):
                update = "UPDATE sessions SET open = 1, hosts = ? WHERE id = ?"
                run(update, msgspec.json.encode(event.hosts), event.id)
            case SessionChanged(phase=Phase.ENDED):
                run("UPDATE sessions SET open = 0 WHERE id = ?", event.id)
                return
            case SessionChanged(phase=Phase.DISTILLED):
                update = "UPDATE sessions SET distilled = max(distilled, ?) WHERE id = ?"
                run(update, event.upto, event.id)
                return
            case CaptureSwitched():
                scope = EVERYWHERE if event.everywhere else f":{event.project or ''}"
                run("REPLACE INTO switches VALUES (?, ?)", scope, event.capturing)
            case MemoryAdded() if event.kind is Kind.NOTE or (
                event.captured and event.kind is Kind.TURN
            ):
                update = "UPDATE sessions SET open = 1, material = ? WHERE id = ?"
                run(update, position, stamp.session)
            case MemoryAdded(captured=True):
                return  # a trace may be formed long after its session's last sign of life
        if stamp.session:
            update = "UPDATE sessions SET last = ?, last_time = ?, clock = ?3"
            latest = position, stamp.time.timestamp(), clock
            run(f"{update} WHERE id = ? AND clock < ?3", *latest, stamp.session)
            run("INSERT INTO deeds VALUES (?, ?)", stamp.session, position)

    def _select(self, condition: str, *values: object, limit: int = -1) -> list[SessionRow]:
        query = f"SELECT * FROM sessions WHERE {condition} ORDER BY clock DESC LIMIT {limit}"
        return [SessionRow(*row) for row in self._db.run(query, *values)]


class Tallies:
    """What only this machine knows. It is lost with the view, and that does no harm."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def count_uses(self, rows: list[int]) -> None:
        for row in rows:
            self._write(
                "INSERT INTO uses VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", row
            )

    def used(self, least: int) -> list[int]:
        return [row for (row,) in self._db.run("SELECT row FROM uses WHERE count >= ?", least)]

    def clear_uses(self, rows: list[int]) -> None:
        for row in rows:
            self._write("DELETE FROM uses WHERE row = ?", row)

    def swept(self) -> int:
        """How many rows the audit has compared by simhash."""
        return int(self._db.value("SELECT row FROM sweep") or 0)

    def set_swept(self, rows: int) -> None:
        self._write("REPLACE INTO sweep (rowid, row) VALUES (1, ?)", rows)

    def ruled(self, *, embedded: bool) -> int:
        """How far the ledger had got at the last audit that lacked a model."""
        return int(self._db.value("SELECT position FROM ruled WHERE embedded = ?", embedded) or 0)

    def set_ruled(self, position: int, *, embedded: bool) -> None:
        self._write(f"REPLACE INTO ruled VALUES ({embedded:d}, ?)", position)

    def chores_due(self, now: float, interval: float) -> bool:
        """True once in each interval, from the first time that it is asked."""
        last = self._db.value("SELECT time FROM chores")
        if last is not None and abs(now - last) < interval:
            return False
        self._write("REPLACE INTO chores (rowid, time) VALUES (1, ?)", now)
        return last is not None

    def _write(self, sql: str, value: float) -> None:
        """Given up rather than waited for."""
        with suppress(StorageError), self._db.impatient():
            self._db.run(sql, value)
