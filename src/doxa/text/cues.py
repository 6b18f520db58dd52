"""Small signs of what a text is doing, in English."""

import re
from enum import IntFlag

from doxa.text.english import ASSISTANTS

_TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|lately|since|\w+day|weekend"
    r"|(?:last|next|this|past) (?:week|month|year|night|summer|winter|spring|fall|autumn)"
    r"|(?:\d+|an?|one|two|three|four|five|six|few|of) (?:day|week|month|year)s?)\b",
    re.IGNORECASE,
)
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
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine|we|our)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:you|your)\b", re.IGNORECASE)


class Cue(IntFlag):
    """Stored in the view, one bit each."""

    QUESTION = 1
    TIME = 2
    ABOUT_SELF = 4
    ASSISTANT = 8


def cues(text: str, speaker: str | None, *, dated: bool) -> Cue:
    found = Cue(0)
    if "?" in text[-300:] or "？" in text[-300:]:
        found |= Cue.QUESTION
    if dated or _TIME_WORDS.search(text):
        found |= Cue.TIME
    if is_about_self(text):
        found |= Cue.ABOUT_SELF
    if speaker and speaker.casefold() in ASSISTANTS:
        found |= Cue.ASSISTANT
    return found


def is_about_self(text: str) -> bool:
    return len(_FIRST_PERSON.findall(text)) > len(_SECOND_PERSON.findall(text))


def without_frame(query: str) -> str:
    """A question without the words that only make it a question, which no answer repeats."""
    return _FRAME.sub(" ", query)


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def asks_who(query: str) -> bool:
    return bool(re.search(r"\bwho(?:m|se)?\b", query, re.IGNORECASE))
