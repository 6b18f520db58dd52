"""What the verbs of spaces, passports and approvals return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from doxa.core.enums import Capability, Classification, Level, Space, Status, Surface
from doxa.core.events import Payload


@dataclass(frozen=True)
class Passport:
    id: str
    name: str
    level: Level
    capabilities: list[Capability]
    spaces: list[Space]
    read_only: list[Space]
    projects: list[str] | None
    expires: datetime | None
    budget: int | None
    issued_at: datetime
    state: str
    """`valid`, `expired`, `revoked` or `replaced`."""
    token: str | None = field(default=None, repr=False)
    """Shown once, when it is issued."""


@dataclass(frozen=True)
class Request:
    """An agent's call. Once it is decided, its arguments are erased."""

    id: str
    agent: str
    verb: str
    arguments: dict[str, Any]
    spaces: list[Space]
    at: datetime
    state: str
    """`waiting`, `approved` or `rejected`."""
    reason: str | None


@dataclass(frozen=True)
class Approval:
    """A standing yes to one agent's use of one verb in these spaces."""

    id: str
    agent: str
    verb: str
    spaces: list[Space]
    reason: str | None
    issuer: str
    issued_at: datetime
    expires: datetime | None


@dataclass(frozen=True)
class Decided:
    """`result` is what the verb returned."""

    request: Request
    result: Any
    remembered: Approval | None


@dataclass(frozen=True)
class SpaceInfo:
    space: Space
    classification: Classification
    encryption: str
    replication: list[Surface]
    retention_days: float | None
    anonymise: bool
    forget: str


@dataclass(frozen=True)
class SpaceIndex:
    """Counts of the current memories, the commonest tags and kinds first."""

    space: Space
    entry_count: int
    observation_count: int
    kinds: dict[str, int]
    tags: dict[str, int]
    last_updated_at: datetime | None


@dataclass(frozen=True)
class Declassification:
    id: str
    memory: str
    surface: Surface
    topic: str
    was: Classification
    becomes: Classification
    mode: Literal["once", "standing"]
    expires: datetime | None
    issuer: str
    reason: str | None
    state: str
    """`valid`, `expired`, `used` or `revoked`."""


@dataclass(frozen=True)
class Sent:
    """What left the store. `withheld` matched, and its space or its tier kept it in."""

    ids: list[str]
    withheld: int
    tombstones: int
    left_out: list[Space] = field(default_factory=list)
    """The spaces that hold some of those, and whose replication forbids an export."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A memory as an artifact. One that was learned has its kind, and its text as the payload."""

    id: str
    space: Space
    artifact_kind: str
    classification: Classification
    status: Status
    reason: str | None
    project: str | None
    author: str
    tags: list[str]
    attributes: dict[str, str]
    payload: Payload | None
    """None if it is forgotten."""
    occurred_at: datetime
    recorded_at: datetime
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class EntryPage:
    entries: list[Entry]
    total: int


@dataclass(frozen=True, kw_only=True)
class Observation:
    id: str
    kind: str
    fields: dict[str, Any]
    space: Space
    classification: Classification
    status: Status
    project: str | None
    author: str
    tags: list[str]
    message_kind: str | None
    correlation_id: str | None
    at: datetime


@dataclass(frozen=True)
class ObservationPage:
    observations: list[Observation]
    total: int


@dataclass(frozen=True)
class Archivist:
    """A place for archives, and the strictest tier that it may be handed."""

    name: str
    url: str
    tier: Classification


@dataclass(frozen=True)
class Handoff:
    """If it `failed`, `packages` are those that had already gone."""

    id: str
    state: Literal["accepted", "failed"]
    packages: list[str]
    memories: int
    withheld: int
    problem: str | None


@dataclass(frozen=True)
class Retrieval:
    """`ids` are the memories that the store now holds, of which it `added` some."""

    id: str
    state: Literal["found", "denied", "unavailable", "tombstoned"]
    ids: list[str]
    added: int
    tombstoned: int
    problem: str | None
