"""Work on a text piece by piece, between its spaces. Most pieces have been seen before."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeVar

LONGEST = 200  # a longer run is data, such as base64, and is not remembered

Value = TypeVar("Value")


def piecewise(read: Callable[[str], Value]) -> Callable[[str], Iterator[Value]]:
    remembered = lru_cache(maxsize=50_000)(read)

    def each(text: str) -> Iterator[Value]:
        pieces = text.split()
        short = len(text) <= LONGEST or max(map(len, pieces), default=0) <= LONGEST
        return map(remembered if short else read, pieces)

    return each
