"""The verbs that erase."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypedDict

import msgspec
import numpy as np

from doxa.core import checks
from doxa.core.enums import RECALLED, Ending, Relation, Space
from doxa.core.errors import AccessError, InputError
from doxa.core.events import (
    ArchivistAdded,
    Content,
    Event,
    PolicyEnded,
    ReasonForgotten,
    RequestFiled,
    Stamp,
)
from doxa.core.records.forgetting import Copy, Forgotten
from doxa.core.records.memory import Ids, Moment
from doxa.engine import get_and_list, policy_records
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.access import Access, retained_since
from doxa.forget.rules import copies, erasure
from doxa.forget.rules.erasure import Criteria, Grounds, Reach
from doxa.view.access_mask import overdue
from doxa.view.view import View

_ORDINARY = Space.PERSONAL, Space.COMMUNITY, Space.PUBLIC


class Consent(TypedDict, total=False):
    """The grounds for a forget."""

    reason: str | None
    """Why it is forgotten. This is kept."""
    approved_by: Ids
    """The members who agreed, for the community space."""
    override: bool
    """Erase from the crisis space too. It needs a reason."""
    dry_run: bool
    """Only report what would be erased."""


class ForgetOptions(Consent, total=False):
    """The options of `Doxa.forget`."""

    copies: bool
    """Also erase what the receipt would list as copies."""


class ForgetFilters(ForgetOptions, total=False):
    """The arguments of `Doxa.forget_where`. A memory must meet all that are given."""

    tags: str | Sequence[str] | None
    """It has all of these tags."""
    author: str | None
    """This author wrote it."""
    since: Moment | None
    """Its `at` is this or later."""
    until: Moment | None
    """Its `at` is this or earlier."""
    matching: str | None
    """This is in its text, tags, attributes, key, reason, speaker or payload, in any case."""
    conversation: str | None
    """It is from this conversation."""
    kind: str | Sequence[str] | None
    """It is of one of these kinds."""
    space: str | Sequence[str] | None
    """Any of these. The crisis space is spared unless it is named, or there is an override."""
    everything: bool
    """In place of a filter: all that the project, or with `all_projects` the persona, holds."""
    project: str | None
    """It is in this project."""
    all_projects: bool
    """Look in every project."""


_FILTERS = "tags", "author", "since", "until", "matching", "conversation", "kind"


def forget(context: Context, ids: Ids, options: ForgetOptions) -> Forgotten:
    """Forgetting twice is harmless, and finishes a scrub that was pending."""
    check_names(options, ForgetOptions)
    given = checks.several(ids, "ids", checks.MAX_LINKS)
    if not given:
        raise InputError("Give the id of a memory to forget.")

    def choose(access: Access) -> list[int]:
        return [get_and_list.find(access.view, each, context.caller) for each in given]

    return erase(context, choose, options, None)


def forget_where(context: Context, where: ForgetFilters) -> Forgotten:
    check_names(where, ForgetFilters)
    criteria = _criteria(where)

    def choose(access: Access) -> list[int]:
        access.check_reading(criteria.spaces if where.get("space") else (), criteria.project)
        return erasure.chosen(access, criteria)

    whole = criteria if where.get("everything") and not where.get("space") else None
    return erase(context, choose, where, criteria, whole=whole)


def record_user_erased(context: Context) -> None:
    """So that sync also erases what only the other machines hold of this persona."""
    context.write(lambda view: Change([Event(ReasonForgotten(context.stamp(), user=True))]))


def enforce_retention(context: Context, most: int | None) -> int:
    """Erase memories older than their space's `retention_days`, and return how many.

    No approval is needed: the operator chose the limit.
    """
    retained, context = retained_since(context.settings, context.now()), context.unguarded()
    grounds = Grounds("It was older than its space keeps.")

    def due(view: View) -> list[int]:
        columns, wordings = view.index.memories, view.beliefs.wordings
        found = np.flatnonzero(overdue(columns, retained)).tolist()
        # One member's setting is not the group's approval.
        own = [row for row in found if not columns.foreign[wordings(row)].any()]
        return erasure.with_wordings(view, context.in_reach(view, own)[:most])

    def decide(view: View) -> Change[int]:
        rows = due(view)
        events = erasure.events(view, rows, grounds, context.stamp_in(None))
        return Change(list(events), result=len(rows))

    return context.write(decide).result if len(retained) and len(context.read(due)) else 0


def erase(
    context: Context,
    choose: Callable[[Access], list[int]],
    options: ForgetOptions,
    criteria: Criteria | None,
    *,
    whole: Criteria | None = None,
) -> Forgotten:
    grounds, dry_run = grounds_of(options), bool(options.get("dry_run"))
    matching = criteria.matching if criteria else None
    wide = bool(criteria or options.get("copies"))

    def plan(view: View) -> tuple[list[int], dict[int, Copy], Forgotten]:
        access = context.access(view)
        rows, taken = erasure.with_wordings(view, choose(access)), dict[int, Copy]()
        found = copies.find(access, rows, matching)
        if options.get("copies"):
            rows, taken = erasure.with_wordings(view, [*rows, *found.rows]), found.positions
            found = copies.find(access, rows, None)  # theirs, in turn
        if whole and access.is_operator:
            taken |= _reasons(view, whole)
        found.positions = {at: copy for at, copy in found.positions.items() if at not in taken}
        receipt = _receipt(view, rows, [*dict.fromkeys(taken.values())], found.listed(), dry_run)
        try:
            erasure.check_policy(access, rows, grounds, context.settings, wide=wide)
        except AccessError as error:
            if not dry_run:
                raise
            receipt = replace(receipt, refusal=str(error))
        return rows, taken, receipt

    def decide(view: View) -> Change[Forgotten]:
        (rows, taken, receipt), stamp = plan(view), context.stamp()
        events = list(erasure.events(view, rows, grounds, stamp, reach=Reach.UNSEEN_COPIES))
        erased = {position for event in events for position in event.erases}
        rest = {position: copy for position, copy in taken.items() if position not in erased}
        return Change([*events, *_erase_reasons(rest, stamp)], result=receipt)

    if dry_run:
        return context.read(plan)[-1]
    enforce_retention(context, None)  # what it has hidden would be missed
    receipt = context.write(decide).result
    return replace(receipt, scrub_pending=context.persona.scrub_pending)


def _receipt(
    view: View, rows: list[int], reasons: list[Copy], left: list[Copy], dry_run: bool
) -> Forgotten:
    beliefs = view.beliefs
    leaning = (
        e.source
        for row in rows
        for e in beliefs.graph.into(row, Relation.DEPENDS_ON, Relation.REFINES)
    )
    doubted = [
        r
        for r in sorted(set(leaning) - set(rows))
        if view.sees(r) and beliefs.status(r) in RECALLED
    ]
    seen = [row for row in rows if view.sees(row)]
    spaces = Counter(view.added(row).space for row in seen)
    ids, resting = ([view.id(row) for row in each] for each in (seen, doubted))
    return Forgotten(ids, dict(spaces), reasons, left, resting, False, dry_run)


def _reasons(view: View, whole: Criteria) -> dict[int, Copy]:
    """For a project, the requests that name it. For the persona, all but archivists' addresses."""
    found = {
        filed.position: Copy(filed.policy.id, "request")
        for filed in view.policies.in_force(RequestFiled)
        if whole.all_projects
        or (whole.project and _project_of(view, filed.position) == whole.project)
    }
    kept = {filed.position for filed in view.policies.in_force(ArchivistAdded)}
    others = view.policies.reasons().items() if whole.all_projects else ()
    return {at: Copy(subject, "reason") for at, subject in others if at not in kept} | found


