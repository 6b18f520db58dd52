"""One call to the server, from its first request to its result. It does no I/O itself."""

import random
import uuid
from collections.abc import Mapping
from typing import Any

import httpx2
import msgspec

from doxa.client.arguments import as_json
from doxa.client.route import Route
from doxa.core import checks, errors
from doxa.core.records.memory import Hit, Hits

FIRST_PAUSE = 0.25  # seconds before the first retry. Each later pause is twice as long.
LONGEST_PAUSE = 60  # seconds: the server's rate is by the minute, so it never asks for more

ERRORS: dict[str, type[errors.DoxaError]] = {
    "malformed": errors.InputError,
    "too_large": errors.InputError,
    "invalid": errors.InputError,
    "changed": errors.ChangedError,
    "not_found": errors.NotFoundError,
    "unauthenticated": errors.PassportError,
    "denied": errors.AccessError,
    "wrong_host": errors.AccessError,
    "over_rate": errors.BudgetError,
    "over_budget": errors.BudgetError,
    "unavailable": errors.StorageError,
    "unconfirmed": errors.UnconfirmedError,
}
"""By a refusal's `status`. Any other is a plain `DoxaError`."""

_NEVER_SENT = httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout
_PROXY_TROUBLE = 429, 502, 503, 504


class _Refusal(msgspec.Struct):
    status: str
    reason: str
    retryable: bool
    request: str | None = None


class Call:
    """Until it is `done`: wait for `pause` seconds, post `request`, and tell it what came of that.

    `replied` and `failed` raise the library's error once there is no point in trying again.
    """

    def __init__(
        self,
        server: str,
        route: Route,
        arguments: Mapping[str, Any],
        headers: Mapping[str, str],
        retries: int,
    ) -> None:
        self._server, self._route, self._retries = server, route, retries
        self._arguments, self._failures, self._may_be_stored = arguments, 0, False
        self.done, self.pause = False, 0.0
        self.result: Any = []
        key = {"Idempotency-Key": uuid.uuid4().hex} if route.writes else {}
        self.request: dict[str, Any] = {
            "url": server + route.path,
            "headers": {**headers, **key},
            "content": self._body(),
        }

    def replied(self, reply: httpx2.Response) -> None:
        try:
            if reply.status_code == 200:
                return self._read(msgspec.json.decode(reply.content))
            refusal = msgspec.json.decode(reply.content, type=_Refusal)
        except (msgspec.DecodeError, UnicodeError, LookupError, TypeError):
            return self._replied_by_another(reply)
        if refusal.request is not None:
            raise errors.PendingError(refusal.reason, refusal.request)
        error = ERRORS.get(refusal.status, errors.DoxaError)(refusal.reason)
        if not refusal.retryable:
            raise error
        return self._retry(error, _retry_after(reply))

    def failed(self, error: httpx2.RequestError) -> None:
        self._may_be_stored |= self._route.writes and not isinstance(error, _NEVER_SENT)
        self._retry(self._unreachable(str(error).rstrip(".") or type(error).__name__))

    def _replied_by_another(self, reply: httpx2.Response) -> None:
        if reply.status_code not in _PROXY_TROUBLE:
            raise errors.DoxaError(
                f"{self._server} answered {reply.status_code}, but not as Doxa does. "
                "Check the URL, and that the server is no older than this client."
            ) from None
        self._may_be_stored |= self._route.writes and reply.status_code >= 500
        self._retry(self._unreachable(f"a proxy said {reply.status_code}"), _retry_after(reply))

    def _unreachable(self, cause: str) -> errors.DoxaError:
        return errors.UnreachableError(
            f"The Doxa server at {self._server} does not answer ({cause}). "
            "Check the URL, and that `doxa serve` is running."
        )

    def _retry(self, error: errors.DoxaError, asked: int = 0) -> None:
        if self._failures < self._retries and asked <= LONGEST_PAUSE:
            backoff = min(FIRST_PAUSE * 2**self._failures, LONGEST_PAUSE)
            self.pause = asked + backoff * random.uniform(0.5, 1)  # so that clients spread out
            self._failures += 1
        elif self._may_be_stored:
            told = "The write may be stored: look before you repeat it."
            raise errors.UnconfirmedError(f"{error} {told}") from None
        else:
            raise error from None

    def _read(self, reply: Any) -> None:
        route, self.done = self._route, True
        if route.result is Hits:
            hits = msgspec.convert(reply["hits"], list[Hit])
            self.result = Hits(hits, reply["omitted"], reply["notices"])
            self.result.expired = reply["expired"]
            return
        result = msgspec.convert(reply[route.under] if route.under else reply, route.result)
        if not route.paged:
            self.result = result
            return
        self.result += result
        self.done = not result or len(self.result) >= reply["total"]
        self.pause, self.request["content"] = 0, self._body()

    def _body(self) -> bytes:
        page = {"limit": checks.MAX_HITS, "offset": len(self.result)} if self._route.paged else {}
        return as_json({**self._arguments, **page})


def _retry_after(reply: httpx2.Response) -> int:
    """Return the seconds that the reply asks for. A date, which Doxa never sends, counts as 0."""
    given = reply.headers.get("Retry-After", "")
    return int(given) if given.isdecimal() else 0
