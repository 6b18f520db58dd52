"""What the verbs of spaces, passports and approvals return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from doxa.core.enums import Capability, Classification, Level, Space, Status, Surface
from doxa.core.events import Payload


@dataclass(frozen=True)
class Passport:
    """One agent's rights."""

    id: str
    """Its id."""
    name: str
    """The agent's name."""
    level: Level
    """How much it may do without the operator."""
    capabilities: list[Capability]
    """The kinds of call that it may make."""
    spaces: list[Space]
    """The spaces that it may read and write."""
    read_only: list[Space]
    """The spaces that it may only read."""
    projects: list[str] | None
    """The projects that it may work in, or None for all. It can always read global memory."""
    expires: datetime | None
    """When it runs out, or None for never."""
    budget: int | None
    """How many calls it may make in an hour, or None for any number."""
    issued_at: datetime
    """When it was issued."""
    state: str
    """`valid`, `expired`, `revoked` or `replaced`."""
    token: str | None = field(default=None, repr=False)
    """The secret that proves it. It is given only when the passport is issued."""
    application: bool = False
    """Whether it is an application's, which may act for any user and do nothing else."""


@dataclass(frozen=True)
class Request:
    """An agent's call that needs the operator's approval."""

    id: str
    """Its id."""
    agent: str
    """The agent's name."""
    verb: str
    """The method that it called."""
    arguments: dict[str, Any]
    """The call's arguments. They are erased once it is decided."""
    spaces: list[Space]
    """The spaces that it would change."""
    at: datetime
    """When it was made."""
    state: str
    """`waiting`, `approved` or `rejected`."""
    reason: str | None
    """The reason that was given for the decision."""


@dataclass(frozen=True)
class Approval:
    """A standing yes to one agent's use of one verb in these spaces."""

    id: str
    """Its id."""
    agent: str
    """The agent's name."""
    verb: str
    """The method that it may call."""
    spaces: list[Space]
    """The spaces in which it may."""
    reason: str | None
    """Why it was given."""
    issuer: str
    """Who gave it."""
    issued_at: datetime
    """When it was issued."""
    expires: datetime | None
    """When it runs out, or None for never."""


@dataclass(frozen=True)
class Decided:
    """The result of approving a request."""

    request: Request
    """The request."""
    result: Any
    """What its call returned."""
    remembered: Approval | None
    """The standing approval, if one was asked for."""


@dataclass(frozen=True)
class SpaceInfo:
    """One space's policy."""

    space: Space
    """The space."""
    classification: Classification
    """The strictest tier that it holds."""
    encryption: str
    """Which key seals it, in words."""
    replication: list[Surface]
    """Where its memories may be sent."""
    retention_days: float | None
    """After how many days a memory is erased, or None for never."""
    anonymise: bool
    """Whether what is promoted into it loses its author and origin."""
    forget: str
    """Who must agree to a forget, in words."""


@dataclass(frozen=True)
class SpaceIndex:
    """Counts of one space's current memories."""

    space: Space
    """The space."""
    entry_count: int
    """How many memories it has, apart from observations."""
    observation_count: int
    """How many observations it has."""
    kinds: dict[str, int]
    """How many there are of each of the commonest kinds."""
    tags: dict[str, int]
    """How many have each of the commonest tags."""
    last_updated_at: datetime | None
    """When the last one was stored."""


@dataclass(frozen=True)
class Declassification:
    """A permission for one memory to leave the store under a looser tier."""

    id: str
    """Its id."""
    memory: str
    """The memory's id."""
    surface: Surface
    """The way out that it applies to."""
    topic: str
    """The topic that the sender must name."""
    was: Classification
    """The memory's own tier."""
    becomes: Classification
    """Its tier for that way out."""
    mode: Literal["once", "standing"]
    """Whether it is used up by one sending, or lasts until it expires."""
    expires: datetime | None
    """When it runs out, or None for never."""
    issuer: str
    """Who gave it."""
    reason: str | None
    """Why it was given."""
    state: str
    """`valid`, `expired`, `used` or `revoked`."""


