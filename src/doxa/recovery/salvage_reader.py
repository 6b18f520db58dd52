"""What an emergency needs of a ledger, read with no view and no model, and past any damage."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from doxa.core.enums import RECALLED, UNLISTED, Kind, Relation, Role, Space, Status
from doxa.core.errors import IntegrityError, KeyringError, VersionError
from doxa.core.events import (
    ArchivistAdded,
    Content,
    CrisisSeeded,
    Event,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PolicyEnded,
)
from doxa.ledger import chain
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import PAGE, Record
from doxa.ledger.reader import Reader
from doxa.ledger.team import Roster
from doxa.view.cascade import State, settle
from doxa.view.graph import Edge, HypotheticalGraph, mark

LONGEST_GAP = 5000  # unreadable rows on end, after which the rest is given up
_FAILED, _ACCEPTED = "archival-handoff-failed", "archival-handoff-accepted"


@dataclass
class Kept:
    """A memory of the crisis space."""

    id: str
    content: Content | None
    project: str | None
    keys: list[str]
    status: Status = Status.ACTIVE


class SalvageReader:
    def __init__(self) -> None:
        self.seeded: dict[str, str] = {}
        """The names of the runbooks that were seeded, each with the id that it was given."""
        self.kept: dict[str, Kept] = {}
        self.roster = Roster()
        self._position = 0
        self._hash: str | None = None
        self._bad: dict[int, str] = {}
        self._blank: set[int] = set()  # content is gone, and no forget has named it yet
        self._rows: dict[str, int] = {}
        self._edges: dict[tuple[int, Relation, int, int], Edge] = {}
        self._archivists: dict[str, str] = {}
        self._failures: dict[str, int] = {}

    def catch_up(self, ledger: Ledger) -> "SalvageReader":
        # If the first event is lost, the ledger is taken to be the reader's own.
        self.roster.founder = self.roster.founder or ledger.identity.signer
        reader = Reader(ledger, self.roster)
        for record in self._records(ledger):
            try:
                header = chain.read_header(record)
                self._blank.difference_update(header.erases)
                if (entry := reader.take(record, header)).event and not entry.member:
                    self._apply(record.position, entry.event)
                if header.content and record.content is None:
                    self._blank.add(record.position)
                previous = self._hash or chain.genesis(ledger.name)
                chain.check_link(header, self._position + 1, previous)
            except chain.BadEventError as bad:
                self._bad.setdefault(bad.position, bad.problem)
            except (KeyringError, VersionError) as error:
                self._bad[record.position] = str(error).rstrip(".")
            self._position, self._hash = record.position, record.hash
        return self

    def damage(self) -> tuple[int, str] | None:
        """The first event that could not be read, and why."""
        blank = dict.fromkeys(self._blank, "its content is gone")
        return min((blank | self._bad).items(), default=None)

    def current(self) -> list[Kept]:
        """As recall would have them, the oldest first. A reinforcement only lends its key."""
        edges = list(self._edges.values())
        states = settle(HypotheticalGraph(None, edges), edges, lambda row: State())
        found: dict[int, Kept] = {}
        for each in self.kept.values():
            row = self._row(each.id)
            state = states.get(row, State())
            if state.reinforcement and state.heir in found:
                found[state.heir].keys.extend(each.keys)
            elif each.content and not state.reinforcement and state.status in RECALLED:
                found[row] = Kept(each.id, each.content, each.project, [*each.keys], state.status)
        return list(found.values())

    def failed_handoffs(self) -> dict[str, int]:
        """The known archivists whose last handoff failed, each with that event's position."""
        known = set(self._archivists.values())
        return {name: position for name, position in self._failures.items() if name in known}

    def _records(self, ledger: Ledger) -> Iterator[Record]:
        """One bad page of the file fails a whole read, so near it rows are read singly."""
        after, limit, misses = self._position, PAGE, 0
        while misses < LONGEST_GAP:
            try:
                if not (page := ledger.backend.read(after, limit)):
                    return
            except IntegrityError:
                if limit == 1:
                    after, misses = after + 1, misses + 1
                    self._bad[after] = "the database file is damaged there"
                limit = 1
            else:
                yield from page
                after, limit, misses = page[-1].position, min(2 * limit, PAGE), 0

    def _apply(self, position: int, event: Event) -> None:
        match done := event.structure:
            case MemoryAdded():
                self._add(position, done, event.content)
                self._amend(position, done)
            case MemoryRevised():
                self._amend(position, done)
            case MemoryMoved() if done.id in self.kept:
                self.kept[done.id].project = done.project
            case MemoryForgotten():
                row = self._row(done.id)
                self._edges[row, Relation.FORGOTTEN, row, position] = mark(row, Relation.FORGOTTEN)
            case CrisisSeeded():
                self.seeded[done.subject] = done.id
            case ArchivistAdded():
                self._archivists[done.id] = done.subject
            case PolicyEnded():
                self._archivists.pop(done.id, None)

    def _add(self, position: int, added: MemoryAdded, content: Content | None) -> None:
        if added.space is Space.CRISIS and added.kind not in UNLISTED:
            keys = [content.key] if content and content.key else []
            self.kept[added.id] = Kept(added.id, content, added.project, keys)
        own = added.kind is Kind.OBSERVATION and added.stamp.role is Role.OPERATOR
        if own and content and content.artifact in (_FAILED, _ACCEPTED):
            archivist = str(json.loads(content.text).get("archivist"))
            self._failures[archivist] = position
            if content.artifact == _ACCEPTED:
                del self._failures[archivist]

    def _amend(self, position: int, event: MemoryAdded | MemoryRevised) -> None:
        for link in event.undone:
            ends = self._row(link.source), link.relation, self._row(link.target)
            self._edges.pop((*ends, link.since), None)
        for link in event.links:
            ends = self._row(link.source), link.relation, self._row(link.target)
            self._edges[*ends, position] = Edge(*ends, link.reason, position, link.claim)

    def _row(self, memory_id: str) -> int:
        return self._rows.setdefault(memory_id, len(self._rows))
