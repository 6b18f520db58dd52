"""What the verbs of sessions and upkeep return."""

from dataclasses import dataclass, field
from datetime import datetime

from doxa.core.enums import Delta
from doxa.core.records.memory import Formed, Hit, Learned, Memory


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    session: str
    author: str
    at: datetime
    broadcast: bool
    handover: bool
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Notes:
    """Oldest first, and how many older ones did not fit."""

    notes: list[Note]
    omitted: int


@dataclass(frozen=True)
class Session:
    id: str
    author: str
    project: str | None
    parent: str | None
    started_at: datetime
    open: bool
    spark: Note | None
    """The note that it inherits."""


@dataclass(frozen=True)
class Woken:
    """`text` is ready for a prompt. `omitted` counts the lines that did not fit."""

    session: str
    project: str | None
    parent: str | None
    resumed: bool
    spark: Note | None
    text: str
    omitted: int
    notices: list[str]


@dataclass(frozen=True)
class Block:
    """`text` is ready for a prompt, and empty if nothing is relevant."""

    text: str
    hits: list[Hit]
    omitted: int
    notices: list[str]


@dataclass(frozen=True)
class Difference:
    change: Delta
    memory: Memory
    cause: str
    at: datetime
    fell: list[Memory]
    """What a refutation took with it."""


@dataclass(frozen=True)
class Diff:
    """The newest first, and how many more there are."""

    changes: list[Difference]
    omitted: int


@dataclass(frozen=True)
class Slept(Formed):
    session: str
    learned: list[Learned]
    """The memories that were handed in."""


@dataclass(frozen=True)
class Charter:
    """The constitution: its document, the axioms in force, and those that agents propose."""

    version: int
    document: str
    axioms: list[Memory]
    proposals: list[Memory]
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Capturing:
    paused: bool
    off: list[str | None]
    """The projects in which capture is switched off."""


@dataclass(frozen=True)
class Maintained:
    slept: int
    graduated: int
    expired: int
    forgotten: int
    """What was older than its space keeps."""
    embedded: int
    judged: int
    changed: int
    bytes_freed: int
    notices: list[str]


@dataclass(frozen=True)
class Check:
    """One of the doctor's findings. It is healthy if there is no `remedy`."""

    name: str
    detail: str
    remedy: str | None = None
