"""Numbers, measures and times, each brought to one spelling: "an hour" is "60 minutes"."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

NUMBER = "number"
TIMES = frozenset({"clock", "day", "month", "year", "weekday", "quarter"})
KINDRED = dict.fromkeys(TIMES, "time") | dict.fromkeys(("dollars", "euros", "pounds"), "money")
"""Dimensions that can fill the same slot."""


class Value(NamedTuple):
    amount: str
    dimension: str
    width: int = 1
    """How many tokens spell it."""


def _table(listed: str) -> dict[str, Decimal]:
    pairs = (entry.split("=") for entry in listed.split())
    return {name: Decimal(amount) for names, amount in pairs for name in names.split("/")}


_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_RANKS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_CARDINALS = {word: n for n, word in enumerate(_ONES.split())}
_CARDINALS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_ORDINALS = {word: n for n, word in enumerate(_RANKS.split(), 1)}
_SCALES = _table("dozen=12 hundred=100 thousand/k=1e3 million=1e6 billion/bn=1e9")
_UNITS = {
    "duration": """ms/millisecond=0.001 s/sec/second=1 min/minute=60 h/hr/hour=3600 d/day=86400
        week=604800 fortnight=1209600 month=2629800
        quarter=7889400 year/yr=31557600 decade=315576000""",
    "size": """byte=1 kb/kilobyte=1e3 mb/megabyte=1e6 gb/gigabyte=1e9 tb/terabyte=1e12
        kib=1024 mib=1048576 gib=1073741824""",
    "length": """mm=0.001 cm/centimetre/centimeter=0.01 m/metre/meter=1 km/kilometre/kilometer=1e3
        inch/inche=0.0254 foot/feet/ft=0.3048 mile=1609.344""",
    "mass": "mg/milligram=0.001 g/gram=1 kg/kilo/kilogram=1e3 tonne=1e6 lb=453.59237",
    "volume": "ml/millilitre/milliliter=0.001 l/litre/liter=1",
    "share": "%/percent=1",
    "dollars": "$/dollar/usd=1",
    "euros": "€/euro/eur=1",
    "pounds": "£/pound/gbp=1",
}
_MEASURES = {
    unit: (dimension, factor)
    for dimension, listed in _UNITS.items()
    for unit, factor in _table(listed).items()
}
_MONTHS = """january/jan february/feb march/mar april/apr may june/jun july/jul august/aug
    september/sep/sept october/oct november/nov december/dec"""
_MONTH = {name: n for n, names in enumerate(_MONTHS.split(), 1) for name in names.split("/")}
_DAYS = [f"{name}day" for name in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")]
_WEEKDAY = {name + plural: name for name in _DAYS for plural in ("", "s")}
_ADVERBS = {f"{unit}ly": unit for unit in ("hour", "night", "week", "fortnight", "month", "year")}
_ADVERBS |= {"daily": "day", "quarterly": "quarter", "annually": "year"}
_BEFORE_SPANS = {"for", "after", "within", "in", "is", "to", "takes", "lasts", "than", "roughly"}
_BEFORE_YEARS = {"in", "since", "until", "till", "by", "of", "from", "to", ",", *_MONTH}
_HOURS = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}
_OPENERS = {*_CARDINALS, *_ORDINALS, *_MONTH, *_WEEKDAY, *_ADVERBS, *_HOURS}
_OPENERS |= {"every", "each", "per", "a", "an", "once", "twice"}
"""No other word starts a value, so most of a text is passed over at once."""
_DIGITS = re.compile(r"([$€£]?)(-?\d{1,24}(?:,\d{3})*(?:\.\d{1,24})?)([A-Za-z%€]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))? ?(?:([ap])\.?m\.?)?")
_ISO_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


def spelled_out(text: str) -> str:
    """An ISO date as its three parts, to compare with "3 March 2025"."""
    names = ["", *(names.partition("/")[0].title() for names in _MONTHS.split())]
    return _ISO_DAY.sub(
        lambda day: f"{int(day[3])} {names[int(day[2])]} {day[1]}" if int(day[2]) <= 12 else day[0],
        text,
    )


def read(tokens: Sequence[str], place: int) -> Value | None:
    """The value that starts at this token, if one does."""
    if tokens[place].isalpha() and tokens[place].lower() not in _OPENERS:
        return None
    before = tokens[place - 1] if place else ""
    ahead = [*tokens[place : place + 8], "", "", ""]
    return (
        _time(before, ahead) or _clock(ahead) or _frequency(before, ahead) or _amount(before, ahead)
    )


def _time(before: str, ahead: list[str]) -> Value | None:
    word = ahead[0].lower()
    if weekday := _WEEKDAY.get(word):
        part = ahead[1].lower().removesuffix("s")
        timed = part in ("morning", "afternoon", "evening", "night")
        return Value(f"{weekday} {part}" if timed else weekday, "weekday", 1 + timed)
    if word in _MONTH and (word not in ("may", "march", "mar") or (before and ahead[0].istitle())):
        return Value(str(_MONTH[word]), "month")
    if re.fullmatch(r"[qh][1-4]", word):
        return Value(word, "quarter")
    if re.fullmatch(r"(?:1[5-9]|20)\d\d", word) and not _unit(ahead[1]):
        if before.lower() in _BEFORE_YEARS or before.isdecimal():
            return Value(word, "year")
    elif day := re.fullmatch(r"([0-3]?\d)(?:st|nd|rd|th)?", word):
        beside = before, ahead[2] if ahead[1] == "of" else ahead[1]
        if any(each.istitle() and each.lower() in _MONTH for each in beside):
            return Value(str(int(day[1])), "day")
    return None


def _clock(ahead: list[str]) -> Value | None:
    if hour_named := _HOURS.get(ahead[0].lower()):
        return Value(hour_named, "clock")
    for width in (2, 1):
        found = _CLOCK.fullmatch(" ".join(ahead[:width]).lower())
        if found and (found[2] or found[3]):
            hour = int(found[1]) % 12 + 12 * (found[3] == "p") if found[3] else int(found[1])
            return Value(f"{hour}:{found[2] or '00'}", "clock", width)
    return None


def _frequency(before: str, ahead: list[str]) -> Value | None:
    """How long it is from one time to the next."""
    words = [word.lower() for word in ahead]
    if words[0] in _ADVERBS:
        return _period(Decimal(1), _ADVERBS[words[0]], 1)
    if words[0] in ("every", "each"):
        count = Decimal(2) if words[1] == "other" else _count(words[1])
        return _period(count, words[2], 3) if count else _period(Decimal(1), words[1], 2)
    if words[0] == "per" or (words[0] in ("a", "an") and before.lower() not in _BEFORE_SPANS):
        return _period(Decimal(1), words[1], 2) if before else None
    width = 1 + (words[1] == "times")
    times = (
        _count(words[0]) if width == 2 else {"once": Decimal(1), "twice": Decimal(2)}.get(words[0])
    )
    if times and words[width] in ("a", "an", "per", "every", "each"):
        return _period(1 / times, words[width + 1], width + 2)
    return None


def _period(count: Decimal, unit: str, width: int) -> Value | None:
    if unit == "night":  # no span of time, and not the same as daily
        return Value(f"{count} night", "frequency", width)
    dimension, seconds = _unit(unit) or ("", Decimal(0))
    return Value(f"{count * seconds:.3f}", "frequency", width) if dimension == "duration" else None


def _count(word: str) -> Decimal | None:
    number = int(word) if word.isdecimal() and len(word) < 10 else _CARDINALS.get(word)
    return Decimal(number) if number else None


def _amount(before: str, ahead: list[str]) -> Value | None:
    word = ahead[0].lower()
    if word in _ORDINALS:
        return Value(str(_ORDINALS[word]), "rank")
    if found := _DIGITS.fullmatch(ahead[0]):
        return _in_digits(found[1], found[2], found[3], ahead)
    number, width = _in_words(before.lower(), [each.lower() for each in ahead])
    return None if number is None else _measured(number, ahead[width], width)


def _in_digits(currency: str, digits: str, suffix: str, ahead: list[str]) -> Value | None:
    number, width = Decimal(digits.replace(",", "")), 1
    if suffix in ("st", "nd", "rd", "th"):
        return Value(digits, "rank")
    if scale := {"k": 10**3, "K": 10**3, "M": 10**6, "m": currency and 10**6}.get(suffix):
        number, suffix = number * int(scale), ""
    elif not suffix and ahead[1].lower() in _SCALES:
        number, width = number * _SCALES[ahead[1].lower()], 2
    if unit := suffix or currency:
        return _measured(number, unit, width - 1) if _unit(unit) else None
    value = _measured(number, ahead[width], width)
    if value.dimension == NUMBER and number == Decimal(digits.replace(",", "")):
        return Value(digits.replace(",", ""), NUMBER)  # as written: version 3.10 is not 3.1
    return value


def _in_words(before: str, words: list[str]) -> tuple[Decimal | None, int]:
    if words[0] in ("a", "an"):
        if words[1] == "single":
            return Decimal(1), 2
        if not (words[1] in _SCALES or (before in _BEFORE_SPANS and _unit(words[1]))):
            return None, 0
        words = ["one", *words[1:]]
    if words[0] not in _CARDINALS:
        return None, 0
    number, width = Decimal(_CARDINALS[words[0]]), 1
    for word in words[1:]:
        if word in _SCALES:
            number *= _SCALES[word]
        elif word in _CARDINALS and number >= 20 and not number % 10:
            number += _CARDINALS[word]
        else:
            break
        width += 1
    return number, width


def _measured(number: Decimal, unit: str, width: int) -> Value:
    dimension, factor = _unit(unit) or (NUMBER, 1)
    return Value(f"{(number * factor).normalize():f}", dimension, width + (dimension != NUMBER))


def _unit(word: str) -> tuple[str, Decimal] | None:
    if re.fullmatch("[KMGT]b", word):  # bits, perhaps
        return "bits", _MEASURES[word.lower()][1]
    return _MEASURES.get(word.lower()) or _MEASURES.get(word.lower().removesuffix("s"))
