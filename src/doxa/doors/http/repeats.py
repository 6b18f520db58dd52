"""Idempotency keys: a write that is sent again is done once."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from weakref import WeakValueDictionary

import anyio
import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from doxa.core.errors import InputError
from doxa.doors.http.recent import Recent
from doxa.doors.http.replies import ErrorCode, JsonReply, RefusedError

HEADER = "Idempotency-Key"
KEY = "[!-~]{1,255}"
MOST_KEYS = 10_000
MOST_BYTES = 32 * 2**20  # in all the replies


@dataclass(frozen=True)
class ErasureWatch:
    persona: str
    erasures: Callable[[], int]
    """Grows whenever any process forgets anything in that persona."""


@dataclass
class _Done:
    persona: str
    digest: bytes
    code: int
    reply: bytes
    """Empty once it is dropped. The key stays, or a repeat would store a forgotten text again."""
    erasures: int | None
    """The ledger's count before the work began. None if the reply quotes no memory."""


def key_of(request: Request) -> str | None:
    key = request.headers.get(HEADER)
    if key is not None and not re.fullmatch(KEY, key):
        raise InputError(f"An {HEADER} is 1 to 255 ASCII characters, with no space.")
    return key


class Repeats:
    """In memory only."""

    def __init__(self, keys: int = MOST_KEYS, size: int = MOST_BYTES) -> None:
        self._size = size
        self._done: Recent[_Done] = Recent(keys)
        self._busy: WeakValueDictionary[Hashable, anyio.Lock] = WeakValueDictionary()

    async def once(
        self,
        key: Hashable,
        given: object,
        work: Callable[[], Awaitable[JsonReply]],
        watch: ErasureWatch,
        *,
        quotes: bool,
    ) -> JsonReply:
        """If `work` raises, the key stays unused."""
        digest = hashlib.sha256(msgspec.json.encode(given, order="sorted")).digest()
        async with self._busy.setdefault(key, anyio.Lock()):
            erasures = await run_in_threadpool(watch.erasures)
            self._drop_replies(watch.persona, erasures)
            if done := self._done.get(key):
                return _replayed(done, digest)
            reply = await work()
            watched = erasures if quotes and reply.status_code != ErrorCode.waiting.code else None
            self._done.use(
                key,
                lambda: _Done(watch.persona, digest, reply.status_code, bytes(reply.body), watched),
            )
            return reply

    def _drop_replies(self, persona: str, erasures: int) -> None:
        room = self._size
        for done in reversed(self._done.values()):
            stale = done.persona == persona and done.erasures not in (None, erasures)
            if stale or len(done.reply) > room:
                done.reply = b""
            room -= len(done.reply)


def _replayed(done: _Done, digest: bytes) -> JsonReply:
    if done.digest != digest:
        raise RefusedError(ErrorCode.key_reused, f"That {HEADER} was used with another body.")
    if not done.reply:
        raise RefusedError(
            ErrorCode.already_done,
            "This request was done, and is not done again. Its reply is no longer kept, "
            "because it might hold what has since been forgotten, or for lack of room.",
        )
    return JsonReply(msgspec.Raw(done.reply), done.code, {"Idempotent-Replayed": "true"})
