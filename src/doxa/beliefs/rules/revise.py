"""What it means to refute, restore, confirm and settle."""

import numpy as np

from doxa.beliefs.rules.candidate import keys_of
from doxa.beliefs.rules.disputes import distant_rivals
from doxa.core.enums import RECALLED, Kind, Reason, Relation, Role, Status
from doxa.core.errors import InputError
from doxa.engine.rules import expiry
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import CONFLICTS, LinkChanges, check_sight, same_scope
from doxa.view.cascade import justifications
from doxa.view.graph import Edge, touching
from doxa.view.index_entry import label
from doxa.view.view import View

_GONE = Status.SUPERSEDED, Status.FORGOTTEN
_OPERATOR_DECIDED = (
    "The operator corrected it, so both are contested until the operator settles it."
)


def refute(view: View, row: int, voice: Authority) -> LinkChanges:
    plan, row = LinkChanges(view), view.beliefs.original(row)
    graph = view.beliefs.graph
    objections = graph.out(row, Relation.OBJECTED)
    if refutations := graph.out(row, Relation.REFUTED):
        if voice.operator and not Authority.of_link(view, refutations[-1]).operator:
            plan.mark(row, Relation.REFUTED)  # so that no agent can restore it
        plan.notices.append(f"{view.id(row)} was refuted already.")
    elif _may_overrule(voice, Authority.of(view, row)):
        plan.mark(row, Relation.REFUTED)
        plan.undone += objections
        plan.notices += [
            f"It had replaced {view.id(edge.target)}. If that is still true, restore it."
            for edge in graph.out(row, Relation.SUPERSEDES)[-3:]
        ]
    else:
        plan.undone += [edge for edge in objections if Authority.of_link(view, edge) == voice]
        plan.mark(row, Relation.OBJECTED)
        plan.notices.append(_only_disputed(view, row))
    return plan


def restore(view: View, row: int, voice: Authority) -> LinkChanges:
    """Undo the one thing that keeps a memory from standing on its own."""
    plan, beliefs = LinkChanges(view), view.beliefs
    status = beliefs.status(row)
    if beliefs.original(row) != row:
        _split(plan, row)
    elif status is Status.REFUTED:
        _lift(plan, beliefs.graph.out(row, Relation.REFUTED), voice)
    elif status is Status.SUPERSEDED:
        _reinstate(plan, row, voice)
    elif status is Status.EXPIRED:
        if not expiry.may_revive(view, row, voice):
            raise InputError(
                "Only the operator can restore an axiom, or the operator's own memory, once it has "
                "expired. Learn it again instead."
            )
        expiry.keep(plan, row)
    elif status is Status.UNSUPPORTED:
        memory = view.memory(row)
        raise InputError(
            f"{memory.id} was not refuted itself. {memory.reason} "
            f"Restore what was refuted, or confirm {memory.id} to let it stand without that."
        )
    else:
        _answer_objections(plan, row, voice)
        _clear_marks(plan, row, voice)
    return plan


def confirm(view: View, row: int, voice: Authority) -> LinkChanges:
    """It still holds, whatever became of its premises, whoever objected and whatever is marked."""
    plan, row = LinkChanges(view), view.beliefs.original(row)
    _check_standing(view, row, "confirmed", {*RECALLED, Status.UNSUPPORTED})
    if view.beliefs.derived.doubts(row):
        justify_again(plan, row)
    expiry.graduate(plan, row)
    _answer_objections(plan, row, voice)
    _clear_marks(plan, row, voice)
    return plan


