"""The ASGI application: the guards, and behind them every route."""

import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.routing import Route

from doxa import Doxa
from doxa.core.call_threads import CallThreads
from doxa.core.errors import DoxaError
from doxa.doors.http import catalog, openapi
from doxa.doors.http.guards import Fence, Gate, Limits
from doxa.doors.http.metrics import Meter, Metrics
from doxa.doors.http.repeats import Repeats
from doxa.doors.http.replies import AS_OF, ErrorCode, JsonReply, RefusedError, refusal
from doxa.doors.http.routes import Backing, routes
from doxa.doors.http.shared_state import SharedState
from doxa.doors.http.streamable import SESSION, Streamable

log = logging.getLogger("doxa")


def application(
    memory: Doxa,
    limits: Limits,
    hosts: Collection[str] = (),
    origins: Collection[str] = (),
    shared: SharedState | None = None,
) -> Starlette:
    """`memory` is the operator's. No request acts through it, only through its own passport."""
    shared, threads = shared or SharedState(), CallThreads()
    mcp, description = Streamable(limits.body, shared, threads), openapi.describe()
    metrics = Metrics(memory.open_views, shared.folder)

    @asynccontextmanager
    async def running(app: Starlette) -> AsyncIterator[None]:
        async with mcp.running():
            yield
        threads.finish()

    async def health(request: Request) -> JsonReply:
        return JsonReply({"status": "ok"})

    def ready(request: Request) -> JsonReply:
        if request.app.state.stopping():
            raise RefusedError(ErrorCode.unavailable, "The server is shutting down.")
        try:
            memory.ping()
        except DoxaError as error:  # it names the server's files, and the caller is unknown
            log.error("%s", error)
            told = "The store cannot be read. The server's log says why."
            raise RefusedError(ErrorCode.unavailable, told) from None
        return JsonReply({"status": "ok"})

    async def described(request: Request) -> JsonReply:
        return JsonReply(description)

    served = [
        Route(catalog.HEALTH, health),
        Route(catalog.READY, ready),
        Route(catalog.METRICS, metrics.report),
        Route(catalog.DESCRIPTION, described),
        Route("/mcp", mcp, methods=["POST"]),
        *routes(Backing(threads, Repeats(shared))),
    ]
    app = Starlette(
        routes=served,
        middleware=[
            Middleware(Meter, metrics, {route.path for route in served}),
            Middleware(Fence, hosts, origins),
            Middleware(
                CORSMiddleware,
                allow_origins=list(origins),
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
                expose_headers=[SESSION, "Retry-After", "Idempotent-Replayed", AS_OF],
            ),
            Middleware(Gate, memory, limits, [catalog.HEALTH, catalog.READY], shared, threads),
        ],
        exception_handlers=dict.fromkeys([DoxaError, HTTPException, Exception], _refuse),
        lifespan=running,
    )
    app.router.redirect_slashes = False
    app.state.stopping = lambda: False
    return app


async def _refuse(request: Request, error: Any) -> JsonReply:
    match error:
        case DoxaError():
            return refusal(error)
        case HTTPException(status_code=405, headers={"Allow": allowed}):
            told = f"This path takes {allowed}."
            return refusal(RefusedError(ErrorCode.wrong_method, told, error.headers))
        case HTTPException(status_code=404):
            told = f"There is no such path. {catalog.DESCRIPTION} lists them."
            return refusal(RefusedError(ErrorCode.not_found, told))
    return refusal(RefusedError(ErrorCode.failed, "Doxa has a fault. The server's log says where."))
