"""The policies in force, where reasons were given, and the sources that were forgotten."""

from typing import Generic, NamedTuple, TypeVar

import msgspec

from doxa.core.enums import Ending
from doxa.core.events import (
    Declassified,
    Event,
    MemoryAdded,
    MemoryForgotten,
    Policy,
    PolicyEnded,
    ReasonForgotten,
)
from doxa.core.sqlite import Database

# None of these holds a user's words: those are in the journal.
SCHEMA = """
CREATE TABLE policies (
    position INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, subject TEXT, structure BLOB,
    ending TEXT, ended INTEGER
);
CREATE INDEX policies_by_subject ON policies (type, subject);
CREATE TABLE reasons (position INTEGER PRIMARY KEY, subject TEXT);
CREATE INDEX reasons_by_subject ON reasons (subject);
CREATE TABLE last_erasure (position INTEGER);
CREATE TABLE user_erasures (position INTEGER PRIMARY KEY);
CREATE TABLE buried (source TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID
"""

Sort = TypeVar("Sort", bound=Policy)


class Filed(NamedTuple, Generic[Sort]):
    policy: Sort
    position: int
    ending: Ending | None
    ended: int | None
    """The position of the event that ended it."""


class Policies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, sort: type[Sort], policy_id: str) -> Filed[Sort] | None:
        return next(iter(self._select(sort, "id = ?", policy_id)), None)

    def latest(self, sort: type[Sort], subject: str) -> Filed[Sort] | None:
        return next(reversed(self._select(sort, "subject = ?", subject)), None)

    def in_force(self, sort: type[Sort], subject: str | None = None) -> list[Filed[Sort]]:
        """Oldest first. Some may have run past an expiry of their own."""
        if subject is None:
            return self._select(sort, "ending IS NULL")
        return self._select(sort, "ending IS NULL AND subject = ?", subject)

    def all(self, sort: type[Sort]) -> list[Filed[Sort]]:
        return self._select(sort, "1")

    def reasons(self, subject: str | None = None) -> dict[int, str]:
        """The events that added no memory and still have content, each with the id it is about."""
        if subject is None:
            return dict(self._db.run("SELECT * FROM reasons"))
        return dict(self._db.run("SELECT * FROM reasons WHERE subject = ?", subject))

    def buried(self, source: str) -> str | None:
        """The id of the forgotten memory that came from there."""
        found: str | None = self._db.value("SELECT id FROM buried WHERE source = ?", source)
        return found

    def erasures(self) -> int:
        return int(self._db.value("SELECT position FROM last_erasure") or 0)

    def user_erasures(self) -> list[int]:
        """Where the persona's user was erased, in a store that syncs."""
        return [position for (position,) in self._db.run("SELECT * FROM user_erasures")]

    def apply(self, position: int, event: Event) -> None:
        done, run = event.structure, self._db.run
        if isinstance(done, Policy):
            row = position, done.id, _tag(type(done)), done.subject, msgspec.json.encode(done)
            run("INSERT INTO policies VALUES (?, ?, ?, ?, ?, NULL, NULL)", *row)
        elif isinstance(done, PolicyEnded):
            update = "UPDATE policies SET ending = ?, ended = ? WHERE id = ?"
            run(update, done.ending.value, position, done.id)
        elif isinstance(done, MemoryForgotten):
            for source in done.sources:
                run("REPLACE INTO buried VALUES (?, ?)", source, done.id)
        elif isinstance(done, ReasonForgotten) and done.user:
            run("INSERT INTO user_erasures VALUES (?)", position)
        if event.content and not isinstance(done, MemoryAdded):
            about = done.subject if isinstance(done, Declassified) else getattr(done, "id", "")
            run("INSERT INTO reasons VALUES (?, ?)", position, about)

    def erase(self, position: int, erased: int) -> None:
        self._db.run("DELETE FROM reasons WHERE position = ?", erased)
        self._db.run("REPLACE INTO last_erasure (rowid, position) VALUES (1, ?)", position)

    def _select(self, sort: type[Sort], condition: str, *values: str) -> list[Filed[Sort]]:
        query = "SELECT structure, position, ending, ended FROM policies WHERE type = ?"
        rows = self._db.run(f"{query} AND {condition} ORDER BY position", _tag(sort), *values)
        return [
            Filed(msgspec.json.decode(body, type=sort), position, ending and Ending(ending), ended)
            for body, position, ending, ended in rows
        ]


def _tag(sort: type[Policy]) -> str:
    return str(sort.__struct_config__.tag)
