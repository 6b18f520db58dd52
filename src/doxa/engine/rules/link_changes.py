"""The links that one act makes and undoes."""

from dataclasses import dataclass, field

from doxa.core.enums import Reason, Relation, Space, Status
from doxa.core.errors import InputError
from doxa.core.events import Link
from doxa.text.claims import Span
from doxa.view.cascade import settle
from doxa.view.graph import Edge, HypotheticalGraph, touching
from doxa.view.view import GLOBAL, View

CONFLICTS = Relation.CONTRADICTS, Relation.SUPERSEDES, Relation.SHADOWS, Relation.OUTDATES


@dataclass
class LinkChanges:
    view: View
    made: list[Edge] = field(default_factory=list)
    undone: list[Edge] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.made or self.undone)

    def link(
        self,
        source: int,
        relation: Relation,
        target: int,
        reason: Reason = Reason.STATED,
        claim: Span | None = None,
    ) -> None:
        self.made.append(Edge(source, relation, target, reason, self.view.position + 1, claim))

    def mark(self, row: int, relation: Relation) -> None:
        self.link(row, relation, row)

    def between(self, one: int, other: int, *relations: Relation) -> list[Edge]:
        edges = touching(self.view.beliefs.graph, one, *relations).items()
        return [edge for edge, end in edges if end == other and edge not in self.undone]

    def drop_unchanged(self) -> None:
        """Leave alone the links that it would undo and make again."""
        standing = {edge._replace(since=0) for edge in self.undone}
        again = standing & {edge._replace(since=0) for edge in self.made}
        self.made = [edge for edge in self.made if edge._replace(since=0) not in again]
        self.undone = [edge for edge in self.undone if edge._replace(since=0) not in again]

    def reach(self) -> dict[int, Status]:
        """The statuses that it would change."""
        beliefs = self.view.beliefs
        graph = HypotheticalGraph(beliefs.graph, self.made, self.undone)
        states = settle(graph, [*self.made, *self.undone], beliefs.state)
        return {r: s.status for r, s in states.items() if s.status != beliefs.state(r).status}

    def links(self, new_id: str = "") -> tuple[tuple[Link, ...], tuple[Link, ...]]:
        """What is made and what is undone, by id. `new_id` names a memory not yet stored."""

        def named(row: int) -> str:
            return self.view.id(row) if row < len(self.view.index.memories) else new_id

        def link(edge: Edge) -> Link:
            return Link(named(edge.source), edge.relation, named(edge.target), *edge[3:])

        made, undone = (link(edge._replace(since=0)) for edge in self.made), map(link, self.undone)
        return tuple(dict.fromkeys(made)), tuple(dict.fromkeys(undone))


def check_sight(view: View, project: int, space: Space, target: int) -> None:
    """A memory may be linked to its own scope or a wider one, so that no link leaks."""
    theirs, held = int(view.index.memories.project[target]), view.added(target).space
    if view.beliefs.status(target) is Status.FORGOTTEN:
        raise InputError(f"Memory {view.id(target)} is forgotten, so nothing can be linked to it.")
    if theirs not in (project, GLOBAL):
        raise InputError(
            f"Memory {view.id(target)} belongs to the project {view.name(theirs)!r}, and only that "
            "project's memories can be linked to it. Work in that project, or move it to global."
        )
    if held.classification.rank > space.classification.rank:
        raise InputError(
            f"Memory {view.id(target)} is {held}, so a {space} memory cannot be linked to it. "
            "Promote it first, and link to the copy."
        )


def same_scope(view: View, project: int, space: Space, row: int) -> bool:
    return bool(view.index.memories.project[row] == project and view.added(row).space is space)
