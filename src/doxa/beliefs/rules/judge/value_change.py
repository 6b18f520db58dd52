"""The rule for the commonest correction: the same subject and relation, with another value."""

from doxa.beliefs.rules.judge.alignment import (
    RELATED,
    Alignment,
    dimensions,
    is_exact,
    is_named,
    is_setting,
    is_time,
    phrases,
)
from doxa.beliefs.rules.judge.cardinality import Cardinality, cardinality
from doxa.beliefs.rules.judge.duplicates import merging
from doxa.beliefs.rules.judge.verdicts import (
    DISTINCT,
    NOTHING,
    SURE,
    UNSURE,
    Judgement,
    RuleResult,
    ruled,
)
from doxa.core.enums import Reason
from doxa.text import lexicon as lx
from doxa.text.grammar import Part, Word

_PLACING = frozenset({"in", "at", "on", *lx.PLACINGS})
_BECOMING = frozenset(map(lx.sense, ("become", "turn")))
_RENAMING = frozenset(map(lx.sense, ("rename", "rebrand")))


def new_value(pair: Alignment) -> RuleResult | None:
    old, new = pair.old, pair.new
    touched = {word.clause for word in old.words if word.key in pair.shared}
    gone, came = pair.differing(Part.REST)
    gone = [word for word in gone if word.clause in touched]
    if any(pair.differing(Part.SUBJECT, Part.CONDITION)) or not gone or not came or new.adding:
        return None
    if not _same_relation(pair, gone) or not (value := _counterpart(pair, gone, came)):
        return None
    extra = [word for word in came if word not in value]
    elsewhen = (new.past and not old.past) or any(is_setting(w) or is_time(w) for w in extra)
    if elsewhen and not new.changed:
        return DISTINCT
    space = cardinality(pair, gone, value)
    if (
        pair.changed
        and space is not Cardinality.MANY
        and (space < Cardinality.LIKELY_ONE or _kindred(gone, value))
    ):
        space = Cardinality(min(space + 1, Cardinality.ONE))
    if space < Cardinality.LIKELY_ONE:
        # In a slot that holds many, even a near synonym may be one more: "nuts", "peanuts".
        return RuleResult(trials=merging(pair)) if space is Cardinality.LIKELY_MANY else DISTINCT
    return _conflict(
        pair, gone, sure=space is Cardinality.ONE and _exactly(pair, gone, value, extra)
    )


def _kindred(gone: list[Word], value: list[Word]) -> bool:
    """After a preposition, a cue settles it only for two of a kind: not Docker and eu-west-1."""
    spelled = [all(word.token.text.isalpha() for word in words) for words in (gone, value)]
    names = is_named(gone) and is_named(value) and spelled[0] == spelled[1]
    return names or bool(dimensions(gone)) or not gone[0].preposition


def _conflict(pair: Alignment, gone: list[Word], *, sure: bool) -> RuleResult:
    verdict = SURE if sure else UNSURE
    if dimensions(gone) or (pair.changed and (sure or pair.new.foreign)):
        return ruled(verdict, Reason.VALUE)
    if not (sure or pair.topic - {pair.old.verb} or pair.close(0.45 if pair.changed else RELATED)):
        return DISTINCT
    # Two names may be one thing's, and two words may be synonyms.
    meanwhile = Judgement(UNSURE, Reason.GUESS) if sure or is_named(gone) else NOTHING
    doubt = [pair.conflict(UNSURE, Reason.VALUE, 0.05)] if sure else []
    return RuleResult(meanwhile, (*merging(pair), pair.conflict(verdict, Reason.VALUE), *doubt))


def _same_relation(pair: Alignment, gone: list[Word]) -> bool:
    """The same verb, or one that tells of a change in what the old verb said."""
    old, new = pair.old, pair.new
    if not any(pair.differing(Part.VERB)):
        return True
    if gone[0].label and {old.verb, new.verb} <= lx.PLACES | lx.SERVING:
        return True  # "runs on port 80" and "listens on port 81"
    if not new.changed or new.verb not in lx.CHANGES:
        return False
    if new.verb in _RENAMING and gone[0].preposition in _PLACING:
        return False
    if new.verb in lx.SUCCEEDS and not dimensions(gone):
        return old.verb in lx.SUCCEEDS[new.verb] | lx.SUCCEEDS.keys()
    toward = any(word.preposition in ("to", "into", "as") for word in pair.came)  # not "grew up in"
    return bool(pair.topic and (toward or dimensions(gone) or new.verb in _BECOMING))


def _counterpart(pair: Alignment, gone: list[Word], came: list[Word]) -> list[Word]:
    """The new claim's value, if the old claim differs in just one place."""
    if all(map(is_time, gone)):
        return [word for word in came if is_time(word)]
    if any(not _goes_on(word, gone[0]) for word in gone):
        return []
    moved = pair.old.verb != pair.new.verb and pair.new.changed
    for run in phrases(came):
        ways, measured = {run[0].preposition, gone[0].preposition}, dimensions(run)
        placed = moved or measured or len(ways) == 1 or ways <= _PLACING
        if placed and measured == dimensions(gone) and run[0].label == gone[0].label:
            if measured and not all(word.token.dimension for word in gone + run):
                return []  # "3 cats" and "2 dogs"
            return [w for w in came if w.phrase >= run[0].phrase and _goes_on(w, run[0])]
    return []


def _goes_on(word: Word, first: Word) -> bool:
    """Whether a word is part of the same value, as all of "Bank of the West" is."""
    return word.phrase == first.phrase or (is_exact(word) and word.preposition in ("of", ""))


def _exactly(pair: Alignment, gone: list[Word], value: list[Word], extra: list[Word]) -> bool:
    """Whether the new value takes the old one's very place, so that nothing is lost with it."""
    old, new = pair.old, pair.new
    if len(pair.differing(Part.REST)[0]) > len(gone):
        return False  # the old claim goes on: "... and uses JWT"
    if any(word.token.dimension == "year" for word in extra):
        return False  # "moved to Berlin in 2010" may be old news
    if not pair.changed and (extra or new.former or old.past != new.past):
        return False
    if dimensions(gone):
        kinds = [{word.token.dimension for word in words} for words in (gone, value)]
        return bool(kinds[0] & kinds[1] or dimensions(gone) == {"money"})
    if old.verb == new.verb or not any(pair.differing(Part.VERB)):
        alike = is_named(gone) == is_named(value) or not gone[0].preposition
        return (
            alike and gone[0].preposition == value[0].preposition and bool(pair.shared - lx.PERSONS)
        )
    if new.verb in _RENAMING or new.verb not in lx.SUCCEEDS:
        return cardinality(pair, gone, value) is Cardinality.ONE or old.verb in lx.CHANGES
    anchored = pair.topic or old.verb in lx.HOMES | lx.CHANGES or new.verb == lx.sense("join")
    return bool(anchored and gone[0].preposition and is_named(gone) == is_named(value))
