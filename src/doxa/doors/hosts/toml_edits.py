"""Edits to TOML that leave the rest of the file as it was."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from doxa.core.parse_errors import load_toml
from doxa.doors.hosts.jsonc import MalformedError, refuse

Route = tuple[str, ...]


def get(text: str, route: Route, kind: type = object) -> Any:
    """The value at the end of a route, or None. One of another kind is refused."""
    value: Any = _load(text)
    for depth, key in enumerate(route, 1):
        if (value := value.get(key)) is None:
            return None
        if not isinstance(value, kind if depth == len(route) else dict):
            refuse(text, max(text.find(key), 0), f"{key} is not a table")
    return value


def put(text: str, route: Route, value: object) -> str:
    if get(text, route) == value:
        return text
    wanted = _load(text)
    _table(wanted, route[:-1])[route[-1]] = value

    def at_the_end() -> str:  # tomlkit would put it between the next table and its comment
        document = tomlkit.document()
        _table(document, route[:-1])[route[-1]] = value
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + gap + tomlkit.dumps(document)

    def in_place(end: int) -> str:
        document = tomlkit.parse(text[:end])
        _table(document, route[:-1])[route[-1]] = _inline(value)
        return tomlkit.dumps(document) + text[end:]

    # For the same reason, tomlkit sees nothing past the last line of the server's table.
    ends = [found.end() for found in _sections(route[:2]).finditer(text)]
    first = partial(in_place, ends[-1]) if ends else at_the_end
    return _first_sound([first, partial(in_place, len(text))], wanted, route)


def remove(text: str, route: Route) -> str:
    if get(text, route) is None:
        return text
    wanted = _load(text)
    del _table(wanted, route[:-1])[route[-1]]

    def by_lines() -> str:  # tomlkit would take the next table's comment along
        return _sections(route).sub("", text)

    def in_place() -> str:
        document = tomlkit.parse(text)
        del _table(document, route[:-1])[route[-1]]
        return tomlkit.dumps(document)

    return _first_sound([by_lines, in_place], wanted, route)


def _sections(route: Route) -> re.Pattern[str]:
    """A table or a table within it, from the blank line above to its last setting."""
    name = r"[ \t]*\.[ \t]*".join(rf"[\"']?{re.escape(key)}[\"']?" for key in route)
    header = rf"(?:^\r?\n)?^[ \t]*\[[ \t]*{name}[ \t]*[.\]].*\n?"
    setting = r"(?:[ \t\r]*(?:#.*)?\n)*+[ \t]*[^\s#\[].*\n?"
    return re.compile(rf"{header}(?:{setting})*", re.MULTILINE)


def _load(text: str) -> dict[str, Any]:
    try:
        return load_toml(text, parse_float=str)  # as text, so that nan equals itself
    except ValueError as error:
        last = f"line {len(text.splitlines())}"
        why = str(error).replace("end of document", last)
        raise MalformedError(f"it is not valid TOML: {why}") from None


def _table(document: Any, route: Route) -> Any:
    for key in route:
        if key not in document:
            document[key] = {}
        document = document[key]
    return document


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _first_sound(ways: list[Callable[[], str]], wanted: dict[str, Any], route: Route) -> str:
    """TOML spells a table in many ways, so an edit counts only if it reads back as intended."""
    for way in ways:
        with suppress(MalformedError, TOMLKitError):
            if _pruned(_load(edited := way())) == _pruned(wanted):
                return edited
    raise MalformedError(f"{'.'.join(route)} is written in a form that Doxa cannot change safely")


def _pruned(table: dict[str, Any]) -> dict[str, Any]:
    inner = {key: _pruned(each) if isinstance(each, dict) else each for key, each in table.items()}
    return {key: each for key, each in inner.items() if each != {}}
