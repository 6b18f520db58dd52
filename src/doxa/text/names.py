"""The things that a statement names, by which another statement may go on from it."""

from collections.abc import Iterator
from itertools import chain

import regex

from doxa.text.english import STOP_WORDS
from doxa.text.terms import terms
from doxa.text.word_cache import piecewise

_WORD = regex.compile(r"\w+(?:[-.'’]\w+)*|[,;:()]")
_MARKED = regex.compile(r"[\p{Lu}\d_]|\w[-.]\w")  # a proper name, a number or an identifier


def names(text: str) -> Iterator[frozenset[str]]:
    """The terms of each run of marked words, and of the last words, which usually hold a value.

    So "Ana Ruiz looks after the billing service" names "Ana Ruiz" and "billing service".
    """
    runs: list[tuple[bool, list[str]]] = []
    previous = None
    for word, marked in chain.from_iterable(_words(text)):
        if marked is not None:
            if marked is not previous:
                runs.append((marked, []))
            runs[-1][1].append(word)
        previous = marked
    kept = [words for marked, words in runs[:-1] if marked] + [words for _, words in runs[-1:]]
    seen = set()
    for words in kept:
        if (name := frozenset(terms(" ".join(words)))) not in seen:
            seen.add(name)
            yield name


@piecewise
def _words(piece: str) -> tuple[tuple[str, bool | None], ...]:
    """Each word, and whether it is marked. None is for one that ends a run."""
    return tuple(
        (
            word,
            None
            if word in ",;:()" or word.casefold() in STOP_WORDS
            else bool(_MARKED.search(word)),
        )
        for word in _WORD.findall(piece)
    )
