"""What the verbs for keyed items take and return."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeAlias

Namespace: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Item:
    """The value that a key holds, and the entry that it is stored as."""

    id: str
    """The id of the entry that holds the value."""
    namespace: Namespace
    """The labels of its namespace."""
    key: str
    """Its key within that."""
    value: dict[str, Any]
    """Its value."""
    put_at: datetime
    """When the value was stored."""
    score: float | None = None
    """How well it matches, if it was found by a query."""
