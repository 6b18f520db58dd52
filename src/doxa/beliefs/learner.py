"""Store statements, each after the judge has weighed it against what is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
from msgspec import structs

from doxa.beliefs import audit
from doxa.beliefs.draft import Draft, Edition, drafted
from doxa.beliefs.rules import candidate, outcome, rivals
from doxa.beliefs.rules.compare import WINDOW, CompareOptions, compare
from doxa.beliefs.rules.conflicts import LearnPlan, Side
from doxa.beliefs.rules.file_edits import unretired, unretired_with
from doxa.beliefs.rules.judge import Comparison, Judgement, RuleResult, Verdict
from doxa.beliefs.rules.judge.verdicts import ruled
from doxa.beliefs.rules.outcome import Trace
from doxa.beliefs.stance_loop import StanceLoop
from doxa.core import checks
from doxa.core.enums import (
    CLAIMS,
    RECALLED,
    UNLISTED,
    Act,
    Classification,
    Kind,
    Reason,
    Relation,
    Role,
    Space,
)
from doxa.core.errors import StorageError
from doxa.core.events import Content, Event, Link, MemoryAdded, MemoryRevised, Stamp, new_id
from doxa.core.progress import silent
from doxa.core.records.memory import Caller, Learned, Statement
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.get_and_list import find
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.expiry import lifetime
from doxa.engine.rules.link_changes import check_sight
from doxa.engine.rules.space_policy import copies_left_standing, tier_in
from doxa.text.subjects import subject_attributes
from doxa.view.index_entry import label
from doxa.view.table import Array
from doxa.view.view import View

_INPUTS = Relation.DEPENDS_ON, Relation.REFINES, Relation.FORMED_FROM
FEW = 8  # statements whose anchors are sought as they are learned
BATCH = 64  # statements that are embedded together


class Learner:
    def __init__(self, context: Context, project: str | None, space: str) -> None:
        self._context = context
        self._project, self._space = checks.project(project), checks.word(space, Space)
        self._stance_loop = StanceLoop(context, context.settings.judge_model_pairs)

    def checked(self, given: object) -> Draft:
        draft = drafted(Statement(given) if isinstance(given, str) else given)
        tier_in(self._space, draft.classification)
        if draft.links:
            self._context.read(lambda view: self.stated(view, draft))
        return draft

    def learn(self, drafts: Sequence[Draft]) -> Iterator[Learned]:
        """Store each draft as the caller iterates, and yield what it did."""
        return (learned for learned in self.attempt(drafts) if learned)

    def attempt(self, drafts: Sequence[Draft]) -> Iterator[Learned | None]:
        """The same, with None for a draft that adds nothing. Each has a write of its own."""
        return (self.store(draft, notices) for draft, notices in self.embedded(drafts))

    def embedded(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, list[str]]]:
        """Each with its vectors, or else with a notice."""
        for start in range(0, len(drafts), BATCH):
            batch = [
                self._placed(each, len(drafts) <= FEW) for each in drafts[start : start + BATCH]
            ]
            contents = [draft.content for draft in batch if batch[0].kind not in UNLISTED]
            vectors, notices = embed.embed_new(self._context.embedder, contents)
            for place, packed in enumerate(vectors):
                batch[place] = self._with_vectors(batch[place], packed)
            yield from ((draft, notices) for draft in batch)

    def store_unjudged(self, drafts: Sequence[Draft]) -> list[int | None]:
        """Store drafts that have no rivals, in one write. Return the row of each that was new."""

        def decide(view: View) -> Change[list[str | None]]:
            stamp, events, vectors = self._context.stamp(), list[Event](), dict[int, bytes]()
            known = unretired_with(
                view, "fingerprint", [d.content.fingerprint or "" for d in drafts]
            )
            ids = [None if rows else new_id() for rows in known]
            for memory_id, draft in zip(ids, drafts, strict=True):
                if memory_id:
                    plan = LearnPlan(view, row=len(view.index.memories), now=stamp.time)
                    unseen = (draft.packed is None or view.sight.blind) and draft.kind in CLAIMS
                    if draft.fallen or unseen:
                        plan.mark(plan.row, draft.fallen or Relation.UNJUDGED)
                    vectors |= {len(events): draft.packed} if draft.packed else {}
                    added = self._added(memory_id, draft, self._said(draft, stamp), plan)
                    events.append(Event(added, draft.content))
            return Change(events, vectors, result=ids)

        ids = self._context.write(decide).result
        return self._context.read(lambda view: [view.row(each) if each else None for each in ids])

    def _placed(self, draft: Draft, is_one_of_few: bool) -> Draft:
        """With the caller's branch and commit. For many at once, searching the code can wait."""
        if draft.source:
            return self._context.read(partial(_placed_as, draft.source.memory.id, draft))
        checkout = self._context.checkout_of(self._project)
        if checkout is None or draft.kind in UNLISTED or draft.origin or draft.content.archived:
            return draft
        return replace(
            draft,
            content=checkout.placed(
                draft.content, anchored=is_one_of_few and not draft.content.place
            ),
        )

    def _with_vectors(self, draft: Draft, packed: bytes) -> Draft:
        if (amended := draft.amended) and amended.changed:
            vectors, _ = embed.embed_new(self._context.embedder, [amended.changed])
            amended = replace(amended, packed=next(iter(vectors), None))
        return replace(draft, packed=packed, amended=amended)

    def _compare(self, view: View, draft: Draft) -> dict[int, Comparison]:
        context = self._context
        if context.guarded and not draft.quarantined:  # before an error could tell what is there
            context.access(view).check_writing(self._space, self._project)
        if _lost_its_source(view, draft):
            return {}
        linked = [row for rows in self.stated(view, draft).values() for row in rows]
        statement = self.statement(view, draft, context.now())
        if draft.repeats is not None and view.beliefs.status(draft.repeats) in RECALLED:
            return {draft.repeats: Comparison(ruled(Verdict.SAME, Reason.IDENTICAL))}
        own = draft.edition or Edition(())
        passed = [*linked, *set(own.rows).difference(own.other_days)]
        if draft.amended is None:
            compared = compare(view, statement, CompareOptions(self._stance_loop.trained, passed))
            return compared | {
                r: compared[r].marking_only() for r in own.other_days if r in compared
            }
        options = CompareOptions(
            self._stance_loop.trained, [*linked, find(view, draft.amended.id, None)]
        )
        compared = compare(view, statement, options) if draft.amended.changed else {}
        # A part of a memory repeats nothing, even where another memory says just that.
        return {row: replace(each, whole=RuleResult()) for row, each in compared.items()}

    def _said(self, draft: Draft, stamp: Stamp) -> Stamp:
        if (origin := draft.origin) is None:
            return stamp
        return Stamp(
            origin.author.name, origin.author.role, stamp.time, origin.session, stamp.batch
        )

    def store(self, draft: Draft, notices: list[str]) -> Learned | None:
        """Judge and store one draft that has been embedded. None, if it adds nothing."""
        context, memory_id = self._context, new_id()

        def decide(
            view: View, judgements: dict[int, Judgement], provisional: bool
        ) -> Change[tuple[LearnPlan, list[int]] | None]:
            stamp = context.stamp()  # under the lock, so that times follow the order of writes
            said, origin = self._said(draft, stamp), draft.origin
            if (plan := self._plan(view, draft, said, judgements, provisional)) is None:
                return Change()
            events = [Event(self._added(memory_id, draft, said, plan), draft.content)]
            if origin and origin.promoted:
                link = Link(origin.promoted, Relation.PROMOTED_TO, memory_id)
                promotion = MemoryRevised(origin.promoted, Act.PROMOTE, stamp, (link,))
                events.append(Event(promotion, Content(origin.reason) if origin.reason else None))
            return Change(
                events, {0: draft.packed} if draft.packed else {}, result=(plan, list(judgements))
            )

        written = self._stance_loop.write(partial(self._compare, draft=draft), decide)
        if written.result is None:
            return None
        plan, compared = written.result
        notices = [*draft.notices, *notices, *self._stance_loop.notices, *plan.notices]
        told = partial(_reply, memory_id, plan, compared, written.positions, notices)
        reply, blind = context.read(lambda view: (told(view), view.sight.blind))
        if blind and draft.kind in CLAIMS:  # it has yet to meet what its author may not read
            audit.judge_again(context.unguarded(), [plan.row], silent)
        return reply

    def _plan(
        self,
        view: View,
        draft: Draft,
        stamp: Stamp,
        judgements: dict[int, Judgement],
        provisional: bool,
    ) -> LearnPlan | None:
        statement, source = self.statement(view, draft, stamp.time), draft.source
        if self._is_stored(view, draft) or _lost_its_source(view, draft):
            return None
        proposed = draft.kind is Kind.AXIOM and (bool(source) or stamp.role is not Role.OPERATOR)
        voice = replace(
            Authority.of_caller(Caller(stamp.author, stamp.role)), explicit=not (source or proposed)
        )
        side = Side(statement.row, voice, statement.said)
        trace = (
            Trace(source.memory.session or source.memory.conversation, source.trusted)
            if source
            else None
        )
        stated = self.stated(view, draft)
        if draft.amended:
            former = find(view, draft.amended.id, None)
            judgements = judgements | {former: Judgement(Verdict.SURE, Reason.AMENDED)}
        plan = outcome.form(view, statement, side, stated, judgements, stamp.time, trace)
        if plan is not None and draft.amended:
            outcome.carry_marks(plan, former, draft.content.text)
        if plan is not None and plan.row == statement.row:
            blind = (draft.packed is None or view.sight.blind) and draft.kind in CLAIMS
            unread = len(statement.passages) > WINDOW and draft.kind in CLAIMS
            if (provisional or unread) and not self._stance_loop.notices:
                plan.notices.append("Some of it has yet to be judged. `doxa audit` does that now.")
            marks = {
                Relation.UNJUDGED: provisional or blind or unread,
                Relation.STAGED: source,
                Relation.PROPOSED: proposed,
                Relation.QUARANTINED: draft.quarantined,
            }
            for relation in (each for each in marks if marks[each]):
                plan.mark(plan.row, relation)
        return plan

    def _is_stored(self, view: View, draft: Draft) -> bool:
        """A turn's fingerprint alone says nothing of its scope, so its caller has looked."""
        fingerprint = None if draft.kind is Kind.TURN else draft.content.fingerprint
        return bool(fingerprint and unretired(view, "fingerprint", fingerprint))

    def _added(self, memory_id: str, draft: Draft, stamp: Stamp, plan: LearnPlan) -> MemoryAdded:
        links, undone = plan.links(memory_id)
        expires = draft.expires
        if draft.source:  # counted from capture, not from sleep
            expires = draft.source.memory.recorded_at + lifetime(draft.kind, self._context.settings)
        inputs = (edge.target for edge in plan.made if edge[0] == plan.row and edge[1] in _INPUTS)
        tiers = [plan.view.added(row).classification for row in inputs]
        return MemoryAdded(
            id=memory_id,
            kind=draft.kind,
            space=self._space,
            classification=Classification.strictest(
                [tier_in(self._space, draft.classification), *tiers]
            ),
            project=self._project,
            confidence=draft.confidence,
            at=draft.at or stamp.time,
            stamp=stamp,
            links=links,
            undone=undone,
            captured=draft.source is not None,
            expires=expires,
            judged=self._stance_loop.trained,
        )

    def statement(self, view: View, draft: Draft, now: datetime) -> candidate.Candidate:
        content, packed, at = draft.content, draft.packed, draft.at
        if draft.amended:
            content, packed, at = draft.amended.changed or content, draft.amended.packed, None
        units: Array | None = None
        if packed:
            rows = np.frombuffer(packed, np.int8).reshape(-1, view.index.width)
            units = rows / np.linalg.norm(rows.astype(np.float32), axis=1, keepdims=True)
        row, project = len(view.index.memories), view.number(self._project)
        said = candidate.StatedAt(at or now, at is not None)
        keys = frozenset(filter(None, [content.key]))
        about = subject_attributes(content)
        return candidate.Candidate(
            row, content, draft.kind, self._space, project, said, units, keys, about
        )

    def stated(self, view: View, draft: Draft) -> dict[Relation, list[int]]:
        reader = None if draft.source or draft.amended else self._context.caller
        stated = {
            relation: list(
                dict.fromkeys(view.beliefs.original(find(view, each, reader)) for each in ids)
            )
            for relation, ids in draft.links.items()
        }
        for rows in stated.values():
            for row in rows:
                check_sight(view, view.number(self._project), self._space, row)
        return stated


