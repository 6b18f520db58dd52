"""What `recall` and `ask` share: read a query once, and run it against a persona."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from doxa.core import checks
from doxa.core.records.memory import Hit, Moment
from doxa.engine import embed
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters, check_place, find, select
from doxa.engine.rules import excerpts
from doxa.engine.rules.filters import Selection, visible
from doxa.search.rules.keyword_lookup import Lookup
from doxa.search.rules.query import Query
from doxa.search.rules.results import Search, expired_matches, look_up, ranked
from doxa.text.english import ASSISTANTS
from doxa.view.view import View

Result = TypeVar("Result")


@dataclass(frozen=True)
class Prepared:
    """A query that is checked and embedded, and can be run against any persona."""

    text: str
    query: Query
    selection: Selection
    limit: int
    lookup: Lookup
    """What its words found in the caller's persona, while it was being embedded."""
    notices: list[str]


def prepare(
    context: Context, text: str, filters: Filters, limit: int, now: Moment | None
) -> Prepared:
    selection = select(filters)
    moment = context.now() if now is None else checks.moment(now, "now")
    settings = context.settings

    def look_ahead(view: View) -> tuple[Lookup, int]:
        check_place(context, view, selection)
        return look_up(view, query, selection, limit, settings), embed.backlog(view)

    with embed.embedding_meanwhile(context.embedder, text) as embedded:
        query = Query.read(text, None, moment)
        ahead, waiting = context.read(look_ahead)
    vector, notices = embedded()
    if waiting and vector is not None:
        notices += embed.work_off_backlog(context)
    return Prepared(text, replace(query, vector=vector), selection, limit, ahead, notices)


def run(
    context: Context, prepared: Prepared, finish: Callable[[Search | None], Result]
) -> tuple[Result, int]:
    """Return what `finish` makes of the ranked candidates, and how many expired memories match."""
    query, selection, settings = prepared.query, prepared.selection, context.settings

    def look(view: View) -> tuple[Result, int]:
        lookup = prepared.lookup
        if lookup.visible is not visible(view, selection):
            lookup = look_up(view, query, selection, prepared.limit, settings)
        found = ranked(view, lookup, query, selection, settings)
        return finish(found), expired_matches(view, query, selection)

    return context.read(look)


def expiry_notices(expired: int) -> list[str]:
    notice = f"Expired memories also match ({expired:,}). Include them to see them."
    return [notice] if expired else []


def count_uses(context: Context, hits: Sequence[Hit]) -> None:
    """A trace proves useful when another session finds it. Maintenance acts on the counts."""
    now, least = context.now(), context.settings.ask_min_score
    own = (hit for hit in hits if not hit.common)
    used = [hit for hit in own if hit.expires and hit.expires > now and hit.score >= least]

    def count(view: View) -> None:
        rows = []
        for hit in used:
            last = view.sessions.latest(context.caller.name, hit.project)
            current, row = context.session or (last and last.id), find(view, hit.id)
            guess = (hit.speaker or "").casefold() in ASSISTANTS
            if view.beliefs.state(row).staged and not guess and (hit.session or "") != current:
                rows.append(row)
        view.tallies.count_uses(rows)

    if used:
        context.read(count)


def checked_budget(budget: int | None) -> int | None:
    return None if budget is None else checks.count(budget, "budget", excerpts.SHORTEST)
