"""A connection to one persona's ledger and view, for one thread at a time."""

from pathlib import Path

from doxa.core.settings import Settings
from doxa.engine.store import Store
from doxa.engine.view_keeper import ViewKeeper


class PersonaConnection:
    """Two of these on one persona get along as two processes do. Making one opens no file."""

    def __init__(
        self, store: Store, folder: Path, model: str, width: int, settings: Settings
    ) -> None:
        self.ledger = store.ledger(folder, settings.lock_timeout)
        self.views = ViewKeeper(store, folder, self.ledger, model, width, settings)
        self._store, self._folder = store, folder
        self._files = store.files(folder)

    def follow_restore(self) -> None:
        """If a backup was restored, what went to the files that are open would be lost."""
        if (files := self._store.files(self._folder)) != self._files:
            self.views.disconnect(keep_view=False)
            self._store.check_in_place()
            self.views.head, self._files = None, files
