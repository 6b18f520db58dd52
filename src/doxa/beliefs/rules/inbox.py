"""What waits for a decision: disputes, doubts, traces and quarantine."""

from enum import StrEnum, auto

import numpy as np

from doxa.beliefs.rules.available_actions import offers
from doxa.beliefs.rules.disputes import dispute, open_disputes
from doxa.core.enums import VERBATIM, Relation, Status
from doxa.core.records.memory import Caller, Memory
from doxa.core.records.overview import Case
from doxa.engine.rules.filters import Selection, visible, wanted
from doxa.engine.rules.note_visibility import is_private
from doxa.view.index_entry import among, code
from doxa.view.view import View

GROUNDS = 6  # shown for one case


class Tray(StrEnum):
    DISPUTES = auto()
    DOUBTED = auto()
    STAGED = auto()
    QUARANTINE = auto()


class Trays:
    """Each has the latest first. Only the cases of the page that is asked for are read."""

    def __init__(self, view: View, selection: Selection, reader: Caller) -> None:
        self._reader = reader
        self._view, self._beliefs = view, visible(view, selection).beliefs
        live, statuses = wanted(view, selection), self._beliefs.table.status
        self._disputes = open_disputes(view, selection)
        stated = live & ~among(view.index.memories.kind, VERBATIM)
        # Quarantine is the operator's, whatever the project.
        held = view.in_sight & (view.index.memories.passages > 0) & (not view.sight.agent)
        self._rows = {
            tray: np.flatnonzero(mask & (statuses == code(status)))[::-1]
            for tray, mask, status in (
                (Tray.DOUBTED, stated, Status.DOUBTED),
                (Tray.STAGED, stated, Status.STAGED),
                (Tray.QUARANTINE, held, Status.QUARANTINED),
            )
        }

    def counts(self) -> dict[str, int]:
        sizes = {tray.value: len(rows) for tray, rows in self._rows.items()}
        return {Tray.DISPUTES.value: len(self._disputes), **sizes}

    def cases(self, tray: Tray, part: slice) -> list[Case]:
        if tray is Tray.DISPUTES:
            disputes = (dispute(self._view, self._beliefs, each) for each in self._disputes[part])
            return [Case(d.memories, d.reason, offers(d.memories[0]), []) for d in disputes]
        listed = self._view.memories(self._rows[tray][part], self._beliefs)
        return [self._case(row, memory) for row, memory in listed.items()]

    def _case(self, row: int, memory: Memory) -> Case:
        beliefs = self._beliefs
        fallen = np.array(beliefs.derived.doubts(row), int)
        rows = np.column_stack([fallen, beliefs.current(fallen)]).ravel().tolist()
        rows += (edge.target for edge in beliefs.graph.out(row, Relation.FORMED_FROM))
        shown = [each for each in rows if not is_private(self._view, each, self._reader)]
        grounds = self._view.memories(shown[:GROUNDS], beliefs)
        return Case([memory], memory.reason, offers(memory), list(grounds.values()))
