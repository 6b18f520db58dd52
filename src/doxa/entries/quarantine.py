"""`Doxa.quarantine`: what came from outside with no classification."""

import numpy as np

from doxa.core.enums import Act, Relation, Status
from doxa.core.errors import InputError
from doxa.core.events import Event, MemoryRevised
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.memory import Memory, Page
from doxa.engine import get_and_list
from doxa.engine.change import Change
from doxa.engine.guards import Verbs, operator_only
from doxa.engine.rules.link_changes import LinkChanges
from doxa.forget.forget import forget
from doxa.view.index_entry import code
from doxa.view.view import View


class Quarantine(Verbs):
    """`Doxa.quarantine`: what came from outside with no classification."""

    @operator_only
    def waiting(self, limit: int = 50, offset: int = 0) -> Page:
        """List what is in quarantine, oldest first."""
        page = get_and_list.page(limit, offset)

        def look(view: View) -> Page:
            held = view.in_sight & (view.index.memories.status == code(Status.QUARANTINED))
            rows = np.flatnonzero(held)
            return Page(list(view.memories(rows[page]).values()), len(rows))

        return self._context.read(look)

    @operator_only
    def accept(self, memory_id: str) -> Memory:
        """Let a memory in, as a personal one. To share it, promote it."""

        def decide(view: View) -> Change:
            row = _held(view, memory_id)
            plan = LinkChanges(view, undone=view.beliefs.graph.out(row, Relation.QUARANTINED))
            stamp = self._context.stamp_in(None)
            return Change([Event(MemoryRevised(view.id(row), Act.ACCEPT, stamp, *plan.links()))])

        self._context.write(decide)
        return get_and_list.get(self._context, memory_id)

    @operator_only
    def reject(self, memory_id: str, reason: str | None = None) -> Forgotten:
        """Erase a quarantined memory."""
        self._context.read(lambda view: _held(view, memory_id))
        return forget(self._context, memory_id, {"reason": reason})


def _held(view: View, memory_id: str) -> int:
    row = get_and_list.find(view, memory_id)
    if view.beliefs.status(row) is not Status.QUARANTINED:
        raise InputError(f"{view.id(row)} is {view.beliefs.status(row)}, and not in quarantine.")
    return row
