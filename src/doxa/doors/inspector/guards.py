"""The HTTP door's guards, made stricter for a page that acts with no passport."""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa import Doxa
from doxa.core.call_threads import CallThreads
from doxa.doors.http.callers import Client
from doxa.doors.http.guards import Fence, Gate, Limits
from doxa.doors.http.replies import ErrorCode, RefusedError, refusal
from doxa.doors.http.shared_state import SharedState
from doxa.doors.inspector.launch import LoginLinks

LIMITS = Limits(body=8 * 2**20, rate=60_000)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_ONLY_OWN = "The inspector answers only its own pages, on loopback."
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class OwnPagesOnly(Fence):
    """To a browser, another local port is the same site. So only the same origin passes."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(app, hosts=(), origins=())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "http" and _from_another_page(Request(scope)):
            return await refusal(RefusedError(ErrorCode.denied, _ONLY_OWN))(
                scope, receive, with_headers
            )
        return await super().__call__(scope, receive, with_headers)

    def _objection(self, headers: Headers) -> RefusedError | None:
        refused = super()._objection(headers)
        return refused and RefusedError(refused.why, _ONLY_OWN)


def _from_another_page(request: Request) -> bool:
    """A link may be followed from anywhere, since a page holds nothing until it has the key."""
    site, wanted = (request.headers.get(f"sec-fetch-{each}", "none") for each in ("site", "dest"))
    return site not in ("none", "same-origin") and (request.method, wanted) != ("GET", "document")


class KeyGate(Gate):
    """Whoever has the key acts as the one who ran `doxa ui`."""

    def __init__(
        self,
        app: ASGIApp,
        memory: Doxa,
        links: LoginLinks,
        open_paths: Collection[str],
        threads: CallThreads,
    ) -> None:
        super().__init__(app, memory, LIMITS, open_paths, SharedState(), threads)
        self._links = links
        self._launcher = Client(memory, memory, (memory.persona, None), at_home=True)

    async def _client(self, request: Request) -> Client:
        self._links.check(bearer(request))
        return self._launcher


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")
