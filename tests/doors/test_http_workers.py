"""`doxa serve --workers`: what holds for one process holds across them."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families

from doxa import Doxa
from doxa.doors.http import shared_state
from doxa.doors.http.app import application
from doxa.doors.http.guards import Limits
from doxa.doors.http.repeats import ErasureWatch, Repeats
from doxa.doors.http.replies import JsonReply, RefusedError
from tests.doors.support import Api, call, connect_over_http, refused, running, serving
from tests.support import texts

TURNS = [{"speaker": "Ana", "text": "The codeword is plumtrellis"}]
POSIX = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's signals")


@pytest.fixture
def shared():
    with shared_state.in_files() as state:
        yield state


@pytest.fixture
def token(plain):
    return plain.passports.issue("operator").token


@contextmanager
def two_workers(shared, **limits):
    """Each has a port of its own here, so that a test can choose which one it asks."""
    limits = Limits(**{"body": 2**20, "rate": 10**6} | limits)

    def start(stack):
        memory = stack.enter_context(Doxa())
        return stack.enter_context(running(lambda url: application(memory, limits, shared=shared)))

    with ExitStack() as stack:
        yield start(stack), start(stack)


def test_repeats_that_reach_both_workers_at_once_do_the_work_once(plain, shared, token):
    def send(url):
        with Api(url, token) as api:
            return api.send_to("ingest", "k", turns=TURNS)

    with two_workers(shared) as urls, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(send, urls * 4))
    assert {(each.status_code, each.text) for each in replies} == {(200, replies[0].text)}
    assert sum("Idempotent-Replayed" in each.headers for each in replies) == 7
    assert plain.memories().total == 1


def test_no_reply_is_on_disk_in_the_clear_and_nothing_forgotten_is_replayed(plain, shared, token):
    with two_workers(shared) as urls, Api(urls[0], token) as one, Api(urls[1], token) as other:
        learned = one.do("learn", "secret-key", text=TURNS[0]["text"])
        assert other.do("learn", "secret-key", text=TURNS[0]["text"]) == learned
        assert refused(other.send_to("learn", "secret-key", text="Oak")) == (409, "key_reused")
        kept = b"".join(file.read_bytes() for file in shared.folder.iterdir())
        assert len(kept) > 4096
        for plain_text in "plumtrellis", "secret-key", learned["id"], "repeats", "default":
            assert plain_text.encode() not in kept
        plain.forget(learned["id"])
        for api in other, one:
            again = api.send_to("learn", "secret-key", text=TURNS[0]["text"])
            assert refused(again) == (409, "already_done")
    assert plain.recall("plumtrellis") == []


def test_a_key_whose_worker_died_is_unconfirmed_and_not_done_again(shared):
    one, other, done = Repeats(shared), Repeats(shared), []
    begun, ending = threading.Event(), threading.Event()

    def send(repeats):
        def work():
            done.append(begun.set())
            assert ending.wait(30)
            return JsonReply("done")

        return repeats.once("k", {}, work, ErasureWatch("default", lambda: 0), quotes=True)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(send, one)
        assert begun.wait(30)
        try:
            assert send(other) is None
            one._alive.release()  # as the system does when a process ends
            with pytest.raises(RefusedError, match="may or may not be stored"):
                send(other)
        finally:
            ending.set()
    assert len(done) == 1


def test_the_workers_share_one_allowance(shared, token):
    with two_workers(shared, rate=4, failures=2) as urls:
        for each, allowed, code in (token, 4, 200), ("wrong", 2, 401):
            with Api(urls[0], each) as one, Api(urls[1], each) as other:
                codes = [api.send_to("list").status_code for api in (one, other) * 3]
            assert codes == [code] * allowed + [429] * (6 - allowed)


@pytest.mark.anyio
async def test_an_mcp_client_keeps_its_project_from_one_worker_to_the_other(plain, shared, token):
    async def ask(url, tool, **arguments):
        async with connect_over_http(url, token, headers={"Mcp-Session-Id": "mine"}) as client:
            return await call(client, tool, **arguments)

    with two_workers(shared) as (one, other):
        for project, woken_at, told in ("shop", one, other), ("mill", other, one):
            await ask(woken_at, "wake", project=project)
            await ask(told, "learn", text=f"This is the {project}")
            assert texts(plain.memories(project=project).memories) == [f"This is the {project}"]


def workers_of(process):
    listed = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
    rows = (line.split(None, 2) for line in listed.splitlines())
    return {int(pid) for parent, pid, run in rows if int(parent) == process.pid and "spawn_" in run}


@POSIX
@pytest.mark.slow
def test_the_command_replaces_a_dead_worker_sums_metrics_and_leaves_nothing(plain, token, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with serving("--workers=2", TMPDIR=str(scratch)) as server:
        with Api(server.url, token) as api:
            first = api.do("ingest", "k", turns=TURNS)
        started = workers_of(server)
        assert len(started) == 2
        for pid in started:
            os.kill(pid, signal.SIGKILL)
        with Api(server.url, token) as api:
            assert api.do("ingest", "k", turns=TURNS) == first
            families = text_string_to_metric_families(api.get("/metrics").text)
        counts = {f.name: [each.value for each in f.samples] for f in families}
        assert counts["doxa_requests"] == [2]
    assert (server.returncode, list(scratch.iterdir())) == (0, [])
    assert "is replaced" in server.log
    assert plain.memories().total == 1


@POSIX
@pytest.mark.slow
def test_the_workers_end_when_the_server_is_killed(token, tmp_path):
    with serving("--workers=2", TMPDIR=str(tmp_path)) as server:
        server.kill()
    # The log has been read to its end, which comes only when no worker holds the pipe.
    assert server.log == ""
