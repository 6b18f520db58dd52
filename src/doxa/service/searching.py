"""What `recall` and `ask` share: one search of the persona, and of the common one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from doxa.core import checks
from doxa.core.records import Hit, Moment
from doxa.domain import excerpts
from doxa.domain.lookup import Lookup
from doxa.domain.query import Query
from doxa.domain.recall import Search, expired_matches, look_up, ranked
from doxa.domain.selection import Selection, visible
from doxa.service import common, embedding
from doxa.service.context import Context
from doxa.service.reading import Filters, check_place, find, select
from doxa.text.english import ASSISTANTS
from doxa.view.view import View

Result = TypeVar("Result")


@dataclass(frozen=True)
class Found(Generic[Result]):
    own: Result
    common: Result | None
    query: Query
    selection: Selection
    notices: list[str]
    expired: int
    """How many expired memories match."""


def search(
    context: Context,
    text: str,
    filters: Filters,
    limit: int,
    now: Moment | None,
    finish: Callable[[Search | None], Result],
) -> Found[Result]:
    selection = replace(select(filters), now=context.now())
    moment = context.now() if now is None else checks.moment(now, "now")
    settings = context.settings

    def look_ahead(view: View) -> tuple[Lookup, int]:
        check_place(context, view, selection)
        return look_up(view, query, selection, limit, settings), embedding.backlog(view)

    with embedding.embedding_meanwhile(context.embedder, text) as embedded:
        query = Query.read(text, None, moment)
        ahead, waiting = context.read(look_ahead)
    vector, notices = embedded()
    if waiting and vector is not None:
        notices += embedding.work_off_backlog(context)
    query = replace(query, vector=vector)

    def look(view: View) -> tuple[Result, int]:
        fresh = ahead.visible is visible(view, selection)
        lookup = ahead if fresh else look_up(view, query, selection, limit, settings)
        return finish(ranked(view, lookup, query, selection, settings)), expired_matches(
            view, query, selection
        )

    def look_at_own(view: View) -> tuple[Result, int]:
        check_place(context, view, selection)
        return look(view)

    own, expired = context.read(look_at_own)
    shared, unread = common.search(context, look)
    theirs, more = shared or (None, 0)
    if expired := expired + more:
        notices.append(f"Expired memories also match ({expired:,}). Include them to see them.")
    return Found(own, theirs, query, selection, notices + unread, expired)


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


def own_share(context: Context, budget: int | None) -> int | None:
    """With a common persona, the budget is spent only once both have been searched."""
    return None if context.common else budget


def checked_budget(budget: int | None) -> int | None:
    return None if budget is None else checks.count(budget, "budget", excerpts.SHORTEST)
