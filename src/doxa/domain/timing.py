"""How each memory stands to the periods that a query names."""

from datetime import date
from typing import NamedTuple

import numpy as np

from doxa.domain.query import Query
from doxa.text.dates import Period
from doxa.view.table import Array, Table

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


def timing(memories: Table, query: Query) -> Timing:
    found = Timing(*np.zeros((3, len(memories)), bool))
    for period in _periods(query):
        first, last = period.first.toordinal(), period.last.toordinal()
        days = memories["day"]
        if period.relative:
            # "Yesterday" is the caller's, wherever the memory was written. A date is a date.
            offset = query.now.utcoffset()
            days = (memories["at"] + (offset.total_seconds() if offset else 0)) // DAY + EPOCH
        found.during[(days >= first) & (days <= last)] = True
        found.soon_after[(days > last) & (days <= last + SOON)] = True
        starts, ends = memories["mentions"][..., 0], memories["mentions"][..., 1]
        # A mention of a whole year says little about one day in it.
        precise = ends - starts <= max(SOON, 2 * (last - first))
        found.mentions[((starts <= last) & (ends >= first) & precise).any(axis=1)] = True
    return found


def _periods(query: Query) -> list[Period]:
    years = range(query.now.year - YEARS_BACK, query.now.year + 2)
    return [
        placed
        for period in query.periods
        for placed in (map(period.in_year, years) if period.yearless else [period])
    ]
