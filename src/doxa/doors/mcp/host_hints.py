"""What a host tells its MCP server about the session and the folders that it works in."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from anyio import from_thread
from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.types import ListRootsRequest, ListRootsResult

from doxa.core.checks import MAX_VALUE

ROOTS_PATIENCE = 2.0  # seconds
# By the client's name, since a host that another one starts inherits its variables.
_VARIABLES = {"claude-code": "CLAUDE_CODE_SESSION_ID", "copilot-cli": "COPILOT_AGENT_SESSION_ID"}


def session_of_call(context: Context) -> str | None:
    """The host's id for the session that makes this call. Codex sends one."""
    return _usable((context.request_context.meta or {}).get("sessionId"))


def session_at_start(context: Context) -> str | None:
    """The host's id for the session that started this server. It may have been cleared since."""
    client = context.session.client_params
    variable = client and _VARIABLES.get(client.client_info.name)
    return _usable(os.environ.get(variable)) if variable else None


def roots(context: Context) -> list[Path]:
    """The folders that the client has open, if it will say. Call it from a tool's thread."""
    session = context.session
    offered = session.client_capabilities
    if not (offered and offered.roots and session.can_send_request):
        return []
    ask = partial(session.send_request, ListRootsRequest(), ListRootsResult, ROOTS_PATIENCE)
    with suppress(MCPError, ValueError):
        addresses = [urlsplit(str(root.uri)) for root in from_thread.run(ask).roots]
        local = (each.path for each in addresses if each.netloc in ("", "localhost"))
        return [Path(path).resolve() for path in map(url2pathname, local) if Path(path).is_dir()]
    return []


def _usable(name: object) -> str | None:
    return name if isinstance(name, str) and name.strip() and len(name) <= MAX_VALUE else None
