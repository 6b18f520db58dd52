"""Threads that do an event loop's blocking calls, of which writes can never take all."""

import asyncio
import os
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

READS = 16  # at once. More would only take turns at the interpreter, or at a model.
WRITES = 64  # at once. Most of them wait: for a lock, the disk or an LLM.
WRITES_PER_PERSONA = 4  # they commit one by one, and the others can embed meanwhile

Result = TypeVar("Result")


class CallThreads:
    """Reads and writes have separate threads, and one persona's writes get only a few.

    A call that is cancelled before it has a thread never runs. Any other runs to its end.
    """

    def __init__(self) -> None:
        self._pools: dict[tuple[int, int], ThreadPoolExecutor] = {}
        self._turns: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def read(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._submit(READS, work))

    async def write(self, work: Callable[[], Result], persona: Hashable) -> Result:
        loop, turns = asyncio.get_running_loop(), self.turns(persona)

        def give_back(_: object) -> None:
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(turns.release)

        await turns.acquire()
        running = self._submit(WRITES, work)
        running.add_done_callback(give_back)  # when the work ends, and not when the wait does
        return await asyncio.wrap_future(running)

    def turns(self, persona: Hashable) -> asyncio.Semaphore:
        """What a write to this persona holds, on this event loop."""
        key = asyncio.get_running_loop(), persona
        return self._turns.setdefault(key, asyncio.Semaphore(WRITES_PER_PERSONA))

    def finish(self) -> None:
        """Wait for the calls that have been given to a thread. A later call gets new threads."""
        pools, self._pools = self._pools, {}
        for (process, _), pool in pools.items():
            if process == os.getpid():
                pool.shutdown()

    def _submit(self, size: int, work: Callable[[], Result]) -> Future[Result]:
        key = os.getpid(), size  # a fork has no threads
        if (pool := self._pools.get(key)) is None:
            pool = self._pools.setdefault(key, ThreadPoolExecutor(size, "doxa-call"))
        return pool.submit(copy_context().run, work)
