"""What the verbs of contention return."""

from dataclasses import dataclass

from doxa.core.enums import Kind, Status
from doxa.core.records.memory import Memory


@dataclass(frozen=True)
class Contended:
    question: Memory
    contention: float
    edge_signal: float
    scatter: float
    claims: int
    disputes: int
    escalate: bool


@dataclass(frozen=True)
class TrackRecord:
    """`record` is (1 + good) / (2 + good + bad). The domain None is all of an author's claims."""

    author: str
    domain: str | None
    good: int
    bad: int
    record: float


@dataclass(frozen=True)
class BriefItem:
    """A memory without its author, so that it is weighed on its merits."""

    id: str
    text: str
    kind: Kind
    status: Status
    confidence: float
    rivals: list[str]
    supports: list[str]
    reason: str | None
    source: str | None
    code: str


@dataclass(frozen=True)
class Brief:
    """`text` and `items` are for the agent that is briefed. The rest is for whoever routes work."""

    question: str
    text: str
    items: list[BriefItem]
    omitted: int
    contention: float
    escalate: bool
    domain: str | None
    best: TrackRecord | None


@dataclass(frozen=True)
class Experiment:
    """One figure, with its 95% interval. Both are None if the data is too thin."""

    name: str
    measure: str
    criterion: str
    cases: int
    value: float | None
    interval: tuple[float, float] | None
    verdict: str
    sides: tuple[int, int] | None = None
    """Of an AUC's cases: how many had a contradiction, and how many had none."""

    @property
    def sample(self) -> str:
        return "+".join(map(str, self.sides or [self.cases]))

    @property
    def figure(self) -> str:
        if self.value is None or self.interval is None:
            return "-"
        return "{:.2f} ({:.2f} to {:.2f})".format(self.value, *self.interval)