def settle(view: View, row: int, rival: int | None, voice: Authority) -> LinkChanges:
    """A memory wins over one rival, or over all that it has."""
    plan, beliefs = LinkChanges(view), view.beliefs
    row = beliefs.original(row)
    _check_standing(view, row, "made current", {*RECALLED, Status.SUPERSEDED})
    line = _heirs(view, row)
    rivals = [*beliefs.rivals(row), *line[-1:]] if rival is None else [beliefs.original(rival)]
    if rival is None:
        rivals += distant_rivals(view, row)
        _answer_objections(plan, row, voice)
    if line and not set(line) & set(rivals):
        raise InputError(
            f"{view.id(row)} is superseded, so it can replace nothing. Restore it first."
        )
    plan.undone += beliefs.graph.into(row, Relation.SUPERSEDES)
    for loser in dict.fromkeys(line[-1] if each in line else each for each in rivals):
        _overrule(plan, row, loser, voice)
    if any(edge[:2] == (row, Relation.SUPERSEDES) for edge in plan.made):
        expiry.graduate(plan, row)  # or it would expire, and leave no answer
    return plan


def follow(view: View, winner: int, loser: int, voice: Authority) -> LinkChanges:
    """A file says that one replaced the other. The successor may have been replaced since."""
    plan = LinkChanges(view)
    if loser not in _heirs(view, winner) and view.beliefs.status(loser) not in _GONE:
        _overrule(plan, winner, loser, voice)
    return plan


def keep_both(view: View, row: int, rival: int | None, voice: Authority) -> LinkChanges:
    """Two memories are distinct and both true, whatever the judge made of them."""
    plan, beliefs = LinkChanges(view), view.beliefs
    for reinforcement, other in ((row, rival), (rival, row)):
        if (
            reinforcement is not None
            and beliefs.original(reinforcement) != reinforcement
            and other in (None, beliefs.original(reinforcement))
        ):
            _split(plan, reinforcement)
            return plan
    row = beliefs.original(row)
    linked = touching(beliefs.graph, row, *CONFLICTS).values()
    if rival is None and not linked and beliefs.state(row).support:
        _split(plan, beliefs.wordings(row)[-1])  # the merge is all that there is to overrule
    for other in dict.fromkeys(linked) if rival is None else [beliefs.original(rival)]:
        _check_pair(view, row, other)
        if view.beliefs.status(other) is not Status.FORGOTTEN:
            _reconcile(plan, row, other, voice)
        for one, two in ((row, other), (other, row)):  # a mark names its correction's successor
            marks = (e for e in beliefs.outdated(one) if e.source != two == beliefs.correction(e))
            for source in {edge.source for edge in marks}:
                _reconcile(plan, one, source, voice)
    return plan


def justify_again(plan: LinkChanges, row: int) -> None:
    """Give it its latest justification anew, with each fallen premise's successor in its place."""
    beliefs = plan.view.beliefs

    def renewed(rows: list[int]) -> list[int]:
        current = beliefs.current(np.array(rows, int)).tolist()
        return [each for each in current if each != row and not beliefs.derived.fall(each)]

    latest = justifications(beliefs.graph, row)
    if beliefs.derived.shaken(row):
        for premise in (premises := renewed(latest[-1])):
            plan.link(row, Relation.DEPENDS_ON, premise)
        if not premises:
            plan.mark(row, Relation.OUTRIGHT)
    for edge in beliefs.graph.out(row, Relation.REFINES):
        if beliefs.derived.fall(edge.target):
            plan.undone.append(edge)
            for successor in renewed([edge.target]):
                plan.link(row, Relation.REFINES, successor)


def _may_overrule(voice: Authority, other: Authority) -> bool:
    return voice.outranks(other, tells_of_change=True)


def _only_disputed(view: View, row: int) -> str:
    return f"{view.id(row)} is the operator's, so it is contested until the operator settles it."


def _check_standing(view: View, row: int, done: str, allowed: set[Status]) -> None:
    if view.beliefs.status(row) not in allowed:
        memory = view.memory(row)
        raise InputError(f"{memory.id} is {memory.status}, so it cannot be {done}. {memory.reason}")


def _check_pair(view: View, one: int, other: int) -> None:
    if one == other:
        raise InputError(f"Both ids stand for {view.id(one)}. Name two different memories.")


