"""Truth maintenance: what a change of links does to every status, in time linear in its reach.

A status depends only on the links in force, never on the order in which they came. That is why
undoing a link restores exactly what it brought down.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from doxa.core.enums import Relation, Status
from doxa.core.right_of_way import give_way
from doxa.view.graph import BEARING, WATCHERS, Edge, Graph, touching

NO_HEIR = -1
_JUSTIFYING = Relation.DEPENDS_ON, Relation.OUTRIGHT
_GROUNDS = *_JUSTIFYING, Relation.REFUTED
_FALLS = Relation.FORGOTTEN, Relation.REFUTED, Relation.EXPIRED, Relation.QUARANTINED
# Links that by themselves change nothing in a state but whether its premises hold.
_PLAIN = frozenset({*_JUSTIFYING, Relation.UNJUDGED, Relation.JUDGED})


class State(NamedTuple):
    """What is derived for one memory. The defaults are those of a memory with no links."""

    status: Status = Status.ACTIVE
    grounded: bool = True
    """It is not refuted, and was stated outright or has a justification that is grounded."""
    heir: int = NO_HEIR
    """The row that replaced it, or that it reinforces."""
    reinforcement: bool = False
    """It is a reinforcement: another wording of its heir."""
    support: int = 0
    """How many reinforcements it has."""
    shadow: bool = False
    """It overrides a global memory, or a project's memory overrides it."""
    staged: bool = False
    outdated: bool = False
    """Some claim of it is no longer true."""


def settle(
    graph: Graph, changed: Iterable[Edge], before: Callable[[int], State]
) -> dict[int, State]:
    """The states that differ, now that the `changed` edges have been made or undone in `graph`."""
    edges, before = list(changed), cache(before)
    support = Counter[int]()  # what each gained. Counting them all would make repeats quadratic.
    for source in {edge.source for edge in edges if edge.relation is Relation.REINFORCES}:
        support.update(edge.target for edge in graph.out(source, Relation.REINFORCES)[-1:])
        support.subtract([before(source).heir] if before(source).reinforcement else [])
    grounded = _ground(graph, {e.source for e in edges if e.relation in _GROUNDS}, before)
    states = StatusDeriver(
        graph, lambda row: grounded[row] if row in grounded else before(row).grounded
    )
    moved = {row for row, holds in grounded.items() if holds != before(row).grounded}
    for edge in edges:
        if edge.relation in (Relation.SUPERSEDES, Relation.OUTDATES, *_FALLS):
            moved.add(edge.target)
    linked = [row for row in moved if not states.is_plain(row)]
    moved |= {edge.target for row in linked for edge in graph.out(row, Relation.OUTDATES)}
    rows = moved | {edge.source for edge in edges} | support.keys()
    rows |= {edge.target for edge in edges if edge.relation not in WATCHERS}
    for row in moved:
        give_way()
        rows.update([edge.source for edge in graph.into(row, *WATCHERS)])
        if not states.is_plain(row):
            rows.update(touching(graph, row, Relation.CONTRADICTS).values())
            rows.update(edge.target for edge in graph.out(row, Relation.FORMED_FROM))
    graph.prefetch(rows)
    after = ((row, states.of(row, before(row).support + support[row])) for row in sorted(rows))
    return {row: state for row, state in after if state != before(row)}


def justifications(graph: Graph, row: int) -> list[list[int]]:
    """Each is a list of premises. A memory that was stated outright has an empty one."""
    return [[edge.target for edge in each] for each in _justifications(graph, row)]


def _justifications(graph: Graph, row: int) -> list[list[Edge]]:
    edges = graph.out(row, *_JUSTIFYING)
    if len(edges) == 1 and edges[0].relation is Relation.DEPENDS_ON:
        return [edges]
    groups: dict[tuple[int, Relation], list[Edge]] = defaultdict(list)
    for edge in edges:
        premises = groups[edge.since, edge.relation]
        premises += [edge] if edge.relation is Relation.DEPENDS_ON else []
    return list(groups.values()) or [[]]


