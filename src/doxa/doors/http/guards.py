"""What a request passes before it reaches any route."""

import logging
import re
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
import msgspec
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa import Doxa
from doxa.core import checks
from doxa.core.call_threads import CallThreads
from doxa.core.errors import AccessError, DoxaError, InputError, PassportError
from doxa.core.right_of_way import read_expected
from doxa.doors.http import catalog
from doxa.doors.http.callers import Client
from doxa.doors.http.rates import Rate
from doxa.doors.http.replies import ErrorCode, RefusedError, cause, refusal
from doxa.doors.http.shared_state import SharedState

log = logging.getLogger("doxa")

LOOPBACK = "localhost", "127.0.0.1", "[::1]"
MAX_NESTING = checks.MAX_DEPTH + 8  # room for the envelopes around a payload
SMALL = 4096  # bytes of a body, which take less time to parse than to hand to a thread

_HOST = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?"


@dataclass(frozen=True)
class Limits:
    body: int
    """In bytes."""
    rate: int
    """Requests a minute, for each passport."""
    failures: int = 30
    """Failed authentications a minute, for each address."""
    patience: float = 30
    """Seconds for a body to arrive."""


def host_name(given: str) -> str:
    """A name or an address as it stands in a Host header, without the port."""
    bracketed = f"[{given}]" if given.count(":") > 1 and "[" not in given else given
    if found := re.fullmatch(_HOST, bracketed.lower()):
        return found["name"]
    raise InputError(f"{checks.shown(given)} is not a host. Write it like memory.example.com.")


def origin(given: str) -> str:
    """As a browser sends it."""
    spelled = given.lower().removesuffix("/")
    if re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_HOST}", spelled):
        return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", spelled)
    raise InputError(f"{checks.shown(given)} is not an origin. Write it like https://example.com.")


class Fence:
    """Keeps out the web pages that the user visits, even one whose name is pointed at loopback."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app, self._hosts, self._origins = app, {*LOOPBACK, *hosts}, origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal(refused) if refused else self._app)(scope, receive, send)

    def _objection(self, headers: Headers) -> RefusedError | None:
        host = headers.get("host", "").lower()
        if not (found := re.fullmatch(_HOST, host)) or found["name"] not in self._hosts:
            told = f"This server does not answer to {checks.shown(host)}. See --allow-host."
            return RefusedError(ErrorCode.wrong_host, told)
        for page in headers.getlist("origin"):
            if page.lower() not in (f"http://{host}", f"https://{host}", *self._origins):
                told = f"Pages from {checks.shown(page)} may not call here. See --allow-origin."
                return RefusedError(ErrorCode.denied, told)
        return None


class Gate:
    """Checks the passport, the rate and the body, in that order, except on the `open_paths`.

    A route finds the caller in `state.client`, and the body's JSON in `state.given`.
    """

    def __init__(
        self,
        app: ASGIApp,
        memory: Doxa,
        limits: Limits,
        open_paths: Collection[str],
        shared: SharedState,
        threads: CallThreads,
    ) -> None:
        self._app, self._memory, self._limits, self._open = app, memory, limits, open_paths
        self._requests = Rate(limits.rate, "requests", shared)
        self._failures = Rate(limits.failures, "failed authentications", shared)
        self._threads = threads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._open:
            return await self._app(scope, receive, send)
        verb = catalog.VERBS.get(scope["path"])
        with read_expected() if verb and not verb.may_wait else nullcontext():
            return await self._admit(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            request.state.client = await self._client(request)
            self._requests.spend(request.state.client.passport)
            body = await self._body(request)
            request.state.given = await self._document(body)
        except DoxaError as error:
            return await refusal(error)(scope, receive, send)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, again, send)

    async def _client(self, request: Request) -> Client:
        try:
            return await self._threads.read(partial(Client.of, self._memory, request.headers))
        except PassportError:
            # Only failures are turned away, or one bad client would lock out all of loopback.
            self._failures.spend(request.client and request.client.host)
            raise
        except (InputError, AccessError):
            raise
        except DoxaError as error:  # it names the server's files, and the caller is still unknown
            log.error("%s", error)
            told = "The store cannot be read. The server's log says why."
            raise RefusedError(cause(error), told) from None

    async def _document(self, body: bytes) -> Any:
        if len(body) > SMALL:
            return await self._threads.read(partial(_parsed, body))
        return _parsed(body) if body else {}

    async def _body(self, request: Request) -> bytes:
        most, body = self._limits.body, bytearray()
        too_large = RefusedError(ErrorCode.too_large, f"The body is over {most:,} bytes. Split it.")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        with anyio.move_on_after(self._limits.patience) as waited:
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise too_large
        if waited.cancelled_caught:
            raise RefusedError(ErrorCode.too_slow, f"The body took over {self._limits.patience} s.")
        media_type = request.headers.get("content-type", "").partition(";")[0]
        if body and media_type.strip().lower() != "application/json":
            raise RefusedError(
                ErrorCode.not_json, "Send the body with `Content-Type: application/json`."
            )
        return bytes(body)


def _parsed(body: bytes) -> Any:
    too_deep = RefusedError(
        ErrorCode.malformed, f"The body is nested over {MAX_NESTING} levels deep."
    )
    try:
        level = [document := msgspec.json.decode(body)]
    except RecursionError:
        raise too_deep from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RefusedError(
            ErrorCode.malformed, f"The body is not JSON in UTF-8: {error}."
        ) from None
    for _ in range(MAX_NESTING):
        if not level:
            break
        holders = (each for each in level if isinstance(each, dict | list))
        level = [item for h in holders for item in (h.values() if isinstance(h, dict) else h)]
    if any(isinstance(each, dict | list) for each in level):
        raise too_deep
    return document