def _heirs(view: View, row: int) -> list[int]:
    line: dict[int, None] = {}
    while (row := view.beliefs.state(row).heir) >= 0 and row not in line:
        line[row] = None
    return list(line)


def _lift(plan: LinkChanges, marks: list[Edge], voice: Authority) -> None:
    for edge in marks:
        if not _may_overrule(voice, Authority.of_link(plan.view, edge)):
            raise InputError(
                f"The operator refuted {plan.view.id(edge.source)}, and only the operator can "
                "restore it. Learn the statement again to dispute that."
            )
    plan.undone += marks


def _clear_marks(plan: LinkChanges, row: int, voice: Authority) -> None:
    """Its claims stand beside what seemed to outdate them, and are not marked for that again."""
    for source in dict.fromkeys(edge.source for edge in plan.view.beliefs.outdated(row)):
        _reconcile(plan, row, source, voice)


def _answer_objections(plan: LinkChanges, row: int, voice: Authority) -> None:
    """An objection goes if the operator, or whoever made it, takes it back."""
    view, graph = plan.view, plan.view.beliefs.graph
    for edge in graph.out(row, Relation.OBJECTED, Relation.REVIVES):
        declared = (
            [edge]
            if edge.relation is Relation.OBJECTED
            else graph.out(edge.target, Relation.REFUTED)
        )
        if all(voice.outranks(Authority.of_link(view, e), tells_of_change=False) for e in declared):
            plan.undone.append(edge)
        else:
            plan.notices.append("Only the operator, or whoever objected, can lift the objection.")


def _reinstate(plan: LinkChanges, row: int, voice: Authority) -> None:
    """Its successor stays, unless the two share a key, which holds one value."""
    view, beliefs = plan.view, plan.view.beliefs
    current, successors = _heirs(view, row)[-1], beliefs.graph.into(row, Relation.SUPERSEDES)
    live = beliefs.status(current) in RECALLED
    if live and _share_key(view, row, current):
        plan.undone += successors
        _overrule(plan, row, current, voice)
        return
    for edge in successors:
        if _share_key(view, row, edge.source):  # the successor has fallen
            _relink(plan, row, edge.source, Relation.CONTRADICTS, Reason.KEY)
        else:
            _reconcile(plan, row, edge.source, voice)
    if live and current not in (edge.source for edge in successors):
        plan.link(row, Relation.CONTRADICTS, current, successors[-1].reason)
    elif live and not plan.notices:
        plan.notices.append(f"{view.id(current)} stays too. If that one is wrong, refute it.")


def _share_key(view: View, one: int, other: int) -> bool:
    return bool(keys_of(view, one) & keys_of(view, other))


def mind_keys(plan: LinkChanges) -> None:
    """Whatever a plan brings back from history disputes the value that its key now has."""
    view, beliefs = plan.view, plan.view.beliefs
    freed = {e.target for e in plan.undone if e.relation is Relation.SUPERSEDES}
    freed |= {e.source for e in plan.undone if e.relation is Relation.REINFORCES}
    gone = {edge.target for edge in plan.made if edge.relation is Relation.SUPERSEDES}
    for row in sorted(freed - gone):
        held = view.index.holders([label("key", key) for key in keys_of(view, row)])
        current = {int(each) for rows in held for each in beliefs.current(rows)} | freed
        for other in sorted(current - gone - {row}):
            if _one_scope(view, row, other) and (
                other not in freed or _share_key(view, row, other)
            ):
                plan.made = [e for e in plan.made if {e.source, e.target} != {row, other}]
                _relink(plan, row, other, Relation.CONTRADICTS, Reason.KEY)


