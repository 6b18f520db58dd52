"""Does the memoric code see disagreement? Three experiments and a probe, on a store's own history.

Each gathers its cases once, from the beliefs as they stood at the time. Then any measure can
be tried on them: a hash, or the judge.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from math import comb
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

from doxa.beliefs.rules import track_records
from doxa.beliefs.rules.contention_score import Neighbourhood, lineage, open_questions
from doxa.contention.rules import statistics
from doxa.contention.rules.statistics import Estimate
from doxa.core.enums import RECALLED, Kind, Relation
from doxa.core.records.memory import Memory
from doxa.memoric import NodeType, node_type
from doxa.view.beliefs import Beliefs
from doxa.view.cascade import NO_HEIR
from doxa.view.index_entry import among, code
from doxa.view.view import View

FEWEST = 10  # cases on each side, or stages
FEWEST_AUTHORS = 5
MOST = 1000  # questions, or pairs on each side; more are sampled
PAIRS = 100  # of one question, where each must be visited; more are sampled
STAGES, TOP, ROUTED = 20, 3, 10

_KINDS = list(Kind)
Item = TypeVar("Item")
Spread = Callable[[Sequence[Memory]], float]
"""How far two or more memories disagree, by some measure."""


class Result(NamedTuple):
    """With no estimate, the data is too thin."""

    cases: int
    estimate: Estimate | None = None
    sides: tuple[int, int] | None = None


@dataclass(frozen=True)
class CaseGroups:
    """Groups of memories among which a contradiction appeared, and groups where none did."""

    disputed: list[list[Memory]]
    peaceful: list[list[Memory]]

    def __call__(self, spread: Spread) -> Result:
        sides = len(self.disputed), len(self.peaceful)
        if min(sides) < FEWEST:
            return Result(sum(sides), None, sides)
        scores = ([*map(spread, side)] for side in (self.disputed, self.peaceful))
        return Result(sum(sides), statistics.auc(*scores), sides)


@dataclass(frozen=True)
class Authors:
    """For each author: its claims with later decisions and failures, and its acceptance rate."""

    cases: list[tuple[list[tuple[Memory, Memory, bool]], float]]

    def __call__(self, spread: Spread) -> Result:
        if len(self.cases) < FEWEST_AUTHORS:
            return Result(len(self.cases))

        def reliability(pairs: list[tuple[Memory, Memory, bool]]) -> float:
            bad, good = (
                [spread((a, b)) for a, b, held in pairs if held is side] for side in (False, True)
            )
            return fmean(bad) - fmean(good)

        scores, rates = [reliability(pairs) for pairs, _ in self.cases], [r for _, r in self.cases]
        return Result(len(self.cases), statistics.correlation(scores, rates))


@dataclass(frozen=True)
class Stages:
    """At each stage of the ledger: the edge signal and the claims of each open question."""

    stages: list[list[tuple[float, list[Memory]]]]

    def __call__(self, spread: Spread) -> Result:
        if len(self.stages) < FEWEST:
            return Result(len(self.stages))
        agreed = []
        for questions in self.stages:
            third = sorted(signal for signal, _ in questions)[-TOP]
            routed = sorted(questions, key=lambda each: -spread(each[1]))[:TOP]
            agreed.append(fmean(signal >= third for signal, _ in routed))  # a tie agrees
        return Result(len(self.stages), statistics.share(agreed))


class History:
    def __init__(self, view: View) -> None:
        self._view = view
        self._chance = random.Random(0)
        columns = view.index.memories
        self._kept = (columns.passages > 0) & ~columns.reinforcement
        questions = self._kept & (columns.kind == code(Kind.QUESTION))
        rows = np.flatnonzero(questions)
        latest = view.beliefs.current(rows)
        self._questions = rows[(latest == rows) | ~questions[latest]].tolist()  # each only once
        # A dispute that was settled still happened. One that was declared void did not.
        void = {frozenset(e[:3:2]) for e in view.links(view.position).all(Relation.COMPATIBLE)}
        self._clashes: dict[frozenset[int], int] = {}
        for edge in view.links(view.position).ever(Relation.CONTRADICTS):
            pair = frozenset((edge.source, edge.target))
            if pair not in void and self._kept[[*pair]].all():
                self._clashes.setdefault(pair, edge.since)

    def before_the_link(self) -> CaseGroups:
        """Each question's claims as they stood before the first link among them was made."""
        groups, clashes = CaseGroups([], []), defaultdict(list)
        for pair in self._clashes:
            clashes[min(pair)].append(pair)
        for question in self._sample(self._questions, MOST):
            rows = {row for row in self._answers(question) if self._type(row) is NodeType.CLAIM}
            times = (self._clashes[pair] for row in rows for pair in clashes[row] if pair <= rows)
            first = min(times, default=None)
            position = first or self._view.position + 1
            claims = [claim for row in sorted(rows) if (claim := self._as_of(row, position))]
            if len(claims) > 1:
                (groups.disputed if first else groups.peaceful).append(claims)
        return groups

    def collisions(self) -> CaseGroups:
        """The pairs that contradict, and random pairs of claims."""
        clashing = self._sample(list(self._clashes), MOST)
        rows = [
            row for row in np.flatnonzero(self._kept).tolist() if self._type(row) is NodeType.CLAIM
        ]
        drawn = (frozenset(self._chance.sample(rows, 2)) for _ in range(MOST if rows[1:] else 0))
        others = [pair for pair in dict.fromkeys(drawn) if pair not in self._clashes]

        def first_stated(pairs: list[frozenset[int]]) -> list[list[Memory]]:
            return [[self._stated(row) for row in sorted(pair)] for pair in pairs]

        return CaseGroups(first_stated(clashing), first_stated(others))

    def authors(self) -> Authors:
        view, verdicts = self._view, track_records.verdicts(self._view)
        pairs: dict[str, list[tuple[Memory, Memory, bool]]] = defaultdict(list)
        for question in self._sample(self._questions, MOST):
            answers = [(row, self._stated(row)) for row in self._answers(question)]
            for (row, claim), (later, outcome) in some_pairs(answers):
                decided = node_type(outcome.kind) is NodeType.DECISION
                failed = outcome.kind is Kind.REJECTED or view.beliefs.status(later) not in RECALLED
                if (
                    self._type(row) is NodeType.CLAIM
                    and claim.author != outcome.author
                    and (decided or failed)
                ):
                    pairs[claim.author].append((claim, outcome, not failed))
        tested: dict[str | None, list[bool]] = defaultdict(list)
        for row, held in verdicts.items():
            tested[view.name(view.index.memories.author[row])].append(held)
        both = (name for name in pairs if len({held for _, _, held in pairs[name]}) == 2)
        return Authors([(pairs[name], fmean(tested[name])) for name in both if tested[name]])

    def stages(self) -> Stages:
        return Stages([stage for stage in self._stages() if stage])

    def _stages(self) -> Iterator[list[tuple[float, list[Memory]]]]:
        """The newest open questions at each stage, if the edge signal gives them a top three."""
        view = self._view
        positions = np.unique(np.linspace(0, view.position, STAGES + 1).astype(int))
        for position in positions[1:].tolist():
            known = view.index.memories.position <= position
            beliefs = Beliefs.supposing(view.links(position).all(), known)
            shown = among(beliefs.table.status, RECALLED)
            found = open_questions(view, beliefs, known & shown & self._kept)
            several: list[Neighbourhood] = list(islice((q for q in found if q.claims[1:]), ROUTED))
            routed = [(each.edge_signal, each.claims) for each in several]
            ranked = sorted(signal for signal, _ in routed)
            yield routed if len(routed) > TOP and ranked[-TOP] > ranked[0] else []

    def _answers(self, question: int) -> list[int]:
        """All that ever answered it in any wording, and each of their successors."""
        beliefs, found = self._view.beliefs, set()
        for wording in lineage(beliefs, question):
            for edge in beliefs.graph.into(wording, Relation.ANSWERS):
                row = edge.source
                while row != NO_HEIR and row not in found:
                    found.add(row)
                    row = beliefs.state(row).heir
        return sorted(row for row in found if self._kept[row])

    def _as_of(self, row: int, position: int) -> Memory | None:
        """As it was before that event had any effect. None if it was not there, or had fallen."""
        view = self._view
        later = view.index.memories.position[row] > position
        if later or not track_records.stood(view, row, position - 1):
            return None
        repeats = len(view.links(position - 1).into(row, Relation.REINFORCES))
        claim = self._stated(row)
        return replace(
            claim,
            confidence=min(claim.confidence + repeats * view.settings.reinforce_confidence, 1),
        )

    def _stated(self, row: int) -> Memory:
        """With the confidence that its author gave it."""
        return replace(self._view.memory(row), confidence=self._view.added(row).confidence)

    def _type(self, row: int) -> NodeType:
        return node_type(_KINDS[int(self._view.index.memories.kind[row])])

    def _sample(self, items: list[Item], most: int) -> list[Item]:
        return items if len(items) <= most else self._chance.sample(items, most)


def some_pairs(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """Every pair, each in order. Of too many, a random sample that is the same each time."""
    if comb(len(items), 2) <= PAIRS:
        return list(combinations(items, 2))
    chance = random.Random(0)
    drawn = (sorted(chance.sample(range(len(items)), 2)) for _ in range(PAIRS))
    return [(items[one], items[other]) for one, other in drawn]
