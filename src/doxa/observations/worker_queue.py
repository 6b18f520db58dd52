"""Jobs that are done in order, on a thread that lives only while there are some."""

import threading
from collections import deque
from collections.abc import Callable
from weakref import WeakSet

from doxa.core import forks

Job = Callable[[], None]


class WorkerQueue:
    """A job must not raise.

    The thread is no daemon, so the work is finished at exit. `atexit` would not do for that: the
    children of `multiprocessing` skip it.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._worker: threading.Thread | None
        self._reset()
        _all.add(self)

    def add(self, job: Job) -> bool:
        """False if there is no room."""
        with self._changed:
            if len(self._jobs) >= self._limit:
                return False
            if self._worker is None:
                worker = threading.Thread(target=self._work, name="doxa-observer", daemon=False)
                worker.start()
                self._worker = worker
            self._jobs.append(job)
            return True

    def wait(self, timeout: float | None = None) -> bool:
        """For the jobs that are there now, whatever other threads add meanwhile."""
        with self._changed:
            target = self._done + len(self._jobs)
            return self._changed.wait_for(lambda: self._done >= target, timeout)

    def _work(self) -> None:
        while job := self._next():
            job()
            with self._changed:
                self._jobs.popleft()
                self._done += 1
                self._changed.notify_all()

    def _next(self) -> Job | None:
        with self._changed:
            if self._worker is not threading.current_thread():  # its start was interrupted
                return None
            if not self._jobs:
                self._worker = None
            return self._jobs[0] if self._jobs else None

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[Job] = deque()
        self._done = 0
        self._worker = None


_all: WeakSet[WorkerQueue] = WeakSet()


def _in_child() -> None:
    """The parent does what was waiting."""
    for backlog in _all:
        backlog._reset()


forks.in_child(_in_child)
