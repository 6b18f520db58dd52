"""What the verbs of `Doxa.overview` return."""

from dataclasses import dataclass
from datetime import datetime

from doxa.core.enums import Kind, Relation, Space, Status
from doxa.core.records.memory import Memory
from doxa.core.records.sessions import Note, Session


@dataclass(frozen=True)
class Neighbour:
    """It is the `role`, such as premise or rival, of the memory `via`. `text` may be cut."""

    id: str
    text: str
    status: Status
    kind: Kind
    role: str
    via: str


@dataclass(frozen=True)
class Connection:
    source: str
    relation: Relation
    target: str


@dataclass(frozen=True)
class Web:
    """The nearest come first. `omitted` more were met, and not followed."""

    memory: Memory
    offers: list[str]
    """The verbs that would change it. The past offers none."""
    neighbours: list[Neighbour]
    links: list[Connection]
    omitted: int


@dataclass(frozen=True)
class Case:
    """One memory to decide on, or two rivals, the newer first."""

    memories: list[Memory]
    reason: str | None
    offers: list[str]
    grounds: list[Memory]
    """Its fallen premises with their successors, or what it was formed from."""


@dataclass(frozen=True)
class Inbox:
    """A page of one tray, the latest first, and the size of each."""

    cases: list[Case]
    counts: dict[str, int]


@dataclass(frozen=True)
class Growth:
    """How many had been stored by then. `beliefs` are those that are no turn or entry."""

    at: datetime
    memories: int
    beliefs: int


@dataclass(frozen=True)
class Census:
    """`spaces` counts the current memories. The rest count every status, and leave crisis out."""

    statuses: dict[Status, int]
    spaces: dict[Space, int]
    authors: dict[str, int]
    growth: list[Growth]


@dataclass(frozen=True)
class SessionSummary(Session):
    last_at: datetime
    notes: int


@dataclass(frozen=True)
class SessionPage:
    """The last started first."""

    sessions: list[SessionSummary]
    total: int


@dataclass(frozen=True)
class Scratchpad:
    """A page of the notes that one session wrote, the latest first."""

    session: SessionSummary
    notes: list[Note]
