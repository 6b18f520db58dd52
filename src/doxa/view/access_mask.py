"""The access mask: which of a persona's memories one caller may see."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from doxa.core.enums import Kind, Space, Status
from doxa.view.columns import MemoryColumns
from doxa.view.graph import Edge
from doxa.view.index_entry import among, code
from doxa.view.table import Array


class AccessMask(NamedTuple):
    spaces: frozenset[Space] = frozenset(Space)
    projects: frozenset[str] | None = None
    """Global memory is in sight of every project."""
    agent: str | None = None
    """Of what is in quarantine, an agent sees only its own."""
    blind: bool = False
    """The agent may not read, so it sees only what it wrote."""
    retained_since: tuple[tuple[Space, float], ...] = ()
    lapsed: tuple[int, ...] = ()
    """Rows that are seen as expired, though the ledger does not say so yet."""
    withheld: tuple[Edge, ...] = ()
    """Corrections that were learned on a branch that the caller's checkout has not merged."""

    def mask(self, columns: MemoryColumns, number: Callable[[str | None], int]) -> Array:
        seen = among(columns.space, self.spaces)
        if self.projects is not None:
            seen &= np.isin(columns.project, [number(name) for name in (None, *self.projects)])
        if self.agent is not None:
            own = columns.author == number(self.agent)
            seen &= own if self.blind else own | (columns.status != code(Status.QUARANTINED))
        return np.asarray(seen & ~overdue(columns, self.retained_since))


EVERYTHING = AccessMask()


def overdue(columns: MemoryColumns, retained_since: tuple[tuple[Space, float], ...]) -> Array:
    """What is older than its space keeps. Saying it again renews it. The constitution stays."""
    found = np.zeros(len(columns), bool)
    if not retained_since:
        return found
    said, reinforcements = columns.recorded.copy(), np.flatnonzero(columns.reinforcement)
    np.maximum.at(said, columns.heir[reinforcements], said[reinforcements])
    for space, since in retained_since:
        found |= (columns.space == code(space)) & (said < since)
    lasting = among(columns.kind, (Kind.AXIOM, Kind.CONSTITUTION))
    return np.asarray(found & ~(lasting & ~columns.staged) & (columns.passages > 0))
