"""The judge's rules, in the order in which they are tried. The first that applies decides."""

from collections.abc import Callable

from doxa.beliefs.rules.judge.alignment import (
    CERTAIN,
    RELATED,
    Alignment,
    is_exact,
    is_measure,
    is_setting,
    keys,
    phrases,
    within,
)
from doxa.beliefs.rules.judge.cardinality import Cardinality, cardinality
from doxa.beliefs.rules.judge.duplicates import alike_in_grammar, merging, skeleton
from doxa.beliefs.rules.judge.value_change import new_value
from doxa.beliefs.rules.judge.verdicts import (
    DISTINCT,
    ENTAILMENT,
    SAME,
    SURE,
    UNSURE,
    Judgement,
    ModelTest,
    RuleResult,
    ruled,
)
from doxa.core.enums import Reason
from doxa.text import lexicon as lx
from doxa.text.grammar import BE, BODY, Part, Reading, Word, read


def judge(old: str, new: str, cosine: float | None, same_cosine: float) -> RuleResult:
    """`cosine` is None without vectors. Below `same_cosine`, two wordings are never merged."""
    pair = Alignment(read(old), read(new), cosine)
    if not pair.shared and not keys(pair.new.former) & pair.old.keys:
        return DISTINCT
    ruling = _by_mood(pair, _changed_back(pair) or next(r for rule in _RULES if (r := rule(pair))))
    return ruling if cosine is not None and cosine >= same_cosine else ruling.only(SURE, UNSURE)


def _by_mood(pair: Alignment, ruling: RuleResult) -> RuleResult:
    """What should be, or might be, neither is nor replaces what is."""
    old, new = pair.old, pair.new
    commands = not (old.having(Part.SUBJECT) and new.having(Part.SUBJECT))
    modals = old.modals ^ new.modals
    if not modals or (commands and modals <= lx.OBLIGING and not old.modals & new.modals):
        return ruling
    possible = modals <= lx.ALLOWING and not (old.negated or new.negated)
    return (
        DISTINCT
        if possible and not (pair.changed or pair.limited or pair.shared & lx.BOUNDS)
        else ruling.hedged()
    )


def _changed_back(pair: Alignment) -> RuleResult | None:
    """If the old claim would surely replace the new one, the new one takes it back."""
    if (
        not pair.old.changed
        or pair.new.changed
        or "new" in pair.shared
        or pair.old.negated != pair.new.negated
    ):
        return None
    back = Alignment(pair.new, pair.old, pair.cosine)
    ruling = _displaced(back) or new_value(back)
    return ruling if ruling and ruling.meanwhile.verdict is SURE else None


def _displaced(pair: Alignment) -> RuleResult | None:
    """The new claim names what it replaces: "we switched from webpack to Vite"."""
    old, new = pair.old, pair.new
    former = keys(new.former) - new.keys - keys(old.former) - lx.PERSONS
    named = {word.phrase for word in old.having(Part.SUBJECT, Part.REST) if word.key in former}
    if not named or old.negated or new.negated or (old.past and not old.changed):
        return None
    left = [word for word in within(pair.gone, *BODY) if word.phrase not in named]
    added = phrases(within(pair.came, *BODY))
    if not left:
        sure = old.verb not in lx.MANY_VALUED and (pair.topic or len(added) <= 1)
        return ruled(SURE if sure else UNSURE, Reason.CHANGE)
    if within(left, Part.SUBJECT) and within(pair.came, Part.SUBJECT):
        stands_in = new.verb in lx.DISPLACES or pair.topic
        return pair.if_contradicted(Reason.CHANGE) if stands_in else DISTINCT
    if len(added) > 1 and not pair.topic and (added[0][0].determiner or not pair.close(RELATED)):
        return DISTINCT  # it has a topic of its own: "we moved the blog from Hugo to Astro"
    return pair.if_contradicted(Reason.CHANGE)


def _denied(pair: Alignment) -> RuleResult | None:
    """One is negated, and the other is not."""
    old, new = pair.old, pair.new
    if old.negated == new.negated:
        return None
    denial, claim = (old, new) if old.negated else (new, old)
    narrower, wider = (pair.gone, pair.came) if old.negated else (pair.came, pair.gone)
    partial = denial.limits - claim.limits - {"any"}  # "not always"
    if pair.opposites and len(narrower + wider) == 2 and not partial:
        return RuleResult(trials=(pair.sameness(),))  # "optional" and "not required"
    if pair.exchanged or pair.opposites or pair.other_setting or partial:
        return DISTINCT
    if not narrower and not within(wider, Part.SUBJECT):
        whole = not wider or (new.negated and new.changed and not any(w.clause for w in wider))
        same_time = new.changed or old.past == new.past
        return ruled(SURE if whole and same_time else UNSURE, Reason.NEGATION)
    other_names = any(map(is_exact, narrower)) and any(map(is_exact, wider))
    if other_names or not pair.topic or not pair.close(0.5):
        return DISTINCT
    if (not wider and new.changed) or (pair.obliged and len(pair.topic) > 3):
        return pair.if_contradicted(Reason.NEGATION)
    # The model calls "likes jazz" and "does not like opera" a contradiction. Asking whether the
    # one entails what the other denies is a far sharper test.
    judgement = Judgement(UNSURE, Reason.NEGATION)
    return RuleResult(
        trials=(ModelTest(((claim.text, denial.affirmed),), ENTAILMENT, 0.8, judgement),)
    )