def _placed_as(source: str, trace: Draft, view: View) -> Draft:
    """A trace is formed later, and perhaps elsewhere, than it was said."""
    said = None if (row := view.row(source)) is None else view.content(row)
    if said is None or trace.content.commit:
        return trace
    place = {name: getattr(said, name) for name in ("branch", "commit", "fork")}
    return replace(trace, content=structs.replace(trace.content, **place))


def _lost_its_source(view: View, draft: Draft) -> bool:
    """Another process may forget while a trace is being formed."""
    row = view.row(draft.source.memory.id) if draft.source else None
    return row is not None and outcome.is_spent(view, row)


def fingerprinted(view: View, fingerprint: str) -> Array:
    return view.index.holders([label("fingerprint", fingerprint)])[0]


def _reply(
    memory_id: str,
    plan: LearnPlan,
    compared: list[int],
    positions: range,
    notices: list[str],
    view: View,
) -> Learned:
    if view.row(memory_id) is None:
        raise StorageError("A backup was restored during this write, which was lost. Try again.")
    memory = view.memory(plan.row)
    others = set(view.changed_in(positions)) - {plan.row, *plan.related}
    apart = [row for row in compared if row not in plan.related] if memory.id == memory_id else []
    similar = rivals.similar(view, plan.row, apart, view.settings) if apart else []
    return Learned(
        **vars(memory),
        outcome=plan.outcome,
        related=[view.memory(row) for row in plan.related if view.sees(row)],
        affected=list(view.memories(sorted(others)).values()),
        similar=list(view.memories(similar).values()),
        reinforcement=memory_id if memory.id != memory_id else None,
        notices=notices + copies_left_standing(view, positions),
    )
