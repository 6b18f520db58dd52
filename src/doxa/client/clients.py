"""`DoxaClient` and `AsyncDoxaClient`: the library's verbs, on a server."""

import copy
import os
import re
import time
from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote

import anyio
import httpx2

from doxa.client.call import Call
from doxa.client.route import Remote, Route
from doxa.client.verbs import AsyncServedVerbs, ServedVerbs
from doxa.core import checks
from doxa.core.errors import AccessError, InputError
from doxa.core.records.memory import UserId

CONNECT_TIMEOUT = 5  # seconds: a host that is up accepts a connection long before that
_LOOPBACK = "localhost", "127.0.0.1", "::1"  # never reached through a proxy
_USER = "Doxa-User"

Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)


class _Client(Remote, ABC, Generic[Http]):
    """What the two clients share."""

    _http_class: type[Http]

    def __init__(
        self,
        url: str | None = None,
        passport: str | None = None,
        *,
        persona: str | None = None,
        timeout: float = 60,
        retries: int = 3,
    ) -> None:
        self._url = _server(os.environ.get("DOXA_URL") if url is None else url)
        token = _token(os.environ.get("DOXA_PASSPORT") if passport is None else passport)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        if persona is not None:
            self._headers["Doxa-Persona"] = quote(checks.name(persona, "persona"), safe="")
        self._retries = checks.count(retries, "retries", least=0)
        self._http: Http = self._http_class(
            timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
            trust_env=httpx2.URL(self._url).host not in _LOOPBACK,
        )
        super().__init__(self._run)

    def for_user(self, user_id: UserId) -> Self:
        """Return a cheap handle on one user's own memory, which shares this client's connections.

        Args:
            user_id: Your own id for the user: any text, a whole number or a UUID.
        """
        if _USER in self._headers:
            raise AccessError("A user's handle cannot use for_user, which reaches other users.")
        try:
            user = quote(checks.user_id(user_id), safe="")
        except UnicodeError:
            raise InputError("A user's id cannot be sent with a lone surrogate in it.") from None
        handle = copy.copy(self)
        handle._headers, handle._send = self._headers | {_USER: user}, handle._run
        return handle

    @abstractmethod
    def _run(self, route: Route, arguments: dict[str, Any]) -> Any:
        """Make the call, and return its result."""

    def _call(self, route: Route, arguments: dict[str, Any]) -> Call:
        """Prepare a call."""
        if self._http.is_closed:
            raise InputError("The client is closed. Make another.")
        return Call(self._url, route, arguments, self._headers, self._retries)


class DoxaClient(_Client[httpx2.Client], ServedVerbs):
    """A client of `doxa serve`, with the verbs, records and errors of `Doxa`.

    An instance is safe to share between threads.

    Args:
        url: The server's address. By default, `DOXA_URL`.
        passport: The token that `doxa passport issue` printed. By default, `DOXA_PASSPORT`.
        persona: The persona that issued it, if that is not the server's own.
        timeout: The most seconds to wait for a reply, in each try.
        retries: How often to try again after a failure that may pass.

    Example:
        ```python
        with DoxaClient("http://127.0.0.1:3692", token) as client:
            client.for_user("u1").add("I moved to Ghent")
        ```
    """

    _http_class = httpx2.Client

    def close(self) -> None:
        """Close the connections, for every handle. On a user's handle it does nothing."""
        if _USER not in self._headers:
            self._http.close()

    def _run(self, route: Route, arguments: dict[str, Any]) -> Any:
        """Make the call, and return its result."""
        call = self._call(route, arguments)
        while not call.done:
            time.sleep(call.pause)
            try:
                call.replied(self._http.post(**call.request))
            except httpx2.RequestError as error:
                call.failed(error)
        return call.result

    def __enter__(self) -> Self:
        """Return the client itself."""
        return self

    def __exit__(self, *error: object) -> None:
        """Close it."""
        self.close()


class AsyncDoxaClient(_Client[httpx2.AsyncClient], AsyncServedVerbs):
    """`DoxaClient` with its verbs awaited. It takes the same arguments.

    Use an instance within one event loop. A write that is cancelled may still be stored.

    Example:
        ```python
        async with AsyncDoxaClient("http://127.0.0.1:3692", token) as client:
            await client.for_user("u1").add("I moved to Ghent")
        ```
    """

    _http_class = httpx2.AsyncClient

    async def close(self) -> None:
        """Close the connections, for every handle. On a user's handle it does nothing."""
        if _USER not in self._headers:
            await self._http.aclose()

    async def _run(self, route: Route, arguments: dict[str, Any]) -> Any:
        call = self._call(route, arguments)
        while not call.done:
            await anyio.sleep(call.pause)
            try:
                call.replied(await self._http.post(**call.request))
            except httpx2.RequestError as error:
                call.failed(error)
        return call.result

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()


def _server(url: str | None) -> str:
    """Return the URL without its last slash. A wrong one is not shown: it may hold a secret."""
    try:
        parsed = httpx2.URL(url or "")
    except (httpx2.InvalidURL, TypeError):
        parsed = httpx2.URL()
    extras = parsed.userinfo or parsed.query or parsed.fragment
    if parsed.scheme not in ("http", "https") or not parsed.host or extras:
        raise InputError(
            "Give the server's URL as `url` or in DOXA_URL, like http://127.0.0.1:3692, "
            "with no password or query."
        )
    return str(parsed).rstrip("/")


def _token(passport: str | None) -> str:
    if not isinstance(passport, str) or not re.fullmatch("[!-~]+", passport.strip()):
        raise InputError(
            "Give a passport's token as `passport` or in DOXA_PASSPORT. "
            "`doxa passport issue NAME` prints one."
        )
    return passport.strip()
