"""Let reads go before a heavy write at the interpreter, which runs one thread at a time.

A read lets go of the interpreter at each SQL statement, a few hundred times in all, and a busy
thread may then keep it for 5 ms. So a heavy write stands still while reads are under way.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from doxa.core import forks

HEAVY = 0.5  # seconds of CPU, after which a write gives way. An ordinary one never does.
LONGEST_STOP = 0.05  # seconds: enough for a read
RUN_PER_STOP = 0.25  # times as long as it stood still, so that endless reads only slow a write

Given = TypeVar("Given")
Result = TypeVar("Result")


class _Thread(threading.local):
    reading = False
    heavy_at: float | None = None
    """While it writes, the time on its CPU clock from which it gives way."""
    runs_until = 0.0


class _Reads:
    def __init__(self) -> None:
        self.count = 0
        self.changed = threading.Condition()


_thread, _reads = _Thread(), _Reads()


@contextmanager
def read_expected() -> Iterator[None]:
    """A read is under way, on whichever threads."""
    reads = _reads
    with reads.changed:
        reads.count += 1
    try:
        yield
    finally:
        with reads.changed:
            reads.count -= 1
            if not reads.count:
                reads.changed.notify_all()


@contextmanager
def reading() -> Iterator[None]:
    """This thread reads. Nothing that it writes on the way gives way, or it would to itself."""
    before, _thread.reading = _thread.reading, True
    try:
        with read_expected():
            yield
    finally:
        _thread.reading = before


@contextmanager
def writing(after: float | None = None) -> Iterator[None]:
    """This thread writes, and gives way once it is heavy, or `after` so many seconds of CPU."""
    before, allowed = _thread.heavy_at, HEAVY if after is None else after
    _thread.heavy_at = time.thread_time() + allowed if before is None else before
    try:
        yield
    finally:
        _thread.heavy_at = before


def give_way() -> None:
    """For loops that a write may spend long in. It costs next to nothing unless it stops."""
    reads, thread = _reads, _thread
    if not reads.count or thread.heavy_at is None or thread.reading:
        return
    if (now := time.monotonic()) >= thread.runs_until and time.thread_time() >= thread.heavy_at:
        with reads.changed:
            reads.changed.wait_for(lambda: not reads.count, LONGEST_STOP)
        after = time.monotonic()
        thread.runs_until = after + RUN_PER_STOP * (after - now)


def helping(work: Callable[[Given], Result]) -> Callable[[Given], Result]:
    """Return `work` for other threads. If this one gives way by now, they do before each call."""
    heavy_at = _thread.heavy_at
    if heavy_at is None or _thread.reading or time.thread_time() < heavy_at:
        return work

    def politely(given: Given) -> Result:
        with writing(after=0):
            give_way()
        return work(given)

    return politely


def _forget_reads() -> None:
    global _reads
    _reads = _Reads()


forks.in_child(_forget_reads)
