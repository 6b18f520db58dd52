"""Score each piece by what it states, how concretely, and who says it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from doxa.core.enums import Kind
from doxa.sessions.rules.gate import patterns
from doxa.sessions.rules.gate.sentences import Sentence, pieces

Source: TypeAlias = Literal["person", "assistant", "note"]

FEWEST_WORDS = 3  # "I use Vim"
LONGEST = 400  # characters: anything longer is a paste, or more than one claim
NOTHING = 0.1  # the score of a sentence that states nothing known here
IDENTIFIED, VALUED, NAMED = 0.2, 0.15, 0.1  # only the best of these counts
PARTICULAR = 0.1  # "the API" is one thing, where "an API" is any
WEAKENED = -0.4  # enough to sink all but a concrete rule
UNASKED = -0.35  # an assistant passes only with a concrete decision or cause


@dataclass(frozen=True)
class ScoredSentence:
    text: str
    kind: Kind
    score: float
    reasons: tuple[str, ...]


class _Reading(NamedTuple):
    pattern: re.Pattern[str]
    kind: Kind
    score: float
    reason: str


# The first that matches counts. Those below the bar need something concrete to reach it.
_READINGS = (
    _Reading(patterns.DECISION, Kind.DECISION, 0.7, "states a decision"),
    _Reading(patterns.FINDING, Kind.INSIGHT, 0.7, "gives a cause"),
    _Reading(patterns.RULE, Kind.RULE, 0.7, "states a rule"),
    _Reading(patterns.PREFERENCE, Kind.PREFERENCE, 0.65, "states a preference"),
    _Reading(patterns.PERSONAL, Kind.FACT, 0.6, "a lasting fact about the speaker"),
    _Reading(patterns.OWN_FACT, Kind.FACT, 0.4, "about the speaker's own things"),
    _Reading(patterns.COMMAND, Kind.FACT, 0.0, "a one-off command"),
    _Reading(patterns.STATEMENT, Kind.FACT, 0.3, "a plain statement"),
)
_UNREAD = _Reading(re.compile(""), Kind.FACT, NOTHING, "states nothing lasting")
_BARS = {
    "a question": patterns.QUESTION,
    "chatter": patterns.CHATTER,
    "narration": patterns.NARRATION,
    "an example or a supposition": patterns.SUPPOSING,
    "makes no sense alone": patterns.DANGLING,
}
_EMPTY_IT = re.compile(r"^it (?=turn(?:s|ed) out)", re.IGNORECASE)


def sift(text: str, source: Source) -> list[ScoredSentence]:
    """Every piece of a message, in order. What is not prose comes in whole blocks, at zero."""
    weigh = cache(lambda piece: _weigh(piece, source))
    return [weigh(piece) for piece in pieces(text)]


def _weigh(piece: Sentence, source: Source) -> ScoredSentence:
    plain = _EMPTY_IT.sub("", piece.text.replace("’", "'"))
    if barred := piece.unfit or _barred(plain):
        return ScoredSentence(piece.text, Kind.FACT, 0.0, (barred,))
    reading = next((each for each in _READINGS if each.pattern.match(plain)), _UNREAD)
    effects = {reading.reason: reading.score}
    if reading.score > NOTHING:
        effects |= _merits(plain, reading)
        effects |= _faults(plain, reading, source)
    score = round(min(1.0, max(0.0, sum(effects.values()))), 2)
    return ScoredSentence(piece.text, reading.kind, score, tuple(effects))


def _barred(text: str) -> str:
    if len(text) > LONGEST:
        return "too long to be one claim"
    if text.count(" ") + 1 < FEWEST_WORDS and not patterns.PERSONAL.match(text):
        return "a question" if text.endswith("?") else "chatter"
    return next((reason for reason, pattern in _BARS.items() if pattern.match(text)), "")


def _merits(text: str, reading: _Reading) -> Iterator[tuple[str, float]]:
    if patterns.IDENTIFIER.search(text):
        yield "holds an identifier", IDENTIFIED
    elif patterns.VALUE.search(text):
        yield "holds a value", VALUED
    elif patterns.NAME.search(text):
        yield "holds a name", NAMED
    if reading.pattern is patterns.STATEMENT and patterns.DEFINITE.match(text):
        yield "about a particular thing", PARTICULAR


def _faults(text: str, reading: _Reading, source: Source) -> Iterator[tuple[str, float]]:
    if patterns.PASSING.match(text):
        yield "holds only for the moment", WEAKENED
    if patterns.HEDGED.match(text):
        yield "hedged", WEAKENED
    if patterns.FORMULA.search(text):
        yield "a formula or code", WEAKENED
    if source != "assistant":
        if reading.kind is Kind.FACT and patterns.OF_THE_LISTENER.match(text):
            yield "about the listener", WEAKENED
        return
    yield "said by an assistant", UNASKED
    if reading.kind in (Kind.RULE, Kind.PREFERENCE) or patterns.ADVICE.match(text):
        yield "generic advice", WEAKENED
