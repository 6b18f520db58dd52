"""The search index in memory, and the parts in which it is saved.

A memory keeps one row for life, and its passages follow one another in a second table. Both
are saved in segments of consecutive rows, three parts to a segment, so a change rewrites little
and another process loads only the parts that it has not seen.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np
from msgspec import Struct

from doxa.core.enums import UNLISTED
from doxa.view import vectors
from doxa.view.columns import ContentColumns, EntryColumns, MemoryColumns
from doxa.view.index_entry import IndexEntry, among
from doxa.view.postings import Joined, Postings
from doxa.view.sittings import Sittings
from doxa.view.table import Array, distinct, spans

SEGMENT_SIZE = 4096  # passages; it bounds what a forget rewrites
CACHE_SIZE = 32
# Joining the segments costs about as much as this many lookups in all of them, so a process that
# makes only a few never does it. It is worth doing for this many more segments.
LOOKUPS, SEGMENTS = 50, 4
_NOWHERE = np.empty(0, np.int32), np.empty(0, np.uint8)

Name: TypeAlias = Literal["memories", "passages", "postings"]
Value = TypeVar("Value")


class IndexPart(Struct, frozen=True):
    name: Name
    rows: tuple[int, int]
    passages: tuple[int, int]
    columns: dict[str, memoryview]
    end: Literal["end"] = "end"
    """So that a part whose last page is lost fails to decode."""


@dataclass
class _Segment:
    rows: slice
    passages: slice
    postings: Postings
    unsaved: set[Name]

    @property
    def size(self) -> int:
        return int(max(self.rows.stop - self.rows.start, self.passages.stop - self.passages.start))


class Index:
    def __init__(self, width: int, sitting_gap: float) -> None:
        self.memories = MemoryColumns()
        self.passages = vectors.PassageColumns(width)
        self.width = width
        self._sitting_gap = sitting_gap
        self._sittings = Sittings(sitting_gap)
        self._segments: list[_Segment] = []
        self._cache: dict[Hashable, Any] = {}
        self._joined: Joined | None = None
        self._slow_lookups = 0

    @property
    def sittings(self) -> Sittings:
        self._sittings.extend(self.memories)
        return self._sittings

    def cached(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A value that holds until the index changes."""
        if key not in self._cache:
            if len(self._cache) >= CACHE_SIZE:
                del self._cache[next(iter(self._cache))]
            self._cache[key] = compute()
        value: Value = self._cache[key]
        return value

    def find(self, terms: Sequence[int]) -> list[tuple[Array, Array]]:
        """For each term: the passages that hold it, and how often each does."""
        wanted, found = np.array(terms, np.uint64), dict[int, tuple[list[Array], list[Array]]]()
        for postings in self._to_search():
            for which, passages, counts in postings.find(wanted):
                lists = found.get(which) or found.setdefault(which, ([], []))
                lists[0].append(passages)
                lists[1].append(counts)
        joined = {which: (np.concatenate(p), np.concatenate(c)) for which, (p, c) in found.items()}
        return [joined.get(which, _NOWHERE) for which in range(len(terms))]

    def holders(self, terms: Sequence[int]) -> list[Array]:
        """For each term or label: the rows of the memories that hold it."""
        return [self.passages.owner.take(passages) for passages, _ in self.find(terms)]

    def passages_of(self, rows: Array) -> Array:
        return spans(self.memories.first_passage[rows], self.memories.passages[rows])

    def spread(self, memories: Array) -> Array:
        """A mask of memories, as a mask of their passages."""
        if np.count_nonzero(memories) * vectors.SPARSE > len(memories):
            return np.asarray(memories.take(self.passages.owner))
        mask = np.zeros(len(self.passages), bool)
        mask[self.passages_of(np.flatnonzero(memories))] = True
        return mask

    def unembedded(self) -> Array:
        """The rows of the memories that have text and no vectors."""

        def compute() -> Array:
            rows = distinct(self.passages.owner[self.passages.scale == 0])
            searched = ~among(self.memories.kind[rows], UNLISTED)
            return np.extract(searched & (self.memories.passages[rows] > 0), rows)

        return self.cached("unembedded", compute)

    def add(self, entries: Sequence[IndexEntry]) -> None:
        start = size = 0
        for stop, entry in enumerate(entries, 1):
            size += max(len(entry.passages), 1)
            if size >= SEGMENT_SIZE or stop == len(entries):
                self._segments.append(self._new_segment(entries[start:stop]))
                self._merge_newest()
                start, size = stop, 0
        self._cache.clear()

    def update(self, row: int, **columns: int) -> None:
        for name, value in columns.items():
            self.memories[name][row] = value
        self._touch(row, "memories")
        if row < len(self._sittings.links) and columns.keys() & {"conversation", "project"}:
            self._sittings = Sittings(self._sitting_gap)

    def update_many(self, rows: Sequence[int], **columns: Sequence[int]) -> None:
        """For the columns of states, on which no sitting depends."""
        places = np.array(rows, int)
        for name, values in columns.items():
            self.memories[name][places] = values
        for row in rows:
            self._touch(row, "memories")

    def set_vectors(self, row: int, packed: bytes) -> None:
        passages = self._passage_slice(row)
        if len(packed) == (passages.stop - passages.start) * self.width:
            vectors.store(self.passages, passages, self._unpack(packed))
            self._touch(row, "passages")

    def erase(self, row: int) -> None:
        """Remove all that came from a memory's content. `unsaved` takes out its postings."""
        passages = self._passage_slice(row)
        self.passages.length[passages] = 0
        vectors.store(self.passages, passages, np.zeros_like(self.passages.vector[passages]))
        self._touch(row, "passages", "postings")
        self._joined = None  # it holds the terms too
        self.update(row, passages=0, **dict.fromkeys(ContentColumns.declared(), 0))

    def unsaved(self) -> Iterator[IndexPart]:
        """The parts that changed. Each replaces all of its name that start within its rows."""
        for segment in self._segments:
            rows, passages = segment.rows, segment.passages
            for name in sorted(segment.unsaved):
                if name == "postings":
                    owners = self.passages.owner[segment.postings.passages]
                    segment.postings = segment.postings.only(self.memories.passages[owners] > 0)
                    dumped = segment.postings.dump()
                elif name == "memories":
                    dumped = self.memories.dump(rows)
                else:
                    dumped = self.passages.dump(passages)
                columns = {column: memoryview(data) for column, data in dumped.items()}
                yield IndexPart(
                    name, (rows.start, rows.stop), (passages.start, passages.stop), columns
                )
            segment.unsaved.clear()

    def load(self, part: IndexPart) -> None:
        rows, passages = slice(*part.rows), slice(*part.passages)
        if part.name == "passages":
            self.passages.load(passages, part.columns)
        elif part.name == "postings":
            others = [s for s in self._segments if not rows.start <= s.rows.start < rows.stop]
            loaded = _Segment(rows, passages, Postings.load(part.columns), set())
            self._segments = sorted([*others, loaded], key=lambda segment: segment.rows.start)
        else:
            linked = slice(rows.start, min(rows.stop, len(self._sittings.links)))
            held = {
                name: self.memories[name][linked].copy() for name in ("conversation", "project")
            }
            self.memories.load(rows, part.columns)
            if any((self.memories[name][linked] != old).any() for name, old in held.items()):
                self._sittings = Sittings(self._sitting_gap)
        self._cache.clear()

    def _to_search(self) -> list[Postings]:
        """The joined segments, if there are any, and then the rest."""
        segments = [segment.postings for segment in self._segments]
        if self._joined and not self._joined.leads(segments):
            self._joined = None
        listed = len(self._joined.segments) if self._joined else 0
        settled = len(segments)
        while settled > listed and self._segments[settled - 1].size <= SEGMENT_SIZE // 2:
            settled -= 1  # it will soon be merged
        self._slow_lookups += settled - listed >= SEGMENTS
        if self._slow_lookups > LOOKUPS:
            self._joined, listed, self._slow_lookups = Joined(segments[:settled]), settled, 0
        return [self._joined.postings, *segments[listed:]] if self._joined else segments

    def _new_segment(self, entries: Sequence[IndexEntry]) -> _Segment:
        counts = np.array([len(entry.passages) for entry in entries])
        firsts = len(self.passages) + np.cumsum(counts) - counts
        rows = self.memories.append(len(entries), first_passage=firsts, passages=counts)
        for name in EntryColumns.declared():
            blank = self.memories[name][rows.start].tolist()
            self.memories[name][rows] = [entry.columns.get(name, blank) for entry in entries]
        passages = self.passages.append(
            int(counts.sum()),
            owner=np.repeat(np.arange(rows.start, rows.stop), counts),
            length=[passage.total() for entry in entries for passage in entry.passages],
        )
        terms, holders, times = list[int](), list[int](), list[int]()
        for entry, first in zip(entries, firsts.tolist(), strict=True):
            labels = dict.fromkeys(entry.labels, 1)
            for number, held in ((first, labels), *enumerate(entry.passages, first)):
                terms += held
                holders += [number] * len(held)
                times += held.values()
        packed = (self._whole(entry.vectors, len(entry.passages)) for entry in entries)
        vectors.store(self.passages, passages, self._unpack(b"".join(packed)))
        postings = Postings.build(*(np.array(each, np.uint64) for each in (terms, holders, times)))
        return _Segment(rows, passages, postings, set(get_args(Name)))

    def _merge_newest(self) -> None:
        """Join neighbours of like size, so that a row is rewritten only a dozen times."""
        while len(self._segments) > 1:
            older, newer = self._segments[-2:]
            if older.size >= 2 * newer.size or older.size + newer.size > SEGMENT_SIZE:
                break
            rows = slice(older.rows.start, newer.rows.stop)
            passages = slice(older.passages.start, newer.passages.stop)
            postings = older.postings.merged(newer.postings)
            self._segments[-2:] = [_Segment(rows, passages, postings, set(get_args(Name)))]

    def _touch(self, row: int, *names: Name) -> _Segment:
        place = bisect_right(self._segments, row, key=lambda segment: segment.rows.start)
        self._segments[place - 1].unsaved.update(names)
        self._cache.clear()
        return self._segments[place - 1]

    def _passage_slice(self, row: int) -> slice:
        first = int(self.memories.first_passage[row])
        return slice(first, first + int(self.memories.passages[row]))

    def _whole(self, packed: bytes | None, count: int) -> bytes:
        """Zeros stand for vectors that are missing, or not those of these passages."""
        return packed if packed and len(packed) == count * self.width else bytes(count * self.width)

    def _unpack(self, packed: bytes) -> Array:
        return np.frombuffer(packed, np.int8).reshape(-1, self.width)
