"""Listen, serve until told to stop, and log nothing that a caller sent."""

import ctypes
import errno
import ipaddress
import logging
import signal
import socket
import sys
import traceback
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette

from doxa.core import checks
from doxa.core.errors import InputError

GRACE = 60  # seconds for the requests in hand to finish
M_ARENA_MAX = -8  # in glibc's malloc.h


def listen(host: str, port: int) -> socket.socket:
    checks.count(port, "port", least=0, most=65535)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is taken on {host}. Choose another with --port, or 0 for any."
            ) from None
        raise InputError(
            f"Cannot listen on {checks.shown(host)}, port {port}: {error}. Check --host and --port."
        ) from None
    # asyncio sets this only on sockets that it made. Without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    if ipaddress.ip_address(address).is_unspecified:
        address = "::1" if ":" in address else "127.0.0.1"
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def warning(address: str) -> str | None:
    """What the operator should know about listening there."""
    if ipaddress.ip_address(address).is_loopback:
        return None
    return (
        f"{address} is not loopback, so other machines can connect, and plain HTTP shows tokens "
        "and memories to the network. Put a TLS proxy in front, and name it with --allow-host."
    )


def server(app: Starlette) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http="h11",  # httptools is quicker, but bounds no header, and loses a body after `Upgrade`
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE,
    )
    running = uvicorn.Server(config)
    app.state.stopping = lambda: running.should_exit
    return running


def run(app: Starlette, listener: socket.socket, announce: Callable[[], object]) -> None:
    """Returns after SIGINT or SIGTERM, once the requests in hand have been answered."""
    log_discreetly()
    share_one_heap()
    running = server(app)
    # uvicorn raises the signal again when it ends, which would kill us with the store open.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, running.handle_exit)
    announce()
    running.run([listener])


def log_discreetly() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)


def share_one_heap() -> None:
    """glibc gives threads heaps of their own, and none reuses what another has freed.

    Requests wander among threads, so each heap would creep up to the most that all need together.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)


class Discreet(logging.Formatter):
    """Says where a fault was, without its message, which may quote a memory."""

    def format(self, record: logging.LogRecord) -> str:
        lines = [f"doxa: {record.getMessage().strip()}\n"]
        error = record.exc_info and record.exc_info[1]
        while error:
            lines += [f"{type(error).__name__} at\n", *traceback.format_tb(error.__traceback__)]
            error = error.__cause__
        return "".join(lines).rstrip()
