"""Downloads from a mock hub, and through a mock SOCKS proxy, both on loopback."""

import hashlib
import os
import select
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.support import doxa

pytestmark = pytest.mark.slow
TOKEN = "dummy-token"
# The mock's files are not the pinned ones, so this is said once all of them have arrived.
ARRIVED = "its download was damaged"


class Hub(BaseHTTPRequestHandler):
    body = b'{"mock": true}'

    def do_HEAD(self):
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(len(self.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *arguments):
        pass


class Socks(BaseRequestHandler):
    """Relays to the mock hub, whatever is asked for."""

    def handle(self):
        client = self.request
        for answer in b"\5\0", b"\5\0\0\1" + bytes(6):
            client.recv(300)
            client.sendall(answer)
        self.server.used = True
        with socket.create_connection(self.server.hub) as hub:
            other = {client: hub, hub: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def running(server):
    with server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def hub():
    with running(ThreadingHTTPServer(("127.0.0.1", 0), Hub)) as server:
        yield server


@pytest.fixture
def pull(hub, tmp_path, monkeypatch):
    """Run `doxa models pull` against the mock hub, and return its error."""
    for name in list(os.environ):
        if name.startswith("HF_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    places = {"HF_HOME": str(tmp_path / "hub"), "DOXA_MODELS": str(tmp_path / "models")}

    def run(**environment):
        mirror = f"http://127.0.0.1:{hub.server_port}"
        done = doxa("models", "pull", "english", HF_ENDPOINT=mirror, **places, **environment)
        assert done.returncode == 8
        assert "models pull" not in done.err
        assert TOKEN not in done.err
        return done.err

    return run


def test_a_mirror_is_given_the_token(pull):
    assert ARRIVED in pull(HF_TOKEN=TOKEN)


@pytest.mark.parametrize("given", [{}, {"HF_TOKEN": "another"}])
def test_a_mirror_that_refuses_is_named(pull, hub, given):
    assert f":{hub.server_port} answered 401 Unauthorized. Check HF_TOKEN." in pull(**given)


def test_a_download_goes_through_a_socks_proxy(pull, hub):
    pytest.importorskip("socksio")
    with running(ThreadingTCPServer(("127.0.0.1", 0), Socks)) as proxy:
        proxy.hub = hub.server_address
        address = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        assert ARRIVED in pull(HF_TOKEN=TOKEN, ALL_PROXY=address)
    assert proxy.used


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(pull, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = pull(ALL_PROXY=f"{scheme}://ana:otter@127.0.0.1:{deaf.getsockname()[1]}")
    assert ("proxy" in said, "otter" in said) == (True, False)
