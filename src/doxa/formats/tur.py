"""Tur's YAML: `persona.yaml`, and one file for each session."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import (
    FlowMappingEndToken,
    FlowMappingStartToken,
    FlowSequenceEndToken,
    FlowSequenceStartToken,
    TagToken,
)

from doxa.core.checks import MAX_DEPTH, shown
from doxa.core.errors import InputError
from doxa.core.parse_errors import unseen_cause
from doxa.formats.times import read_time

MAX_SIZE = 1_000_000  # characters
_FIELDS = {
    "name", "aleph", "purpose", "version", "model", "principles", "protocols", "axioms",
    "speech_modulations", "metadata", "domains",
}  # fmt: skip


@dataclass(frozen=True)
class SessionFile:
    id: str
    parent: str | None
    notes: list[tuple[datetime | None, str]]


def is_persona(start: str) -> bool:
    names = _top_level(start)
    telling = names & {"purpose", "principles", "protocols", "axioms", "speech_modulations"}
    return "name" in names and ("aleph" in names or (bool(telling) and names <= _FIELDS))


def is_session(start: str) -> bool:
    names = _top_level(start)
    return "session_id" in names and bool(names & {"notes", "parent_session_id"})


def articles(document: str) -> dict[str, str]:
    """What a constitution says, one statement each, under a name that outlasts rewording."""
    root = _mapping(parse_yaml(document), 1, "The file")
    for name in root.keys() - _FIELDS:
        raise _error(
            _line(root, name), f"{shown(name)} is not one of: {', '.join(sorted(_FIELDS))}"
        )
    found = {"name": f"The persona's name is {_text(root, 'name', required=True)}"}
    if purpose := _text(root, "aleph") or _text(root, "purpose"):
        found["purpose"] = f"The persona's purpose: {purpose}"
    for group, word in {
        "principles": _principle,
        "protocols": _protocol,
        "speech_modulations": _manner,
    }.items():
        for line, item in _items(root, group):
            name, text = (
                (item, item) if isinstance(item, str) else word(_mapping(item, line, "An entry"))
            )
            if found.setdefault(f"{group}/{name}", text) != text:
                raise _error(line, f"two {group} are called {shown(name)}")
    for line, item in _items(root, "axioms"):
        if not isinstance(item, str):
            raise _error(line, "an axiom must be text. Put it in quotes if it holds a colon")
        found[f"axioms/{item}"] = item
    return found


def domains(document: str) -> tuple[str, ...]:
    """The persona's own names for the memoric code's six domains, if it has any."""
    root = _mapping(parse_yaml(document), 1, "The file")
    names = tuple(_scalar(item, line, "a domain") for line, item in _items(root, "domains"))
    if len(set(names)) < len(names) or len(names) > 6:
        raise _error(_line(root, "domains"), "there can be at most six domains, all different")
    return names


def read_session(
    document: str,
    day_first: bool | None = None,
    skip: Callable[[int, InputError], None] | None = None,
) -> SessionFile:
    """With `skip`, a bad note costs only itself."""
    root = _mapping(parse_yaml(document), 1, "The file")
    notes = []
    for line, item in _items(root, "notes"):
        try:
            notes.append(_note(item, line, day_first))
        except InputError as error:
            if not skip:
                raise
            skip(line, InputError(re.sub(r"^Line \d+: ", "", str(error))))
    session_id = _text(root, "session_id", required=True)
    return SessionFile(
        session_id, _text(root, "parent_session_id") or None, [n for n in notes if n[1]]
    )


def _note(item: object, line: int, day_first: bool | None) -> tuple[datetime | None, str]:
    note = _mapping(item, line, "A note")
    if "content" not in note:
        raise _error(line, "the note has no content")
    time, text = _text(note, "timestamp"), _text(note, "content")
    try:
        return read_time(time, day_first) if time else None, text
    except InputError as error:
        raise _error(line, str(error).rstrip(".")) from None


def write_session(session: SessionFile) -> str:
    notes = [{"timestamp": at and at.isoformat(), "content": text} for at, text in session.notes]
    stream = io.StringIO()
    YAML().dump(
        {"session_id": session.id, "parent_session_id": session.parent, "notes": notes}, stream
    )
    return stream.getvalue()


def _top_level(start: str) -> set[str]:
    """The names of its fields, found without parsing, so that broken YAML gets its own message."""
    lines = [line for line in start.splitlines() if line.strip() and line[0] not in "#%"]
    if lines and lines[0].rstrip() == "---":
        del lines[0]
    fields = [re.match(r"""["']?(\w+)["']? *:(?:\s|$)""", line) for line in lines]
    is_markdown = any(line.startswith(("---", "```")) for line in lines[:-1])
    return {each[1] for each in fields if each} if any(fields[:1]) and not is_markdown else set()


def _principle(item: Mapping[str, Any]) -> tuple[str, str]:
    name = _text(item, "name", required=True)
    constraints = (
        _scalar(each, line, "A constraint") for line, each in _items(item, "constraints")
    )
    said = [part.rstrip(".") for part in (_text(item, "role"), *constraints) if part]
    return name, f"{name}: {'. '.join(said)}" if said else name


def _protocol(item: Mapping[str, Any]) -> tuple[str, str]:
    name, trigger = _text(item, "name", required=True), _text(item, "trigger")
    return (
        name,
        f"{name}{f' ({trigger})' if trigger else ''}: {_text(item, 'action', required=True)}",
    )


def _manner(item: Mapping[str, Any]) -> tuple[str, str]:
    said = [_text(item, name) for name in item if not isinstance(item[name], list | dict)]
    return _text(item, "name") or "; ".join(said), f"Manner of speech: {'; '.join(said)}"


class _AsWritten(RoundTripConstructor):
    """A version or a date stays the text that was typed, and so cannot be out of range."""


for _tag in ("timestamp", "int", "float", "bool"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(document: str) -> Any:
    if len(document) > MAX_SIZE:
        raise InputError(f"It has more than {MAX_SIZE:,} characters, which is the limit.")
    try:
        _check_tokens(document)
        yaml = YAML()
        yaml.Constructor = _AsWritten
        yaml.composer.warn_double_anchors = False  # that is valid, and its warning quotes the file
        return yaml.load(document)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it holds a character that YAML forbids"
        found = _error(mark.line + 1 if mark else 1, f"it is not valid YAML: {problem}")
        raise InputError(f"{found}{unseen_cause(document)}") from None
    except RecursionError:
        raise _error(1, "it is nested too deeply") from None
    except (ValueError, TypeError, OverflowError, AssertionError):  # such as "\UFFFFFFFF"
        raise _error(1, "it is not valid YAML") from None


def _check_tokens(document: str) -> None:
    depth = 0  # the scanner spends time on every open bracket, for each token
    for token in YAML().scan(document):
        if isinstance(token, TagToken):
            raise _error(token.start_mark.line + 1, "tags such as !!str are not read")
        depth += isinstance(token, FlowMappingStartToken | FlowSequenceStartToken)
        depth -= isinstance(token, FlowMappingEndToken | FlowSequenceEndToken)
        if depth > MAX_DEPTH:
            raise _error(token.start_mark.line + 1, "it is nested too deeply")


def _mapping(value: Any, line: int, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise _error(line, f"{what.lower()} must hold fields, such as `name: ...`")
    return value


def _items(parent: Any, name: str) -> Iterator[tuple[int, Any]]:
    """Each entry of a list, with its line. One entry may stand without the list."""
    value = parent.get(name)
    if isinstance(value, list):
        lines = value.lc  # type: ignore[attr-defined]
        yield from ((lines.item(place)[0] + 1, item) for place, item in enumerate(value) if item)
    elif value:
        yield _line(parent, name), value


def _text(parent: Any, name: str, *, required: bool = False) -> str:
    text = _scalar(parent.get(name), _line(parent, name), name)
    if required and not text:
        raise _error(_line(parent, name), f"{name} is missing")
    return text


def _scalar(value: Any, line: int, what: str) -> str:
    if isinstance(value, list | Mapping):
        raise _error(line, f"{what} must be text. Put it in quotes if it holds a colon")
    return "" if value is None else str(value).strip()


def _line(parent: Any, name: str) -> int:
    return int((parent.lc.data or {}).get(name, [parent.lc.line])[0]) + 1


def _error(line: int, problem: str) -> InputError:
    return InputError(f"Line {line}: {problem}.")
