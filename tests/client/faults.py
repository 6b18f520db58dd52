"""A real server that goes wrong on cue, and a port where none listens."""

import socket
from contextlib import contextmanager

from starlette.datastructures import Headers
from starlette.responses import Response

from doxa.doors.http.app import application
from doxa.doors.http.guards import Limits
from tests.doors.support import running


class Faults:
    """Each request meets the next fault in `coming`, and with none left it is served as usual."""

    def __init__(self, app):
        self.app, self.state = app, app.state
        self.coming, self.keys = [], []

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        self.keys.append(Headers(scope=scope).get("Idempotency-Key"))
        fault = self.coming.pop(0) if self.coming else self.app
        if fault is not lose_the_reply:
            return await fault(scope, receive, send)
        return await self.app(scope, receive, lose_the_reply(send))


def lose_the_reply(send):
    """The work is done, and the connection is cut after the headers."""

    async def only_the_start(message):
        if message["type"] == "http.response.start":
            await send(message)

    return only_the_start


def page(code, **headers):
    return Response("<html>Not Doxa</html>", code, headers)


@contextmanager
def faulty(memory):
    faults = Faults(application(memory, Limits(2**20, 10**6)))
    with running(lambda url: faults) as faults.url:
        yield faults


@contextmanager
def down():
    """The URL of a port that is ours, and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
