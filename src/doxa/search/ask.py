"""The verb `ask`: cite what grounds an answer, or abstain."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from doxa.core import checks
from doxa.core.errors import ModelError
from doxa.core.records.memory import Answer, Moment
from doxa.engine import embed
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.models.reader import Reader
from doxa.search.pipeline import (
    Prepared,
    Result,
    checked_budget,
    count_uses,
    expiry_notices,
    prepare,
    run,
)
from doxa.search.rules.abstain import CONSIDERED, ground, to_read
from doxa.search.rules.own_words import in_own_words
from doxa.search.rules.reading import NO_SPAN, Span, Spans
from doxa.search.rules.results import Search, withdrawn_matches
from doxa.text.answering import is_in_the_first_person, with_its_negation, without_the_past
from doxa.view.view import View

QUESTION = 400  # characters of its end that the reader is shown
TWICE = 4  # of the leading passages, which may be read twice


def find_answer(
    context: Context, prepared: Prepared, budget: int | None, explain: bool
) -> tuple[Answer, int]:
    """Ask one persona. Also returns how many expired memories match."""
    spans, notices = _read(context, prepared)
    decide = partial(ground, budget=budget, explain=explain, spans=spans)
    answer, expired = _search(context, prepared, decide)
    return replace(answer, notices=[*answer.notices, *notices]), expired


def _search(
    context: Context, prepared: Prepared, finish: Callable[[Search | None], Result]
) -> tuple[Result, int]:
    """Reading and deciding must meet the same candidates."""
    return run(context, prepared, lambda search: finish(search and in_own_words(search)))


def _read(context: Context, prepared: Prepared) -> tuple[Spans | None, list[str]]:
    """Outside the view's lock, since it takes far longer than a search."""
    if prepared.query.vector is None:
        return None, []  # the notice about the embedder covers it
    passages, _ = _search(context, prepared, to_read)
    if not (starts := {each.text: each.start for each in passages}):
        return None, []
    # A question that a turn passes over makes the reader miss its answer, so it is read alone too.
    replies = {text: text[start + 1 :] for text, start in islice(starts.items(), TWICE) if start}
    alone = {text: own for text, own in replies.items() if is_in_the_first_person(own)}
    shown = dict.fromkeys(alone.values(), 0) | starts
    try:
        rows = _spans(context.reader, without_the_past(prepared.text[-QUESTION:]), list(shown))
    except ModelError as error:
        return None, embed.degraded(f"The hits were cited, and not read. {error}")
    spans = {
        text: Span(margin, with_its_negation(text, int(start), int(end)))
        if start >= shown[text]
        else NO_SPAN
        for text, (margin, start, end) in zip(shown, rows, strict=True)
    }
    return {text: max(spans[text], spans[alone.get(text, text)]) for text in starts}, []


def _spans(reader: Reader, question: str, texts: list[str]) -> list[list[float]]:
    try:
        rows = np.asarray(reader.read([(question, each) for each in texts]), float)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The reader failed with {type(error).__name__}.") from error
    if rows.shape != (len(texts), 3) or not np.isfinite(rows).all():
        raise ModelError("The reader must return three finite numbers for each pair.")
    return list(rows.tolist())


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
