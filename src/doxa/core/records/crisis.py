"""What the crisis space and backups give back."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from doxa.core.enums import Status
from doxa.core.records.verification import Damaged


class Trouble(StrEnum):
    """What a finding is about."""

    MISSING_STORE = "missing-store"
    """The store is gone."""
    MISSING_KEY = "missing-key"
    """Its key cannot be found."""
    FAILED_VERIFY = "failed-verify"
    """A ledger was changed or damaged."""
    BEHIND_CHECKPOINT = "behind-checkpoint"
    """A ledger is shorter than this machine has seen it."""
    UNREADABLE = "unreadable"
    """A ledger cannot be read."""
    UNWRITABLE = "unwritable"
    """The store cannot be written to."""
    FULL = "full"
    """The disk is full."""
    LOCKED = "locked"
    """Another process holds a ledger's lock for too long."""
    SCRUB_PENDING = "scrub-pending"
    """Forgotten content may still be in a database's log."""
    FAILED_HANDOFF = "failed-handoff"
    """An archive could not be sent."""


@dataclass(frozen=True)
class Runbook:
    """Instructions for one kind of emergency."""

    name: str
    """Its key without `runbook/`, or else its id."""
    text: str
    """Its text."""
    id: str | None = None
    """The id of its memory, or None for a runbook as Doxa ships it."""
    status: Status = Status.ACTIVE
    """Whether it is still believed."""
    project: str | None = None
    """The name of its project, or None for global memory."""


@dataclass(frozen=True)
class Runbooks:
    """What the crisis space holds."""

    runbooks: list[Runbook]
    """Its current memories."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Finding:
    """One thing that has gone wrong with the store."""

    id: str
    """Its id."""
    trouble: Trouble
    """What kind of thing it is."""
    detail: str
    """What was seen, in words."""
    runbook: str
    """The name of the runbook that says what to do."""
    remains: bool | None
    """Whether its cause is still there. None if another finding prevents the check."""
    persona: str | None
    """The persona concerned. None for the whole store, or if the name cannot be read."""
    position: int | None
    """The first bad event, if a ledger is damaged."""
    first_seen: datetime
    """When it was first detected."""
    last_seen: datetime
    """When it was last detected."""


@dataclass(frozen=True)
class Findings:
    """What is wrong with the store."""

    findings: list[Finding]
    """Those that are open, the oldest first."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Resolved:
    """The result of closing a finding."""

    finding: Finding
    """The finding that was closed."""
    observation: str | None
    """The id of its record in the ledger, if that could be written."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Backup:
    """A backup that was made and checked."""

    path: Path
    """Its folder."""
    created_at: datetime
    """When it was made."""
    personas: int
    """How many personas were copied."""
    events: int
    """How many events were copied."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    damaged: list[Damaged] = field(default_factory=list, kw_only=True)
    """The personas that were left out, since their ledgers are bad or gone."""


@dataclass(frozen=True)
class Restored(Backup):
    """The result of restoring a backup."""

    home: Path
    """The data folder that now holds it."""
    set_aside: Path | None
    """The folder that holds the store that was replaced, if one was."""
    dry_run: bool
    """Whether this is only a preview, and nothing was changed."""
