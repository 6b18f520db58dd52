"""Store statements, each after the judge has weighed it against what is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from doxa.core import checks
from doxa.core.errors import StorageError
from doxa.core.events import Content, Event, Link, MemoryAdded, MemoryRevised, Stamp, new_id
from doxa.core.progress import silent
from doxa.core.records import Caller, Learned, Statement
from doxa.core.words import (
    CLAIMS,
    UNLISTED,
    Act,
    Classification,
    Kind,
    Outcome,
    Relation,
    Role,
    Space,
)
from doxa.domain import formation, rivals
from doxa.domain.amendment import check_sight
from doxa.domain.authority import Voice
from doxa.domain.conflicts import Formation, Side
from doxa.domain.editions import unretired
from doxa.domain.formation import Trace
from doxa.domain.judge import Finding, Ruling
from doxa.domain.lifecycle import lifetime
from doxa.domain.spaces import copies_left_standing, tier_in
from doxa.service import auditing, embedding
from doxa.service.change import Change
from doxa.service.context import Context
from doxa.service.drafts import Draft, drafted
from doxa.service.judging import Court
from doxa.service.reading import find
from doxa.view.entry import label
from doxa.view.table import Array, best
from doxa.view.view import View

_INPUTS = Relation.DEPENDS_ON, Relation.REFINES, Relation.FORMED_FROM
BATCH = 64  # statements whose model work is done together


class Learner:
    def __init__(self, context: Context, project: str | None, space: str) -> None:
        self._context = context
        self._project, self._space = checks.project(project), checks.word(space, Space)
        self._court = Court(context, context.settings.judge_model_pairs)

    def checked(self, given: object) -> Draft:
        draft = drafted(Statement(given) if isinstance(given, str) else given)
        tier_in(self._space, draft.classification)
        if draft.links:
            self._context.read(lambda view: self.stated(view, draft))
        return draft

    def learn(self, drafts: Sequence[Draft]) -> Iterator[Learned]:
        return (learned for learned in self.attempt(drafts) if learned)

    def attempt(self, drafts: Sequence[Draft]) -> Iterator[Learned | None]:
        """In order, each in a write of its own, since each is judged against those before it."""
        return (self._store(draft, notices) for draft, notices in self._prepared(drafts))

    def foresee(self, drafts: Sequence[Draft]) -> Iterator[Outcome]:
        """What each would do to the store as it stands. They do not meet one another."""
        context = self._context
        for draft, _ in self._prepared(drafts):
            rulings = context.read(partial(self._hear, draft=draft))
            self._court.weigh(
                self._court.unheard(rulings.values())[: context.settings.judge_model_pairs]
            )
            findings = {row: self._court.finding(ruling) for row, ruling in rulings.items()}
            said = self._said(draft, context.stamp())
            plan = context.read(
                partial(self._plan, draft=draft, stamp=said, findings=findings, provisional=False)
            )
            yield plan.outcome if plan else Outcome.REINFORCED

    def _prepared(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, list[str]]]:
        for start in range(0, len(drafts), BATCH):
            batch = list(drafts[start : start + BATCH])
            contents = [draft.content for draft in batch if batch[0].kind not in UNLISTED]
            vectors, notices = embedding.embed_new(self._context.embedder, contents)
            for place, packed in enumerate(vectors):
                batch[place] = replace(batch[place], packed=packed)
            if len(batch) > 1:
                self._weigh_ahead(batch)
            yield from ((draft, notices) for draft in batch)

    def _hear(self, view: View, draft: Draft) -> dict[int, Ruling]:
        context = self._context
        if context.guarded and not draft.quarantined:  # before an error could tell what is there
            context.access(view).check_writing(self._space, self._project)
        if _lost_its_source(view, draft):
            return {}
        linked = [row for rows in self.stated(view, draft).values() for row in rows]
        statement = self._statement(view, draft, context.now())
        return rivals.hearings(view, statement, linked, context.settings)

    def _said(self, draft: Draft, stamp: Stamp) -> Stamp:
        if (origin := draft.origin) is None:
            return stamp
        return Stamp(
            origin.author.name, origin.author.role, stamp.time, origin.session, stamp.batch
        )

    def _weigh_ahead(self, batch: list[Draft]) -> None:
        """Give the model at once what the batch is likely to ask of it."""
        settings, now = self._context.settings, self._context.now()

        def foresee(view: View) -> list[Ruling]:
            statements = [self._statement(view, draft, now) for draft in batch]
            likely = []
            for place, statement in enumerate(statements):
                mates = _nearest(statement, statements[:place], settings.judge_nominees)
                rulings = [rivals.rule(mate, statement, settings) for mate in mates]
                rulings += rivals.hearings(view, statement, (), settings).values()
                likely += self._court.unheard(rulings)[: settings.judge_model_pairs]
            return likely

        self._court.weigh(self._context.read(foresee))

    def _store(self, draft: Draft, notices: list[str]) -> Learned | None:
        context, memory_id = self._context, new_id()
        plans: list[Formation] = []
        heard: list[int] = []

        def decide(view: View, findings: dict[int, Finding], provisional: bool) -> Change:
            stamp = context.stamp()  # under the lock, so that times follow the order of writes
            said, origin = self._said(draft, stamp), draft.origin
            plan = self._plan(view, draft, said, findings, provisional)
            plans[:], heard[:] = [] if plan is None else [plan], findings
            events = [Event(self._added(memory_id, draft, said, p), draft.content) for p in plans]
            if events and origin and origin.promoted:
                link = Link(origin.promoted, Relation.PROMOTED_TO, memory_id)
                promotion = MemoryRevised(origin.promoted, Act.PROMOTE, stamp, (link,))
                events.append(Event(promotion, Content(origin.reason) if origin.reason else None))
            return Change(events, {0: draft.packed} if events and draft.packed else {})

        positions = self._court.write(partial(self._hear, draft=draft), decide)
        if not plans:
            return None
        notices = [*draft.notices, *notices, *self._court.notices, *plans[0].notices]
        told = partial(_reply, memory_id, plans[0], heard, positions, notices)
        reply, blind = context.read(lambda view: (told(view), view.sight.blind))
        if blind and draft.kind in CLAIMS:  # it has yet to meet what its author may not read
            auditing.judge_again(context.unguarded(), [plans[0].row], silent)
        return reply

    def _plan(
        self,
        view: View,
        draft: Draft,
        stamp: Stamp,
        findings: dict[int, Finding],
        provisional: bool,
    ) -> Formation | None:
        statement, source = self._statement(view, draft, stamp.time), draft.source
        if self._is_stored(view, draft) or _lost_its_source(view, draft):
            return None
        proposed = draft.kind is Kind.AXIOM and (bool(source) or stamp.role is not Role.OPERATOR)
        voice = replace(
            Voice.of_caller(Caller(stamp.author, stamp.role)), explicit=not (source or proposed)
        )
        side = Side(statement.row, voice, statement.at, draft.at is not None, draft.content.text)
        trace = (
            Trace(source.memory.session or source.memory.conversation, source.trusted)
            if source
            else None
        )
        plan = formation.form(
            view, statement, side, self.stated(view, draft), findings, stamp.time, trace
        )
        if plan is not None and plan.row == statement.row:
            blind = (draft.packed is None or view.sight.blind) and draft.kind in CLAIMS
            marks = {
                Relation.UNJUDGED: provisional or blind,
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

    def _added(self, memory_id: str, draft: Draft, stamp: Stamp, plan: Formation) -> MemoryAdded:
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
        )

    def _statement(self, view: View, draft: Draft, now: datetime) -> rivals.Statement:
        vector: Array | None = None
        if draft.packed:
            vector = np.frombuffer(draft.packed, np.int8, view.index.width).astype(np.float32)
            vector /= np.linalg.norm(vector)
        row, project = len(view.index.memories), view.number(self._project)
        at, keys = draft.at or now, frozenset(filter(None, [draft.content.key]))
        return rivals.Statement(
            row, draft.content, draft.kind, self._space, project, at, vector, keys
        )

    def stated(self, view: View, draft: Draft) -> dict[Relation, list[int]]:
        reader = None if draft.source else self._context.caller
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


def _lost_its_source(view: View, draft: Draft) -> bool:
    """Another process may forget while a trace is being formed."""
    row = view.row(draft.source.memory.id) if draft.source else None
    return row is not None and formation.is_spent(view, row)


def fingerprinted(view: View, fingerprint: str) -> Array:
    return view.index.holders([label("fingerprint", fingerprint)])[0]


def _nearest(
    statement: rivals.Statement, others: list[rivals.Statement], count: int
) -> list[rivals.Statement]:
    if statement.vector is None or not others:
        return []
    cosines = np.array([other.vector @ statement.vector for other in others])
    return [others[which] for which in best(cosines, count)]


def _reply(
    memory_id: str,
    plan: Formation,
    heard: list[int],
    positions: range,
    notices: list[str],
    view: View,
) -> Learned:
    if view.row(memory_id) is None:
        raise StorageError("A backup was restored meanwhile, and the write set aside. Try again.")
    memory = view.memory(plan.row)
    others = set(view.changed_in(positions)) - {plan.row, *plan.related}
    apart = [row for row in heard if row not in plan.related] if memory.id == memory_id else []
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
