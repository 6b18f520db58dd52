"""Which turns are neighbours.

A sitting is a stretch of one conversation with no long silence. A run is what one speaker says
before another does, as one turn or as several short ones. It is known by its first row.
"""

import numpy as np

from doxa.view.columns import MemoryColumns
from doxa.view.table import Array, Table, column
from doxa.view.vectors import PassageColumns

NOBODY = -1
USUAL_LENGTH = 25  # terms in a turn that says something. Only a shorter one is carried on.
LONGEST_RUN = 8  # turns


class _InSitting(Table):
    sitting = column("i4")


class _Links(_InSitting):
    before = column("i4")
    after = column("i4")
    carried = column("i4")  # how many turns in a row it carries on
    run = column("i4")
    run_before = column("i4")  # with `run_after`, only in a run's first row
    run_after = column("i4")


class Sittings:
    """Worked out in memory from the index's columns, and extended as they grow.

    A memory that is no turn is a sitting of its own, and its own neighbour on both sides: it is
    all the context that it needs.
    """

    def __init__(self, gap_seconds: float) -> None:
        self.links = _Links()
        self.count = 0
        self._passages = _InSitting()
        self._gap = gap_seconds
        self._latest: dict[int, int] = {}  # each conversation's last row

    def extend(self, memories: MemoryColumns) -> None:
        if len(self.links) == len(memories):
            return
        rows = np.arange(len(self.links), len(memories))
        own = dict.fromkeys(("before", "after", "run", "run_before", "run_after"), rows)
        self.links.append(len(rows), **own)
        turns = rows[memories.conversation[rows] != 0]
        turns, opens = self._link(turns, memories) if len(turns) else (turns, turns != 0)

        # Numbered in the order in which they began, so that postings meet them nearly in order.
        links = self.links
        first = rows[(links.before[rows] == NOBODY) | (links.before[rows] == rows)]
        links.sitting[first] = np.arange(self.count, self.count + len(first))
        self.count += len(first)
        before = links.before[turns[opens]]
        numbers = links.sitting[np.where(before == NOBODY, turns[opens], before)]
        links.sitting[turns] = numbers[np.cumsum(opens) - 1]

    def of_passages(self, passages: PassageColumns) -> Array:
        new = passages.owner[len(self._passages) :]
        self._passages.append(len(new), sitting=self.links.sitting[new])
        return self._passages.sitting

    def totals(self, values: Array) -> Array:
        """Of one whole number for each memory, the sum for each sitting."""
        totals = np.zeros(self.count, values.dtype)
        np.add.at(totals, self.links.sitting, values)
        return totals

    def turns_of(self, runs: Array) -> tuple[Array, Array]:
        """The rows in these runs, and for each, the place of its run among them."""
        rows, places = [runs], [np.arange(len(runs))]
        while True:
            later = self.links.after.take(rows[-1])
            goes_on = (later > rows[-1]) & (self.links.run.take(later) != later)
            if not goes_on.any():
                return np.concatenate(rows), np.concatenate(places)
            rows.append(later[goes_on])
            places.append(places[-1][goes_on])

    def _link(self, rows: Array, memories: MemoryColumns) -> tuple[Array, Array]:
        """Return the rows by conversation, and a mask of those that open a stretch among them."""
        # The same conversation name in two projects is two conversations.
        keys = memories.conversation[rows] + memories.project[rows].astype(np.uint64)
        order = np.argsort(keys, kind="stable")
        rows, keys = rows[order], keys[order]
        first = np.append(True, keys[1:] != keys[:-1])
        last = np.roll(first, -1)

        before = np.roll(rows, 1)
        before[first] = [self._latest.get(key, NOBODY) for key in keys[first].tolist()]
        self._latest.update(zip(keys[last].tolist(), rows[last].tolist(), strict=True))
        before[np.abs(memories.at[rows] - memories.at[before]) > self._gap] = NOBODY
        follows = before != NOBODY
        self.links.before[rows] = before
        self.links.after[rows] = NOBODY
        self.links.after[before[follows]] = rows[follows]
        opens = first | ~follows
        self._link_runs(rows, before, opens, memories)
        return rows, opens

    def _link_runs(self, rows: Array, before: Array, opens: Array, memories: MemoryColumns) -> None:
        """`opens` masks the rows that do not follow the one that is listed before them."""
        links, places = self.links, np.arange(len(rows))
        carries = (before != NOBODY) & (memories.speaker[rows] == memories.speaker[before])
        carries &= memories.length[before] < USUAL_LENGTH
        start = np.maximum.accumulate(places * (opens | ~carries))
        carried = places - start + (carries * (links.carried[before] + 1))[start]
        links.carried[rows] = carried
        leads = carried % LONGEST_RUN == 0
        start = np.maximum.accumulate(places * (opens | leads))
        links.run[rows] = np.where(leads, rows, links.run[before])[start]

        runs, follow = rows[leads], before[leads] != NOBODY
        earlier = links.run[before[leads]]
        links.run_before[runs], links.run_after[runs] = np.where(follow, earlier, NOBODY), NOBODY
        links.run_after[earlier[follow]] = runs[follow]
