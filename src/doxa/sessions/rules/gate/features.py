"""What the gate's heads see of a text: its words, its grammar's outline, and where it stands."""

import re
from collections.abc import Iterator, Sequence

from doxa.sessions.rules.gate.candidates import Candidate, Source

Features = dict[str, float]
"""Each has a strength. The stronger it is, the fewer cases it takes to learn its weight."""

TELLING = 2.0  # of word classes and opening words, where other wording has 1
ADVICE = 4.0  # of standing in a message of advice, which can read just like a finding

# Words of one class share what is learned about them. The weights say what a class counts for.
_CLASSES = {
    "general": """always never ever every everywhere whenever anything any all each forward future
        rule policy convention generally usually""",
    "must": "must mustn't only allowed required forbidden avoid stop don't no",
    "like": """prefer prefers preference rather like likes love hate dislike enjoy fan favourite
        favorite favour adore""",
    "decide": """decided decision decide chose chosen picked opted settled agreed rejected ruled
        sticking stick staying standardise standardize deliberately purpose intentional""",
    "cause": "because since cause caused culprit due reason why so turns turned root",
    "fail": """fail fails failed failing broke breaks broken crash crashes crashed hangs hung leak
        leaks slow flaky stale corrupts drops loses""",
    "not": "not didn't doesn't won't can't isn't wasn't nothing without",
    "trap": """silently gotcha trap pitfall careful beware watch catch unless otherwise misleading
        ignores swallows""",
    "tried": """tried attempt attempted reverted backed dead difference effect worse useless
        pointless""",
    "now": "now today yet tonight currently moment later yesterday again still just",
    "hedge": """maybe might perhaps probably could guess think suspect wonder seems possibly likely
        considering""",
    "did": """added updated removed renamed fixed changed moved replaced ran wrote pushed committed
        deleted checked tested verified""",
    "do": """add fix make write check update remove change run implement create look find show
        explain try move rename""",
    "points": "this that it these those there them",
}
_CLASS = {word: f"<{name}>" for name, words in _CLASSES.items() for word in words.split()}
_TOKEN = re.compile(r"`[^`]{1,200}`|[\u3040-\ud7af]|\w(?:[\w'./-]{,80}\w)?|[^\w\s]")
_CODE = re.compile(r"`.|.*(?:[_/]|\w\.[a-zA-Z]|[a-z][A-Z])")
_ENDING = re.compile(r"(?<=\w\w)(?:ing|ed|ly|(?<![su])s)$")


def tokens(text: str) -> list[str]:
    """Words and marks as they are written. An identifier or a number becomes its class."""
    return [
        "<code>" if _CODE.match(token) else "<number>" if token[0].isdigit() else token
        for token in _TOKEN.findall(text.replace("’", "'"))
    ]


def of_piece(candidate: Candidate, source: Source, common: frozenset[str]) -> Features:
    """Each feature counts twice: for any speaker, and for an assistant or for anyone else."""
    text = candidate.sentence.text
    found = dict.fromkeys(_wording(text, common), 1.0) | dict.fromkeys(_classes(text), TELLING)
    found |= dict.fromkeys(_setting(candidate, common), 1.0)
    if candidate.in_advice and source == "assistant":
        found["in advice"] = ADVICE
    voice = "assistant" if source == "assistant" else "person"
    return found | {f"{voice}: {name}": value for name, value in found.items()} | {source: 1.0}


def of_prompt(prompt: str, common: frozenset[str]) -> Features:
    """`common` holds the words of chatter, so any other word may name a subject."""
    words = [token.lower() for token in tokens(prompt) if token[0].isalnum() or token == "<code>"]
    unusual = sum(word not in common for word in words)
    counted = (f"unusual {n}" for n in range(min(unusual, 4) + 1))
    return dict.fromkeys([*_wording(prompt, common), *counted], 1.0)


def _setting(candidate: Candidate, common: frozenset[str]) -> Iterator[str]:
    piece, before = candidate.sentence, candidate.before
    yield f"place {min(piece.place, 3)} {piece.listed}"
    yield f"asks {candidate.beside_question}"
    if before is None or before.unfit:
        yield f"after {before and before.unfit}"
        return
    earlier = _outline(tokens(before.text), common)
    yield from (f"after {' '.join(part)}" for part in (earlier[:1], earlier[:2], earlier[-1:]))
    if piece.place:
        yield from (f"after {name}" for name in _classes(before.text) if " " not in name)


def _wording(text: str, common: frozenset[str]) -> Iterator[str]:
    written = tokens(text)
    words, outline = [token.lower() for token in written], _outline(written, common)
    yield from words
    for size in (1, 2, 3):
        yield from (f"outline {run}" for run in _runs(["<start>", *outline, "<end>"], size))
    yield from (f"longer than {size}" for size in (3, 6, 10, 15, 20, 27, 35) if len(words) > size)


def _classes(text: str) -> Iterator[str]:
    """Each class by itself, neighbours such as "we <decide>", and the start."""
    words = [token.lower() for token in tokens(text)]
    classes = [word if word in ("i", "we", "you", ",") else _CLASS.get(word, "_") for word in words]
    yield from (name for name in classes if name[0] == "<")
    yield from (f"classes {run}" for run in _runs(["<start>", *classes], 2))
    yield from (f"starts {' '.join(words[:size])}" for size in (1, 2))


def _outline(written: Sequence[str], common: frozenset[str]) -> list[str]:
    """The common words, with only the shape of the others: "the <word> <ed> because"."""

    def shape(place: int, token: str) -> str:
        if token.lower() in common or not token[0].isalpha():
            return token.lower()
        if place and token[0].isupper():
            return "<name>"
        ending = _ENDING.search(token)
        return f"<{ending[0] if ending else 'word'}>"

    return [shape(place, token) for place, token in enumerate(written)]


def _runs(words: Sequence[str], size: int) -> Iterator[str]:
    return (" ".join(words[start : start + size]) for start in range(len(words) - size + 1))
