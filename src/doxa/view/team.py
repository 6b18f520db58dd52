"""What a view keeps of a team: its roster, and the events that it ignored."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator

import msgspec

from doxa.core.enums import ANONYMOUS, Classification, Kind, Role
from doxa.core.events import (
    Event,
    MemoryAdded,
    MemoryEvent,
    MemoryForgotten,
)
from doxa.core.records.verification import Ignored
from doxa.core.sqlite import Database
from doxa.ledger.reader import LedgerEntry
from doxa.ledger.team import Roster

log = logging.getLogger("doxa")

SCHEMA = """
CREATE TABLE roster (roster BLOB);
INSERT INTO roster VALUES ('{}');
CREATE TABLE ignored (position INTEGER PRIMARY KEY, member TEXT, reason TEXT)
"""

Locate = Callable[[str], tuple[int, Classification] | None]
"""A memory's position, and the tier of its space."""


class TeamState:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.roster = Roster()
        self._saved = b""

    def load(self) -> None:
        self._saved = self._db.value("SELECT CAST(roster AS BLOB) FROM roster")
        self.roster = msgspec.json.decode(self._saved, type=Roster)

    def save(self) -> None:
        if (encoded := msgspec.json.encode(self.roster)) != self._saved:
            self._db.run("UPDATE roster SET roster = ?", encoded)
            self._saved = encoded

    def ignored(self) -> list[Ignored]:
        return [Ignored(*row) for row in self._db.run("SELECT * FROM ignored ORDER BY position")]

    def admit(self, entries: Iterable[LedgerEntry], stored: Locate) -> Iterator[LedgerEntry]:
        """Other members' events get their names, and may touch only what is shared."""
        new: dict[str, tuple[int, Classification]] = {}
        for entry in entries:
            if entry.member and entry.event:
                objection = _objection(entry.event, lambda id_: new.get(id_) or stored(id_))
                entry = entry._replace(event=_named(entry.event, entry.member), objection=objection)
            if entry.objection:
                if not self.roster.outdated:  # else it may be this view's fault
                    row = entry.position, entry.member or "you", entry.objection
                    self._db.run("INSERT INTO ignored VALUES (?, ?, ?)", *row)
                    log.warning("Event %d, signed by %s, is ignored: %s.", *row)
                entry = entry._replace(event=None)
            elif entry.event and isinstance(added := entry.event.structure, MemoryAdded):
                new[added.id] = entry.position, added.space.classification
            yield entry


def _objection(event: Event, locate: Locate) -> str | None:
    done = event.structure
    if not isinstance(done, MemoryEvent):
        return None
    links = (*getattr(done, "links", ()), *getattr(done, "undone", ()))
    named = {done.id, *(end for link in links for end in (link.source, link.target))}
    if isinstance(done, MemoryAdded):
        named.remove(done.id)
        if locate(done.id):
            return "its id is taken"
        if done.kind is Kind.OBSERVATION and event.content and not _is_object(event.content.text):
            return "its observation has no fields"
    found = {each: locate(each) for each in named}
    if any(each is None or each[1] is Classification.PERSONAL for each in found.values()):
        return "it names a memory that is not shared"
    if isinstance(done, MemoryForgotten) and (found[done.id] or (0,))[0] not in event.erases:
        return "it forgets a memory and does not erase it"
    return None


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _named(event: Event, member: str) -> Event:
    """Nobody can write under another's name, or into another's session or import."""
    stamp = event.structure.stamp
    author = {Role.OPERATOR.value: member, ANONYMOUS: ANONYMOUS}.get(
        stamp.author, f"{member}/{stamp.author}"
    )
    stamp = msgspec.structs.replace(stamp, author=author, session=None, batch=None, received=None)
    structure = msgspec.structs.replace(event.structure, stamp=stamp)
    return msgspec.structs.replace(event, structure=structure)
