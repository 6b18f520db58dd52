"""Find the periods that a text names, in English or in numbers.

These steer ranking only, so a doubtful reading is kept rather than refused.
"""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from typing import TypeAlias

from doxa.text.word_cache import piecewise

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    """Whole days, from `first` to `last`."""

    first: date
    last: date
    relative: bool = False
    """Counted from the day of speaking, as "yesterday" is."""
    yearless: bool = False
    """Named without a year, as "in May" is, and placed in the year nearest the day of speaking."""

    def in_year(self, year: int) -> "Period":
        first = _date(year, self.first.month, self.first.day)
        return replace(self, first=first, last=first + (self.last - self.first))


def periods(text: str, today: date) -> list[Period]:
    """The periods in the order named. Two that are joined as a range become one."""
    found: list[Period] = []
    end = 0
    for match, named in _readings(text, today):
        if found and len(named) == 1 and _RANGE.fullmatch(text, end, match.start()):
            named = [_join(found.pop(), named[0])]
        found += named
        end = match.end()
    return found


def without_periods(text: str, today: date) -> str:
    """The text with a space wherever it names a period."""
    for match, _ in reversed(list(_readings(text, today))):
        text = f"{text[: match.start()]} {text[match.end() :]}"
    return text


def _readings(text: str, today: date) -> Iterator[tuple[re.Match[str], list[Period]]]:
    for match in _any_rule().finditer(text) if any(_clues(text)) else ():
        pattern, read = _RULES[int(str(match.lastgroup)[1:])]
        parts = _compiled(pattern).match(text, match.start())
        with suppress(ValueError, OverflowError):  # no such date
            if named := list(read(parts, today)) if parts else []:
                yield match, named


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_SEASONS = {"spring": 3, "summer": 6, "fall": 9, "autumn": 9, "winter": 12}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_VAGUE = {"a": (1, 1), "an": (1, 1), "couple": (2, 3), "few": (2, 5), "several": (3, 7)}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1}
_PARTS = {
    "first week of": (1, 7),
    "second week of": (8, 14),
    "third week of": (15, 21),
    "last week of": (23, 31),
    "early": (1, 10),
    "beginning of": (1, 10),
    "start of": (1, 10),
    "mid": (11, 20),
    "middle of": (11, 20),
    "late": (21, 31),
    "end of": (21, 31),
}
_NEAR_DAYS = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
}

_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(mon|tues|wednes|thurs|fri|satur|sun)day|(mon|tues?|wed|thur?s?|fri|sat)"
_SEASON = f"({'|'.join(_SEASONS)})"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"((?:19|20)\d\d)\b"
_THEN_YEAR = rf"(?:(?:,? of |, ?|[ -]){_YEAR})?"
_COUNT = rf"(?:a )?(\d{{1,3}}|{'|'.join([*_NUMBERS, *_VAGUE])})(?: of)?"
_UNIT = r"(day|weekend|week|month|year)s?"
_RANGE = re.compile(r"\s*(?:and|to|until|through|-)\s*", re.IGNORECASE)

_Reader: TypeAlias = Callable[[re.Match[str], date], Iterator[Period]]
_RULES: list[tuple[str, _Reader]] = []


def _rule(pattern: str) -> Callable[[_Reader], _Reader]:
    """Register a reader. Of two rules that match at one place, the earlier wins."""

    def register(read: _Reader) -> _Reader:
        _RULES.append((pattern, read))
        return read

    return register


