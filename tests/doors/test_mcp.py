import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from doxa import Doxa
from tests.doors.support import call, connect, refusal
from tests.support import DOXA, git, repository

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_main_job(english, tmp_path, key_file, mode):
    shop = repository(tmp_path / "shop")
    async with connect(mode=mode, CLAUDE_PROJECT_DIR=str(shop)) as client:
        learned = await call(client, "learn", text="The API runs on port 8080")
        assert (learned["outcome"], learned["project"][:5]) == ("added", "shop-")
        assert str(key_file) in learned["notices"][0]

        found = await call(client, "recall", query="which port?")
        assert [(hit["id"], hit["author"]) for hit in found["hits"]] == [(learned["id"], "tester")]
        assert "notices" not in found
        assert (await call(client, "recall", query="port", scope="global"))["hits"] == []
        assert (await call(client, "recall", query="port", project="other"))["hits"] == []
        assert (await call(client, "recall", query="port", project=str(shop)))["hits"]

        assert not (await call(client, "ask", question="Which port does the API use?"))["abstained"]
        assert (await call(client, "ask", question="Who won the election?"))["abstained"]
        assert (await call(client, "why", id=learned["id"]))["branch"] == "main"

        await call(client, "forget", id=learned["id"])
        assert (await call(client, "recall", query="port", scope="all"))["hits"] == []


@pytest.mark.slow
async def test_the_tool_list_is_small_flat_and_honest():
    async with connect() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert (
        " ".join(tools)
        == "wake learn recall ask why amend revise review forget note read_notes diff sleep"
    )
    listed = json.dumps([t.model_dump(by_alias=True, exclude_none=True) for t in tools.values()])
    assert len(listed) < 10_000
    assert not [word for word in ("anyOf", "oneOf", "allOf", "$ref") if word in listed]
    assert {tool.output_schema["type"] for tool in tools.values()} == {"object"}
    read_only = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert read_only == {"recall", "ask", "why", "read_notes", "diff"}
    assert tools["forget"].annotations.destructive_hint


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
async def test_strings_are_coerced_and_text_stays_text():
    texts = ['{"port": 8080}', '["a"]', "null", "Łódź ✓ 倉庫"]
    async with connect(PYTHONIOENCODING="cp1252") as client:
        for text in texts:
            options = {"tags": '["ops"]', "confidence": "0.5", "attributes": '{"n": 1}', "at": None}
            learned = await call(client, "learn", text=text, **options)
            got = await call(client, "why", id=learned["id"])
            assert (got["text"], got["tags"], got["attributes"]) == (text, ["ops"], {"n": "1"})
        found = await call(client, "recall", query="8080 null lodz a", limit="2", tags="ops")
        assert len(found["hits"]) == 2
        assert (await call(client, "recall", query=8080))["hits"][0]["text"] == texts[0]


@pytest.mark.slow
async def test_a_mistake_comes_back_as_words_and_writes_nothing():
    async with connect() as client:
        assert "text is empty" in await refusal(client, "learn", text="  ")
        assert "no argument 'tag'" in await refusal(client, "learn", text="Hello", tag="ops")
        assert "No memory has the id" in await refusal(client, "forget", id="nope")
        assert "not a date" in await refusal(client, "recall", query="x", since="soon")
    with Doxa() as memory:
        assert memory.verify().events == 0


@pytest.mark.slow
async def test_a_missing_key_reaches_the_model_and_mending_it_needs_no_restart(plain, key_file):
    plain.learn("The pump is new")
    moved = key_file.rename(key_file.with_name("moved"))
    async with connect() as client:
        assert "is missing" in await refusal(client, "recall", query="pump")
        moved.rename(key_file)
        assert (await call(client, "recall", query="pump"))["hits"]


@pytest.mark.slow
async def test_replies_fit_the_budget_and_a_long_text_comes_in_pages(plain):
    long = plain.learn("pump " + "lorem ipsum " * 1500)
    for number in range(40):
        plain.learn(f"pump {number} " + "dolor sit " * 60)
    async with connect("--as", "operator") as client:
        hits = (await call(client, "recall", query="pump", limit=50))["hits"]
        assert (len(hits), sum(len(hit["text"]) for hit in hits) <= 8000) == (41, True)
        page, text = {"next_offset": 0}, ""
        while "next_offset" in page:
            page = await call(client, "why", id=long.id, offset=page["next_offset"])
            text += page["text"]
        assert text == long.text
        learned = await call(client, "learn", text="An agent is never the operator")
    assert plain.get(learned["id"]).author == "operator (agent)"


@pytest.fixture
def stalled_hub():
    """A model hub on this machine that answers nothing until the test is over."""
    asked, over = threading.Event(), threading.Event()

    class Stall(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.set()
            over.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stall) as hub:
        threading.Thread(target=hub.serve_forever).start()
        yield f"http://127.0.0.1:{hub.server_port}", asked
        over.set()
        hub.shutdown()


@pytest.mark.slow
async def test_the_handshake_and_keyword_recall_do_not_wait_for_the_model(
    config, stalled_hub, tmp_path
):
    config.write_text("")
    (address, asked), empty = stalled_hub, str(tmp_path / "empty")
    async with connect(HF_ENDPOINT=address, HF_HOME=empty, DOXA_MODELS=empty) as client:
        await client.list_tools()
        assert not asked.is_set()
        await call(client, "learn", text="The pump is new")
        found = await call(client, "recall", query="pump")
        assert asked.wait(60)
    assert found["hits"][0]["text"] == "The pump is new"
    assert "still being fetched" in found["notices"][0]


