"""How often `ask` answers what memory holds, and abstains on what it does not.

Each single-hop question is asked twice: of the whole conversation, and of the conversation
without the sittings that hold its evidence.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.datasets import FOLDS, Case, Question
from benchmarks.fitting import Weights, fit_classifier
from benchmarks.stores import Stores
from doxa import Answer, Signal
from doxa.text.terms import terms

# The share of answerable questions in a fit that its threshold lets through.
ANSWER_RATES = {"turn": 0.89, "fact": 0.96}
# Each table of weights, with the options under which it is used.
TABLES: dict[str, dict[str, Any]] = {
    "ask_reader_weights": {},
    "ask_weights": {"reader": "none"},
    "ask_keyword_weights": {"keywords_only": True},
}
LONG_CHATS, SHORT_CHATS = ("BEAM", "BEAM, users' turns"), "Facts in passing"
READER_ONLY = *LONG_CHATS, SHORT_CHATS  # nothing else can tell these apart, so only it fits them


RankWeights = Mapping[int | None, Weights]


@dataclass(frozen=True)
class Trial:
    data: str
    store: Case
    questions: list[Question]
    answerable: bool


def trials(conversations: Sequence[Case], facts: Sequence[Case]) -> Iterator[Trial]:
    for case in conversations:
        asked = [question for question in case.questions if question.single_hop]
        yield Trial("LoCoMo", case, asked, True)
        sitting_of = {turn.ref: turn.conversation for turn in case.turns}
        groups = defaultdict(list)
        for question in asked:
            groups[frozenset(sitting_of[ref] for ref in question.evidence)].append(question)
        for number, (left_out, questions) in enumerate(groups.items()):
            turns = [turn for turn in case.turns if turn.conversation not in left_out]
            yield Trial("LoCoMo", Case(f"{case.name} {number}", [], turns), questions, False)
    for case, other in zip(facts, [*facts[1:], facts[0]], strict=True):
        strangers = [replace(asked, fold=case.questions[0].fold) for asked in other.questions]
        yield Trial("Ten facts", case, case.questions, True)
        yield Trial("Ten facts, another subject", case, strangers, False)
        yield Trial("Ten facts, near misses", case, case.near_misses, False)


def long_chats(data: str, chats: Iterable[Case]) -> Iterator[Trial]:
    for case in chats:
        kinds = "information_extraction", "knowledge_update"
        yield Trial(data, case, [each for each in case.questions if each.kind in kinds], True)
        yield Trial(data, case, case.near_misses, False)


def short_chats(chats: Iterable[Case]) -> Iterator[Trial]:
    """Half of the questions at a time lose their turns, and the replies to those."""
    for case in chats:
        yield Trial(SHORT_CHATS, case, case.questions, True)
        for half in (0, 1):
            asked = case.questions[half::2]
            gone = {str(int(ref) + step) for q in asked for ref in q.evidence for step in (0, 1)}
            turns = [turn for turn in case.turns if turn.ref not in gone]
            yield Trial(SHORT_CHATS, Case(f"{case.name} {half}", [], turns), asked, False)


def score_text(stores: Stores, sets: Mapping[str, Iterable[Case]]) -> None:
    """`text` is right if it has half of the terms of the expected answer, or is a part of it."""
    rows = []
    for data, cases in sets.items():
        found = []
        for case in cases:
            with stores.open(case) as memory:
                for asked in (q for q in case.questions if q.single_hop or data != "LoCoMo"):
                    said = set(terms(memory.ask(asked.text, now=asked.now).text or ""))
                    right = set(terms(asked.answer))
                    holds = bool(said) and (2 * len(said & right) >= len(right) or said <= right)
                    found.append((bool(said), holds))
        given = [holds for answered, holds in found if answered]
        rows.append([data, *report.share([holds for _, holds in found]), report.share(given)[1]])
    header = ["Data", "Right", "Share", "95% interval", "Of those answered"]
    report.table("The text of the answer", header, rows)


def fit(
    stores: Stores, tried: Sequence[Trial], ranking: RankWeights, table: str
) -> dict[int | None, Weights]:
    """Weights for each fold, fitted without it; and under None, weights fitted on everything."""
    settings = {fold: {"rank_weights": ranking[fold]} for fold in range(FOLDS)}
    fitting = [each for each in tried if not TABLES[table] or each.data not in READER_ONLY]
    asked = list(_ask(stores, fitting, settings, table))
    fitted = {}
    for fold in [*range(FOLDS), None]:
        others = [(trial, answer) for trial, its, answer in asked if its != fold]
        fitted[fold] = _calibrate(others, "turn") | _calibrate(others, "fact")
    return fitted


def score(
    stores: Stores, tried: Sequence[Trial], ranking: RankWeights, fitted: Mapping[str, RankWeights]
) -> None:
    columns = []
    for table in TABLES:
        settings = {f: {"rank_weights": ranking[f], table: fitted[table][f]} for f in range(FOLDS)}
        answered = defaultdict(list)
        for trial, _, answer in _ask(stores, tried, settings, table):
            answered[trial.data, trial.answerable].append(not answer.abstained)
        columns.append(answered)
    rows = [
        [
            data,
            "answers" if answerable else "abstains",
            len(outcomes),
            *(
                report.mean(
                    [each == answerable for each in column[data, answerable]], interval=True
                )
                for column in columns
            ),
        ]
        for (data, answerable), outcomes in columns[0].items()
    ]
    header = ["Data", "Rightly", "Questions", "Doxa", "No reader", "No embedder"]
    report.table("Ask", header, rows)


def _ask(
    stores: Stores, tried: Sequence[Trial], settings: Mapping[int, Any], table: str
) -> Iterator[tuple[Trial, int, Answer]]:
    for trial in (trial for trial in tried if trial.questions):
        fold = trial.questions[0].fold
        with stores.open(trial.store, **TABLES[table], **settings[fold]) as memory:
            for question in trial.questions:
                yield trial, fold, memory.ask(question.text, now=question.now, explain=True)


def _calibrate(asked: Sequence[tuple[Trial, Answer]], kind: str) -> Weights:
    """Fit on the questions that cleared the floors, then move the bias to the answer rate.

    Questions about oneself are held to that rate apart from the rest, where a signal names them.
    """
    asked = [
        (trial, answer) for trial, answer in asked if bool(trial.store.turns) == (kind == "turn")
    ]
    cleared = [(trial, answer.signals) for trial, answer in asked if answer.signals]
    names = list(cleared[0][1])
    signals = np.array([[named[name].value for name in names] for _, named in cleared])
    labels = np.array([trial.answerable for trial, _ in cleared])
    weights = fit_classifier(names, signals, labels.astype(float))
    answerable = [answer.signals or {} for trial, answer in asked if trial.answerable]
    others = [each for each in answerable if not _is_about_self(each)]
    weights[f"{kind}_bias"] -= _threshold(others, weights, ANSWER_RATES[kind])
    if of_self := [each for each in answerable if _is_about_self(each)]:
        weights["turn_self"] -= _threshold(of_self, weights, ANSWER_RATES[kind])
    return {name: round(weight, 3) for name, weight in weights.items()}


def _is_about_self(signals: Mapping[str, Signal]) -> bool:
    return "turn_self" in signals and bool(signals["turn_self"].value)


def _threshold(answerable: Sequence[Mapping[str, Signal]], weights: Weights, rate: float) -> float:
    """The odds that this share of the questions reach. One with no signals reaches none."""
    odds = [sum(weights[name] * s.value for name, s in each.items()) for each in answerable if each]
    return sorted(odds, reverse=True)[min(round(rate * len(answerable)), len(odds)) - 1] - 0.002
