"""A verb's arguments as JSON, with the meaning that the library gives them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

import msgspec

from doxa.core import checks
from doxa.core.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")
_BOUNDARIES = "project", "user_id"  # never repaired, or two of them could become one
_READ_BY_ADD = "role", "type", "content", "text", "parts"


def as_json(arguments: Mapping[str, Any]) -> bytes:
    """Encode a request's body. Raises `InputError` for a value that JSON cannot carry."""
    try:
        return msgspec.json.encode({name: _field(name, each) for name, each in arguments.items()})
    except RecursionError:
        raise InputError("An argument is nested too deeply, or contains itself.") from None
    except (TypeError, UnicodeError) as error:
        raise InputError(f"An argument cannot be sent as JSON: {error}.") from None


def _field(name: str, value: object) -> object:
    if name in _BOUNDARIES:
        return value
    if name == "messages" and not isinstance(value, str):
        one = isinstance(value, Mapping) or hasattr(value, "role")
        value = _without_attachments([value] if one else value)
    return _plain(value)


def _without_attachments(value: object) -> object:
    """Keep the fields that `add` reads, of dictionaries or of an SDK's objects.

    So an image, which `add` would leave out, does not count towards the limit on a request.
    """
    if isinstance(value, str | bytes | int | float | None):
        return value
    if isinstance(value, Mapping):
        found = {name: value.get(name) for name in _READ_BY_ADD}
    else:
        found = {name: getattr(value, name, None) for name in _READ_BY_ADD}
        if isinstance(value, Iterable) and not (found["role"] or found["type"]):
            return [_without_attachments(each) for each in value]
    return {name: _without_attachments(each) for name, each in found.items() if each is not None}


def _plain(value: object) -> object:
    match value:
        case str():
            return _SURROGATE.sub("\ufffd", value)
        case datetime():  # a naive one is this machine's time, and the server's zone may differ
            return checks.moment(value, "A time")
        case None | int() | float() | date() | UUID():
            return value
        case Mapping():
            return {_plain(name): _plain(each) for name, each in value.items()}
        case Iterable() if not isinstance(value, bytes | bytearray):
            return [_plain(each) for each in value]
        case _ if is_dataclass(value):
            return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    raise TypeError(f"it holds a value of the type {type(value).__name__}")
