"""The verbs and the host capabilities."""

import base64
import platform

import pytest

from doxa import Doxa
from doxa.doors.http import catalog
from tests.doors.support import HOST, Api, refused, served
from tests.support import python


@pytest.fixture
def url(plain):
    with served(plain) as address:
        yield address


@pytest.fixture
def api(plain, url):
    with Api(url, plain.passports.issue("operator").token) as client:
        yield client


def test_a_belief_is_learned_found_revised_and_forgotten(api, plain):
    shop = {"project": "shop"}
    port = api.do("learn", text="The API runs on port 8080", key="api.port", **shop)
    probe = api.do("learn", text="Probe the health page", depends_on=[port["id"]], **shop)
    assert (port["outcome"], port["author"]) == ("added", "operator")
    assert plain.get(port["id"]).key == "api.port"
    assert api.do("recall", query="port", **shop)["hits"][0]["id"] == port["id"]
    assert api.do("recall", query="port")["hits"] == []
    assert not api.do("ask", question="Which port does the API run on?", **shop)["abstained"]
    assert "8080" in api.do("context", query="API port", **shop)["text"]
    assert api.do("why", memory_id=port["id"])["dependants"][0]["id"] == probe["id"]

    assert api.do("refute", memory_id=port["id"])["affected"][0]["status"] == "unsupported"
    assert api.do("confirm", memory_id=probe["id"])["status"] == "active"
    assert api.do("restore", memory_id=port["id"])["status"] == "active"
    rival = api.do("learn", text="Nothing listens", contradicts=port["id"], **shop)
    assert api.do("disputes", **shop)["total"] == 1
    api.do("settle", memory_id=rival["id"])
    assert api.do("get", memory_id=port["id"])["successor"] == rival["id"]
    api.do("supersede", memory_id=rival["id"], by=probe["id"])
    assert plain.get(rival["id"]).status == "superseded"

    assert api.do("forget", memory_id=port["id"])["ids"] == [port["id"]]
    assert api.do("forget_where", matching="health", **shop)["ids"] == [probe["id"]]
    assert api.do("verify")["ok"]


def test_batches_are_stored_and_lists_come_in_pages(api):
    statements = [{"text": f"Marker {word}", "tags": [word]} for word in ("ash", "elm")]
    learned = api.do("learn_many", statements=["Oak", *statements])["learned"]
    assert [each["tags"] for each in learned] == [[], ["ash"], ["elm"]]
    turn = {"speaker": "Ana", "text": "Héllo 世界", "at": "2024-03-01T09:30+01:00", "ref": "1"}
    assert [api.do("ingest", turns=[turn], project="a")["added"] for _ in range(2)] == [1, 0]
    [stored] = api.do("list", kind="turn", project="a")["memories"]
    assert (stored["text"], stored["at"]) == ("Héllo 世界", "2024-03-01T09:30:00+01:00")

    page = api.do("list", limit=1, offset=2)
    assert (page["total"], [each["text"] for each in page["memories"]]) == (3, ["Oak"])
    assert api.do("move", memory_id=learned[0]["id"], project="b")["project"] == "b"
    projects = api.do("projects")["projects"]
    assert api.do("projects", limit=1, offset=1) == {"projects": projects[1:2], "total": 3}
    assert refused(api.send_to("projects", limit=0)) == (422, "invalid")


def test_a_session_lasts_from_one_request_to_the_next(api):
    first = api.do("wake", project="shop")["session"]
    assert api.do("note", text="Half way", project="shop")["session"] == first
    assert api.do("read_notes", session=first)["notes"][0]["text"] == "Half way"
    api.do("sleep", memories=["Caching is on"], handover="Try the cart next", session=first)
    assert "Try the cart next" in api.do("wake", project="shop")["text"]
    changes = api.do("diff", since="2020-01-01", project="shop")["changes"]
    assert "Caching is on" in [each["memory"]["text"] for each in changes]


