"""One persona's current state, as the rest of Doxa reads it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any, Protocol, TypeVar

import msgspec

from doxa.core.enums import Status
from doxa.core.events import Content, Event, MemoryAdded
from doxa.core.records.memory import Memory, Outdated
from doxa.core.settings import Settings
from doxa.core.sqlite import listed
from doxa.view import records
from doxa.view.access_mask import EVERYTHING, AccessMask
from doxa.view.beliefs import Beliefs
from doxa.view.file import ViewDamagedError, ViewFile
from doxa.view.git_cache import GitCache
from doxa.view.graph import Links
from doxa.view.index import Index
from doxa.view.journal import Journal, content_in
from doxa.view.order import Order, Rank
from doxa.view.policies import Policies
from doxa.view.sessions import Sessions, Tallies
from doxa.view.stored import StoredMemories
from doxa.view.table import Array
from doxa.view.team import TeamState

GLOBAL = 0  # the number of the project None
UNSEEN = "a memory out of your sight"

Value = TypeVar("Value")

_ADDED = msgspec.json.Decoder(MemoryAdded)


class CheckoutFacts(Protocol):
    """What is true of a memory in one checkout of a repository. None of it is in the ledger."""

    def lost_anchors(self, view: "View", rows: Sequence[int]) -> dict[int, list[Outdated]]: ...

    def sweep(self, view: "View", rows: Sequence[int], seconds: float) -> list[int]: ...

    def is_unmerged(self, view: "View", row: int) -> bool: ...


class View(ABC):
    def __init__(self, file: ViewFile, index: Index, settings: Settings) -> None:
        self.settings = settings
        self.file = file
        self.index = index
        self.sessions, self.tallies = Sessions(file.db), Tallies(file.db)
        self.policies, self.order = Policies(file.db), Order(file.db)
        self.team, self._journal = TeamState(file.db), Journal(file.db)
        self.sight = EVERYTHING
        """What the present caller may see."""
        self.checkout: CheckoutFacts | None = None
        """Where the present caller works."""
        self.git_cache = GitCache(file.db)
        self._db = file.db
        self._lasting: dict[str, tuple[object, Any]] = {}
        self._amended: dict[int, Links] = {}  # the latest, which holds what its cascade read
        self._stored = StoredMemories(file.db)
        self._names: list[str | None] = [None]
        self._numbers: dict[str | None, int] = {None: GLOBAL}

    @property
    @abstractmethod
    def position(self) -> int:
        """How much of the ledger it reflects."""

    @property
    def beliefs(self) -> Beliefs:
        """As the present caller sees them."""
        lapsed, withheld = self.sight.lapsed, self.sight.withheld

        def compute() -> Beliefs:
            recorded = Beliefs(self.links(self.position), self.index.memories)
            return recorded.without(withheld).with_expired(lapsed)

        return self.index.cached(("beliefs", self.position, lapsed, withheld), compute)

    @contextmanager
    def seen_with(
        self, sight: AccessMask, checkout: "CheckoutFacts | None" = None
    ) -> Iterator[None]:
        before = self.sight, self.checkout
        self.sight, self.checkout = sight, checkout or self.checkout
        try:
            yield
        finally:
            self.sight, self.checkout = before

    @property
    def in_sight(self) -> Array:
        """A mask of the memories that the caller may see."""
        return self.index.cached(
            self.sight, lambda: self.sight.mask(self.index.memories, self.number)
        )

    def sees(self, row: int) -> bool:
        return self.sight == EVERYTHING or bool(self.in_sight[row])

    def mention(self, row: int) -> str:
        """A memory's id, for a message to the caller."""
        return self.id(row) if self.sees(row) else UNSEEN

    def while_links_last(self, name: str, compute: Callable[[], Value]) -> Value:
        """A value that holds until a link changes."""
        changes = (
            "SELECT (SELECT max(rowid) FROM links), (SELECT max(position) FROM times), position"
        )
        *version, saved = self._db.run(f"{changes} FROM state")[0]
        if saved != self.position:  # another process has saved more than this one has loaded
            return compute()
        if self._lasting.get(name, (None,))[0] != version:
            self._lasting[name] = version, compute()
        value: Value = self._lasting[name][1]
        return value

    def links(self, position: int) -> Links:
        return self._amended.get(position) or Links(self._db, position)

    def number(self, name: str | None) -> int:
        """What stands for a project or an author in the index. An unknown one matches nothing."""
        return self._numbers.get(name, -1)

    def name(self, number: int) -> str | None:
        return self._names[number]

    def row(self, memory_id: str) -> int | None:
        row: int | None = self._db.value(
            "SELECT row FROM memories WHERE id = ? AND row < ?", memory_id, len(self.index.memories)
        )
        return row

    def id(self, row: int) -> str:
        return self._stored.id(row)

    def rank(self, row: int) -> Rank:
        """Sorts memories as they were written, in the same way on every machine."""
        return int(self.index.memories.clock[row]), self.id(row)

    def added(self, row: int) -> MemoryAdded:
        """A memory's structure, as it was first recorded, without its links."""
        return _ADDED.decode(self._stored.read(row)[0])

    def content(self, row: int) -> Content | None:
        return content_in(self._stored.read(row)[1])

    def stored(self, row: int) -> tuple[MemoryAdded, Content | None]:
        """Both of those, in one look."""
        structure, body = self._stored.read(row)
        return _ADDED.decode(structure), content_in(body)

    def holding(self, rows: Iterable[int]) -> AbstractContextManager[None]:
        """Read these memories in one statement, for a block that will ask about each."""
        return self._stored.holding(rows)

    def rows_matching(self, pattern: str) -> list[int]:
        """The rows whose content, as JSON, matches a GLOB. It reads every memory, seen or not."""
        query = "SELECT row FROM memories WHERE row < ? AND CAST(content AS TEXT) GLOB ?"
        return [row for (row,) in self._db.run(query, len(self.index.memories), pattern)]

    def branches_of(self, rows: Sequence[int]) -> dict[int, str]:
        """For those of these rows that were learned on a branch, its name."""
        text = "CAST(content AS TEXT)"
        query = (
            f"SELECT row, iif(json_valid({text}), json_extract({text}, '$.branch'), NULL) AS branch"
            " FROM memories WHERE row IN (SELECT value FROM json_each(?)) AND branch IS NOT NULL"
        )
        return dict(self._db.run(query, listed(rows)))

    def memory(self, row: int, beliefs: Beliefs | None = None) -> Memory:
        beliefs, row = beliefs or self.beliefs, int(row)
        return records.memory(self, row, beliefs, self._lost_anchors([row], beliefs))

    def memories(self, rows: Iterable[int], beliefs: Beliefs | None = None) -> dict[int, Memory]:
        """By row, in the order given, without any that is forgotten or out of sight."""
        seen = [int(row) for row in rows if self.sees(row)]
        beliefs = beliefs or self.beliefs
        with self.holding(seen):
            lost = self._lost_anchors(seen, beliefs)
            beliefs.prefetch(seen)
            read = ((row, records.memory(self, row, beliefs, lost)) for row in seen)
            return {row: memory for row, memory in read if memory.status is not Status.FORGOTTEN}

    def _lost_anchors(self, rows: Sequence[int], beliefs: Beliefs) -> dict[int, list[Outdated]]:
        """One question to git for all of them, by their originals. The past has none."""
        if self.checkout is None or beliefs.known is not None:
            return {}
        originals = list(dict.fromkeys(map(beliefs.original, rows)))
        self.beliefs.graph.prefetch(originals)
        return self.checkout.lost_anchors(self, originals)

    def event(self, position: int) -> Event:
        if (event := self._applied(position)) is None:
            raise ViewDamagedError("The view has lost an event.")
        return event

    def events(self, after: int, until: int) -> list[tuple[int, Event]]:
        """Those that it has applied, with their positions. It has none of other people's own."""
        found = ((position, self._applied(position)) for position in range(after + 1, until + 1))
        return [(position, event) for position, event in found if event]

    def history(self, row: int) -> dict[int, Status]:
        """Each position at which a memory's status changed, and what it became."""
        query = "SELECT position, status FROM history WHERE row = ? AND position <= ?"
        return {at: Status(status) for at, status in self._db.run(query, row, self.position)}

    def changed_in(self, positions: range) -> list[int]:
        """The rows whose status these events changed."""
        query = "SELECT DISTINCT row FROM history WHERE position >= ? AND position < ?"
        return sorted(row for (row,) in self._db.run(query, positions.start, positions.stop))

    def position_at(self, time: datetime) -> int:
        """How far the ledger had got by then."""
        memories, moment = self.index.memories, time.timestamp()
        query = "SELECT max(position) FROM times WHERE time <= ? AND position <= ?"
        revised = self._db.value(query, moment, self.position) or 0
        reached = int(memories.position[memories.recorded <= moment].max(initial=revised))
        if reached and self.order.place(reached).received:  # it may have come long after its time
            later = next(self.order.written_here(round(moment * 1e6)), None)
            return min(reached, later.position - 1) if later else reached
        return reached

    def projects_at(self, position: int) -> Array:
        """For each memory, the number of the project that it was in then."""
        projects = self.index.memories.project.copy()
        query = "SELECT row, former FROM moves WHERE position > ? AND position <= ?"
        for row, former in self._db.run(f"{query} ORDER BY position DESC", position, self.position):
            projects[row] = former
        return projects

    def _applied(self, position: int) -> Event | None:
        event, row = self._journal.get(position), self.row_at(position)
        if row is None:
            return event
        return Event(event.structure if event else self.added(row), self.content(row))

    def row_at(self, position: int) -> int | None:
        """The memory that the event at this position added, if it added one."""
        positions = self.index.memories.position
        row = int(positions.searchsorted(position))
        return row if row < len(positions) and positions[row] == position else None
