"""What is turned away before any route, and the life of the process."""

import json
import logging
import signal
import socket
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from doxa import Doxa, InputError
from doxa.doors.http import catalog, guards, server
from doxa.doors.http.rates import Rate
from doxa.doors.http.replies import RefusedError
from doxa.doors.http.shared_state import SharedState
from tests.doors.support import Api, bearer, refused, served, serving
from tests.support import doxa

GUARDED = [*catalog.VERBS, *catalog.CAPABILITIES, "/mcp", "/openapi.json", "/docs"]
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def token(plain):
    return plain.passports.issue("bot").token


@contextmanager
def half_sent(url, token, body):
    """A request to learn that the server has in hand, and whose body has not been sent."""
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60) as line:
        headers = bearer(token) | JSON | {"Host": "localhost", "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        line.sendall(f"POST /v1/learn HTTP/1.1\r\n{head}Expect: 100-continue\r\n\r\n".encode())
        with line.makefile("rb") as replies:
            assert b" 100 " in replies.readline()
            replies.readline()
            yield line, replies


@pytest.mark.slow
def test_only_health_is_served_without_a_passport(plain, token):
    with served(plain, failures=1000) as url, Api(url) as nobody:
        assert nobody.get("/health").json() == {"status": "ok"}
        for path in GUARDED:
            for reply in nobody.post(path, json={}), nobody.get(path):
                assert refused(reply) == (401, "unauthenticated")
                assert reply.headers["WWW-Authenticate"] == "Bearer"
        for wrong in f"Bearer {token}0", f"Basic {token}", "Bearer", b"Bearer d\xe9_a_b":
            reply = nobody.post("/v1/list", headers={"Authorization": wrong})
            assert refused(reply) == (401, "unauthenticated")
            assert token not in reply.text
        assert nobody.get("/openapi.json", headers=bearer(token)).json()["info"]["title"] == "Doxa"
        assert nobody.get("/docs", headers=bearer(token)).status_code == 404


def test_a_passport_that_is_revoked_elsewhere_is_refused_at_once(plain, token):
    with served(plain) as url, Api(url, token) as api:
        api.do("list")
        assert doxa("passport", "revoke", "bot").returncode == 0
        assert refused(api.send_to("list")) == (401, "unauthenticated")


def test_a_foreign_host_or_origin_is_refused_on_every_route(plain, token):
    allowed = {"hosts": ["memory.example"], "origins": ["https://app.example"]}
    with served(plain, **allowed) as url, Api(url, token) as api:
        for path in "/health", *GUARDED:
            assert refused(api.post(path, headers={"Host": "evil.example"})) == (421, "wrong_host")
            assert refused(api.post(path, headers={"Origin": "null"})) == (403, "denied")
        for host in "localhost.evil.example", "localhost:80@evil.example", "127.0.0.1.example", "":
            assert api.get("/health", headers={"Host": host}).status_code == 421
        for page in "http://localhost:1", "http://app.example", "https://app.example.evil.example":
            assert api.get("/health", headers={"Origin": page}).status_code == 403
        for host in "LOCALHOST", "[::1]:80", "memory.example:443":
            assert api.post("/v1/list", headers={"Host": host}).status_code == 200
        assert api.post("/v1/list", headers={"Origin": url}).status_code == 200

        page = {"Origin": "https://app.example"}
        asking = {"Access-Control-Request-Method": "POST", "Authorization": ""}
        for reply in (
            api.options("/v1/list", headers=page | asking),
            api.post("/v1/list", headers=page),
        ):
            assert reply.status_code == 200
            assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"


def test_allowed_hosts_and_origins_are_spelled_as_browsers_send_them():
    assert [guards.host_name(each) for each in ("A.example:80", "::1")] == ["a.example", "[::1]"]
    assert guards.origin("HTTPS://App.example:443/") == "https://app.example"
    for check, given in (guards.host_name, "*"), (guards.origin, "*"), (guards.origin, "a.example"):
        with pytest.raises(InputError, match="Write it like"):
            check(given)


@pytest.mark.parametrize("path", ["/v1/learn", "/v1/host/capabilities/memarium.write", "/mcp"])
def test_a_body_that_is_too_large_too_deep_or_not_json_is_refused(plain, token, path):
    large = json.dumps({"text": "x" * 300_000}).encode()
    with served(plain, body=300_000) as url, Api(url, token) as api:
        for content, expected in [
            (large, (413, "too_large")),
            (iter([large[:200_000], large[200_000:]]), (413, "too_large")),
            (b"[" * 41 + b"]" * 41, (400, "malformed")),
            (b'{"a":' * 50_000, (400, "malformed")),
            (b'{"text": "\xff"}', (400, "malformed")),
            (rb'{"text": "\ud800"}', (400, "malformed")),
            (b'{"text": NaN}', (400, "malformed")),
            (b"9" * 5000, (400, "malformed")),
        ]:
            assert refused(api.post(path, content=content, headers=JSON)) == expected
        assert refused(api.post(path, data={"text": "x"})) == (415, "not_json")
    assert plain.memories().total == 0


def test_what_is_within_the_limits_is_taken(plain, token):
    body = 1
    for _ in range(32):
        body = [body]
    with served(plain) as url, Api(url, token) as api:
        entry = api.host("write", "write", artifact_kind="deep", payload={"body": body})
        assert entry["payload"]["body"] == body
        chunks = iter([b'{"text": "Brackets ', b"[" * 100, b'"}'])
        assert api.post("/v1/learn", content=chunks, headers=JSON).status_code == 200


def test_a_body_that_never_comes_is_not_waited_for(plain, token):
    with served(plain, patience=0.05) as url, half_sent(url, token, b"{}") as (_, replies):
        assert b" 408 " in replies.readline()


def test_each_passport_has_its_own_rate_and_so_have_failures(plain, token):
    other = plain.passports.issue("other").token
    with served(plain, rate=1, failures=1) as url, Api(url) as api:
        replies = [
            api.post("/v1/list", headers=bearer(each))
            for each in (token, token, "wrong", "wrong", other)
        ]
    assert [each.status_code for each in replies] == [200, 429, 401, 429, 200]
    assert refused(replies[1]) == (429, "over_rate")
    assert replies[1].json()["retryable"]
    assert 0 < int(replies[1].headers["Retry-After"]) <= 60


def test_an_allowance_comes_back_evenly():
    now = [0.0]
    rate = Rate(7, "requests", SharedState(), lambda: now[0])
    for seconds, allowed in (0, 7), (18, 2), (3600, 7):
        now[0] += seconds
        for _ in range(allowed):
            rate.spend("bot")
        with pytest.raises(RefusedError):
            rate.spend("bot")


def test_a_fault_is_a_refusal_and_is_logged_without_its_words(plain, token, monkeypatch, caplog):
    def broken(self, text):
        raise ValueError(text)

    caplog.handler.setFormatter(server.Discreet())
    with served(plain) as url, Api(url, token) as api:
        monkeypatch.setattr(Doxa, "learn", broken)
        reply = api.send_to("learn", text="plumtrellis")
    assert refused(reply) == (500, "failed")
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert "in broken" in caplog.text
    assert "plumtrellis" not in caplog.text + reply.text


def test_a_stranger_is_not_told_where_a_damaged_store_lies(plain, token, home):
    with served(plain) as url, Api(url, "doxa_a_b") as api:
        (home / "store.json").rename(home / "moved.json")
        reply = api.send_to("list")
    assert refused(reply) == (500, "failed")
    assert str(home) not in reply.text


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
def test_a_signal_lets_a_request_finish_and_closes_the_store(home, stop):
    body = b'{"text": "The codeword is plumtrellis"}'
    with serving() as process:
        with Doxa() as memory:
            token = memory.passports.issue("bot").token
        with Api(process.url, token) as api:
            api.post(f"/v1/learn?text=plumtrellis&token={token}", content=body[:-1], headers=JSON)
        port = urlsplit(process.url).port
        with (
            socket.create_connection(("127.0.0.1", port), timeout=60) as idle,
            half_sent(process.url, token, body) as (line, replies),
        ):
            process.send_signal(stop)
            assert idle.recv(1) == b""  # the shutdown has begun
            line.sendall(body)
            assert b" 200 " in replies.readline()
        assert process.wait() == 0
    assert not list(home.rglob("*-wal"))
    assert "doxa passport issue operator" in process.log
    assert not any(each in process.log for each in ("plumtrellis", token, "Traceback", "loopback"))
    with Doxa() as memory:
        assert memory.memories().total == 1


@pytest.mark.slow
def test_it_does_not_start_on_a_port_that_is_taken_or_as_an_agent(home):
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        done, agent = doxa("serve", "--port", port), doxa("serve", "--port", port, "--as", "bot")
    assert (done.returncode, agent.returncode) == (2, 9)
    assert f"Port {port} is taken" in done.err
    assert not home.exists()


def test_any_address_but_loopback_earns_a_warning():
    assert [server.warning(each) for each in ("127.0.0.1", "::1")] == [None, None]
    assert all("TLS" in server.warning(each) for each in ("0.0.0.0", "::", "192.0.2.1"))