def test_contention_briefs_and_track_records_are_served(api):
    question = api.do("learn", text="Which queue do we use?", kind="question")["id"]
    yes = api.do("learn", text="We use Kafka", answers=question)["id"]
    api.do("learn", text="We use NATS", answers=question, contradicts=yes)
    assert api.do("contention")["questions"][0]["disputes"] == 1
    assert "Kafka" in api.do("brief", question=question)["text"]
    api.do("refute", memory_id=yes)
    assert api.do("authors")["authors"][0]["author"] == "operator"


def test_what_needs_the_operator_waits_with_its_request(api, plain, url):
    kept = plain.learn("The pump has a red switch")
    with Api(url, plain.passports.issue("bot", spaces=["personal", "public"]).token) as bot:
        asked = bot.send_to("promote", memory_id=kept.id, to="public")
        wide = bot.send_to(HOST + "forget", op="forget_where", request={"matching": "pump"})
        assert refused(asked) == refused(wide) == (202, "waiting")
        promotion, forget = ({"request_id": r.json()["request"]} for r in (asked, wide))
        assert refused(bot.send_to("approvals/approve", **promotion)) == (403, "denied")

        assert api.do("approvals/list")["total"] == 2
        assert api.do("approvals/preview", **forget)["forgotten"]["ids"] == [kept.id]
        assert api.do("approvals/reject", **forget)["state"] == "rejected"
        assert api.do("approvals/approve", **promotion)["result"]["space"] == "public"
        assert bot.do("approvals/get", **promotion)["state"] == "approved"


def test_an_entry_keeps_its_kind_its_labels_and_its_payload(api):
    payload = {
        "encoding": "sealed-bytes-v1",
        "media_type": "image/png",
        "body": base64.b64encode(b"\x00\xff").decode(),
        "encryption": {"key": "k1"},
    }
    labels = {"tags": ["north"], "attributes": {"scale": "1:5"}, "classification": "public"}
    given = {"artifact_kind": "map", "payload": payload, "space": "public", **labels}
    entry = api.host("write", "write", **given)
    assert given.items() <= entry.items()
    assert api.host("read", "get", memory_id=entry["id"]) == entry
    page = {"entries": [entry], "total": 1}
    assert api.host("read", "find", artifact_kind="map") == page
    assert api.host("cache", "cached", tags="north") == page
    assert api.host("index", "index", space="public")["tags"] == {"north": 1}
    api.host("forget", "forget", memory_id=entry["id"])
    assert api.host("cache", "cached", memory_id=entry["id"])["entries"][0]["payload"] is None


@pytest.mark.slow
def test_what_comes_unlabelled_is_quarantined_until_the_operator_decides(api, plain):
    ids = [api.host("write", "record", kind="ping", fields={"n": n})["id"] for n in range(4)]
    assert api.do("quarantine/list")["total"] == 4
    api.host("declassify", "accept", memory_id=ids[0])
    api.host("declassify", "reject", memory_id=ids[1])
    api.do("quarantine/accept", memory_id=ids[2])
    api.do("quarantine/reject", memory_id=ids[3])
    api.do("observations/record", kind="ping", fields={"n": 4}, classification="personal")
    found = api.do("observations/query", kind="ping")
    assert [each["fields"]["n"] for each in found["observations"]] == [4, 2, 0]
    assert api.host("read", "query", kind="ping") == found


@pytest.mark.slow
def test_a_declassification_can_be_taken_back(api, plain):
    subject = plain.learn("Release on Fridays").id
    given = api.host("declassify", "declassify", memory_id=subject, surface="export", topic="t")
    assert api.host("declassify", "revoke", declassification_id=given["id"])["state"] == "revoked"


