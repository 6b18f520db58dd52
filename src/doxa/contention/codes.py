"""`Doxa.memoric`: codes, and the experiments that test them."""

import sys
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Unpack

import numpy as np

from doxa.beliefs.constitution import domains
from doxa.beliefs.rules import candidate
from doxa.beliefs.rules.compare import compare_pair
from doxa.beliefs.rules.contention_score import Coder
from doxa.beliefs.rules.judge import Comparison, Verdict
from doxa.beliefs.stance_loop import StanceLoop
from doxa.contention.rules.experiments import History, Result, Spread, some_pairs
from doxa.core.enums import Capability, Status
from doxa.core.errors import InputError
from doxa.core.records.contention import Experiment
from doxa.core.records.memory import Memory
from doxa.engine import get_and_list
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs, operator_only
from doxa.engine.rules.filters import wanted
from doxa.memoric import HASHES, MemoricCode, MemoricCodes
from doxa.view.view import View

_SCORES = {Verdict.SAME: 0.0, Verdict.DISTINCT: 0.25, Verdict.UNSURE: 0.75, Verdict.SURE: 1.0}
_CRITERIA: dict[str, tuple[str, Callable[[float], bool] | None]] = {
    "disagreement": ("AUC > 0.7", lambda value: value > 0.7),
    "track records": ("|r| > 0.6", lambda value: abs(value) > 0.6),
    "routing": ("agreement > 0.9", lambda value: value > 0.9),
    "collision probe": ("an AUC under 0.5 is inverted", None),
}


class Memoric(Verbs):
    """`Doxa.memoric`: 96-bit sketches of memories, and the experiments that test them."""

    @needs(Capability.READ)
    def code(self, memory_id: str, hash_name: str = "simhash") -> MemoricCode:
        """Return one memory's code."""

        def look(view: View) -> MemoricCode:
            row = get_and_list.find(view, memory_id, self._context.caller)
            if view.beliefs.status(row) is Status.FORGOTTEN:
                raise InputError(f"Memory {view.id(row)} is forgotten, so it has no code.")
            return Coder(view, hash_name, domains(view)).of(row, view.beliefs)

        return self._context.read(look)

    @needs(Capability.READ)
    def codes(
        self, hash_name: str = "simhash", **filters: Unpack[Filters]
    ) -> tuple[list[str], MemoricCodes]:
        """Return the ids and codes of the current memories."""
        selection = get_and_list.select(filters)

        def look(view: View) -> tuple[list[str], MemoricCodes]:
            memories = view.memories(np.flatnonzero(wanted(view, selection))).values()
            coder = Coder(view, hash_name, domains(view))
            return [each.id for each in memories], MemoricCodes.of(map(coder, memories))

        return self._context.read(look)

    @property
    def domains(self) -> tuple[str, ...]:
        """The names that a code's six domain bits stand for."""
        return self._context.read(domains)

    @operator_only
    def experiments(self) -> list[Experiment]:
        """Run each experiment under each hash, and for the judge. Nothing is written."""
        return self._context.read(lambda view: list(self._run(view)))

    def _run(self, view: View) -> Iterator[Experiment]:
        history = History(view)
        gathered: tuple[Callable[[Spread], Result], ...] = (
            history.before_the_link(),
            history.authors(),
            history.stages(),
            history.collisions(),
        )
        for name, trial in zip(_CRITERIA, gathered, strict=True):
            probing = _CRITERIA[name][1] is None
            for hash_name in HASHES:
                yield _experiment(
                    name, hash_name, trial(_by_code(view, hash_name, semantic=probing))
                )
            if probing:
                gap = _by_pairs(lambda one, other: abs(one.confidence - other.confidence))
                yield _experiment(name, "confidence", trial(gap))
            yield _experiment(name, *self._by_judge(view, trial))

    def _by_judge(self, view: View, trial: Callable[[Spread], Result]) -> tuple[str, Result]:
        """The trial runs twice: first to learn which pairs the stance model must weigh."""
        stance_loop = StanceLoop(self._context, 0)
        comparisons: dict[tuple[str, str], Comparison] = {}

        def distance(one: Memory, other: Memory) -> float:
            if (pair := (one.id, other.id)) not in comparisons:
                first, second = (
                    candidate.Candidate.stored(view, get_and_list.find(view, each)) for each in pair
                )
                comparisons[pair] = compare_pair(view, first, second, trained=stance_loop.trained)
            return _SCORES[stance_loop.judgements({pair: comparisons[pair]})[pair].verdict]

        trial(spread := _by_pairs(distance))
        stance_loop.ask_model(comparisons.values(), sys.maxsize)
        return "judge, rules only" if stance_loop.notices else "judge", trial(spread)


def _by_pairs(distance: Callable[[Memory, Memory], float]) -> Spread:
    return lambda memories: fmean(distance(*pair) for pair in some_pairs(memories))


def _by_code(view: View, hash_name: str, *, semantic: bool) -> Spread:
    coder = Coder(view, hash_name)
    known: dict[tuple[str, float], MemoricCode] = {}

    def code(memory: Memory) -> MemoricCode:
        if (key := (memory.id, memory.confidence)) not in known:
            known[key] = coder(memory)
        return known[key]

    if semantic:
        return _by_pairs(lambda one, other: code(one).semantic_distance(code(other)))
    return lambda memories: MemoricCodes.of(map(code, memories)).scatter()


def _experiment(name: str, measure: str, result: Result) -> Experiment:
    criterion, passes = _CRITERIA[name]
    if result.estimate is None:
        return Experiment(
            name, measure, criterion, result.cases, None, None, "too thin", result.sides
        )
    value, low, high = (round(each, 3) for each in result.estimate)
    if passes:
        verdict = "passes" if passes(result.estimate.value) else "fails"
    else:
        verdict = "inverted" if high < 0.5 else "separates" if low > 0.5 else "no signal"
    return Experiment(
        name, measure, criterion, result.cases, value, (low, high), verdict, result.sides
    )
