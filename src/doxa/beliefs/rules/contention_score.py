"""A question's neighbourhood, and how much the memory disagrees with itself there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from doxa.core.enums import Kind, Relation, Status
from doxa.core.events import MemoryAdded
from doxa.core.records.memory import Memory
from doxa.memoric import DOMAINS, MemoricCode, MemoricCodes, NodeType, node_type
from doxa.view import records
from doxa.view.beliefs import Beliefs
from doxa.view.graph import touching
from doxa.view.index_entry import code
from doxa.view.table import Array
from doxa.view.view import View

HOPS = 2
_PATHS = (
    Relation.ANSWERS,
    Relation.CONTRADICTS,
    Relation.SUPPORTS,
    Relation.REFINES,
    Relation.DEPENDS_ON,
)


@dataclass(frozen=True)
class Coder:
    """Gives a persona's memories their codes."""

    view: View
    hash_name: str = "simhash"
    domains: Sequence[str] = DOMAINS

    def __call__(self, memory: Memory, successor: str | None = None) -> MemoricCode:
        """`successor` is the id of what directly replaced it."""
        start = datetime.fromtimestamp(self.view.index.memories.recorded[0], UTC)
        return MemoricCode.encode(
            memory.text,
            memory.kind,
            memory.confidence,
            tags=memory.tags,
            age=memory.recorded_at - start,
            successor=successor,
            hash_name=self.hash_name,
            domains=self.domains,
        )

    def of(self, row: int, beliefs: Beliefs) -> MemoricCode:
        heir = beliefs.state(beliefs.original(row)).heir
        replaced = beliefs.status(row) is Status.SUPERSEDED
        return self(self.view.memory(row, beliefs), self.view.id(heir) if replaced else None)


def lineage(beliefs: Beliefs, row: int) -> list[int]:
    """A memory, and all that it has come to replace."""
    line, heirs = [row], beliefs.table.heir
    for each in line:
        replaced = {edge.target for edge in beliefs.graph.out(each, Relation.SUPERSEDES)}
        line += sorted(other for other in replaced - {row} if heirs[other] == each)
    return line


def linked(beliefs: Beliefs, row: int, *relations: Relation) -> list[int]:
    """The memories one link away, where a successor stands in for what it replaced."""
    ends = (touching(beliefs.graph, each, *relations) for each in lineage(beliefs, row))
    others = np.array([other for edges in ends for other in edges.values()], int)
    return [int(other) for other in beliefs.current(others)]


class Neighbourhood:
    """The live memories within two links of a question. `live` is a mask of those in sight."""

    def __init__(self, view: View, beliefs: Beliefs, live: Array, question: int) -> None:
        self.question = question
        self.hops = {question: 0}
        for hop in range(1, HOPS + 1):
            for row in [row for row in self.hops if self.hops[row] == hop - 1]:
                others = linked(beliefs, row, *_PATHS)
                self.hops |= {
                    other: hop for other in others if live[other] and other not in self.hops
                }
        self._view, self._beliefs = view, beliefs

    @cached_property
    def memories(self) -> dict[int, Memory]:
        return self._view.memories(self.hops, self._beliefs)

    @cached_property
    def _added(self) -> dict[int, MemoryAdded]:
        """All that a ranking needs of `memories`, which are slow to read with their reasons."""
        view, kept = self._view, self._view.index.memories.passages
        return {row: view.added(row) for row in self.hops if view.sees(row) and kept[row]}

    @cached_property
    def claims(self) -> list[Memory]:
        return [each for each in self.memories.values() if node_type(each.kind) is NodeType.CLAIM]

    @cached_property
    def disputes(self) -> set[frozenset[int]]:
        edges = (
            e for row in self._added for e in self._beliefs.graph.out(row, Relation.CONTRADICTS)
        )
        return {frozenset((e.source, e.target)) for e in edges if e.target in self._added}

    @property
    def resolved(self) -> bool:
        return self._decision is not None and not self.deadlocked

    @property
    def deadlocked(self) -> bool:
        """Another decision contradicts the latest."""
        return self._decision is not None and any(
            self._decision in pair and all(map(self._decides, pair)) for pair in self.disputes
        )

    @cached_property
    def _decision(self) -> int | None:
        """The latest decision that answers the question."""
        answers = linked(self._beliefs, self.question, Relation.ANSWERS)
        return max(filter(self._decides, self.hops.keys() & answers), default=None)

    def _decides(self, row: int) -> bool:
        decisive = code(Kind.DECISION), code(Kind.AXIOM)
        kind = self._view.index.memories.kind[row]
        return kind in decisive and not self._beliefs.table.staged[row]

    @property
    def edge_signal(self) -> float:
        """Rounded, so that a signal at the threshold does not fall just short of it."""
        view, beliefs, added = self._view, self._beliefs, self._added
        sums = (
            sum(records.confidence(view, row, added[row], beliefs) for row in pair) / 2
            for pair in self.disputes
        )
        claims = sum(node_type(each.kind) is NodeType.CLAIM for each in added.values())
        return round(sum(sorted(sums)) / max(claims, 1), 12)

    def scatter(self, coder: Coder) -> float:
        return MemoricCodes.of(map(coder, self.claims)).scatter()

    def contention(self, coder: Coder, weight: float) -> float:
        return (
            (1 - weight) * self.edge_signal + weight * self.scatter(coder)
            if weight
            else self.edge_signal
        )


def open_questions(view: View, beliefs: Beliefs, live: Array) -> Iterable[Neighbourhood]:
    """The newest first."""
    rows = np.flatnonzero(live & (view.index.memories.kind == code(Kind.QUESTION)))[::-1]
    around = (Neighbourhood(view, beliefs, live, row) for row in rows.tolist())
    return (each for each in around if not each.resolved)
