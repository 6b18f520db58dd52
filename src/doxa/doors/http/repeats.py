"""Idempotency keys: a write that is sent again is done once, whichever worker it reaches."""

import hashlib
import logging
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout
from starlette.requests import Request

from doxa.core.errors import InputError, StorageError
from doxa.doors.http.replies import ErrorCode, JsonReply, RefusedError
from doxa.doors.http.shared_state import SharedState

log = logging.getLogger("doxa")

HEADER = "Idempotency-Key"
KEY = "[!-~]{1,255}"
MOST_KEYS = 10_000
MOST_BYTES = 32 * 2**20  # in all the replies

# `code` is NULL while `worker` is at it. A dropped reply is NULL, and its key stays, or a repeat
# would store a forgotten text again. `erasures` is the persona's count before the work began, or
# NULL if the reply quotes no memory. `sent` is how many bytes all earlier replies had.
SCHEMA = """
CREATE TABLE repeats (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB UNIQUE, digest BLOB, worker TEXT,
    persona TEXT, code INTEGER, erasures INTEGER, sent INTEGER, reply BLOB
);
CREATE INDEX kept_by_persona ON repeats (persona, erasures) WHERE reply IS NOT NULL;
CREATE INDEX kept_by_age ON repeats (sent) WHERE reply IS NOT NULL;
CREATE TABLE total (sent INTEGER);
INSERT INTO total VALUES (0)
"""
_DROP = "UPDATE repeats SET reply = NULL WHERE reply IS NOT NULL AND"


@dataclass(frozen=True)
class ErasureWatch:
    persona: str
    erasures: Callable[[], int]
    """Grows whenever any process forgets anything in that persona."""


class _Earlier(NamedTuple):
    digest: bytes
    worker: str
    code: int | None
    reply: bytes | None


def key_of(request: Request) -> str | None:
    key = request.headers.get(HEADER)
    if key is not None and not re.fullmatch(KEY, key):
        raise InputError(f"An {HEADER} is 1 to 255 ASCII characters, with no space.")
    return key


class Repeats:
    """One worker's way to the keys. It is safe between threads."""

    def __init__(self, shared: SharedState, keys: int = MOST_KEYS, size: int = MOST_BYTES) -> None:
        self._keys, self._size, self._folder = keys, size, shared.folder
        self._db, self._lock = shared.database("repeats", SCHEMA), threading.Lock()
        self._worker = secrets.token_hex(8)
        if self._folder:  # held until this process ends, however it does
            self._alive = FileLock(self._folder / f"{self._worker}.lock", thread_local=False)
            self._alive.acquire()

    def once(
        self,
        key: object,
        given: object,
        work: Callable[[], JsonReply],
        watch: ErasureWatch,
        *,
        quotes: bool,
    ) -> JsonReply | None:
        """None while another request is at work under this key. If `work` raises, it stays free."""
        name, digest, erasures = _digest(key), _digest(given), watch.erasures()
        if earlier := self._claim(name, digest, watch.persona, erasures):
            return self._replayed(earlier, digest)
        try:
            reply = work()
        except BaseException:
            with self._changing():
                self._db.run("DELETE FROM repeats WHERE key = ?", name)
            raise
        watched = erasures if quotes and reply.status_code != ErrorCode.waiting.code else None
        try:
            self._keep(name, reply, watched)
        except StorageError as error:  # the write is done, and must not be reported as failed
            log.error("A reply was not kept for a repeat. %s", error)
        return reply

    def _claim(self, name: bytes, digest: bytes, persona: str, erasures: int) -> _Earlier | None:
        """The earlier request under this key, or else None, and the key is now this one's."""
        with self._changing():
            for other in "<>":
                self._db.run(f"{_DROP} persona = ? AND erasures {other} ?", persona, erasures)
            query = "SELECT digest, worker, code, reply FROM repeats WHERE key = ?"
            if found := self._db.run(query, name):
                return _Earlier(*found[0])
            serial = self._db.value(
                "INSERT INTO repeats (key, digest, worker, persona) VALUES (?, ?, ?, ?)"
                " RETURNING serial",
                *(name, digest, self._worker, persona),
            )
            old = "DELETE FROM repeats WHERE serial <= ? AND code IS NOT NULL"
            self._db.run(old, serial - self._keys)
        return None

    def _keep(self, name: bytes, reply: JsonReply, erasures: int | None) -> None:
        body = bytes(reply.body)
        with self._changing():
            total = self._db.value("UPDATE total SET sent = sent + ? RETURNING sent", len(body))
            self._db.run(
                "UPDATE repeats SET code = ?, erasures = ?, sent = ?, reply = ? WHERE key = ?",
                *(reply.status_code, erasures, total - len(body), body, name),
            )
            self._db.run(f"{_DROP} sent < ?", total - self._size)

    def _replayed(self, earlier: _Earlier, digest: bytes) -> JsonReply | None:
        if earlier.digest != digest:
            raise RefusedError(ErrorCode.key_reused, f"That {HEADER} was used with another body.")
        if earlier.code is None:
            if self._has_died(earlier.worker):
                raise RefusedError(
                    ErrorCode.unconfirmed,
                    "The worker that had this request died, so the write may or may not be stored. "
                    "Look for it before you send it under a new key.",
                )
            return None
        if earlier.reply is None:
            raise RefusedError(
                ErrorCode.already_done,
                "This request was done, and is not done again. Its reply is no longer kept, "
                "because it might hold what has since been forgotten, or for lack of room.",
            )
        return JsonReply(msgspec.Raw(earlier.reply), earlier.code, {"Idempotent-Replayed": "true"})

    def _has_died(self, worker: str) -> bool:
        if self._folder is None or worker == self._worker:
            return False
        try:
            with FileLock(self._folder / f"{worker}.lock", blocking=False):
                return True
        except Timeout:
            return False

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock, self._db.transaction(write=True):
            yield


def _digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()
