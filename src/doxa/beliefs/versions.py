"""Whether memories still stand as a caller saw them."""

import hashlib
from collections.abc import Sequence

from doxa.core.enums import Relation, Status
from doxa.core.errors import ChangedError
from doxa.engine.rules.link_changes import CONFLICTS
from doxa.view.graph import touching
from doxa.view.view import View

_DECIDING = *CONFLICTS, Relation.COMPATIBLE, Relation.OBJECTED, Relation.REVIVES, Relation.REFUTED


def version(view: View, rows: Sequence[int]) -> str:
    """Return a token that changes with these memories' statuses, projects, doubts or conflicts.

    Their order does not matter, and a repeat stands for its original. Being repeated, backed or
    built on changes nothing, or busy agents would outdate every page.
    """
    beliefs, states = view.beliefs, []
    for row in sorted(map(beliefs.original, rows)):
        memory = view.memory(row)
        links = sorted(
            f"{edge.source} {edge.relation} {edge.target} {edge.since}"
            for edge, other in touching(beliefs.graph, row, *_DECIDING).items()
            if view.sees(other)
        )
        doubts = [view.mention(each) for each in beliefs.derived.doubts(row)]
        standing = memory.status, memory.project, memory.successor, memory.rivals
        states.append((memory.id, standing, doubts, links))
    return hashlib.blake2b(repr(states).encode(), digest_size=12).hexdigest()


def check_unchanged(view: View, rows: Sequence[int], seen: str | None) -> None:
    """Raise `ChangedError` unless `seen` is None, or is still the version of these memories."""
    if seen is None or seen == version(view, rows):
        return
    beliefs = view.beliefs
    first, *others = map(beliefs.original, rows)
    disputed = beliefs.status(first) is Status.CONTESTED and set(others) <= {*beliefs.rivals(first)}
    cause = "This was already settled" if others and not disputed else "This has changed meanwhile"
    states = " and ".join(f"{view.id(row)} is {beliefs.status(row)}" for row in rows)
    raise ChangedError(f"{cause}: {states}. Nothing was changed.")
