"""Whether a file's statement was read before, here or elsewhere. Reading it again is no news."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from doxa.beliefs.draft import Draft
from doxa.beliefs.rules.candidate import StatedAt
from doxa.core.enums import RECALLED, UNLISTED, VERBATIM, Relation, Space, Status
from doxa.core.events import Content
from doxa.engine.rules.link_changes import same_scope
from doxa.text import subjects
from doxa.text.terms import terms
from doxa.view.graph import Edge
from doxa.view.index_entry import label, wording
from doxa.view.view import View

DISTINCTIVE = 5  # terms in a text that two files are unlikely to say of different things
COPY_LEAST, COPY_SHARE = 3, 0.8  # of a file's statements that another has, if it is a copy of that
MOST_TWINS = 50  # of the latest memories with one text that are looked at


class Reading(Enum):
    NEW = auto()
    REPEAT = auto()
    """A current memory says it, of the same subject."""
    STALE = auto()
    """It has been corrected, refuted or withdrawn since."""


class Reread(NamedTuple):
    reading: Reading
    row: int | None = None
    """The wording that it was read as before."""
    at: datetime | None = None
    """When it was first said, if that is the date that it keeps."""
    namesakes: Collection[int] = ()
    """Memories with its text that are about something else."""


@dataclass(frozen=True)
class Rereader:
    view: View
    project: str | None
    space: Space
    gone: Collection[int]
    """Wordings whose files have stopped saying them where they did."""
    copied: Collection[str] = ()
    """The documents of which this file is a copy."""

    def reread(self, draft: Draft) -> Reread:
        view, new, twins = self.view, draft.content, self._twins(draft.content)
        same = [row for row, old in twins.items() if self._is_same(row, old, new)]
        echoes = [row for row, old in twins.items() if row not in same and self._echoes(old, new)]
        apart = {view.beliefs.original(row) for row in twins.keys() - same}
        apart -= set(map(view.beliefs.original, same))
        same, echoes = ([r for r in rows if not self._is_news(draft, r)] for rows in (same, echoes))
        for row in reversed(same):
            if view.beliefs.status(row) in RECALLED:
                return Reread(Reading.REPEAT, row, self._said_at(row))
        standing = any(view.beliefs.status(row) in RECALLED for row in echoes)
        for row in reversed(same if standing else [*echoes, *same]):
            if has_fallen(view, row, new.document):
                return Reread(Reading.STALE, row)
        # One that its own file replaced, and now says again, is news.
        kept = [row for row in (*same, *echoes) if view.beliefs.status(row) != Status.SUPERSEDED]
        return Reread(Reading.NEW, None, max(map(self._said_at, kept), default=None), apart)

    def originals_of(self, contents: Sequence[Content]) -> set[str]:
        """The documents that hold nearly all of these statements, or hold little else."""
        held = Counter(
            document
            for new in contents
            for document in {old.document for old in self._twins(new).values()}
            if document
        )
        sizes = map(len, self.view.index.holders([label("document", each) for each in held]))
        return {
            document
            for (document, count), size in zip(held.items(), sizes, strict=True)
            if count >= max(COPY_LEAST, COPY_SHARE * min(len(contents), size))
        }

    def _twins(self, new: Content) -> dict[int, Content]:
        """The memories in scope that have its text and the same cells beside it."""
        view, cells = self.view, subjects.row_cells(new)
        labels = [label("subject", *each) for each in cells.items()]
        rows, *with_cell = view.index.holders([label("wording", wording(new.text)), *labels])
        shared = set(rows.tolist()).intersection(
            *(each.tolist() for each in with_cell if len(rows))
        )
        found = {}
        for row in sorted(shared)[-MOST_TWINS:]:
            if view.sees(row) and same_scope(view, view.number(self.project), self.space, row):
                added, old = view.stored(row)
                is_statement = added.kind not in VERBATIM | UNLISTED and not added.captured
                if old and is_statement and subjects.row_cells(old) == cells and old.key == new.key:
                    found[row] = old
        return found

    def _is_same(self, row: int, old: Content, new: Content) -> bool:
        """ "Birthday is 3 May" is one statement in Marta's note, and another in Tobias's."""
        if self._has_moved(row):
            return True
        if subjects.on_other_pages(old, new):
            return False
        headings = {_heading(old), _heading(new)}
        if (len(headings) == 1 or None in headings) and bool(old.page) == bool(new.page):
            return True
        return self._echoes(old, new)

    def _echoes(self, old: Content, new: Content) -> bool:
        """It was most likely copied from there."""
        distinctive = len(terms(new.text)) >= DISTINCTIVE
        return old.document != new.document and (distinctive or old.document in self.copied)

    def _has_moved(self, row: int) -> bool:
        return row in self.gone or bool(self.view.beliefs.graph.out(row, Relation.RETIRED))

    def _is_news(self, draft: Draft, row: int) -> bool:
        """Its file gives it a later date than it had, and not only because all of it has one."""
        old = self.view.content(row) or Content("")
        if draft.at is None or self._has_moved(row):
            return False
        if old.document in self.copied and old.document != draft.content.document:
            return False
        return draft.at > max([self._said_at(row), *_times_felled(self.view, row)])

    def _said_at(self, row: int) -> datetime:
        return StatedAt.of(self.view, self.view.beliefs.original(row)).at


def has_fallen(view: View, row: int, document: str | None) -> bool:
    """Whether it is no longer current, for any cause but an edit of its own file."""
    beliefs = view.beliefs
    row, status = beliefs.original(row), beliefs.status(row)
    if status is Status.SUPERSEDED:
        return _by_others(view, [e.source for e in _supersessions(view, row)], document)
    if status is Status.EXPIRED:
        return not all(beliefs.graph.out(each, Relation.RETIRED) for each in beliefs.wordings(row))
    return status in (Status.REFUTED, Status.UNSUPPORTED)


def is_stale(view: View, row: int, document: str | None) -> bool:
    """Whether something outside its file has corrected it, in whole or in part."""
    beliefs = view.beliefs
    if beliefs.status(row) in RECALLED:
        return _by_others(
            view, [e.source for e in beliefs.outdated(beliefs.original(row))], document
        )
    return beliefs.status(row) is not Status.EXPIRED and has_fallen(view, row, document)


def is_restyled(old: str, new: str) -> bool:
    """Whether two texts differ only in their emphasis, case, spacing or last stop."""
    return len({re.sub(r"[*_`\s]+|[.!;]\W*$", "", each).casefold() for each in (old, new)}) == 1


def _heading(content: Content) -> str | None:
    return content.heading or content.attributes.get("section")


def _by_others(view: View, rows: Sequence[int], document: str | None) -> bool:
    return any((view.content(row) or Content("")).document != document for row in rows)


def _supersessions(view: View, row: int) -> list[Edge]:
    return view.beliefs.graph.into(row, Relation.SUPERSEDES)


def _times_felled(view: View, row: int) -> list[datetime]:
    row = view.beliefs.original(row)
    refuted = view.beliefs.graph.out(row, Relation.REFUTED)
    return [
        *(view.added(edge.source).at for edge in _supersessions(view, row)),
        *(view.event(edge.since).structure.stamp.time for edge in refuted),
    ]
