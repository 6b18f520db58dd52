"""A plain chat file: JSON Lines with `speaker`, `text`, `at`, `conversation` and `ref`."""

import re
from collections.abc import Iterator

from doxa.core.errors import InputError
from doxa.core.progress import Report, silent
from doxa.core.records import Turn
from doxa.formats.items import Source
from doxa.formats.lines import json_object, read_lines
from doxa.formats.times import date_order, read_time

_TIME_FIELDS = ("at", "timestamp", "time", "date", "created_at")
_AT = re.compile(rf'"\s*(?:{"|".join(_TIME_FIELDS)})\s*"\s*:\s*"([^"]{{,100}})"', re.IGNORECASE)


def read_chat(
    file: Source, day_first: bool | None, report: Report
) -> Iterator[tuple[int, Turn | InputError]]:
    """Each line's number, and its turn or what is wrong with it."""
    if day_first is None:
        day_first = date_order(
            found[1]
            for _, line in read_lines(file, silent)
            if (found := isinstance(line, str) and _AT.search(line))
        )
    for number, line in read_lines(file, report):
        try:
            yield number, line if isinstance(line, InputError) else _turn(line, day_first)
        except InputError as error:
            yield number, error


def _turn(line: str, day_first: bool | None) -> Turn:
    fields = json_object(line)
    if fields.get("text") is None:
        raise InputError('It has no "text".')
    at = next((fields[name] for name in _TIME_FIELDS if name in fields), None)
    return Turn(
        speaker=fields.get("speaker"),
        text=fields["text"],
        at=None if at is None or not str(at).strip() else read_time(at, day_first),
        conversation=fields.get("conversation"),
        ref=fields.get("ref"),
        tags=fields.get("tags") or (),
        attributes=fields.get("attributes") or {},
    )
