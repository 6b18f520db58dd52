"""Decide whether the hits are enough to answer a question."""

import math
from dataclasses import replace

import numpy as np

from doxa.beliefs.rules.contention_score import linked
from doxa.core.enums import Kind, Relation
from doxa.core.records.memory import Answer, Hits, Signal
from doxa.search.rules import reading
from doxa.search.rules.results import Search
from doxa.text.english import STOP_WORDS
from doxa.text.grammar import Part, read
from doxa.text.passages import SIZE
from doxa.text.terms import terms
from doxa.view.index_entry import code

CONSIDERED = 10
USUAL_STANDOUT = 0.2  # stands in when there is only one sitting, and so nothing to compare
HOPELESS = -1.0  # log odds, by a fact's words and meaning alone, that the reader cannot overcome
LEAST_MARGIN, MOST_MARGIN = -25.0, 10.0  # beyond which the reader is no surer


def to_read(search: Search | None) -> list[reading.Passage]:
    return reading.passages(search, _close(search)) if search else []


def _close(search: Search) -> list[int]:
    near = (which for which in search.top(CONSIDERED) if _clears_floors(search, which))
    return [
        which
        for which in near
        if _is(search, search.found.rows[which], Kind.QUESTION) or reading.may_answer(search, which)
    ]


def ground(
    search: Search | None,
    budget: int | None,
    explain: bool,
    spans: reading.Spans | None = None,
) -> Answer:
    """Cite the hits that clear both floors, if together they pass the calibrated test.

    `spans` are the reader's, if there is one.
    """
    if search is None or not (close := _close(search)):
        return Answer(True, [], 0.0, "No memory is close to the question.", None, [])
    answers = {which: _answers(search, which) for which in close}
    if not (eligible := [which for which in close if answers[which]]):
        question = search.view.id(search.found.rows[close[0]])
        return Answer(True, [], 0.0, f"It found the question {question}, and no answer.", None, [])
    settings = search.settings
    weights = settings.ask_keyword_weights if search.query.vector is None else settings.ask_weights
    evidence, read = _evidence(search, eligible), to_read(search) if spans else []
    unread = sum(weights[name] * value for name, value in evidence.items())
    # The reader is not shown what answers a stored question only by its link.
    if spans and answers[eligible[0]] == [search.found.rows[eligible[0]]]:
        weights = settings.ask_reader_weights
        evidence |= _margins(
            "fact" if "fact_bias" in evidence else "turn", read, spans, search.query.asks_past
        )
    source, history = reading.choose(search, read, spans or {})
    if source:
        answers = dict(sorted(answers.items(), key=lambda each: source.row not in each[1]))
    signals = {
        name: Signal(round(value, 4), round(weights[name] * value, 4))
        for name, value in evidence.items()
    }
    odds = sum(signal.effect for signal in signals.values())
    if "fact_read" in evidence and unread < HOPELESS:
        odds = min(odds, unread)  # the reader takes any code for the code that was asked about
    confidence = round((1 + math.tanh(odds / 2)) / 2, 4)
    shown = signals if explain else None
    cited = _cite(search, answers, budget, explain)
    if confidence < settings.ask_min_confidence or not cited:
        reason = "Some memories are related, but none is enough to answer. `recall` shows them."
        return Answer(True, [], confidence, reason, shown, [])
    answer = Answer(False, list(cited), confidence, None, shown, [])
    if not (source and spans):
        return answer
    words = spans[source.text].words
    return replace(answer, text=words, source=search.view.id(source.row), history=history)


def _margins(
    kind: str, read: list[reading.Passage], spans: reading.Spans, past: bool
) -> dict[str, float]:
    """The more that there is to read, the likelier is a span that only looks like an answer."""
    shown = [each.text for each in read if (each.stands or past) and each.text in spans]
    given = [spans[each].margin for each in shown] or [LEAST_MARGIN]
    margins = [min(max(each, LEAST_MARGIN), MOST_MARGIN) / MOST_MARGIN for each in given]
    found = {f"{kind}_read": max(margins), f"{kind}_read_first": margins[0]}
    length = math.log(max(sum(map(len, shown)) / max(len(shown), 1), 1) / 100)
    return found | {"turn_length": length} if kind == "turn" else found


