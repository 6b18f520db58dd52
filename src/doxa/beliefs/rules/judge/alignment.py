"""Lay two claims side by side, and see what differs."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import groupby

from doxa.beliefs.rules.judge.verdicts import (
    CONTRADICTION,
    ENTAILMENT,
    Judgement,
    ModelTest,
    RuleResult,
    Verdict,
)
from doxa.core.enums import Reason
from doxa.text import lexicon as lx
from doxa.text.grammar import BE, Part, Reading, Word
from doxa.text.values import KINDRED, TIMES

LIKELY, CERTAIN = 0.5, 0.9  # chances from the stance model
RELATED = 0.6  # the cosine below which a loose likeness of two statements is chance
_SYMBOLS = re.compile(
    r"""[<>!=] ?=|=[<>]|[<>≤≥≠≈±~^&|*+\[\]{}\\@#]|!(?=\w)|(?<=["'`])[^\w\s]{1,3}(?=["'`])"""
)
_ANYONE = frozenset({"we", "you", "they", "it"})
_IDLE = lx.LIGHT | _ANYONE


class Alignment:
    """`gone` are the words that only the old claim has, and `came` those of only the new."""

    def __init__(self, old: Reading, new: Reading, cosine: float | None) -> None:
        self.old, self.new = old, new
        self.cosine = cosine
        self.shared = old.keys & new.keys
        self.gone, self.came = _differences(old, new)
        self.changed = new.changed and (not new.former or bool(keys(new.former) & old.keys))
        """The new claim tells of a change, and not of one from something else."""

    @cached_property
    def topic(self) -> frozenset[str]:
        """What both are about, beyond who is speaking."""
        words = (word for word in self.old.words if not word.token.dimension)
        return keys(words) & self.shared - lx.PERSONS - lx.PLACINGS

    def differing(self, *parts: Part) -> tuple[list[Word], list[Word]]:
        return within(self.gone, *parts), within(self.came, *parts)

    def both_differ(self, *parts: Part) -> bool:
        return all(self.differing(*parts))

    def close(self, least: float) -> bool:
        """Whether the two lie this close. Without vectors, shared words stand in."""
        return len(self.topic) >= 2 if self.cosine is None else self.cosine >= least

    @cached_property
    def other_setting(self) -> bool:
        """Each holds under a circumstance of its own."""
        sides = self.gone, self.came
        placed = [any(map(is_setting, words)) for words in sides]
        dated = [any(word.token.dimension == "weekday" for word in words) for words in sides]
        each = (placed[0] or dated[0]) and (placed[1] or dated[1])
        return self.both_differ(Part.CONDITION) or (any(placed) and each)

    @property
    def obliged(self) -> bool:
        """Both say what must be."""
        return bool(self.old.modals & lx.OBLIGING and self.new.modals & lx.OBLIGING)

    @property
    def limited(self) -> bool:
        """One has an "only" or an "at most" that the other lacks."""
        limits = (self.old.limits ^ self.new.limits) - lx.UNIVERSAL
        return bool(limits or keys(self.gone + self.came) & lx.BOUNDS)

    @cached_property
    def other_symbols(self) -> bool:
        """In code, `==` and `!=` are opposites, and a quoted comma is a value."""
        return _SYMBOLS.findall(self.old.text) != _SYMBOLS.findall(self.new.text)

    @cached_property
    def opposites(self) -> list[tuple[Word, Word]]:
        return [(a, b) for a in self.gone for b in self.came if _exclusive(a, b)]

    @cached_property
    def contrasts(self) -> list[tuple[Word, Word]]:
        """Different words before the same noun, or labels after it: "read" and "write" timeout."""
        theirs = {head: word for word in self.came if (head := self._head(self.new, word))}
        mine = ((word, self._head(self.old, word)) for word in self.gone)
        return [(word, theirs[head]) for word, head in mine if head in theirs]

    @cached_property
    def in_order(self) -> bool:
        kept = self.shared - keys(self.gone + self.came)
        old, new = ([w.key for w in c.words if w.key in kept] for c in (self.old, self.new))
        return list(dict.fromkeys(old)) == list(dict.fromkeys(new))

    @cached_property
    def exchanged(self) -> list[Word]:
        """The words that have taken each other's places, as in "A calls B" and "B calls A"."""
        values = [[w for w in claim.words if w.token.dimension] for claim in (self.old, self.new)]
        for one, other in zip(*values, strict=False):
            rival = one.key != other.key and one.token.dimension == other.token.dimension
            if rival and {one.key, other.key} <= self.shared and one.phrase == other.phrase:
                return [one, other]
        before, after = _places(self.old), _places(self.new)
        moves = {(before[key], after[key]) for key in self.shared if before[key] != after[key]}
        return [
            word
            for word in self.old.words
            if word.key in self.shared and (after[word.key], before[word.key]) in moves
        ]

    def conflict(self, verdict: Verdict, reason: Reason, least: float = LIKELY) -> ModelTest:
        return ModelTest(self._both_ways, CONTRADICTION, least, Judgement(verdict, reason))

    def sameness(self) -> ModelTest:
        least = CERTAIN if self.gone or self.came else 0.8
        return ModelTest(
            self._both_ways, ENTAILMENT, least, Judgement(Verdict.SAME, Reason.REWORDED)
        )

    def if_contradicted(self, reason: Reason, least: float = LIKELY) -> RuleResult:
        return RuleResult(trials=(self.conflict(Verdict.UNSURE, reason, least),))

    @property
    def _both_ways(self) -> tuple[tuple[str, str], ...]:
        return (self.old.text, self.new.text), (self.new.text, self.old.text)

    def _head(self, claim: Reading, word: Word) -> str | None:
        if (word.token.dimension and not word.label) or word.part is Part.VERB:
            return None
        phrase = [each for each in claim.words if each.phrase == word.phrase]
        place = phrase.index(word)
        if word.key in lx.BOUNDS and word.part is not Part.SUBJECT:
            return None
        beside = phrase[:place][::-1] if word.label else phrase[place + 1 :]
        return next((each.key for each in beside if each.key in self.shared - lx.BOUNDS), None)


