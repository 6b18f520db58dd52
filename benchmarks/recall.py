"""Recall@10: the share of a question's evidence among the first ten hits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from benchmarks import report
from benchmarks.baselines import Baselines
from benchmarks.datasets import FOLDS, Case, Question
from benchmarks.fitting import Ranked, Weights, fit_ranker
from benchmarks.stores import Stores
from doxa import Settings

CUT = 10
FIT_DEPTH = 300  # hits for each question that a fit looks at

Sets = Mapping[str, Sequence[Case]]


def fit(stores: Stores, sets: Sets) -> dict[int | None, Weights]:
    """Weights for each fold, fitted without it; and under None, weights fitted on everything."""
    names = list(Settings.load(Settings()).rank_weights)
    examples = [example for cases in sets.values() for example in _examples(stores, cases, names)]
    return {
        fold: fit_ranker(names, [example for example in examples if example.fold != fold])
        for fold in [*range(FOLDS), None]
    }


def score(stores: Stores, sets: Sets, weights: Mapping[int | None, Weights]) -> None:
    rows = []
    for name, cases in sets.items():
        found: dict[str, list[float]] = defaultdict(list)
        for case in cases:
            for ranker, question, refs in _answers(stores, case, weights):
                found[ranker].append(len(question.evidence & set(refs)) / len(question.evidence))
        means = [report.mean(shares, interval=ranker == "Doxa") for ranker, shares in found.items()]
        rows.append([name, len(found["Doxa"]), *means])
    header = ["Data", "Questions", "BM25", "Plain hybrid", "Doxa", "Doxa, no embedder"]
    report.table(f"Recall@{CUT}", header, rows)


def _examples(stores: Stores, cases: Sequence[Case], names: list[str]) -> Iterator[Ranked]:
    # A small set counts for less than a large one, but not in proportion.
    weight = sum(len(case.questions) for case in cases) ** -0.5
    # The shipped weights have seen every fold, so they must not choose what the fit looks at.
    neutral = dict.fromkeys(names, 0.0) | {"keywords": 1, "meaning": 2, "nearby_coverage": 1}
    for case in cases:
        with stores.open(case, rank_weights=neutral, mmr_lambda=1) as memory:
            for question in case.questions:
                hits = memory.recall(question.text, FIT_DEPTH, now=question.now, explain=True)
                signals = [[(hit.signals or {})[name].value for name in names] for hit in hits]
                evidence = [hit.ref in question.evidence for hit in hits]
                yield Ranked(np.array(signals), np.array(evidence), weight, question.fold)


def _answers(
    stores: Stores, case: Case, weights: Mapping[int | None, Weights]
) -> Iterator[tuple[str, Question, Iterable[str | None]]]:
    baselines = Baselines([f"{turn.speaker}: {turn.text}" for turn in case.turns], stores.embedder)
    for name, ranker in (("BM25", baselines.bm25), ("Plain hybrid", baselines.hybrid)):
        for question in case.questions:
            order = np.argsort(-ranker(question.text), kind="stable")[:CUT]
            yield name, question, [case.turns[number].ref for number in order]
    for name, keywords_only in (("Doxa", False), ("Doxa, no embedder", True)):
        for fold in sorted({question.fold for question in case.questions}):
            with stores.open(
                case, keywords_only=keywords_only, rank_weights=weights[fold]
            ) as memory:
                for question in (asked for asked in case.questions if asked.fold == fold):
                    hits = memory.recall(question.text, CUT, now=question.now)
                    yield name, question, [hit.ref for hit in hits]
