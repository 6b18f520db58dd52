"""The verbs that change a stored memory's place, or erase it."""

from functools import reduce

import numpy as np

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.events import Event, MemoryForgotten, MemoryMoved, MemoryRevised
from doxa.core.progress import silent
from doxa.core.records import Caller, Forgotten, Memory
from doxa.core.words import Act, Kind, Relation, Role, Status
from doxa.domain.moving import uproot
from doxa.domain.notes import is_private
from doxa.service import auditing
from doxa.service.context import Context
from doxa.service.persona import Change
from doxa.service.reading import find, get
from doxa.text.passages import passages
from doxa.text.terms import term_id, terms
from doxa.view.graph import touching
from doxa.view.view import View

COPIES_READ = 1000  # memories that a forget reads in its search for copies


def move(context: Context, memory_id: str, project: str | None) -> Memory:
    """Its reinforcements go with it, and it is judged afresh where it arrives."""
    project, stamp = checks.project(project), context.stamp()
    row = context.persona.read(
        lambda view: view.beliefs.original(find(view, memory_id, context.caller))
    )

    def decide(view: View) -> Change:
        memory = view.memory(row)
        if memory.status is Status.FORGOTTEN:
            raise InputError(f"Memory {memory.id} is forgotten, so there is nothing to move.")
        if memory.project == project:
            return Change()
        ids = map(view.id, view.beliefs.wordings(row))
        events = [Event(MemoryMoved(each, project, stamp)) for each in ids]
        if plan := uproot(view, row, view.number(project)):
            events.append(Event(MemoryRevised(memory.id, Act.MOVE, stamp, *plan.links())))
        return Change(events)

    if context.persona.write(decide, stamp):
        auditing.judge_again(context, [row], silent)
    return get(context, memory_id)


def forget(context: Context, memory_id: str) -> Forgotten:
    """Its reinforcements and the reasons given for refuting it go too.

    Forgetting twice is harmless, and finishes a scrub that was pending.
    """
    memory, stamp = get(context, memory_id), context.stamp()
    governs = memory.kind in (Kind.AXIOM, Kind.CONSTITUTION) and memory.status is not Status.STAGED
    if governs and context.caller.role is not Role.OPERATOR:
        raise InputError(
            f"{memory.id} is part of the constitution. Only the operator can forget it."
        )
    copies = context.persona.read(lambda view: _copies(view, memory, context.caller))
    erased: list[str] = []

    def decide(view: View) -> Change:
        row = find(view, memory.id)
        rows = [] if view.beliefs.status(row) is Status.FORGOTTEN else view.beliefs.wordings(row)
        erased[:] = map(view.id, rows)
        events = (Event(MemoryForgotten(view.id(r), stamp), erases=_content(view, r)) for r in rows)
        return Change(list(events)[::-1])

    context.persona.write(decide, stamp)
    copies = [each for each in copies if each not in erased]
    return Forgotten(memory.id, copies, context.persona.scrub_pending)


def _content(view: View, row: int) -> tuple[int, ...]:
    """The positions of the events whose content belongs to this memory."""
    positions = view.links(view.position).positions(row, Relation.REFUTED, Relation.OBJECTED)
    events = ((position, view.event(position)) for position in sorted(positions))
    notes = (
        p for p, event in events if event.content and isinstance(event.structure, MemoryRevised)
    )
    return int(view.index.memories["position"][row]), *notes


def _copies(view: View, memory: Memory, reader: Caller) -> list[str]:
    """Where its words live on: in other texts, in its sources, and in what was formed from it."""
    formed = touching(view.beliefs.graph, find(view, memory.id), Relation.FORMED_FROM).values()
    rows = dict.fromkeys([*_holding(view, memory.text), *(r for r in formed if view.content(r))])
    return [view.id(row) for row in rows if not is_private(view, row, reader)]


def _holding(view: View, text: str) -> list[int]:
    """The rows that hold a text, whatever its case and spacing."""
    wanted = {term_id(term) for term in terms(passages(text)[0])}
    if not wanted:
        return []
    rows = reduce(np.intersect1d, sorted(view.index.holders(list(wanted)), key=len))
    text = _plain(text).rstrip(".!?")
    others = ((row, view.content(row)) for row in np.unique(rows)[-COPIES_READ:].tolist())
    return [row for row, other in others if other and text in _plain(other.text)]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
