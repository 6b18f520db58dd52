"""The verb `ask`: cite what grounds an answer, or abstain."""

from dataclasses import replace
from functools import partial

from doxa.core import checks
from doxa.core.records import Answer, Moment
from doxa.domain import merging
from doxa.domain.grounding import CONSIDERED, ground
from doxa.domain.recall import withdrawn_matches
from doxa.service.context import Context
from doxa.service.reading import Filters
from doxa.service.searching import Found, checked_budget, count_uses, own_share, search
from doxa.view.view import View


def ask(
    context: Context,
    text: str,
    filters: Filters,
    budget: int | None,
    now: Moment | None,
    explain: bool,
) -> Answer:
    text, budget = checks.text(text, "question", checks.MAX_QUERY), checked_budget(budget)
    settings, own_budget = context.settings, own_share(context, budget)
    found = search(
        context, text, filters, CONSIDERED, now, lambda found: ground(found, own_budget, explain)
    )
    answer = found.own
    if found.common:
        answer = merging.answer(answer, found.common, settings.ask_citations)
    if context.common:
        cited = merging.within(answer.citations, budget, settings.hit_size, found.query.terms)
        answer = replace(answer, citations=list(cited))
    if answer.abstained and (withdrawn := context.read(partial(_withdrawn, found))):
        answer = replace(answer, reason=withdrawn)
    count_uses(context, answer.citations)
    return replace(answer, notices=found.notices)


def _withdrawn(found: Found[Answer], view: View) -> str | None:
    """Without it, "I don't know" would invite the caller to learn the same mistake again."""
    rows = withdrawn_matches(view, found.query, found.selection)
    named = ", ".join(f"{view.id(row)} ({status})" for row, status in rows.items())
    told = f"Nothing current answers it. Withdrawn memories match: {named}. `why` says why."
    return told if rows else None
