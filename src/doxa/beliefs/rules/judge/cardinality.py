"""Two claims give one slot different values. Can it hold both?"""

import re
from enum import IntEnum

from doxa.beliefs.rules.judge.alignment import (
    Alignment,
    is_measure,
    is_named,
    is_setting,
    is_time,
    keys,
)
from doxa.text import lexicon as lx
from doxa.text.grammar import BE, HAVE, Part, Reading, Word
from doxa.text.values import NUMBER

_ADJECTIVE = re.compile(r"...(?:ed|ble|ive|ful|ous|al|ic|less|[^aeo]y|ent|ant|ing|safe)$")
_MEANS = {"with", "in", "on", "at", "by", "via", "using", "as", "under", "into", "from", "through"}
_PREFER, _WORK, _RUN, _LISTEN = map(lx.sense, ("prefer", "work", "run", "listen"))
_ONE_NAMED = set(map(lx.sense, ("drive", "run", "attend", "target")))
_OPENING = {lx.sense("open"), lx.sense("close")}
_FIXED = lx.ONE_VALUED | lx.ONCE


class Cardinality(IntEnum):
    """How many values a slot holds. A cue such as "now" moves a likely one up a step."""

    MANY = 0
    LIKELY_MANY = 1
    LIKELY_ONE = 2
    ONE = 3


def cardinality(pair: Alignment, gone: list[Word], came: list[Word]) -> Cardinality:
    """`gone` and `came` are the two values."""
    claim, both = pair.old, gone + came
    kept = [word for word in claim.having(Part.REST) if word.key in pair.shared]
    happened = claim.past and not (claim.changed or claim.perfect) and claim.verb not in lx.ONCE
    if not claim.verb:
        return _of_fragment(claim, gone, came)
    if all(map(is_measure, both)):
        return _of_amount(claim, both, happened)
    if claim.negated:
        return Cardinality.MANY
    if all(map(is_time, both)):
        dated = claim.changed and claim.past and gone[0].preposition != "to"  # "moved in May"
        return _of_time(claim, gone, came, kept, happened or dated)
    if _is_the_one(claim, gone[0]):
        return Cardinality.ONE if claim.verb in _FIXED else Cardinality.LIKELY_ONE
    if _takes_many(claim, gone[0], kept):
        return Cardinality.MANY
    if happened and not claim.passive and claim.verb != BE:
        return Cardinality.MANY
    if all(word.label for word in both):
        return _of_label(claim, gone[0])
    loose = claim.verb in lx.MANY_VALUED and not claim.passive
    if loose or "can" in claim.modals or gone[0].preposition in ("against", "around", "about"):
        return Cardinality.LIKELY_MANY
    return _of_thing(claim, gone, came, kept)


def _takes_many(claim: Reading, value: Word, kept: list[Word]) -> bool:
    """In "talks to the store over REST", there may be many stores, and yet one protocol."""
    if claim.verb == BE:
        return bool(keys(kept) & lx.MANY_VALUED)
    how = value.preposition in ("over", "via", "using", "through", "from") and (
        kept or claim.passive
    )
    return (claim.verb in lx.MANY_VALUED and not how) or any(
        word.preposition == "to" and word.key in lx.MANY_VALUED for word in kept
    )


def _of_fragment(claim: Reading, gone: list[Word], came: list[Word]) -> Cardinality:
    """With no grammar to go by, as in another language, the value is what comes late."""
    first, last = claim.words.index(gone[0]), claim.words.index(gone[-1])
    if first < len(claim.words) / 2 - 1 or last - first >= len(gone) or claim.negated:
        return Cardinality.MANY
    if all(word.token.dimension for word in gone + came):
        counted = claim.foreign or not gone[0].label or _of_label(claim, gone[0]) > Cardinality.MANY
        return Cardinality.LIKELY_ONE if counted else Cardinality.MANY
    if not claim.foreign or gone[-1] != claim.words[-1]:
        return Cardinality.MANY
    placed = (
        claim.words[first - 1].token.word in lx.FOREIGN | lx.PREPOSITIONS or gone[0].preposition
    )
    return Cardinality.LIKELY_ONE if is_named(gone) and placed else Cardinality.LIKELY_MANY


def _of_label(claim: Reading, label: Word) -> Cardinality:
    noun = claim.words[claim.words.index(label) - 1]
    if noun.key not in lx.NUMBERED and not (noun.token.named and claim.verb):
        described = claim.verb in {BE, *lx.ONE_VALUED, *lx.ONE_AT_A_TIME} and claim.having(
            Part.SUBJECT
        )
        return Cardinality.LIKELY_ONE if described else Cardinality.MANY
    settled = claim.verb in {BE, *lx.ONE_VALUED, *lx.NEEDING}
    settled |= claim.verb in lx.PLACES and noun.key in lx.NUMBERED
    return Cardinality.ONE if settled and not claim.past else Cardinality.LIKELY_ONE


def _of_amount(claim: Reading, both: list[Word], happened: bool) -> Cardinality:
    if claim.negated:
        return Cardinality.LIKELY_ONE if claim.verb != BE else Cardinality.MANY
    if happened and claim.verb != BE:
        stated = claim.verb in {HAVE, *lx.ONE_VALUED} or claim.passive
        return Cardinality.LIKELY_ONE if stated else Cardinality.MANY
    last = [word for word in claim.words if word.phrase == both[0].phrase][-1]
    code = both[0] == last and both[0].token.dimension == NUMBER  # it counts nothing: "throws 404"
    code &= both[0].preposition != "of" and "." not in both[0].key
    if code and claim.verb not in (_FIXED - {_LISTEN}) | {BE, HAVE, *lx.CHANGES}:
        return Cardinality.MANY if claim.verb in lx.MANY_VALUED else Cardinality.LIKELY_ONE
    ranked = any(w.token.dimension == "rank" for w in both) and claim.verb not in lx.ONE_VALUED
    return (
        Cardinality.LIKELY_ONE
        if ranked or (claim.perfect and not claim.changed)
        else Cardinality.ONE
    )


