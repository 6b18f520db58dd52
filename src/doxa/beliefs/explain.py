"""The verbs that say why things stand as they do."""

import math
from typing import TypeVar

import numpy as np

from doxa.beliefs.rules.disputes import dispute, open_disputes
from doxa.core import checks
from doxa.core.enums import Act, Relation, Status
from doxa.core.events import MemoryAdded, MemoryEvent, MemoryForgotten, MemoryMoved, MemoryRevised
from doxa.core.records.memory import Caller, Dispute, Memory, Review, Step, Why
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.rules.filters import Selection, wanted
from doxa.engine.rules.note_visibility import is_hidden
from doxa.view.cascade import justifications
from doxa.view.view import View

Item = TypeVar("Item")

SHOWN = 100
_INVERSES = {
    Relation.OUTDATES: "outdated_by",
    Relation.REFINES: "refined_by",
    Relation.SUPPORTS: "supported_by",
    Relation.ANSWERS: "answered_by",
    Relation.FORMED_FROM: "gave_rise_to",
    Relation.COMPATIBLE: "compatible",
    Relation.REVIVES: "revived_by",
    Relation.PROMOTED_TO: "promoted_from",
}
_ACTS = {MemoryAdded: Act.LEARN, MemoryMoved: Act.MOVE, MemoryForgotten: Act.FORGET}


def why(context: Context, memory_id: str) -> Why:
    return context.read(
        lambda view: _Account(view, context.caller).of(find(view, memory_id, context.caller))
    )


def disputes(context: Context, selection: Selection) -> list[Dispute]:
    def look(view: View) -> list[Dispute]:
        return [dispute(view, view.beliefs, edges) for edges in open_disputes(view, selection)]

    return context.read(look)


def review(context: Context, selection: Selection, limit: int) -> Review:
    limit = checks.count(limit, "limit", most=checks.MAX_HITS)

    def look(view: View) -> Review:
        live = wanted(view, selection)
        marked = set(np.flatnonzero(live & view.beliefs.table.outdated).tolist())
        if view.checkout:
            marked.update(view.checkout.sweep(view, np.flatnonzero(live).tolist(), math.inf))
        rows, groups = sorted(marked, reverse=True), open_disputes(view, selection)
        return Review(
            list(view.memories(rows[:limit]).values()),
            [dispute(view, view.beliefs, edges) for edges in groups[:limit]],
            len(rows[limit:]) + len(groups[limit:]),
        )

    return context.read(look)


class _Account:
    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self._graph = view.beliefs.graph
        self._omitted = 0

    def of(self, asked: int) -> Why:
        view, row = self._view, self._view.beliefs.original(asked)
        premises = self._newest([each for each in justifications(self._graph, row) if each])
        links: dict[str, list[int]] = {}
        for relation, inverse in _INVERSES.items():
            links.setdefault(relation.value, []).extend(self._targets(row, relation))
            links.setdefault(inverse, []).extend(self._sources(row, relation))
        return Why(
            memory=view.memory(asked),
            premises=[seen for each in premises if (seen := self._memories(each))],
            dependants=self._memories(self._sources(row, Relation.DEPENDS_ON)),
            rivals=self._memories(view.beliefs.rivals(row)),
            successors=self._memories(self._sources(row, Relation.SUPERSEDES)),
            predecessors=self._memories(self._targets(row, Relation.SUPERSEDES)),
            reinforcements=self._memories(view.beliefs.wordings(row)[1:]),
            links={name: seen for name, rows in links.items() if (seen := self._memories(rows))},
            history=self._history(row),
            omitted=self._omitted,
        )

    def _history(self, row: int) -> list[Step]:
        """The events that changed its status, its links or its wordings."""
        view, changes = self._view, self._view.history(row)
        told = [each for each in Relation if each not in (Relation.UNJUDGED, Relation.JUDGED)]
        links = view.links(view.position)
        marked = links.positions(row, Relation.OUTDATES, end="target")
        positions = {*changes, *links.positions(row, *told), *marked}
        positions.update(view.index.memories.position[view.beliefs.wordings(row)].tolist())
        steps = []
        for position in self._newest(sorted(positions)):
            event = view.event(position)
            done = event.structure
            assert isinstance(done, MemoryEvent)
            act = done.act if isinstance(done, MemoryRevised) else _ACTS[type(done)]
            status = changes.get(max((p for p in changes if p <= position), default=0))
            note = event.content.text if event.content and act is not Act.LEARN else None
            author, time = done.stamp.author, done.stamp.time
            if self._is_open(done):
                steps.append(Step(time, author, act, done.id, status or Status.ACTIVE, note))
        return steps

    def _is_open(self, done: MemoryEvent) -> bool:
        """Whether the caller may see what the act was aimed at."""
        promoted = isinstance(done, MemoryRevised) and done.act is Act.PROMOTE
        copies = [link.target for link in getattr(done, "links", ())] if promoted else []
        return all(self._view.sees(self._view.row(each) or 0) for each in (done.id, *copies))

    def _targets(self, row: int, relation: Relation) -> list[int]:
        return [edge.target for edge in self._graph.out(row, relation)]

    def _sources(self, row: int, relation: Relation) -> list[int]:
        return [edge.source for edge in self._graph.into(row, relation)]

    def _memories(self, rows: list[int]) -> list[Memory]:
        rows = [row for row in dict.fromkeys(rows) if not is_hidden(self._view, row, self._caller)]
        return [self._view.memory(row) for row in self._newest(rows)]

    def _newest(self, items: list[Item]) -> list[Item]:
        self._omitted += max(len(items) - SHOWN, 0)
        return items[-SHOWN:]
