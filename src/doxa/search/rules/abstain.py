"""Decide whether the hits are enough to answer a question."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from doxa.beliefs.rules.contention_score import linked
from doxa.core.enums import Kind, Relation, Status
from doxa.core.records.memory import Answer, Hits, Signal
from doxa.search.rules import reading
from doxa.search.rules.query import Query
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
    return reading.passages(*_leaders(search)) if search else []


def _leaders(search: Search) -> tuple[Search, list[int]]:
    """The best hits that could answer, each after its corrections."""
    search, chosen = search.arranged(search.top(CONSIDERED), CONSIDERED)
    return search, [which for which in chosen if _could_answer(search, which)]


def _could_answer(search: Search, which: int) -> bool:
    return _is(search, search.found.rows[which], Kind.QUESTION) or reading.may_answer(search, which)


def _close(search: Search, margins: Mapping[reading.Passage, float]) -> list[int]:
    """The hits that clear both floors. The reader's chance of an answer counts toward each."""
    chances = {e.row: _chance(m) for e, m in sorted(margins.items(), key=lambda each: each[1])}
    return [
        which
        for which in search.top(CONSIDERED)
        if _clears_floors(search, which, chances.get(int(search.found.rows[which]), 0))
        and _could_answer(search, which)
    ]


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def ground(
    search: Search | None,
    budget: int | None,
    explain: bool,
    spans: reading.Spans | None = None,
) -> Answer:
    """Cite the hits that clear both floors, if together they pass the calibrated test.

    `spans` are the reader's, if there is one.
    """
    margins = reading.margins(search, to_read(search), spans) if search and spans else {}
    if search is None or not (close := _close(search, margins)):
        return Answer(True, [], 0.0, "No memory is close to the question.", None, [])
    answers = {which: _answers(search, which) for which in close}
    if not (eligible := [which for which in close if answers[which]]):
        question = search.view.id(search.found.rows[close[0]])
        return Answer(True, [], 0.0, f"It found the question {question}, and no answer.", None, [])
    settings = search.settings
    weights = settings.ask_keyword_weights if search.query.vector is None else settings.ask_weights
    evidence = _evidence(search, eligible)
    unread = sum(weights[name] * value for name, value in evidence.items())
    # The reader is not shown what answers a stored question only by its link.
    if spans and answers[eligible[0]] == [search.found.rows[eligible[0]]]:
        weights = settings.ask_reader_weights
        kind = "fact" if "fact_bias" in evidence else "turn"
        evidence |= _read_evidence(kind, margins, search.query)
    source, history = reading.choose(search, margins, spans or {})
    if source:
        answers = _led_by(search, source.row, answers)
    signals = {
        name: Signal(round(value, 4), round(weights[name] * value, 4))
        for name, value in evidence.items()
    }
    odds = sum(signal.effect for signal in signals.values())
    if "fact_read" in evidence and unread < HOPELESS:
        odds = min(odds, unread)  # the reader takes any code for the code that was asked about
    confidence = round(_chance(odds), 4)
    shown = signals if explain else None
    cited = _cite(search, answers, budget, explain)
    if confidence < settings.ask_min_confidence or not cited:
        reason = "Some memories are related, but none is enough to answer. `recall` shows them."
        return Answer(True, [], confidence, reason, shown, [])
    answer = Answer(False, list(cited), confidence, None, shown, [])
    if not (source and spans):
        return answer
    words = spans[source.text].words
    if search.beliefs.status(source.row) is Status.CONTESTED:
        answer.notices.append("This answer is in dispute. The citations show each side.")
    return replace(answer, text=words, source=search.view.id(source.row), history=history)


def _led_by(search: Search, source: int, answers: dict[int, list[int]]) -> dict[int, list[int]]:
    """The answer's source first. Of the rest, none that only the reader let through."""
    behind = {which: rows for which, rows in answers.items() if _clears_floors(search, which, 0)}
    return ({w: rows for w, rows in answers.items() if source in rows} | behind) or answers


def _read_evidence(
    kind: str, margins: Mapping[reading.Passage, float], query: Query
) -> dict[str, float]:
    """An answer counts for less, the further its passage is behind the most relevant one.

    The more that there is to read, the likelier is a span that only looks like an answer. And a
    question about oneself shares few words with its answer, so there the reader has more say.
    """
    shown = {each: margin for each, margin in margins.items() if each.stands or query.asks_past}
    top = max((each.relevance for each in shown), default=1)
    given = [
        min(max(margin, LEAST_MARGIN), MOST_MARGIN) + reading.behind(each, top)
        for each, margin in shown.items()
    ] or [LEAST_MARGIN]
    best, first = max(given) / MOST_MARGIN, max(given[0], LEAST_MARGIN) / MOST_MARGIN
    if kind == "fact":
        return {"fact_read": best, "fact_read_first": first}
    length = sum(len(each.text) for each in shown) / len(shown) if shown else 1
    return {
        "turn_read": best,
        "turn_read_first": first,
        "turn_length": math.log(length / 100),
        "turn_self": float(query.about_self),
        "turn_self_read": best * query.about_self,
    }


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


def _clears_floors(search: Search, which: int, read: float) -> bool:
    settings, overlap = search.settings, max(search.found.overlap[which], read)
    close = max(search.ranking.relevance[which], read) >= settings.ask_min_score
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
    subject -= {"user"} if search.query.about_self else set()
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
