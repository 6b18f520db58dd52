"""One open persona: its lock, which makes it safe to share between threads, and its lifetime."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakMethod

from doxa.core import forks
from doxa.core.errors import InputError, StorageError
from doxa.core.events import PersonaCreated, Stamp
from doxa.core.files import disk_errors
from doxa.core.records.memory import Stale
from doxa.core.settings import Settings
from doxa.engine.change import Change, Written
from doxa.engine.commit import commit
from doxa.engine.store import Store
from doxa.engine.view_keeper import ViewKeeper
from doxa.ledger.ledger import Ledger
from doxa.ledger.team import OUTDATED
from doxa.view.view import View

log = logging.getLogger("doxa")

Result = TypeVar("Result")


class Persona:
    def __init__(self, store: Store, name: str, model: str, width: int, settings: Settings) -> None:
        self.name = name
        self._store, self._model = store, model
        self._folder = store.folder(name)
        self._ledger = store.ledger(self._folder, settings.lock_timeout)
        self._views = ViewKeeper(store, self._folder, self._ledger, model, width, settings)
        self._follower = self._views.follower
        self._files = store.files(self._folder)
        self._lock = threading.RLock()
        self._closed = self._remembered = False
        self._uses = 0
        self._call = threading.local()
        self.on_use: WeakMethod[Callable[[Persona], None]] | None = None
        forks.pause_during(self)

    @property
    def scrub_pending(self) -> bool:
        return self._views.scrub_pending

    @property
    def stale(self) -> Stale | None:
        return self._follower.stale if self._follower else None

    @property
    def rewound(self) -> bool:
        """At the last read, the server had lost events that the view holds."""
        return bool(self._follower and self._follower.rewound)

    @property
    def notices(self) -> list[str]:
        """Why the last read may have been out of date."""
        stale, outdated = self.stale and self.stale.notice, self._views.key_is_outdated and OUTDATED
        return [notice for notice in (stale, outdated, self._views.replaced) if notice]

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        with self._lock:
            if self._closed:
                raise InputError("This Doxa is closed. Open a new one.")
            if (files := self._store.files(self._folder)) != self._files:
                # A backup was restored. What went to the files that are open would be lost.
                self._views.disconnect(keep_view=False)
                self._store.check_in_place()
                self._views.head, self._files = None, files
            with self._in_use():
                yield self._ledger

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """Within it, only the first read asks the ledger for its head. Every write still does."""
        before = getattr(self._call, "asked", None)
        self._call.asked = False
        try:
            yield
        finally:
            self._call.asked = before

    def read(self, look: Callable[[View], Result]) -> Result:
        """Call `look` on a current view. A damaged view is rebuilt, and `look` is called again."""
        with self.ledger():
            asked = getattr(self._call, "asked", None)
            head = self._views.head if asked else None
            result = self._views.look(look, may_be_stale=True, head=head)
            self._call.asked = None if asked is None else True
            if self.scrub_pending and self._store.writable:
                self._views.scrub()
            return result

    def write(self, decide: Callable[[View], Change[Result]], stamp: Stamp) -> Written[Result]:
        """Append what `decide` makes of the current state, with no other writer in between."""
        if not self._store.writable:
            raise StorageError(f"{self._store.home} is read-only, so nothing can be written to it.")
        with self.ledger() as ledger:
            self.read(lambda view: None)  # the bulk of any catching up, before others must wait
            if self._follower:
                self._follower.check_writing()
            first = PersonaCreated(self.name, stamp)
            written = commit(ledger, self._views, decide, first, self._model)
            if written.positions and not self._remembered:
                self._store.remember(self._folder)
                self._remembered = True
            try:
                self.read(lambda view: None)
            except StorageError as error:  # the write is safe, and must not be reported as failed
                log.warning("The view will catch up later. %s", error)
            return written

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
        if not self._lock.acquire(blocking=False):
            return False
        try:
            if not self._uses:  # the lock lets its own thread in again
                self._views.disconnect(keep_view=False)
            return not self._uses
        finally:
            self._lock.release()

    def pause(self) -> None:
        """Before a fork. SQLite's locks do not pass to a child, yet it would believe they had."""
        self._lock.acquire()
        self._views.disconnect(keep_view=True)

    def resume(self) -> None:
        self._lock.release()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._uses += 1
        try:
            if self._uses == 1 and (tell := self.on_use and self.on_use()):
                tell(self)
            yield
        finally:
            self._uses -= 1

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._views.disconnect(keep_view=False)
