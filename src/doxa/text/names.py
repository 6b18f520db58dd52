"""The things that a statement names, by which another statement may go on from it."""

import regex

from doxa.text.english import STOP_WORDS
from doxa.text.terms import terms

_WORD = regex.compile(r"\w+(?:[-.'’]\w+)*|[,;:()]")
_MARKED = regex.compile(r"[\p{Lu}\d_]|\w[-.]\w")  # a proper name, a number or an identifier


def names(text: str) -> list[frozenset[str]]:
    """The terms of each run of marked words, and of the last words, which usually hold a value.

    So "Ana Ruiz looks after the billing service" names "Ana Ruiz" and "billing service".
    """
    runs: list[tuple[bool, list[str]]] = []
    previous = None
    for word in _WORD.findall(text):
        idle = word in ",;:()" or word.casefold() in STOP_WORDS
        marked = None if idle else bool(_MARKED.search(word))
        if marked is not None:
            if marked is not previous:
                runs.append((marked, []))
            runs[-1][1].append(word)
        previous = marked
    kept = [words for marked, words in runs[:-1] if marked] + [words for _, words in runs[-1:]]
    return list(dict.fromkeys(frozenset(terms(" ".join(words))) for words in kept))
