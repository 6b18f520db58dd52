"""What callers hand in and get back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from typing import Literal, TypeAlias

from doxa.core.enums import Act, Classification, Kind, Outcome, Role, Space, Status

Moment: TypeAlias = datetime | date | str
"""A time, a day, or either in ISO 8601. Without an offset it is this machine's local time."""

Ids: TypeAlias = str | Sequence[str] | None


class Degraded(str):
    """A notice that a model was missing. These are also logged, once."""

    __slots__ = ()


@dataclass(frozen=True)
class Caller:
    """Who is acting. The name is stable across restarts; the role decides what it may do."""

    name: str
    role: Role
    passport: str | None = None
    """The id of the passport that it showed."""
    claimed: bool = False
    """Only it vouches for its name, so a passport in that name can only narrow its rights."""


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


@dataclass(frozen=True)
class Statement:
    """One thing to learn. The fields are the options of `Doxa.learn`."""

    text: str
    _: KW_ONLY
    kind: str = "fact"
    tags: Sequence[str] | None = None
    attributes: Mapping[str, str] | None = None
    confidence: float = 0.8
    at: Moment | None = None
    """When it happened or became true: by default, now."""
    key: str | None = None
    """A slot, such as `api.port`, that holds one current value."""
    reason: str | None = None
    """Why it was rejected, or decided."""
    ref: str | None = None
    branch: str | None = None
    commit: str | None = None
    depends_on: Ids = None
    """One justification: the memory stands as long as all of these do."""
    supersedes: Ids = None
    refines: Ids = None
    supports: Ids = None
    contradicts: Ids = None
    answers: Ids = None
    expires: Moment | None = None
    """When it is to be hidden: by default, never."""
    mask: bool = True
    """Whether secrets in it are masked."""
    classification: str | None = None
    """By default, its space's."""


@dataclass(frozen=True)
class Outdated:
    """A claim that is no longer true, in a memory that stays for the sake of the rest."""

    text: str
    """The claim, exactly as it stands in the memory."""
    by: str | None
    """The id of its correction. None if that is forgotten, or out of the caller's sight."""
    reason: str
    start: int = 0
    """Where it starts in the memory's whole text, in Unicode code points."""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One stored memory. A forgotten one keeps its structure, and its content is empty."""

    id: str
    text: str
    status: Status
    reason: str | None
    """Why it has that status, or else the reason that its author gave."""
    successor: str | None
    """If it is superseded, the last of the memories that followed it."""
    rivals: list[str]
    reinforces: str | None
    kind: Kind
    key: str | None
    project: str | None
    space: Space
    classification: Classification
    author: str
    confidence: float
    at: datetime
    recorded_at: datetime
    expires: datetime | None
    session: str | None
    tags: list[str]
    attributes: dict[str, str]
    heading: str | None
    """Of the section that it was imported from."""
    speaker: str | None
    conversation: str | None
    ref: str | None
    branch: str | None
    commit: str | None
    outdated: list[Outdated] = field(default_factory=list)
    """Its claims that no longer hold, in the order of the text."""

    def marked_text(self) -> str:
        """The text for a reader, with each outdated claim as `[outdated: …]`."""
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
    related: list[Memory]
    """The memories that it reinforced, replaced, outdated in part or disputes."""
    affected: list[Memory]
    """The others whose status changed, such as what rested on a memory that it replaced."""
    similar: list[Memory]
    """Close memories that stay as they were. If it makes one untrue, the judge missed that."""
    reinforcement: str | None
    """The id under which a repeat's own wording is kept."""
    notices: list[str]


@dataclass(frozen=True)
class Revision:
    """A memory's status after an act, and the other memories whose status changed with it."""

    id: str
    status: Status
    affected: list[Memory]
    dry_run: bool
    notices: list[str]


@dataclass(frozen=True)
class Step:
    """One event in a memory's history. `subject` is the memory that the act was aimed at."""

    at: datetime
    author: str
    act: Act
    subject: str
    status: Status
    reason: str | None


@dataclass(frozen=True)
class Why:
    """A memory and all that bears on it. Each list has at most the newest 100: see `omitted`."""

    memory: Memory
    premises: list[list[Memory]]
    """One list for each justification."""
    dependants: list[Memory]
    rivals: list[Memory]
    successors: list[Memory]
    predecessors: list[Memory]
    reinforcements: list[Memory]
    links: dict[str, list[Memory]]
    """The rest, by relation, such as `supports` and `supported_by`."""
    history: list[Step]
    omitted: int


