"""The personas that a `Doxa` and its handles have open, of which only so many are awake."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import closing
from weakref import WeakMethod, WeakSet, WeakValueDictionary

from doxa.core import forks
from doxa.core.errors import InputError, UnreachableError
from doxa.core.settings import Settings
from doxa.engine.open_persona import Persona
from doxa.engine.store import Store
from doxa.ledger.contact import Contact

USER_PREFIX = "user-"
_USER = re.compile(USER_PREFIX + "[0-9a-f]{64}")


def is_user(name: str) -> bool:
    return bool(_USER.fullmatch(name))


class PersonaPool:
    """One `Persona` for each name. The least recently used rest, and wake on their next use."""

    def __init__(self, store: Store, make: Callable[[str], Persona], settings: Settings) -> None:
        self._store, self._make, self._settings = store, make, settings
        self._named: WeakValueDictionary[str, Persona] = WeakValueDictionary()
        self._awake: OrderedDict[Persona, None] = OrderedDict()
        self._written: WeakSet[Persona] = WeakSet()
        self._closed = False

    def open(self, name: str) -> Persona:
        """Never call this, or use a persona, inside another's read: a fork could deadlock."""
        self._check_open()
        return self._named.get(name) or self._adopt(self._make(name))

    def exists(self, name: str) -> bool:
        """Whether it has been written to. Asking creates nothing."""
        persona = self._named.get(name)
        if persona is not None and persona in self._written:
            return True
        try:
            found = bool(self.length(name))
        except UnreachableError:
            if Contact(self._store.folder(name)).confirmed_at():  # so it has a view to read from
                return True
            raise
        if found and persona is not None:
            self._written.add(persona)
        return found

    def length(self, name: str) -> int:
        """Of its ledger, through a connection of its own, which waits for no call under way."""
        self._check_open()
        folder, patience = self._store.folder(name), self._settings.lock_timeout
        with closing(self._store.ledger(folder, patience, create=False)) as ledger:
            return ledger.backend.head().position

    @property
    def awake(self) -> int:
        return len(self._awake)

    def close(self) -> None:
        with _lock:
            self._closed = True
            personas = list(self._named.values())
        for persona in personas:
            persona.close()
        with _lock:
            self._awake.clear()

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("This Doxa is closed. Open a new one.")

    def _adopt(self, persona: Persona) -> Persona:
        """Another thread may have been quicker. The loser has opened nothing yet."""
        persona.on_use = WeakMethod(self._used)  # with no cycle, a dropped Doxa closes its files
        with _lock:
            self._check_open()
            return self._named.setdefault(persona.name, persona)

    def _used(self, persona: Persona) -> None:
        with _lock:
            self._awake[persona] = None
            self._awake.move_to_end(persona)
            tries = len(self._awake)
        for _ in range(tries):
            with _lock:
                if len(self._awake) <= self._settings.open_personas:
                    return
                oldest, _ = self._awake.popitem(last=False)
            if not oldest.rest():  # outside the lock, since closing a file may wait for the disk
                with _lock:
                    self._awake[oldest] = None


_lock = threading.Lock()


def _renew_lock() -> None:
    """The thread that held it is not in the child. Holding it across a fork could deadlock."""
    global _lock
    _lock = threading.Lock()


forks.in_child(_renew_lock)
