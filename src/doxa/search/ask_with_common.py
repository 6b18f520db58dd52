"""Ask a user's persona and the common one, and merge the answers."""

from dataclasses import replace
from functools import partial

from doxa.core.records.memory import Answer
from doxa.engine import common_persona
from doxa.engine.context import Context
from doxa.search import ask
from doxa.search.pipeline import Prepared
from doxa.search.rules import merge_common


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


ask_in_both = partial(ask.ask, find=find_answer)
