"""Rate limits, which hold across a server's workers."""

import math
import time
from collections.abc import Callable
from itertools import count

import msgspec

from doxa.doors.http.replies import ErrorCode, RefusedError
from doxa.doors.http.shared_state import SharedState

SWEPT_EVERY = 1000  # requests, after which the callers who owe nothing are dropped
ROUNDING = 1e-6  # seconds

# `rested` is when the caller's allowance will be whole again.
SCHEMA = "CREATE TABLE rates (caller BLOB PRIMARY KEY, rested REAL) WITHOUT ROWID"
_SPEND = (
    "INSERT INTO rates VALUES (?1, ?2 + ?3) ON CONFLICT DO UPDATE SET rested = max(rested, ?2) + ?3"
    f" WHERE rested + ?3 - ?2 <= 60 + {ROUNDING} RETURNING 1"
)


class Rate:
    """A caller may spend a minute's allowance at once, and it comes back evenly.

    It is for one thread.
    """

    def __init__(
        self,
        most: int,
        what: str,
        shared: SharedState,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._most, self._what, self._clock = most, what, clock
        self._db, self._calls = shared.database(what, SCHEMA), count(1)

    def spend(self, caller: object) -> None:
        name, now, cost = msgspec.json.encode(caller), self._clock(), 60 / self._most
        if next(self._calls) % SWEPT_EVERY == 0:
            self._db.run("DELETE FROM rates WHERE rested < ?", now)
        if not self._db.run(_SPEND, name, now, cost):
            rested = self._db.value("SELECT rested FROM rates WHERE caller = ?", name) or now
            wait = max(math.ceil(rested + cost - now - 60 - ROUNDING), 1)
            told = f"The limit is {self._most:,} {self._what} a minute. Try again in {wait} s."
            raise RefusedError(ErrorCode.over_rate, told, {"Retry-After": str(wait)})
