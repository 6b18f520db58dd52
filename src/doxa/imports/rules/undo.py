"""What it takes to undo an import."""

import numpy as np

from doxa.core.enums import Relation
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.view import View


def brought_by(view: View, batch: str) -> list[int]:
    """The rows that an import added, and that are not forgotten."""
    columns = view.index.memories
    own = np.isin(columns.position, list(view.sessions.positions(batch)))
    return np.flatnonzero(own & (columns.passages > 0)).tolist()


def undo(view: View, batch: str) -> tuple[LinkChanges, list[int], list[int]]:
    """The links to put back, the rows to erase, and those kept since others have said them."""
    beliefs, positions = view.beliefs, view.sessions.positions(batch)
    own, plan = set(brought_by(view, batch)), LinkChanges(view)
    kept = {
        row
        for row in own
        if any(
            each not in own and not view.index.memories.captured[each]
            for each in beliefs.wordings(row)
        )
    }
    going = own - kept
    span = range(min(positions, default=view.position), view.position + 1)
    for edge, position in view.links(view.position).changed_in(span):
        if position not in positions or edge.source in kept:
            continue
        if edge.since != position:  # the import ended it
            if going.isdisjoint((edge.source, edge.target)):
                plan.link(edge.source, edge.relation, edge.target, edge.reason, edge.claim)
        elif edge.relation in (Relation.SUPERSEDES, Relation.OUTDATES):
            # If something later has replaced the successor, the old fact is no more true for that.
            last = int(beliefs.current(np.array([edge.source]))[0])
            plan.undone += (
                [edge]
                if edge.target not in going and (last in going or edge.source not in going)
                else []
            )
        elif edge.source not in going:
            plan.undone.append(edge)
    return plan, sorted(going), sorted(kept)
