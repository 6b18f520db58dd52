"""Rules for pairs that do not line up word for word. The stance model has most of the say."""

from doxa.core.words import Reason
from doxa.domain.judge.alignment import (
    CERTAIN,
    RELATED,
    Alignment,
    dimensions,
    is_measure,
    is_time,
    phrases,
    within,
)
from doxa.domain.judge.rulings import SURE, UNSURE, Ruling, Trial, ruled
from doxa.domain.judge.sameness import merging
from doxa.text import lexicon as lx
from doxa.text.grammar import BE, BODY, Part, Reading, Word

ONE_WAY = 0.45  # a mean over both directions that one confident direction reaches
LONG = 5  # shared words that make two statements near copies


def edited(pair: Alignment) -> Ruling | None:
    """A requirement, said again with a small change. The stance model misses these."""
    if not pair.obliged or pair.both_differ(Part.SUBJECT) or pair.both_differ(Part.CONDITION):
        return None
    sizes, kept = (len(pair.gone), len(pair.came)), len(pair.shared)
    if max(sizes) <= kept / 2 and pair.in_order and (pair.limited or kept >= LONG):
        return ruled(UNSURE, Reason.EDIT)
    if kept < LONG or not pair.close(0.7):
        return None
    if pair.limited and min(sizes) <= 1:
        return ruled(UNSURE, Reason.EDIT)
    return Ruling(trials=(*merging(pair), pair.conflict(UNSURE, Reason.EDIT, 0.3)))


def other_scene(pair: Alignment) -> Ruling | None:
    """Two accounts of one moment differ in a detail. A moment has one of everything."""
    old = pair.old
    detail = old.ongoing and pair.contrasts and not pair.both_differ(Part.SUBJECT)
    small = 0 < len(pair.gone) <= 2 and 0 < len(pair.came) <= 2 and len(phrases(pair.gone)) == 1
    if not (is_scene(old) or detail) or not small or old.negated or not pair.in_order:
        return None
    if not pair.close(RELATED) or (pair.new.past and not old.past):
        return None
    if subject := within(pair.gone, Part.SUBJECT):
        described = pair.contrasts or subject[0].phrase > old.words[0].phrase
        if not described or any(word.label for word in subject):
            return None
    return Ruling(trials=(*merging(pair), pair.conflict(UNSURE, Reason.STANCE, 0.8)))


def reworded(pair: Alignment) -> Ruling:
    """The model finds contradiction wherever subjects differ, so it is asked only on a hint."""
    clash = None if _told_apart(pair) else _value_clash(pair) or _state_clash(pair)
    return Ruling(trials=(*merging(pair), *([clash] if clash else [])))


def is_scene(claim: Reading) -> bool:
    """It shows what is going on, or tells of someone who is not identified: "a man is ..."."""
    subject = claim.having(Part.SUBJECT) or claim.words
    unspecific = bool(subject) and (subject[0].determiner == "a" or is_measure(subject[0]))
    unspecific |= claim.text.casefold().startswith(("there is ", "there are "))
    return not claim.modals and (unspecific or (claim.ongoing and claim.verb not in lx.MANY_VALUED))


def _told_apart(pair: Alignment) -> bool:
    """Whether something shows the two to be about different things or occasions."""
    old, new = pair.old, pair.new
    subjects, sides = pair.differing(Part.SUBJECT), (pair.gone, pair.came)
    parallel = old.verb == new.verb and pair.in_order
    return (
        pair.other_setting
        or new.adding
        or old.negated
        or (old.past and (not old.changed or old.verb == new.verb))
        or any(w.part is Part.SUBJECT or w.label or w.preposition for w, _ in pair.contrasts)
        or (all(subjects) and (parallel or all(any(map(_is_name, words)) for words in subjects)))
        or any(word.label or is_time(word) for words in subjects for word in words)
        or all(any(map(is_time, words)) and any(map(is_measure, words)) for words in sides)
    )


def _value_clash(pair: Alignment) -> Trial | None:
    """Each gives the same topic another number or time."""
    old, new = pair.old, pair.new
    if not _valued(pair) or not pair.topic or pair.contrasts or pair.opposites:
        return None
    left, added = _plain(pair.gone), _plain(pair.came)
    placed = {word.preposition for word in left} & {word.preposition for word in added} - {""}
    if left and added and (placed or old.verb == new.verb != BE):
        return None
    acts = pair.both_differ(Part.VERB) and not (pair.changed or left or added)
    if acts and any(map(is_time, pair.gone)):
        return None  # "swims on Mondays" and "climbs on Fridays"
    if not left and pair.changed and not within(added, Part.SUBJECT):
        return pair.conflict(SURE, Reason.VALUE, ONE_WAY)
    if len(left) > 2 or not pair.close(RELATED):
        return None
    return pair.conflict(UNSURE, Reason.VALUE, ONE_WAY if pair.changed else 0.7)


def _state_clash(pair: Alignment) -> Trial | None:
    """The same subject is in another state."""
    old, new = pair.old, pair.new
    unnamed, other = pair.differing(Part.SUBJECT)
    if (
        _valued(pair)
        or (unnamed and len(pair.topic) < 2 - pair.changed)
        or not (pair.gone or new.perfect)
    ):
        return None
    opposed = any(word.part is not Part.SUBJECT for word, _ in pair.opposites)
    if opposed and not other and len(_plain(pair.gone)) <= 2 and pair.close(RELATED):
        return pair.conflict(UNSURE, Reason.OPPOSITE, ONE_WAY)
    ended = new.past and new.verb in lx.ENDS
    moved_on = pair.changed or new.perfect or ended
    moved_on &= old.verb not in lx.MANY_VALUED or len(pair.topic) > 1
    if moved_on and pair.close(0.5 if pair.topic else 0.42):
        return pair.conflict(UNSURE, Reason.CHANGE, ONE_WAY)
    one_place = old.verb not in lx.MANY_VALUED and len(phrases(pair.gone)) == 1
    retold = old.verb != new.verb or old.verb == BE or one_place
    if retold and not unnamed and (new.past or not is_scene(old)) and pair.close(0.75):
        return pair.conflict(UNSURE, Reason.STANCE, ONE_WAY if pair.close(0.82) else CERTAIN)
    return None


def _valued(pair: Alignment) -> bool:
    return bool(dimensions(pair.gone) & dimensions(pair.came))


def _plain(words: list[Word]) -> list[Word]:
    return [word for word in within(words, *BODY) if not word.token.dimension]


def _is_name(word: Word) -> bool:
    return word.token.named or (word.token.text.istitle() and not word.token.text.endswith("s"))
