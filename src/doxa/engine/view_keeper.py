"""Keep one persona's view open and in step with its ledger, and rebuild it when it is damaged."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from doxa.core.errors import DoxaError, StorageError
from doxa.core.settings import Settings
from doxa.core.sqlite import is_unwritable
from doxa.engine.server_follower import CUT_OFF, Follower
from doxa.engine.store import Store
from doxa.ledger.contact import Contact
from doxa.ledger.ledger import Ledger
from doxa.ledger.port import Head
from doxa.ledger.reader import Reader
from doxa.view.file import DAMAGE, ViewDamagedError, ViewFile
from doxa.view.index import Index
from doxa.view.replay import LiveView
from doxa.view.view import View

log = logging.getLogger("doxa")

VIEW_TRIES = 4
UNSAVED_SECONDS = 300  # that a view stays in memory once the disk has refused it. A try may replay.

Result = TypeVar("Result")


class ReplayFailedError(Exception):
    """The view could not take events that the ledger has yet to commit."""


class _TornError(Exception):
    """Another connection saved a forget during a look, which so met rows with no content."""


class ViewKeeper:
    """It is for one thread at a time."""

    def __init__(
        self, store: Store, folder: Path, ledger: Ledger, model: str, width: int, settings: Settings
    ) -> None:
        self.follower = Follower(ledger, Contact(folder)) if store.server else None
        self.head: Head | None = None
        """The latest that is known to be committed."""
        self.scrub_pending = False
        self.replaced: str | None = None
        """A warning, while the ledger is not the one that this machine wrote."""
        self._store, self._folder, self._ledger = store, folder, ledger
        self._model, self._width = model, width
        self._settings = settings
        self._view: LiveView | None = None
        self._unsaved_until = 0.0

    @property
    def key_is_outdated(self) -> bool:
        return bool(self._view and self._view.team.roster.outdated)

    def scrub(self, *, patient: bool) -> None:
        """Finish any process's forget. If others are in the way, a later call will."""
        with suppress(StorageError):
            if self._view and self._view.file.scrub(patient=patient):
                backend = self._ledger.backend
                self.scrub_pending = not backend.scrub(self._view.position, patient=patient)

    @contextmanager
    def replayed_ahead(self, head: Head) -> Iterator[None]:
        """Replay up to `head`, which the ledger commits in the block, and save that after it."""
        view, self._view = self._view, None  # if anything fails, its index is ahead of its file
        assert view is not None
        stage = "replay"
        try:
            with view.caught_up_unseen(head):
                stage = "ledger"
                yield
                stage = "save"
            self._view = view
        except (DoxaError, *DAMAGE) as error:
            if stage == "ledger":
                raise
            if view.file.saved and is_unwritable(error):
                self._stop_saving(error)
            if stage == "replay":
                raise ReplayFailedError from error
            # The write is safe. The next read replays it again.
        finally:
            if self._view is None:
                view.file.close()

    def disconnect(self, *, keep_view: bool) -> None:
        """Close the files. They open again on the next use."""
        self._ledger.close()
        if self._view is not None:
            self._view.file.close()
            if not (keep_view and self._view.file.saved):
                self._view = None

    def look(
        self,
        look: Callable[[View], Result],
        tries: int = VIEW_TRIES,
        *,
        may_be_stale: bool = False,
        head: Head | None = None,
    ) -> Result:
        """Call `look` on a current view. A damaged view is rebuilt, and `look` is called again."""
        view = self._current_view()
        try:
            self._view = None  # if catching up fails, the index may be ahead of the file
            self._view = view = self._caught_up(view, may_be_stale, head)
            return _untorn(view, look, last_try=tries == 1)
        except _TornError:
            pass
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
                view.file.close()
        return self.look(look, tries - 1, may_be_stale=may_be_stale)

    def _caught_up(self, view: LiveView, may_be_stale: bool, head: Head | None) -> LiveView:
        ledger, follower, begun = self._ledger, self.follower, False
        try:
            known, self.head = self.head, None
            if head is None:
                head = ledger.backend.head()
                if follower and head != known:
                    follower.check(head)
                elif not follower and (head != known or self.replaced):
                    self._compare_with_checkpoint(head)
                self.scrub_pending = head.scrub_pending
            begun = True
            view.catch_up(head)
            self.head = head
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

    def _compare_with_checkpoint(self, head: Head) -> None:
        mismatch, known = self._ledger.against_checkpoint(head), self.replaced
        self.replaced = mismatch and (
            f"The ledger was replaced or cut short: {mismatch[1]}. Memories may be missing, and "
            "forgotten ones may be back. Run `doxa crisis status`."
        )
        if self.replaced and not known:
            log.warning("%s", self.replaced)

    def _new_view(self, file: ViewFile) -> LiveView:
        index = Index(self._width, self._settings.sitting_gap_hours * 3600)
        return LiveView(file, self._ledger, self._model, index, self._settings)

    def _current_view(self) -> LiveView:
        key, file = self._ledger.current_key(), self._view and self._view.file
        saved = self._store.saves_views and time.monotonic() >= self._unsaved_until
        if file and (file.key != key or file.saved != saved or not file.exists()):
            file.close()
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


def _untorn(view: View, look: Callable[[View], Result], *, last_try: bool) -> Result:
    """A look takes no snapshot of the file, since that would keep a forget from scrubbing it."""

    def check() -> None:
        if not last_try and view.policies.erasures() > view.position:
            raise _TornError

    try:
        result = look(view)
    except (StorageError, *DAMAGE):
        raise
    except Exception:
        check()
        raise
    check()
    return result
