"""Make any value into JSON of a bounded size, in bounded time."""

import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any, TypeVar
from uuid import UUID

from doxa.core import checks

Item = TypeVar("Item")

CUT = "…"
KEPT = 2000  # characters of one field
TAKEN = 10_000  # characters held until they are masked: half of a secret would not be recognised
DEPTH = 8
ITEM = 8  # characters that a number, a list or the like counts for


def cut(value: object, size: int) -> Any:
    """A copy that shares nothing that could change. Where something is left out, it has `CUT`."""
    return _Cutter(size).copy(value, ())


class _Cutter:
    def __init__(self, size: int) -> None:
        self._left = size

    def copy(self, value: object, within: tuple[int, ...]) -> Any:
        if not isinstance(value, Mapping | list | tuple | set | frozenset):
            return self._short(_plain(value))
        self._left -= ITEM
        if id(value) in within or len(within) == DEPTH:
            return CUT
        within = (*within, id(value))
        if isinstance(value, Mapping):
            table = {}
            for key, each in self._affordable(value.items(), (CUT, None)):
                name = CUT if key is CUT else self._short(checks.spelling(_plain(key)))
                table[name] = self.copy(each, within)
            return table
        return [self.copy(each, within) for each in self._affordable(value, CUT)]

    def _affordable(self, items: Iterable[Item], rest: Item) -> Iterator[Item]:
        for item in items:
            if self._left <= 0:
                yield rest
                return
            yield item

    def _short(self, value: Any) -> Any:
        if not isinstance(value, str):
            self._left -= ITEM
            return value
        text = value if len(value) <= self._left else value[: max(self._left - 1, 0)] + CUT
        self._left -= len(text) or 1
        return text


def _plain(value: object) -> object:
    """An unknown object is only named: its own text could be slow, huge or private."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str | bool | None):
        return value
    if isinstance(value, Integral):
        whole = int(value)
        if -(2**63) <= whole < 2**64:
            return whole
        return str(whole) if whole.bit_length() <= KEPT else "<int>"
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID | PurePath | Decimal):
        return str(value)
    return f"<{type(value).__name__}>"
