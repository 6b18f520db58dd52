"""`Doxa.observer`: watch a host's messages, and never get in their way."""

import threading
import tomllib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from importlib.resources import files
from typing import Any, Self, TypeVar

from doxa.core import checks
from doxa.core.enums import Capability
from doxa.core.errors import PendingError, StorageError
from doxa.core.records.observers import Annotation, Counts
from doxa.core.records.sessions import Block
from doxa.core.settings import Settings
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs
from doxa.engine.mask_secrets import masked_document
from doxa.observations.counters import ObserverCounters
from doxa.observations.records import Observations
from doxa.observations.rules.messages import DISPATCH, Message
from doxa.observations.rules.modules import Rules, compiled
from doxa.observations.rules.observe_rule import EnrichRule, ObserveRule, Rule
from doxa.observations.rules.truncate import KEPT, TAKEN, cut
from doxa.observations.worker_queue import WorkerQueue
from doxa.sessions import capture
from doxa.sessions.context_block import context_for

MOST_WAITING = 1000  # observations: some seconds of writing
MOST_SEARCHES = 32
DEADLINE = 0.5  # seconds for the enricher

AnyRule = TypeVar("AnyRule", bound=Rule)


@dataclass(frozen=True)
class _Seen:
    """What a rule took from a message. None of it is the host's any more."""

    rule: ObserveRule
    message_kind: str
    correlation_id: object
    ref: object
    fields: dict[str, Any]
    at: datetime


class Observer:
    """Records what a host's messages say, in the background. Get one from `Doxa.observer`.

    Making one raises if a rule is bad. After that, no message and no store makes it raise.
    """

    def __init__(
        self, context: Context, modules: Mapping[str, Any] | None, project: str | None
    ) -> None:
        self.rules = rules_in_force(context.settings, modules)
        self._observing, self._enriching = _by_type(self.rules.observe), _by_type(self.rules.enrich)
        self._context, self._project = context, checks.project(project)
        # This imports the masks. A fork could catch the writing thread halfway through that.
        masked_document("")
        self._writes, self._searches = WorkerQueue(MOST_WAITING), WorkerQueue(MOST_SEARCHES)
        self._fates = ObserverCounters()
        self._closed = self._given_up = False

    def observe_dispatch(self, message_kind: str, correlation_id: object, payload: object) -> None:
        """Record what the rules take from a message that the host has finished with."""
        self.observe_phase(DISPATCH, message_kind, correlation_id, payload)

    def observe_phase(
        self,
        phase: str,
        message_kind: str,
        correlation_id: object,
        payload: object,
        *,
        before: object = None,
        outcome: object = None,
        handler: object = None,
    ) -> None:
        """Record what the rules for one phase take from a message, after that phase."""
        message = Message(payload, phase, before, outcome, handler)
        for rule in _for(self._observing, message_kind):
            with self._fates.contained(rule):
                if rule.applies(message):
                    ids = cut(correlation_id, TAKEN), cut(message.first(rule.ref), TAKEN)
                    seen = _Seen(
                        rule, message_kind, *ids, rule.fields(message), self._context.now()
                    )
                    self._queue(self._writes, rule, partial(self._write, seen))

    def enrich(
        self, message_kind: str, payload: object, *, deadline: float = DEADLINE
    ) -> list[Annotation]:
        """Return the memories that bear on a message, as far as found in `deadline` seconds."""
        message = Message(payload)
        searches: list[tuple[EnrichRule, Future[Annotation | None]]] = []
        for rule in _for(self._enriching, message_kind):
            with self._fates.contained(rule):
                if rule.applies(message) and (words := rule.words(message)):
                    found: Future[Annotation | None] = Future()
                    if self._queue(self._searches, rule, partial(self._search, rule, words, found)):
                        searches.append((rule, found))
        if searches:
            with self._fates.contained(searches[0][0]):
                self._searches.wait(min(deadline, threading.TIMEOUT_MAX))
        annotations = []
        for rule, found in searches:
            if found.cancel() or not found.done():
                self._fates.lose("late", rule, "Its search missed the deadline.")
            elif annotation := found.result():
                annotations.append(annotation)
        return annotations

    @property
    def counts(self) -> Counts:
        """What has become of the messages so far."""
        return self._fates.counts

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until what has been observed is stored or counted as lost. False if time ran out."""
        return self._writes.wait(timeout)

    def close(self) -> None:
        """Store what is waiting, and take no more."""
        self._closed = True
        self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _queue(self, backlog: WorkerQueue, rule: Rule, job: Callable[[], None]) -> bool:
        if not self._closed and backlog.add(job):
            return True
        why = "The observer is closed." if self._closed else "The queue is full."
        self._fates.lose("dropped", rule, why)
        return False

    def _write(self, seen: _Seen) -> None:
        if self._given_up:
            self._fates.lose("dropped", seen.rule, "The store failed while closing.")
            return
        with self._fates.contained(seen.rule):
            try:
                self._fates.count(self._store(seen))
            except PendingError:
                self._fates.count("pending")
            except StorageError:
                # Or the host's exit would wait out a lock once for each observation.
                self._given_up = self._closed or not threading.main_thread().is_alive()
                raise

    def _store(self, seen: _Seen) -> str:
        rule, project = seen.rule, self._project
        if rule.capture and not self._context.read(lambda view: capture.is_on(view, project)):
            return "skipped"
        fields, _ = masked_document(seen.fields)
        Observations(self._context).record(
            rule.fact_kind,
            {name: cut(value, KEPT) for name, value in fields.items()},
            space=rule.space,
            classification=rule.classification,
            tags=rule.tags,
            message_kind=seen.message_kind,
            correlation_id=None if seen.correlation_id is None else _label(seen.correlation_id),
            at=seen.at,
            ref=None if seen.ref in (None, "") else _label([rule.title, seen.ref]),
            project=project,
        )
        return "recorded"

    def _search(self, rule: EnrichRule, words: str, found: Future[Annotation | None]) -> None:
        if not found.set_running_or_notify_cancel():
            return
        annotation = None
        with self._fates.contained(rule):
            block = _Enricher(self._context).context(rule, words, self._project)
            annotation = Annotation(rule.title, block.text, block.hits) if block.text else None
        found.set_result(annotation)


class _Enricher(Verbs):
    @needs(Capability.READ)
    def context(self, rule: EnrichRule, words: str, project: str | None) -> Block:
        filters: Filters = {
            "project": project,
            "kind": rule.kinds,
            "space": rule.spaces,
            "tags": rule.tags,
        }
        return context_for(
            self._context, words, filters, rule.budget, rule.limit, None, False, None
        )


def rules_in_force(settings: Settings, modules: Mapping[str, Any] | None = None) -> Rules:
    return compiled(_shipped(), {} if modules is None else modules, settings.modules)


@cache
def _shipped() -> dict[str, Any]:
    found = sorted((files("doxa.core") / "modules").iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in found
        if file.name.endswith(".toml")
    }


def _by_type(rules: Sequence[AnyRule]) -> dict[str, list[AnyRule]]:
    index: dict[str, list[AnyRule]] = {}
    for rule in rules:
        for message_type in rule.message_types if rule.enabled else ():
            index.setdefault(message_type, []).append(rule)
    return index


def _for(index: Mapping[str, list[AnyRule]], message_kind: object) -> list[AnyRule]:
    return index.get(message_kind, []) if isinstance(message_kind, str) else []


def _label(value: object) -> str:
    return checks.spelling(value)[: checks.MAX_VALUE]
