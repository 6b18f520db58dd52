"""How often `ask` answers what memory holds, and abstains on what it does not.

Each single-hop question is asked twice: of the whole conversation, and of the conversation
without the sittings that hold its evidence.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.datasets import FOLDS, Case, Question
from benchmarks.fitting import Weights, fit_classifier
from benchmarks.stores import Stores
from doxa import Answer

# The share of answerable questions in a fit that its threshold lets through.
ANSWER_RATES = {"turn": 0.89, "fact": 0.96}
TABLES = {"ask_weights": False, "ask_keyword_weights": True}  # whether each is for keywords only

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


def fit(
    stores: Stores, tried: Sequence[Trial], ranking: RankWeights, keywords_only: bool
) -> dict[int | None, Weights]:
    """Weights for each fold, fitted without it; and under None, weights fitted on everything."""
    settings = {fold: {"rank_weights": ranking[fold]} for fold in range(FOLDS)}
    asked = list(_ask(stores, tried, settings, keywords_only))
    fitted = {}
    for fold in [*range(FOLDS), None]:
        others = [(trial, answer) for trial, its, answer in asked if its != fold]
        fitted[fold] = _calibrate(others, "turn") | _calibrate(others, "fact")
    return fitted


def score(
    stores: Stores, tried: Sequence[Trial], ranking: RankWeights, fitted: Mapping[str, RankWeights]
) -> None:
    columns = []
    for table, keywords_only in TABLES.items():
        settings = {f: {"rank_weights": ranking[f], table: fitted[table][f]} for f in range(FOLDS)}
        answered = defaultdict(list)
        for trial, _, answer in _ask(stores, tried, settings, keywords_only):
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
    header = ["Data", "Rightly", "Questions", "Doxa", "Doxa, no embedder"]
    report.table("Ask", header, rows)


def _ask(
    stores: Stores, tried: Sequence[Trial], settings: Mapping[int, Any], keywords_only: bool
) -> Iterator[tuple[Trial, int, Answer]]:
    for trial in (trial for trial in tried if trial.questions):
        fold = trial.questions[0].fold
        with stores.open(trial.store, keywords_only=keywords_only, **settings[fold]) as memory:
            for question in trial.questions:
                yield trial, fold, memory.ask(question.text, now=question.now, explain=True)


def _calibrate(asked: Sequence[tuple[Trial, Answer]], kind: str) -> Weights:
    """Fit on the questions that cleared the floors, then move the bias to the answer rate."""
    asked = [
        (trial, answer) for trial, answer in asked if bool(trial.store.turns) == (kind == "turn")
    ]
    cleared = [(trial, answer.signals) for trial, answer in asked if answer.signals]
    names = list(cleared[0][1])
    signals = np.array([[named[name].value for name in names] for _, named in cleared])
    labels = np.array([trial.answerable for trial, _ in cleared])
    weights = fit_classifier(names, signals, labels.astype(float))
    odds = np.sort((signals @ list(weights.values()))[labels])[::-1]
    wanted = round(ANSWER_RATES[kind] * sum(trial.answerable for trial, _ in asked))
    weights[f"{kind}_bias"] -= float(odds[min(wanted, len(odds)) - 1]) - 0.002
    return {name: round(weight, 3) for name, weight in weights.items()}
