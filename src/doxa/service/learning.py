"""Store statements, each after the judge has weighed it against what is known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from doxa.core import checks
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import Content, Event, MemoryAdded, new_id
from doxa.core.progress import Report
from doxa.core.records import Learned, LearnedFile, Skipped, Statement
from doxa.core.words import CLAIMS, Kind, Relation, Space
from doxa.domain import formation, rivals
from doxa.domain.amendment import check_sight
from doxa.domain.authority import Voice
from doxa.domain.formation import Formation, Side
from doxa.domain.judge import Finding, Ruling
from doxa.formats.statements import read_statements
from doxa.service import embedding
from doxa.service.context import Context
from doxa.service.judging import Court
from doxa.service.persona import Change
from doxa.service.reading import find
from doxa.view.table import Array, best
from doxa.view.view import View

BATCH = 64  # statements whose model work is done together
_LINKS = (
    Relation.DEPENDS_ON,
    Relation.SUPERSEDES,
    Relation.REFINES,
    Relation.SUPPORTS,
    Relation.CONTRADICTS,
    Relation.ANSWERS,
)


@dataclass(frozen=True)
class _Draft:
    content: Content
    kind: Kind
    confidence: float
    at: datetime | None
    links: dict[Relation, list[str]]
    packed: bytes | None = None


def learn(context: Context, statement: Statement, project: str | None, space: str) -> Learned:
    learner = _Learner(context, project, space)
    [learned] = learner.learn([_draft(statement)])
    return learned


def learn_many(
    context: Context, statements: Iterable[Statement | str], project: str | None, space: str
) -> list[Learned]:
    """Every statement is checked before any is stored."""
    learner, drafts = _Learner(context, project, space), []
    for number, given in enumerate(checks.several(statements, "statements", checks.MAX_BATCH), 1):
        try:
            drafts.append(learner.checked(given))
        except (InputError, NotFoundError) as error:
            raise type(error)(f"Statement {number}: {error} None was stored.") from None
    return list(learner.learn(drafts))


def learn_file(
    context: Context, file: Path, project: str | None, space: str, report: Report
) -> LearnedFile:
    """A bad line costs only that line."""
    learner, drafts, problems = _Learner(context, project, space), [], []
    for line, statement in read_statements(file):
        try:
            if isinstance(statement, InputError):
                raise statement
            drafts.append(learner.checked(statement))
        except (InputError, NotFoundError) as error:
            problems.append(Skipped(line, str(error)))
        if len(drafts) + len(problems) > checks.MAX_BATCH:
            raise InputError(f"{file} has more than {checks.MAX_BATCH:,} lines. Split it.")
    if not drafts:
        cause = f"Line {problems[0].line}: {problems[0].reason}" if problems else "It is empty."
        raise InputError(f"No line of {file} is a statement. {cause}")
    learned = []
    for each in learner.learn(drafts):
        learned.append(each)
        report(len(learned), len(drafts))
    return LearnedFile(learned, problems)


def _draft(statement: Statement) -> _Draft:
    content = Content(
        text=checks.text(statement.text),
        tags=checks.tags(statement.tags),
        attributes=checks.attributes(statement.attributes),
        key=None if statement.key is None else checks.name(statement.key, "key"),
        ref=checks.optional(statement.ref, "ref"),
        branch=checks.optional(statement.branch, "branch"),
        commit=checks.optional(statement.commit, "commit"),
    )
    links = {
        relation: [checks.text(each, f"id in {relation}", checks.MAX_NAME) for each in ids]
        for relation in _LINKS
        if (
            ids := checks.several(getattr(statement, relation), f"{relation} ids", checks.MAX_LINKS)
        )
    }
    at = None if statement.at is None else checks.moment(statement.at, "at")
    confidence = checks.share(statement.confidence, "confidence")
    return _Draft(content, checks.word(statement.kind, Kind), confidence, at, links)


class _Learner:
    def __init__(self, context: Context, project: str | None, space: str) -> None:
        self._context = context
        self._project, self._space = checks.project(project), checks.word(space, Space)
        self._court = Court(context, context.settings.judge_model_pairs)

    def checked(self, given: object) -> _Draft:
        if not isinstance(given, Statement | str):
            raise InputError(f"It must be text or a Statement, not {type(given).__name__}.")
        draft = _draft(Statement(given) if isinstance(given, str) else given)
        if draft.links:
            self._context.persona.read(lambda view: self._stated(view, draft))
        return draft

    def learn(self, drafts: Sequence[_Draft]) -> Iterator[Learned]:
        """In order, each in a write of its own, since each is judged against those before it."""
        for start in range(0, len(drafts), BATCH):
            batch = list(drafts[start : start + BATCH])
            contents = [draft.content for draft in batch]
            vectors, notices = embedding.embed_new(self._context.embedder, contents)
            for place, packed in enumerate(vectors):
                batch[place] = replace(batch[place], packed=packed)
            if len(batch) > 1:
                self._weigh_ahead(batch)
            yield from (self._store(draft, notices) for draft in batch)

    def _weigh_ahead(self, batch: list[_Draft]) -> None:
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

        self._court.weigh(self._context.persona.read(foresee))

    def _store(self, draft: _Draft, notices: list[str]) -> Learned:
        context, memory_id = self._context, new_id()
        plans: list[Formation] = []

        def hear(view: View) -> dict[int, Ruling]:
            linked = [row for rows in self._stated(view, draft).values() for row in rows]
            statement = self._statement(view, draft, context.now())
            return rivals.hearings(view, statement, linked, context.settings)

        def decide(view: View, findings: dict[int, Finding], provisional: bool) -> Change:
            stamp = context.stamp()  # under the lock, so that times follow the order of writes
            statement = self._statement(view, draft, stamp.time)
            voice, dated = Voice.of_caller(context.caller), draft.at is not None
            side = Side(statement.row, voice, statement.at, dated, draft.content.text)
            plan = formation.form(view, statement, side, self._stated(view, draft), findings)
            blind = draft.packed is None and draft.kind in CLAIMS
            if (provisional or blind) and plan.row == statement.row:
                plan.mark(plan.row, Relation.UNJUDGED)
            plans[:] = [plan]
            links, undone = plan.links(memory_id)
            added = MemoryAdded(
                id=memory_id,
                kind=draft.kind,
                space=self._space,
                classification=self._space.classification,
                project=self._project,
                confidence=draft.confidence,
                at=statement.at,
                stamp=stamp,
                links=links,
                undone=undone,
            )
            event = Event(added, draft.content)
            return Change([event], {0: draft.packed} if draft.packed else {})

        positions = self._court.write(hear, decide)
        notices = [*notices, *self._court.notices, *plans[0].notices]
        return context.persona.read(
            lambda view: _reply(view, memory_id, plans[0], positions, notices)
        )

    def _statement(self, view: View, draft: _Draft, now: datetime) -> rivals.Statement:
        vector: Array | None = None
        if draft.packed:
            vector = np.frombuffer(draft.packed, np.int8, view.index.width).astype(np.float32)
            vector /= np.linalg.norm(vector)
        row, project = len(view.index.memories), view.number(self._project)
        at = draft.at or now
        return rivals.Statement(row, draft.content, draft.kind, self._space, project, at, vector)

    def _stated(self, view: View, draft: _Draft) -> dict[Relation, list[int]]:
        stated = {
            relation: list(dict.fromkeys(view.beliefs.original(find(view, each)) for each in ids))
            for relation, ids in draft.links.items()
        }
        for rows in stated.values():
            for row in rows:
                check_sight(view, view.number(self._project), self._space, row)
        return stated


def _nearest(
    statement: rivals.Statement, others: list[rivals.Statement], count: int
) -> list[rivals.Statement]:
    if statement.vector is None or not others:
        return []
    cosines = np.array([other.vector @ statement.vector for other in others])
    return [others[which] for which in best(cosines, count)]


def _reply(
    view: View, memory_id: str, plan: Formation, positions: range, notices: list[str]
) -> Learned:
    memory = view.memory(plan.row)
    others = set(view.changed_in(positions)) - {plan.row, *plan.related}
    return Learned(
        **vars(memory),
        outcome=plan.outcome,
        related=[view.memory(row) for row in plan.related],
        affected=[view.memory(row) for row in sorted(others)],
        reinforcement=memory_id if memory.id != memory_id else None,
        notices=notices,
    )
