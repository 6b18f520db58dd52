"""Each event's id and logical time, which are the same on every machine that holds the event.

A position says only when an event reached this ledger. So whatever depends on which of two events
came later asks here. An event's clock is its time in microseconds, or else one more than the
highest before it in the ledger where it was written. Without sync, that is the order of positions.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from doxa.core.sqlite import Database
from doxa.ledger.reader import LedgerEntry

# `reached` is the highest clock so far, and `heard` the highest that came from another machine.
SCHEMA = """
CREATE TABLE events (
    position INTEGER PRIMARY KEY, record TEXT NOT NULL, clock INTEGER NOT NULL,
    received INTEGER NOT NULL, heard INTEGER NOT NULL, reached INTEGER NOT NULL
);
CREATE INDEX events_by_record ON events (record);
CREATE INDEX own_events ON events (clock) WHERE NOT received
"""
_COLUMNS = "SELECT position, record, clock, received, heard FROM events"
_PAGE = 512

Rank: TypeAlias = tuple[int, str]
"""A clock, and an id that breaks ties."""

UNWRITTEN = 2**63  # a clock that is later than any in a ledger


class Place(NamedTuple):
    position: int
    record: str
    clock: int
    received: bool
    heard: int


class Order:
    def __init__(self, db: Database) -> None:
        self._db = db

    def extend(self, entries: Iterable[LedgerEntry]) -> dict[int, int]:
        """Note the events that follow the last, and return their clocks by position."""
        last = self._db.run("SELECT heard, reached FROM events ORDER BY position DESC LIMIT 1")
        (heard, reached), rows = last[0] if last else (0, 0), []
        for entry in entries:
            if entry.event is None:
                continue
            stamp = entry.event.structure.stamp
            if received := stamp.received:
                record, clock, heard = received.record, received.clock, max(heard, received.clock)
            else:
                record, clock = entry.id, max(reached + 1, round(stamp.time.timestamp() * 1e6))
            reached = max(reached, clock)
            rows.append((entry.position, record, clock, bool(received), heard, reached))
        self._db.run_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
        return {position: clock for position, _, clock, *_ in rows}

    def place(self, position: int) -> Place:
        return Place(*self._db.run(f"{_COLUMNS} WHERE position = ?", position)[0])

    def rank(self, position: int) -> Rank:
        place = self.place(position)
        return place.clock, place.record

    def position(self, record: str) -> int | None:
        found: int | None = self._db.value("SELECT position FROM events WHERE record = ?", record)
        return found

    def between(self, after: int, until: int) -> list[Place]:
        query = f"{_COLUMNS} WHERE position > ? AND position <= ? ORDER BY position"
        return [Place(*row) for row in self._db.run(query, after, until)]

    def written_here(self, after_clock: int) -> Iterator[Place]:
        """This machine's own events with a higher clock, in order."""
        query = f"{_COLUMNS} WHERE NOT received AND clock > ? ORDER BY clock LIMIT {_PAGE}"
        while page := [Place(*row) for row in self._db.run(query, after_clock)]:
            yield from page
            after_clock = page[-1].clock
