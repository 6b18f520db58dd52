"""The verbs that change what is believed."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from msgspec import structs

from doxa.beliefs.rules import pins, revise
from doxa.beliefs.undo import can_undo
from doxa.beliefs.versions import check_unchanged
from doxa.core import checks
from doxa.core.enums import Act, Relation, Role, Status
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryRevised
from doxa.core.records.memory import Revision
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.expiry import lapsed_in
from doxa.engine.rules.link_changes import LinkChanges
from doxa.engine.rules.space_policy import copies_left_standing
from doxa.view.view import View

Planner: TypeAlias = Callable[[View, int, Authority], LinkChanges]


def refute(
    context: Context, memory_id: str, reason: str | None, dry_run: bool, seen: str | None = None
) -> Revision:
    note = checks.optional(reason, "reason", checks.MAX_QUERY)
    return _revise(context, Act.REFUTE, memory_id, revise.refute, dry_run, seen, note=note)


def restore(context: Context, memory_id: str, dry_run: bool, seen: str | None = None) -> Revision:
    return _revise(context, Act.RESTORE, memory_id, revise.restore, dry_run, seen)


def confirm(context: Context, memory_id: str, dry_run: bool, seen: str | None = None) -> Revision:
    return _revise(context, Act.CONFIRM, memory_id, _confirm_here, dry_run, seen)


def pin(context: Context, memory_id: str) -> Revision:
    return _revise(context, Act.PIN, memory_id, pins.pin, False, None)


def unpin(context: Context, memory_id: str) -> Revision:
    return _revise(context, Act.UNPIN, memory_id, pins.unpin, False, None)


def settle(
    context: Context,
    memory_id: str,
    rival: str | None,
    both: bool,
    dry_run: bool,
    seen: str | None = None,
) -> Revision:
    def plan(view: View, row: int, voice: Authority) -> LinkChanges:
        decide = revise.keep_both if both else revise.settle
        return decide(
            view, row, None if rival is None else find(view, rival, context.caller), voice
        )

    return _revise(context, Act.SETTLE, memory_id, plan, dry_run, seen, rival=rival)


def supersede(context: Context, memory_id: str, by: str, dry_run: bool) -> Revision:
    def plan(view: View, row: int, voice: Authority) -> LinkChanges:
        return revise.settle(view, find(view, by, context.caller), row, voice)

    return _revise(context, Act.SETTLE, memory_id, plan, dry_run, None)


def _confirm_here(view: View, row: int, voice: Authority) -> LinkChanges:
    """It also holds in the caller's checkout, whatever its code or its branch."""
    plan, here, row = revise.confirm(view, row, voice), view.checkout, view.beliefs.original(row)
    if here and (here.lost_anchors(view, [row]) or here.is_unmerged(view, row)):
        plan.mark(row, Relation.ANCHORED)
    return plan


def _new_place(context: Context, view: View, plan: LinkChanges) -> Content | None:
    for edge in plan.made:
        if edge.relation is Relation.ANCHORED and context.checkout:
            said = Content((view.content(edge.source) or Content("")).text)
            return structs.replace(context.checkout.placed(said), text="")
    return None


def _revise(
    context: Context,
    act: Act,
    memory_id: str,
    planner: Planner,
    dry_run: bool,
    seen: str | None,
    *,
    rival: str | None = None,
    note: str | None = None,
) -> Revision:
    """Plan the act, and preview or write it. `seen` is the version of the memory and `rival`."""
    seen = checks.optional(seen, "seen", checks.MAX_NAME)

    def plan_for(view: View) -> tuple[int, LinkChanges]:
        row = find(view, memory_id, context.caller)
        rivals = [] if rival is None else [find(view, rival, context.caller)]
        check_unchanged(view, [row, *rivals], seen)
        if view.beliefs.status(row) is Status.FORGOTTEN:
            raise InputError(f"Memory {view.id(row)} is forgotten, and that cannot be revised.")
        plan = planner(view, row, Authority.of_caller(context.caller))
        revise.mind_keys(plan)
        if not plan and not plan.notices:
            plan.notices.append(f"{view.id(row)} is {view.beliefs.status(row)}: nothing to {act}.")
        return row, plan

    def foresee(view: View) -> Revision:
        row, plan = plan_for(view)
        beliefs, time = view.beliefs, context.now().timestamp()
        for each in lapsed_in(view, beliefs.changed(plan.made, plan.undone), time):
            plan.mark(each, Relation.EXPIRED)  # only what the plan undoes had kept it current
        reach = plan.reach()
        split = any(edge[:2] == (row, Relation.REINFORCES) for edge in plan.undone)
        # A repeat shares its original's status, and the original is listed among the affected.
        status = (
            reach.get(row, Status.ACTIVE)
            if split
            else reach.get(beliefs.original(row), beliefs.status(row))
        )
        others = view.memories(each for each in reach if each != row)
        affected = [replace(it, status=reach[each], reason=None) for each, it in others.items()]
        return Revision(view.id(row), status, affected, True, plan.notices)

    def decide(view: View) -> Change[tuple[int, LinkChanges]]:
        row, plan = plan_for(view)
        subject = view.id(view.beliefs.original(row))
        event = MemoryRevised(subject, act, context.stamp(), *plan.links())
        content = masked(Content(note))[0] if note else _new_place(context, view, plan)
        return Change([Event(event, content)] if plan else [], result=(row, plan))

    def report(view: View) -> Revision:
        (row, plan), positions = written.result, written.positions
        # Expiries are recorded before every write, so any that has lapsed since is its doing.
        changed = dict.fromkeys([*view.changed_in(positions), *view.sight.lapsed])
        others = [each for each in changed if each != row]
        notices = plan.notices + copies_left_standing(view, positions)
        affected = list(view.memories(others).values())
        for_operator = context.caller.role is Role.OPERATOR or context.approved
        undo = next((at for at in positions if for_operator and can_undo(view, at)), None)
        return Revision(view.id(row), view.beliefs.status(row), affected, False, notices, undo)

    if dry_run:
        return context.read(foresee)
    written = context.write(decide)
    return context.read(report)
