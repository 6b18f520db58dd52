"""What the ledger records.

An event's structure is permanent, so it holds ids, codes and times and never a user's words.
Those go in `Content`, which belongs to one memory and is erased with it.

This is the stored format. A new field needs a default; a new meaning needs a new event type.
"""

import secrets
from datetime import datetime
from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

from doxa.core.enums import (
    Act,
    Capability,
    Classification,
    Encoding,
    Ending,
    Kind,
    Level,
    Phase,
    Reason,
    Relation,
    Role,
    Space,
    Surface,
)

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 13

Offset: TypeAlias = Annotated[int, Meta(ge=0, le=2**31)]


def new_id() -> str:
    """64 random bits. The first character is a letter, so that no client reads it as a number."""
    first, *rest = secrets.token_bytes(ID_LENGTH)
    return ID_ALPHABET[16 + first % 16] + "".join([ID_ALPHABET[byte % 32] for byte in rest])


class Received(Struct, frozen=True, array_like=True):
    """What an event that came by sync was on the machine that wrote it."""

    record: str
    """The id in its header there."""
    clock: int
    """Its logical time: see `view/order.py`."""
    heard: int
    """The highest clock that the machine had received from any other."""


class Stamp(Struct, frozen=True, omit_defaults=True):
    """Who recorded an event, in what role, and when."""

    author: str
    role: Role
    time: datetime
    session: str | None = None
    batch: str | None = None
    """The import that it was part of."""
    received: Received | None = None


class Link(Struct, frozen=True, omit_defaults=True):
    source: str
    relation: Relation
    target: str
    reason: Reason = Reason.STATED
    since: int = 0
    """In a link that is undone: the position of the event that made it."""
    claim: tuple[Offset, Offset] | None = None
    """Where a claim starts and ends in the target's text, in Unicode code points."""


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
    judged: bool = False
    """It was put to the trained judge, or marked to wait for it."""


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


class MemoryForgotten(Struct, frozen=True, omit_defaults=True, tag="memory.forgotten"):
    """Its content, if it has any, is the reason."""

    id: str
    stamp: Stamp
    approved_by: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Digests of where it came from, never of its text. An import skips those places."""
    spared: tuple[str, ...] | None = None
    """What was formed or amended from it, and stays. Sync erases the rest. None: all stays."""
    moved: bool = False
    """It lives on in its user's other persona."""


class ReasonForgotten(Struct, frozen=True, omit_defaults=True, tag="reason.forgotten"):
    """It erases the content of events that added no memory."""

    stamp: Stamp
    user: bool = False
    """The persona's user was erased, so sync erases any earlier memory that has yet to arrive."""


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


class Rights(Struct, frozen=True, omit_defaults=True):
    level: Level
    capabilities: tuple[Capability, ...]
    spaces: tuple[Space, ...]
    read_only: tuple[Space, ...] = ()
    """More spaces, which it may read and not change."""
    projects: tuple[str, ...] | None = None
    """None is every project. Otherwise it reads global memory too, and does not change it."""
    expires: datetime | None = None
    budget: int | None = None
    """Calls an hour."""
    application: bool = False
    """Its holder may act for any user, and has no rights in the persona that issued it."""


class Policy(Struct, frozen=True, omit_defaults=True):
    """What stays in force until a `PolicyEnded` names it."""

    id: str
    subject: str
    stamp: Stamp


class PassportIssued(Policy, frozen=True, tag="passport.issued"):
    """Its subject is the holder's name."""

    digest: str
    """The SHA-256 of the token."""
    rights: Rights


class RequestFiled(Policy, frozen=True, tag="request.filed"):
    """Its subject is the agent. Its content is the arguments, and is erased when it is decided."""

    verb: str
    spaces: tuple[Space, ...]
    claimed: bool = False


