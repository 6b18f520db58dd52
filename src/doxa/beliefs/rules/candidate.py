"""A memory as the judge sees it, and when it was said."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from doxa.beliefs.rules.judge.shortlist import Passage
from doxa.core.enums import Kind, Role, Space
from doxa.core.events import Content
from doxa.text.claims import Claim, claims_by_passage
from doxa.text.subjects import lead, subject_attributes
from doxa.view import vectors
from doxa.view.index_entry import code, wording
from doxa.view.order import UNWRITTEN, Rank
from doxa.view.table import Array
from doxa.view.view import View

KEYED_WORDINGS = 20


@dataclass(frozen=True)
class StatedAt:
    """When a memory was last said to be true."""

    at: datetime
    dated: bool
    """Whether `at` was given, and is not just the time of writing."""
    written: Rank = (UNWRITTEN, "")
    """When its latest wording was written, in the order that all machines share."""

    @classmethod
    def of(cls, view: View, row: int) -> "StatedAt":
        """An agent's repeat cannot move the operator's word to another place in the order."""
        wordings, columns = np.array(view.beliefs.wordings(row))[::-1], view.index.memories
        ruled = (columns.role[wordings] == code(Role.OPERATOR)) & ~columns.captured[wordings]
        wordings = wordings[ruled] if ruled.any() else wordings
        added = view.added(wordings[columns.at[wordings].argmax()])
        # What an import brought keeps its own time: arriving later is not being newer.
        dated = added.at != added.stamp.time or added.stamp.batch is not None
        return cls(added.at, dated, (int(columns.clock[wordings].max()), added.id))

    def is_ahead_of(self, now: datetime) -> bool:
        """It is not so yet. A time of writing that lies ahead shows only that a clock went back."""
        return self.dated and self.at > now + timedelta(days=1)

    def predates(self, earlier_written: "StatedAt") -> bool:
        """Clocks may disagree, so times of writing never reverse the order of the ledger."""
        other = earlier_written
        whole_day = self.at.time() == time.min and self.at.date() == other.at.date()
        return (self.dated or other.dated) and self.at < other.at and not whole_day


class _Timed(Protocol):
    @property
    def said(self) -> StatedAt: ...


Timed = TypeVar("Timed", bound=_Timed)


def in_order(one: Timed, other: Timed) -> tuple[Timed, Timed]:
    """The earlier and the later: by their dates if they were given, and else as written."""
    first, second = sorted((one, other), key=lambda each: each.said.written)
    return (second, first) if second.said.predates(first.said) else (first, second)


@dataclass(frozen=True)
class Candidate:
    """A memory before the judge. One that is not stored yet has the row that it will get."""

    row: int
    content: Content
    kind: Kind
    space: Space
    project: int
    said: StatedAt
    vectors: Array | None
    """A row for each passage."""
    keys: frozenset[str]
    """Those of all its wordings."""
    about: Mapping[str, str]
    """The attributes of all its wordings that say what it is about."""

    @classmethod
    def stored(cls, view: View, row: int) -> "Candidate":
        (added, content), index = view.stored(row), view.index
        units = vectors.unit(index.passages, index.passages_of(np.array([row])))
        project, content = int(index.memories.project[row]), content or Content("")
        said = _latest_wordings(view, row, content)
        return cls(
            row,
            content,
            added.kind,
            added.space,
            project,
            StatedAt.of(view, row),
            units if units.any() else None,
            frozenset(each.key for each in said if each.key),
            dict(ChainMap(*map(subject_attributes, said))),
        )

    @cached_property
    def subject(self) -> str | None:
        """What the model is shown before its claims."""
        return lead(self.content, self.content.heading)

    @cached_property
    def passages(self) -> list[Passage]:
        cut = claims_by_passage(self.content.text)
        units = [None] * len(cut) if self.vectors is None else list(self.vectors)
        return [Passage(claims, unit) for claims, unit in zip(cut, units, strict=True)]

    @cached_property
    def claims(self) -> list[Claim]:
        return [claim for passage in self.passages for claim in passage.claims]

    @cached_property
    def wordings(self) -> set[str]:
        """Of its claims."""
        return {wording(claim.text) for claim in self.claims}


def cosine(one: Candidate, other: Candidate) -> float | None:
    """Of their first passages."""
    if one.vectors is None or other.vectors is None:
        return None
    return float(one.vectors[0] @ other.vectors[0])


def keys_of(view: View, row: int) -> frozenset[str]:
    return frozenset(e.key for e in _latest_wordings(view, row, view.content(row)) if e.key)


def _latest_wordings(view: View, row: int, own: Content | None) -> list[Content]:
    """Its own content, and that of its latest reinforcements."""
    others = view.beliefs.wordings(row)[1:][-KEYED_WORDINGS:]
    return list(filter(None, [own, *map(view.content, others)]))
