"""The limits on input, and the checks that turn a caller's values into clean ones."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from enum import StrEnum
from itertools import islice
from numbers import Integral, Real
from typing import Any, TypeVar
from uuid import UUID

from doxa.core.errors import InputError

MAX_TEXT = 1_000_000  # characters: real chats hold single messages of a third of this
MAX_QUERY = 20_000  # characters: room for a whole prompt
MAX_NAME = 256  # characters in a project, persona, author, speaker, tag or attribute name
MAX_VALUE = 2_000  # characters in a ref, a conversation or an attribute's value
MAX_LABELS = 100  # tags on one memory, and attributes likewise
MAX_LINKS = 10_000  # memories in one list of links
MAX_BATCH = 100_000  # turns or statements in one call
MAX_HITS = 10_000  # hits, or listed memories, in one call
MAX_DEPTH = 32  # of nesting in JSON
YEARS = range(1000, 9000)  # wide of the calendar's ends, so date arithmetic cannot overflow

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")

Word = TypeVar("Word", bound=StrEnum)


def shown(value: object) -> str:
    """A value as it appears in a message: quoted, escaped and short."""
    quoted = repr(value[:200] if isinstance(value, str) else value)
    return quoted if len(quoted) <= 80 else quoted[:77] + "..."


def text(value: object, what: str = "text", limit: int = MAX_TEXT) -> str:
    """Text that is not blank, exactly as given, except that a NUL or lone surrogate is U+FFFD."""
    cleaned = _string(value, what, limit)
    if all(
        c == "\ufffd" or unicodedata.category(c) in ("Cc", "Cf") or c.isspace() for c in cleaned
    ):
        raise InputError(f"The {what} is empty. Give at least one visible character.")
    return cleaned


def optional(value: object, what: str, limit: int = MAX_VALUE) -> str | None:
    """A short field that may be absent. A whole number stands for its digits."""
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    return None if value is None else _string(value, what, limit).strip() or None


def name(value: object, what: str) -> str:
    """The name of a project, persona or author. It is a boundary, so it is never repaired."""
    if isinstance(value, str) and _CONTROL.search(value[: MAX_NAME + 1]):
        raise InputError(f"The {what} {shown(value)} holds a control character. Remove it.")
    return unicodedata.normalize("NFC", text(value, what, MAX_NAME).strip())


def project(value: object) -> str | None:
    return None if value is None else name(value, "project name")


def tags(values: object) -> tuple[str, ...]:
    given = several(values, "tags", MAX_LABELS)
    return tuple(dict.fromkeys(text(tag, "tag", MAX_NAME).strip() for tag in given))


def attributes(values: object) -> dict[str, str]:
    """Names with text values. A number or a boolean is kept as its JSON spelling."""
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise InputError(f"The attributes must map names to text, not {shown(values)}.")
    cleaned = {}
    for key in several(values.keys(), "attributes", MAX_LABELS):
        value = str(values[key]).lower() if isinstance(values[key], int | float) else values[key]
        label = text(key, "attribute name", MAX_NAME).strip()
        cleaned[label] = _string(value, f"attribute {shown(label)}", MAX_VALUE)
    return cleaned


def user_id(value: object) -> str:
    """An application's id for a user, as text. It is never repaired: two ids could become one."""
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise InputError(f"A user's id is text, a whole number or a UUID, not {shown(value)}.")
    # `str` would spell a member of a (str, Enum) by its name, and its value is what is meant.
    spelled = value if isinstance(value, str) else str(value)
    text(spelled, "user's id", MAX_VALUE)
    return spelled


def several(values: object, what: str, limit: int) -> list[object]:
    """A bounded list. Nothing is an empty one, and a lone string is one item."""
    if values is None:
        return []
    if isinstance(values, str):
        return [values]
    if not isinstance(values, Iterable) or isinstance(values, Mapping | bytes):
        raise InputError(f"The {what} must be a list, not {shown(values)}.")
    items = list(islice(values, limit + 1))
    if len(items) > limit:
        raise InputError(f"There are more than {limit:,} {what}, which is the limit. Give fewer.")
    return items


