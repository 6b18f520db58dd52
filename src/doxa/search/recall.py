"""The verb `recall`."""

from collections.abc import Callable

import numpy as np

from doxa.core import checks
from doxa.core.errors import ModelError
from doxa.core.records.memory import Hits, Moment
from doxa.engine import embed
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.search.pipeline import Prepared, checked_budget, count_uses, expiry_notices, prepare, run
from doxa.search.rules import rerank as rerank_rules
from doxa.search.rules.multi_hop import follow
from doxa.search.rules.results import Search


def find_hits(
    context: Context, prepared: Prepared, budget: int | None, explain: bool, rerank: bool
) -> Hits:
    """Search one persona."""
    verdicts, notices = _verdicts(context, prepared) if rerank else ({}, [])
    limit = prepared.limit

    def finish(found: Search | None) -> Hits:
        if found is None:
            return Hits()
        found = rerank_rules.rerank(found, verdicts) if verdicts else found
        found = follow(found) if limit > 1 else found
        found, chosen = found.arranged(found.top(limit), limit)
        return found.hits(chosen, budget, explain)

    hits, expired = run(context, prepared, finish)
    hits.notices, hits.expired = notices, expired
    return hits


def recall(
    context: Context,
    text: str,
    filters: Filters,
    limit: int,
    budget: int | None,
    now: Moment | None,
    explain: bool,
    counted: bool = True,
    rerank: bool | None = False,
    find: Callable[[Context, Prepared, int | None, bool, bool], Hits] = find_hits,
) -> Hits:
    """Check the arguments, `find` the hits, and if `counted`, note the use of each trace."""
    limit, budget = checks.count(limit, "limit", most=checks.MAX_HITS), checked_budget(budget)
    prepared = prepare(context, checks.text(text, "query", checks.MAX_QUERY), filters, limit, now)
    hits = find(
        context, prepared, budget, explain, context.settings.rerank if rerank is None else rerank
    )
    hits.notices = [*prepared.notices, *hits.notices, *expiry_notices(hits.expired)]
    if counted:
        count_uses(context, hits)
    return hits


def _verdicts(context: Context, prepared: Prepared) -> tuple[dict[str, float], list[str]]:
    """The reranker's score for each leading text, or else a notice.

    It takes a search of its own, so that no lock is held while the model runs, and nothing is
    shown that was forgotten meanwhile.
    """

    def leaders(found: Search | None) -> list[str]:
        return list(dict.fromkeys(rerank_rules.shortlist(found).values())) if found else []

    if not (texts := run(context, prepared, leaders)[0]):
        return {}, []
    try:
        scores = _scores(context, [(prepared.text, each) for each in texts])
    except ModelError as error:
        return {}, embed.degraded(f"The hits were not reranked. {error}")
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
