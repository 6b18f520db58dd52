"""What callers hand in and get back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from typing import Literal, TypeAlias
from uuid import UUID

from doxa.core.enums import Act, Classification, Kind, Outcome, Role, Space, Status

Moment: TypeAlias = datetime | date | str
"""A time, a day, or either in ISO 8601. Without an offset it is this machine's local time."""

Ids: TypeAlias = str | Sequence[str] | None

UserId: TypeAlias = str | int | UUID


class Degraded(str):
    """A notice that a model was missing. These are also logged, once."""

    __slots__ = ()


@dataclass(frozen=True)
class Caller:
    """Who is acting. The name is stable across restarts; the role decides what it may do."""

    name: str
    """Its name, which is stored as the author of what it writes."""
    role: Role
    """Whether it is the operator or an agent."""
    passport: str | None = None
    """The id of the passport that it showed."""
    claimed: bool = False
    """Whether it gave its name with no proof. A passport can then only narrow its rights."""
    application: bool = False
    """Whether it showed an application's passport, which only lets it act for users."""


@dataclass(frozen=True)
class Turn:
    """One message of a conversation."""

    speaker: str | None
    """Who said it."""
    text: str
    """What was said."""
    at: Moment | None = None
    """When it was said. By default, now."""
    conversation: str | None = None
    """Your own name for the conversation."""
    ref: str | None = None
    """Your own id for the message. With one, the same turn sent again is stored only once."""
    tags: Sequence[str] = ()
    """Its labels."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """Its named values, which filters can match."""


@dataclass(frozen=True)
class Statement:
    """One thing to learn. The fields are the options of `Doxa.learn`."""

    text: str
    """What to remember."""
    _: KW_ONLY
    kind: str = "fact"
    """What sort of memory it is."""
    tags: Sequence[str] | None = None
    """Its labels."""
    attributes: Mapping[str, str] | None = None
    """Its named values, which filters can match."""
    confidence: float = 0.8
    """How sure its author was, from 0 to 1."""
    at: Moment | None = None
    """When it happened or became true: by default, now."""
    key: str | None = None
    """A slot, such as `api.port`, that holds one current value."""
    reason: str | None = None
    """Why it was rejected, or decided."""
    ref: str | None = None
    """Where it came from, such as a file, a URL or a message's id. Secrets in it are masked."""
    branch: str | None = None
    """The git branch on which it was learned."""
    commit: str | None = None
    """The git commit at which it was learned."""
    depends_on: Ids = None
    """One justification: the memory stands as long as all of these do."""
    supersedes: Ids = None
    """Memories that it replaces."""
    refines: Ids = None
    """Memories that it narrows."""
    supports: Ids = None
    """Memories that it backs."""
    contradicts: Ids = None
    """Memories that it disputes."""
    answers: Ids = None
    """Questions that it answers."""
    expires: Moment | None = None
    """When it is to be hidden: by default, never."""
    mask: bool = True
    """Whether secrets in it are masked."""
    classification: str | None = None
    """Its tier. By default, its space's."""


