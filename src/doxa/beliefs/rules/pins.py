"""Pinned memories, which every wake shows."""

import numpy as np

from doxa.core.enums import RECALLED, Relation
from doxa.core.errors import InputError
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.graph import Edge
from doxa.view.view import View


def pinned_rows(view: View) -> list[int]:
    """A pin passes to whatever replaces its memory."""
    return list(_pins(view).values())


def pin(view: View, row: int, _voice: Authority) -> LinkChanges:
    plan, row = LinkChanges(view), view.beliefs.original(row)
    if (status := view.beliefs.status(row)) not in RECALLED:
        raise InputError(f"{view.id(row)} is {status}, and only a current memory can be pinned.")
    if row not in pinned_rows(view):
        plan.mark(row, Relation.PINNED)
    return plan


def unpin(view: View, row: int, voice: Authority) -> LinkChanges:
    row = view.beliefs.original(row)
    edges = [edge for edge, heir in _pins(view).items() if row in (heir, edge.source)]
    if not voice.operator and any(Authority.of_link(view, edge).operator for edge in edges):
        raise InputError(f"The operator pinned {view.id(row)}, and only the operator can unpin it.")
    return LinkChanges(view, undone=edges)


def _pins(view: View) -> dict[Edge, int]:
    edges = view.links(view.position).all(Relation.PINNED)
    heirs = view.beliefs.current(np.array([edge.source for edge in edges], int))
    return dict(zip(edges, heirs.tolist(), strict=True))
