"""A request's fields, derived from the signature of the verb that takes them."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from datetime import date, datetime
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, ClassVar, Union, cast, get_args, get_origin, get_type_hints
from uuid import UUID

import msgspec
from msgspec import NODEFAULT, UNSET, Meta, Struct

from doxa.core.enums import Classification, Encoding, Kind, Space, Status, Surface
from doxa.core.errors import InputError
from doxa.sharing.export import ExportFormat

Fields = dict[str, tuple[Any, Any]]
"""By name, the library's type and its default."""

_VOCABULARIES = {
    "kind": Kind,
    "space": Space,
    "to": Space,
    "status": Status,
    "classification": Classification,
    "surface": Surface,
    "encoding": Encoding,
    "format": ExportFormat,
}
_MEANINGS = {
    "project": "A project's name. Without one, global memory.",
    "all_projects": "Look in every project that the passport allows.",
    "at": "When it happened or became true, in ISO 8601. By default, now.",
    "now": "The caller's time with its offset, which decides which day yesterday is.",
    "since": "An inclusive bound, in ISO 8601. For diff, it may be a session's id.",
    "until": "An inclusive bound, in ISO 8601. For diff, it may be a session's id.",
    "true_at": "What held in the world at this time, in ISO 8601.",
    "believed_at": "What the ledger held at this time, in ISO 8601.",
    "expires": "When it ends, in ISO 8601.",
    "key": "A slot, such as api.port, that holds one current value.",
    "ref": "Its source. A turn, an entry or an observation with a ref is stored once.",
    "depends_on": "The ids of its premises. It stands as long as all of them do.",
    "mask": "Whether secrets in it are masked.",
    "classification": "An entry or an observation without one is personal, and quarantined.",
    "form": "Also stage the beliefs that the turns hold.",
    "messages": "Chat messages, as the OpenAI and Anthropic APIs have them.",
    "wait": "False to reply once the turns are durable, and form facts afterwards.",
    "profile": "Put the user's profile before the hits, within the same budget.",
    "tools": "Whether the block may name Doxa's tools. By default, not for a user.",
    "budget": "The most characters of text in the reply.",
    "explain": "Give the signals behind each score.",
    "counted": "False if nobody asked for it, so that it helps no trace to graduate.",
    "dry_run": "Say what would happen, and change nothing.",
    "seen": "The version from overview/web or overview/inbox. It is refused if that has changed.",
    "revision": "The field undo of a revision's reply.",
    "prefix": "Take a last word that is not found as the start of a word.",
    "session": "A session's id, from wake. By default, the caller's latest in the project.",
    "copies": "Also take what the receipt would list as copies.",
    "matching": "Text that a memory holds anywhere, in any case.",
    "everything": "In place of a filter: all that the project holds, or the persona.",
    "approved_by": "The members who agreed to a forget in the community space.",
    "override": "With a reason, for a forget in the crisis space.",
    "remember": "Also approve that agent's later calls of this verb in these spaces.",
    "latest_by": "A field. Each of its values gives one result: the latest observation.",
    "user_id": "The user's id, exactly as in the header Doxa-User, but not percent-encoded.",
    "format": "jsonl has the history, and loads into a store. The others list what is current.",
    "body": "Any JSON. Sealed bytes are in base64.",
    "encryption": "Whatever the caller needs to open what it sealed.",
}


class Given(Struct, forbid_unknown_fields=True):
    record: ClassVar[Callable[..., Any]] = dict  # what the library takes it as


def fields_of(function: Callable[..., Any]) -> Fields:
    hints, found = get_type_hints(function), Fields()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            [options] = get_args(hints[name])
            found |= {each: (hint, None) for each, hint in get_type_hints(options).items()}
        elif name not in ("self", "extractor"):
            needed = parameter.default is parameter.empty
            found[name] = hints[name], NODEFAULT if needed else parameter.default
    return found


def shape(
    title: str, fields: Fields, free: Sequence[str] = (), record: Callable[..., Any] = dict
) -> type[Given]:
    """A field that is left out stays unset, so the library's default applies.

    The `free` ones take any text, though their name is a vocabulary's.
    """
    typed = []
    for name, (hint, default) in fields.items():
        word = str if name in free else _VOCABULARIES.get(name, str)
        usual = {"default": default} if isinstance(default, str | int | float) else None
        about = Meta(description=_MEANINGS.get(name), extra_json_schema=usual)
        unset = NODEFAULT if default is NODEFAULT else UNSET
        typed.append((name, Annotated[_in_json(hint, word), about], unset))
    made = msgspec.defstruct(
        title, typed, bases=(Given,), namespace={"record": record}, kw_only=True
    )
    return cast(type[Given], made)


def checked(given: object, wanted: type[Given]) -> Any:
    """The JSON as the library takes it."""
    try:
        return _revived(msgspec.convert(given, wanted))
    except msgspec.ValidationError as error:
        takes = ", ".join(wanted.__struct_fields__) or "none"
        raise InputError(f"{str(error)[:200]}. The fields are: {takes}.") from None


def _in_json(hint: Any, word: type) -> Any:
    origin, parts = get_origin(hint), [_in_json(each, word) for each in get_args(hint)]
    if origin in (Union, UnionType):
        return reduce(or_, parts)
    if origin in (Sequence, Iterable, Mapping):
        return (dict if origin is Mapping else list)[tuple(parts)]
    if isinstance(hint, type) and is_dataclass(hint):
        return _record_shape(hint)
    return {str: word, date: str, datetime: str, UUID: str}.get(hint, hint)


@cache
def _record_shape(record: type) -> type[Given]:
    return shape(record.__name__, fields_of(record), record=record)


def _revived(value: Any) -> Any:
    if isinstance(value, Given):
        fields = msgspec.structs.asdict(value).items()
        return type(value).record(**{k: _revived(v) for k, v in fields if v is not UNSET})
    return [_revived(each) for each in value] if isinstance(value, list) else value
