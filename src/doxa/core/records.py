"""What callers hand in and get back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TypeAlias

from doxa.core.words import Classification, Kind, Outcome, Role, Space, Status

Moment: TypeAlias = datetime | date | str
"""A time, a day, or either in ISO 8601. Without an offset it is this machine's local time."""


@dataclass(frozen=True)
class Caller:
    """Who is acting. The name is stable across restarts; the role decides what it may do."""

    name: str
    role: Role


@dataclass(frozen=True)
class Turn:
    """One message of a conversation."""

    speaker: str | None
    text: str
    at: Moment | None = None
    conversation: str | None = None
    ref: str | None = None
    tags: Sequence[str] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One stored memory. A forgotten one keeps its structure, and its content is empty."""

    id: str
    text: str
    status: Status
    kind: Kind
    project: str | None
    space: Space
    classification: Classification
    author: str
    confidence: float
    at: datetime
    recorded_at: datetime
    tags: list[str]
    attributes: dict[str, str]
    speaker: str | None
    conversation: str | None
    ref: str | None
    branch: str | None
    commit: str | None


@dataclass(frozen=True, kw_only=True)
class Learned(Memory):
    """A memory, and what learning it did."""

    outcome: Outcome
    related: list[Memory]
    notices: list[str]


@dataclass(frozen=True)
class Signal:
    """One reason for a hit's rank: what was measured, and what that added."""

    value: float
    effect: float


@dataclass(frozen=True, kw_only=True)
class Hit(Memory):
    """A memory that matches a query. If `truncated`, `text` is an excerpt: `get` has it all."""

    score: float
    truncated: bool
    signals: dict[str, Signal] | None


class Hits(list[Hit]):
    """A list of hits, best first, which also says what was left out or did not work."""

    def __init__(
        self, hits: Iterable[Hit] = (), omitted: int = 0, notices: Iterable[str] = ()
    ) -> None:
        super().__init__(hits)
        self.omitted = omitted
        self.notices = list(notices)


@dataclass(frozen=True)
class Answer:
    """The memories that ground an answer, or an abstention with its reason."""

    abstained: bool
    citations: list[Hit]
    confidence: float
    reason: str | None
    signals: dict[str, Signal] | None
    notices: list[str]


@dataclass(frozen=True)
class Page:
    """Part of a listing, newest first, and the size of the whole."""

    memories: list[Memory]
    total: int


@dataclass(frozen=True)
class Project:
    name: str | None
    memories: int


@dataclass(frozen=True)
class Ingested:
    """One id for each turn given, whether it was `added` or already `known`."""

    ids: list[str]
    added: int
    known: int
    notices: list[str]


@dataclass(frozen=True)
class Skipped:
    line: int
    reason: str


@dataclass(frozen=True)
class Imported:
    """Counts for one file. `problems` describes the first of the `skipped` lines."""

    added: int
    known: int
    skipped: int
    problems: list[Skipped]
    notices: list[str]


@dataclass(frozen=True)
class Forgotten:
    """A receipt. `copies` are other memories that still hold the same text."""

    id: str
    copies: list[str]
    scrub_pending: bool


@dataclass(frozen=True)
class Verification:
    """Whether the ledger is whole. If not, `position` is the first event that is bad."""

    ok: bool
    events: int
    anchored: bool
    root: str | None = None
    position: int | None = None
    problem: str | None = None
