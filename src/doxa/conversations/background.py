"""Form facts on other threads, after `add` has returned."""

import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from doxa.core.errors import DoxaError
from doxa.engine.context import Context

log = logging.getLogger("doxa")

THREADS = 4  # users whose turns are read at once, which matters while an LLM is slow


class Background:
    """It holds nothing that matters: what is still to be done is marked in the ledger."""

    def __init__(self) -> None:
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process, since a fork has no threads
        self._queued: dict[tuple[int, str, str], Context] = {}
        self._closed = threading.Event()

    def form_facts(self, context: Context) -> None:
        key = os.getpid(), context.persona.name, context.caller.name
        pool = self._pools.setdefault(key[0], ThreadPoolExecutor(THREADS, "doxa-facts"))
        queued, self._queued[key] = key in self._queued, context
        if not queued:
            with suppress(RuntimeError):  # Python is ending, or the store is closing
                pool.submit(self._run, key)

    def close(self) -> None:
        """Wait for the turns that are being read, and leave the rest marked."""
        self._closed.set()
        if pool := self._pools.get(os.getpid()):
            pool.shutdown(cancel_futures=True)

    def _run(self, key: tuple[int, str, str]) -> None:
        from doxa.conversations.form_facts import form_waiting

        try:
            if context := self._queued.pop(key, None):
                with context.persona.as_writer():
                    form_waiting(context, None, stop=self._closed)
        except DoxaError as error:
            log.warning("Facts will be formed later. %s", error)
        except Exception as error:  # noqa: BLE001 - nobody waits for this thread
            log.error("Facts will be formed later. This failed with %s.", type(error).__name__)
