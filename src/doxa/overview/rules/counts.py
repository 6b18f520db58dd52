"""How many memories there are, of each sort and over time."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from doxa.core.enums import RECALLED, VERBATIM, Space, Status
from doxa.core.records.overview import Census, Growth
from doxa.engine.rules.filters import Selection, ordinary, visible, wanted
from doxa.view.index_entry import among, code
from doxa.view.table import Array
from doxa.view.view import View

POINTS = 100  # in the curve of growth
_KEPT = tuple(each for each in Status if each is not Status.FORGOTTEN)


def census(view: View, selection: Selection, until: datetime) -> Census:
    every = replace(selection, spaces=tuple(Space), statuses=_KEPT, include_expired=True)
    columns, held = view.index.memories, wanted(view, every)
    statuses, counted = visible(view, every).beliefs.table.status, held & ordinary(view)
    by_status = np.bincount(statuses[counted], minlength=len(Status))
    by_space = np.bincount(columns.space[held & among(statuses, RECALLED)], minlength=len(Space))
    by_author = zip(*np.unique(columns.author[counted], return_counts=True), strict=True)
    return Census(
        statuses={each: int(by_status[code(each)]) for each in _KEPT},
        spaces={each: int(by_space[code(each)]) for each in Space},
        authors={view.name(author) or "": int(count) for author, count in by_author},
        growth=_growth(view, counted, until),
    )


def _growth(view: View, counted: Array, until: datetime) -> list[Growth]:
    """At even steps, from the first that was stored."""
    columns = view.index.memories
    stored = np.sort(columns.recorded[counted])
    if not len(stored):
        return []
    stated = np.sort(columns.recorded[counted & ~among(columns.kind, VERBATIM)])
    times = np.unique(np.linspace(stored[0], max(stored[-1], until.timestamp()), POINTS))
    counts = (each.searchsorted(times, "right").tolist() for each in (stored, stated))
    return [
        Growth(datetime.fromtimestamp(time, UTC), memories, beliefs)
        for time, memories, beliefs in zip(times.tolist(), *counts, strict=True)
    ]
