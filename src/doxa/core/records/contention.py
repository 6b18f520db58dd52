"""What the verbs of contention return."""

from dataclasses import dataclass

from doxa.core.enums import Kind, Status
from doxa.core.records.memory import Memory


@dataclass(frozen=True)
class Contended:
    """An open question, and how much the memories around it disagree."""

    question: Memory
    """The question."""
    contention: float
    """The edge signal and the scatter, weighted by `memoric_weight`."""
    edge_signal: float
    """The disputes among its claims, weighted by confidence, for each claim."""
    scatter: float
    """The mean distance between its claims' memoric codes."""
    claims: int
    """How many current claims lie within two links of it."""
    disputes: int
    """How many disputes there are among those."""
    escalate: bool
    """Whether its contention has reached `escalation_contention`."""


@dataclass(frozen=True)
class TrackRecord:
    """How often one author's claims have held up."""

    author: str
    """The author's name."""
    domain: str | None
    """The domain that is counted, or None for all of the author's claims."""
    good: int
    """How many claims held up."""
    bad: int
    """How many were refuted, or lost a dispute."""
    record: float
    """(1 + good) / (2 + good + bad)."""


@dataclass(frozen=True)
class BriefItem:
    """A memory without its author, so that it is weighed on its merits."""

    id: str
    """Its id."""
    text: str
    """Its text."""
    kind: Kind
    """What sort of memory it is."""
    status: Status
    """Whether it is still believed."""
    confidence: float
    """How sure its author was, from 0 to 1."""
    rivals: list[str]
    """The ids of the memories that dispute it."""
    supports: list[str]
    """The ids of the memories in the brief that it backs."""
    reason: str | None
    """The reason that its author gave."""
    source: str | None
    """Its `ref`."""
    code: str
    """Its memoric code, in base64."""


@dataclass(frozen=True)
class Brief:
    """What bears on one question, for an agent to weigh, and advice on which agent."""

    question: str
    """The question's id."""
    text: str
    """The brief, ready for a prompt."""
    items: list[BriefItem]
    """The memories in it, disputes first."""
    omitted: int
    """How many more did not fit."""
    contention: float
    """How much they disagree. See `Contended`."""
    escalate: bool
    """Whether that is enough to call for a stronger model or a person."""
    domain: str | None
    """The question's domain, from its tags."""
    best: TrackRecord | None
    """The author with the best record in that domain, if one stands out."""


@dataclass(frozen=True)
class Experiment:
    """One figure from testing the memoric code against a store's history."""

    name: str
    """Which experiment it is from."""
    measure: str
    """What was tested: a hash, or the judge."""
    criterion: str
    """What the figure must reach to pass."""
    cases: int
    """How many cases it rests on."""
    value: float | None
    """The figure, or None if there is too little data."""
    interval: tuple[float, float] | None
    """Its 95% interval, or None if there is too little data."""
    verdict: str
    """Whether it passes, in words."""
    sides: tuple[int, int] | None = None
    """Of an AUC's cases: how many had a contradiction, and how many had none."""

    @property
    def sample(self) -> str:
        """The number of cases, as text."""
        return "+".join(map(str, self.sides or [self.cases]))

    @property
    def figure(self) -> str:
        """The value and its interval, as text."""
        if self.value is None or self.interval is None:
            return "-"
        return "{:.2f} ({:.2f} to {:.2f})".format(self.value, *self.interval)
