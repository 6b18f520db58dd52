"""What the crisis space and backups give back."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from doxa.core.enums import Status


class Trouble(StrEnum):
    """What a finding is about."""

    MISSING_STORE = "missing-store"
    MISSING_KEY = "missing-key"
    FAILED_VERIFY = "failed-verify"
    BEHIND_CHECKPOINT = "behind-checkpoint"
    UNREADABLE = "unreadable"
    UNWRITABLE = "unwritable"
    FULL = "full"
    LOCKED = "locked"
    SCRUB_PENDING = "scrub-pending"
    FAILED_HANDOFF = "failed-handoff"


@dataclass(frozen=True)
class Runbook:
    """A current memory of the crisis space, or with no `id` a runbook as Doxa ships it."""

    name: str
    """Its key without `runbook/`, or else its id."""
    text: str
    id: str | None = None
    status: Status = Status.ACTIVE
    project: str | None = None


@dataclass(frozen=True)
class Runbooks:
    runbooks: list[Runbook]
    notices: list[str]


@dataclass(frozen=True)
class Finding:
    id: str
    trouble: Trouble
    detail: str
    runbook: str
    remains: bool | None
    """Whether its cause does. None: another finding keeps that from being checked."""
    persona: str | None
    """None for the whole store, and where the name cannot be read."""
    position: int | None
    first_seen: datetime
    last_seen: datetime


@dataclass(frozen=True)
class Findings:
    """Those that are open, the oldest first."""

    findings: list[Finding]
    notices: list[str]


@dataclass(frozen=True)
class Resolved:
    finding: Finding
    observation: str | None
    """The id of its record in the ledger, if that could be written."""
    notices: list[str]


@dataclass(frozen=True)
class Backup:
    path: Path
    created_at: datetime
    personas: int
    events: int
    notices: list[str]


@dataclass(frozen=True)
class Restored(Backup):
    home: Path
    set_aside: Path | None
    """The folder that holds the store that was replaced, if one was."""
    dry_run: bool