class ApprovalRemembered(Policy, frozen=True, tag="approval.remembered"):
    """Its subject is the agent, and its content the reason."""

    verb: str
    spaces: tuple[Space, ...]
    expires: datetime | None = None
    passport: str | None = None
    """It lasts only while the agent holds this one."""
    claimed: bool = False
    """It was given to a name that only the agent vouched for."""


class Declassified(Policy, frozen=True, tag="memory.declassified"):
    """Its subject is the memory's id, and its content the reason."""

    surface: Surface
    topic: str
    was: Classification
    becomes: Classification
    expires: datetime | None = None
    """With none, it is good for one use."""


class ArchivistAdded(Policy, frozen=True, tag="archivist.added"):
    """Its subject is the archivist's name, and its content the address."""

    tier: Classification


class CrisisSeeded(Policy, frozen=True, tag="crisis.seeded"):
    """Its subject is the name of the runbook that was added."""


class ImportStarted(Policy, frozen=True, tag="import.started"):
    """Its subject is a digest of what was asked for, and its content the paths."""

    project: str | None
    space: Space


class PolicyEnded(Struct, frozen=True, tag="policy.ended"):
    """Its content, if it has any, is the reason."""

    id: str
    ending: Ending
    stamp: Stamp


class MemberJoined(Struct, frozen=True, tag="member.joined"):
    """Its signer goes by this name. The founder's starts the team."""

    name: str
    stamp: Stamp


class MemberRemoved(Struct, frozen=True, tag="member.removed"):
    signer: str
    stamp: Stamp


class KeyRotated(Struct, frozen=True, tag="key.rotated"):
    """The group's key that seals it is in force from here on."""

    stamp: Stamp


MemoryEvent: TypeAlias = MemoryAdded | MemoryRevised | MemoryMoved | MemoryForgotten
TeamEvent: TypeAlias = MemberJoined | MemberRemoved | KeyRotated
Structure: TypeAlias = (
    PersonaCreated
    | MemoryEvent
    | ReasonForgotten
    | TeamEvent
    | SessionStarted
    | SessionChanged
    | CaptureSwitched
    | PassportIssued
    | RequestFiled
    | ApprovalRemembered
    | Declassified
    | ArchivistAdded
    | CrisisSeeded
    | ImportStarted
    | PolicyEnded
)
"""Every type of event. The matches for access, audience, replay and export must list each."""


class Payload(Struct, frozen=True):
    """The body of an entry."""

    encoding: Encoding
    """Whether it is plain JSON, or was encrypted by the caller."""
    media_type: str
    """Its MIME type."""
    body: Any
    """JSON. Sealed bytes are in base64."""
    encryption: Any = None
    """Whatever the caller needs to open what it sealed."""


class Anchor(Struct, frozen=True, array_like=True):
    """A path or an identifier that a memory names, and that a checkout held."""

    name: str
    """As the memory spells it."""
    file: str
    """From the repository's root: that file or folder, or a file that has the identifier."""
    commit: str
    """The checkout's."""
    is_path: bool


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
    """Recognises what is stored a second time."""
    artifact: str | None = None
    """The caller's own name for the kind of an entry or an observation."""
    payload: Payload | None = None
    message_kind: str | None = None
    correlation: str | None = None
    heading: str | None = None
    document: str | None = None
    """A digest of the identity of the file that it was imported from."""
    place: str | None = None
    """A digest of what its source calls it."""
    archived: str | None = None
    """If it came from an archive, its id in the store where it was first written."""
    page: str | None = None
    """The name of the file that it was imported from, if that names a subject."""
    fork: str | None = None
    """The commit at which `branch` had left the trunk."""
    anchors: tuple[Anchor, ...] | None = None
    """None if nobody looked: they are then whatever it names that `commit` holds."""


class Event(Struct, frozen=True):
    """An event in the clear. `erases` lists the positions whose content it removes."""

    structure: Structure
    content: Content | None = None
    erases: tuple[int, ...] = ()
    audience: Classification = Classification.PERSONAL
    """Whose key seals it."""
