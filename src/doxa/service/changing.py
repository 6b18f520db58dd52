"""The verbs that change a stored memory's place, or erase it."""

from dataclasses import replace
from functools import reduce

import numpy as np

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.events import Event, MemoryForgotten, MemoryMoved
from doxa.core.records import Forgotten, Memory
from doxa.core.words import Status
from doxa.service.context import Context
from doxa.service.persona import Change
from doxa.service.reading import find, get
from doxa.text.passages import passages
from doxa.text.terms import term_id, terms
from doxa.view.view import View

COPIES_READ = 1000  # memories that a forget reads in its search for copies


def move(context: Context, memory_id: str, project: str | None) -> Memory:
    project, stamp = checks.project(project), context.stamp()

    def decide(view: View) -> Change:
        memory = view.memory(find(view, memory_id))
        if memory.status is Status.FORGOTTEN:
            raise InputError(f"Memory {memory.id} is forgotten, so there is nothing to move.")
        moved = Event(MemoryMoved(memory.id, project, stamp))
        return Change([moved] if memory.project != project else [])

    memory = get(context, memory_id)
    context.persona.write(decide, stamp)
    return replace(memory, project=project)


def forget(context: Context, memory_id: str) -> Forgotten:
    """Forgetting twice is harmless, and finishes a scrub that was pending."""
    memory, stamp = get(context, memory_id), context.stamp()
    copies = context.persona.read(lambda view: _copies(view, memory))

    def decide(view: View) -> Change:
        row = find(view, memory.id)
        if view.memory(row).status is Status.FORGOTTEN:
            return Change()
        position = int(view.index.memories["position"][row])
        return Change([Event(MemoryForgotten(memory.id, stamp), erases=(position,))])

    context.persona.write(decide, stamp)
    return Forgotten(memory.id, copies, context.persona.scrub_pending)


def _copies(view: View, memory: Memory) -> list[str]:
    """The other memories that hold this one's text, whatever its case and spacing."""
    wanted = {term_id(term) for term in terms(passages(memory.text)[0])}
    if not wanted:
        return []
    rows = reduce(np.intersect1d, sorted(view.index.holders(list(wanted)), key=len))
    text = _plain(memory.text).rstrip(".!?")
    others = view.memories(np.unique(rows)[-COPIES_READ:]).values()
    return [other.id for other in others if other.id != memory.id and text in _plain(other.text)]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
