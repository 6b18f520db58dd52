"""Connections to one database, kept for reuse.

psycopg's own pool connects in the background, so its caller learns of a refusal only by timing
out, and never why. Here the caller connects, so a failure is quick and names its cause.
"""

import math
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.pq import TransactionStatus

from doxa.core import forks
from doxa.core.errors import ConnectionLostError, DoxaError, StorageError, UnreachableError
from doxa.ledger.postgres.address import DatabaseAddress

IDLE = 8  # connections kept. Those in use have no bound, so that no persona waits for another.
REST = 4  # after a failure, times as long as it took: a silent host must not slow every call

Result = TypeVar("Result")


class TimedConnection(psycopg.Connection[Any]):
    deadline: float | None = None
    """Seconds for each reply. TCP alone never notices a server or a proxy that has frozen."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.deadline)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise _SilenceError(f"it gave no reply for {self.deadline:g} seconds") from None


class _SilenceError(psycopg.OperationalError):
    pass


class Pool:
    """`greet` is given each new connection, and may refuse it."""

    def __init__(
        self, address: DatabaseAddress, timeout: float, greet: Callable[[TimedConnection], None]
    ) -> None:
        self.address, self.timeout, self._greet = address, timeout, greet
        self._idle: list[TimedConnection] = []
        self._lock = threading.Lock()
        self._resting = 0.0, ""
        weakref.finalize(self, _close, self._idle)
        _pools.add(self)

    def call(self, work: Callable[[TimedConnection], Result], deadline: float) -> Result:
        """For work that may safely be done twice."""
        connection, result = self.take(work, deadline)
        self.give_back(connection)
        return result

    def take(
        self, first: Callable[[TimedConnection], Result], deadline: float
    ) -> tuple[TimedConnection, Result]:
        """A connection on which `first` has run. One that died while idle is replaced."""
        if time.monotonic() < self._resting[0]:
            raise UnreachableError(self._resting[1])
        with self._lock:
            kept = self._idle.pop() if self._idle else None
        began, connection = time.monotonic(), kept
        try:
            connection = kept or self._connect()
            connection.deadline = deadline
            return connection, first(connection)
        except BaseException as error:
            lost = connection is None or connection.closed
            if connection:
                self.give_back(connection)
            if not isinstance(error, psycopg.Error):
                raise
            if not (lost and isinstance(error, psycopg.OperationalError)):
                raise self._refusal(error) from error
            self.close()
            if kept and not isinstance(error, _SilenceError):
                return self.take(first, deadline)
            told = f"The database {self.address} cannot be reached: {_said(error)}."
            now = time.monotonic()
            self._resting = now + REST * min(now - began, self.timeout), told
            raise UnreachableError(told) from error

    @contextmanager
    def translating(self, connection: TimedConnection) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if not connection.closed:
                raise self._refusal(error) from error
            raise ConnectionLostError(
                f"The connection to {self.address} was lost: {_said(error)}. Nothing was written."
            ) from error

    def give_back(self, connection: TimedConnection) -> None:
        """Closing one rolls back whatever it has left open."""
        with self._lock:
            clean = connection.info.transaction_status is TransactionStatus.IDLE
            if clean and len(self._idle) < IDLE:
                self._idle.append(connection)
                return
        connection.close()

    def wake(self) -> None:
        """Let the next call try the server, however lately it failed."""
        self._resting = 0.0, ""

    def close(self) -> None:
        with self._lock:
            _close(self._idle)

    def _connect(self) -> TimedConnection:
        options: dict[str, Any] = {
            "application_name": "doxa",
            "connect_timeout": math.ceil(self.timeout),
            "target_session_attrs": "primary",  # a standby that lags would seem to be cut short
            **self.address.options,
            "client_encoding": "UTF8",  # or a SQL_ASCII database would give text as bytes
        }
        # Nothing is prepared or set for a session, since a pooler lends each transaction its own.
        connection = TimedConnection.connect(autocommit=True, prepare_threshold=None, **options)
        try:
            connection.deadline = self.timeout
            self._greet(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _refusal(self, error: psycopg.Error) -> DoxaError:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return StorageError(
                f"Another process has kept this persona locked in {self.address} for too long. "
                "Try again, or raise the setting lock_timeout."
            )
        return StorageError(f"The database {self.address} refused: {_said(error)}.")


def _said(error: psycopg.Error) -> str:
    first = str(error).strip().partition("\n")[0]
    return first.removeprefix("connection failed: ").rstrip(".") or type(error).__name__


def _close(connections: list[TimedConnection]) -> None:
    while connections:
        connections.pop().close()


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()
_inherited: list[TimedConnection] = []  # closing one of these would end the parent's session


def _in_child() -> None:
    for pool in _pools:
        _inherited.extend(pool._idle)
        pool._idle.clear()
        pool._lock = threading.Lock()


forks.in_child(_in_child)
