"""One persona's ledger and view, kept in step and safe to share between threads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from weakref import WeakMethod

from doxa.core import forks
from doxa.core.errors import ConnectionLostError, InputError, StorageError
from doxa.core.events import Event, PersonaCreated, Stamp
from doxa.core.files import disk_errors
from doxa.core.records import Stale
from doxa.core.settings import Settings
from doxa.core.sqlite import is_unwritable
from doxa.ledger.contact import Contact
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.ledger.reader import Reader
from doxa.ledger.team import OUTDATED
from doxa.service.change import Change, Written
from doxa.service.following import CUT_OFF, Follower
from doxa.service.store import Store
from doxa.view.file import DAMAGE, ViewDamagedError, ViewFile
from doxa.view.index import Index
from doxa.view.live import LiveView
from doxa.view.view import View

log = logging.getLogger("doxa")

VIEW_TRIES = 4
UNSAVED_SECONDS = 300  # that a view stays in memory once the disk has refused it. A try may replay.
WRITE_TRIES = 3  # when a connection is lost, and the write is known to be lost with it

Result = TypeVar("Result")


class Persona:
    def __init__(self, store: Store, name: str, model: str, width: int, settings: Settings) -> None:
        self.name = name
        self.scrub_pending = False
        self._store = store
        self._folder = store.folder(name)
        self._ledger = store.ledger(self._folder, settings.lock_timeout)
        self._follower = Follower(self._ledger, Contact(self._folder)) if store.server else None
        self._files = store.files(self._folder)
        self._model, self._width = model, width
        self._settings = settings
        self._view: LiveView | None = None
        self._head: Head | None = None  # the latest that is known to be committed
        self._unsaved_until = 0.0
        self._lock = threading.RLock()
        self._closed = False
        self._uses = 0
        self._call = threading.local()
        self.on_use: WeakMethod[Callable[[Persona], None]] | None = None
        forks.pause_during(self)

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
        outdated = self._view and self._view.team.roster.outdated
        return [*([self.stale.notice] if self.stale else ()), *([OUTDATED] if outdated else ())]

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        with self._lock:
            if self._closed:
                raise InputError("This Doxa is closed. Open a new one.")
            if (files := self._store.files(self._folder)) != self._files:
                # A backup was restored. What went to the files that are open would be lost.
                self._disconnect()
                self._store.check_in_place()
                self._view, self._head, self._files = None, None, files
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
            result = self._with_view(look, may_be_stale=True, head=self._head if asked else None)
            self._call.asked = None if asked is None else True
            if self.scrub_pending and self._store.writable:
                self._scrub()
            return result

    def write(self, decide: Callable[[View], Change[Result]], stamp: Stamp) -> Written[Result]:
        """Append what `decide` makes of the current state, with no other writer in between."""
        if not self._store.writable:
            raise StorageError(f"{self._store.home} is read-only, so nothing can be written to it.")
        with self.ledger() as ledger:
            self.read(lambda view: None)  # the bulk of any catching up, before others must wait
            if self._follower:
                self._follower.check_writing()
            change, positions = self._commit(ledger, decide, stamp)
            self.scrub_pending |= any(event.erases for event in change.events)
            try:
                self.read(lambda view: None)
            except StorageError as error:  # the write is safe, and must not be reported as failed
                log.warning("The view will catch up later. %s", error)
            return Written(change.result, positions)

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
                self._disconnect()
                self._view = None
            return not self._uses
        finally:
            self._lock.release()

    def pause(self) -> None:
        """Before a fork. SQLite's locks do not pass to a child, yet it would believe they had."""
        self._lock.acquire()
        self._disconnect()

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
            self._disconnect()
            self._view = None

    def _commit(
        self,
        ledger: Ledger,
        decide: Callable[[View], Change[Result]],
        stamp: Stamp,
        tries: int = WRITE_TRIES,
    ) -> tuple[Change[Result], range]:
        try:
            with ledger.writing():
                change, roster = self._with_view(lambda view: (decide(view), view.team.roster))
                roster.check_writing(ledger.identity.signer, change.events)
                if change.events and not ledger.backend.head().position:
                    ledger.append([Event(PersonaCreated(self.name, stamp))])
                positions = change.append_to(ledger, roster, self._model)
                head = ledger.backend.head()
        except ConnectionLostError:
            if tries == 1:
                raise
            return self._commit(ledger, decide, stamp, tries - 1)
        self._head = head
        return change, positions

    def _with_view(
        self,
        look: Callable[[View], Result],
        tries: int = VIEW_TRIES,
        *,
        may_be_stale: bool = False,
        head: Head | None = None,
    ) -> Result:
        view = self._current_view()
        try:
            self._view = None  # if catching up fails, the index may be ahead of the file
            self._view = view = self._caught_up(view, may_be_stale, head)
            return look(view)
        except (StorageError, *DAMAGE) as error:
            # A forget or a rotation in another process may delete the file from under this one.
            if isinstance(error, DAMAGE) or not view.file.exists():
                view.file.discard()
            elif view.file.saved and is_unwritable(error):
                self._stop_saving(error)
            else:
                raise
            self._view = None
            if tries == 1:
                raise
        finally:
            if self._view is None:
                view.file.db.close()
        return self._with_view(look, tries - 1, may_be_stale=may_be_stale)

    def _caught_up(self, view: LiveView, may_be_stale: bool, head: Head | None) -> LiveView:
        ledger, follower, begun = self._ledger, self._follower, False
        try:
            known, self._head = self._head, None
            if head is None:
                head = ledger.backend.head()
                if follower and head != known:
                    follower.check(head)
                self.scrub_pending = head.scrub_pending
            begun = True
            view.catch_up(head)
            self._head = head
        except CUT_OFF as error:
            if not (follower and may_be_stale):
                raise
            view = self._new_view(view.file) if begun else view
            follower.fall_back(view, error)
        else:
            if follower:
                follower.confirm()
        roster = view.team.roster
        if any(map(ledger.find_key, roster.lacking)):
            raise ViewDamagedError("The view was built without a key that is here now.")
        if roster.founder != ledger.identity.signer:
            Reader(ledger, roster).check_admitted()
        return view

    def _new_view(self, file: ViewFile) -> LiveView:
        index = Index(self._width, self._settings.sitting_gap_hours * 3600)
        return LiveView(file, self._ledger, self._model, index, self._settings)

    def _current_view(self) -> LiveView:
        key, file = self._ledger.current_key(), self._view and self._view.file
        saved = self._store.writable and time.monotonic() >= self._unsaved_until
        if file and (file.key != key or file.saved != saved or not file.exists()):
            file.db.close()
            self._view = None
        if self._view is None:
            place = self._folder / "view", self._ledger.name, key, self._model
            try:
                file = ViewFile(*place, self._settings.lock_timeout, saved=saved)
            except StorageError as error:
                self._stop_saving(error)
                return self._current_view()
            self._view = self._new_view(file)
        return self._view

    def _stop_saving(self, error: Exception) -> None:
        log.warning("The view is kept in memory for now. %s", error)
        self._unsaved_until = time.monotonic() + UNSAVED_SECONDS

    def _scrub(self) -> None:
        """Finish any process's forget. If a reader is in the way, a later call will."""
        with suppress(StorageError):
            if self._view and self._view.file.scrub():
                self.scrub_pending = not self._ledger.backend.scrub(self._view.position)

    def _disconnect(self) -> None:
        self._ledger.close()
        if self._view is not None:
            self._view.file.db.close()
            if not self._view.file.saved:
                self._view = None
