"""The memories around one: all that it is linked to, and from there each chain to its end."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from doxa.core.enums import Relation
from doxa.view.graph import Edge, Graph

# What a link's target is to its source, and its source to its target. Those that can be very
# many come last, so that a limit never costs a rival or a successor.
ROLES = {
    Relation.SUPERSEDES: ("predecessor", "successor"),
    Relation.OUTDATES: ("outdated", "correction"),
    Relation.CONTRADICTS: ("rival", "rival"),
    Relation.SHADOWS: ("overridden", "override"),
    Relation.REVIVES: ("revived", "revival"),
    Relation.COMPATIBLE: ("compatible", "compatible"),
    Relation.PROMOTED_TO: ("copy", "original"),
    Relation.FORMED_FROM: ("source", "trace"),
    Relation.ANSWERS: ("question", "answer"),
    Relation.REFINES: ("refined", "refinement"),
    Relation.SUPPORTS: ("supported", "support"),
    Relation.DEPENDS_ON: ("premise", "dependant"),
    Relation.REINFORCES: ("original", "repeat"),
}
_RESTING = Relation.REFINES, Relation.DEPENDS_ON
_ONWARD = dict.fromkeys(_RESTING, _RESTING) | {Relation.SUPERSEDES: (Relation.SUPERSEDES,)}


class Reached(NamedTuple):
    row: int
    via: int
    relation: Relation
    outward: bool

    @property
    def role(self) -> str:
        return ROLES[self.relation][not self.outward]


def around(
    graph: Graph, centre: int, shown: Callable[[int], bool], limit: int
) -> tuple[list[Reached], int]:
    """Breadth first, and how many more were met. No chain is followed through what is not shown."""
    met, found = {centre}, list[Reached]()

    def meet(steps: Iterator[Reached]) -> None:
        for step in steps:
            if step.row not in met and shown(step.row):
                met.add(step.row)
                if len(found) < limit:
                    found.append(step)

    for relation in ROLES:
        for outward in (True, False):
            meet(_steps(graph, centre, relation, outward))
    for each in found:
        for relation in _ONWARD.get(each.relation, ()):
            meet(_steps(graph, each.row, relation, each.outward))
    return found, len(met) - len(found) - 1


def links_among(graph: Graph, rows: list[int]) -> list[Edge]:
    """Each once, though several justifications may share a premise."""
    inside = set(rows)
    edges = (edge for row in rows for edge in graph.out(row, *ROLES) if edge.target in inside)
    return list({edge[:3]: edge for edge in edges}.values())


def _steps(graph: Graph, row: int, relation: Relation, outward: bool) -> Iterator[Reached]:
    for edge in graph.out(row, relation) if outward else graph.into(row, relation):
        yield Reached(edge.target if outward else edge.source, row, relation, outward)
