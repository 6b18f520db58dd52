"""Which turns are neighbours. A sitting is a stretch of one conversation with no long silence."""

import numpy as np

from doxa.view.columns import MemoryColumns
from doxa.view.table import Array, Table, column
from doxa.view.vectors import PassageColumns

NOBODY = -1


class _InSitting(Table):
    sitting = column("i4")


class _Links(_InSitting):
    before = column("i4")
    after = column("i4")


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
        self.links.append(len(rows), before=rows, after=rows)
        is_turn = memories.conversation[rows] != 0
        alone = rows[~is_turn]
        self.links.sitting[alone] = self._number(len(alone))
        if is_turn.any():
            self._link(rows[is_turn], memories)

    def of_passages(self, passages: PassageColumns) -> Array:
        new = passages.owner[len(self._passages) :]
        self._passages.append(len(new), sitting=self.links.sitting[new])
        return self._passages.sitting

    def totals(self, values: Array) -> Array:
        """Of one whole number for each memory, the sum for each sitting."""
        totals = np.zeros(self.count, values.dtype)
        np.add.at(totals, self.links.sitting, values)
        return totals

    def _link(self, rows: Array, memories: MemoryColumns) -> None:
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

        # Each run of linked rows takes a new number, or that of the older turn that it follows.
        opens_run = first | ~follows
        numbers = self.links.sitting[before[opens_run]]
        numbers[~follows[opens_run]] = self._number(int((~follows).sum()))
        self.links.sitting[rows] = numbers[np.cumsum(opens_run) - 1]

    def _number(self, count: int) -> Array:
        self.count += count
        return np.arange(self.count - count, self.count)