def word(value: object, vocabulary: type[Word]) -> Word:
    try:
        return vocabulary(str(value).strip().lower())
    except ValueError:
        what, known = vocabulary.__name__.lower(), ", ".join(vocabulary)
        raise InputError(f"{shown(value)} is not a {what}. Use one of: {known}.") from None


def words(values: object, vocabulary: type[Word]) -> tuple[Word, ...]:
    given = several(values, f"{vocabulary.__name__.lower()} names", MAX_LABELS)
    return tuple(dict.fromkeys(word(each, vocabulary) for each in given))


def document(value: object, what: str) -> Any:
    """A copy of a JSON value, with its text repaired as in `text`."""
    left = MAX_TEXT + 1

    def copied(each: object, depth: int) -> Any:
        nonlocal left
        left -= 1 + (len(each) if isinstance(each, str) else 0)
        if left < 0 or depth > MAX_DEPTH:
            limit = f"{MAX_TEXT:,} characters" if left < 0 else f"{MAX_DEPTH} levels of nesting"
            raise InputError(f"The {what} is over the limit of {limit}. Shorten or split it.")
        if isinstance(each, str):
            return _string(each, what, MAX_TEXT)
        if isinstance(each, Mapping) and all(isinstance(key, str) for key in each):
            return {copied(key, depth): copied(each[key], depth + 1) for key in each}
        if isinstance(each, list | tuple):
            return [copied(item, depth + 1) for item in each]
        if isinstance(each, int) and not -(2**63) <= each < 2**64:
            raise InputError(f"The {what} holds a number of more than 64 bits. Give it as text.")
        if isinstance(each, int | None) or (isinstance(each, float) and math.isfinite(each)):
            return each
        raise InputError(f"The {what} holds {shown(each)}, which is not JSON.")

    return copied(value, 0)


def spelling(value: Any) -> str:
    """A JSON value as a person would type it: text as it is, and the rest as JSON."""
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )


def count(value: object, what: str, least: int = 1, most: int = 10**12) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"The {what} must be a whole number from {least} to {most:,}, not {shown(value)}."
        )
    return int(value)


def share(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise InputError(f"The {what} must be a number from 0 to 1, not {shown(value)}.")
    return float(value)


def moment(value: object, what: str, *, end_of_day: bool = False) -> datetime:
    """A time with a fixed offset. A bare day means its start, or with `end_of_day` its end."""
    given = _parse_iso(value.strip()) if isinstance(value, str) else value
    if not isinstance(given, date):
        raise InputError(
            f"{what} is {shown(value)}, which is not a date. "
            "Write it like 2024-03-01 or 2024-03-01T09:30+01:00."
        )
    if given.year not in YEARS:
        raise InputError(f"{what} is in the year {given.year}. Use {YEARS[0]} to {YEARS[-1]}.")
    if not isinstance(given, datetime):
        given = datetime.combine(given, time.max if end_of_day else time.min)
    offset = given.utcoffset()
    minutes = int((local_offset(given) if offset is None else offset) / timedelta(minutes=1))
    return datetime.combine(given.date(), given.time(), timezone(timedelta(minutes=minutes)))


def local_offset(when: datetime) -> timedelta:
    """Windows knows local time only from 1970 to 3000, so other years take a leap year's there."""
    known = when if 1970 < when.year < 3000 else when.replace(year=1972)
    return known.astimezone().utcoffset() or timedelta()


def _parse_iso(value: str) -> date | None:
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(value)
        except ValueError:
            continue
    return None


def _string(value: object, what: str, limit: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"The {what} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(
            f"The {what} has {len(value):,} characters, and the limit is {limit:,}. "
            "Shorten or split it."
        )
    if not _UNSTORABLE.search(value):
        return str(value)
    # The round trip joins a surrogate pair that arrived in halves, and replaces a lone half.
    joined = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return joined.replace("\0", "\ufffd")
