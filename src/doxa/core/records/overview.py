"""What the verbs of `Doxa.overview` return."""

from dataclasses import dataclass, field
from datetime import datetime

from doxa.core.enums import Kind, Relation, Space, Status
from doxa.core.records.memory import Memory
from doxa.core.records.sessions import Note, Session


@dataclass(frozen=True)
class Neighbour:
    """A memory in another's web of links."""

    id: str
    """Its id."""
    text: str
    """The start of its text."""
    status: Status
    """Whether it is still believed."""
    kind: Kind
    """What sort of memory it is."""
    role: str
    """What it is to `via`, such as premise or rival."""
    via: str
    """The id of the memory through which it was reached."""
    heading: str | None = None
    """The heading of the section that it was imported from."""
    attributes: dict[str, str] = field(default_factory=dict)
    """Its named values."""


@dataclass(frozen=True)
class Connection:
    """One link in a web."""

    source: str
    """The id of the memory that it starts from."""
    relation: Relation
    """How that stands to the target."""
    target: str
    """The id of the memory that it points to."""


@dataclass(frozen=True)
class Web:
    """A memory, and the memories that it is linked to."""

    memory: Memory
    """The one in the middle."""
    offers: list[str]
    """The verbs that would change it. The past offers none."""
    neighbours: list[Neighbour]
    """The others, the nearest first."""
    links: list[Connection]
    """The links among them all."""
    omitted: int
    """How many more were met, and not followed."""
    version: str | None = field(default=None, compare=False)
    """How the memory stands now, to give a verb as `seen`. The past has none."""


@dataclass(frozen=True)
class Case:
    """One thing in the inbox that waits for a decision."""

    memories: list[Memory]
    """One memory, or two rivals, the newer first."""
    reason: str | None
    """Why it waits."""
    offers: list[str]
    """The verbs that would decide it."""
    grounds: list[Memory]
    """Its fallen premises with their successors, or what it was formed from."""
    version: str | None = field(default=None, compare=False)
    """How its memories stand now, to give a verb as `seen`. The past has none."""


@dataclass(frozen=True)
class Inbox:
    """A page of what waits for a decision."""

    cases: list[Case]
    """Those of one tray, the latest first."""
    counts: dict[str, int]
    """The size of each tray."""


@dataclass(frozen=True)
class Growth:
    """The size of the store at one time."""

    at: datetime
    """The time."""
    memories: int
    """How many memories had been stored by then."""
    beliefs: int
    """How many of those are neither turns nor entries."""


@dataclass(frozen=True)
class Census:
    """Counts of the memories. Only `spaces` includes the crisis space."""

    statuses: dict[Status, int]
    """How many have each status."""
    spaces: dict[Space, int]
    """How many current ones lie in each space."""
    authors: dict[str, int]
    """How many each author wrote."""
    growth: list[Growth]
    """How the total grew over time."""


@dataclass(frozen=True)
class SessionSummary(Session):
    """A session, with how much happened in it."""

    last_at: datetime
    """When it last did anything."""
    notes: int
    """How many notes it wrote."""


@dataclass(frozen=True)
class SessionPage:
    """Part of a list of sessions."""

    sessions: list[SessionSummary]
    """Those on this page, the last started first."""
    total: int
    """How many there are on all pages."""


@dataclass(frozen=True)
class Scratchpad:
    """A page of the notes that one session wrote, the latest first."""

    session: SessionSummary
    """The session."""
    notes: list[Note]
    """Its notes on this page."""
