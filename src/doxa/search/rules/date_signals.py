"""How each memory stands to the periods that a query names."""

from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from doxa.search.rules.query import Query
from doxa.text.dates import Period
from doxa.view.index import Index
from doxa.view.table import Array

DAY = 86_400
EPOCH = date(1970, 1, 1).toordinal()
SOON = 7  # days within which people usually tell of something
YEARS_BACK = 10  # how far "in May" reaches


class Timing(NamedTuple):
    """Masks over all memories."""

    during: Array
    """Its own date lies in a period."""
    soon_after: Array
    mentions: Array
    """It names a time in a period, as "yesterday" may."""


def timing(index: Index, query: Query) -> Timing:
    found = Timing(*np.zeros((3, len(index.memories)), bool))
    for period in _periods(query):
        first, last = period.first.toordinal(), period.last.toordinal()
        # "Yesterday" is the caller's, wherever the memory was written. A date is a date.
        offset = (query.now.utcoffset() or timedelta()) if period.relative else None
        days, earliest, latest = index.cached(("days", offset), partial(_days, index, offset))
        if first <= latest and last + SOON >= earliest:
            np.logical_or(found.during, (days >= first) & (days <= last), out=found.during)
            soon = (days > last) & (days <= last + SOON)
            np.logical_or(found.soon_after, soon, out=found.soon_after)
        rows, starts, ends = index.cached("mentions", partial(_mentions, index))
        # A mention of a whole year says little about one day in it.
        precise = ends - starts <= max(SOON, 2 * (last - first))
        found.mentions[rows[(starts <= last) & (ends >= first) & precise]] = True
    return found


def _days(index: Index, offset: timedelta | None) -> tuple[Array, int, int]:
    days = index.memories.day
    if offset is not None:
        days = ((index.memories.at + offset.total_seconds()) / DAY + EPOCH).astype(np.int32)
    return days, int(days.min(initial=date.max.toordinal())), int(days.max(initial=0))


def _mentions(index: Index) -> tuple[Array, Array, Array]:
    """Every period that a memory names: that memory's row, the first day and the last."""
    named = index.memories.mentions
    rows = np.flatnonzero(named[:, 0, 0] != 0)
    starts, ends = named[rows].reshape(-1, 2).T
    kept = starts != 0
    return np.repeat(rows, named.shape[1])[kept], starts[kept], ends[kept]


def _periods(query: Query) -> list[Period]:
    years = range(query.now.year - YEARS_BACK, query.now.year + 2)
    return [
        placed
        for period in query.periods
        for placed in (map(period.in_year, years) if period.yearless else [period])
    ]
