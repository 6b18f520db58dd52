"""What the ledger records.

An event's structure is permanent, so it holds ids, codes and times and never a user's words.
Those go in `Content`, which belongs to one memory and is erased with it.

This is the stored format. A new field needs a default; a new meaning needs a new event type.
"""

import secrets
from datetime import datetime
from typing import TypeAlias

from msgspec import Struct

from doxa.core.words import Act, Classification, Kind, Phase, Reason, Relation, Role, Space

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 13


def new_id() -> str:
    """64 random bits. The first character is a letter, so that no client reads it as a number."""
    rest = (secrets.choice(ID_ALPHABET) for _ in range(ID_LENGTH - 1))
    return secrets.choice(ID_ALPHABET[16:]) + "".join(rest)


class Stamp(Struct, frozen=True, omit_defaults=True):
    """Who recorded an event, in what role, and when."""

    author: str
    role: Role
    time: datetime
    session: str | None = None


class Link(Struct, frozen=True, omit_defaults=True):
    source: str
    relation: Relation
    target: str
    reason: Reason = Reason.STATED
    since: int = 0
    """In a link that is undone: the position of the event that made it."""


class PersonaCreated(Struct, frozen=True, tag="persona.created"):
    name: str
    stamp: Stamp


class MemoryAdded(Struct, frozen=True, omit_defaults=True, tag="memory.added"):
    id: str
    kind: Kind
    space: Space
    classification: Classification
    project: str | None
    confidence: float
    at: datetime
    stamp: Stamp
    links: tuple[Link, ...] = ()
    undone: tuple[Link, ...] = ()
    captured: bool = False
    """Nobody asked for it to be kept."""
    expires: datetime | None = None
    broadcast: bool = False
    """Of a note, as `handover` is."""
    handover: bool = False


class MemoryRevised(Struct, frozen=True, omit_defaults=True, tag="memory.revised"):
    """Its content, if it has any, is the reason for a refutation, and belongs to memory `id`."""

    id: str
    act: Act
    stamp: Stamp
    links: tuple[Link, ...] = ()
    undone: tuple[Link, ...] = ()


class MemoryMoved(Struct, frozen=True, tag="memory.moved"):
    id: str
    project: str | None
    stamp: Stamp


class MemoryForgotten(Struct, frozen=True, tag="memory.forgotten"):
    id: str
    stamp: Stamp


class SessionStarted(Struct, frozen=True, omit_defaults=True, tag="session.started"):
    id: str
    project: str | None
    parent: str | None
    stamp: Stamp
    handle: str | None = None
    """A digest of the host's own name for it."""
    hosts: tuple[int, ...] = ()
    """The ids of the processes above its hook. One of them also runs its MCP server."""


class SessionChanged(Struct, frozen=True, omit_defaults=True, tag="session.changed"):
    id: str
    phase: Phase
    stamp: Stamp
    upto: int = 0
    """The position of the last note or turn that was distilled."""
    hosts: tuple[int, ...] = ()


class CaptureSwitched(Struct, frozen=True, tag="capture.switched"):
    project: str | None
    everywhere: bool
    capturing: bool
    stamp: Stamp


Structure: TypeAlias = (
    PersonaCreated
    | MemoryAdded
    | MemoryRevised
    | MemoryMoved
    | MemoryForgotten
    | SessionStarted
    | SessionChanged
    | CaptureSwitched
)


class Content(Struct, frozen=True, omit_defaults=True):
    text: str
    tags: tuple[str, ...] = ()
    attributes: dict[str, str] = {}
    key: str | None = None
    reason: str | None = None
    """Why a path was rejected, or a decision taken."""
    speaker: str | None = None
    conversation: str | None = None
    ref: str | None = None
    branch: str | None = None
    commit: str | None = None
    fingerprint: str | None = None
    """Recognises a turn that is ingested a second time."""


class Event(Struct, frozen=True):
    """An event in the clear. `erases` lists the positions whose content it removes."""

    structure: Structure
    content: Content | None = None
    erases: tuple[int, ...] = ()
