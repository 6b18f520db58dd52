"""What a change does to the operator's memories and to the constitution, whatever verb made it."""

from collections.abc import Iterable, Iterator, Sequence

from doxa.core.enums import RECALLED, Kind, Relation, Status
from doxa.core.events import Event, Link, MemoryAdded, MemoryMoved, MemoryRevised
from doxa.engine.rules.authority import Authority
from doxa.view.cascade import State, justifications, settle
from doxa.view.graph import Edge, HypotheticalGraph, touching
from doxa.view.view import View

_GROUNDS = Relation.DEPENDS_ON, Relation.OUTRIGHT


def overruling(view: View, events: Sequence[Event]) -> str | None:
    """What these events would do that only the operator may, if anything.

    An agent may dispute the operator's memory and repeat it. It may also refute a premise that the
    operator chose to rest a memory on. Forgetting has a policy of its own.
    """
    return next(_Outcome(view, events).offences(), None)


class _Outcome:
    """The links and states after some events. New memories get the rows that follow the last."""

    def __init__(self, view: View, events: Sequence[Event]) -> None:
        self._view, self._stored = view, len(view.index.memories)
        done = [event.structure for event in events]
        self._added = dict(enumerate((e for e in done if isinstance(e, MemoryAdded)), self._stored))
        self._rows = {added.id: row for row, added in self._added.items()}
        self._moved = {self._row(e.id) for e in done if isinstance(e, MemoryMoved)}
        linking = [e for e in done if isinstance(e, MemoryAdded | MemoryRevised)]
        made = self._edges(link for each in linking for link in each.links)
        self._made = [edge._replace(since=view.position + 1) for edge in made]
        self._undone = self._edges(link for each in linking for link in each.undone)
        self._graph = HypotheticalGraph(view.beliefs.graph, self._made, self._undone)
        self._changed = settle(self._graph, [*self._made, *self._undone], self._before)

    def offences(self) -> Iterator[str]:
        if any(map(self._changes_constitution, {*self._changed, *self._added})):
            yield "Changing the constitution"
        if any(map(self._is_operators, self._moved)):
            yield "Moving the operator's memory"
        for row in filter(self._is_operators, self._changed):
            yield from self._changes_of_status(row)
        for edge in self._made:
            if edge.relation is Relation.OUTDATES and self._is_operators(edge.target):
                yield "Marking the operator's memory as outdated"
            if edge.relation is Relation.DEPENDS_ON and self._loses_own_ground(edge.source):
                yield "Resting the operator's memory on a premise"
        for edge in self._undone:
            if edge.relation is Relation.REINFORCES and self._is_operators(edge.source):
                yield "Splitting off the operator's words"
            if edge.relation is Relation.CONTRADICTS and self._closes_dispute(edge):
                yield "Closing a dispute over the operator's memory"

    def _changes_constitution(self, row: int) -> bool:
        def in_force(state: State) -> bool:
            return state.status in RECALLED and not (state.staged or state.reinforcement)

        added = self._added.get(row) or self._view.added(row)
        was = row < self._stored and in_force(self._before(row))
        return added.kind is Kind.AXIOM and was != in_force(self._after(row))

    def _changes_of_status(self, row: int) -> Iterator[str]:
        before, after = self._before(row).status, self._after(row).status
        if before in RECALLED and after not in {*RECALLED, Status.UNSUPPORTED}:
            yield "Withdrawing the operator's memory"
        regrounded = any(edge.source == row and edge.relation in _GROUNDS for edge in self._made)
        by_premise = before is Status.UNSUPPORTED and not regrounded
        if before not in RECALLED and after in RECALLED - {Status.CONTESTED} and not by_premise:
            yield "Bringing back the operator's memory"

    def _loses_own_ground(self, row: int) -> bool:
        stood = self._is_operators(row) and [] in justifications(self._view.beliefs.graph, row)
        return stood and [] not in justifications(self._graph, row)

    def _closes_dispute(self, edge: Edge) -> bool:
        """Other than by withdrawing one side, or taking it elsewhere."""
        ends = {edge.source, edge.target}
        still = edge.target in touching(self._graph, edge.source, Relation.CONTRADICTS).values()
        standing = all(self._after(row).status in RECALLED for row in ends)
        over = standing and not still and ends.isdisjoint(self._moved)
        return over and any(map(self._is_operators, ends))

    def _is_operators(self, row: int) -> bool:
        return row < self._stored and Authority.of(self._view, row).operator

    def _before(self, row: int) -> State:
        return self._view.beliefs.state(row) if row < self._stored else State()

    def _after(self, row: int) -> State:
        return self._changed.get(row) or self._before(row)

    def _row(self, memory_id: str) -> int:
        row = self._rows.get(memory_id, self._view.row(memory_id))
        assert row is not None
        return row

    def _edges(self, links: Iterable[Link]) -> list[Edge]:
        return [
            Edge(self._row(e.source), e.relation, self._row(e.target), e.reason, e.since, e.claim)
            for e in links
        ]