class StatusDeriver:
    """Everything but grounding follows from a memory's own links and its neighbours'."""

    def __init__(self, graph: Graph, grounded: Callable[[int], bool]) -> None:
        self._graph = graph
        self._grounded = grounded
        self.is_plain = cache(self._is_plain)
        self.fall = cache(self._fall)
        self.outdated = cache(self._outdated)

    def of(self, row: int, support: int) -> State:
        give_way()
        graph = self._graph
        status = self.fall(row) or Status.ACTIVE
        if self.is_plain(row):
            doubted = status is Status.ACTIVE and self.shaken(row)
            return State(
                Status.DOUBTED if doubted else status, self._grounded(row), support=support
            )
        if status is Status.ACTIVE and self.disputes(row):
            status = Status.CONTESTED
        elif status is Status.ACTIVE and (self.doubts(row) or self.fallen_traces(row)):
            status = Status.DOUBTED
        staged = bool(graph.out(row, Relation.STAGED, Relation.PROPOSED))
        status = Status.STAGED if staged and status is Status.ACTIVE else status
        reinforcements = [edge.target for edge in graph.out(row, Relation.REINFORCES)]
        heirs = reinforcements or [edge.source for edge in graph.into(row, Relation.SUPERSEDES)]
        return State(
            status,
            self._grounded(row),
            heirs[-1] if heirs else NO_HEIR,
            bool(reinforcements),
            support,
            bool(touching(graph, row, Relation.SHADOWS)),
            staged,
            bool(self.outdated(row)),
        )

    def disputes(self, row: int) -> dict[Edge, int]:
        """The links that make a live memory contested, each with the row at its other end."""
        rivals = touching(self._graph, row, Relation.CONTRADICTS)
        found = {edge: other for edge, other in rivals.items() if not self.fall(other)}
        for edge in self._graph.out(row, Relation.OBJECTED, Relation.REVIVES):
            if edge.relation is Relation.OBJECTED or self.fall(edge.target) is Status.REFUTED:
                found[edge] = edge.target
        return found

    def doubts(self, row: int) -> list[int]:
        """What it refines that has fallen, and its shaken premises."""
        if self.is_plain(row):
            return self.shaken(row)
        refined = [e.target for e in self._graph.out(row, Relation.REFINES) if self.fall(e.target)]
        return self.shaken(row) + refined

    def shaken(self, row: int) -> list[int]:
        """If no justification is whole: the premises that have fallen, or been outdated since."""
        rank = self._graph.rank

        def is_shaken(rests: Edge) -> bool:
            return bool(self.fall(rests.target)) or any(
                rank(edge.since) > rank(rests.since) and edge.source != row
                for edge in self.outdated(rests.target)
            )

        groups = _justifications(self._graph, row)
        shaken = [[edge.target for edge in each if is_shaken(edge)] for each in groups]
        return shaken[-1] if all(shaken) else []

    def fallen_traces(self, row: int) -> list[int]:
        """Of a turn or a note: the beliefs formed from it that no longer hold, or not wholly."""
        formed = (edge.source for edge in self._graph.into(row, Relation.FORMED_FROM))
        untrue = Status.SUPERSEDED, Status.REFUTED
        return [each for each in formed if self.fall(each) in untrue or self.outdated(each)]

    def _is_plain(self, row: int) -> bool:
        """Whether only its premises bear on it, as with most of a long cascade."""
        own = [edge.relation for edge in self._graph.out(row)]
        return _PLAIN.issuperset(own) and not self._graph.into(row, *BEARING)

    def _outdated(self, row: int) -> list[Edge]:
        """The links that outdate its claims. One from a memory that was shown false is void."""
        if self.is_plain(row):
            return []
        return [
            edge
            for edge in self._graph.into(row, Relation.OUTDATES)
            if self._grounded(edge.source) and self.fall(edge.source) is not Status.QUARANTINED
        ]

    def _fall(self, row: int) -> Status | None:
        """How it left default recall, if it has."""
        if not self.is_plain(row):
            marks = {e.relation for e in self._graph.out(row, *_FALLS)}
            for relation in (Relation.FORGOTTEN, Relation.QUARANTINED, Relation.REFUTED):
                if relation in marks:
                    return Status(relation)
            if self._graph.into(row, Relation.SUPERSEDES):
                return Status.SUPERSEDED
            if marks:
                return Status.EXPIRED
        return None if self._grounded(row) else Status.UNSUPPORTED


def _ground(graph: Graph, seeds: set[int], before: Callable[[int], State]) -> dict[int, bool]:
    """Assume that all that rests on the seeds has fallen, and see what stands up again.

    Nothing stands unless it is reached from outside, so a cycle cannot hold itself up.
    """
    graph.prefetch_dependants(seeds)
    region = _dependants(graph, seeds)
    missing: dict[tuple[int, int], int] = {}  # for each justification, its premises not yet up
    awaited: dict[int, list[tuple[int, int]]] = defaultdict(list)
    rising = []
    for row in (row for row in region if not graph.out(row, Relation.REFUTED)):
        give_way()
        for number, premises in enumerate(justifications(graph, row)):
            if all(premise in region or before(premise).grounded for premise in premises):
                inside = region.intersection(premises)
                missing[row, number] = len(inside)
                rising += [] if inside else [row]
                for premise in inside:
                    awaited[premise].append((row, number))
    grounded = dict.fromkeys(region, False)
    while rising:
        grounded[row := rising.pop()] = True
        for justification in awaited.pop(row, []):
            missing[justification] -= 1
            rising += [] if missing[justification] else [justification[0]]
    return grounded


def _dependants(graph: Graph, seeds: set[int]) -> set[int]:
    region, waiting = set(seeds), list(seeds)
    while waiting:
        new = {edge.source for edge in graph.into(waiting.pop(), Relation.DEPENDS_ON)} - region
        region |= new
        waiting += new
    return region
