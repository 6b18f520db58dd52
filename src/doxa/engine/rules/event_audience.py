"""Who may read each event: only those who may read every memory that it names."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, assert_never

from msgspec.structs import replace

from doxa.core.enums import Act, Classification
from doxa.core.events import (
    CaptureSwitched,
    Event,
    KeyRotated,
    Link,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryEvent,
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
from doxa.view.view import View

_PERSONAL = Classification.PERSONAL

Tier: TypeAlias = Callable[[str], Classification]


def addressed(view: View, events: Sequence[Event], *, divide: bool) -> list[Event]:
    """With `divide`, a change to shared memories stays shared though it touches personal ones.

    Its personal part becomes an event of its own, after all that were given.
    """
    new = {
        e.structure.id: e.structure.space for e in events if isinstance(e.structure, MemoryAdded)
    }

    def tier(memory_id: str) -> Classification:
        row = None if memory_id in new else view.row(memory_id)
        return (new[memory_id] if row is None else view.added(row).space).classification

    parts = [_divided(event, tier) if divide else [event] for event in events]
    ordered = [*(each[0] for each in parts), *(rest for each in parts for rest in each[1:])]
    return [replace(event, audience=_audience(event.structure, tier)) for event in ordered]


def _audience(done: Structure, tier: Tier) -> Classification:
    match done:
        case MemoryAdded() | MemoryRevised() | MemoryMoved() | MemoryForgotten():
            return _strictest_named(done, tier)
        case MemberJoined() | MemberRemoved() | KeyRotated():
            return Classification.COMMUNITY
        case (
            SessionStarted()
            | SessionChanged()
            | PersonaCreated()
            | ReasonForgotten()
            | CaptureSwitched()
            | Policy()
            | PolicyEnded()
        ):
            return _PERSONAL
        case _:
            assert_never(done)


def _strictest_named(done: MemoryEvent, tier: Tier) -> Classification:
    if (own := tier(done.id)) is _PERSONAL:
        return own
    links = (*getattr(done, "links", ()), *getattr(done, "undone", ()))
    named = {end for link in links for end in (link.source, link.target)}
    return Classification.strictest([own, *map(tier, named)])


def _divided(event: Event, tier: Tier) -> list[Event]:
    done = event.structure
    if not isinstance(done, MemoryAdded | MemoryRevised):
        return [event]
    if isinstance(done, MemoryAdded) and tier(done.id) is _PERSONAL:
        return [event]
    (made, own_made), (undone, own_undone) = _sorted(done.links, tier), _sorted(done.undone, tier)
    if not (own_made or own_undone):
        return [event]
    if isinstance(done, MemoryAdded):
        own = MemoryRevised(done.id, Act.LINK, done.stamp, own_made, own_undone)
        return [replace(event, structure=replace(done, links=made, undone=undone)), Event(own)]
    if not (made or undone):
        return [event]
    subject = (made + undone)[0].source if tier(done.id) is _PERSONAL else done.id
    return [
        Event(replace(done, id=subject, links=made, undone=undone)),
        replace(event, structure=replace(done, links=own_made, undone=own_undone)),
    ]


def _sorted(links: Sequence[Link], tier: Tier) -> tuple[tuple[Link, ...], tuple[Link, ...]]:
    """Those among shared memories, and the rest."""
    own = {link for link in links if _PERSONAL in (tier(link.source), tier(link.target))}
    return tuple(e for e in links if e not in own), tuple(e for e in links if e in own)
