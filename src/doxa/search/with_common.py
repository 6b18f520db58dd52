"""Search a user's persona and the common one, and merge the two results."""

from dataclasses import replace
from functools import partial

from doxa.core.records.memory import Answer, Hits
from doxa.engine import common_persona
from doxa.engine.context import Context
from doxa.search import ask, recall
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


def find_answer(
    context: Context, prepared: Prepared, budget: int | None, explain: bool
) -> tuple[Answer, int]:
    if context.common is None:
        return ask.find_answer(context, prepared, budget, explain)

    def find(each: Context) -> tuple[Answer, int]:
        return ask.find_answer(each, prepared, None, explain)

    settings = context.settings
    (answer, expired), (shared, unread) = find(context), common_persona.read(context, find)
    if shared:
        answer = merge_common.answer(answer, shared[0], settings.ask_citations)
        expired += shared[1]
    cited = merge_common.within(answer.citations, budget, settings.hit_size, prepared.query.terms)
    return replace(answer, citations=list(cited), notices=[*answer.notices, *unread]), expired


recall_in_both = partial(recall.recall, find=find_hits)
ask_in_both = partial(ask.ask, find=find_answer)
