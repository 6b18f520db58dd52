"""The verb `undo`: take back one revision, link for link."""

from doxa.core import checks
from doxa.core.enums import Act, Relation
from doxa.core.errors import ChangedError, InputError
from doxa.core.events import Event, MemoryRevised
from doxa.core.records.memory import Revision
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.rules.link_changes import LinkChanges, check_sight
from doxa.view.graph import Edge, touching
from doxa.view.view import View

_DECISIONS = Act.REFUTE, Act.RESTORE, Act.CONFIRM, Act.SETTLE


def can_undo(view: View, position: int) -> bool:
    """Whether the event is a decision. Splitting off a repeat cannot be taken back."""
    return any(
        isinstance(done := event.structure, MemoryRevised)
        and done.act in _DECISIONS
        and not any(link.relation is Relation.REINFORCES for link in done.undone)
        for _, event in view.events(position - 1, min(position, view.position))
    )


def undo(context: Context, revision: int) -> Revision:
    position = checks.count(revision, "revision", most=2**62)

    def decide(view: View) -> Change[int]:
        done = view.event(position).structure if can_undo(view, position) else None
        if not isinstance(done, MemoryRevised):
            raise InputError(f"{position} names no revision. Give the `undo` of a verb's result.")
        plan = _reversed(view, done, position)
        event = MemoryRevised(done.id, Act.UNDO, context.stamp(), *plan.links())
        return Change([Event(event)], result=find(view, done.id))

    def report(view: View) -> Revision:
        row = written.result
        others = view.memories(each for each in view.changed_in(written.positions) if each != row)
        return Revision(view.id(row), view.beliefs.status(row), list(others.values()), False, [])

    written = context.write(decide)
    return context.read(report)


def _reversed(view: View, done: MemoryRevised, position: int) -> LinkChanges:
    """Undo the links that it made, and make those that it undid, if none has changed since."""
    ends = {end for link in (*done.links, *done.undone) for end in (link.source, link.target)}
    rows = sorted(find(view, each) for each in ends)

    def edges_at(at: int) -> dict[Edge, int]:
        return {e: other for row in rows for e, other in touching(view.links(at), row).items()}

    before, after = edges_at(position - 1), edges_at(position)
    if after.keys() != edges_at(view.position).keys():
        raise ChangedError("Its memories have changed since, so this can no longer be undone.")
    plan = LinkChanges(view, undone=[edge for edge in after if edge not in before])
    for source, relation, target, reason, _, claim in (e for e in before if e not in after):
        check_sight(view, view.index.memories.project[source], view.added(source).space, target)
        plan.link(source, relation, target, reason, claim)
    return plan