@pytest.mark.slow
def test_a_wrong_request_is_told_what_is_wrong_and_changes_nothing(api, plain):
    entry = {"artifact_kind": "map", "payload": {"body": 1, "colour": "red"}}
    for verb, fields, told in [
        ("learn", {"text": "x", "tag": "a"}, "unknown field `tag`. The fields are: text,"),
        ("learn", {"text": "x", "author": "someone"}, "unknown field `author`"),
        ("learn", {}, "missing required field `text`"),
        ("learn", {"text": 7}, "Expected `str`, got `int` - at `$.text`"),
        ("learn", {"text": " "}, "The text is empty"),
        ("learn", {"text": "x", "at": "soon"}, "not a date"),
        ("learn", {"text": "x", "confidence": 10**400}, "$.confidence"),
        ("learn_many", {"statements": ["x", {"text": "y", "z": 1}]}, "$.statements[1]"),
        ("ingest", {"turns": [], "extractor": "x"}, "unknown field `extractor`"),
        ("forget_where", {"tags": []}, "empty"),
        (HOST + "read", {"op": "scan", "request": {}}, "one of: get, find, query"),
        (HOST + "read", {"op": "find", "request": {}, "more": 1}, "one of: get, find, query"),
        (HOST + "read", {"op": "find", "request": []}, "Expected `object`"),
        (HOST + "write", {"op": "write", "request": entry}, "`colour` - at `$.payload`"),
    ]:
        reply = api.send_to(verb, **fields)
        assert refused(reply) == (422, "invalid")
        assert told in reply.json()["reason"]
    assert plain.memories().total == 0


@pytest.mark.slow
def test_each_kind_of_failure_has_its_code(api, plain, url, monkeypatch):
    assert refused(api.send_to("get", memory_id="0" * 12)) == (404, "not_found")
    assert refused(api.send_to(HOST + "dream")) == (404, "not_found")
    assert refused(api.get("/v1/recall?query=port")) == (405, "wrong_method")
    with Api(url, plain.passports.issue("bot", budget=1).token) as bot:
        spent = [bot.send_to("list") for _ in range(3)]  # the hour may turn once
    assert (429, "over_budget") in [refused(each) for each in spent if each.is_error]
    monkeypatch.setattr(plain._context.store, "writable", False)
    reply = api.send_to("learn", text="x")
    assert (*refused(reply), reply.json()["retryable"]) == (503, "unavailable", True)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has these heaps")
@pytest.mark.slow
def test_the_servers_threads_get_no_heaps_of_their_own():
    script = """
        import ctypes, os, threading
        from doxa.doors.http.server import share_one_heap
        os.dup2(1, 2)
        share_one_heap()
        ctypes.CDLL(None).malloc_stats()
        print("then")
        together = threading.Barrier(5)
        for _ in range(4):
            threading.Thread(target=lambda: (bytearray(9999), together.wait())).start()
        together.wait()
        ctypes.CDLL(None).malloc_stats()
    """
    with python(script) as process:
        before, after = process.stdout.read().split("then")
    assert before.count("Arena") == after.count("Arena") > 0


def test_no_route_takes_a_path_on_the_servers_disk():
    hosted = [each for ops in catalog.CAPABILITIES.values() for each in ops.values()]
    for each in (*catalog.VERBS.values(), *hosted):
        assert not {"path", "file", "folder", "url"} & set(each.request.__struct_fields__)


@pytest.mark.slow
def test_a_remote_host_has_its_messages_observed_and_enriched(config):
    config.write_text(
        config.read_text()
        + '[modules.desk.enrich.known]\nmessage_types = ["ticket"]\nquery = ["title"]\n'
    )
    sent = {"message_kind": "agora-record.v1", "payload": {"record/id": "r1", "topic/key": "news"}}
    with Doxa() as memory, served(memory) as url:
        memory.learn("The printer jams on thick paper")
        with Api(url, memory.passports.issue("relay", spaces=["personal", "public"]).token) as api:
            assert api.do("dispatches/observe", correlation_id="c1", **sent)["recorded"] == 1
            assert not any(api.do("dispatches/observe", message_kind="x", payload=1).values())
            found = api.do("dispatches/enrich", message_kind="ticket", payload={"title": "printer"})
        with Api(url, memory.passports.issue("desk", spaces=["personal"]).token) as api:
            assert api.do("dispatches/observe", **sent)["failed"] == 1
        [seen] = memory.observations.query(correlation_id="c1").observations
    assert (seen.author, seen.fields["topic"]) == ("relay", "news")
    assert "thick paper" in found["annotations"][0]["text"]
