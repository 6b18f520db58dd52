"""Which passages hold which terms, in one segment or in many."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import is_
from typing import NamedTuple

import numpy as np

from doxa.view.table import Array, distinct, spans, within

MANY = 32  # terms: among more, those that are absent are first weeded out at once


class Postings(NamedTuple):
    """Term `terms[i]` owns the stretch of `passages` and `counts` that starts at `offsets[i]`.

    Within a stretch, the passages are in order.
    """

    terms: Array
    offsets: Array
    passages: Array
    counts: Array

    @classmethod
    def build(cls, terms: Array, passages: Array, counts: Array) -> "Postings":
        """From one entry for each term in each passage."""
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        starts = np.flatnonzero(np.append(len(terms) > 0, terms[1:] != terms[:-1]))
        columns = (
            terms[starts],
            np.append(starts, len(terms)),
            passages[order],
            counts[order].clip(0, 255),
        )
        return cls(*(column.astype(kind) for column, kind in zip(columns, _TYPES, strict=True)))

    @classmethod
    def load(cls, dumped: Mapping[str, memoryview]) -> "Postings":
        named = zip(cls._fields, _TYPES, strict=True)
        return cls(*(np.frombuffer(dumped[name], kind).copy() for name, kind in named))

    def dump(self) -> dict[str, bytes]:
        return {name: column.tobytes() for name, column in self._asdict().items()}

    def merged(self, later: "Postings") -> "Postings":
        return self.build(*map(np.concatenate, zip(self._entries(), later._entries(), strict=True)))

    def only(self, kept: Array) -> "Postings":
        """With the entries that this mask of `passages` keeps."""
        return self if kept.all() else self.build(*(column[kept] for column in self._entries()))

    def find(self, wanted: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each term that is here: its index in `wanted`, its passages and its counts."""
        # This runs for every segment, where a call of NumPy's costs as much as several searches.
        terms, offsets = self.terms.data, self.offsets.data
        asked: Iterable[tuple[int, int]] = enumerate(wanted.data)
        if len(wanted) > MANY and len(terms):
            here = np.flatnonzero(within(wanted, self.terms))
            asked = zip(here.tolist(), wanted[here].tolist(), strict=True)
        for which, term in asked:
            place = bisect_left(terms, term)
            if place < len(terms) and terms[place] == term:
                stretch = slice(offsets[place], offsets[place + 1])
                yield which, self.passages[stretch], self.counts[stretch]

    def _entries(self) -> tuple[Array, Array, Array]:
        return np.repeat(self.terms, np.diff(self.offsets)), self.passages, self.counts


class Joined:
    """Many segments as one, so that a search looks for a term once and finds it in one piece."""

    def __init__(self, segments: Sequence[Postings]) -> None:
        self.segments = segments
        terms = distinct(np.concatenate([each.terms for each in segments]))
        parts = [(each, terms.searchsorted(each.terms), np.diff(each.offsets)) for each in segments]
        offsets = np.zeros(len(terms) + 1, np.int64)
        for _, places, lengths in parts:
            offsets[places + 1] += lengths
        offsets = offsets.cumsum()
        passages, counts = (np.empty(offsets[-1], kind) for kind in _TYPES[2:])
        filled = offsets.copy()
        for segment, places, lengths in parts:
            targets = spans(filled[places], lengths)
            passages[targets], counts[targets] = segment.passages, segment.counts
            filled[places] += lengths
        self.postings = Postings(terms, offsets, passages, counts)

    def leads(self, segments: Sequence[Postings]) -> bool:
        """Whether these begin with its own, unchanged."""
        return len(segments) >= len(self.segments) and all(map(is_, self.segments, segments))


_TYPES = ("<u8", "<i4", "<i4", "u1")
