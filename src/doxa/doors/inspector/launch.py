"""The launch link, and the key for which a browser trades it."""

import secrets
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from doxa.doors.http.replies import ErrorCode, RefusedError


class LoginLinks:
    """A link works once, since it lingers in the browser's history and in the list of processes.

    The key is never in a URL, nor in a cookie, which every other local port would be sent.
    """

    def __init__(self, url: str, renewed: Callable[[str], object] = lambda link: None) -> None:
        self._url, self._renewed = url, renewed
        self._token, self._key = secrets.token_urlsafe(32), secrets.token_urlsafe(32)

    @property
    def link(self) -> str:
        """A browser sends the part after the # to no server."""
        return f"{self._url}/#token={self._token}"

    def trade(self, token: str) -> str:
        _check(token, self._token, "This link has been used, or is from an earlier run.")
        self._token = secrets.token_urlsafe(32)
        with suppress(OSError):  # nobody may be reading the terminal any more
            self._renewed(self.link)
        return self._key

    def check(self, key: str) -> None:
        _check(key, self._key, "This browser has not come in by the launch link.")


def open_in_browser(link: str) -> None:
    """In a process of its own: a browser may write to the terminal, or wait until it is closed."""
    nowhere = subprocess.DEVNULL
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", link]
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _check(given: str, wanted: str, problem: str) -> None:
    if not secrets.compare_digest(given.encode(), wanted.encode()):
        told = f"{problem} Open the last link that `doxa ui` printed."
        raise RefusedError(ErrorCode.unauthenticated, told)
