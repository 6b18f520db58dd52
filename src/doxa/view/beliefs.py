"""Where every memory stands: now, or as it would under other links."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from doxa.core.enums import Relation, Status
from doxa.view.cascade import NO_HEIR, State, StatusDeriver, settle
from doxa.view.columns import StateColumns
from doxa.view.graph import Edge, Graph, HypotheticalGraph, mark, touching
from doxa.view.index_entry import code
from doxa.view.table import Array

_STATUSES = list(Status)
_state_columns = attrgetter(*State._fields)


def columns(state: State) -> dict[str, int]:
    return {**state._asdict(), "status": code(state.status)}


def columns_of(states: Collection[State]) -> dict[str, Sequence[int]]:
    """Each column's values for several states."""
    found = dict(zip(State._fields, zip(*states, strict=True), strict=False))
    return found | {"status": [code(state.status) for state in states]}


@lru_cache(maxsize=256)  # most memories share a few states
def _state(status: int, *rest: Any) -> State:
    return State(_STATUSES[status], *rest)


def _write(table: StateColumns, states: dict[int, State]) -> None:
    rows = np.fromiter(states, int)
    for name, values in columns_of(states.values()).items():
        table[name][rows] = values


class Beliefs:
    """A graph, and the columns that follow from it. Good for one call."""

    def __init__(self, graph: Graph, table: StateColumns, known: Array | None = None) -> None:
        self.graph = graph
        self.table = table
        self.known = known
        """In the past, a mask of the memories that there were."""
        self.projects: Array | None = None
        """In the past, the project that each was in."""

    @classmethod
    def supposing(cls, edges: Iterable[Edge], known: Array) -> "Beliefs":
        """Worked out afresh, for these memories and those of the edges that lie among them."""
        edges = [edge for edge in edges if known[edge.source] and known[edge.target]]
        graph, table = HypotheticalGraph(None, edges), StateColumns()
        table.append(len(known), **columns(State()))
        _write(table, settle(graph, edges, lambda row: State()))
        return cls(graph, table, known)

    def with_expired(self, rows: Sequence[int]) -> "Beliefs":
        """As they would be if these memories had expired."""
        return self.changed([mark(row, Relation.EXPIRED) for row in rows]) if rows else self

    def without(self, withheld: Sequence[Edge]) -> "Beliefs":
        """As they would be without these links. What replaced a replacement takes its place."""
        if not withheld:
            return self
        skipped = set(withheld)
        bridges = [
            later._replace(target=edge.target)
            for edge in withheld
            if edge.relation is Relation.SUPERSEDES
            for heir in self._line(edge.source, skipped)
            for later in self.graph.into(heir, Relation.SUPERSEDES)
            if later not in skipped and later.source != edge.target
        ]
        return self.changed(bridges, withheld)

    def _line(self, row: int, links: set[Edge]) -> set[int]:
        """The memory, and all that replaced it through these links."""
        found, waiting = set[int](), [row]
        while waiting:
            if (each := waiting.pop()) not in found:
                found.add(each)
                waiting += (
                    e.source for e in self.graph.into(each, Relation.SUPERSEDES) if e in links
                )
        return found

    def changed(self, made: Sequence[Edge], undone: Sequence[Edge] = ()) -> "Beliefs":
        """As they would be with these links made and undone."""
        graph, table = HypotheticalGraph(self.graph, made, undone), StateColumns()
        table.append(len(self.table), **{name: self.table[name] for name in State._fields})
        _write(table, settle(graph, [*made, *undone], self.state))
        return Beliefs(graph, table, self.known)

    @cached_property
    def derived(self) -> StatusDeriver:
        return StatusDeriver(self.graph, lambda row: bool(self.table.grounded[row]))

    def prefetch(self, rows: Sequence[int]) -> None:
        """Read at once the links that explain these memories. Most need none."""
        table, active = self.table, code(Status.ACTIVE)
        originals = map(self.original, rows)
        self.graph.prefetch(
            [row for row in originals if table.status.item(row) != active or table.outdated[row]]
        )

    def state(self, row: int) -> State:
        return _state(*[column.item(row) for column in _state_columns(self.table)])

    def status(self, row: int) -> Status:
        """A reinforcement shares the status of what it reinforces."""
        return _STATUSES[int(self.table.status.item(self.original(row)))]

    def original(self, row: int) -> int:
        """The memory itself, or the one that it reinforces."""
        return int(self.table.heir[row]) if self.table.reinforcement[row] else row

    def wordings(self, row: int) -> list[int]:
        """The memory and its reinforcements."""
        if not self.table.support[row]:
            return [row]
        return [row, *np.flatnonzero((self.table.heir == row) & self.table.reinforcement).tolist()]

    def current(self, rows: Array) -> Array:
        """For each row, the last of its line of heirs."""
        last = self._last[rows]
        return np.where(last == NO_HEIR, rows, last)

    @cached_property
    def _last(self) -> Array:
        last = self.table.heir.copy()
        moving = np.flatnonzero(last != NO_HEIR)
        for _ in range(len(moving).bit_length()):  # each round doubles the distance covered
            moving = moving[last[last[moving]] != NO_HEIR]
            last[moving] = last[last[moving]]
        return np.asarray(last)

    def outdated(self, row: int) -> list[Edge]:
        """The links that outdate its claims, oldest first."""
        return self.derived.outdated(row) if self.table.outdated[row] else []

    def correction(self, edge: Edge) -> int:
        """The memory that now speaks for the source of such a link."""
        return int(self.current(np.array([edge.source]))[0])

    def rivals(self, row: int, *, narrower: bool = False) -> list[int]:
        """The live memories that dispute it or that it overrides. `narrower`: or override it."""
        found: list[int] = []
        if self.status(row) is Status.CONTESTED:
            edges = self.derived.disputes(row).items()
            found += (other for edge, other in edges if edge.relation is Relation.CONTRADICTS)
        if self.table.shadow[row] and not self.derived.fall(row):
            edges = touching(self.graph, row, Relation.SHADOWS).items()
            others = (other for edge, other in edges if narrower or edge.source == row)
            found += (other for other in others if not self.derived.fall(other))
        return list(dict.fromkeys(found))
