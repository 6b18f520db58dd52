"""The verbs that read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypedDict, TypeVar

import numpy as np

from doxa.core import checks
from doxa.core.errors import InputError, ModelError
from doxa.core.records import Answer, Caller, Hit, Hits, Memory, Moment, Page, Project
from doxa.core.words import Kind, Space, Status
from doxa.domain import excerpts, merging, reranking
from doxa.domain.grounding import CONSIDERED, ground
from doxa.domain.hopping import follow
from doxa.domain.notes import is_private
from doxa.domain.query import Query
from doxa.domain.recall import Search, expired_matches, search
from doxa.domain.selection import Selection, visible, wanted
from doxa.service import common, embedding
from doxa.service.context import Context
from doxa.text.english import ASSISTANTS
from doxa.view.view import View

Result = TypeVar("Result")


class Filters(TypedDict, total=False):
    """Where to look, and what to keep. A memory must pass all of them."""

    project: str | None
    """This project's memories and the global ones. None: only the global ones."""
    all_projects: bool
    kind: str | Sequence[str] | None
    """Any of these, as for `space`."""
    space: str | Sequence[str] | None
    tags: str | Sequence[str] | None
    """All of these, as for `attributes`."""
    attributes: Mapping[str, str] | None
    author: str | None
    since: Moment | None
    """With `until`, bounds on `at`. Both are inclusive."""
    until: Moment | None
    true_at: Moment | None
    """What held in the world at that time, by all that is known."""
    believed_at: Moment | None
    """What the ledger held at that time."""
    status: str | Sequence[str] | None
    include_expired: bool


@dataclass(frozen=True)
class _Found(Generic[Result]):
    own: Result
    common: Result | None
    query: Query
    notices: list[str]
    expired: int
    """How many expired memories match."""


def recall(
    context: Context,
    text: str,
    filters: Filters,
    limit: int,
    budget: int | None,
    now: Moment | None,
    explain: bool,
    counted: bool = True,
    merged: bool = False,
    rerank: bool | None = False,
) -> Hits:
    """Only if `merged` does it read the common persona too."""
    limit, budget = checks.count(limit, "limit", most=checks.MAX_HITS), _budget(budget)
    context = context if merged else replace(context, common=None)
    text, own_budget = checks.text(text, "query", checks.MAX_QUERY), _alone(context, budget)
    verdicts, unranked = dict[str, float](), list[str]()
    if context.settings.rerank if rerank is None else rerank:
        verdicts, unranked = _verdicts(context, text, filters, limit, now)

    def finish(found: Search | None) -> Hits:
        if found is None:
            return Hits()
        found = reranking.rerank(found, verdicts) if verdicts else found
        found = follow(found) if limit > 1 else found
        return found.hits(found.beside_rivals(found.top(limit), limit), own_budget, explain)

    found = _search(context, text, filters, limit, now, finish)
    hits = found.own
    if context.common:
        both = merging.hits(hits, found.common or (), limit)
        hits = merging.within(both, budget, context.settings.hit_size, found.query.terms)
    hits.notices, hits.expired = found.notices + unranked, found.expired
    if counted:
        count_uses(context, hits)
    return hits


def ask(
    context: Context,
    text: str,
    filters: Filters,
    budget: int | None,
    now: Moment | None,
    explain: bool,
) -> Answer:
    text, budget = checks.text(text, "question", checks.MAX_QUERY), _budget(budget)
    settings, own_budget = context.settings, _alone(context, budget)
    found = _search(
        context, text, filters, CONSIDERED, now, lambda found: ground(found, own_budget, explain)
    )
    answer = found.own
    if found.common:
        answer = merging.answer(answer, found.common, settings.ask_citations)
    if context.common:
        cited = merging.within(answer.citations, budget, settings.hit_size, found.query.terms)
        answer = replace(answer, citations=list(cited))
    count_uses(context, answer.citations)
    return replace(answer, notices=found.notices)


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


def get(context: Context, memory_id: str) -> Memory:
    return context.read(lambda view: view.memory(find(view, memory_id, context.caller)))


def memories(context: Context, filters: Filters, limit: int, offset: int) -> Page:
    selection = replace(select(filters), now=context.now())
    part = page(limit, offset)

    def look(view: View) -> Page:
        check_place(context, view, selection)
        rows = np.flatnonzero(wanted(view, selection))[::-1]
        listed = view.memories(rows[part], visible(view, selection).beliefs)
        return Page(list(listed.values()), len(rows))

    return context.read(look)


def page(limit: int, offset: int) -> slice:
    start = checks.count(offset, "offset", least=0)
    return slice(start, start + checks.count(limit, "limit", most=checks.MAX_HITS))


