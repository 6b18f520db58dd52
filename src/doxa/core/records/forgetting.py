"""What a forget reports."""

from dataclasses import dataclass
from typing import Literal

from doxa.core.enums import Space


@dataclass(frozen=True)
class Copy:
    """A place where a forgotten text lives on."""

    id: str
    """The id of what holds it. For a reason, the id of what the reason was given for."""
    place: Literal["memory", "turn", "trace", "note", "spark", "promoted", "reason", "request"]
    """What sort of thing holds it."""


@dataclass(frozen=True)
class Forgotten:
    """The receipt of a forget."""

    ids: list[str]
    """The memories that were erased, or in a dry run would be."""
    spaces: dict[Space, int]
    """How many of those lay in each space."""
    reasons: list[Copy]
    """The reasons and requests that went too, beyond those that belong to these memories."""
    copies: list[Copy]
    """Where their words live on. `copies=True` erases those too."""
    doubted: list[str]
    """The memories that rested on them."""
    scrub_pending: bool
    """Whether another reader delays wiping the database's log. A later call finishes that."""
    dry_run: bool
    """Whether this is only a preview, and nothing was changed."""
    refusal: str | None = None
    """In a dry run: why it would be refused, or would wait."""