def _reconcile(plan: LinkChanges, one: int, other: int, voice: Authority) -> None:
    """An agent may clear the judge's doubts. What the operator decided, it can only dispute."""
    view, edges = plan.view, plan.between(one, other, *CONFLICTS)
    if _share_key(view, one, other) and _one_scope(view, one, other):
        raise InputError("These two have the same key, which holds one value. Choose between them.")
    if _against_operator(view, edges, voice):
        _relink(plan, one, other, Relation.CONTRADICTS, Reason.APPEAL)
        plan.notices.append(_OPERATOR_DECIDED)
    elif any(e.relation is Relation.CONTRADICTS for e in edges) and not all(
        _may_overrule(voice, Authority.of(view, each)) for each in (one, other)
    ):
        plan.notices.append("Only the operator can close a dispute over the operator's memory.")
    else:
        _relink(plan, one, other, Relation.COMPATIBLE)


def _overrule(plan: LinkChanges, winner: int, loser: int, voice: Authority) -> None:
    view = plan.view
    _check_pair(view, winner, loser)
    if view.beliefs.status(loser) is not Status.FORGOTTEN:
        check_sight(view, view.index.memories.project[winner], view.added(winner).space, loser)
    if not _one_scope(view, winner, loser):
        _relink(plan, winner, loser, Relation.SHADOWS)
        plan.notices.append(f"{view.id(loser)} is overridden here, and still holds elsewhere.")
    elif _against_operator(view, [*plan.undone, *plan.between(winner, loser, *CONFLICTS)], voice):
        _relink(plan, winner, loser, Relation.CONTRADICTS, Reason.APPEAL)
        plan.notices.append(_OPERATOR_DECIDED)
    elif _may_overrule(voice, Authority.of(view, loser)):
        _relink(plan, winner, loser, Relation.SUPERSEDES)
    else:
        _relink(plan, winner, loser, Relation.CONTRADICTS)
        plan.notices.append(_only_disputed(view, loser))


def _against_operator(view: View, edges: list[Edge], voice: Authority) -> bool:
    """Whether an agent would be undoing one of the operator's corrections."""
    return not voice.operator and any(
        edge.reason is Reason.APPEAL
        or (edge.relation is Relation.SUPERSEDES and Authority.of_link(view, edge).operator)
        or (edge.relation is Relation.OUTDATES and Authority.of(view, edge.source).operator)
        for edge in edges
    )


def _one_scope(view: View, one: int, other: int) -> bool:
    return same_scope(view, view.index.memories.project[one], view.added(one).space, other)


def _relink(
    plan: LinkChanges, source: int, target: int, relation: Relation, reason: Reason = Reason.STATED
) -> None:
    """Make this the only way in which the two stand to each other."""
    edges = plan.between(source, target, *CONFLICTS, Relation.COMPATIBLE)
    mutual = relation in (Relation.CONTRADICTS, Relation.COMPATIBLE)
    kept = [e for e in edges if e.relation is relation and (mutual or e.source == source)]
    plan.undone += [edge for edge in edges if edge not in kept]
    if not kept:
        plan.link(source, relation, target, reason)


def _split(plan: LinkChanges, reinforcement: int) -> None:
    """A reinforcement becomes a memory of its own, and takes back the links that it brought."""
    view, graph = plan.view, plan.view.beliefs.graph
    original, position = (
        view.beliefs.original(reinforcement),
        view.index.memories.position[reinforcement],
    )
    plan.undone += graph.out(reinforcement, Relation.REINFORCES)
    for edge in graph.out(original):
        if edge.since == position:
            plan.undone.append(edge)
            if edge.target != original:
                plan.link(reinforcement, edge.relation, edge.target, edge.reason, edge.claim)
    plan.link(reinforcement, Relation.COMPATIBLE, original)
    plan.mark(reinforcement, Relation.UNJUDGED)
    added = view.added(reinforcement)
    if added.kind is Kind.AXIOM and (added.captured or added.stamp.role is not Role.OPERATOR):
        plan.mark(reinforcement, Relation.PROPOSED)
    # It has shared its original's fate so far, and splitting it off is no way round that.
    if graph.out(original, Relation.REFUTED):
        plan.link(reinforcement, Relation.REVIVES, original)
    for edge in graph.into(original, Relation.SUPERSEDES)[-1:]:
        plan.link(edge.source, Relation.SUPERSEDES, reinforcement, edge.reason)
