"""`Doxa.dispatches`: an observer's work, done in the call, for a host in another process."""

from collections.abc import Callable
from typing import Any

from doxa.core.enums import Capability
from doxa.core.records.observers import Annotation, Counts
from doxa.engine.guards import Verbs, needs
from doxa.observations.observer import Observer
from doxa.observations.rules.messages import DISPATCH
from doxa.observations.rules.observe_rule import Rule
from doxa.observations.worker_queue import WorkerQueue


class Dispatches(Verbs):
    """`Doxa.dispatches`: an observer's work, done in the call, for a host in another process."""

    @needs(Capability.WRITE)
    def observe(
        self,
        message_kind: str,
        payload: Any,
        *,
        correlation_id: str | None = None,
        phase: str = DISPATCH,
        before: Any = None,
        outcome: Any = None,
        handler: Any = None,
        project: str | None = None,
    ) -> Counts:
        """Record what the rules take from one message, and say what became of it."""
        observer = _AtOnce(self._context, None, project)
        around = {"before": before, "outcome": outcome, "handler": handler}
        observer.observe_phase(phase, message_kind, correlation_id, payload, **around)
        return observer.counts

    @needs(Capability.READ)
    def enrich(
        self, message_kind: str, payload: Any, *, project: str | None = None
    ) -> list[Annotation]:
        """Return the memories that bear on a message, however long the search takes."""
        return _AtOnce(self._context, None, project).enrich(message_kind, payload)


class _AtOnce(Observer):
    def _queue(self, backlog: WorkerQueue, rule: Rule, job: Callable[[], None]) -> bool:
        job()
        return True
