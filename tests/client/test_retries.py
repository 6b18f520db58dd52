"""What the Python clients do when the server is down, busy or cut off."""

import time
from contextlib import ExitStack

import anyio
import pytest
from anyio.from_thread import start_blocking_portal

import doxa
from doxa import AsyncDoxaClient, DoxaClient
from doxa.doors.http.replies import ErrorCode, RefusedError, refusal
from tests.client.faults import down, faulty, lose_the_reply, page


class Blocking:
    """An async client's verbs, for a test that is not."""

    def __init__(self, client, portal):
        self._client, self._portal = client, portal

    def __getattr__(self, verb):
        return lambda *arguments: self._portal.call(getattr(self._client, verb), *arguments)


@pytest.fixture(params=["sync", "async"])
def connect(request, plain, monkeypatch):
    monkeypatch.setattr("doxa.client.call.FIRST_PAUSE", 0.001)
    token = plain.passports.issue("operator").token
    with ExitStack() as stack:

        def make(url, **options):
            if request.param == "sync":
                return stack.enter_context(DoxaClient(url, token, **options))
            portal = stack.enter_context(start_blocking_portal())
            client = Blocking(AsyncDoxaClient(url, token, **options), portal)
            stack.callback(client.close)
            return client

        yield make


@pytest.fixture
def server(plain):
    with faulty(plain) as faults:
        yield faults


def refusing(why, **headers):
    return refusal(RefusedError(why, "As the server says.", headers))


def test_a_server_that_is_down_is_named_and_nothing_was_written(connect):
    with down() as url:
        for verb in connect(url).recall, connect(url).learn:
            with pytest.raises(doxa.UnreachableError, match=f"{url} does not answer.*doxa serve"):
                verb("The API runs on port 8080")


def test_a_write_whose_reply_is_lost_is_done_once(plain, server, connect):
    client = connect(server.url)
    server.coming = [lose_the_reply, page(502), refusing(ErrorCode.unavailable)]
    learned = client.learn("The API runs on port 8080")
    assert (learned.outcome, plain.why(learned.id).reinforcements) == ("added", [])
    assert client.learn("The API runs on port 8080").outcome == "reinforced"
    client.recall("port")
    *tries, second, read = server.keys
    assert tries == [tries[0]] * 4
    assert len({tries[0], second, read}) == 3
    assert read is None


def test_a_write_that_may_have_arrived_is_unconfirmed_and_a_read_is_not(server, connect):
    client = connect(server.url, retries=1)
    server.coming = [lose_the_reply, refusing(ErrorCode.unavailable)]
    with pytest.raises(doxa.UnconfirmedError, match="may be stored"):
        client.learn("The API runs on port 8080")
    server.coming = [lose_the_reply] * 2
    with pytest.raises(doxa.UnreachableError):
        client.recall("port")


def test_a_silent_server_times_out(server, connect):
    async def silence(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    server.coming = [silence]
    with pytest.raises(doxa.UnreachableError, match=r"(?i)time"):
        connect(server.url, timeout=0.05, retries=0).recall("port")


def test_retry_after_is_honoured_up_to_a_minute(server, connect, monkeypatch):
    pauses, sleep = [], anyio.sleep
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(anyio, "sleep", lambda pause: pauses.append(pause) or sleep(0))
    client = connect(server.url)
    server.coming = [refusing(ErrorCode.over_rate, **{"Retry-After": "7"})]
    client.recall("port")
    assert 7 <= max(pauses) < 8
    server.coming = [refusing(ErrorCode.over_rate, **{"Retry-After": "3600"})]
    with pytest.raises(doxa.BudgetError):
        client.recall("port")


@pytest.mark.parametrize(
    ("fault", "tries", "kind"),
    [
        (refusing(ErrorCode.unavailable), 4, doxa.StorageError),
        (refusing(ErrorCode.unconfirmed), 1, doxa.UnconfirmedError),
        (refusing(ErrorCode.failed), 1, doxa.DoxaError),
        (page(200), 1, doxa.DoxaError),
        (page(404), 1, doxa.DoxaError),
        (page(307, Location="/v1/learn"), 1, doxa.DoxaError),
    ],
)
def test_only_what_may_pass_is_tried_again(server, connect, fault, tries, kind):
    server.coming = [fault] * 5
    with pytest.raises(doxa.DoxaError, match=r"As the server says|not as Doxa does") as raised:
        connect(server.url).learn("The API runs on port 8080")
    assert (len(server.keys), raised.type) == (tries, kind)