def _same_words(pair: Alignment) -> RuleResult | None:
    old, new = pair.old, pair.new
    if pair.gone or pair.came:
        return None
    if pair.exchanged:
        amounts = all(word.token.dimension for word in pair.exchanged)
        compared = any(word.preposition == "than" for word in pair.exchanged)
        return ruled(UNSURE, Reason.VALUE) if amounts or compared else DISTINCT
    if pair.limited or _force(old) * _force(new) < 0 or pair.other_symbols:
        return ruled(UNSURE, Reason.EDIT)
    if len(old.negations) != len(new.negations):
        return pair.if_contradicted(Reason.NEGATION)
    if not alike_in_grammar(pair):
        return DISTINCT
    if skeleton(old) == skeleton(new):
        return ruled(SAME, Reason.REWORDED)
    return RuleResult(trials=(*merging(pair), pair.conflict(UNSURE, Reason.STANCE, CERTAIN)))


def _opposed(pair: Alignment) -> RuleResult | None:
    """They differ in a word, and the two words exclude each other."""
    old, differing = pair.old, pair.gone + pair.came
    if not pair.opposites or old.negated or any(pair.differing(Part.SUBJECT, Part.CONDITION)):
        return None
    if len(differing) > 2:  # "short answers" and "long, detailed answers"
        plain = all(word.part is Part.REST and not word.preposition for word in differing)
        applies = len(differing) == 3 and plain and old.verb not in lx.MANY_VALUED
        return pair.if_contradicted(Reason.OPPOSITE) if applies else None
    [gone], [came] = pair.gone, pair.came
    last = gone == [word for word in old.words if word.phrase == gone.phrase][-1]
    if gone.part is Part.VERB or (old.verb == BE and last and gone.preposition in ("", gone.key)):
        lasting = not old.past or pair.new.changed or old.passive or old.verb == BE
        return ruled(SURE if lasting and not _acts(old, gone) else UNSURE, Reason.OPPOSITE)
    if cardinality(pair, [gone], [came]) is Cardinality.ONE:
        return ruled(SURE, Reason.OPPOSITE)
    several = is_setting(gone) or (old.verb in lx.MANY_VALUED and gone.key not in lx.PLACINGS)
    return None if several else ruled(UNSURE, Reason.OPPOSITE)


def _new_holder(pair: Alignment) -> RuleResult | None:
    """The same is said of another subject, or under another condition."""
    old, (gone, came) = pair.old, pair.differing(Part.SUBJECT, Part.CONDITION)
    if not gone or not came or len(gone + came) < len(pair.gone + pair.came):
        return None
    if all(is_measure(word) and word.token.dimension != "rank" for word in gone + came):
        return ruled(UNSURE, Reason.VALUE)
    if old.negated or old.past or within(gone, Part.CONDITION):
        return None
    role = [word for word in old.having(Part.REST) if not word.preposition]
    determiners = {word.determiner for word in role}
    ranked = any(word.token.word.endswith("est") or word.key in lx.ATTRIBUTES for word in role)
    many = keys(role) & lx.MANY_VALUED and not ranked  # a customer, but "our largest customer"
    if many or any(word.preposition or word.label for word in gone):
        return None
    if old.verb == BE and role and role[0].determiner in ("the", "whose"):
        return ruled(SURE if determiners == {"the"} or pair.changed else UNSURE, Reason.HOLDER)
    held = old.verb in lx.HELD_BY_ONE and role and "a" not in determiners and not old.passive
    if held or (old.verb == BE and old.keys & lx.IN_CHARGE):
        return ruled(SURE if pair.changed else UNSURE, Reason.HOLDER)
    return None


def _reworded(pair: Alignment) -> RuleResult:
    return RuleResult(trials=merging(pair))


_RULES: list[Callable[[Alignment], RuleResult | None]] = [
    _displaced,
    _denied,
    _same_words,
    _opposed,
    _new_holder,
    new_value,
    _reworded,
]


def _force(claim: Reading) -> int:
    """1 for what must be, and -1 for what only may."""
    return bool(claim.modals & lx.OBLIGING) - bool(claim.modals & {"may", "might", "can"})


def _acts(claim: Reading, word: Word) -> bool:
    """An action on something, which its opposite need not undo: a shop buys and sells books."""
    active = word.part is Part.VERB and not claim.passive and bool(claim.having(Part.SUBJECT))
    return active and word.key not in lx.STANCES and bool(claim.having(Part.REST))
