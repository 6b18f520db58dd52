"""The fields of a record, whatever their spelling and whatever was put in them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeAlias

from doxa.core.checks import MAX_VALUE, shown, spelling
from doxa.core.errors import InputError

Fields: TypeAlias = dict[str, Any]

TEXTS = ("text", "fact", "statement", "memory", "content", "message", "claim", "utterance", "body")
TIMES = ("at", "timestamp", "datetime", "date", "time", "createdat", "createtime", "created", "ts")

_BLANKS = ("", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "never")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are all `createdat`."""
    return re.sub(r"[\W_]+", "", name).lower()


def fields(value: object) -> Fields:
    """An object's fields under their plain names. Anything else has none."""
    return {plain(name): each for name, each in value.items()} if isinstance(value, dict) else {}


def required(value: object) -> Fields:
    if not isinstance(value, dict):
        raise InputError("It is not a JSON object.")
    return fields(value)


def is_blank(value: object) -> bool:
    """Whether a cell for a number or a time was left empty."""
    return str(value).strip().lower() in _BLANKS


def first(given: Fields, *names: str) -> Any:
    """The first of these fields that has something in it."""
    return next((given[name] for name in names if given.get(name) not in (None, "")), None)


def string(given: Fields, *names: str) -> str:
    value = first(given, *names)
    return value.strip() if isinstance(value, str) else ""


def wording(given: Fields, *names: str) -> str:
    """Text that must be there."""
    value = first(given, *names)
    if not isinstance(value, str | None):
        raise InputError(f"The {names[0]} must be a string, not {type(value).__name__}.")
    if not value or value.isspace():
        raise InputError(f'It has no "{names[0]}", or that is empty.')
    return value.strip()


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def tags(value: object) -> tuple[str, ...]:
    """From a list, or from one cell: `a, b`, `a; b`, `a|b` or `["a", "b"]`."""
    if isinstance(value, str):
        value = [tag.strip(" []\"'") for tag in re.split(r"[,;|\n]", value)]
    return tuple(filter(None, (spelling(tag).strip() for tag in listed(value) if tag)))


def attributes(value: object) -> dict[str, str]:
    """A long value is cut, since it is not worth the loss of its record."""
    given = value.items() if isinstance(value, Mapping) else ()
    return {
        name.strip(): spelling(each)[:MAX_VALUE]
        for name, each in given
        if name.strip() and each not in (None, "", [], {})
    }


def confidence(value: object) -> dict[str, Any]:
    """A statement's option, if there is one, from `0.9`, `0,9` or `90%`."""
    if is_blank(value):
        return {}
    text = "".join(str(value).split()).replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(f"The confidence is {shown(value)}. Write it like 0.9 or 90%.")
    return {"confidence": share}


def sentence(subject: str, verb: str, target: str) -> str:
    """`worksAt` and `WORKS_AT` read as `works at`. The names stay as they are."""
    if " " not in verb:
        verb = re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", verb).lower()
    return f"{subject} {verb} {target}"


def digest(*parts: object) -> str:
    """A name for something that its source gave none."""
    joined = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return blake2b(joined, digest_size=8).hexdigest()
