"""The ASGI application: the static files, and those of the HTTP door's verbs that they call."""

from functools import partial
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from doxa import Doxa
from doxa.core.call_threads import CallThreads
from doxa.core.enums import UNLISTED, Kind, Space, Status
from doxa.core.errors import DoxaError
from doxa.doors.http import catalog
from doxa.doors.http.operation import Operation
from doxa.doors.http.repeats import Repeats
from doxa.doors.http.replies import ErrorCode, JsonReply, RefusedError, refusal
from doxa.doors.http.routes import Backing, verb_routes
from doxa.doors.http.shared_state import SharedState
from doxa.doors.inspector.guards import KeyGate, OwnPagesOnly, bearer
from doxa.doors.inspector.launch import LoginLinks
from doxa.engine.get_and_list import Filters

STATIC = Path(__file__).with_name("static")
ENTER = "/v1/enter"
# Not `mimetypes`, which on Windows can call a script plain text, and the browser then refuses it.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_SHARED = """
    list get why projects diff amend correct refute restore confirm settle undo promote forget
    quarantine/accept quarantine/reject
    approvals/list approvals/preview approvals/approve approvals/reject
    overview/search overview/web overview/inbox overview/census overview/questions
    overview/authors overview/projects overview/sessions overview/notes overview/wake
"""
VERBS = {f"/v1/{name}": catalog.VERBS[f"/v1/{name}"] for name in _SHARED.split()} | {
    "/v1/doctor": Operation("doctor", "Check the store's health.", under="checks", takes_lock=True),
    "/v1/spaces": Operation("spaces.policies", "List the spaces' policies.", under="spaces"),
    "/v1/position": Operation("overview.position", "Say how far the ledger is.", under="position"),
    "/v1/adopt": Operation("constitution.adopt", "Accept a proposed axiom.", writes=True),
}


def application(memory: Doxa, links: LoginLinks, start: Filters) -> Starlette:
    """`start` is the project in which the pages open."""

    async def enter(request: Request) -> JsonReply:
        return JsonReply({"key": links.trade(bearer(request))})

    async def about(request: Request) -> JsonReply:
        words = {
            "kinds": [each for each in Kind if each not in UNLISTED],
            "statuses": [each for each in Status if each is not Status.FORGOTTEN],
            "spaces": list(Space),
        }
        return JsonReply(
            {"persona": memory.persona, "caller": memory.caller.name, **words, **start}
        )

    files = {
        f"/{file.relative_to(STATIC).as_posix()}".removesuffix("index.html"): file
        for file in STATIC.rglob("*")
        if file.suffix in _TYPES
    }
    threads = CallThreads()
    app = Starlette(
        routes=[
            *(Route(path, partial(_static, file)) for path, file in files.items()),
            Route(ENTER, enter, methods=["POST"]),
            Route("/v1/about", about, methods=["POST"]),
            *verb_routes(Backing(threads, Repeats(SharedState())), VERBS),
        ],
        middleware=[
            Middleware(OwnPagesOnly),
            Middleware(KeyGate, memory, links, {*files, ENTER}, threads),
        ],
        exception_handlers=dict.fromkeys([DoxaError, HTTPException, Exception], _refuse),
    )
    app.router.redirect_slashes = False
    return app


def _static(file: Path, request: Request) -> Response:
    return Response(file.read_bytes(), media_type=_TYPES[file.suffix])


async def _refuse(request: Request, error: Any) -> JsonReply:
    if isinstance(error, HTTPException):
        return refusal(RefusedError(ErrorCode.not_found, "The inspector does not serve that."))
    fault = RefusedError(ErrorCode.failed, "Doxa has a fault. The terminal says where.")
    return refusal(error if isinstance(error, DoxaError) else fault)
