"""What must happen around a fork. On Windows there is none, and these do nothing."""

import logging  # noqa: F401 - first, so that it takes its lock only after the waits below
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import Protocol
from weakref import WeakSet


class Pausable(Protocol):
    def pause(self) -> None: ...
    def resume(self) -> None: ...


def in_child(renew: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew)


def around(before: Callable[[], object], after: Callable[[], object]) -> None:
    """`after` runs in both processes."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before, after_in_parent=after, after_in_child=after)


def pause_during(thing: Pausable) -> None:
    """For as long as it lives."""
    with _lock:
        _known.add(thing)


_known: WeakSet[Pausable] = WeakSet()
_paused: list[Pausable] = []
_lock = threading.Lock()


def _pause() -> None:
    _lock.acquire()
    for thing in list(_known):
        _paused.append(thing)
        thing.pause()
    _finish_imports()


def _finish_imports() -> None:
    """Modules load on first use. A child would wait for ever for one that a thread had begun."""
    for name in list(sys.modules):
        if name.startswith("doxa."):
            with suppress(ImportError):
                import_module(name)


def _resume() -> None:
    while _paused:
        _paused.pop().resume()
    _lock.release()


def _unlock_cached_properties() -> None:
    """Python 3.11 has a lock for each, which a thread of the parent may have held."""
    modules = [
        each for name, each in list(sys.modules.items()) if each and name.startswith("doxa.")
    ]
    classes = [
        each for m in modules for each in list(vars(m).values()) if issubclass(type(each), type)
    ]
    for member in (member for each in classes for member in vars(each).values()):
        if type(member) is cached_property:
            vars(member)["lock"] = threading.RLock()


around(_pause, _resume)
if sys.version_info < (3, 12):
    in_child(_unlock_cached_properties)
