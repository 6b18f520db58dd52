"""Store the turns of conversations."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import NamedTuple

import msgspec

from doxa.beliefs.draft import optional_tier
from doxa.beliefs.judge_turns import judge_new_turns
from doxa.core import checks
from doxa.core.enums import Act, Classification, Kind, Space
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryAdded, MemoryRevised, new_id
from doxa.core.records.memory import Formed, Ingested, Turn
from doxa.core.right_of_way import give_way
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.engine.rules import expiry
from doxa.engine.rules.link_changes import LinkChanges, same_scope
from doxa.engine.rules.space_policy import tier_in
from doxa.forget.rules.erasure import overheard, sources
from doxa.sessions import sleep
from doxa.sessions.sleep import Extractor
from doxa.text.frames import without_thinking
from doxa.text.passages import SIZE
from doxa.view.index_entry import heard, label
from doxa.view.table import Array
from doxa.view.view import View

BATCH_PASSAGES = 256  # one transaction's worth: what an interruption can cost, a second or two


class TurnDraft(NamedTuple):
    content: Content
    at: datetime | None
    notices: list[str]
    line: int = 0


class StoredTurns(NamedTuple):
    ids: list[str]
    """One for each turn."""
    added: int
    buried: list[TurnDraft]
    notices: list[str]

    @property
    def known(self) -> int:
        return len(self.ids) - self.added - len(self.buried)


@dataclass
class Seen:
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
    forming_with: Extractor | bool,
    mask: bool,
    classification: str | None,
) -> Ingested:
    """Every turn is checked before any is stored."""
    chosen = checks.word(space, Space)
    writer = TurnWriter(
        context, checks.project(project), chosen, tier_in(chosen, optional_tier(classification))
    )
    drafts = []
    for number, turn in enumerate(checks.several(turns, "turns", checks.MAX_BATCH), 1):
        try:
            drafts.append(draft(turn, mask))
        except InputError as error:
            raise InputError(f"Turn {number}: {error} No turn was stored.") from None
    stored = [writer.store(batch) for batch in batches(drafts)]
    ids, added = [i for each in stored for i in each.ids], sum(each.added for each in stored)
    notices = list(dict.fromkeys(notice for each in stored for notice in each.notices))
    if forgotten := sum(len(each.buried) for each in stored):
        notices.append("Turns from a source that was forgotten were skipped.")
    extractor = None if isinstance(forming_with, bool) else forming_with
    formed = form(context, ids, extractor) if forming_with else None
    notices += judge_new_turns(context, ids)
    if len(ids) < len(drafts):
        notices.append("Turns that held only an assistant's thinking were skipped.")
    known, in_order = len(ids) - added - forgotten, iter(ids)
    ids = [next(in_order) if each.content.text else "" for each in drafts]
    return Ingested(ids, added, known, notices, formed, forgotten)


def form(context: Context, ids: list[str], extractor: Extractor | None) -> Formed:
    def in_sight(view: View) -> list[int]:
        return [
            row for row in map(view.row, dict.fromkeys(ids)) if row is not None and view.sees(row)
        ]

    rows = context.read(in_sight)
    return sleep.form(context, rows, extractor)


def draft(turn: object, mask: bool, seen: Seen | None = None) -> TurnDraft:
    """A turn with a ref is known again by all that it says.

    Without one, two equal turns may well be two ("ok", "ok"). In a file, `seen` tells them apart.
    An assistant's thinking is left out. If that was all, the text is empty, and `batches` drops it.
    """
    give_way()
    if not isinstance(turn, Turn):
        raise InputError(f"It must be a Turn, not {type(turn).__name__}.")
    speaker = checks.optional(turn.speaker, "speaker", checks.MAX_NAME)
    content = Content(
        text=without_thinking(speaker, checks.text(turn.text)),
        tags=checks.tags(turn.tags),
        attributes=checks.attributes(turn.attributes),
        speaker=speaker,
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
            return TurnDraft(content, at, notices)
        fingerprint = seen.tell_apart(fingerprint, timed=bool(at and at.time() != time.min))
    return TurnDraft(msgspec.structs.replace(content, fingerprint=fingerprint), at, notices)


def batches(drafts: Iterable[TurnDraft]) -> Iterator[list[TurnDraft]]:
    batch, size = [], 0
    for each in drafts:
        if not each.content.text:
            continue
        batch.append(each)
        size += 1 + len(each.content.text) // SIZE
        if size >= BATCH_PASSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass
class TurnWriter:
    context: Context
    project: str | None
    space: Space
    tier: Classification | None = None
    revive: bool = False
    embeds: bool = True
    """A dry run has no use for the vectors of turns."""

    def store(self, batch: Sequence[TurnDraft]) -> StoredTurns:
        """Store the turns that are new."""
        context, results = self.context, []
        stored = context.read(lambda view: self._stored(view, batch))
        new = [i for i, each in enumerate(batch) if each.content.fingerprint not in stored]
        contents = [batch[i].content for i in new if self.embeds]
        packed, notices = embed.embed_new(context.embedder, contents)
        vectors = dict(zip(new, packed, strict=False))
        notices += dict.fromkeys(notice for i in new for notice in batch[i].notices)

        def decide(view: View) -> Change:
            stored = self._stored(view, batch)  # again: another process may be importing too
            ids, events, buried, with_events = [], list[Event](), [], dict[int, bytes]()
            plan, stamp = LinkChanges(view), context.stamp()
            captured = view.index.holders([heard(each.content) for each in batch])
            for i, (content, at, *_) in enumerate(batch):
                if twin := self._captured(view, captured[i]):
                    expiry.graduate(plan, twin[0])
                    ids.append(view.id(twin[0]))
                elif content.fingerprint in stored:
                    ids.append(stored[content.fingerprint])
                elif grave := self._grave(view, content, at):
                    ids.append(grave)
                    buried.append(batch[i])
                else:
                    ids.append(new_id())
                    stored |= {content.fingerprint: ids[-1]} if content.fingerprint else {}
                    with_events |= {len(events): vectors[i]} if i in vectors else {}
                    scope = self.space, self.tier or self.space.classification, self.project
                    added = MemoryAdded(ids[-1], Kind.TURN, *scope, 1.0, at or stamp.time, stamp)
                    events.append(Event(added, content))
            results.append(StoredTurns(ids, len(events), buried, notices))
            if plan:
                events.append(Event(MemoryRevised(ids[0], Act.GRADUATE, stamp, *plan.links())))
            return Change(events, with_events)

        context.write(decide)
        return results[-1]

    def _grave(self, view: View, content: Content, at: datetime | None) -> str | None:
        """The id of the forgotten turn that came from the same place."""
        places = [] if self.revive else [*sources(content, self.project, at), overheard(content)]
        return next(filter(None, map(view.policies.buried, places)), None)

    def _captured(self, view: View, rows: Array) -> list[int]:
        """The same turn, captured here before. Importing it on purpose makes it durable."""
        return [
            row
            for row in rows.tolist()
            if same_scope(view, view.number(self.project), self.space, row)
        ]

    def _stored(self, view: View, batch: Sequence[TurnDraft]) -> dict[str | None, str]:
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
