"""Time the refuting and the restoring of a premise on which thousands of memories rest."""

import time
from collections.abc import Callable

from benchmarks import report
from benchmarks.stores import Stores
from doxa import Doxa, Kind, Revision, Space
from doxa.core.enums import Relation
from doxa.core.events import Content, Event, Link, MemoryAdded, new_id
from doxa.engine.change import Change

SIZES = (5_000, 10_000)


def score(stores: Stores) -> None:
    rows = []
    for shape in ("chain", "fan"):
        for size in SIZES:
            with stores.fresh(keywords_only=True) as memory:
                root = memory.learn("The root").id
                _rest_on(memory, root, size, chained=shape == "chain")
                fell, refuting = _timed(memory.refute, root)
                rose, restoring = _timed(memory.restore, root)
            rows.append([shape, size, fell, rose, refuting, restoring])
    header = ["Shape", "Dependants", "Fell", "Restored", "Refute, s (CPU)", "Restore, s (CPU)"]
    report.table("Cascades", header, rows)


def _rest_on(memory: Doxa, premise: str, count: int, *, chained: bool) -> None:
    """Past the judge, which would take an hour to read them."""
    context, events = memory._context, []
    scope = Space.PERSONAL, Space.PERSONAL.classification, None
    for number in range(count):
        memory_id, stamp = new_id(), context.stamp()
        rests = (Link(memory_id, Relation.DEPENDS_ON, premise),)
        added = MemoryAdded(memory_id, Kind.FACT, *scope, 0.8, stamp.time, stamp, rests)
        events.append(Event(added, Content(f"Step {number} holds")))
        premise = memory_id if chained else premise
    context.write(lambda view: Change(events))


def _timed(verb: Callable[[str], Revision], root: str) -> tuple[int, str]:
    wall, cpu = time.perf_counter(), time.process_time()
    affected = len(verb(root).affected)
    return affected, f"{time.perf_counter() - wall:.2f} ({time.process_time() - cpu:.2f})"