@dataclass(frozen=True)
class Outdated:
    """A claim that is no longer true, in a memory that stays for the sake of the rest."""

    text: str
    """The claim, exactly as it stands in the memory."""
    by: str | None
    """The id of its correction. None if that is forgotten or unseen, or the code changed."""
    reason: str
    """Why it is taken to be outdated, in words."""
    start: int = 0
    """Where it starts in the memory's whole text, in Unicode code points."""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One stored memory. A forgotten one keeps its structure, and its content is empty."""

    id: str
    """Its id."""
    text: str
    """Its text."""
    status: Status
    """Whether it is still believed."""
    reason: str | None
    """Why it has that status, or else the reason that its author gave."""
    successor: str | None
    """If it is superseded, the last of the memories that followed it."""
    rivals: list[str]
    """The ids of the current memories that dispute it, or that it overrides."""
    reinforces: str | None
    """The id of the memory that it repeats, if it is a reinforcement."""
    kind: Kind
    """What sort of memory it is."""
    key: str | None
    """The slot whose value it is, such as `api.port`."""
    project: str | None
    """The name of its project, or None for global memory."""
    space: Space
    """The space that holds it."""
    classification: Classification
    """Its tier, which decides where it may be sent."""
    author: str
    """The name of whoever wrote it."""
    confidence: float
    """Its author's confidence, raised by each reinforcement, from 0 to 1."""
    at: datetime
    """When it happened or became true."""
    recorded_at: datetime
    """When it was stored."""
    expires: datetime | None
    """When it runs out, or None for never."""
    session: str | None
    """The id of the session in which it was stored."""
    tags: list[str]
    """Its labels."""
    attributes: dict[str, str]
    """Its named values, which filters can match."""
    heading: str | None
    """The heading of the section that it was imported from."""
    speaker: str | None
    """Who said it, if it is a turn."""
    conversation: str | None
    """The conversation that it is from, if it is a turn."""
    ref: str | None
    """Where it came from, such as a file, a URL or a message's id. Secrets in it are masked."""
    branch: str | None
    """The git branch on which it was learned."""
    commit: str | None
    """The git commit at which it was learned."""
    outdated: list[Outdated] = field(default_factory=list)
    """Its claims that no longer hold, in the order of the text."""
    subject: str | None = None
    """What it is about, where its heading and attributes say more than its text."""
    said_by: Literal["operator", "agent", "import", "capture"] = "operator"
    """Who stands behind it. If the operator has said it too, it is the operator's."""
    unmerged: bool = False
    """It was learned on a `branch` that the caller's checkout has not merged."""

    def marked_text(self) -> str:
        """Return the text with each outdated claim shown as `[outdated: …]`."""
        text, done = "", 0
        for claim in self.outdated:
            whole = self.text.startswith(claim.text, claim.start)  # an excerpt starts elsewhere
            start = claim.start if whole else self.text.find(claim.text, done)
            if start >= done:
                text += f"{self.text[done:start]}[outdated: {claim.text}]"
                done = start + len(claim.text)
        return text + self.text[done:]


@dataclass(frozen=True, kw_only=True)
class Learned(Memory):
    """A memory, and what learning it did. After a repeat, it is the memory that was reinforced."""

    outcome: Outcome
    """What it did to the memories that were there."""
    related: list[Memory]
    """The memories that it reinforced, replaced, outdated in part or disputes."""
    affected: list[Memory]
    """The others whose status changed, such as what rested on a memory that it replaced."""
    similar: list[Memory]
    """Close memories that stay as they were. If it makes one untrue, the judge missed that."""
    reinforcement: str | None
    """The id under which a repeat's own wording is kept."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Revision:
    """A memory's status after an act, and the other memories whose status changed with it."""

    id: str
    """The id of the memory that was acted on."""
    status: Status
    """Its status now."""
    affected: list[Memory]
    """The other memories whose status changed."""
    dry_run: bool
    """Whether this is only a preview, and nothing was changed."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    undo: int | None = None
    """What `Doxa.undo` takes to reverse it. None if that cannot be done, or for an agent."""


@dataclass(frozen=True)
class Step:
    """One event in a memory's history."""

    at: datetime
    """When it happened."""
    author: str
    """Who acted."""
    act: Act
    """What they did."""
    subject: str
    """The id of the memory that they acted on, which may be another."""
    status: Status
    """This memory's status afterwards."""
    reason: str | None
    """The reason that they gave."""


@dataclass(frozen=True)
class Why:
    """A memory and all that bears on it. Each list holds at most the newest 100."""

    memory: Memory
    """The memory itself."""
    premises: list[list[Memory]]
    """What it rests on: one list for each justification."""
    dependants: list[Memory]
    """The memories that rest on it."""
    rivals: list[Memory]
    """The memories that dispute it."""
    successors: list[Memory]
    """The memories that replaced it."""
    predecessors: list[Memory]
    """The memories that it replaced."""
    reinforcements: list[Memory]
    """The times that it was said again."""
    links: dict[str, list[Memory]]
    """The rest, by relation, such as `supports` and `supported_by`."""
    history: list[Step]
    """The events that changed its status or its links, oldest first."""
    omitted: int
    """How many older entries were left out of the lists."""


@dataclass(frozen=True)
class Dispute:
    """One open disagreement."""

    memories: list[Memory]
    """The rivals, the newest first, or one memory that somebody has objected to."""
    reason: str
    """What they disagree on, in words."""


