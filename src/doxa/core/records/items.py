"""What the verbs for keyed items take and return."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeAlias

Namespace: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Item:
    """The value that a key holds, and the entry that it is stored as."""

    id: str
    namespace: Namespace
    key: str
    value: dict[str, Any]
    put_at: datetime
    score: float | None = None
