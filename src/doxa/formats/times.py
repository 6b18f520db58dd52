"""Dates and times as people and programs write them."""

import re
import warnings
from datetime import UTC, datetime

from dateutil import parser

from doxa.core.checks import shown
from doxa.core.errors import InputError

_EPOCH = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(?:\.(\d+))?")
_YEAR_FIRST = re.compile(r"\W*\d{4}")
_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_LONGEST = 100


def read_time(value: object, day_first: bool | None) -> datetime:
    """ISO 8601, Unix time from seconds to nanoseconds, or any spelling with one meaning."""
    text = str(value).strip()
    if epoch := _EPOCH.fullmatch(text):
        fraction = float(f"0.{epoch[2] or ''}{epoch[3] or ''}0")
        return datetime.fromtimestamp(int(epoch[1]) + fraction, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # JavaScript's "GMT+0100 (Central European Time)", whose sign dateutil would reverse.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+ Time\)$", "", text[:_LONGEST])
    orders = (
        [False] if _YEAR_FIRST.match(text) else [False, True] if day_first is None else [day_first]
    )
    # Two different defaults expose a missing day, month or year, which dateutil would fill in.
    readings = [{_parse(text, order, filler) for filler in (1, 3)} for order in orders]
    if any(len(reading) > 1 or None in reading for reading in readings):
        raise InputError(
            f"at is {shown(value)}, which is not a whole date. Write it like 2024-03-01."
        )
    if readings[0] != readings[-1]:
        raise InputError(
            f"at is {shown(value)}, which could be day first or month first. "
            "Say which with --day-first or --month-first."
        )
    [moment] = readings[0]
    assert moment is not None
    return moment


def _parse(text: str, day_first: bool, filler: int) -> datetime | None:
    default = datetime(2000 + 4 * filler, filler, filler)  # noqa: DTZ001 - no offset unless given
    zones = {name: hours * 3600 for name, hours in _HOURS.items()}
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:
            return parser.parse(text, default=default, dayfirst=day_first, tzinfos=zones)
        except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
            return None
