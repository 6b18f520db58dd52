"""Store the statements of imported files: each once, and none against its own file."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import compress
from operator import not_
from typing import NamedTuple

from msgspec import structs

from doxa.beliefs import amend
from doxa.beliefs.draft import Draft, Edition
from doxa.beliefs.learner import BATCH, Learner
from doxa.beliefs.rules import file_edits, rivals
from doxa.beliefs.rules.documents import said_here
from doxa.core.enums import RECALLED, Outcome, Relation, Status
from doxa.core.events import Content
from doxa.core.progress import Report
from doxa.core.records.memory import Degraded
from doxa.engine.context import Context
from doxa.engine.rules.link_changes import same_scope
from doxa.forget.rules.erasure import graves
from doxa.imports.pending import ImportedFile, PendingStatement, Scope
from doxa.imports.report import ImportCounts
from doxa.imports.rules import rereading
from doxa.imports.rules.rereading import Reading, Reread, Rereader
from doxa.imports.rules.table_keys import false_keys
from doxa.text.claims import claims
from doxa.view.index_entry import label
from doxa.view.view import View

CHUNK = 20_000  # statements of one file that are held at a time
LARGE = 200  # new statements, from which only those with a close rival meet the judge
CLOSE = 0.45  # the cosine of a close rival


class _Ready(NamedTuple):
    draft: Draft
    stated: datetime | None
    """The date that its file states for it."""
    namesakes: Collection[int]


@dataclass
class StatementWriter:
    """For one project and space, throughout an import."""

    context: Context
    scope: Scope
    tally: ImportCounts
    revive: bool
    report: Report
    gone: set[int] = field(default_factory=set)
    """Wordings that their files no longer have in their place."""
    found: set[int] = field(default_factory=set)
    """Those of them that a file still says, and that have no other wording to stand for them."""
    moved: set[int] = field(default_factory=set)
    """Those of them that live on, in another place or in an edited form."""
    fates: dict[int, Relation] = field(default_factory=dict)
    """Memories that their files say no longer stand."""

    def store(self, file: ImportedFile, pieces: Sequence[PendingStatement], *, whole: bool) -> None:
        """`whole`: this is all that an edited file now says, and all of it could be read."""
        new, removed = self.context.read(lambda view: self._sift(view, file, pieces))
        self.gone |= removed.keys()
        readings = self.context.read(lambda view: self._reread(view, file, new, removed))
        if not whole:
            self.found |= removed.keys() - self.moved
        ready = [_dated(file, *each) for each in readings if _is_to_store(*each)]
        self._write(file, self.context.read(partial(_without_false_keys, ready)))

    @property
    def learner(self) -> Learner:
        return Learner(self.context, *self.scope)

    def _sift(
        self, view: View, file: ImportedFile, pieces: Sequence[PendingStatement]
    ) -> tuple[list[PendingStatement], dict[int, Content]]:
        """The pieces that are neither known nor forgotten, and what the file has stopped saying."""
        prints = [each.content.fingerprint or "" for each in pieces]
        held, new = file_edits.unretired_with(view, "fingerprint", prints), []
        for piece, rows in zip(pieces, held, strict=True):
            own = view.row(piece.exported_as) if piece.exported_as else None
            own = own if own is not None and view.sees(own) else None
            forgotten = own is not None and view.beliefs.status(own) is Status.FORGOTTEN
            if rows := rows or ([] if own is None or forgotten else self._here(view, own)):
                self._count_known(view, file, piece, rows[-1])
                self.found.update(rows)
            elif not self.revive and (forgotten or self._is_buried(view, piece)):
                self.tally.skip_forgotten(piece.line)
            else:
                new.append(piece)
        filed = said_here(view, file.document) if file.format.edited else []
        before = ((row, view.content(row)) for row in filed)
        return new, {row: old for row, old in before if old and row not in self.found}

    def _here(self, view: View, row: int) -> list[int]:
        return (
            [row]
            if same_scope(view, view.number(self.scope.project), self.scope.space, row)
            else []
        )

    def _is_buried(self, view: View, piece: PendingStatement) -> bool:
        if not piece.content.place:
            return False
        digests = graves(piece.content, self.scope.project, by_line=piece.by_line)
        return any(map(view.policies.buried, digests))

    def _count_known(
        self, view: View, file: ImportedFile, piece: PendingStatement, row: int
    ) -> None:
        self.tally.counts["known"] += 1
        file.said[view.beliefs.original(row)] = piece.draft.at
        if piece.draft.fallen:
            self.fates[row] = piece.draft.fallen
        elif rereading.is_stale(view, row, file.document):
            self.tally.count_stale(piece.line)

    def _reread(
        self,
        view: View,
        file: ImportedFile,
        new: list[PendingStatement],
        removed: dict[int, Content],
    ) -> list[tuple[PendingStatement, Reread]]:
        """Each piece, with what it is to the statements that were read before."""
        reader = Rereader(view, *self.scope, self.gone)
        reader = replace(reader, copied=reader.originals_of([each.content for each in new]))
        found = [(each, reader.reread(each.draft)) for each in new]
        matched = {each.row for _, each in found}
        left = {row: old for row, old in removed.items() if row not in matched}
        places = [place for place, (_, each) in enumerate(found) if each.reading is Reading.NEW]
        for index, row in file_edits.pair(left, [found[n][0].content for n in places]).items():
            self.moved.add(row)
            found[places[index]] = self._as_edit(view, *found[places[index]], row)
        for piece, (reading, twin, *_) in found:
            if twin is not None:
                self._count_known(view, file, piece, twin)
                is_kept = reading is Reading.STALE or piece.draft.fallen
                (self.found if is_kept else self.moved).add(twin)
        return found

    def _as_edit(
        self, view: View, piece: PendingStatement, reread: Reread, row: int
    ) -> tuple[PendingStatement, Reread]:
        """An edit replaces its earlier version, and leaves that version's corrections standing."""
        old, new, original = (
            view.content(row) or Content(""),
            piece.content,
            view.beliefs.original(row),
        )
        stale = rereading.is_stale(view, row, new.document)
        if self._here(view, row) and file_edits.stands_alone(view, row) and not piece.draft.fallen:
            if stale:
                amended = amend.changes(view.memory(original), new)
                return piece.with_draft(amended=amended), reread._replace(at=view.added(row).at)
            return piece.with_draft(links={Relation.SUPERSEDES: [view.id(row)]}), reread
        if stale and view.beliefs.status(row) not in RECALLED:
            if rereading.is_restyled(old.text, new.text):
                return piece, Reread(Reading.STALE, row)
            if {each.text for each in claims(old.text)} & {each.text for each in claims(new.text)}:
                # A correction may have taken over the old date, and must still be the later.
                return piece, reread._replace(at=view.added(row).at - timedelta(seconds=1))
        return piece, reread  # others have stated the old one too, so the judge decides

    def _write(self, file: ImportedFile, ready: list[_Ready]) -> None:
        """Those that can meet nothing go in together, and the rest one by one, in order."""
        large = len(ready) >= LARGE
        keys = Counter(each.draft.content.key for each in ready)
        days = {*file.said.values(), *(each.stated for each in ready)}
        for start in range(0, len(ready), BATCH):
            batch = list(self._embedded(ready[start : start + BATCH]))
            free = self.context.read(partial(self._unrivalled, file, batch, CLOSE if large else -1))
            plain = [
                (each.draft.fallen is not None and not each.draft.links)
                or (unrivalled and _is_plain(each.draft, keys) and (large or len(days) == 1))
                for each, unrivalled in zip(batch, free, strict=True)
            ]
            self._write_together(file, list(compress(batch, plain)))
            alone = list(compress(batch, map(not_, plain)))
            self.report(done := start + len(batch) - len(alone), len(ready))
            for number, each in enumerate(alone, done + 1):
                self._write_alone(file, each)
                self.report(number, len(ready))

    def _embedded(self, batch: list[_Ready]) -> Iterator[_Ready]:
        embedded = self.learner.embedded([each.draft for each in batch])
        for each, (draft, notices) in zip(batch, embedded, strict=True):
            self.tally.tell(filter(is_general, [*draft.notices, *notices]))
            yield each._replace(draft=draft)

    def _unrivalled(
        self, file: ImportedFile, batch: list[_Ready], least: float, view: View
    ) -> list[bool]:
        learner, now = self.learner, self.context.now()
        statements = [learner.statement(view, each.draft, now) for each in batch]
        keys = [label("key", each.draft.content.key or "") for each in batch]
        free = rivals.unrivalled(view, statements, file.said, least)
        return [
            far and not len(held) for far, held in zip(free, view.index.holders(keys), strict=True)
        ]

    def _write_together(self, file: ImportedFile, batch: list[_Ready]) -> None:
        rows = self.learner.store_unjudged([each.draft for each in batch]) if batch else []
        for each, row in zip(batch, rows, strict=True):
            self.tally.counts["known" if row is None else "added"] += 1
            if row is not None:
                file.said[row] = each.stated

    def _write_alone(self, file: ImportedFile, ready: _Ready) -> None:
        draft, stated, apart = ready
        repeats = draft.repeats
        if repeats is not None:
            repeats = self.context.read(lambda view: view.beliefs.original(draft.repeats or 0))
        elif _is_second(draft):
            repeats = self.context.read(partial(self._first_saying, draft))
        other_days = [row for row, at in file.said.items() if stated and at and at != stated]
        edition = Edition([*file.said, *apart], other_days)
        learned = self.learner.store(replace(draft, edition=edition, repeats=repeats), [])
        outcome = learned.outcome if learned else Outcome.REINFORCED
        if draft.repeats is None:  # a repeat was counted when it was recognised
            self.tally.counts["known" if outcome is Outcome.REINFORCED else "added"] += 1
            self.tally.counts[outcome] += outcome not in (Outcome.ADDED, Outcome.REINFORCED)
        if learned:
            self.tally.tell(filter(is_general, learned.notices))
            if (row := self.context.read(lambda view: view.row(learned.id))) is not None:
                file.said[row] = stated
                self.fates |= {row: draft.fallen} if draft.fallen else {}

    def _first_saying(self, draft: Draft, view: View) -> int | None:
        first = f"{(draft.content.fingerprint or '').partition('-')[0]}-1"
        return next(
            map(view.beliefs.original, file_edits.unretired(view, "fingerprint", first)), None
        )


