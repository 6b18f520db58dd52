"""Which memories must go before the judge, because they were learned apart.

Each event carries the highest clock that its machine had heard from others. So an event of this
machine with a higher clock was unknown there. Of any two that were written apart, that is at least
the later one, on its own machine. It is enough to judge either side, so the smaller is chosen.
A machine that has heard more before it sends has done that work, and its file says so.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from doxa.core.enums import RECALLED, UNLISTED, Act, Kind, Relation
from doxa.core.events import MemoryAdded, MemoryMoved, MemoryRevised, Structure
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.index_entry import code
from doxa.view.order import Place
from doxa.view.view import View

_RETURNS = Relation.SUPERSEDES, Relation.REFUTED, Relation.EXPIRED, Relation.REINFORCES


def learned_apart(view: View, arrived: Sequence[Place]) -> list[int]:
    """The rows to judge, now that these events have arrived."""
    if not next(view.order.written_here(0), None):
        return []
    theirs, heard = set[int](), list[int]()
    for place in arrived:
        done = view.event(place.position).structure
        if (rows := set(_asserted(view, done))) and done.stamp.received:
            theirs |= rows
            heard.append(done.stamp.received.heard)
    if not theirs:
        return []
    unheard = (e for e in view.order.written_here(min(heard)) if e.position < arrived[-1].position)
    ours = {row for e in unheard for row in _asserted(view, view.event(e.position).structure)}
    kinds = view.index.memories.kind
    turns = {row for row in ours | theirs if kinds[row] == code(Kind.TURN)}
    fewer = min(ours - turns, theirs - turns, key=len)
    here, there = ours & turns, theirs & turns
    return sorted(fewer | _said_later(view, here, there) | _said_later(view, there, here))


def _said_later(view: View, turns: set[int], others: set[int]) -> set[int]:
    """A turn is compared only with its speaker's earlier ones, so both sides may need judging."""
    columns, first = view.index.memories, dict[int, float]()
    for row in others:
        first[columns.speaker[row]] = min(columns.at[row], first.get(columns.speaker[row], inf))
    return {row for row in turns if columns.at[row] >= first.get(columns.speaker[row], inf)}


def send_to_judge(view: View, rows: Iterable[int]) -> LinkChanges:
    """The marks by which any audit, on any machine, finds them."""
    plan, graph = LinkChanges(view), view.beliefs.graph
    for row in rows:
        if view.added(row).kind is Kind.TURN:
            plan.undone += graph.out(row, Relation.JUDGED)
        elif not graph.out(row, Relation.UNJUDGED):
            plan.mark(row, Relation.UNJUDGED)
    return plan


def marked_for_judge(view: View, rows: Iterable[int]) -> list[int]:
    """Those of these that reconciling has marked, here or on another machine."""
    marks = (edge for row in rows for edge in view.beliefs.graph.out(row, Relation.UNJUDGED))
    acts = ((edge.source, getattr(view.event(edge.since).structure, "act", None)) for edge in marks)
    return [row for row, act in acts if act is Act.SYNC and view.beliefs.status(row) in RECALLED]


def _asserted(view: View, done: Structure) -> Iterator[int]:
    """The current memories that an event states, moves or brings back."""
    ids: list[str] = [done.id] if isinstance(done, MemoryAdded | MemoryMoved) else []
    if isinstance(done, MemoryRevised) and done.act is not Act.AUDIT:
        ids = [link.target for link in done.undone if link.relation in _RETURNS]
    for stated in map(view.row, ids):
        row = view.beliefs.original(stated or 0)
        added = view.added(row)
        unjudged = added.kind in UNLISTED | {Kind.ENTRY} or (
            added.kind is Kind.TURN and added.captured
        )
        if not unjudged and view.beliefs.status(row) in RECALLED:
            yield row