def _answers(search: Search, which: int) -> list[int]:
    """The rows to cite for a candidate. A question stands for its answers, decisions first."""
    row = int(search.found.rows[which])
    if not _is(search, row, Kind.QUESTION):
        return [row]
    answers = [
        each
        for each in linked(search.beliefs, row, Relation.ANSWERS)
        if search.wanted[each] and not _is(search, each, Kind.QUESTION, Kind.REJECTED)
    ]
    return sorted(answers, key=lambda each: (_is(search, each, Kind.DECISION), each), reverse=True)


def _is(search: Search, row: int, *kinds: Kind) -> bool:
    return search.view.index.memories.kind[row] in map(code, kinds)


def _cite(search: Search, answers: dict[int, list[int]], budget: int | None, explain: bool) -> Hits:
    relevance, shares = search.ranking.relevance, dict[int, float]()
    for which, rows in answers.items():
        for row in rows:
            shares.setdefault(row, relevance[which] / relevance.max())
    if shares.keys() - set(search.found.rows[list(answers)].tolist()):
        search = search.raised(shares)
    chosen = search.found.rows.searchsorted(list(shares)).tolist()
    search, chosen = search.arranged(chosen, search.settings.ask_citations)
    cited = [which for which in chosen if not _is(search, search.found.rows[which], Kind.QUESTION)]
    return search.hits(cited, budget, explain)


def _clears_floors(search: Search, which: int) -> bool:
    settings, overlap = search.settings, search.found.overlap[which]
    close = search.ranking.relevance[which] >= settings.ask_min_score
    return bool(
        overlap >= settings.ask_min_overlap and (close or overlap >= settings.ask_strong_overlap)
    )


def _evidence(search: Search, eligible: list[int]) -> dict[str, float]:
    """A stated fact holds its answer alone, and a turn does not, so each has its own weights."""
    found, lead = search.found, eligible[0]
    in_period = found.signals["in_period"][eligible]
    shared = {
        "bias": 1,
        "meaning": found.signals["meaning"][eligible].max(),
        "overlap": found.overlap[eligible].max(),
        "coverage": found.signals["nearby_coverage"][lead],
        "unknown": found.unknown,
    }
    if not search.view.index.memories.conversation[found.rows[lead]]:
        shared["other_subject"] = _other_subject(search, lead)
        return {f"fact_{name}": float(value) for name, value in shared.items()}
    shared |= {
        "in_period": in_period[0],
        "outside_period": bool(search.query.periods) and not in_period.any(),
        "standout": _standout(search, lead),
        "terms": math.log(max(len(search.query.terms), 1)),
    }
    return {f"turn_{name}": float(value) for name, value in shared.items()}


def _other_subject(search: Search, lead: int) -> float:
    """The question names what the fact does not, and passes over the fact's own subject.

    So "What is Bo allergic to?" is not answered by "Ana is allergic to nuts".
    """
    content = search.view.content(search.found.rows[lead])
    if content is None or len(content.text) > SIZE or search.found.overlap[lead] == 1:
        return 0
    words = (word.token.text for word in read(content.text).having(Part.SUBJECT))
    subject = {term for word in words if word.casefold() not in STOP_WORDS for term in terms(word)}
    asks_for_it = search.query.asks_who
    return 0 if asks_for_it or not subject else len(subject - {*search.query.terms}) / len(subject)


def _standout(search: Search, lead: int) -> float:
    """How far the lead is ahead of every other sitting, from 0 to 1. A guess has close rivals."""
    sittings = search.view.index.sittings.links.sitting[search.found.rows]
    # A turn and its correction are no rivals: together they tell what changed.
    row, corrections = int(search.found.rows[lead]), search.corrections
    linked = np.isin(search.found.rows, [*corrections.of(row), *corrections.outdated_by(row)])
    rivals = search.ranking.relevance[(sittings != sittings[lead]) & ~linked]
    if not len(rivals):
        return USUAL_STANDOUT
    return max(1 - float(rivals.max() / search.ranking.relevance[lead]), 0)
