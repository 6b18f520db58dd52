"""What an observer of a host's messages returns."""

from dataclasses import dataclass

from doxa.core.records.memory import Hit


@dataclass(frozen=True)
class Counts:
    """What became of the messages that an observer was given."""

    recorded: int = 0
    """How many observations were stored."""
    skipped: int = 0
    """How many were not, because capture was off."""
    pending: int = 0
    """How many wait for the operator's approval."""
    dropped: int = 0
    """How many found the queue full, or the observer closed."""
    failed: int = 0
    """How many met an error."""
    late: int = 0
    """How many searches missed their deadline."""


@dataclass(frozen=True)
class Annotation:
    """The memories that one rule found for a message."""

    rule: str
    """The rule's name."""
    text: str
    """The memories, as a block for a prompt."""
    hits: list[Hit]
    """The same, as hits."""
