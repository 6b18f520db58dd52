"""Recall@10: the share of a question's evidence among the first ten hits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.baselines import Baselines
from benchmarks.datasets import FOLDS, Case, Question, uncut
from benchmarks.fitting import Ranked, Weights, fit_ranker
from benchmarks.stores import Stores
from doxa import Doxa, Hit, Settings
from doxa.engine.rules.filters import Selection
from doxa.search.rules.query import Query
from doxa.search.rules.results import look_up, ranked
from doxa.view.view import View

CUT = 10
SIGNALS = list(Settings.load(Settings()).rank_weights)

Sets = Mapping[str, Sequence[Case]]
Fits = Mapping[int | None, Weights]
"""Weights for each fold, fitted without it; and under None, weights fitted on everything."""


def fit(stores: Stores, sets: Sets) -> Fits:
    return _by_fold(SIGNALS, [each for cases in sets.values() for each in examples(stores, cases)])


def fit_reranking(stores: Stores, sets: Sets, ranking: Fits) -> Fits:
    """How many of the ranker's points one unit of the reranker's log odds is worth."""
    shortlists = []
    for cases in sets.values():
        for case in cases:
            plain = {"rerank_weights": {"verdict": 1}, "mmr_lambda": 1, "max_nudge": 0}
            settings = {fold: plain | {"rank_weights": ranking[fold]} for fold in range(FOLDS)}
            for memory, question in _asked(stores, case, settings):
                depth = memory.settings.rerank_depth
                hits = _recall(memory, question, depth, explain=True, rerank=True)
                signals = np.array([_points_and_verdict(hit) for hit in hits])
                refs = [hit.ref for hit in hits]
                shortlists.append(Ranked.of(signals, refs, question, _weight(cases)))
    fits = _by_fold(["points", "verdict"], shortlists)
    return {fold: {"verdict": round(w["verdict"] / w["points"], 3)} for fold, w in fits.items()}


def score(stores: Stores, sets: Sets, ranking: Fits, reranking: Fits) -> None:
    settings = {
        fold: {"rank_weights": ranking[fold], "rerank_weights": reranking[fold]}
        for fold in range(FOLDS)
    }
    rows, gains = [], []
    for name, cases in sets.items():
        found: dict[str, list[float]] = defaultdict(list)
        for case in cases:
            for ranker, question, refs in _answers(stores, case, settings):
                found[ranker].append(_share(question, refs))
        means = [
            report.mean(shares, interval=ranker in ("Doxa", "Reranked"))
            for ranker, shares in found.items()
        ]
        rows.append([name, len(found["Doxa"]), *means])
        steps = ("Doxa", "Plain hybrid"), ("Reranked", "Doxa")
        differences = (np.subtract(found[new], found[old]).tolist() for new, old in steps)
        gains.append([name, *(report.mean(each, interval=True) for each in differences)])
    report.table(f"Recall@{CUT}", ["Data", "Questions", *found], rows)
    header = ["Data", "Doxa over the plain hybrid", "Reranked over Doxa"]
    report.table("Gains, question by question", header, gains)


def score_more(stores: Stores, sets: Sets, ranking: Fits) -> None:
    """Doxa alone. Of a turn that was cut, any message counts, or only one with the answer."""
    settings, rows = {fold: {"rank_weights": ranking[fold]} for fold in range(FOLDS)}, []
    for name, cases in sets.items():
        loose, strict = [], []
        for memory, question in (each for c in cases for each in _asked(stores, c, settings)):
            refs = [hit.ref for hit in _recall(memory, question, CUT)]
            loose.append(_share(question, refs))
            strict.append(_share(question, (ref for ref in refs if ref not in question.idle)))
        rows.append([name, len(loose), report.mean(loose, interval=True), report.mean(strict)])
    report.table("Other kinds of talk", ["Data", "Questions", "Doxa", "With the answer"], rows)


def _share(question: Question, refs: Iterable[str | None]) -> float:
    return len(question.evidence.intersection(map(uncut, refs))) / len(question.evidence)


def examples(stores: Stores, cases: Sequence[Case]) -> Iterator[Ranked]:
    """Every candidate of each question. No weight has a say in which those are."""
    for case in cases:
        with stores.open(case) as memory:
            refs: dict[int, str | None] = {}
            for question in case.questions:
                yield _example(memory, question, refs, _weight(cases))


def _example(
    memory: Doxa, question: Question, refs: dict[int, str | None], weight: float
) -> Ranked:
    context = memory._context  # a hit shows its signals, but not every candidate is a hit
    vector = context.embedder.embed([question.text])[0]
    query = Query.read(question.text, vector, question.now or context.now())
    selection = Selection(until=question.until)

    def look(view: View) -> Ranked:
        lookup = look_up(view, query, selection, CUT, memory.settings)
        if (searched := ranked(view, lookup, query, selection, memory.settings)) is None:
            raise LookupError(f"Nothing matches {question.text!r}.")
        rows = searched.found.rows.tolist()
        refs.update((row, view.memory(row).ref) for row in rows if row not in refs)
        signals = np.stack([searched.found.signals[name] for name in SIGNALS], axis=1)
        return Ranked.of(signals, [refs[row] for row in rows], question, weight)

    return context.read(look)


def _weight(cases: Sequence[Case]) -> float:
    """A small set counts for less than a large one, but not in proportion."""
    return cases[0].weight * float(sum(len(case.questions) for case in cases) ** -0.5)


def _by_fold(names: Sequence[str], ranked: Sequence[Ranked]) -> Fits:
    return {
        fold: fit_ranker(names, [example for example in ranked if example.fold != fold])
        for fold in [*range(FOLDS), None]
    }


def _recall(memory: Doxa, question: Question, limit: int, **options: Any) -> Sequence[Hit]:
    return memory.recall(question.text, limit, now=question.now, until=question.until, **options)


def _points_and_verdict(hit: Hit) -> tuple[float, float]:
    signals = hit.signals or {}
    return sum(signals[name].effect for name in SIGNALS), signals["reranked"].effect


def _asked(
    stores: Stores, case: Case, settings: Mapping[int, Any], *, keywords_only: bool = False
) -> Iterator[tuple[Doxa, Question]]:
    """Each question, fold by fold, with the store under that fold's settings."""
    for fold in sorted({question.fold for question in case.questions}):
        with stores.open(case, keywords_only=keywords_only, **settings[fold]) as memory:
            yield from ((memory, asked) for asked in case.questions if asked.fold == fold)


def _answers(
    stores: Stores, case: Case, settings: Mapping[int, Any]
) -> Iterator[tuple[str, Question, Iterable[str | None]]]:
    baselines = Baselines([f"{turn.speaker}: {turn.text}" for turn in case.turns], stores.embedder)
    for name, ranker in (("BM25", baselines.bm25), ("Plain hybrid", baselines.hybrid)):
        for question in sorted(case.questions, key=lambda question: question.fold):
            turns = (case.turns[n] for n in np.argsort(-ranker(question.text), kind="stable"))
            said = (t for t in turns if not (question.until and t.at and t.at > question.until))
            yield name, question, [turn.ref for turn in islice(said, CUT)]
    ways = ("Doxa", False, False), ("Reranked", False, True), ("No embedder", True, False)
    for name, keywords_only, rerank in ways:
        for memory, question in _asked(stores, case, settings, keywords_only=keywords_only):
            hits = _recall(memory, question, CUT, rerank=rerank)
            yield name, question, [hit.ref for hit in hits]