NOISY = """
import os, sys
from doxa import Doxa
from doxa.doors.cli import main

def noisy(self, *arguments, recall=Doxa.recall, **options):
    os.write(1, b"noise on descriptor 1\\n")
    print("noise from print")
    return recall(self, *arguments, **options)

Doxa.recall = noisy
sys.argv[1:] = ["mcp"]
main()
"""


@pytest.mark.slow
def test_noise_on_standard_output_stays_off_the_wire():
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "recall", "arguments": {"query": "x"}},
        },
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(
        [sys.executable, "-c", NOISY], text=True, env=buffered, **pipes
    ) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        rest, errors = server.communicate()
    assert replies[1]["result"]["structuredContent"]["hits"] == []
    assert rest == ""
    assert "noise on descriptor 1" in errors
    assert "noise from print" in errors


@pytest.mark.slow
def test_no_server_outlives_its_standard_input():
    with ExitStack() as stack:
        servers = [subprocess.Popen([*DOXA, "mcp"], stdin=subprocess.PIPE) for _ in range(20)]
        for server in servers:
            stack.enter_context(server)
            stack.callback(server.kill)
            server.stdin.close()
        assert [server.wait(180) for server in servers] == [0] * 20


@pytest.mark.slow
async def test_an_agent_corrects_revises_and_asks_why():
    async with connect() as client:
        old = await call(client, "learn", text="The API runs on port 8080")
        probe = await call(client, "learn", text="Probe the API", depends_on=old["id"])
        new = await call(client, "learn", text="The API now runs on port 9090")
        assert (new["outcome"], new["related"][0]["id"]) == ("superseded", old["id"])
        assert (new["affected"][0]["id"], new["affected"][0]["status"]) == (probe["id"], "doubted")
        hits = (await call(client, "recall", query="API"))["hits"]
        assert old["id"] in hits[1]["reason"]

        kept = await call(client, "revise", action="keep_both", id=new["id"])
        assert [each["status"] for each in kept["affected"]] == ["active", "active"]
        await call(client, "revise", action="refute", id=old["id"], reason="misread")
        why = await call(client, "why", id=probe["id"])
        assert (why["status"], why["history"][-1]["reason"]) == ("unsupported", "misread")
        assert why["premises"][0][0]["id"] == old["id"]
        assert "Give other" in await refusal(client, "revise", action="supersede", id=new["id"])
        assert "nope" in await refusal(client, "learn", text="New", depends_on=["nope"])


@pytest.mark.slow
async def test_an_agent_sees_an_outdated_claim_and_amends_it():
    async with connect() as client:
        old = await call(
            client, "learn", text="Logs are kept for 30 days. Never log a card number."
        )
        slept = await call(client, "sleep", memories=["Logs are kept for 90 days."])
        [new] = slept["learned"]
        [claim] = new["related"][0]["outdated"]
        assert (claim["text"], claim["by"]) == ("Logs are kept for 30 days.", new["id"])
        hits = (await call(client, "recall", query="card number"))["hits"]
        assert [(hit["id"], hit.get("outdated")) for hit in hits] == [
            (new["id"], None),
            (old["id"], [claim]),
        ]
        amended = await call(client, "amend", id=old["id"], old=claim["text"], new="")
        assert (await call(client, "why", id=amended["id"]))["text"] == "Never log a card number."


async def test_replies_leave_a_model_nothing_to_misread(english):
    async with connect() as client:
        old = await call(client, "learn", text="The reranker is on by default")
        new = await call(client, "learn", text="The reranker reads thirty hits by default")
        assert [each["id"] for each in new["similar"]] == [old["id"]]
        assert ("amend" in new["hint"], "supersede" in new["hint"]) == (True, False)
        await call(client, "revise", action="supersede", id=old["id"], other=new["id"])
        answer = await call(client, "ask", question="Is the reranker on by default?")
        assert [hit["id"] for hit in answer["citations"]] == [new["id"]]

        await call(client, "learn", text="Use tantivy", kind="rejected", reason="It writes terms")
        [hit] = (await call(client, "recall", query="tantivy", limit=1))["hits"]
        assert "turned down" in hit["hint"]

        slept = await call(client, "sleep", handover="Decisions recorded.")
        assert (slept["handover"], slept["not_staged_total"]) == ("saved", 1)


@pytest.mark.slow
async def test_an_agent_reviews_the_notes_that_lost_their_code_in_one_call(tmp_path):
    folder = repository(tmp_path / "shop")
    for name in ("tax.py", "cart.py"):
        (folder / name).write_text("x = 1\n")
    git(folder, "add", ".")
    git(folder, "commit", "--message=add")
    async with connect("--folder", str(folder)) as client:
        tax = await call(client, "learn", text="Rounding is done in tax.py")
        cart = await call(client, "learn", text="Never cache what cart.py returns")
        git(folder, "rm", "tax.py", "cart.py")
        git(folder, "commit", "--message=remove")
        marked = (await call(client, "review"))["marked"]
        assert [each["id"] for each in marked] == [cart["id"], tax["id"]]
        decisions = {"confirm": [cart["id"], "nothing"], "amend": [[tax["id"], "tax.py", "SQL"]]}
        left = await call(client, "review", **decisions)
        assert (left["marked"], list(left["failed"])) == ([], ["nothing"])
        assert (await call(client, "revise", action="pin", id=cart["id"]))["pinned"]
        assert "## Pinned" in str(await call(client, "wake"))