@dataclass(frozen=True)
class Review:
    """What waits to be confirmed, amended or settled."""

    marked: list[Memory]
    """The current memories that have outdated claims, the latest first."""
    disputes: list[Dispute]
    """The open disputes, the latest first."""
    omitted: int
    """How many more there are, of both."""


@dataclass(frozen=True)
class Audited:
    """The result of an audit."""

    judged: int
    """How many memories were judged."""
    changed: list[Memory]
    """The memories whose status or marks changed."""
    waiting: int
    """How many need another audit."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    nominated: int = 0
    """How many more pairs were judged because their words are alike."""


@dataclass(frozen=True)
class Signal:
    """One reason for a hit's rank: what was measured, and what that added."""

    value: float
    """What was measured."""
    effect: float
    """What that added to the sum from which the score is worked out."""


@dataclass(frozen=True, kw_only=True)
class Hit(Memory):
    """A memory that matches a query."""

    score: float
    """How well it matches, from 0 to 1. Under 0.3 is weak."""
    truncated: bool
    """Whether `text` is only an excerpt. `get` returns all of it."""
    signals: dict[str, Signal] | None
    """The reasons for its score, if `explain` was asked for."""
    common: bool = False
    """Whether it is from the common persona, and not the user's own."""


class Hits(list[Hit]):
    """A list of hits, best first, which also says what was left out or did not work."""

    def __init__(
        self, hits: Iterable[Hit] = (), omitted: int = 0, notices: Iterable[str] = ()
    ) -> None:
        super().__init__(hits)
        self.omitted = omitted
        self.notices = list(notices)
        self.expired = 0
        """How many expired memories also match."""


@dataclass(frozen=True)
class EarlierAnswer:
    """What a memory once answered, before a later one said otherwise."""

    text: str
    """The answer, in that memory's own words."""
    id: str
    """That memory's id."""
    at: datetime
    """When it was said."""


@dataclass(frozen=True)
class Answer:
    """The memories that ground an answer, or an abstention with its reason."""

    abstained: bool
    """Whether memory does not know."""
    citations: list[Hit]
    """The memories that answer, best first."""
    confidence: float
    """The estimated chance that memory holds the answer."""
    reason: str | None
    """Why it abstained."""
    signals: dict[str, Signal] | None
    """The reasons for the confidence, if `explain` was asked for."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    text: str | None = None
    """The answer, in its source's own words. None without the reader, or if it finds none."""
    source: str | None = None
    """The id of the memory that has those words."""
    history: list[EarlierAnswer] = field(default_factory=list)
    """The earlier answers, the latest first."""


@dataclass(frozen=True)
class Page:
    """Part of a listing, the last stored first, and the size of the whole."""

    memories: list[Memory]
    """Those on this page."""
    total: int
    """How many there are on all pages."""


@dataclass(frozen=True)
class Project:
    """A project, and its size."""

    name: str | None
    """Its name, or None for global memory."""
    memories: int
    """How many current memories it has."""


@dataclass(frozen=True)
class Sifted:
    """One sentence of a note or a turn, and whether it was worth keeping."""

    text: str
    """Its text."""
    score: float
    """What it scored. It is kept from `formation_min_score` up."""
    reasons: list[str]
    """What counted for and against it."""
    source: str
    """The id of the note or turn that it is from."""
    id: str | None = None
    """The id of its memory, if it was staged."""
    outcome: Outcome | None = None
    """What staging it did, if it was staged."""


@dataclass(frozen=True)
class Formed:
    """The statements that were found in notes or turns."""

    staged: list[Sifted]
    """Those that were stored as traces."""
    known: int
    """How many were worth keeping, and known already."""
    rejected: list[Sifted]
    """The first of those that were not worth keeping."""
    dropped: int
    """How many were not worth keeping."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Ingested:
    """The result of storing turns."""

    ids: list[str]
    """One id for each turn that was given. It is empty if the turn held only thinking."""
    added: int
    """How many were new."""
    known: int
    """How many had been stored before."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    formed: Formed | None = None
    """The statements that were found in them, if that was asked for."""
    forgotten: int = 0
    """How many were skipped because they had been forgotten."""
