"""Equality, with and, or and not."""

from collections.abc import Mapping
from typing import Any

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.observations.rules.messages import Message, checked_path

Condition = dict[str, Any]


def checked(given: Any) -> Condition:
    """From JSON of bounded depth. `is_null` becomes a comparison with null."""
    match given:
        case {"path": path, "equals": value, **rest} if not rest:
            return {"path": checked_path(path), "equals": value}
        case {"path": path, "is_null": bool(wanted), **rest} if not rest:
            null = {"path": checked_path(path), "equals": None}
            return null if wanted else {"not": null}
        case {"not": part, **rest} if not rest:
            return {"not": checked(part)}
        case {"and": [_, *_]} | {"or": [_, *_]} if len(given) == 1:
            return {word: [checked(part) for part in parts] for word, parts in given.items()}
    raise InputError(
        f"{checks.shown(given)} is not a condition. Give `path` with `equals` or `is_null`, "
        "or one of `and` and `or` with a list of conditions, or `not` with one."
    )


def holds(condition: Condition, message: Message) -> bool:
    if "not" in condition:
        return not holds(condition["not"], message)
    if "and" in condition:
        return all(holds(part, message) for part in condition["and"])
    if "or" in condition:
        return any(holds(part, message) for part in condition["or"])
    return _equal(condition["equals"], message.at(condition["path"]))


def _equal(wanted: Any, found: Any) -> bool:
    """As in JSON, where true is not 1. It goes no deeper than `wanted`, so a cycle is harmless."""
    if isinstance(wanted, dict):
        alike = isinstance(found, Mapping) and len(found) == len(wanted)
        return alike and all(key in found and _equal(wanted[key], found[key]) for key in wanted)
    if isinstance(wanted, list):
        alike = isinstance(found, list | tuple) and len(found) == len(wanted)
        return alike and all(map(_equal, wanted, found))
    if isinstance(wanted, bool | None) or isinstance(found, bool):
        return found is wanted
    return isinstance(found, str | int | float) and bool(found == wanted)
