"""What the verbs of conversations return."""

from dataclasses import dataclass

from doxa.core.records.memory import Memory, Sifted


@dataclass(frozen=True)
class Added:
    """The result of adding chat messages."""

    ids: list[str]
    """One id for each message that was given. It is empty if nothing in the message is kept."""
    added: int
    """How many turns were new."""
    known: int
    """How many had been stored before."""
    forgotten: int
    """How many were skipped because they had been forgotten."""
    facts: list[Sifted]
    """The facts that this call formed, each with what it did to the memories that were there."""
    waiting: int
    """How many stored turns have yet to be read for facts."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""


@dataclass(frozen=True)
class Profile:
    """Who a user is now."""

    text: str
    """A block for a prompt. It is empty if nothing is known."""
    memories: list[Memory]
    """The memories in it, in its order."""
    omitted: int
    """How many more did not fit."""
    notices: list[str]
    """What the caller should be told, such as that some turns have yet to be read."""
