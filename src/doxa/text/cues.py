"""Small signs of what a text is doing, in English."""

import re
from enum import IntFlag

from doxa.text.english import ASSISTANTS
from doxa.text.word_cache import piecewise

_TIME_WORDS = re.compile(
    r"\Bday\b|\b(?:tonight|tomorrow|ago|recently|lately|since|weekend"
    r"|(?:last|next|this|past) (?:week|month|year|night|summer|winter|spring|fall|autumn)"
    r"|(?:\d+|an?|one|two|three|four|five|six|few|of) (?:day|week|month|year)s?)\b"
)
_TIME_CLUE = re.compile(
    r"day|night|tomorrow|ago|ently|lately|since|week|month|year|summer|winter|spring|fall|autumn"
)
_time_clues = piecewise(lambda piece: bool(_TIME_CLUE.search(piece.lower())))
_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bwhen (?:did|was|were|is|will|does|do)\b|\bhow long\b"
    r"|\b(?:what|which) (?:date|day|week|month|year|time)\b"
    r"|\bhow many (?:days|weeks|months|years)\b",
    re.IGNORECASE,
)
_FRAME = re.compile(
    r"\bhow (?:many|much|long|often)\b|\b(?:what|which) (?:kind|type|sort)s? of\b|\buse(?=\?)",
    re.IGNORECASE,
)
_PERSON = re.compile(r"\b(?:(i|my|me|mine|we|our)|your?)\b")


class Cue(IntFlag):
    """Stored in the view, one bit each."""

    QUESTION = 1
    TIME = 2
    ABOUT_SELF = 4
    ASSISTANT = 8


def cues(text: str, speaker: str | None, *, dated: bool) -> Cue:
    found = Cue.QUESTION.value if "?" in text[-300:] or "？" in text[-300:] else 0
    if dated or (any(_time_clues(text)) and _TIME_WORDS.search(text.lower())):
        found += Cue.TIME
    if is_about_self(text):
        found += Cue.ABOUT_SELF
    if speaker and speaker.casefold() in ASSISTANTS:
        found += Cue.ASSISTANT
    return Cue(found)


def is_about_self(text: str) -> bool:
    """It says "I" more than "you"."""
    return sum(_persons(text)) > 0


@piecewise
def _persons(piece: str) -> int:
    return sum(1 if first else -1 for first in _PERSON.findall(piece.lower()))


def without_frame(query: str) -> str:
    """A question without the words that only make it a question, which no answer repeats."""
    return _FRAME.sub(" ", query)


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def asks_who(query: str) -> bool:
    return bool(re.search(r"\bwho(?:m|se)?\b", query, re.IGNORECASE))
