"""Keep hits short."""

from collections.abc import Collection, Sequence

import regex

from doxa.text.passages import passages
from doxa.text.terms import terms

SHORTEST = 100  # characters; below this, a hit is dropped rather than cut further
GAP = "…"
_PIECE = regex.compile(r"\S{1,24}\s*")


def allowance(lengths: Sequence[int], longest: int, budget: int | None) -> tuple[int, int]:
    """How many hits fit the budget, and the characters that each may have.

    The longest are shortened first, and the last are dropped only when that is not enough.
    """

    def total(count: int, size: int) -> int:
        return sum(min(length, size) for length in lengths[:count])

    count, size = len(lengths), longest
    while budget is not None and total(count, size) > budget:
        if size > SHORTEST:
            size = max(size * 9 // 10, SHORTEST)
        else:
            count -= max((total(count, size) - budget) // size, 1)
    return count, size


def excerpt(text: str, passage: int, wanted: Collection[str], size: int) -> str:
    """The whole text if it fits, or else the part of one passage that holds the most terms."""
    if len(text) <= size:
        return text
    pieces = passages(text)
    whole, room = pieces[passage], size - 2 * len(GAP)
    start = _densest(whole, wanted, room) if len(whole) > room else 0
    opening = GAP if passage or start else ""
    closing = GAP if passage < len(pieces) - 1 or start + room < len(whole) else ""
    return opening + whole[start : start + room].strip() + closing


def _densest(text: str, wanted: Collection[str], size: int) -> int:
    """Where to start so as to show the most of the wanted terms, with a little lead-in."""
    marks = [
        (piece.start(), term)
        for piece in _PIECE.finditer(text)
        for term in terms(piece[0])
        if term in wanted
    ]
    starts = [min(max(place - size // 4, 0), len(text) - size) for place, _ in marks]
    return max(
        starts,
        key=lambda start: len({term for place, term in marks if start <= place < start + size}),
        default=0,
    )
