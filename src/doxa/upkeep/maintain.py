"""Age, forget, distil, re-embed, audit and compact: all at once, or a small step on the way."""

import logging
import math
from contextlib import closing
from dataclasses import fields, replace

from doxa.beliefs.audit import audit, judge_again, unjudged
from doxa.conversations import unread
from doxa.core.enums import Act, Phase, Relation
from doxa.core.errors import DoxaError
from doxa.core.events import Event, MemoryRevised, SessionChanged
from doxa.core.progress import Report, silent
from doxa.core.records.sessions import Maintained
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.persona_pool import is_user
from doxa.engine.rules import expiry
from doxa.engine.rules.link_changes import LinkChanges
from doxa.forget import forget
from doxa.imports.refresh import refresh
from doxa.sessions import sleep
from doxa.view.file import delete
from doxa.view.sessions import SessionRow
from doxa.view.view import View

log = logging.getLogger("doxa")

# What one small step may do.
SESSIONS, AGED, AUDITED, PASSAGES = 2, 1000, 5, 3
INTERVAL = 3600  # seconds between the steps that ride on other writes


def maintain(context: Context, report: Report) -> Maintained:
    """Every persona of the store. One that fails is named, and costs the others nothing."""
    context, done, notices = context.unguarded(), list[Maintained](), list[str]()
    notices += _sync(context, report)  # first, since another machine may have kept what expires
    for folder in context.other_folders():
        try:
            if name := context.store.persona_in(folder, context.settings.lock_timeout):
                done.append(_maintain_persona(context.in_persona(name), report))
        except DoxaError as error:
            notices.append(f"The persona in {folder} was not maintained. {error}")
    notices += refresh(context, whole=True)
    done.append(_maintain_persona(context, report))
    replace(context, guarded=True).read(_ask_git_ahead)
    if context.store.server and not is_user(context.persona.name):
        _follow_forgets(context)
    notices += (notice for each in done for notice in each.notices)
    notices = list(dict.fromkeys([*notices, *_sync(context, report)]))
    counted = (field.name for field in fields(Maintained) if field.name != "notices")
    totals = {name: sum(getattr(each, name) for each in done) for name in counted}
    return Maintained(**totals, notices=notices)


def _sync(context: Context, report: Report) -> list[str]:
    if not (context.settings.auto_sync and context.store.syncs) or is_user(context.persona.name):
        return []
    from doxa.sync.sync import sync

    try:
        synced = sync(context, None, report)
    except DoxaError as error:
        return [f"Sync failed, and will try again later. {error}"]
    return [*synced.problems, *synced.notices]


def _maintain_persona(context: Context, report: Report) -> Maintained:
    forgotten = forget.enforce_retention(context, None)
    slept = _sleep_overdue(context, None, None)
    notices = _form_facts(context, None)
    graduated, expired = _age(context, None)
    waiting = context.read(lambda view: len(view.index.unembedded()))
    audited = audit(context, False, report)
    embedded = waiting - context.read(lambda view: len(view.index.unembedded()))
    freed = context.persona.compact()
    notices += audited.notices
    counts = audited.judged, len(audited.changed)
    return Maintained(slept, graduated, expired, forgotten, embedded, *counts, freed, notices)


def _form_facts(context: Context, most: int | None) -> list[str]:
    """From the turns that `add` left unread."""
    if not context.read(lambda view: unread.waiting(view, context)):
        return []
    from doxa.conversations.form_facts import form_waiting  # slow to import

    return form_waiting(context, most)[1]


def _ask_git_ahead(view: View) -> None:
    if view.checkout:
        view.checkout.sweep(view, range(len(view.index.memories)), math.inf)


def _follow_forgets(context: Context) -> None:
    """Drop the views that hold what was forgotten elsewhere. An erased user's is never read."""
    store = context.store
    for views in store.home.glob("personas/*/view"):
        with closing(store.ledger(views.parent, context.settings.lock_timeout)) as ledger:
            head = ledger.backend.head()
            if head.scrub_pending and delete(views.glob("*.db*")):
                ledger.backend.scrub(head.position)


def step(context: Context) -> list[str]:
    """A failure here must not fail the call that it rides on, and must not go unseen."""
    context, notices = context.unguarded(), []
    try:
        context.read(lambda view: None)
        if context.store.writable and not context.persona.stale:
            forget.enforce_retention(context, AGED)
            _sleep_overdue(context, SESSIONS, sleep.SOURCES)
            if not context.settings.llm_url:  # which may be slow, and has `add` to ride on
                _form_facts(context, unread.BACKLOG)
            _age(context, AGED)
            if context.settings.judge_model_pairs:
                rows = context.read(_short_unjudged)[-AUDITED:]
                judge_again(context, rows, silent)
            notices = refresh(context, whole=False)
    except DoxaError as error:
        log.warning("Maintenance will try again later. %s", error)
        return [f"Maintenance failed, and will try again later. {error}"]
    return notices


def _short_unjudged(view: View) -> list[int]:
    """A long memory would hold up the call for too long, so it waits for the audit."""
    return [row for row in unjudged(view) if view.index.memories.passages[row] <= PASSAGES]


def step_if_due(context: Context) -> None:
    now = context.now().timestamp()
    if context.read(lambda view: view.tallies.chores_due(now, INTERVAL)):
        step(context)


def overdue(view: View, context: Context) -> list[SessionRow]:
    """The sessions that ended without sleep, or fell silent, the longest ago first."""
    idle = context.now().timestamp() - context.settings.session_idle_hours * 3600
    return [row for row in view.sessions.unfinished()[::-1] if not row.open or row.last_time < idle]


def _sleep_overdue(context: Context, sessions: int | None, sources: int | None) -> int:
    due = context.read(lambda view: overdue(view, context))

    def end(view: View) -> Change:
        crashed = (row for row in overdue(view, context) if row.open)
        return Change(
            [Event(SessionChanged(row.id, Phase.ENDED, context.stamp())) for row in crashed]
        )

    if any(row.open for row in due):
        context.write(end)
    behind = [row for row in due if row.material > row.distilled][:sessions]
    for row in behind:
        sleep.distil(context, row.id, None, sources)
    return len(behind)


def _age(context: Context, most: int | None) -> tuple[int, int]:
    """How many traces graduated, and how many memories expired."""

    def useful(view: View) -> list[int]:
        used = view.tallies.used(context.settings.graduation_retrievals)
        staged = (row for row in used if view.beliefs.graph.out(row, Relation.STAGED))
        return context.in_reach(view, staged)[:most]

    def graduate(view: View) -> Change[list[int]]:
        rows, plan = useful(view), LinkChanges(view)
        for row in rows:
            expiry.graduate(plan, row)
        if not plan:
            return Change(result=rows)
        event = MemoryRevised(view.id(rows[0]), Act.GRADUATE, context.stamp_in(None), *plan.links())
        return Change([Event(event)], result=rows)

    graduated = context.write(graduate).result if context.read(useful) else []
    context.read(lambda view: view.tallies.clear_uses(graduated))
    return len(graduated), context.record_expiries(most)
