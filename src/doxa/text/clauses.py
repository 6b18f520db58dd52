"""Find a statement's main clause and its verb, by the small words around them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from doxa.text import lexicon as lx
from doxa.text.english import IRREGULAR
from doxa.text.tokens import Token

_OPENERS = lx.CONDITIONS | lx.PREPOSITIONS | {"before", "after"}
_BEFORE_NOUNS = lx.DEFINITE | lx.INDEFINITE | lx.PREPOSITIONS | {*lx.POSSESSIVES, "'s", "its"}
_HELPERS = lx.AUXILIARIES | lx.MODALS
_ASIDES = lx.NEGATIONS | lx.CHANGED | lx.FILLERS | lx.ADDING | {"always", "only", "usually"}
_BREAKS = lx.CONDITIONS | lx.RELATIVES | lx.JOINS | {"before", "after"}
_INFLECTED = re.compile("(?:[^s]s|...ing|[^e]ed)$")
_SMALL = _BEFORE_NOUNS | _HELPERS | _BREAKS | lx.PLACINGS | lx.LIMITS | {"there", "half"}
_PEOPLE = {"i", "we", "you", "he", "she", "it", "they"}


class Clause(NamedTuple):
    """Places among the tokens. The subject runs from `start` to `helpers`."""

    start: int
    helpers: int
    """Where "has been" or "must not" begins; with none of those, the verb."""
    verb: int | None


def main_clause(tokens: Sequence[Token]) -> Clause:
    start = 0
    if is_foreign(tokens):
        return Clause(start, start, None)
    if tokens and tokens[0].word in _OPENERS:
        start = next((i + 1 for i, token in enumerate(tokens) if token.word == ","), 0)
    finite = _command(tokens, start)
    if finite is None:
        finite = _finite(tokens, start)
    if finite is None:
        return Clause(start, start, None)
    return Clause(start, finite, _last_verb(tokens, finite))


def is_foreign(tokens: Sequence[Token]) -> bool:
    words = {token.text.lower() for token in tokens if token.word}
    if not words.isdisjoint({"the", "is", "are", "of", "and", "to", "with", "for"}):
        return False
    german = len(tokens) > 1 and tokens[0].text == "Die" and tokens[1].named
    return (
        german or not words.isdisjoint(lx.FOREIGN) or sum(not word.isascii() for word in words) > 1
    )


def is_past(token: Token) -> bool:
    word = token.word
    irregular = word in IRREGULAR and not word.endswith(("s", "men", "children", "people"))
    regular = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    return irregular or regular or word in ("born", "quit", "was", "were", "did", "had")


def _next(tokens: Sequence[Token], place: int) -> int:
    """The first place from here on that holds no adverb."""
    while place < len(tokens) and (
        tokens[place].word in _ASIDES
        or (
            tokens[place].word.endswith("ly")
            and tokens[place].word not in ("apply", "rely", "reply", "fly", "supply")
        )
    ):
        place += 1
    return place


def _command(tokens: Sequence[Token], start: int) -> int | None:
    place = _next(tokens, start)
    if place + 1 >= len(tokens):
        return None
    token, after = tokens[place], tokens[place + 1]
    if place > start and tokens[place - 1].word in ("never", "always", "please"):
        return place
    if token.word == "avoid" or (token.word == "stop" and after.word.endswith("ing")):
        return place
    if after.word in lx.DEFINITE and token.word.isalpha() and token.word not in _SMALL:
        return place  # "mock the clock"
    if token.key not in lx.VERBS or _INFLECTED.search(token.word) or not token.word:
        return None
    is_object = after.word in lx.DEFINITE | lx.INDEFINITE | {*lx.PRONOUNS, *lx.POSSESSIVES}
    return place if is_object or _finite(tokens, place + 1, guess=False) is None else None


def _finite(tokens: Sequence[Token], start: int, *, guess: bool = True) -> int | None:
    """The first verb that agrees with a subject, unless "is" or "must" shows it to be a noun."""
    first = _next(tokens, start + 1)
    if start < len(tokens) and tokens[start].word in _PEOPLE and first < len(tokens):
        return None if tokens[first].word in lx.JOINS else first
    candidate = None
    for place in range(start, len(tokens)):
        word = tokens[place].word
        if word in _HELPERS and not (place and tokens[place - 1].word in {"to", *lx.RELATIVES}):
            return place
        if word in lx.RELATIVES and candidate is None:
            later = range(place + 2, len(tokens))
            if helper := next((i for i in later if tokens[i].word in _HELPERS), None):
                return helper
        if candidate is not None and _settles(tokens, candidate, place):
            break
        free = candidate is None or (place == candidate + 1 and _takes_over(tokens, place))
        if free and place > start and _agrees(tokens, place, known=True):
            candidate = place
    if candidate is None and guess:
        places = range(start + 1, len(tokens))
        return next((place for place in places if _agrees(tokens, place, known=False)), None)
    return candidate


def _takes_over(tokens: Sequence[Token], place: int) -> bool:
    """The second is the verb in "the builds run at night", and not in "it includes test data"."""
    after = tokens[place + 1] if place + 1 < len(tokens) else None
    ends = after is None or after.word in _SMALL or after.named or bool(after.dimension)
    return ends and not _INFLECTED.search(tokens[place].word)


def _settles(tokens: Sequence[Token], candidate: int, place: int) -> bool:
    """Whether no later "is" can be the verb. It can in "notes written on the form are kept"."""
    if tokens[place].word in lx.DEFINITE:
        return not is_past(tokens[candidate]) or place == candidate + 1
    return tokens[place].word in _BREAKS


def _agrees(tokens: Sequence[Token], place: int, *, known: bool) -> bool:
    token, before = tokens[place], tokens[place - 1]
    if not token.word or before.word in _BEFORE_NOUNS or token.word in _BEFORE_NOUNS | _ASIDES:
        return False
    if known and (
        token.key not in lx.VERBS or token.word.endswith(("ion", "er", "ers", "ment", "tly", "lly"))
    ):
        return token.word in ("prefer", "prefers", "offer", "offers", "covers", "delivers")
    if is_past(token) or (token.word.endswith("s") and not token.word.endswith("ss")):
        return known or place + 1 < len(tokens)
    plural = before.text.endswith("s") or before.word in {"people", "staff", *_ASIDES, *_PEOPLE}
    plural |= before.named and tokens[0].word.endswith("s")  # "tests in tests/unit run"
    return known and (plural or token.word.endswith("ing")) and not _names_a_thing(tokens, place)


def _names_a_thing(tokens: Sequence[Token], place: int) -> bool:
    """As "billing" does in "the new billing service runs"."""
    later = range(place + 1, min(place + 4, len(tokens)))
    return tokens[place].word.endswith("ing") and any(
        tokens[i].key in lx.VERBS and tokens[i].word.endswith("s") for i in later
    )


def _last_verb(tokens: Sequence[Token], place: int) -> int:
    """From "must" in "must not be stored", the place of "stored"."""
    while tokens[place].word in _HELPERS and (after := _next(tokens, place + 1)) < len(tokens):
        helper, token = tokens[place].word, tokens[after]
        if helper in lx.MODALS or helper in ("do", "does", "did"):
            goes_on = token.word not in _BEFORE_NOUNS and not token.named
        else:
            participle = is_past(token) or token.word in ("been", "being", "set", "put", "cut")
            participle |= token.word in ("due", "run", "read", "quit", "hit", "become")
            ongoing = helper in lx.COPULAS and token.word.endswith("ing")
            goes_on = helper not in "=:" and (participle or (ongoing and len(token.word) > 4))
        if not goes_on:
            break
        place = after
    return place
