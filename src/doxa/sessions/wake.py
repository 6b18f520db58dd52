"""The verbs that give an agent its bearings: `wake` and `diff`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from doxa.core import checks
from doxa.core.enums import Phase, Role
from doxa.core.errors import InputError
from doxa.core.events import ID_LENGTH
from doxa.core.records.memory import Caller, Moment
from doxa.core.records.sessions import Diff, Woken
from doxa.engine.context import Context
from doxa.engine.rules import prompt_block
from doxa.sessions import notes, sleep
from doxa.sessions.context_block import checked_budget, guidance
from doxa.sessions.rules import wake_briefing
from doxa.sessions.rules.diff import MemoryDelta, difference, position_of, shifts, shifts_between
from doxa.view.sessions import SessionRow
from doxa.view.view import View


def wake(
    context: Context,
    project: str | None,
    session: str | None,
    parent: str | None,
    budget: int | None,
    loaded: Sequence[str] = (),
) -> Woken:
    files = {
        checks.text(each, "file") for each in checks.several(loaded, "loaded", checks.MAX_LABELS)
    }
    budget = checked_budget(context.settings.wake_budget if budget is None else budget)
    if session and parent:
        raise InputError("Give a session to resume, or a parent for a new one, not both.")

    def resumable(view: View) -> SessionRow | None:
        if session:
            return notes.own(view, context, session)
        held = view.sessions.get(context.session)
        same = held and held.open and not parent and project in (None, held.project)
        return held if same else None

    resumed = context.read(resumable)
    if context.persona.stale:
        row = resumed or context.read(lambda view: _unrecorded(context, view, project))
        return context.read(
            lambda view: _woken(context, view, row, budget, files, resumed=bool(resumed))
        )
    chosen = resumed.id if resumed else notes.start(context, project, parent)
    if resumed and not resumed.open:
        notes.change(context, chosen, Phase.WOKE)
    if resumed and resumed.material > resumed.distilled:  # a compaction may have lost these
        sleep.distil(context, chosen, None, sleep.SOURCES)
    return context.read(
        lambda view: _woken(
            context, view, notes.find(view, chosen), budget, files, resumed=bool(resumed)
        )
    )


def preview(context: Context, project: str | None, after: str | None, budget: int | None) -> Woken:
    """Starts no session. With `after`, it is for that session's author, in that author's sight."""
    budget = checked_budget(context.settings.wake_budget if budget is None else budget)
    parent = None if after is None else context.read(lambda v: notes.own(v, context, after))
    if parent and context.caller.role is Role.OPERATOR:
        context = replace(context, caller=Caller(parent.author, Role(parent.role)))

    def look(view: View) -> Woken:
        row = _unrecorded(context, view, parent.project if parent else project)
        row = row._replace(parent=parent.id) if parent else row
        return _woken(context, view, row, budget, resumed=False)

    return context.read(look)


def _woken(
    context: Context,
    view: View,
    row: SessionRow,
    budget: int,
    loaded: Collection[str] = (),
    *,
    resumed: bool,
) -> Woken:
    where = f"project {prompt_block.quote(row.project, 60)}" if row.project else "global memory"
    heading = f"Session {row.id or 'not recorded'}, in {where}. {guidance(context)}"
    parts = wake_briefing.sections(view, row, _news(view, row), context.now(), loaded)
    text, omitted = prompt_block.compose(heading, parts, budget)
    spark = notes.describe(view, row, context.caller).spark if row.id else None
    return Woken(row.id, row.project, row.parent, resumed, spark, text, omitted, [])


def _unrecorded(context: Context, view: View, project: str | None) -> SessionRow:
    """Stands for the session that would start, if the ledger could be written to."""
    caller, project, end = context.caller, checks.project(project), view.position
    context.access(view).check_reading((), project)
    last = view.sessions.latest(caller.name, project)
    who = "", caller.name, caller.role, project, last and last.id, None, b"[]"
    return SessionRow(*who, end, end, context.now().timestamp(), False, 0, 0)


def diff(
    context: Context,
    since: Moment | None,
    until: Moment | None,
    session: str | None,
    project: str | None,
    all_projects: bool,
    limit: int,
) -> Diff:
    limit, project = checks.count(limit, "limit", most=checks.MAX_HITS), checks.project(project)

    def look(view: View) -> Diff:
        named = session or context.session
        row = (
            notes.find(view, named) if named else view.sessions.latest(context.caller.name, project)
        )
        scope = row.project if row and project is None else project
        number = None if all_projects else view.number(scope)
        end = view.position if until is None else _bound(view, until, "until")
        if since is not None:
            start = _bound(view, since, "since")
            if position_of(start) > position_of(end):
                raise InputError("since is later than until. Swap them.")
            found = shifts_between(view, start, end, number)
        elif row is None:
            raise InputError("There is no session to compare with. Wake first, or give since.")
        else:
            found = _news(view, row, position_of(end), everywhere=all_projects)
        shown = [difference(view, shift) for shift in found[:limit]]
        return Diff(shown, len(found) - len(shown))

    return context.read(look)


def _news(
    view: View, row: SessionRow, until: int | None = None, *, everywhere: bool = False
) -> list[MemoryDelta]:
    """What the parent session did not do itself, from when it woke: it may have seen none of it."""
    parent = view.sessions.get(row.parent)
    project = None if everywhere else view.number(row.project)
    found = shifts(
        view, (parent or row).started, view.position if until is None else until, project
    )
    if parent is None:
        return found
    own = view.sessions.positions(parent.id)
    return [shift for shift in found if shift.position not in own]


def _bound(view: View, given: Moment, what: str) -> SessionRow | int:
    """A session, or the position in the ledger at a time."""
    if isinstance(given, str) and len(given.strip()) == ID_LENGTH and given.strip().isalnum():
        return notes.find(view, given)
    return view.position_at(checks.moment(given, what, end_of_day=what == "until"))
