"""Read a statement as a claim: its words of substance, and the part that each one plays."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

from doxa.text import lexicon as lx
from doxa.text.clauses import Clause, is_foreign, is_past, main_clause
from doxa.text.tokens import Token, tokens
from doxa.text.values import NUMBER

BE, HAVE = "be", "have"
_GRAMMAR = lx.AUXILIARIES | lx.RELATIVES | lx.FILLERS | lx.CHANGED | lx.ADDING
_AFFIRMED = {
    r"\bthere (is|are) no\b": r"there \1 a",
    r"\bno ?(?:body|one)\b": "somebody",
    r"\bcan[’']t\b|\bcannot\b": "can",
    r"\bwon[’']t\b": "will",
    r"n[’']t\b| not\b|\bnever | no longer\b| any ?more\b": "",
    r"\bwithout\b": "with",
    r"\bnothing\b": "something",
    r"\bno\b": "a",
}


class Part(Enum):
    SUBJECT = auto()
    VERB = auto()
    REST = auto()
    CONDITION = auto()
    FORMER = auto()
    """What held before: "webpack" in "we switched from webpack to Vite"."""


BODY = Part.SUBJECT, Part.REST, Part.CONDITION


@dataclass(frozen=True)
class Word:
    token: Token
    part: Part
    phrase: int
    """Numbers each run of words that no small word breaks."""
    clause: int
    preposition: str
    determiner: str
    """`the`, `a`, `whose` after an owner, or empty."""
    label: bool
    """A number that names a thing, as in "ticket 311"."""

    @property
    def key(self) -> str:
        return self.token.key


@dataclass(frozen=True)
class Reading:
    text: str
    words: tuple[Word, ...]
    former: tuple[Word, ...]
    verb: str
    """Its sense. Empty if none was found, as in another language."""
    negations: tuple[str, ...]
    """For each negation, the word that it comes before."""
    modals: frozenset[str]
    limits: frozenset[str]
    joins: frozenset[str]
    past: bool
    perfect: bool
    """It tells of a result that holds now, as "has closed" does."""
    passive: bool
    changed: bool
    """It says that something has changed."""
    adding: bool
    foreign: bool

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @property
    def negated(self) -> bool:
        return bool(self.negations)

    def having(self, *parts: Part) -> list[Word]:
        return [word for word in self.words if word.part in parts]

    @property
    def affirmed(self) -> str:
        """The text with its first negation taken out."""
        for pattern, plain in _AFFIRMED.items():
            text, count = re.subn(pattern, plain, self.text, count=1, flags=re.IGNORECASE)
            if count:
                return text
        return self.text


@lru_cache(maxsize=4096)
def read(text: str) -> Reading:
    found = tokens(text)
    clause = main_clause(found)
    small = [token.word for token in found]
    helpers = [] if clause.verb is None else small[clause.helpers : clause.verb]
    verb = None if clause.verb is None else found[clause.verb]
    past = bool(verb and is_past(verb))
    copular = not lx.COPULAS.isdisjoint(helpers)
    if copular or not lx.MODALS.isdisjoint(helpers):
        past = not {"was", "were", "been"}.isdisjoint(helpers)
    key = _verb_key(verb)
    # "Cut", "quit" and "left" show no tense, and after "we" or "has" they tell of a change.
    done = past or bool(verb and verb.word in ("cut", "quit") and clause.helpers > clause.start)
    moved = done and key in lx.CHANGES | lx.DISPLACES | lx.CEASING
    moved |= done and {"from", "to"} <= set(small) and key.startswith("re")  # as "relicensed"
    reader = _Reader(found, clause, moved=moved, passive=copular and bool(verb and is_past(verb)))
    words = list(reader.words())
    former = tuple(word for word in words if word.part is Part.FORMER)
    if verb and verb.key in lx.CEASING and reader.negations:
        key = reader.negations[0]  # in "we stopped using it", the verb is "use"
    stops = bool(verb and verb.key in lx.CEASING and not verb.word.startswith(("avoid", "refus")))
    return Reading(
        text=text,
        words=tuple(word for word in words if word.part is not Part.FORMER),
        former=former,
        verb=key,
        negations=tuple(reader.negations),
        modals=lx.MODALS.intersection(small),
        limits=lx.LIMITS.intersection(small),
        joins=(lx.CONDITIONS | {"and", "or", "but"}).intersection(small),
        perfect=past and not {"has", "have"}.isdisjoint(helpers),
        past=past or "did" in helpers,
        passive=reader.passive,
        changed=moved or bool(former) or (stops and bool(reader.negations)) or _cued(small),
        foreign=is_foreign(found),
        adding=not lx.ADDING.isdisjoint(small),
    )


def _verb_key(verb: Token | None) -> str:
    if verb is None:
        return ""
    if verb.word in lx.COPULAS:
        return BE
    return HAVE if verb.word in ("has", "have", "had") else verb.key


def _cued(small: list[str]) -> bool:
    return (
        small[1:2] == ["new"] and small[0] in ("the", "my", "our")
    ) or not lx.CHANGED.isdisjoint(small)


class _Reader:
    """Walks the tokens once. Small words set the state in which the others are read."""

    def __init__(self, found: list[Token], clause: Clause, *, moved: bool, passive: bool) -> None:
        self.negations: list[str] = []
        self.passive = passive
        self._tokens, self._main = found, clause
        self._moved = moved
        self._phrase = self._clause = 0
        self._preposition = self._determiner = ""
        self._denied = 0
        self._aside: Part | None = None
        self._last: Part | None = None

    def words(self) -> Iterator[Word]:
        for place, token in enumerate(self._tokens):
            if place in (self._main.start, self._main.helpers):
                self._break()
                self._aside = None
            if not self._is_small(place):
                yield self._word(place)
            elif token.word in lx.POSSESSIVES:
                self._determiner = "whose"
                yield self._word(place, Token(token.text, token.word, lx.POSSESSIVES[token.word]))
            if place == self._main.verb:
                self._break()
                displaces = self._moved and token.key in lx.DISPLACES and not self.passive
                self._aside = Part.FORMER if displaces and not self._ceases(place) else None
        self.negations += [""] * self._denied

    def _is_small(self, place: int) -> bool:
        """If so, take in what it does."""
        word, after = self._tokens[place].word, self._word_at(place + 1)
        if word == "not" and place and self._word_at(place - 1) == ",":
            word = "instead-of"
        if word in lx.NEGATIONS or self._ceases(place):
            self._denied += 1
        elif word in lx.DEFINITE | lx.INDEFINITE:
            self._phrase += self._preposition not in lx.PLACINGS
            self._determiner = "the" if word in lx.DEFINITE else "a"
        elif word in lx.PREPOSITIONS or word == "instead-of":
            if word in ("on", "in") and (after is None or after in lx.PREPOSITIONS | lx.JOINS):
                return False  # "caching is on"
            self._lead_in(word)
        elif word in lx.JOINS | lx.CONDITIONS:
            self._break()
            self._clause += word != ","
            self._aside = Part.CONDITION if word in lx.CONDITIONS else None
        else:
            return word in _GRAMMAR | lx.MODALS | lx.LIMITS or word in {*lx.POSSESSIVES, "'s"}
        return True

    def _lead_in(self, word: str) -> None:
        self._break()
        self._preposition = word
        if word == "instead-of" or (word == "from" and self._moved):
            self._aside = Part.FORMER
        elif self._aside is Part.FORMER and self._last is Part.FORMER:
            self._aside = None

    def _word(self, place: int, token: Token | None = None) -> Word:
        token = token or self._tokens[place]
        if token.word in lx.PRONOUNS:
            token = Token(token.text, token.word, lx.PRONOUNS[token.word])
        if token.word in lx.PLACINGS and self._word_at(place + 1) is not None:
            self._lead_in(token.word)
        self.negations += [token.key] * self._denied
        self._denied = 0
        owner = self._word_at(place + 1) == "'s"
        state = self._phrase, self._clause, "of" if owner else self._preposition, self._determiner
        if owner:
            self._determiner = "whose"
        self._last = self._part(place)
        return Word(token, self._last, *state, self._is_label(place))

    def _part(self, place: int) -> Part:
        if place < self._main.start:
            return Part.CONDITION
        if place < self._main.helpers:
            return Part.SUBJECT
        is_verb = place == self._main.verb or self._ceases(place - 1, verb_only=True)
        return Part.VERB if is_verb else self._aside or Part.REST

    def _is_label(self, place: int) -> bool:
        if self._tokens[place].dimension != NUMBER or not place or place - 1 == self._main.verb:
            return False
        before = self._tokens[place - 1]
        small = _GRAMMAR | lx.PREPOSITIONS | lx.PLACINGS | lx.LIMITS | lx.DEFINITE | lx.JOINS
        return before.word not in small | {"maximum", "minimum", "not", "a"}

    def _ceases(self, place: int, *, verb_only: bool = False) -> bool:
        token = self._tokens[place]
        if place != self._main.verb or token.key not in lx.CEASING:
            return False
        before_verb = (self._word_at(place + 1) or "").endswith("ing")
        return before_verb or (token.word.startswith("avoid") and not verb_only)

    def _word_at(self, place: int) -> str | None:
        """The next word that is no adverb, or None at the end."""
        words = (token.word for token in self._tokens[place:])
        return next((word for word in words if word not in lx.CHANGED | lx.ADDING), None)

    def _break(self) -> None:
        self._phrase += 1
        self._preposition = self._determiner = ""
