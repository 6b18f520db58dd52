"""Count what became of an observer's work, and log its losses without their text."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.core import forks
from doxa.core.errors import DoxaError, InputError
from doxa.core.records.observers import Counts
from doxa.observations.rules.observe_rule import Rule

log = logging.getLogger("doxa.observer")

_lock = threading.RLock()
forks.around(_lock.acquire, _lock.release)


class ObserverCounters:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    @property
    def counts(self) -> Counts:
        with _lock:
            return Counts(**self._counts)

    def count(self, fate: str) -> int:
        with _lock:
            self._counts[fate] += 1
            return self._counts[fate]

    def lose(self, fate: str, rule: Rule, why: str) -> None:
        count = self.count(fate)
        if count <= 10 or count.bit_count() == 1:  # a broken store must not flood the host's log
            log.warning("Rule %s: %s That makes %d %s.", rule.title, why, count, fate)

    @contextmanager
    def contained(self, rule: Rule) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - nothing may reach the host
            may_quote = isinstance(error, InputError) or not isinstance(error, DoxaError)
            self.lose("failed", rule, f"{type(error).__name__}." if may_quote else str(error))
