"""Store the turns of conversations, from a program or from a file."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

import msgspec

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryAdded, MemoryRevised, new_id
from doxa.core.progress import Report
from doxa.core.records import Formed, Imported, Ingested, Skipped, Turn
from doxa.core.words import Act, Classification, Kind, Space
from doxa.domain import lifecycle
from doxa.domain.amendment import Amendment, same_scope
from doxa.domain.erasure import sources
from doxa.domain.spaces import tier_in
from doxa.formats.chat import read_chat
from doxa.formats.sources import source_of
from doxa.service import embedding, forming
from doxa.service.context import Context
from doxa.service.drafts import optional_tier
from doxa.service.forming import Extractor
from doxa.service.masking import masked
from doxa.service.persona import Change
from doxa.text.passages import SIZE
from doxa.view.entry import heard, label
from doxa.view.table import Array
from doxa.view.view import View

BATCH_PASSAGES = 256  # one transaction's worth: what an interruption can cost, a second or two
PROBLEMS_SHOWN = 100


class _Draft(NamedTuple):
    content: Content
    at: datetime | None
    notices: list[str]


@dataclass
class _Seen:
    """The turns of one file so far."""

    repeats: Counter[str] = field(default_factory=Counter)
    previous: str = ""

    def tell_apart(self, fingerprint: str, *, timed: bool) -> str:
        """With no time of day, a "Yes." is the same turn only after the same turn."""
        placed = fingerprint if timed else f"{self.previous}-{fingerprint}"
        self.previous = fingerprint
        self.repeats[placed] += 1
        return f"{placed}-{self.repeats[placed]}"


def ingest(
    context: Context,
    turns: Iterable[Turn],
    project: str | None,
    space: str,
    form: Extractor | bool,
    mask: bool,
    classification: str | None,
) -> Ingested:
    """Every turn is checked before any is stored."""
    writer = _Writer(context, checks.project(project), checks.word(space, Space))
    writer.tier = tier_in(writer.space, optional_tier(classification))
    drafts = []
    for number, turn in enumerate(checks.several(turns, "turns", checks.MAX_BATCH), 1):
        try:
            drafts.append(_draft(turn, mask))
        except InputError as error:
            raise InputError(f"Turn {number}: {error} No turn was stored.") from None
    ids = [memory_id for batch in _batches(drafts) for memory_id in writer.store(batch)]
    formed = _form(context, ids, None if isinstance(form, bool) else form) if form else None
    return Ingested(ids, writer.added, writer.known, list(writer.notices), formed, writer.forgotten)


def import_chat(
    context: Context,
    file: Path,
    project: str | None,
    space: str,
    day_first: bool | None,
    report: Report,
    form: bool,
    mask: bool,
) -> Imported:
    """A bad line costs only that line. Run again, an import stores just what is missing."""
    writer = _Writer(context, checks.project(project), checks.word(space, Space))
    seen = _Seen()
    problems: list[Skipped] = []
    skipped = 0

    def drafts() -> Iterator[_Draft]:
        nonlocal skipped
        for line, turn in read_chat(source_of(file), day_first, report):
            try:
                if isinstance(turn, InputError):
                    raise turn
                yield _draft(turn, mask, seen)
            except InputError as error:
                skipped += 1
                if skipped <= PROBLEMS_SHOWN:
                    problems.append(Skipped(line, str(error)))

    staged = 0
    for batch in _batches(drafts()):
        ids = writer.store(batch)
        staged += len(_form(context, ids, None).staged) if form else 0
    if not writer.added + writer.known + writer.forgotten:
        cause = f"Line {problems[0].line}: {problems[0].reason}" if problems else "It is empty."
        raise InputError(
            f"No line of {file} is a turn. {cause} "
            'Each line should look like {"speaker": "Ana", "text": "Hello", "at": "2024-03-01"}.'
        )
    return Imported(
        writer.added,
        writer.known,
        skipped,
        problems,
        list(writer.notices),
        staged,
        writer.forgotten,
    )


def _form(context: Context, ids: list[str], extractor: Extractor | None) -> Formed:
    def in_sight(view: View) -> list[int]:
        return [
            row for row in map(view.row, dict.fromkeys(ids)) if row is not None and view.sees(row)
        ]

    rows = context.read(in_sight)
    return forming.form(context, rows, extractor)


def _draft(turn: object, mask: bool, seen: _Seen | None = None) -> _Draft:
    """A turn with a ref is known again by all that it says.

    Without one, two equal turns may well be two ("ok", "ok"). In a file, `seen` tells them apart.
    """
    if not isinstance(turn, Turn):
        raise InputError(f"It must be a Turn, not {type(turn).__name__}.")
    content = Content(
        text=checks.text(turn.text),
        tags=checks.tags(turn.tags),
        attributes=checks.attributes(turn.attributes),
        speaker=checks.optional(turn.speaker, "speaker", checks.MAX_NAME),
        conversation=checks.optional(turn.conversation, "conversation"),
        ref=checks.optional(turn.ref, "ref"),
    )
    content, notices = masked(content) if mask else (content, [])
    at = None if turn.at is None else checks.moment(turn.at, "at")
    # The time on the wall: a time without an offset must match in any machine's zone.
    said = content.conversation, content.ref, content.speaker, content.text
    identity = msgspec.json.encode([*said, at and at.replace(tzinfo=None)])
    fingerprint = hashlib.blake2b(identity, digest_size=12).hexdigest()
    if content.ref is None:
        if seen is None:
            return _Draft(content, at, notices)
        fingerprint = seen.tell_apart(fingerprint, timed=bool(at and at.time() != time.min))
    return _Draft(msgspec.structs.replace(content, fingerprint=fingerprint), at, notices)


def _batches(drafts: Iterable[_Draft]) -> Iterator[list[_Draft]]:
    batch, size = [], 0
    for draft in drafts:
        batch.append(draft)
        size += 1 + len(draft.content.text) // SIZE
        if size >= BATCH_PASSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass
class _Writer:
    context: Context
    project: str | None
    space: Space
    tier: Classification | None = None
    added: int = 0
    known: int = 0
    forgotten: int = 0
    notices: dict[str, None] = field(default_factory=dict)

    def store(self, batch: Sequence[_Draft]) -> list[str]:
        """Store the turns that are new, and return an id for each turn."""
        context, stamp = self.context, self.context.stamp()
        stored = context.read(lambda view: self._stored(view, batch))
        new = [i for i, draft in enumerate(batch) if draft.content.fingerprint not in stored]
        buried: list[str] = []
        packed, notices = embedding.embed_new(context.embedder, [batch[i].content for i in new])
        self.notices |= dict.fromkeys([*notices, *(n for i in new for n in batch[i].notices)])
        vectors = dict(zip(new, packed, strict=False))
        ids: list[str] = []
        events: list[Event] = []

        def decide(view: View) -> Change:
            stored = self._stored(view, batch)  # again: another process may be importing too
            ids.clear()
            events.clear()
            buried.clear()
            with_events = {}
            plan = Amendment(view)
            captured = view.index.holders([heard(draft.content) for draft in batch])
            for i, (content, at, _) in enumerate(batch):
                if twin := self._captured(view, captured[i]):
                    lifecycle.graduate(plan, twin[0])
                    ids.append(view.id(twin[0]))
                    continue
                if content.fingerprint in stored:
                    ids.append(stored[content.fingerprint])
                    continue
                if grave := self._grave(view, content, at):
                    ids.append(grave)
                    buried.append(grave)
                    continue
                ids.append(new_id())
                if content.fingerprint:
                    stored[content.fingerprint] = ids[-1]
                if i in vectors:
                    with_events[len(events)] = vectors[i]
                tier = self.tier or self.space.classification
                added = MemoryAdded(
                    ids[-1], Kind.TURN, self.space, tier, self.project, 1.0, at or stamp.time, stamp
                )
                events.append(Event(added, content))
            kept = (
                [Event(MemoryRevised(ids[0], Act.GRADUATE, stamp, *plan.links()))] if plan else []
            )
            return Change(events + kept, with_events)

        context.write(decide)
        self.added += len(events)
        self.known += len(batch) - len(events) - len(buried)
        self.forgotten += len(buried)
        if buried:
            self.notices["Turns from a source that was forgotten were skipped."] = None
        return ids

    def _grave(self, view: View, content: Content, at: datetime | None) -> str | None:
        """The id of the forgotten turn that came from the same place."""
        found = map(view.policies.buried, sources(content, self.project, at))
        return next(filter(None, found), None)

    def _captured(self, view: View, rows: Array) -> list[int]:
        """The same turn, captured here before. Importing it on purpose makes it durable."""
        return [
            row
            for row in rows.tolist()
            if same_scope(view, view.number(self.project), self.space, row)
        ]

    def _stored(self, view: View, batch: Sequence[_Draft]) -> dict[str | None, str]:
        """The ids of the turns that this project and space hold already, by fingerprint."""
        self.context.access(view).check_writing(self.space, self.project)
        prints = [draft.content.fingerprint for draft in batch if draft.content.fingerprint]
        holders = view.index.holders([label("fingerprint", each) for each in prints])
        return {
            each: memory.id
            for each, rows in zip(prints, holders, strict=True)
            for row, memory in view.memories(rows).items()
            if memory.space == self.space
            and self.project in (memory.project, view.added(row).project)  # it may have been moved
        }
