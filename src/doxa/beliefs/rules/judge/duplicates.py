"""When two wordings may be one claim. A merge hides a wording, so every doubt forbids it."""

from collections import Counter

from doxa.beliefs.rules.judge.alignment import Alignment, is_exact, keys, phrases
from doxa.beliefs.rules.judge.verdicts import ModelTest
from doxa.text import lexicon as lx
from doxa.text.grammar import Part, Reading


def merging(pair: Alignment) -> tuple[ModelTest, ...]:
    """A trial of sameness, if no more than a word or two has been put another way."""
    old, new, differing = pair.old, pair.new, pair.gone + pair.came
    if any(map(is_exact, differing)) or pair.opposites or pair.exchanged or pair.contrasts:
        return ()
    if old.foreign or new.foreign or (differing and new.changed and not old.changed):
        return ()
    apart = pair.other_setting or pair.other_symbols or pair.both_differ(Part.SUBJECT)
    if apart or pair.limited or not alike_in_grammar(pair):
        return ()
    only_verbs = all(word.part is Part.VERB for word in differing)
    swapped = 0 < len(pair.gone) <= 2 and 0 < len(pair.came) <= 2
    # The model takes some kindred nouns for one, so these must also lie closer.
    return (pair.sameness(),) if only_verbs or (swapped and pair.close(0.86)) else ()


def alike_in_grammar(pair: Alignment) -> bool:
    """What the words of substance do not show, and a merge must not lose."""
    old, new = pair.old, pair.new
    before, after = _spellings(old), _spellings(new)
    mine, theirs = (claim.modals - {"will", "can"} for claim in (old, new))
    # A bare command says "must", but "should" and "must" are not the same.
    same_force = mine == theirs or (not (mine and theirs) and mine | theirs <= lx.OBLIGING)
    return (
        same_force
        and all(before[key] == after[key] for key in before.keys() & after.keys())
        and (old.past == new.past or old.changed or new.changed)
        and len(old.negations) == len(new.negations)
        and keys(old.former) == keys(new.former)
    )


def skeleton(claim: Reading) -> object:
    """All that must be equal for rules alone to find the same claim."""
    runs = Counter(
        (run[0].clause, run[0].preposition, tuple(word.key for word in run))
        for run in phrases(claim.words)
    )
    return runs, claim.verb, claim.negations, claim.modals, claim.limits, claim.joins


def _spellings(claim: Reading) -> dict[str, str]:
    """Case is nothing to a name, and may be everything to a path or a password."""
    named = ((word.key, word.token.text) for word in claim.words if word.token.named)
    return {key: text.casefold() if text.isalpha() else text for key, text in named}
