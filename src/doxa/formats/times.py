"""Dates and times as people and programs write them."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TypeAlias

from dateutil import parser

from doxa.core.checks import shown
from doxa.core.errors import InputError
from doxa.core.progress import Report, silent
from doxa.formats.base import Found, Hints, Source
from doxa.formats.fields import is_blank

When: TypeAlias = Callable[[object], datetime | None]
"""Reads a field as a time. One that was left empty is None."""

_EPOCH = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(?:\.(\d+))?")
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d(?:[0-5]\d)?")
_NUMERIC = re.compile(r"\W*(\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d)\b")
_SHORT_YEAR = re.compile(r"\W*\d\d-\d\d-\d\d\b")
_YEAR_FIRST = re.compile(r"\W*\d{4}")
_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_LONGEST = 100


def read_time(value: object, day_first: bool | None) -> datetime:
    """ISO 8601, Unix time from seconds to nanoseconds, or any spelling with one meaning."""
    text = str(value).strip()
    if _COMPACT.fullmatch(text):
        text = f"{text[:8]}T{text[8:]}"
    if epoch := _EPOCH.fullmatch(text):
        fraction = float(f"0.{epoch[2] or ''}{epoch[3] or ''}0")
        return datetime.fromtimestamp(int(epoch[1]) + fraction, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    _check_order(text, day_first)
    # JavaScript's "GMT+0100 (Central European Time)", whose sign dateutil would reverse.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+ Time\)$", "", text[:_LONGEST])
    orders = (
        [False] if _YEAR_FIRST.match(text) else [False, True] if day_first is None else [day_first]
    )
    # Two different defaults expose a missing day, month or year, which dateutil would fill in.
    readings = [{_parse(text, order, filler) for filler in (1, 3)} for order in orders]
    if any(len(reading) > 1 or None in reading for reading in readings):
        raise InputError(
            f"The date is {shown(value)}, which is not a whole date in a known time zone. "
            "Write it like 2024-03-01 or 2024-03-01T09:30+01:00."
        )
    if readings[0] != readings[-1]:
        raise InputError(
            f"The date is {shown(value)}, which could be day first or month first. "
            "Write it like 2024-03-01, or import it with --day-first or --month-first."
        )
    [moment] = readings[0]
    assert moment is not None
    return moment


def dated(read: Callable[[Source, Report, When], Found]) -> Callable[[Source, Hints], Found]:
    """Give a reader the way to read its file's dates.

    At the first date such as 03/04/2025, the file is read once through for the others. They settle
    whether the day comes first, if some show it and none disagrees.
    """

    def reader(source: Source, hints: Hints) -> Found:
        @cache
        def order() -> bool | None:
            clues = set()

            def note(value: object) -> None:
                if not _SHORT_YEAR.match(str(value)):
                    clues.add(_day_first(str(value)))

            for _ in read(source, silent, note):
                pass
            clues.discard(None)
            return clues.pop() if len(clues) == 1 else None

        def when(value: object) -> datetime | None:
            text = str(value).strip()
            if is_blank(text) or text in ("0", "0.0"):
                return None
            in_doubt = hints.day_first is None and _NUMERIC.match(text)
            return _remembered(text, order() if in_doubt else hints.day_first)

        return read(source, hints.report, when)

    return reader


_remembered = lru_cache(maxsize=256)(read_time)  # dateutil is slow, and rows share their dates


def _day_first(text: str) -> bool | None:
    found = _NUMERIC.match(text)
    if not found or max(int(found[1]), int(found[3])) <= 12:
        return None
    return int(found[1]) > 12


def _check_order(text: str, day_first: bool | None) -> None:
    """Refuse what dateutil would quietly read in whichever order makes a date."""
    if day_first is None and _SHORT_YEAR.match(text):
        raise InputError(
            f"The date is {shown(text)}, where any part could be the year. Write it in full."
        )
    if day_first is not None and _day_first(text) not in (None, day_first):
        order = "day" if day_first else "month"
        raise InputError(f"The date is {shown(text)}, which cannot be read with the {order} first.")


def _parse(text: str, day_first: bool, filler: int) -> datetime | None:
    default = datetime(2000 + 4 * filler, filler, filler)  # noqa: DTZ001 - no offset unless given
    zones = {name: hours * 3600 for name, hours in _HOURS.items()}
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:
            moment = parser.parse(text, default=default, dayfirst=day_first, tzinfos=zones)
            moment.utcoffset()  # dateutil takes +9900, which fails only when it is used
            return moment
        except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
            return None