def projects(context: Context) -> list[Project]:
    def look(view: View) -> list[Project]:
        numbers = view.index.memories["project"][wanted(view, Selection(all_projects=True))]
        counted = zip(*np.unique(numbers, return_counts=True), strict=True)
        return [Project(view.name(number), int(count)) for number, count in counted]

    return sorted(context.read(look), key=lambda project: project.name or "")


def find(view: View, memory_id: object, reader: Caller | None = None) -> int:
    """A memory's row, by its id as a person or a model would copy it."""
    row = view.row(spelled := checks.text(memory_id, "id", checks.MAX_NAME).strip().lower())
    if row is None or not view.sees(row) or (reader and is_private(view, row, reader)):
        error = common.UnknownIdError(
            f"No memory has the id {checks.shown(memory_id)}. Recall or list memories to see "
            "their ids, and check the persona."
        )
        error.memory_id = spelled
        raise error
    return row


def check_place(context: Context, view: View, selection: Selection) -> None:
    """An empty answer from a place that the caller may not read would mislead it."""
    context.access(view).check_reading(selection.spaces, selection.project)


def _search(
    context: Context,
    text: str,
    filters: Filters,
    limit: int,
    now: Moment | None,
    finish: Callable[[Search | None], Result],
) -> _Found[Result]:
    selection = replace(select(filters), now=context.now())
    moment = context.now() if now is None else checks.moment(now, "now")
    with context.persona.loading():
        vector, notices = embedding.embed_query(context.embedder, text)
    if vector is not None:
        notices += embedding.work_off_backlog(context)
    query = Query.read(text, vector, moment)

    def look(view: View) -> tuple[Result, int]:
        found = search(view, query, selection, limit, context.settings)
        return finish(found), expired_matches(view, query, selection)

    def look_at_own(view: View) -> tuple[Result, int]:
        check_place(context, view, selection)
        return look(view)

    own, expired = context.read(look_at_own)
    shared, unread = common.search(context, look)
    theirs, more = shared or (None, 0)
    if expired := expired + more:
        notices.append(f"Expired memories also match ({expired:,}). Include them to see them.")
    return _Found(own, theirs, query, notices + unread, expired)


def _verdicts(
    context: Context, text: str, filters: Filters, limit: int, now: Moment | None
) -> tuple[dict[str, float], list[str]]:
    """The reranker's score for each leading text, or else a notice.

    It takes a search of its own, so that no lock is held while the model runs, and nothing is
    shown that was forgotten meanwhile.
    """

    def leaders(found: Search | None) -> list[str]:
        return [*reranking.shortlist(found).values()] if found else []

    found = _search(context, text, filters, limit, now, leaders)
    if not (texts := list(dict.fromkeys([*found.own, *(found.common or ())]))):
        return {}, []
    try:
        scores = _scores(context, [(text, each) for each in texts])
    except ModelError as error:
        return {}, embedding.degraded(f"The hits were not reranked. {error}")
    return dict(zip(texts, scores, strict=True)), []


def _scores(context: Context, pairs: list[tuple[str, str]]) -> list[float]:
    try:
        scores = np.asarray(context.reranker.score(pairs), float)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The reranker failed with {type(error).__name__}.") from error
    if scores.shape != (len(pairs),) or not np.isfinite(scores).all():
        raise ModelError("The reranker must return one finite number for each pair.")
    return [float(score) for score in scores]


def _alone(context: Context, budget: int | None) -> int | None:
    """With a common persona, the budget is spent only once both have been searched."""
    return None if context.common else budget


def _budget(budget: int | None) -> int | None:
    return None if budget is None else checks.count(budget, "budget", excerpts.SHORTEST)


def select(filters: Filters) -> Selection:
    for name in filters.keys() - Filters.__annotations__.keys():
        known = ", ".join(Filters.__annotations__)
        raise InputError(f"{checks.shown(name)} is not a filter. The filters are: {known}.")
    author, since = filters.get("author"), filters.get("since")
    until, true_at, believed_at = (
        None
        if (given := filters.get(name)) is None
        else checks.moment(given, name, end_of_day=True)
        for name in ("until", "true_at", "believed_at")
    )
    statuses = checks.words(filters.get("status"), Status)
    selection = Selection(
        project=checks.project(filters.get("project")),
        all_projects=bool(filters.get("all_projects")),
        kinds=checks.words(filters.get("kind"), Kind),
        spaces=checks.words(filters.get("space"), Space),
        tags=checks.tags(filters.get("tags")),
        attributes=checks.attributes(filters.get("attributes")),
        author=None if author is None else checks.name(author, "author"),
        since=None if since is None else checks.moment(since, "since"),
        until=until,
        true_at=true_at,
        believed_at=believed_at,
        statuses=statuses,
        include_expired=bool(filters.get("include_expired")) or Status.EXPIRED in statuses,
    )
    if selection.since and selection.until and selection.since > selection.until:
        raise InputError("since is later than until, so nothing could match. Swap them.")
    return selection
