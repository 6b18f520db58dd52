"""Which of a ledger's events go to the other machines, and in what form."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import assert_never

from msgspec.structs import replace

from doxa.core.enums import Act, Space, Surface
from doxa.core.events import (
    CaptureSwitched,
    Event,
    KeyRotated,
    Link,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PersonaCreated,
    Policy,
    PolicyEnded,
    ReasonForgotten,
    SessionChanged,
    SessionStarted,
    Structure,
)
from doxa.core.settings import Settings
from doxa.sync.rules.records import EventRecord
from doxa.view.index_entry import code
from doxa.view.order import Place
from doxa.view.view import View


def spaces_sent(settings: Settings) -> list[Space]:
    return [space for space in Space if Surface.SYNC in settings.spaces.of(space).replication]


@dataclass(frozen=True)
class Outgoing:
    """Good for one look at the view."""

    view: View
    spaces: Collection[Space]
    was_sent: Callable[[str], bool]
    """Whether the location holds the record with this id."""

    def record(self, place: Place) -> EventRecord | None:
        """None for an event that stays on this machine."""
        view, event = self.view, self._cleared(self.view.event(place.position))
        if event is None:
            return None
        done, stamp = event.structure, event.structure.stamp
        session = stamp.session if Space.PERSONAL in self.spaces else None
        changes: dict[str, object] = {"stamp": replace(stamp, received=None, session=session)}
        if undone := getattr(done, "undone", ()):
            changes["undone"] = tuple(replace(link, since=0) for link in undone)
        if isinstance(done, SessionStarted | SessionChanged):
            changes["hosts"] = ()  # this machine's processes
        if upto := getattr(done, "upto", 0):
            changes["upto"] = 0
        return EventRecord(
            place.record,
            place.clock,
            min(stamp.received.heard, place.clock - 1) if stamp.received else place.heard,
            replace(done, **changes),
            event.content,
            tuple(map(self._content_name, event.erases)),
            tuple(view.order.place(link.since).record for link in undone),
            view.order.place(upto).record if upto and self.goes(view.row_at(upto)) else None,
            tuple(each for each in _sessions(done, session) if view.sessions.get(each)),
            relayed=bool(place.received),
        )

    def goes(self, row: int | None) -> bool:
        """Whether a memory's space lets it travel."""
        return row is not None and self.view.index.memories.space[row] in map(code, self.spaces)

    def _cleared(self, event: Event) -> Event | None:
        """As much of it as the spaces allow."""
        match done := event.structure:
            case MemoryAdded() | MemoryRevised():
                return self._cleared_links(event, done)
            case MemoryMoved():
                return event if self.goes(self.view.row(done.id)) else None
            case MemoryForgotten():
                return self._cleared_forget(event, done)
            case ReasonForgotten():
                return event
            case SessionStarted() | SessionChanged():
                return event if Space.PERSONAL in self.spaces else None
            case (
                PersonaCreated()
                | CaptureSwitched()
                | Policy()
                | PolicyEnded()
                | MemberJoined()
                | MemberRemoved()
                | KeyRotated()
            ):
                return None  # rights, approvals, switches and paths are each machine's own
            case _:
                assert_never(done)

    def _cleared_links(self, event: Event, done: MemoryAdded | MemoryRevised) -> Event | None:
        def going(links: tuple[Link, ...]) -> tuple[Link, ...]:
            row = self.view.row
            return tuple(e for e in links if self.goes(row(e.source)) and self.goes(row(e.target)))

        links, undone = going(done.links), going(done.undone)
        if self.goes(self.view.row(done.id)):
            return Event(replace(done, links=links, undone=undone), event.content)
        if not (links or undone):
            return None
        act = done.act if isinstance(done, MemoryRevised) else Act.LINK
        return Event(MemoryRevised((links + undone)[0].source, act, done.stamp, links, undone))

    def _cleared_forget(self, event: Event, done: MemoryForgotten) -> Event | None:
        """It follows a memory that went before its space was closed."""
        if self.goes(row := self.view.row(done.id)):
            return event
        place = self.view.order.place(int(self.view.index.memories.position[row]))
        if place.received or self.was_sent(place.record):
            return Event(replace(done, sources=()), None, event.erases)
        return None

    def _content_name(self, position: int) -> str:
        row = self.view.row_at(position)
        return self.view.order.place(position).record if row is None else self.view.id(row)


def _sessions(done: Structure, own: str | None) -> list[str]:
    """A forget waits for none."""
    if isinstance(done, MemoryForgotten | ReasonForgotten):
        return []
    if isinstance(done, SessionStarted):
        return [done.parent] if done.parent else []
    return sorted(filter(None, {own, done.id if isinstance(done, SessionChanged) else None}))