@dataclass(frozen=True)
class Dispute:
    """Two rivals, the newer first, or one memory that somebody has objected to."""

    memories: list[Memory]
    reason: str


@dataclass(frozen=True)
class Audited:
    """How many memories were judged, and what came of it. `waiting` need another audit."""

    judged: int
    changed: list[Memory]
    waiting: int
    notices: list[str]
    nominated: int = 0
    """Pairs that simhash put before the judge."""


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
    common: bool = False
    """It is the common persona's, and not the user's own."""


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
class Sifted:
    """One sentence at the gate. If it was staged, it has an `id` and an `outcome`."""

    text: str
    score: float
    reasons: list[str]
    source: str
    id: str | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Formed:
    """`known` passed the gate and added nothing. `rejected` are the first of the `dropped`."""

    staged: list[Sifted]
    known: int
    rejected: list[Sifted]
    dropped: int
    notices: list[str]


@dataclass(frozen=True)
class Ingested:
    """One id for each turn given: `added`, already `known`, or skipped as `forgotten`."""

    ids: list[str]
    added: int
    known: int
    notices: list[str]
    formed: Formed | None = None
    forgotten: int = 0


@dataclass(frozen=True)
class Skipped:
    """With no `line`, it is the whole file."""

    line: int | None
    reason: str
    file: str | None = None

    def __str__(self) -> str:
        place = [self.file, None if self.line is None else f"line {self.line}"]
        return f"{', '.join(filter(None, place))}: {self.reason}"


@dataclass(frozen=True)
class LearnedFile:
    learned: list[Learned]
    problems: list[Skipped]


@dataclass(frozen=True, kw_only=True)
class Imported:
    """`problems` describes the first of those that were `skipped`, or left out as `forgotten`."""

    id: str | None
    """None if it changed nothing."""
    formats: dict[str, int]
    """How many files were read as each."""
    added: int
    known: int
    superseded: int
    """Of those added, how many replaced a memory, as `contested` counts those in dispute."""
    contested: int
    retired: int
    staged: int
    forgotten: int
    skipped: int
    ignored: int
    """Files in a folder or an archive that are of other kinds."""
    problems: list[Skipped]
    notices: list[str]
    dry_run: bool
    outdated: int = 0
    """Of those added, how many outdated a claim of another memory."""


@dataclass(frozen=True)
class Import:
    id: str
    paths: list[str]
    project: str | None
    space: Space
    author: str
    at: datetime
    memories: int
    state: str
    """`finished`, `unfinished` or `undone`."""


@dataclass(frozen=True)
class Undone:
    id: str
    erased: list[str]
    restored: list[str]
    kept: list[str]
    """Others have stated these since."""
    scrub_pending: bool
    dry_run: bool


@dataclass(frozen=True)
class Copy:
    """Where a forgotten text lives on. For a `reason`, `id` is what the reason was given for."""

    id: str
    place: Literal["memory", "turn", "trace", "note", "spark", "promoted", "reason", "request"]


@dataclass(frozen=True)
class Forgotten:
    """A receipt: the `ids` that were erased, or in a dry run would be."""

    ids: list[str]
    spaces: dict[Space, int]
    reasons: list[Copy]
    """The reasons and requests that went too, beyond those that belong to these memories."""
    copies: list[Copy]
    doubted: list[str]
    """The memories that rested on them."""
    scrub_pending: bool
    dry_run: bool
    refusal: str | None = None
    """In a dry run: why it would be refused, or would wait."""


@dataclass(frozen=True)
class Ignored:
    """An event that its signer had no right to write."""

    position: int
    member: str
    reason: str


@dataclass(frozen=True)
class Stale:
    """Reads come from this machine's view, which was last known to be current `as_of` then."""

    as_of: datetime
    notice: str


@dataclass(frozen=True)
class Verification:
    """Whether the ledger is whole. If not, `position` is the first event that is bad."""

    ok: bool
    events: int | None
    """An agent is told neither this nor the root."""
    anchored: bool
    root: str | None = None
    position: int | None = None
    problem: str | None = None
    ignored: tuple[Ignored, ...] = ()
    """They changed nothing, so the ledger can be whole all the same."""
