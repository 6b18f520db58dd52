"""What the verbs of sessions and upkeep return."""

from dataclasses import dataclass, field
from datetime import datetime

from doxa.core.enums import Delta
from doxa.core.records.memory import Formed, Hit, Learned, Memory


@dataclass(frozen=True)
class Note:
    """One note in a session's scratchpad."""

    id: str
    """Its id."""
    text: str
    """Its text."""
    session: str
    """The id of the session that wrote it."""
    author: str
    """The name of whoever wrote it."""
    at: datetime
    """When it was written."""
    broadcast: bool
    """Whether other agents in the project see it."""
    handover: bool
    """Whether the next session inherits it."""
    notices: list[str] = field(default_factory=list)
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Notes:
    """The notes that a session can read."""

    notes: list[Note]
    """Those that fit, oldest first."""
    omitted: int
    """How many older ones did not fit."""


@dataclass(frozen=True)
class Session:
    """One stretch of an agent's work, from `wake` to `sleep`."""

    id: str
    """Its id."""
    author: str
    """Whose it is."""
    project: str | None
    """The name of its project, or None for global memory."""
    parent: str | None
    """The id of the session that it follows on from."""
    started_at: datetime
    """When it started."""
    open: bool
    """Whether it has not ended yet."""
    spark: Note | None
    """The note that it inherits."""


@dataclass(frozen=True)
class Woken:
    """The result of `wake`: a session, and its briefing."""

    session: str
    """The session's id."""
    project: str | None
    """The name of its project, or None for global memory."""
    parent: str | None
    """The id of the session that it follows on from."""
    resumed: bool
    """Whether it had been started before."""
    spark: Note | None
    """The note that it inherits."""
    text: str
    """The briefing, ready for a prompt."""
    omitted: int
    """How many lines did not fit."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Block:
    """Memories as text for a prompt."""

    text: str
    """The block. It is empty if nothing is relevant."""
    hits: list[Hit]
    """The memories in it."""
    omitted: int
    """How many more did not fit."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    profile: list[Memory] = field(default_factory=list)
    """The memories of the profile that come before the hits, if that was asked for."""


@dataclass(frozen=True)
class Difference:
    """How one memory changed between two times."""

    change: Delta
    """What happened to it."""
    memory: Memory
    """The memory."""
    cause: str
    """Who or what changed it, in words."""
    at: datetime
    """When that was."""
    fell: list[Memory]
    """What a refutation took with it."""


@dataclass(frozen=True)
class Diff:
    """What changed between two times."""

    changes: list[Difference]
    """The changes, the newest first."""
    omitted: int
    """How many more did not fit."""


@dataclass(frozen=True)
class Slept(Formed):
    """The result of ending a session."""

    session: str
    """The session's id."""
    learned: list[Learned]
    """The result for each of the `memories` that were handed in."""


@dataclass(frozen=True)
class Charter:
    """The constitution: its document, the axioms in force, and those that agents propose."""

    version: int
    """How many versions of the document there have been."""
    document: str
    """The document, as the operator wrote it."""
    axioms: list[Memory]
    """The axioms in force."""
    proposals: list[Memory]
    """The axioms that agents propose."""
    notices: list[str] = field(default_factory=list)
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Capturing:
    """Where automatic capture is switched off."""

    paused: bool
    """Whether it is off everywhere."""
    off: list[str | None]
    """The projects in which capture is switched off."""


@dataclass(frozen=True)
class Maintained:
    """What one run of maintenance did."""

    slept: int
    """How many abandoned sessions were ended."""
    graduated: int
    """How many traces became durable."""
    expired: int
    """How many memories expired."""
    forgotten: int
    """How many were erased for being older than their space keeps."""
    embedded: int
    """How many were given their missing vectors."""
    judged: int
    """How many were put before the judge."""
    changed: int
    """How many the judge changed."""
    bytes_freed: int
    """How much disk space was given back."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Check:
    """One of the doctor's checks."""

    name: str
    """What was checked."""
    detail: str
    """What was found."""
    remedy: str | None = None
    """What to do, or None if all is well."""