def _of_time(
    claim: Reading, gone: list[Word], came: list[Word], kept: list[Word], happened: bool
) -> Cardinality:
    clocks = [{word.token.dimension == "clock" for word in words} for words in (gone, came)]
    if not clocks[0] & clocks[1]:
        return Cardinality.MANY  # "at 10:00" and "on Monday"
    if happened:
        return (
            Cardinality.LIKELY_ONE
            if claim.passive or (claim.verb == BE and not kept)
            else Cardinality.MANY
        )
    recurs = gone[0].token.dimension == "weekday" and gone[0].token.text.endswith("s")
    if recurs and (claim.verb in _OPENING or (claim.verb == BE and kept)):
        return Cardinality.MANY
    return (
        Cardinality.ONE
        if claim.verb in _FIXED | {BE} and not (recurs and kept)
        else Cardinality.LIKELY_ONE
    )


def _is_the_one(claim: Reading, value: Word) -> bool:
    """Whether "the" marks it as the only one, as in "holds the rank of captain"."""
    before = [word for word in claim.words if word.phrase < value.phrase][-1:]
    return value.preposition == "of" and any(
        word.determiner == "the" and word.part is Part.REST for word in before
    )


def _of_thing(claim: Reading, gone: list[Word], came: list[Word], kept: list[Word]) -> Cardinality:
    value = gone[0]
    elsewhere = [word for word in kept if word.phrase != value.phrase]
    if claim.verb == BE:
        return _of_place(gone, elsewhere) if value.preposition else _of_state(claim, gone, came)
    if not value.preposition:
        return _of_object(claim, gone, came, kept)
    if claim.verb == _WORK:
        return (
            Cardinality.ONE if value.preposition in ("at", "for", "as") else Cardinality.LIKELY_MANY
        )
    if is_setting(value):
        platforms = claim.verb == _RUN and is_setting(came[0]) and is_named(gone)
        if elsewhere or platforms:
            return Cardinality.MANY
    one_of_many = any(word.determiner == "a" and not word.preposition for word in elsewhere)
    if (
        one_of_many
        or claim.verb in (HAVE, _PREFER)
        or (value.preposition, value.determiner) == ("by", "a")
    ):
        return Cardinality.LIKELY_MANY  # "has a depot in", "prefers a window seat on"
    if claim.verb in _FIXED - {_LISTEN} and not any(word.preposition for word in elsewhere):
        return Cardinality.LIKELY_ONE if value.preposition == "by" else Cardinality.ONE
    venue = value.preposition in ("in", "at") and value.determiner in ("the", "whose")
    means = value.preposition in _MEANS and (elsewhere or is_named(gone) or venue)
    likely = means or claim.passive or claim.verb in lx.ONE_AT_A_TIME | lx.PLACES
    return Cardinality.LIKELY_ONE if likely else Cardinality.LIKELY_MANY


def _of_object(claim: Reading, gone: list[Word], came: list[Word], kept: list[Word]) -> Cardinality:
    if claim.passive:
        return Cardinality.ONE if claim.verb in lx.ONE_VALUED else Cardinality.LIKELY_ONE
    purpose = any(word.preposition in ("for", "to", "as") for word in kept)
    if claim.verb == _PREFER:
        return Cardinality.ONE if purpose else Cardinality.LIKELY_ONE
    if claim.verb == HAVE and gone[0].determiner == "a" and not kept:
        return Cardinality.MANY
    names = is_named(gone) and is_named(came)
    needed = claim.verb in lx.NEEDING and (purpose or (kept and names))
    return (
        Cardinality.LIKELY_ONE
        if needed or (claim.verb in _ONE_NAMED and names)
        else Cardinality.LIKELY_MANY
    )


def _of_place(gone: list[Word], elsewhere: list[Word]) -> Cardinality:
    """After "is" and a preposition. Beside a state or an amount, it is only a circumstance."""
    stated = [word for word in elsewhere if not word.preposition]
    states = any(is_measure(w) or any(w.key in group for group in lx.EXCLUSIVE) for w in stated)
    if states or (stated and is_setting(gone[0]) and not is_named(gone)):
        return Cardinality.MANY
    return Cardinality.ONE if not elsewhere and "/" in gone[0].key else Cardinality.LIKELY_ONE


def _of_state(claim: Reading, gone: list[Word], came: list[Word]) -> Cardinality:
    """Straight after "is"."""
    subject = claim.having(Part.SUBJECT)
    by_name = all(word.token.text.istitle() and not word.determiner for word in subject)
    if not by_name and not keys(subject) <= lx.PERSONS and gone[0].determiner != "a":
        setting = len(subject) == 1 and not subject[0].token.text.isalpha()  # as LOG_LEVEL
        if keys(subject) & lx.ATTRIBUTES or setting or (is_named(gone) and is_named(came)):
            return Cardinality.LIKELY_ONE if keys(subject) & lx.MANY_VALUED else Cardinality.ONE
    described = any(_ADJECTIVE.search(words[-1].token.word) for words in (gone, came))
    alike = gone[0].determiner == came[0].determiner
    return Cardinality.LIKELY_ONE if alike and not described else Cardinality.LIKELY_MANY
