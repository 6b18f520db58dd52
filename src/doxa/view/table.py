"""Named NumPy columns that grow together."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


def column(dtype: DTypeLike) -> Array:
    """Declare a column of a `Table`. On the class it is a type, and on each table an array."""
    return cast(Array, np.dtype(dtype))


class Table:
    """A subclass declares its columns as attributes. `more` are known only at run time."""

    def __init__(self, more: Mapping[str, DTypeLike] | None = None) -> None:
        self._types = self.declared() | {
            name: np.dtype(kind) for name, kind in (more or {}).items()
        }
        self._columns = {name: np.zeros(0, kind) for name, kind in self._types.items()}
        self._length = self._capacity = 0
        vars(self).update(self._columns)

    @classmethod
    @cache
    def declared(cls) -> dict[str, np.dtype[Any]]:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
        return {name: kind for name, kind in members if isinstance(kind, np.dtype)}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> Array:
        """For code that treats several columns alike."""
        found: Array = vars(self)[name]
        return found

    def grow(self, length: int) -> None:
        """Be at least this long. New rows are zero."""
        if length > self._capacity:
            self._capacity = length * 3 // 2 + 64  # spare rows cost no memory until written
            for name, kind in self._types.items():
                roomier = np.zeros(self._capacity, kind)
                roomier[: self._length] = self[name]
                self._columns[name] = roomier
        if length > self._length:
            self._length = length
            vars(self).update({name: whole[:length] for name, whole in self._columns.items()})

    def append(self, count: int, **columns: Any) -> slice:
        rows = slice(self._length, self._length + count)
        self.grow(rows.stop)
        for name, values in columns.items():
            self[name][rows] = values
        return rows

    def dump(self, rows: slice) -> dict[str, bytes]:
        return {name: self[name][rows].tobytes() for name in self._types}

    def load(self, rows: slice, dumped: Mapping[str, memoryview]) -> None:
        self.grow(rows.stop)
        for name, kind in self._types.items():
            target = self[name][rows]
            target[:] = np.frombuffer(dumped[name], kind.base).reshape(target.shape)


def spans(starts: Array, lengths: Array) -> Array:
    """Every index in each span, one span after another."""
    lengths = lengths.astype(np.int64)
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum()))


def distinct(values: Array) -> Array:
    """In order. For a few thousand, this takes a quarter of the time of NumPy's `unique`."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def within(values: Array, ordered: Array) -> Array:
    """A mask of the values that are in `ordered`, which must ascend."""
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)


def best(scores: Array, count: int) -> Array:
    """The indexes of the highest scores, highest first. Of equals, the later comes first."""
    kept = np.arange(len(scores))
    if len(scores) > count:
        kept = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return kept[np.argsort(scores[kept], kind="stable")[::-1][:count]]
