"""What one write adds to a ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from doxa.core.enums import Classification
from doxa.core.events import Event
from doxa.ledger.ledger import Ledger
from doxa.ledger.team import Roster

if TYPE_CHECKING:  # a default needs Python 3.13, and only the type checker reads it
    import typing_extensions

    Result = typing_extensions.TypeVar("Result", default=None, covariant=True)
else:
    Result = TypeVar("Result")


@dataclass(frozen=True)
class Written(Generic[Result]):
    """What a write returns: its change's result, and the positions of the events it appended."""

    result: Result
    positions: range


@dataclass(frozen=True)
class Change(Generic[Result]):
    """The events to append, and packed vectors for some of them, by their index."""

    events: Sequence[Event] = ()
    vectors: Mapping[int, bytes] = field(default_factory=dict)
    late_vectors: Mapping[int, bytes] = field(default_factory=dict)
    """For memories that are in the ledger already, by position."""
    placed: bool = False
    """Its events name one another's positions, so none may be divided."""
    result: Result = None  # type: ignore[assignment]
    """Handed back to the caller once the events are committed."""

    def append_to(self, ledger: Ledger, roster: Roster, model: str) -> range:
        """Under the ledger's write lock. Returns the positions of the events."""
        positions = ledger.append(self.events, roster)
        by_tier = {Classification.PERSONAL: dict(self.late_vectors)}
        for which, packed in self.vectors.items():
            # Never the public key, under which anyone could forge a vector.
            tier = Classification.strictest([self.events[which].audience, Classification.COMMUNITY])
            by_tier.setdefault(tier, {})[positions[which]] = packed
        for tier, vectors in by_tier.items():
            ledger.add_vectors(model, vectors, ledger.current_key(tier, roster))
        return positions
