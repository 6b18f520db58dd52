"""A host's message, and the paths that lead into it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from doxa.core import checks
from doxa.core.errors import InputError

DISPATCH = "dispatch"  # the phase of a message that the host has finished with


@dataclass(frozen=True)
class Message:
    """It is the host's, so it may hold anything, and is only read."""

    body: object
    phase: str = DISPATCH
    before: object = None
    outcome: object = None
    handler: object = None

    def at(self, path: str) -> Any:
        """The value at the end of a path, or None."""
        keys = path.split(".")
        beside = {
            "$phase": self.phase,
            "$before": self.before,
            "$outcome": self.outcome,
            "$handler": self.handler,
        }
        value = beside[keys.pop(0)] if keys[0] in beside else self.body
        if keys[:1] == ["payload"] and not (isinstance(value, Mapping) and "payload" in value):
            del keys[0]  # it came without its envelope
        for key in keys:
            value = _child(value, key)
        return value

    def first(self, paths: Iterable[str]) -> Any:
        return next((value for value in map(self.at, paths) if value is not None), None)


def checked_path(given: object) -> str:
    path = checks.text(given, "path", checks.MAX_VALUE)
    if not all(key.strip() for key in path.split(".")):
        raise InputError(f"The path {checks.shown(path)} has an empty key. Write it like a.b/c.")
    return path


def checked_paths(given: object) -> tuple[str, ...]:
    if not (paths := checks.several(given, "paths", checks.MAX_LABELS)):
        raise InputError("The path is empty. Write it like a.b/c.")
    return tuple(map(checked_path, paths))


def _child(value: object, key: str) -> object:
    if isinstance(value, Mapping):
        return value[key] if key in value else None  # noqa: SIM401 - `get` may fill in a default
    if isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
        return value[int(key)]
    return None
