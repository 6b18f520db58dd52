"""Idempotency keys."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from doxa.doors.http.repeats import ErasureWatch, Repeats
from doxa.doors.http.replies import JsonReply, RefusedError
from doxa.doors.http.shared_state import SharedState
from tests.doors.support import Api, bearer, refused, served
from tests.support import doxa

TURNS = [{"speaker": "Ana", "text": "Hello"}]  # with no ref, the library would store it each time


@pytest.fixture
def api(plain):
    with served(plain) as url, Api(url, plain.passports.issue("bot").token) as client:
        yield client


def test_repeats_at_the_same_time_do_the_work_once(api, plain):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: api.send_to("ingest", "k", turns=TURNS), range(8)))
    assert {(each.status_code, each.text) for each in replies} == {(200, replies[0].text)}
    assert sum("Idempotent-Replayed" in each.headers for each in replies) == 7
    assert plain.memories().total == 1


def test_a_key_belongs_to_one_passport_one_route_and_one_body(api, plain):
    first = api.do("ingest", "k", turns=TURNS, project="a")
    assert api.do("ingest", "k", project="a", turns=TURNS) == first
    assert refused(api.send_to("ingest", "k", turns=TURNS)) == (409, "key_reused")
    assert api.do("note", "k", text="Half way")["text"] == "Half way"
    assert refused(api.send_to("note", "k" * 256, text="Half way")) == (422, "invalid")

    plain.passports.revoke("bot")
    assert api.send_to("ingest", "k", turns=TURNS, project="a").status_code == 401
    api.headers.update(bearer(plain.passports.issue("bot").token))
    assert api.do("ingest", "k", turns=TURNS, project="a")["ids"] != first["ids"]


@pytest.mark.slow
def test_a_refusal_leaves_the_key_unused(api):
    assert api.send_to("learn", "k", text="").status_code == 422
    assert api.do("learn", "k", text="Caching is on")["outcome"] == "added"


def test_a_repeat_neither_shows_a_forgotten_text_nor_stores_it_again(api, plain):
    learned = api.do("learn", "k", text="The codeword is plumtrellis")
    assert doxa("forget", learned["id"], "--yes").returncode == 0
    again = api.send_to("learn", "k", text="The codeword is plumtrellis")
    assert refused(again) == (409, "already_done")
    assert "plumtrellis" not in again.text
    assert plain.recall("plumtrellis") == []


def test_a_receipt_and_a_waiting_request_are_replayed_after_a_forget(api, plain):
    own, other = api.do("learn", text="Caching is on")["id"], plain.learn("Oak").id
    receipt, waiting = (
        api.do("forget", "a", memory_id=own),
        api.send_to("forget", "b", memory_id=other),
    )
    plain.approvals.approve(waiting.json()["request"])
    assert api.do("forget", "a", memory_id=own) == receipt
    again = api.send_to("forget", "b", memory_id=other)
    assert (again.status_code, again.json()) == (202, waiting.json())
    assert plain.approvals.waiting() == []


def test_an_entry_or_an_observation_is_stored_once_even_across_a_restart(plain):
    token, runs = plain.passports.issue("bot").token, []
    keys = "k", "sk-" + "0123456789abcdef" * 3, "sk-" + "fedcba9876543210" * 3
    for _ in range(2):
        with served(plain) as url, Api(url, token) as api:
            entry = {"artifact_kind": "map", "payload": {"body": 1}}
            ids = [api.host("write", "write", key, **entry)["id"] for key in keys]
            runs.append([*ids, api.do("observations/record", "k", kind="ping")["id"]])
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == plain.quarantine.waiting().total == 4
    assert plain.get(runs[0][0]).ref == "k"


def test_old_replies_go_first_and_then_old_keys():
    repeats, done = Repeats(SharedState(), keys=3, size=25), []

    def send(key):
        def work():
            done.append(key)
            return JsonReply("ten long")

        return repeats.once(key, {}, work, ErasureWatch("default", lambda: 0), quotes=True)

    for key in "abcdd":
        send(key)
    with pytest.raises(RefusedError, match="no longer kept"):
        send("b")
    send("c")
    send("a")
    assert done == [*"abcda"]
