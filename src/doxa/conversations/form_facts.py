"""Form facts from the turns that the ledger marks as unread, and take the mark off."""

import threading
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from weakref import WeakKeyDictionary

from doxa.beliefs.draft import TraceSource
from doxa.beliefs.judge_turns import judge_new_turns
from doxa.beliefs.learn import learn_traces
from doxa.beliefs.rules.outcome import is_spent
from doxa.conversations import llm
from doxa.conversations.rules import llm_changes
from doxa.conversations.rules.safety_statements import safety_statements
from doxa.conversations.rules.topics import bears_on_safety
from doxa.conversations.unread import waiting
from doxa.core import forks
from doxa.core.enums import Act, Kind, Relation, Space
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import Event, MemoryRevised
from doxa.core.records.memory import Caller, Memory, Sifted, Statement
from doxa.engine import embed
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.open_persona import Persona
from doxa.engine.rules.earlier_turns import own_text, rows_before
from doxa.engine.rules.link_changes import LinkChanges
from doxa.search.recall import recall
from doxa.sessions import sleep
from doxa.text.answering import is_in_the_first_person
from doxa.view.view import View

RELATED = 20  # facts that the LLM is shown
PATIENCE = timedelta(days=1)  # after which a turn that the LLM keeps failing on is left to the gate

_locks: WeakKeyDictionary[Persona, threading.Lock] = WeakKeyDictionary()
forks.in_child(_locks.clear)


def form_waiting(
    context: Context,
    most: int | None,
    also: Collection[str] = (),
    stop: threading.Event | None = None,
) -> tuple[list[Sifted], list[str]]:
    """Read the `most` oldest unread turns, and `also` those. Return the facts, and notices.

    It may be cut off anywhere: a turn keeps its mark until its facts are stored.
    """

    def chosen(view: View) -> list[int]:
        rows, named = waiting(view, context), set(map(view.row, also))
        return sorted({*rows[:most], *(row for row in rows if row in named)})

    facts, notices, reachable = list[Sifted](), list[str](), True
    with _locks.setdefault(context.persona, threading.Lock()):  # in order, and each only once
        rows = context.read(chosen)
        if rows and context.read(embed.backlog) > 0:
            embed.work_off_backlog(context)
        for row in rows:
            if stop and stop.is_set():
                break
            reading = _Reading(context, row)
            reachable = reading.run(reachable)
            facts += reading.facts
            notices += reading.notices + _judge(context, row)
    return facts, list(dict.fromkeys(notices))


def _judge(context: Context, row: int) -> list[str]:
    """If this is cut off, the turn still waits for the audit."""
    return judge_new_turns(context, [context.read(lambda view: view.id(row))])


class _Reading:
    """One turn, read in the name of whoever stored it."""

    def __init__(self, context: Context, row: int) -> None:
        stamp = context.read(lambda view: view.added(row).stamp)
        author = context.caller if context.guarded else Caller(stamp.author, stamp.role)
        self._context = replace(context, caller=author, session=stamp.session, common=None)
        self._row = row
        self.facts: list[Sifted] = []
        self.notices: list[str] = []

    def run(self, reachable: bool) -> bool:
        """Return whether the LLM is worth asking about the next turn."""
        context, row = self._context, self._row
        source = context.read(self._source)
        if source is None or not source.own.strip():
            context.write(self._finish)
            return reachable
        asks = bool(context.settings.llm_url) and source.memory.space is not Space.CRISIS
        done, enough = not asks, False
        if asks and reachable:
            try:
                done, enough = True, self._ask(source)
            except llm.LlmError as error:
                reachable = error.answered
                done = reachable and context.now() - source.memory.recorded_at > PATIENCE
                later = "" if done else " It will be asked again."
                self.notices += embed.degraded(f"Facts were formed without the LLM. {error}{later}")
        if not enough:
            formed = sleep.form(context, [row], None)
            self.facts += formed.staged
            self.notices += formed.notices
            self._store(source, self._on_safety(source), "bears on health or safety")
        if done:
            context.write(self._finish)
        return reachable

    def _source(self, view: View) -> TraceSource | None:
        if is_spent(view, self._row):
            return None
        return TraceSource(view.memory(self._row), True, own_text(view, self._row))

    def _on_safety(self, source: TraceSource) -> list[Statement]:
        """What bears on safety, and the gate has passed over."""
        formed = self._context.read(
            lambda view: [view.memory(row).text.casefold() for row in _formed_from(view, self._row)]
        )
        found = islice(safety_statements(source.own), sleep.MOST_PER_SOURCE)
        missed = (fact for fact in found if not any(fact.casefold() in each for each in formed))
        return [Statement(fact, confidence=0.6) for fact in missed]

    def _ask(self, source: TraceSource) -> bool:
        """Store the LLM's changes. Return whether it saw the whole turn, and none was refused."""
        context, turn = self._context, source.memory

        def question(view: View) -> Memory | None:
            before = view.memories(list(rows_before(view, self._row))[:1]).values()
            asked = (each for each in before if each.speaker == "assistant")
            return next((each for each in asked if each.space is turn.space), None)

        message, kinds = llm_changes.shortened(source.own), (Kind.FACT, Kind.PREFERENCE, Kind.RULE)
        hits = recall(
            context,
            message,
            {"project": turn.project, "space": turn.space, "kind": kinds},
            *(RELATED, None, None),
            explain=False,
            counted=False,
        )
        request = llm_changes.request(turn, message, context.read(question), hits)
        reply = llm.complete(context.settings, request, llm_changes.SCHEMA)
        try:
            statements, refused = llm_changes.statements(reply, message, hits)
        except ValueError as error:
            raise llm.LlmError("Its reply is not the JSON that was asked for.", True) from error
        if refused:
            self.notices.append("Changes that the LLM could not ground in a message were refused.")
        try:
            self._store(source, statements, "chosen by the LLM")
        except (InputError, NotFoundError) as error:
            raise llm.LlmError("A fact that it would replace has just changed.", True) from error
        return not refused and len(source.own) <= llm_changes.LONGEST_MESSAGE

    def _store(self, source: TraceSource, statements: list[Statement], reason: str) -> None:
        for learned in filter(None, learn_traces(self._context, source, statements)):
            formed = learned.text, learned.confidence, [reason], source.memory.id
            self.facts.append(Sifted(*formed, learned.id, learned.outcome))
            self.notices += learned.notices

    def _finish(self, view: View) -> Change:
        """What users say of themselves lasts, since a profile shows it without retrieving it."""
        graph, plan = view.beliefs.graph, LinkChanges(view)
        plan.undone += graph.out(self._row, Relation.UNFORMED)
        for row in _formed_from(view, self._row) if plan else ():
            if _is_about_the_user(view.memory(row)):
                plan.undone += graph.out(row, Relation.STAGED)
        stamp = self._context.stamp_in(None)
        event = Event(MemoryRevised(view.id(self._row), Act.FORM, stamp, *plan.links()))
        return Change([event] if plan else [])


def _is_about_the_user(fact: Memory) -> bool:
    """Or about their household, their health, or how they want to be answered."""
    named = "the user" in fact.text.casefold() or is_in_the_first_person(fact.text)
    wished = fact.kind in (Kind.PREFERENCE, Kind.RULE)
    return named or wished or bears_on_safety(fact.text) or llm_changes.TAG in fact.tags


def _formed_from(view: View, turn: int) -> list[int]:
    return [edge.source for edge in view.beliefs.graph.into(turn, Relation.FORMED_FROM)]