def _project_of(view: View, request: int) -> object:
    return msgspec.json.decode(policy_records.words_at(view, request) or "{}").get("project")


def _erase_reasons(taken: dict[int, Copy], stamp: Stamp) -> list[Event]:
    """A request is nothing without its arguments, so it ends."""
    requests = (copy.id for copy in taken.values() if copy.place == "request")
    ended = [Event(PolicyEnded(each, Ending.REJECTED, stamp)) for each in requests]
    return [*ended, Event(ReasonForgotten(stamp), erases=tuple(taken))] if taken else []


def grounds_of(options: Consent) -> Grounds:
    reason = checks.optional(options.get("reason"), "reason")
    members = checks.several(options.get("approved_by"), "approvers", checks.MAX_LABELS)
    return Grounds(
        reason and masked(Content(reason))[0].text,
        tuple(dict.fromkeys(checks.name(each, "approver's name") for each in members)),
        bool(options.get("override")),
    )


def _criteria(where: ForgetFilters) -> Criteria:
    """An empty filter is most likely a variable that was never set."""
    given = {name: value for name in (*_FILTERS, "space") if (value := where.get(name)) is not None}
    selection = get_and_list.select(
        {k: v for k, v in where.items() if k in get_and_list.Filters.__annotations__}  # type: ignore[arg-type]
    )
    emptied = {"tags": selection.tags, "kind": selection.kinds, "space": selection.spaces}
    for name in given:
        if not emptied.get(name, True):
            raise InputError(f"The filter {name} is empty, so nothing was forgotten.")
    if bool(given.keys() - {"space"}) == bool(where.get("everything")):
        raise InputError(
            f"Say what to forget: either by {', '.join(_FILTERS)}, or else everything. "
            "Nothing was forgotten."
        )
    matching, conversation = (
        checks.text(given[name], name, checks.MAX_QUERY).strip() if name in given else None
        for name in ("matching", "conversation")
    )
    return Criteria(
        selection.project,
        selection.all_projects,
        selection.spaces or (tuple(Space) if where.get("override") else _ORDINARY),
        selection.kinds,
        selection.tags,
        selection.author,
        selection.since,
        selection.until,
        matching,
        conversation,
    )


def check_names(given: ForgetOptions, known: type) -> None:
    for name in given.keys() - known.__annotations__.keys():
        options = ", ".join(known.__annotations__)
        raise InputError(f"{checks.shown(name)} is not an option of forget. They are: {options}.")
