"""Cut a long text into passages, each of which gets its own terms and vector.

Stored vectors follow these cuts, so a change here needs a new `RECIPE`.
"""

import re

RECIPE = 1
SIZE = 700  # bytes of UTF-8, which track a tokenizer's count across scripts better than characters

# Joins texts that are to be matched apart. It is white space that no one types.
HARD_BREAK = "\n\u2029\n"

# Places to cut, best first.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？\n]", r"[\s、，]")]


def passages(text: str) -> list[str]:
    """At least one piece. Only white space is lost between them."""
    return [piece for part in text.split(HARD_BREAK) for piece in _pieces(part)] or [text]


def _pieces(text: str) -> list[str]:
    pieces = []
    start = 0
    while start < len(text):
        window = text[start : start + SIZE].encode()[:SIZE].decode(errors="ignore")
        length = len(window) if start + len(window) == len(text) else _cut(window)
        if piece := window[:length].strip():
            pieces.append(piece)
        start += length
    return pieces


def searched(text: str, lead: str | None) -> list[str]:
    """The passages as they are indexed, after their speaker or heading, which "I moved" needs."""
    return [f"{lead}: {piece}" if lead else piece for piece in passages(text)]


def _cut(window: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(window, len(window) // 2)]:
            return ends[-1]
    return len(window)
