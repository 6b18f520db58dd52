"""Keep a view in step with the ledger: replay events, save, and load what others have saved."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple, assert_never

import msgspec

from doxa.core import progress
from doxa.core.enums import Classification, Relation, Status
from doxa.core.errors import StorageError
from doxa.core.events import (
    CaptureSwitched,
    Event,
    KeyRotated,
    Link,
    MemberJoined,
    MemberRemoved,
    MemoryAdded,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    PersonaCreated,
    Policy,
    PolicyEnded,
    ReasonForgotten,
    SessionChanged,
    SessionStarted,
)
from doxa.core.right_of_way import give_way
from doxa.core.settings import Settings
from doxa.core.sqlite import PAGE_SIZE, is_lock_timeout
from doxa.ledger.chain import BadEventError
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.ledger.reader import LedgerEntry, Reader
from doxa.view.beliefs import Beliefs, columns, columns_of
from doxa.view.cascade import State, settle
from doxa.view.file import ViewDamagedError, ViewFile
from doxa.view.graph import Edge, mark
from doxa.view.index import Index, IndexPart
from doxa.view.index_entry import IndexEntry, code
from doxa.view.view import View

SAVED_EVERY = 4096  # events: a segment's worth, and a second of the view's lock
LOOK_AGAIN = 0.005  # seconds of waiting for the view's lock, between looks at what was saved
LONG_REPLAY = 5000  # events: worth a progress bar


class _State(NamedTuple):
    position: int
    hash: str | None
    vector_serial: int
    passages: int


class LiveView(View):
    """After any error, drop the object: its index may be ahead of its file."""

    def __init__(
        self, file: ViewFile, ledger: Ledger, model: str, index: Index, settings: Settings
    ) -> None:
        super().__init__(file, index, settings)
        self._ledger = ledger
        self._model = model
        self._state = _State(0, None, 0, 0)
        self._last_part = 0

    @property
    def position(self) -> int:
        return self._state.position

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
            while self._is_behind(head):
                self._advance(head)
                report(self.position, head.position)

    @contextmanager
    def caught_up_unseen(self, head: Head) -> Iterator[None]:
        """Catch up in one transaction, which others see once the block has ended well."""
        if not self._is_behind(head):
            yield
            return
        with self._db.transaction(write=True):
            self._load()
            while self._is_behind(head):
                self._replay(head)
            self._db.flush()
            yield

    def _is_behind(self, head: Head) -> bool:
        return self.position < head.position or self._state.vector_serial < head.vector_serial

    def _advance(self, head: Head) -> None:
        """Replay some events, unless whoever has the file locked saves them first.

        That one may be followed at once by a long write, which this has no need to wait for.
        """
        give_up = time.monotonic() + self.settings.lock_timeout
        with ExitStack() as locked:
            while self._is_behind(head):
                try:
                    locked.enter_context(self._db.transaction(write=True, patience=LOOK_AGAIN))
                except StorageError as error:
                    if not is_lock_timeout(error) or time.monotonic() > give_up:
                        raise
                    self.load_saved()
                else:
                    self._load()
                    self._replay(head)
                    return

    def load_saved(self) -> None:
        """Without a look at the ledger."""
        with self._db.transaction(write=False):
            self._load()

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
            self.index.memories.grow(self._db.value("SELECT max(row) + 1 FROM memories"))
            with closing(self._db.blobs("parts", "data", serials)) as parts:
                for data in parts:
                    self.index.load(msgspec.msgpack.decode(data, type=IndexPart))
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
                if (row := self.row_at(position)) is not None:
                    self.index.set_vectors(row, packed)
        until = min(head.position, after + SAVED_EVERY)
        while after < until:
            after, hashed = self._apply(self._page(after, hashed))[:2]
        self.team.save()
        self._save(_State(after, hashed, head.vector_serial, len(self.index.passages)))

    def _page(self, after: int, hashed: str | None) -> list[LedgerEntry]:
        """The next event names the one before it, so reading on shows that the two still agree."""
        try:
            page = Reader(self._ledger, self.team.roster).page(after, hashed)
        except BadEventError:
            self._check()
            raise
        if not page:
            raise ViewDamagedError("The ledger has been cut short.")
        return list(self.team.admit(page, self._locate))

    def _apply(self, entries: Sequence[LedgerEntry]) -> LedgerEntry:
        adding = [e for e in entries if e.event and isinstance(e.event.structure, MemoryAdded)]
        clocks = self.order.extend(entries)
        if adding:
            self._add(adding, clocks)
        for entry in entries:
            if entry.event:
                self._change(entry.position, clocks[entry.position], entry.event)
            for erased in entry.erases:
                self._erase(entry.position, erased)
        return entries[-1]

    def _add(self, entries: Sequence[LedgerEntry], clocks: Mapping[int, int]) -> None:
        personal, span = Classification.PERSONAL, (entries[0].position - 1, entries[-1].position)
        shared = {e.position for e in entries if e.event and e.event.audience is not personal}
        vectors, fresh = self._ledger.vectors(self._model, *span, shared), columns(State())
        rows, indexed = [], []
        for row, entry in enumerate(entries, len(self.index.memories)):
            give_way()
            assert entry.event
            position, added, content = entry.position, entry.event.structure, entry.event.content
            assert isinstance(added, MemoryAdded)
            added = msgspec.structs.replace(added, links=(), undone=())
            encoded = msgspec.json.encode(added), msgspec.json.encode(content) if content else b""
            rows.append((row, added.id, *encoded))
            project, author = self._intern(added.project), self._intern(added.stamp.author)
            known = {"position": position, "project": project, "author": author, **fresh}
            known |= {"clock": clocks[position], "foreign": entry.member is not None}
            indexed.append(IndexEntry.of(added, content, vectors.get(position), known))
        self._db.run_many("INSERT INTO memories VALUES (?, ?, ?, ?)", rows)
        self.index.add(indexed)

    def _change(self, position: int, clock: int, whole: Event) -> None:
        event = whole.structure
        self._journal.record(position, whole)
        if not isinstance(event, MemoryAdded):
            self._db.run("INSERT INTO times VALUES (?, ?)", position, event.stamp.time.timestamp())
        self.sessions.apply(position, clock, event)
        self.policies.apply(position, whole)
        match event:
            case MemoryAdded() | MemoryRevised():
                if event.links or event.undone:
                    made = list(filter(self._can_begin, self._edges(event.links)))
                    self._amend(position, made, self._edges(event.undone))
            case MemoryMoved() | MemoryForgotten():
                if (row := self.row(event.id)) is not None:
                    self._move_or_forget(position, event, row)
            case (
                MemberJoined()
                | MemberRemoved()
                | KeyRotated()
                | SessionStarted()
                | SessionChanged()
                | PersonaCreated()
                | ReasonForgotten()
                | CaptureSwitched()
                | Policy()
                | PolicyEnded()
            ):
                pass  # the roster, the sessions and the policies follow these
            case _:
                assert_never(event)

    def _move_or_forget(
        self, position: int, event: MemoryMoved | MemoryForgotten, row: int
    ) -> None:
        if isinstance(event, MemoryMoved):
            if event.stamp.received and self._moved_since(position, row):
                return
            former = int(self.index.memories.project[row])
            self._db.run("INSERT INTO moves VALUES (?, ?, ?)", position, row, former)
            self.index.update(row, project=self._intern(event.project))
        else:
            reinforcements = self.links(position).out(row, Relation.REINFORCES)
            self._amend(position, [mark(row, Relation.FORGOTTEN)], reinforcements)

    def _can_begin(self, edge: Edge) -> bool:
        """A forget ends a reinforcement, also one that another machine's judge made meanwhile."""
        forgotten = self.index.memories.status[edge.source] == code(Status.FORGOTTEN)
        return not (forgotten and edge.relation is Relation.REINFORCES)

    def _moved_since(self, position: int, row: int) -> bool:
        """Of two machines' moves the later holds, whichever arrives last."""
        last = self._db.value("SELECT max(position) FROM moves WHERE row = ?", row)
        return last is not None and self.order.rank(last) > self.order.rank(position)

    def _erase(self, position: int, erased: int) -> None:
        self.policies.erase(position, erased)
        self._journal.erase(erased)
        if (row := self.row_at(erased)) is not None:
            self._db.zero("memories", "content", row)
            self.index.erase(row)
            self.git_cache.erase(row)

    def _edges(self, links: Iterable[Link]) -> list[Edge]:
        return [
            Edge(source, link.relation, target, link.reason, link.since, link.claim)
            for link in links
            if (source := self.row(link.source)) is not None
            and (target := self.row(link.target)) is not None
        ]

    def _amend(self, position: int, made: list[Edge], undone: list[Edge]) -> None:
        links = self.links(position)
        links.amend(made, undone)
        self._amended = {position: links}
        before = Beliefs(links, self.index.memories).state
        states, had = settle(links, made + undone, before), self.index.memories.status
        changes = [
            (r, position, s.status) for r, s in states.items() if code(s.status) != had.item(r)
        ]
        self._db.run_many("INSERT INTO history VALUES (?, ?, ?)", changes)
        self.index.update_many(list(states), **columns_of(states.values()))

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

    def _locate(self, memory_id: str) -> tuple[int, Classification] | None:
        if (row := self.row(memory_id)) is None:
            return None
        return int(self.index.memories.position[row]), self.added(row).space.classification
