"""Beliefs as they stood at another time."""

from collections import defaultdict
from datetime import datetime

import numpy as np

from doxa.core.enums import Relation
from doxa.engine.rules.expiry import lapsed_in
from doxa.view.beliefs import Beliefs
from doxa.view.graph import Edge
from doxa.view.table import Array
from doxa.view.view import View


def beliefs_at(view: View, true_at: datetime | None, believed_at: datetime | None) -> Beliefs:
    """`believed_at` goes back in the ledger. `true_at` goes back in the world, as then known."""
    if (then := true_at or believed_at) is None:
        return view.beliefs
    position = view.position if believed_at is None else view.position_at(believed_at)
    known = view.index.memories.position <= position
    edges, columns = view.links(position).all(), view.index.memories
    if true_at is None:
        beliefs = Beliefs.supposing(edges, known)
    else:
        ends, time = columns.expires, true_at.timestamp()
        edges = [e for e in edges if e.relation is not Relation.EXPIRED or ends[e.source] <= time]
        beliefs = _true_at(edges, known, columns.at, time)
    beliefs = beliefs.with_expired(lapsed_in(view, beliefs, then.timestamp()))
    beliefs.projects = view.projects_at(min(position, view.position_at(then)))
    return beliefs


def _true_at(edges: list[Edge], known: Array, at: Array, time: float) -> Beliefs:
    """A memory held from when it was first said to be true, until its successor's turn came."""
    said: dict[int, list[float]] = defaultdict(list)
    for edge in edges:
        if edge.relation is Relation.REINFORCES:
            said[edge.target].append(float(at[edge.source]))

    def last(row: int, until: float) -> float:
        return max((t for t in (float(at[row]), *said.get(row, ())) if t <= until), default=-np.inf)

    begun = known & (at <= time)
    begun[[row for row in said if last(row, time) > -np.inf]] = True
    held = []
    for edge in edges:
        source, target = edge.source, edge.target
        if edge.relation is Relation.SUPERSEDES:
            # A, then B, then A again: in between, B held.
            interlude = last(source, time) < last(target, time) <= last(source, np.inf)
            edge = edge._replace(source=target, target=source) if interlude else edge
        held.append(edge)
    # A conclusion is as false as its premise, even one that was stated after it.
    premises = [edge.target for edge in edges if edge.relation is Relation.DEPENDS_ON]
    present = begun.copy()
    present[premises] = True
    early = [e for e in held if e.relation in _STANDING or (begun[e.source] and begun[e.target])]
    beliefs = Beliefs.supposing(early, present)
    beliefs.known = begun
    return beliefs


_STANDING = Relation.DEPENDS_ON, Relation.OUTRIGHT, Relation.REFUTED, Relation.FORGOTTEN
