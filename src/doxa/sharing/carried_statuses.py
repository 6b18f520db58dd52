"""Carry a status over to another store when the memory that caused it stays behind."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from functools import partial

from doxa.core.enums import ANONYMOUS, RECALLED, Act, Kind, Relation, Role
from doxa.core.events import (
    Event,
    Link,
    MemoryAdded,
    MemoryForgotten,
    MemoryRevised,
    Stamp,
    new_id,
)
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.formats.doxa_export import Standing
from doxa.sharing.ledger_contents import LedgerContents
from doxa.text.claims import Span
from doxa.view.cascade import justifications
from doxa.view.graph import Edge
from doxa.view.view import View

# The links that can give the memory at their source, or at their target, each status.
# In this order, each is settled before those that may follow from it.
_CAUSES: dict[str, tuple[tuple[Relation, ...], tuple[Relation, ...]]] = {
    "active": ((Relation.DEPENDS_ON,), ()),
    "unsupported": ((Relation.DEPENDS_ON,), ()),
    "superseded": ((), (Relation.SUPERSEDES,)),
    "contested": ((Relation.CONTRADICTS, Relation.REVIVES), (Relation.CONTRADICTS,)),
    "doubted": ((Relation.DEPENDS_ON, Relation.REFINES), (Relation.FORMED_FROM,)),
    "outdated": ((), (Relation.OUTDATES,)),
}


def unexplained(view: View, going: Collection[int], goes: Callable[[Edge], bool]) -> list[Standing]:
    """For the memories whose status rests on a link that does not go."""
    relations = {each for pair in _CAUSES.values() for side in pair for each in side}
    cut = [edge for edge in view.links(view.position).all(*relations) if not goes(edge)]
    found = []
    for status, (outward, inward) in _CAUSES.items():
        rows = {edge.source for edge in cut if edge.relation in outward}
        rows |= {edge.target for edge in cut if edge.relation in inward}
        for row in sorted(row for row in rows if row in going):
            if _needs_telling(view, row, status, goes):
                last = max(view.history(row), default=view.index.memories.position[row])
                since = view.event(int(last)).structure.stamp.time
                claims = _cut_claims(view, row, goes) if status == "outdated" else ()
                found.append(Standing(id=view.id(row), status=status, since=since, claims=claims))  # type: ignore[arg-type]
    return found


def _cut_claims(view: View, row: int, goes: Callable[[Edge], bool]) -> tuple[Span, ...]:
    """The outdated claims whose correction stays behind."""
    return tuple(sorted({e.claim for e in view.beliefs.outdated(row) if e.claim and not goes(e)}))


def _needs_telling(view: View, row: int, status: str, goes: Callable[[Edge], bool]) -> bool:
    beliefs = view.beliefs
    if status == "outdated":
        return bool(_cut_claims(view, row, goes))
    if status == "superseded":
        return not any(map(goes, beliefs.graph.into(row, Relation.SUPERSEDES)))
    if status == "active":  # each justification that goes has lost a premise, yet it stands
        told = [
            e for e in beliefs.graph.out(row, Relation.DEPENDS_ON, Relation.OUTRIGHT) if goes(e)
        ]
        fallen = {e.since for e in told if e.target != row and beliefs.derived.fall(e.target)}
        lost = bool(told) and all(e.since in fallen and e.target != row for e in told)
        return lost and beliefs.state(row).grounded
    return _holds(view, row, status)


def _holds(view: View, row: int, status: str) -> bool:
    """Grounds and successors count even under a graver status, which may be lifted."""
    beliefs = view.beliefs
    if status == "active":
        return not all(justifications(beliefs.graph, row))
    if status == "superseded":
        return bool(beliefs.graph.into(row, Relation.SUPERSEDES))
    if status == "unsupported":
        return not (beliefs.state(row).grounded or beliefs.graph.out(row, Relation.REFUTED))
    return beliefs.state(row).status == status


def uphold(
    context: Context,
    standings: Sequence[Standing],
    holdings: LedgerContents,
    in_file: Collection[str],
) -> int:
    """Give each its status, unless this store has such links of its own. Returns how many."""
    beyond: dict[str, list[tuple[Relation, bool, datetime]]] = {each.id: [] for each in standings}
    for (source, relation, target, _), made in holdings.made.items():
        for end, other, outward in ((source, target, True), (target, source, False)):
            if end in beyond and (other not in in_file or relation is Relation.OBJECTED):
                beyond[end].append((relation, outward, max(made.values())))

    def is_known(told: Standing) -> bool:
        outward, inward = _CAUSES[told.status]
        return any(
            (relation is Relation.OBJECTED and told.status == "contested" and time >= told.since)
            or (
                relation in (outward if is_out else inward)
                and (told.status != "superseded" or time >= told.since)
            )
            for relation, is_out, time in beyond[told.id]
        )

    stamp = Stamp(ANONYMOUS, Role.OPERATOR, context.now(), None, context.batch_id)
    due = (each for each in standings if not is_known(each))
    return sum(bool(context.write(partial(_change, told, stamp)).positions) for told in due)


def _change(told: Standing, stamp: Stamp, view: View) -> Change:
    row = view.row(told.id)
    if row is None or _holds(view, row, told.status):
        return Change()
    if told.status in ("contested", "doubted") and view.beliefs.status(row) not in RECALLED:
        return Change()
    causes, tombstone = _cause(view, row, told, stamp), (view.position + 1,)
    return Change(
        [Event(e, erases=tombstone if isinstance(e, MemoryForgotten) else ()) for e in causes]
    )


def _cause(
    view: View, row: int, told: Standing, stamp: Stamp
) -> Iterator[MemoryAdded | MemoryRevised | MemoryForgotten]:
    """Where the status takes another memory, an empty tombstone comes first, in its place."""
    added, other = view.added(row), new_id()
    own, status = added.id, told.status
    if mark := {"active": Relation.OUTRIGHT, "contested": Relation.OBJECTED}.get(status):
        yield MemoryRevised(own, Act.LINK, stamp, (Link(own, mark, own),))
        return
    scope = added.space, added.classification, view.name(view.index.memories.project[row])
    yield MemoryAdded(other, Kind.FACT, *scope, 1.0, added.at, stamp)
    if status == "unsupported":
        yield MemoryRevised(other, Act.REFUTE, stamp, (Link(other, Relation.REFUTED, other),))
    yield MemoryForgotten(other, stamp)
    if status == "superseded":
        yield MemoryRevised(own, Act.LINK, stamp, (Link(other, Relation.SUPERSEDES, own),))
    elif status == "outdated":
        marks = tuple(Link(other, Relation.OUTDATES, own, claim=each) for each in told.claims)
        yield MemoryRevised(own, Act.LINK, stamp, marks)
    elif status == "doubted":
        yield MemoryRevised(own, Act.LINK, stamp, (Link(own, Relation.REFINES, other),))
    else:  # its justifications become one, which has a refuted premise
        old = view.beliefs.graph.out(row, Relation.DEPENDS_ON, Relation.OUTRIGHT)
        undone = tuple(Link(own, e.relation, view.id(e.target), e.reason, e.since) for e in old)
        premises = dict.fromkeys([*(link.target for link in undone if link.target != own), other])
        links = tuple(Link(own, Relation.DEPENDS_ON, each) for each in premises)
        yield MemoryRevised(own, Act.LINK, stamp, links, undone)
