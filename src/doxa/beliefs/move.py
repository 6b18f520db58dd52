"""Move a memory to another project."""

from doxa.beliefs import audit
from doxa.beliefs.rules.move import uproot
from doxa.core import checks
from doxa.core.enums import Act, Status
from doxa.core.errors import InputError
from doxa.core.events import Event, MemoryMoved, MemoryRevised
from doxa.core.progress import silent
from doxa.core.records.memory import Memory
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find, get
from doxa.view.view import View


def move(context: Context, memory_id: str, project: str | None) -> Memory:
    """Its reinforcements go with it, and it is judged afresh where it arrives."""
    project, stamp = checks.project(project), context.stamp()
    row = context.read(lambda view: view.beliefs.original(find(view, memory_id, context.caller)))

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

    if context.write(decide).positions:
        audit.judge_again(context.unguarded(), [row], silent)
    return get(context, memory_id)
