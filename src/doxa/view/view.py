"""One persona's current state: replayed from the ledger, saved, and read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from doxa.core import progress
from doxa.core.errors import StorageError
from doxa.core.events import (
    Content,
    Event,
    Link,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
)
from doxa.core.records import Memory
from doxa.core.settings import Settings
from doxa.core.sqlite import PAGE_SIZE
from doxa.core.words import Classification, Relation, Status
from doxa.ledger.chain import BadEventError
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.ledger.reader import Entry, Reader
from doxa.view import records
from doxa.view.beliefs import Beliefs, columns
from doxa.view.cascade import State, settle
from doxa.view.entry import IndexEntry
from doxa.view.file import ViewDamagedError, ViewFile
from doxa.view.graph import Edge, Links, mark
from doxa.view.index import Index, Part
from doxa.view.journal import Journal, content_in
from doxa.view.policies import Policies
from doxa.view.sessions import Sessions, Tallies
from doxa.view.sight import EVERYTHING, Sight
from doxa.view.table import Array
from doxa.view.team import Team

GLOBAL = 0  # the number of the project None
UNSEEN = "a memory out of your sight"
SAVED_EVERY = 4096  # events: a segment's worth, and a second of the view's lock
LONG_REPLAY = 5000  # events: worth a progress bar

Value = TypeVar("Value")

_ADDED = msgspec.json.Decoder(MemoryAdded)


class _State(NamedTuple):
    position: int
    hash: str | None
    vector_serial: int
    passages: int


class View:
    """After any error, drop the object: its index may be ahead of its file."""

    def __init__(
        self, file: ViewFile, ledger: Ledger, model: str, index: Index, settings: Settings
    ) -> None:
        self.settings = settings
        self.file = file
        self.index = index
        self.sessions, self.tallies = Sessions(file.db), Tallies(file.db)
        self.policies = Policies(file.db)
        self.team, self._journal = Team(file.db), Journal(file.db)
        self.sight = EVERYTHING
        """What the present caller may see."""
        self._db = file.db
        self._ledger = ledger
        self._model = model
        self._state = _State(0, None, 0, 0)
        self._last_part = 0
        self._lasting: dict[str, tuple[object, Any]] = {}
        self._names: list[str | None] = [None]
        self._numbers: dict[str | None, int] = {None: GLOBAL}

    @property
    def position(self) -> int:
        return self._state.position

    @property
    def beliefs(self) -> Beliefs:
        return self.index.cached(
            ("beliefs", self.position),
            lambda: Beliefs(self.links(self.position), self.index.memories),
        )

    @contextmanager
    def seen_with(self, sight: Sight) -> Iterator[None]:
        before, self.sight = self.sight, sight
        try:
            yield
        finally:
            self.sight = before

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
        return Links(self._db, position)

    def catch_up(self, head: Head) -> None:
        """Reflect the ledger at least as far as `head`."""
        if self._state[:3] == head[:3]:
            return
        self.load_saved()
        behind = head.position - self.position
        if behind > self.settings.replay_limit:
            raise StorageError(f"The view is {behind:,} events behind. Run `doxa maintain`.")
        if behind <= 0 and self._state[:3] != head[:3]:
            head = self._check()
        with progress.bar("Building the view", shown=behind > LONG_REPLAY) as report:
            while self.position < head.position or self._state.vector_serial < head.vector_serial:
                with self._db.transaction(write=True):
                    self._load()
                    self._replay(head)
                report(self.position, head.position)

    def load_saved(self) -> None:
        """Without a look at the ledger."""
        with self._db.transaction(write=False):
            self._load()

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
        return str(self._column("id", row))

    def added(self, row: int) -> MemoryAdded:
        """A memory's structure, as it was first recorded, without its links."""
        return _ADDED.decode(self._column("structure", row))

    def content(self, row: int) -> Content | None:
        return content_in(self._column("content", row))

    def stored(self, row: int) -> tuple[MemoryAdded, Content | None]:
        """Both of those, in one look."""
        for structure, body in self._db.run(
            "SELECT structure, content FROM memories WHERE row = ?", row
        ):
            return _ADDED.decode(structure), content_in(body)
        raise ViewDamagedError("The view has lost a memory.")

    def memory(self, row: int, beliefs: Beliefs | None = None) -> Memory:
        return records.memory(self, int(row), beliefs or self.beliefs)

    def memories(self, rows: Iterable[int], beliefs: Beliefs | None = None) -> dict[int, Memory]:
        """By row, in the order given, without any that is forgotten or out of sight."""
        read = ((int(row), self.memory(row, beliefs)) for row in rows if self.sees(row))
        return {row: memory for row, memory in read if memory.status is not Status.FORGOTTEN}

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
        return int(memories["position"][memories["recorded"] <= moment].max(initial=revised))

    def _applied(self, position: int) -> Event | None:
        event, row = self._journal.get(position), self._row_at(position)
        if row is None:
            return event
        return Event(event.structure if event else self.added(row), self.content(row))

    def _row_at(self, position: int) -> int | None:
        positions = self.index.memories["position"]
        row = int(positions.searchsorted(position))
        return row if row < len(positions) and positions[row] == position else None

    def _locate(self, memory_id: str) -> tuple[int, Classification] | None:
        if (row := self.row(memory_id)) is None:
            return None
        return int(self.index.memories["position"][row]), self.added(row).space.classification

    def _column(self, name: str, row: int) -> Any:
        value = self._db.value(f"SELECT {name} FROM memories WHERE row = ?", int(row))
        if value is None:
            raise ViewDamagedError("The view has lost a memory.")
        return value

    def _load(self) -> None:
        """Take in what has been saved since the last look."""
        state = _State(*self._db.run("SELECT * FROM state")[0])
        if state.position < self.position:
            raise ViewDamagedError("The view has gone back.")
        self.team.load()
        for (name,) in self._db.run("SELECT name FROM names WHERE number >= ?", len(self._names)):
            self._remember(name)
        self.index.passages.grow(state.passages)
        unseen = "SELECT serial FROM parts WHERE serial > ? ORDER BY serial"
        if serials := [serial for (serial,) in self._db.run(unseen, self._last_part)]:
            with closing(self._db.blobs("parts", "data", serials)) as parts:
                for data in parts:
                    self.index.load(msgspec.msgpack.decode(data, type=Part))
            self._last_part = serials[-1]
        self._state = state

    def _check(self) -> Head:
        """Returns the head, which may have moved since the caller saw it."""
        state, head = self._state, self._ledger.backend.head()
        diverged = state.hash is not None and state.hash != self._ledger.hash_at(state.position)
        if diverged or state.vector_serial > head.vector_serial:
            raise ViewDamagedError("The view does not match the ledger.")
        return head

    def _replay(self, head: Head) -> None:
        """Apply some pages of events, and any vectors that came late for earlier ones."""
        ledger, (after, hashed, serial, _) = self._ledger, self._state
        if serial > head.vector_serial:
            head = self._check()
        late = serial < head.vector_serial
        for position in ledger.backend.vectored_since(self._model, serial, after) if late else ():
            for packed in ledger.vectors(self._model, position - 1, position).values():
                if (row := self._row_at(position)) is not None:
                    self.index.set_vectors(row, packed)
        until = min(head.position, after + SAVED_EVERY)
        while after < until:
            after, hashed = self._apply(self._page(after, hashed))[:2]
        self.team.save()
        self._save(_State(after, hashed, head.vector_serial, len(self.index.passages)))

    def _page(self, after: int, hashed: str | None) -> list[Entry]:
        """The next event names the one before it, so reading on shows that the two still agree."""
        try:
            page = Reader(self._ledger, self.team.roster).page(after, hashed)
        except BadEventError:
            self._check()
            raise
        if not page:
            raise ViewDamagedError("The ledger has been cut short.")
        return list(self.team.admit(page, self._locate))

    def _apply(self, entries: Sequence[Entry]) -> Entry:
        adding = [e for e in entries if e.event and isinstance(e.event.structure, MemoryAdded)]
        if adding:
            self._add(adding)
        for entry in entries:
            if entry.event:
                self._change(entry.position, entry.event)
            for erased in entry.erases:
                self._erase(entry.position, erased)
        return entries[-1]

    def _add(self, entries: Sequence[Entry]) -> None:
        personal, span = Classification.PERSONAL, (entries[0].position - 1, entries[-1].position)
        shared = {e.position for e in entries if e.event and e.event.audience is not personal}
        vectors, fresh = self._ledger.vectors(self._model, *span, shared), columns(State())
        rows, indexed = [], []
        for row, entry in enumerate(entries, len(self.index.memories)):
            assert entry.event
            position, added, content = entry.position, entry.event.structure, entry.event.content
            assert isinstance(added, MemoryAdded)
            added = msgspec.structs.replace(added, links=(), undone=())
            encoded = msgspec.json.encode(added), msgspec.json.encode(content) if content else b""
            rows.append((row, added.id, *encoded))
            project, author = self._intern(added.project), self._intern(added.stamp.author)
            known = {"position": position, "project": project, "author": author, **fresh}
            known["foreign"] = entry.member is not None
            indexed.append(IndexEntry.of(added, content, vectors.get(position), known))
        self._db.run_many("INSERT INTO memories VALUES (?, ?, ?, ?)", rows)
        self.index.add(indexed)

    def _change(self, position: int, whole: Event) -> None:
        event = whole.structure
        self._journal.record(position, whole)
        if not isinstance(event, MemoryAdded):
            self._db.run("INSERT INTO times VALUES (?, ?)", position, event.stamp.time.timestamp())
        self.sessions.apply(position, event)
        self.policies.apply(position, whole)
        match event:
            case MemoryAdded() | MemoryRevised() if event.links or event.undone:
                self._amend(position, self._edges(event.links), self._edges(event.undone))
            case MemoryMoved(id=target, project=project) if (row := self.row(target)) is not None:
                self.index.update(row, project=self._intern(project))
            case MemoryForgotten(id=target) if (row := self.row(target)) is not None:
                echoes = self.links(position).out(row, Relation.REINFORCES)
                self._amend(position, [mark(row, Relation.FORGOTTEN)], echoes)

    def _erase(self, position: int, erased: int) -> None:
        self.policies.erase(position, erased)
        self._journal.erase(erased)
        if (row := self._row_at(erased)) is not None:
            self._db.zero("memories", "content", row)
            self.index.erase(row)

    def _edges(self, links: Iterable[Link]) -> list[Edge]:
        return [
            Edge(source, link.relation, target, link.reason, link.since)
            for link in links
            if (source := self.row(link.source)) is not None
            and (target := self.row(link.target)) is not None
        ]

    def _amend(self, position: int, made: list[Edge], undone: list[Edge]) -> None:
        links = self.links(position)
        links.amend(made, undone)
        before = Beliefs(links, self.index.memories).state
        for row, state in settle(links, made + undone, before).items():
            if state.status is not before(row).status:
                self._db.run(
                    "INSERT INTO history VALUES (?, ?, ?)", row, position, state.status.value
                )
            self.index.update(row, **columns(state))

    def _save(self, state: _State) -> None:
        for part in self.index.unsaved():
            self._db.run(
                "DELETE FROM parts WHERE name = ? AND start >= ? AND start < ?",
                part.name,
                *part.rows,
            )
            self._last_part = self._db.value(
                "INSERT INTO parts VALUES (NULL, ?, ?, zeroblob(?), ?) RETURNING serial",
                part.name,
                part.rows[0],
                PAGE_SIZE,
                msgspec.msgpack.encode(part),
            )
        self._db.run(
            "UPDATE state SET position = ?, hash = ?, vector_serial = ?, passages = ?", *state
        )
        self._state = state

    def _intern(self, name: str | None) -> int:
        if name not in self._numbers:
            self._db.run("INSERT INTO names VALUES (?, ?)", len(self._names), name)
            self._remember(name)
        return self._numbers[name]

    def _remember(self, name: str | None) -> None:
        self._numbers[name] = len(self._names)
        self._names.append(name)
