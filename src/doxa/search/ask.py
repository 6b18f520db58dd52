"""The verb `ask`: cite what grounds an answer, or abstain."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from doxa.core import checks
from doxa.core.records.memory import Answer, Moment
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.search.pipeline import Prepared, checked_budget, count_uses, expiry_notices, prepare, run
from doxa.search.rules.abstain import CONSIDERED, ground
from doxa.search.rules.results import withdrawn_matches
from doxa.view.view import View


def find_answer(
    context: Context, prepared: Prepared, budget: int | None, explain: bool
) -> tuple[Answer, int]:
    """Ask one persona. Also returns how many expired memories match."""
    return run(context, prepared, lambda found: ground(found, budget, explain))


def ask(
    context: Context,
    text: str,
    filters: Filters,
    budget: int | None,
    now: Moment | None,
    explain: bool,
    find: Callable[[Context, Prepared, int | None, bool], tuple[Answer, int]] = find_answer,
) -> Answer:
    """Check the arguments, `find` the answer, and say why if there is none."""
    text, budget = checks.text(text, "question", checks.MAX_QUERY), checked_budget(budget)
    prepared = prepare(context, text, filters, CONSIDERED, now)
    answer, expired = find(context, prepared, budget, explain)
    if answer.abstained and (withdrawn := context.read(partial(_withdrawn, prepared))):
        answer = replace(answer, reason=withdrawn)
    count_uses(context, answer.citations)
    return replace(answer, notices=[*prepared.notices, *answer.notices, *expiry_notices(expired)])


def _withdrawn(prepared: Prepared, view: View) -> str | None:
    """Without it, "I don't know" would invite the caller to learn the same mistake again."""
    rows = withdrawn_matches(view, prepared.query, prepared.selection)
    named = ", ".join(f"{view.id(row)} ({status})" for row, status in rows.items())
    told = f"Nothing current answers it. Withdrawn memories match: {named}. `why` says why."
    return told if rows else None
