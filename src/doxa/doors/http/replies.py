"""A reply as JSON, and every refusal in one shape."""

import logging
from collections.abc import Mapping
from enum import Enum

import msgspec
from msgspec import Struct
from starlette.responses import Response

from doxa.core import errors

log = logging.getLogger("doxa")

AS_OF = "Doxa-As-Of"  # on a reply that was read from the view, with the database out of reach


class Refusal(Struct, omit_defaults=True):
    """Why there is no result. If `retryable`, the same request may succeed later."""

    status: str
    reason: str
    retryable: bool
    request: str | None = None


class ErrorCode(Enum):
    """The name is a refusal's `status`, and the value its HTTP code and its meaning."""

    waiting = 202, "It needs the operator, and waits in the queue as `request`."
    malformed = 400, "The body is not JSON, or is nested too deeply."
    unauthenticated = 401, "The passport is missing, unknown, revoked or out of date."
    denied = 403, "The passport, a space's policy or the page's origin does not allow it."
    not_found = 404, "Nothing has that id, or that path."
    wrong_method = 405, "The path takes another method."
    too_slow = 408, "The body did not arrive in time."
    key_reused = 409, "The idempotency key was used with another body."
    already_done = 409, "It was done under this key, and the reply is no longer kept."
    changed = 409, "The memories have changed since the caller saw them."
    too_large = 413, "The body is over the limit."
    not_json = 415, "The body is not sent as application/json."
    wrong_host = 421, "The server does not answer to that Host."
    invalid = 422, "A field is wrong, missing or unknown."
    over_rate = 429, "There are too many requests: see Retry-After."
    over_budget = 429, "The passport's calls for this hour are spent."
    failed = 500, "The store is damaged or its key is missing, or Doxa has a fault."
    unavailable = 503, "The disk, the database or a model is not available, or this is stopping."
    unconfirmed = 504, "The database or a worker went during the write, so it may be stored."

    def __init__(self, code: int, meaning: str) -> None:
        self.code, self.meaning = code, meaning


_RETRYABLE = ErrorCode.too_slow, ErrorCode.over_rate, ErrorCode.over_budget, ErrorCode.unavailable
_CAUSES: dict[type[errors.DoxaError], ErrorCode] = {
    errors.ChangedError: ErrorCode.changed,
    errors.InputError: ErrorCode.invalid,
    errors.NotFoundError: ErrorCode.not_found,
    errors.PendingError: ErrorCode.waiting,
    errors.PassportError: ErrorCode.unauthenticated,
    errors.BudgetError: ErrorCode.over_budget,
    errors.AccessError: ErrorCode.denied,
    errors.UnconfirmedError: ErrorCode.unconfirmed,
    errors.StorageError: ErrorCode.unavailable,
    errors.ModelError: ErrorCode.unavailable,
}


class RefusedError(errors.DoxaError):
    """A refusal of HTTP's own."""

    def __init__(
        self, why: ErrorCode, reason: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(reason)
        self.why, self.headers = why, dict(headers or {})


class JsonReply(Response):
    media_type = "application/json"

    def __init__(
        self, content: object, code: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        private = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        super().__init__(content, code, {**private, **(headers or {})})

    def render(self, content: object) -> bytes:
        return msgspec.json.encode(content, enc_hook=str)


def cause(error: errors.DoxaError) -> ErrorCode:
    if isinstance(error, RefusedError):
        return error.why
    return next((why for kind, why in _CAUSES.items() if isinstance(error, kind)), ErrorCode.failed)


def refusal(error: errors.DoxaError) -> JsonReply:
    why, headers = cause(error), error.headers if isinstance(error, RefusedError) else {}
    if why is ErrorCode.unauthenticated:
        headers = {"WWW-Authenticate": "Bearer"}
    if why.code >= 500 and not isinstance(error, RefusedError):
        log.error("%s", error)
    request = error.request if isinstance(error, errors.PendingError) else None
    return JsonReply(Refusal(why.name, str(error), why in _RETRYABLE, request), why.code, headers)
