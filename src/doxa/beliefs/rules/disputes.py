"""The open disputes. However many disagree on one matter, that is one dispute."""

from collections.abc import Iterator

import numpy as np

from doxa.beliefs.rules.compare import NEVER_SAME
from doxa.beliefs.rules.judge import Verdict, judge
from doxa.core.enums import Relation, Status
from doxa.core.events import Content
from doxa.core.records.memory import Dispute
from doxa.engine.rules.filters import Selection, visible, wanted
from doxa.text.claims import claims
from doxa.view import records
from doxa.view.beliefs import Beliefs
from doxa.view.graph import Edge
from doxa.view.index_entry import code
from doxa.view.view import View


def open_disputes(view: View, selection: Selection) -> list[list[Edge]]:
    """The links behind each, the latest first."""
    beliefs = visible(view, selection).beliefs
    rows = np.flatnonzero(
        wanted(view, selection) & (beliefs.table.status == code(Status.CONTESTED))
    )

    def compute() -> list[list[Edge]]:
        edges = {edge: None for row in rows.tolist() for edge in beliefs.derived.disputes(row)}
        groups: list[list[Edge]] = []
        group_of: dict[int, list[Edge]] = {}
        for edge in sorted(edges, key=lambda edge: -edge.since):
            rivalry = edge.relation is Relation.CONTRADICTS
            if rivalry and edge.source not in group_of:
                links: list[Edge] = []
                group_of |= dict.fromkeys(_same_matter(view, beliefs, edge.source), links)
            shared = rivalry and group_of.get(edge.source) is group_of.get(edge.target)
            group = group_of[edge.source] if shared else []
            groups += [] if group else [group]
            group.append(edge)
        return groups

    key = "disputes", view.position, view.sight, selection.believed_at, rows.tobytes()
    return view.index.cached(key, compute)


def dispute(view: View, beliefs: Beliefs, edges: list[Edge]) -> Dispute:
    at, latest = view.index.memories.at, edges[0]
    if latest.relation is Relation.CONTRADICTS:
        ends = {row for edge in edges for row in (edge.source, edge.target)}
        rows = sorted(ends, key=lambda row: (at[row], row), reverse=True)
        other = rows[-1]
    else:
        rows, other = [latest.source], latest.target
    reason = records.dispute(view, latest, other, beliefs)
    return Dispute(list(view.memories(rows, beliefs).values()), reason)


def distant_rivals(view: View, row: int) -> Iterator[int]:
    """Those in its dispute that say otherwise too, though the judge linked only the nearest."""
    for other in sorted(_same_matter(view, view.beliefs, row) - {row}):
        ruling = judge(_text(view, other), _text(view, row), None, NEVER_SAME)
        if view.sees(other) and ruling.suspicion.verdict in (Verdict.SURE, Verdict.UNSURE):
            yield other


def _same_matter(view: View, beliefs: Beliefs, row: int) -> set[int]:
    """Itself, its rivals and theirs, as far as each makes a single claim."""
    found, waiting = {row}, [row] if len(claims(_text(view, row))) == 1 else []
    while waiting:
        for edge, other in beliefs.derived.disputes(waiting.pop()).items():
            new = edge.relation is Relation.CONTRADICTS and other not in found
            if new and len(claims(_text(view, other))) == 1:
                found.add(other)
                waiting.append(other)
    return found


def _text(view: View, row: int) -> str:
    return (view.content(row) or Content("")).text
