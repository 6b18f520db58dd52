"""MCP over streamable HTTP."""

import secrets
import threading
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from doxa.core import checks
from doxa.core.call_threads import CallThreads
from doxa.doors.http.places import Places
from doxa.doors.http.recent import Recent
from doxa.doors.http.shared_state import SharedState
from doxa.doors.mcp import INSTRUCTIONS, Server
from doxa.doors.mcp.connection import Arrival, Place, RemoteConnection

PASSPORTS = 1000  # or users, whose clients are remembered
CLIENTS = 100  # of one passport, which cannot crowd out another's
SESSION = "Mcp-Session-Id"


class Streamable:
    """The SDK keeps no state and holds no stream open. A client's place is kept here instead,
    under its passport and user, alike for the protocols with a handshake and without."""

    def __init__(self, most_bytes: int, shared: SharedState, threads: CallThreads) -> None:
        self._places, self._threads = Places(shared), threads
        self._clients: Recent[Recent[RemoteConnection]] = Recent(PASSPORTS)
        self._lock = threading.Lock()
        told = f"{INSTRUCTIONS}\nThis server cannot see your folder: give wake the project's name."
        server = Server(self._connection, told)
        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=most_bytes,
            # The fence has checked Host and Origin, for every route.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self._manager, self._writing = server.session_manager, server.writing

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_an_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[SESSION] = name = secrets.token_hex(16)
                request = Request(scope)
                self._places.put((request.state.client.scope, name), Place(Arrival.GREETED))
                self._client(request, name, Arrival.GREETED)
            await send(message)

        state = Request(scope).state
        match state.given:
            case {"method": "initialize"}:
                await self._manager.handle_request(scope, receive, with_an_id)
            case {"method": "tools/call", "params": {"name": tool}} if tool in self._writing:
                async with self._threads.turns(state.client.memory.persona):
                    await self._manager.handle_request(scope, receive, send)
            case _:
                await self._manager.handle_request(scope, receive, send)

    def _connection(self, context: Context[Any, Request]) -> RemoteConnection:
        request, client = context.request_context.request, context.session.client_params
        assert request is not None
        if not (name := request.headers.get(SESSION)):
            return self._client(request, client.client_info.name if client else "", Arrival.NO_ID)
        own = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        return self._client(request, name, Arrival.OWN_ID if own else Arrival.FORGOTTEN)

    def _client(self, request: Request, name: str, arrival: Arrival) -> RemoteConnection:
        """The connection of this name. `arrival` counts only if it is new."""
        holder, scope = request.state.client.memory, request.state.client.scope
        client = scope, name[: checks.MAX_NAME]
        moved = partial(self._places.put, client)
        with self._lock:
            clients = self._clients.use(scope, lambda: Recent(CLIENTS))
            connection = clients.use(client, lambda: RemoteConnection(holder, arrival, moved))
        connection.follow(partial(self._places.get, client))
        return connection