@dataclass(frozen=True)
class Sent:
    """What an export or a publication wrote."""

    ids: list[str]
    """The memories that were written."""
    withheld: int
    """How many matched, and were kept back by their space or tier."""
    tombstones: int
    """How many forgotten memories were written without their content."""
    left_out: list[Space] = field(default_factory=list)
    """The spaces whose replication forbids an export, and that hold some of the withheld."""


@dataclass(frozen=True)
class UserExport:
    """All that the store holds of one user."""

    text: str
    """The export, in the format that was asked for. It is empty for an unknown user."""
    ids: list[str]
    """The memories that it holds."""
    withheld: int
    """How many were kept back, because their space's policy forbids an export."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A memory with a payload. One that was learned has its text as the payload."""

    id: str
    """Its id."""
    space: Space
    """The space that holds it."""
    artifact_kind: str
    """Its writer's own name for its kind."""
    classification: Classification
    """Its tier, which decides where it may be sent."""
    status: Status
    """Whether it is still believed."""
    reason: str | None
    """Why it has that status."""
    project: str | None
    """The name of its project, or None for global memory."""
    author: str
    """The name of whoever wrote it."""
    tags: list[str]
    """Its labels."""
    attributes: dict[str, str]
    """Its named values, which filters can match."""
    payload: Payload | None
    """Its body, or None if it is forgotten."""
    occurred_at: datetime
    """When it happened."""
    recorded_at: datetime
    """When it was stored."""
    notices: list[str] = field(default_factory=list)
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class EntryPage:
    """Part of a list of entries."""

    entries: list[Entry]
    """Those on this page, the last stored first."""
    total: int
    """How many there are on all pages."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    """A structured record of something that happened."""

    id: str
    """Its id."""
    kind: str
    """Its writer's own name for its kind."""
    fields: dict[str, Any]
    """Its values, by name."""
    space: Space
    """The space that holds it."""
    classification: Classification
    """Its tier, which decides where it may be sent."""
    status: Status
    """Whether it is still believed."""
    project: str | None
    """The name of its project, or None for global memory."""
    author: str
    """The name of whoever wrote it."""
    tags: list[str]
    """Its labels."""
    message_kind: str | None
    """The type of the host's message that it was taken from."""
    correlation_id: str | None
    """An id that it shares with related observations."""
    at: datetime
    """When it happened."""


@dataclass(frozen=True)
class ObservationPage:
    """Part of a list of observations."""

    observations: list[Observation]
    """Those on this page, the last stored first."""
    total: int
    """How many there are on all pages."""


@dataclass(frozen=True)
class Archivist:
    """A folder or a bucket that holds archives."""

    name: str
    """Your name for it."""
    url: str
    """Its path, or its fsspec URL."""
    tier: Classification
    """The strictest tier that it may be handed."""


@dataclass(frozen=True)
class Handoff:
    """The result of sending memories to an archivist."""

    id: str
    """Its id."""
    state: Literal["accepted", "failed"]
    """Whether every package arrived."""
    packages: list[str]
    """The ids of the packages that arrived."""
    memories: int
    """How many memories those hold."""
    withheld: int
    """How many matched, and were kept back by their space or tier."""
    problem: str | None
    """What went wrong, if anything did."""


@dataclass(frozen=True)
class Retrieval:
    """The result of taking memories back from an archivist."""

    id: str
    """Its id."""
    state: Literal["found", "denied", "unavailable", "tombstoned"]
    """How it went."""
    ids: list[str]
    """The memories that the store now holds."""
    added: int
    """How many of those it lacked before."""
    tombstoned: int
    """How many were left out because they have been forgotten."""
    problem: str | None
    """What went wrong, if anything did."""
