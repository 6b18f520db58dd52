"""The words that a query's last, half-typed word may stand for."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
import regex

from doxa.engine.rules.filters import Selection, wanted
from doxa.text.english import STOP_WORDS
from doxa.text.terms import UNSPACED, stem, term_id, terms
from doxa.view.view import View

SHORTEST = 2  # letters; one begins too many words to mean anything
MOST = 4  # completions, since each takes a search of its own
READ = 2000  # memories that are read for them, the likeliest first
_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+", regex.V1)


def completions(view: View, selection: Selection, query: str) -> tuple[str, list[str]]:
    """Return the query without its last word, and the memories' words that begin with that.

    There are none if the query ends in a space or a mark, or if the word is found as it is.
    """
    last = next((each for each in _WORD.finditer(query) if each.end() == len(query)), None)
    if last is None or len(last[0]) < SHORTEST:
        return query, []
    start, prefix, held = query[: last.start()], _folded(last[0]), wanted(view, selection)
    whole = view.index.holders([term_id(term) for term in terms(last[0])])
    if (start and prefix in STOP_WORDS) or any(held[rows].any() for rows in whole):
        return query, []
    shared = np.zeros(len(held), int)  # how many of the query's other terms each memory holds
    for rows in view.index.holders([term_id(term) for term in terms(start)]):
        shared[rows] += 1
    found = [row for row in view.rows_matching(_pattern(prefix)) if held[row]]
    words: dict[str, str] = {}
    for row in sorted(found, key=lambda row: (shared[row], row), reverse=True)[:READ]:
        for word in _words_of(view, row):
            if _folded(word).startswith(prefix) and word.casefold() not in STOP_WORDS:
                words.setdefault(stem(word), word)
        if len(words) >= MOST:
            break
    return start, list(words.values())[:MOST]


def _words_of(view: View, row: int) -> Iterator[str]:
    if content := view.content(row):
        for text in (content.text, content.heading, content.speaker, *content.attributes.values()):
            yield from _WORD.findall(text or "")


def _folded(word: str) -> str:
    """In lower case, and without accents."""
    letters = unicodedata.normalize("NFD", word.lower())
    return "".join(each for each in letters if not "\u0300" <= each < "\u0370")


def _pattern(prefix: str) -> str:
    """A GLOB for text that holds the prefix, in any case and with any accents."""
    return "*" + "".join(f"[{each}{_spellings().get(each, '')}]" for each in prefix[:40]) + "*"


@cache
def _spellings() -> dict[str, str]:
    """For each letter of the alphabets that have cases, its other forms."""
    forms: dict[str, str] = defaultdict(str)
    for letter in filter(str.isalpha, map(chr, range(0x2000))):
        forms[_folded(letter)] += letter
    return forms
