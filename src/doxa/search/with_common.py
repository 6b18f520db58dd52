"""Recall from a user's persona and the common one, and merge the hits."""

from functools import partial

from doxa.core.records.memory import Hits
from doxa.engine import common_persona
from doxa.engine.context import Context
from doxa.search import recall
from doxa.search.pipeline import Prepared
from doxa.search.rules import merge_common


def find_hits(
    context: Context, prepared: Prepared, budget: int | None, explain: bool, rerank: bool
) -> Hits:
    if context.common is None:
        return recall.find_hits(context, prepared, budget, explain, rerank)

    def find(each: Context) -> Hits:  # the budget is spent only once both have been searched
        return recall.find_hits(each, prepared, None, explain, rerank)

    own, (shared, unread) = find(context), common_persona.read(context, find)
    shared = Hits() if shared is None else shared
    both = merge_common.hits(own, shared, prepared.limit)
    hits = merge_common.within(both, budget, context.settings.hit_size, prepared.query.terms)
    hits.notices = [*unread, *(own.notices or shared.notices)]
    hits.expired = own.expired + shared.expired
    return hits


recall_in_both = partial(recall.recall, find=find_hits)
