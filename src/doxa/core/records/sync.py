"""What sync reports."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class SyncMachine:
    """A machine that has written to the sync location."""

    name: str
    """The random name that its files begin with."""
    host: str
    """What its system calls it."""
    last_heard: datetime
    """When it wrote its latest file, by its own clock. An idle machine writes one a day."""
    is_this: bool
    """Whether it is this machine."""


@dataclass(frozen=True)
class SyncStatus:
    """How sync stands on this machine."""

    location: str | None
    """The folder or URL, or None if this store does not sync."""
    synced_at: datetime | None
    """When a sync last ran to its end."""
    error: str | None
    """Why the latest sync failed, if it did."""
    machines: list[SyncMachine]
    """Every machine that has been heard from, the latest first."""
    files: int
    """How many files the location held."""
    waiting: int
    """Changes that wait for an earlier one to arrive."""
    problems: list[str]
    """The files and personas that were passed over, each with the cause."""
    notices: list[str]
    """What the user should be told, such as that a forget took an amendment with it."""


@dataclass(frozen=True)
class Synced(SyncStatus):
    """What one sync did, and how things stand after it."""

    sent: int
    """Changes that were written to the location."""
    received: int
    """Changes that were added to this machine's ledgers."""
    judged: int
    """Memories that were put before the judge, since others had been learned apart from them."""