def keys(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words)


def within(words: Iterable[Word], *parts: Part) -> list[Word]:
    return [word for word in words if word.part in parts]


def phrases(words: Sequence[Word]) -> list[list[Word]]:
    return [list(run) for _, run in groupby(words, lambda word: word.phrase)]


def dimensions(words: Sequence[Word]) -> set[str]:
    """What these words measure. The 2 of "Paddington 2" is part of a name."""
    in_names = {word.phrase for word in words if word.token.named}
    return {
        KINDRED.get(word.token.dimension, word.token.dimension)
        for word in words
        if word.token.dimension and not (word.label and word.phrase in in_names)
    }


def is_named(words: Iterable[Word]) -> bool:
    return any(word.token.named for word in words)


def is_time(word: Word) -> bool:
    return word.token.dimension in TIMES


def is_measure(word: Word) -> bool:
    return bool(word.token.dimension) and not word.label and not is_time(word)


def is_setting(word: Word) -> bool:
    if word.token.dimension or word.part is Part.VERB:
        return False
    placed = word.preposition in ("in", "on", "at", "during", "for") and word.key in lx.SETTINGS
    return placed or word.preposition == "for"


def is_exact(word: Word) -> bool:
    """A name or a value, which no other word can stand for."""
    return word.token.named or bool(word.token.dimension)


def _differences(old: Reading, new: Reading) -> tuple[list[Word], list[Word]]:
    """By which words each holds, unless a word that occurs twice would hide a replacement."""
    gone, came = _unmatched(old, new), _unmatched(new, old)
    if not (gone and came):
        before, after = ([word.key for word in claim.words] for claim in (old, new))
        edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        edits = [edit for edit in edits if edit[0] != "equal"]
        if edits and sorted(before) != sorted(after):
            mine = list(old.words[edits[0][1] : edits[-1][2]])
            theirs = list(new.words[edits[0][3] : edits[-1][4]])
            if len(phrases(mine)) == len(phrases(theirs)) == 1 and not keys(mine + theirs) & _IDLE:
                return mine, theirs
    return gone, came


def _unmatched(claim: Reading, other: Reading) -> list[Word]:
    """Without "we" and the like, which come and go with the passive, and without light words."""
    someone_else = bool(other.keys & lx.PERSONS - claim.keys)
    idle = lx.LIGHT if someone_else else _IDLE
    return [
        word
        for word in claim.words
        if word.key not in other.keys and (word.key not in idle or word.token.named)
    ]


def _exclusive(one: Word, other: Word) -> bool:
    for forms in ((one.key, other.key), (one.token.text, other.token.text)):
        short, long = sorted(forms, key=len)
        if long == f"{short.removesuffix('ful')}less":
            return True
        if len(short) > 2 and long.endswith(short) and long[: -len(short)] in lx.UNDOING:
            return True
    return other.key in _ruled_out(one.key)


@lru_cache(maxsize=4096)
def _ruled_out(key: str) -> frozenset[str]:
    return frozenset(each for group in lx.EXCLUSIVE if key in group for each in group)


def _places(claim: Reading) -> dict[str, tuple[int, str]]:
    """Each word's clause and role, whatever the voice. The two sides of "is" share a role."""
    places: dict[str, tuple[int, str]] = {}
    for word in claim.words:
        role = word.preposition
        acts = word.part is Part.SUBJECT and not role and claim.verb != BE
        if role == "by" if claim.passive else acts:
            role = "actor"
        listed = len({each.phrase for each in claim.words if each.clause == word.clause}) == 1
        clause = 0 if listed else word.clause  # the "B" of "A and B" is no clause
        places.setdefault(word.key, (clause, "verb" if word.part is Part.VERB else role))
    return places
