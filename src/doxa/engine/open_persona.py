"""One open persona: its locks, which make it safe to share between threads, and its lifetime."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TypeVar
from weakref import WeakMethod

from doxa.core import forks, right_of_way
from doxa.core.errors import InputError, StorageError
from doxa.core.events import PersonaCreated, Stamp
from doxa.core.files import disk_errors
from doxa.core.records.verification import Stale
from doxa.core.settings import Settings
from doxa.engine.change import Change, Written
from doxa.engine.commit import commit
from doxa.engine.persona_connection import PersonaConnection
from doxa.engine.store import Store
from doxa.ledger.ledger import Ledger
from doxa.ledger.team import OUTDATED
from doxa.view.view import View

log = logging.getLogger("doxa")

SPARE_SECONDS = 60  # that an unused spare connection stays. It holds a second copy of the index.

Result = TypeVar("Result")


class _ThreadState(threading.local):
    holding: PersonaConnection | None = None
    is_writer = False
    in_call = False
    asked: PersonaConnection | None = None
    """The connection that has asked for the ledger's head during this call."""


class Persona:
    """Writes take turns on the main connection, and reads take turns among themselves.

    A read uses the main connection if that is free, and otherwise a spare one.
    """

    def __init__(self, store: Store, name: str, model: str, width: int, settings: Settings) -> None:
        self.name = name
        self._store, self._model = store, model
        self._folder = store.folder(name)
        self._connect = partial(PersonaConnection, store, self._folder, model, width, settings)
        self._main = self._connect()
        self._spare: PersonaConnection | None = None
        self._spare_until = 0.0
        self._last_read = self._main
        # Whoever needs both takes them in this order. The first also guards the spare.
        self._readers_lock, self._main_lock = threading.RLock(), threading.RLock()
        self._closed = self._remembered = False
        self._thread = _ThreadState()
        self.on_use: WeakMethod[Callable[[Persona], None]] | None = None
        forks.pause_during(self)

    @property
    def scrub_pending(self) -> bool:
        return self._main.views.scrub_pending

    @property
    def stale(self) -> Stale | None:
        follower = self._last_read.views.follower
        return follower.stale if follower else None

    @property
    def rewound(self) -> bool:
        """At the last read, the server had lost events that the view holds."""
        follower = (self._thread.holding or self._last_read).views.follower
        return bool(follower and follower.rewound)

    @property
    def notices(self) -> list[str]:
        """Why the last read may have been out of date."""
        views, stale = self._last_read.views, self.stale
        found = stale and stale.notice, views.key_is_outdated and OUTDATED, views.replaced
        return [notice for notice in found if notice]

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """For this thread alone. Writes wait meanwhile, and reads do not."""
        with self._main_lock, self._using(self._main), right_of_way.writing():
            yield self._main.ledger

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """Within it, only the first read asks the ledger for its head. Every write still does."""
        thread = self._thread
        before, thread.in_call, thread.asked = (thread.in_call, thread.asked), True, None
        try:
            yield
        finally:
            thread.in_call, thread.asked = before

    @contextmanager
    def as_writer(self) -> Iterator[None]:
        """Within it, this thread's reads take their turns with the writes, and hold up no read."""
        before, self._thread.is_writer = self._thread.is_writer, True
        try:
            with right_of_way.writing():
                yield
        finally:
            self._thread.is_writer = before

    def read(self, look: Callable[[View], Result]) -> Result:
        """Call `look` on a current view. A damaged view is rebuilt, and `look` is called again."""
        thread = self._thread
        if thread.holding:
            return self._read(thread.holding, look)
        if thread.is_writer:
            with self.ledger():
                return self._read(self._main, look)
        with self._readers_lock:
            if not self._main_lock.acquire(blocking=False):
                self._spare = self._spare or self._connect()
                self._spare_until = time.monotonic() + SPARE_SECONDS
                with self._using(self._spare):
                    return self._read(self._spare, look)
            try:
                if self._spare and time.monotonic() > self._spare_until:
                    self._drop_spare()
                with self._using(self._main):
                    return self._read(self._main, look)
            finally:
                self._main_lock.release()

    def write(
        self, decide: Callable[[View], Change[Result]], stamp: Stamp, patience: float | None = None
    ) -> Written[Result]:
        """Append what `decide` makes of the current state, with no other writer in between.

        With `patience`, it waits only so many seconds for other writers.
        """
        if not self._store.writable:
            raise StorageError(f"{self._store.home} is read-only, so nothing can be written to it.")
        if not self._main_lock.acquire(timeout=-1 if patience is None else patience):
            raise StorageError("Another write is under way.")
        try:
            with self._using(self._main), self.as_writer() if patience is None else nullcontext():
                return self._write(decide, PersonaCreated(self.name, stamp), patience)
        finally:
            self._main_lock.release()

    def compact(self) -> int:
        """Give back the space that the view and the logs no longer need. Returns the bytes."""

        def size() -> int:
            with disk_errors(self._folder):
                return sum(file.stat().st_size for file in self._folder.rglob("*.db*"))

        with self.ledger() as ledger:
            before = size()
            self.read(lambda view: view.file.compact())
            ledger.backend.scrub(0)
            return max(before - size(), 0)

    def rest(self) -> bool:
        """Let go of the view and the files until the next use. False if it is in use now."""
        if self._thread.holding or not self._readers_lock.acquire(blocking=False):
            return False
        try:
            if not self._main_lock.acquire(blocking=False):
                return False
            try:
                self._disconnect(keep_view=False)
            finally:
                self._main_lock.release()
        finally:
            self._readers_lock.release()
        return True

    def pause(self) -> None:
        """Before a fork. SQLite's locks do not pass to a child, yet it would believe they had."""
        self._readers_lock.acquire()
        self._main_lock.acquire()
        self._disconnect(keep_view=True)

    def resume(self) -> None:
        self._main_lock.release()
        self._readers_lock.release()

    def close(self) -> None:
        with self._readers_lock, self._main_lock:
            self._closed = True
            self._disconnect(keep_view=False)

    @contextmanager
    def _using(self, connection: PersonaConnection) -> Iterator[None]:
        """The caller holds the lock that guards it."""
        if self._closed:
            raise InputError("This Doxa is closed. Open a new one.")
        before, self._thread.holding = self._thread.holding, connection
        try:
            if before is None and (tell := self.on_use and self.on_use()):
                tell(self)
            connection.follow_restore()
            yield
        finally:
            self._thread.holding = before

    def _read(self, connection: PersonaConnection, look: Callable[[View], Result]) -> Result:
        thread, views = self._thread, connection.views
        self._last_read = connection
        head = views.head if thread.asked is connection else None
        result = views.look(look, may_be_stale=True, head=head)
        thread.asked = connection if thread.in_call else None
        if views.scrub_pending and self._store.writable and connection is self._main:
            views.scrub(patient=thread.is_writer)
        return result

    def _write(
        self,
        decide: Callable[[View], Change[Result]],
        first: PersonaCreated,
        patience: float | None,
    ) -> Written[Result]:
        ledger, views = self._main.ledger, self._main.views
        self.read(lambda view: None)  # the bulk of any catching up, before others must wait
        if views.follower:
            views.follower.check_writing()
        written = commit(ledger, views, decide, first, self._model, patience)
        if written.positions and not self._remembered:
            self._store.remember(self._folder)
            self._remembered = True
        try:
            self.read(lambda view: None)
        except StorageError as error:  # the write is safe, and must not be reported as failed
            log.warning("The view will catch up later. %s", error)
        return written

    def _disconnect(self, *, keep_view: bool) -> None:
        self._drop_spare()
        self._main.views.disconnect(keep_view=keep_view)

    def _drop_spare(self) -> None:
        if spare := self._spare:
            self._spare = None
            spare.views.disconnect(keep_view=False)