@_rule(rf"{_YEAR}[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
def _year_first(match: re.Match[str], today: date) -> Iterator[Period]:
    day = date(*map(int, match.groups()))
    yield Period(day, day)


@_rule(rf"(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}")
def _year_last(match: re.Match[str], today: date) -> Iterator[Period]:
    one, other, year = map(int, match.groups())
    for month, number in sorted({(one, other), (other, one)}):
        if month <= 12:
            yield Period(date(year, month, number), date(year, month, number))


@_rule(rf"{_DAY}(?: of | |-){_MONTH}{_THEN_YEAR}")
def _day_and_month(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _days_of_month(match[3], match[2], int(match[1]), int(match[1]), today)


@_rule(rf"{_MONTH}[ -]{_DAY}{_THEN_YEAR}")
def _month_and_day(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _days_of_month(match[3], match[1], int(match[2]), int(match[2]), today)


@_rule(rf"({'|'.join(_PARTS)})[ -]{_MONTH}(?! {_DAY}){_THEN_YEAR}")
def _part_of_month(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _days_of_month(match[4], match[2], *_PARTS[match[1].lower()], today)


@_rule(rf"{_MONTH}{_THEN_YEAR}")
def _month(match: re.Match[str], today: date) -> Iterator[Period]:
    # Alone, "may" and "Jan" are more often a verb and a name.
    before = match.string[max(match.start() - 10, 0) : match.start()].lower()
    if match[2] or before.endswith(("in ", "during ", "since ", "last ", "this ", "next ")):
        yield _days_of_month(match[2], match[1], 1, 31, today)


@_rule(rf"{_SEASON}(?: of)? {_YEAR}")
def _season_of_year(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _months(int(match[2]), _SEASONS[match[1].lower()], 3)


@_rule(rf"(?:in|of|during|since|year) {_YEAR}(?![-/.]\d)")
def _year(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _months(int(match[1]), 1, 12)


@_rule(rf"({'|'.join(_NEAR_DAYS)})\b")
def _near_day(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _unit("day", _NEAR_DAYS[match[1].lower()], today)


@_rule(rf"{_COUNT} {_UNIT} (ago|back|from now)\b")
def _units_away(match: re.Match[str], today: date) -> Iterator[Period]:
    sign = 1 if match[3].lower() == "from now" else -1
    ends = [_unit(match[2], sign * count, today) for count in _count(match[1])]
    yield _join(*ends)


@_rule(rf"(?:last|past) {_COUNT} {_UNIT}\b")
def _recent_units(match: re.Match[str], today: date) -> Iterator[Period]:
    yield replace(_unit(match[2], -_count(match[1])[1], today), last=today)


@_rule(rf"({'|'.join(_STEPS)}) {_UNIT}\b")
def _adjacent_unit(match: re.Match[str], today: date) -> Iterator[Period]:
    period = _unit(match[2], _STEPS[match[1].lower()], today)
    yield replace(period, last=today) if match[1].lower() == "past" else period


@_rule(rf"({'|'.join(_STEPS)}) {_SEASON}\b")
def _adjacent_season(match: re.Match[str], today: date) -> Iterator[Period]:
    years = range(today.year - 2, today.year + 2)
    seasons = [_months(year, _SEASONS[match[2].lower()], 3) for year in years]
    yield _pick(seasons, _STEPS[match[1].lower()], today)


@_rule(rf"({'|'.join(_STEPS)}|on) (?:{_WEEKDAY})\b")
def _adjacent_weekday(match: re.Match[str], today: date) -> Iterator[Period]:
    offset = _WEEKDAYS.index((match[2] or match[3])[:3].lower()) - today.weekday()
    days = [_unit("day", offset + 7 * weeks, today) for weeks in (-1, 0, 1)]
    # "On Friday" could be either side of today.
    for step in [_STEPS[match[1].lower()]] if match[1].lower() in _STEPS else [-1, 1]:
        yield _pick(days, step, today)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use: most new processes meet no date, and compiling is slow."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


@cache
def _any_rule() -> re.Pattern[str]:
    choices = "|".join(f"(?P<r{i}>{pattern})" for i, (pattern, _) in enumerate(_RULES))
    return _compiled(rf"\b(?=\w)(?:{choices})")


# Every rule needs one of these, and they are much quicker to look for.
_CLUE = re.compile(
    rf"\d|day|night|\b(?:{_MONTH}|(?:{_WEEKDAY}|{_SEASON})\b"
    r"|week|month|year|morning|afternoon|evening|tomorrow)",
    re.IGNORECASE | re.ASCII,
)
_clues = piecewise(lambda piece: bool(_CLUE.search(piece)))


def _count(word: str) -> tuple[int, int]:
    """The least and the most that a number, or a vague word for one, can mean."""
    word = word.lower()
    if word in _VAGUE:
        return _VAGUE[word]
    number = int(word) if word.isdigit() else _NUMBERS.index(word) + 1
    return number, number


def _unit(unit: str, steps: int, today: date) -> Period:
    """The calendar day, weekend, week, month or year that lies `steps` from today's."""
    monday = today + (7 * steps - today.weekday()) * DAY
    match unit.lower():
        case "day":
            period = Period(today + steps * DAY, today + steps * DAY)
        case "weekend":
            period = Period(monday + 5 * DAY, monday + 6 * DAY)
        case "week":
            period = Period(monday, monday + 6 * DAY)
        case "month":
            period = _months(today.year, today.month + steps, 1)
        case _:
            period = _months(today.year + steps, 1, 12)
    return replace(period, relative=True)


def _months(year: int, month: int, count: int) -> Period:
    first, after = (date(year + (m - 1) // 12, (m - 1) % 12 + 1, 1) for m in (month, month + count))
    return Period(first, after - DAY)


def _days_of_month(year: str | None, name: str, first: int, last: int, today: date) -> Period:
    if first > 31:
        raise ValueError(first)
    month = _MONTHS.index(name[:3].lower()) + 1
    years = [int(year)] if year else range(today.year - 1, today.year + 2)
    options = [Period(_date(y, month, first), _date(y, month, last)) for y in years]
    return replace(_pick(options, 0, today), relative=False, yearless=not year)


def _pick(options: list[Period], step: int, today: date) -> Period:
    """Of periods in order: the last before today, the nearest, or the first after."""
    if step < 0:
        chosen = [period for period in options if period.last < today][-1]
    elif step > 0:
        chosen = next(period for period in options if period.first > today)
    else:
        chosen = min(options, key=lambda p: max(p.first - today, today - p.last))
    return replace(chosen, relative=True)


def _join(one: Period, other: Period) -> Period:
    if one.yearless and not other.yearless:  # "11 August to 15 August 2023"
        same_year = one.in_year(other.first.year)
        one = same_year if same_year.first <= other.last else one.in_year(other.first.year - 1)
    return replace(other, first=min(one.first, other.first), last=max(one.last, other.last))


def _date(year: int, month: int, day: int) -> date:
    """A date, pulled back to the month's end if the month is too short."""
    return date(year, month, min(day, calendar.monthrange(year, month)[1]))