def is_general(notice: str) -> bool:
    """What concerns one statement alone would drown the report."""
    return isinstance(notice, Degraded) or notice.startswith("Masked")


def _is_to_store(piece: PendingStatement, reread: Reread) -> bool:
    return reread.row is None or (reread.reading is Reading.REPEAT and not piece.draft.fallen)


def _dated(file: ImportedFile, piece: PendingStatement, reread: Reread) -> _Ready:
    at = reread.at or piece.draft.at or file.written_at(piece)
    return _Ready(replace(piece.draft, at=at, repeats=reread.row), piece.draft.at, reread.namesakes)


def _is_plain(draft: Draft, keys: Counter[str | None]) -> bool:
    """It has nothing to do with any other statement, as far as its file shows."""
    shares_key = draft.content.key and keys[draft.content.key] > 1
    related = draft.links or draft.amended or draft.repeats is not None
    return not (related or shares_key or _is_second(draft))


def _is_second(draft: Draft) -> bool:
    """Its file has said just this before."""
    return not (draft.content.fingerprint or "").endswith("-1")


def _without_false_keys(ready: list[_Ready], view: View) -> list[_Ready]:
    contents = [each.draft.content for each in ready]
    return [
        each._replace(draft=replace(each.draft, content=structs.replace(content, key=None)))
        if is_false
        else each
        for each, content, is_false in zip(ready, contents, false_keys(view, contents), strict=True)
    ]
