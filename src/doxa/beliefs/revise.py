"""The verbs that change what is believed."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from doxa.beliefs.rules import revise
from doxa.core import checks
from doxa.core.enums import Act, Relation, Status
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryRevised
from doxa.core.records.memory import Revision
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges
from doxa.engine.rules.space_policy import copies_left_standing
from doxa.view.view import View

Planner: TypeAlias = Callable[[View, int, Authority], LinkChanges]


def refute(context: Context, memory_id: str, reason: str | None, dry_run: bool) -> Revision:
    note = checks.optional(reason, "reason", checks.MAX_QUERY)
    return _revise(context, Act.REFUTE, memory_id, revise.refute, dry_run, note)


def restore(context: Context, memory_id: str, dry_run: bool) -> Revision:
    return _revise(context, Act.RESTORE, memory_id, revise.restore, dry_run)


def confirm(context: Context, memory_id: str, dry_run: bool) -> Revision:
    return _revise(context, Act.CONFIRM, memory_id, revise.confirm, dry_run)


def settle(
    context: Context, memory_id: str, rival: str | None, both: bool, dry_run: bool
) -> Revision:
    def plan(view: View, row: int, voice: Authority) -> LinkChanges:
        decide = revise.keep_both if both else revise.settle
        return decide(
            view, row, None if rival is None else find(view, rival, context.caller), voice
        )

    return _revise(context, Act.SETTLE, memory_id, plan, dry_run)


def supersede(context: Context, memory_id: str, by: str, dry_run: bool) -> Revision:
    def plan(view: View, row: int, voice: Authority) -> LinkChanges:
        return revise.settle(view, find(view, by, context.caller), row, voice)

    return _revise(context, Act.SETTLE, memory_id, plan, dry_run)


def _revise(
    context: Context,
    act: Act,
    memory_id: str,
    planner: Planner,
    dry_run: bool,
    note: str | None = None,
) -> Revision:
    def plan_for(view: View) -> tuple[int, LinkChanges]:
        row = find(view, memory_id, context.caller)
        if view.beliefs.status(row) is Status.FORGOTTEN:
            raise InputError(f"Memory {view.id(row)} is forgotten, and that cannot be revised.")
        plan = planner(view, row, Authority.of_caller(context.caller))
        revise.mind_keys(plan)
        if not plan and not plan.notices:
            plan.notices.append(f"{view.id(row)} is {view.beliefs.status(row)}: nothing to {act}.")
        return row, plan

    def foresee(view: View) -> Revision:
        row, plan = plan_for(view)
        reach, original = plan.reach(), view.beliefs.original(row)
        split = any(edge[:2] == (row, Relation.REINFORCES) for edge in plan.undone)
        status = (
            reach.pop(row, Status.ACTIVE)
            if split
            else reach.pop(original, view.beliefs.status(row))
        )
        affected = [
            replace(view.memory(r), status=s, reason=None) for r, s in reach.items() if view.sees(r)
        ]
        return Revision(view.id(row), status, affected, True, plan.notices)

    def decide(view: View) -> Change[tuple[int, LinkChanges]]:
        row, plan = plan_for(view)
        subject = view.id(view.beliefs.original(row))
        event = MemoryRevised(subject, act, context.stamp(), *plan.links())
        content = masked(Content(note))[0] if note else None
        return Change([Event(event, content)] if plan else [], result=(row, plan))

    def report(view: View) -> Revision:
        (row, plan), positions = written.result, written.positions
        others = [each for each in view.changed_in(positions) if each != view.beliefs.original(row)]
        notices = plan.notices + copies_left_standing(view, positions)
        affected = list(view.memories(others).values())
        return Revision(view.id(row), view.beliefs.status(row), affected, False, notices)

    if dry_run:
        return context.read(foresee)
    written = context.write(decide)
    return context.read(report)
