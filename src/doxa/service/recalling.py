"""The verb `recall`."""

from dataclasses import replace

import numpy as np

from doxa.core import checks
from doxa.core.errors import ModelError
from doxa.core.records import Hits, Moment
from doxa.domain import merging, reranking
from doxa.domain.hopping import follow
from doxa.domain.recall import Search
from doxa.service import embedding
from doxa.service.context import Context
from doxa.service.reading import Filters
from doxa.service.searching import checked_budget, count_uses, own_share, search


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
    limit, budget = checks.count(limit, "limit", most=checks.MAX_HITS), checked_budget(budget)
    context = context if merged else replace(context, common=None)
    text, own_budget = checks.text(text, "query", checks.MAX_QUERY), own_share(context, budget)
    verdicts, unranked = dict[str, float](), list[str]()
    if context.settings.rerank if rerank is None else rerank:
        verdicts, unranked = _verdicts(context, text, filters, limit, now)

    def finish(found: Search | None) -> Hits:
        if found is None:
            return Hits()
        found = reranking.rerank(found, verdicts) if verdicts else found
        found = follow(found) if limit > 1 else found
        found, chosen = found.arranged(found.top(limit), limit)
        return found.hits(chosen, own_budget, explain)

    found = search(context, text, filters, limit, now, finish)
    hits = found.own
    if context.common:
        both = merging.hits(hits, found.common or (), limit)
        hits = merging.within(both, budget, context.settings.hit_size, found.query.terms)
    hits.notices, hits.expired = found.notices + unranked, found.expired
    if counted:
        count_uses(context, hits)
    return hits


def _verdicts(
    context: Context, text: str, filters: Filters, limit: int, now: Moment | None
) -> tuple[dict[str, float], list[str]]:
    """The reranker's score for each leading text, or else a notice.

    It takes a search of its own, so that no lock is held while the model runs, and nothing is
    shown that was forgotten meanwhile.
    """

    def leaders(found: Search | None) -> list[str]:
        return [*reranking.shortlist(found).values()] if found else []

    found = search(context, text, filters, limit, now, leaders)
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
