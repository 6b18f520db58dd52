"""What `verify` reports."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Ignored:
    """An event that its signer had no right to write."""

    position: int
    """Its place in the ledger."""
    member: str
    """Who signed it."""
    reason: str
    """Why it was not applied."""


@dataclass(frozen=True)
class Stale:
    """A sign that reads come from this machine's view, because the database cannot be used."""

    as_of: datetime
    """When that view was last known to be current."""
    notice: str
    """The cause, in words."""


@dataclass(frozen=True)
class Damaged:
    """A persona whose ledger is bad or gone."""

    persona: str | None
    """Its name, if that can still be read. A user's tells nothing of their id."""
    folder: str
    """The name of its folder under `personas`."""
    position: int | None
    """The first event that is bad."""
    problem: str
    """What is wrong."""

    def __str__(self) -> str:
        named = f"the persona {self.persona!r}" if self.persona else "a persona"
        return f"the ledger of {named}, in personas/{self.folder}: {self.problem}"


@dataclass(frozen=True)
class Verification:
    """The result of checking a ledger."""

    ok: bool
    """Whether it is whole."""
    events: int | None
    """How many events it has. An agent is not told."""
    anchored: bool
    """Whether this machine has a checkpoint, without which a cut-off end would not show."""
    root: str | None = None
    """Its Merkle root, to check proofs against. An agent is not told."""
    position: int | None = None
    """The first event that is bad."""
    problem: str | None = None
    """What went wrong, if anything did."""
    ignored: tuple[Ignored, ...] = ()
    """Events that their signers had no right to write. They changed nothing."""
    damaged: tuple[Damaged, ...] = ()
    """The store's other personas that are not whole. With any, `ok` is false."""
