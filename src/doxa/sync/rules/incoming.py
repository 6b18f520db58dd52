"""Turn other machines' records into events of this ledger, each after all that it names."""

from collections.abc import Iterable

from msgspec.structs import replace

from doxa.core.enums import Act
from doxa.core.events import (
    Content,
    Event,
    MemoryAdded,
    MemoryEvent,
    MemoryRevised,
    Received,
    SessionStarted,
    Structure,
)
from doxa.sync.rules.records import EventRecord
from doxa.view.view import View


class Incoming:
    """The events for some records, which must come in the order of their clocks."""

    def __init__(self, view: View, records: Iterable[EventRecord]) -> None:
        self.events: list[Event] = []
        self.waiting: list[str] = []
        """The ids of the records that name something which has not arrived."""
        self._added: dict[str, tuple[int, Content | None]] = {}
        self._view = view
        self._positions: dict[str, int] = {}
        self._sessions: set[str] = set()
        for record in records:
            if self._position(record.id):
                continue
            if self._is_ready(record):
                self._take(record)
            else:
                self.waiting.append(record.id)

    def memory(self, memory_id: str) -> int | None:
        """Where it was added, or will be."""
        if (row := self._view.row(memory_id)) is None:
            return self._added[memory_id][0] if memory_id in self._added else None
        return int(self._view.index.memories.position[row])

    def has_content(self, memory_id: str) -> bool:
        if (row := self._view.row(memory_id)) is None:
            return self._added[memory_id][1] is not None
        return bool(self._view.index.memories.passages[row])

    def _position(self, record: str) -> int | None:
        return self._positions.get(record) or self._view.order.position(record)

    def _is_ready(self, record: EventRecord) -> bool:
        earlier = [*record.made_by, *filter(None, [record.upto])]
        return (
            all(map(self.memory, _memories_needed(record.structure)))
            and all(map(self._position, earlier))
            and all(s in self._sessions or self._view.sessions.get(s) for s in record.sessions)
        )

    def _take(self, record: EventRecord) -> None:
        # An empty ledger begins with an event that names its persona.
        position = max(self._view.position, 1) + len(self.events) + 1
        done, content = self._placed(record), record.content
        if isinstance(done, MemoryAdded) and self.memory(done.id):
            # One export was loaded on both machines. Its links are undone by this record's id.
            done = MemoryRevised(done.id, Act.LINK, done.stamp, done.links, done.undone)
            content = None
        elif isinstance(done, MemoryAdded):
            self._added[done.id] = position, content
        elif isinstance(done, SessionStarted):
            self._sessions.add(done.id)
        erased = (self.memory(name) or self._position(name) for name in record.erases)
        self.events.append(Event(done, content, tuple(filter(None, erased))))
        self._positions[record.id] = position

    def _placed(self, record: EventRecord) -> Structure:
        """With this ledger's positions."""
        done, received = record.structure, Received(record.id, record.clock, record.heard)
        changes: dict[str, object] = {"stamp": replace(done.stamp, received=received)}
        if record.made_by:
            undone = zip(getattr(done, "undone", ()), record.made_by, strict=True)
            changes["undone"] = tuple(replace(e, since=self._position(by)) for e, by in undone)
        if record.upto:
            changes["upto"] = self._position(record.upto)
        return replace(done, **changes)


def memories_named(done: Structure) -> set[str]:
    if not isinstance(done, MemoryEvent):
        return set()
    links = (*getattr(done, "links", ()), *getattr(done, "undone", ()))
    return {done.id, *(end for link in links for end in (link.source, link.target))}


def _memories_needed(done: Structure) -> set[str]:
    return memories_named(done) - ({done.id} if isinstance(done, MemoryAdded) else set())
