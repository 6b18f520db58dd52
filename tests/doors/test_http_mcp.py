"""MCP over streamable HTTP, with the SDK's own client."""

from pathlib import Path

import pytest
from mcp import MCPError

from doxa.doors.http import streamable
from tests.doors.support import Api, call, connect, connect_over_http, refusal, served
from tests.support import repository

pytestmark = pytest.mark.anyio
MODES = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def url(plain):
    with served(plain) as address:
        yield address


@pytest.fixture
def token(plain):
    return plain.passports.issue("bot").token


@pytest.mark.slow
async def test_the_tools_are_those_of_doxa_mcp(url, token):
    async with connect() as local, connect_over_http(url, token) as remote:
        tools = (await remote.list_tools()).tools
        assert tools == (await local.list_tools()).tools
    assert len(tools) == 13


@MODES
async def test_the_passport_decides_the_agent_on_every_request(plain, url, token, mode):
    async with connect_over_http(url, token, mode, name="operator") as client:
        session = (await call(client, "wake", project="shop"))["session"]
        stored = plain.get((await call(client, "learn", text="Caching is on"))["id"])
        assert (stored.author, stored.project, stored.session) == ("bot", "shop", session)
        plain.learn("Be candid", kind="axiom")
        assert "Be candid" in (await client.read_resource("doxa://constitution")).contents[0].text
        plain.passports.revoke("bot")
        with pytest.raises(MCPError):
            await client.call_tool("recall", {"query": "caching"})


async def test_an_operators_token_acts_as_an_agent_and_can_be_revoked(plain, url):
    async with connect_over_http(url, plain.passports.issue("operator").token) as client:
        learned = await call(client, "learn", text="Caching is on")
        assert plain.get(learned["id"]).author == "operator (agent)"
        plain.passports.revoke("operator")
        with pytest.raises(MCPError):
            await client.call_tool("recall", {"query": "caching"})


@pytest.mark.parametrize(
    "second",
    [{"mode": "legacy"}, {"name": "another"}, {"headers": {"Mcp-Session-Id": "window-2"}}],
)
@pytest.mark.slow
async def test_two_clients_with_one_passport_have_a_session_each(url, token, second):
    async with (
        connect_over_http(url, token, second.get("mode", "auto")) as one,
        connect_over_http(url, token, **second) as two,
    ):
        sessions = [(await call(each, "wake", project="shop"))["session"] for each in (one, two)]
        assert sessions[0] != sessions[1]
        assert (await call(one, "note", text="Half way"))["session"] == sessions[0]
        assert (await call(two, "read_notes"))["notes"] == []


async def test_another_passport_gets_nothing_from_a_clients_id(plain, url, token):
    same = {"headers": {"Mcp-Session-Id": "shared"}}
    async with (
        connect_over_http(url, token, **same) as one,
        connect_over_http(url, plain.passports.issue("other").token, **same) as two,
    ):
        session = (await call(one, "wake", project="shop"))["session"]
        await call(one, "note", text="Half way")
        read = await call(two, "read_notes")
        assert (read["notes"], read["project"]) == ([], None)
        assert await refusal(two, "wake", session=session)


async def test_the_least_recent_client_loses_its_place_and_can_resume(url, token, monkeypatch):
    monkeypatch.setattr(streamable, "CLIENTS", 1)
    async with connect_over_http(url, token) as one, connect_over_http(url, token, name="b") as two:
        session = (await call(one, "wake", project="shop"))["session"]
        await call(two, "read_notes")
        assert (await call(one, "read_notes"))["project"] is None
        assert (await call(one, "wake", session=session))["project"] == "shop"


@pytest.mark.parametrize(
    "client_is",
    [{"mode": "legacy"}, {"headers": {"Mcp-Session-Id": "window-1"}}, {}],
    ids=["with a handshake", "with its own id", "with no id"],
)
@pytest.mark.parametrize("named", ["project", "session"])
async def test_a_forgotten_client_writes_nothing_until_it_names_its_project(
    plain, url, token, monkeypatch, client_is, named
):
    monkeypatch.setattr(streamable, "CLIENTS", 1)
    async with connect_over_http(url, token, **client_is) as client:
        woken = await call(client, "wake", project="shop")
        async with connect_over_http(url, token, name="another") as other:
            await call(other, "read_notes")
        for tool, given in ("learn", "text"), ("note", "text"), ("sleep", "handover"):
            assert "Call wake with" in await refusal(client, tool, **{given: "Caching is on"})
        assert plain.memories(all_projects=True).total == 0
        assert (await call(client, "learn", text="Be brief", scope="global"))["project"] is None
        assert (await call(client, "learn", text="Ads are off", project="blog"))["id"]
        await call(client, "wake", **{named: woken[named]})
        assert (await call(client, "learn", text="Caching is on"))["project"] == "shop"


async def test_after_a_restart_a_client_must_name_its_project_or_greet_again(plain, token):
    with served(plain) as url, Api(url, token) as api:
        headers = {"Accept": "application/json, text/event-stream", "Mcp-Session-Id": "0" * 32}
        for tool, arguments in ("wake", {}), ("learn", {"text": "Caching is on"}):
            asked = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
            reply = api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, **asked}, headers=headers)
            assert "as after a restart" in reply.json()["result"]["content"][0]["text"]
        async with connect_over_http(url, token, "legacy") as client:
            assert (await call(client, "learn", text="Caching is on"))["project"] is None


async def test_a_passport_that_may_only_write_needs_no_session(plain, url):
    token = plain.passports.issue("logger", capabilities="write").token
    async with connect_over_http(url, token) as client:
        assert (await call(client, "learn", text="Caching is on"))["project"] is None


async def test_a_project_is_a_name_and_the_servers_folder_is_never_read(url, token, monkeypatch):
    here = repository(Path.cwd())
    monkeypatch.setenv("DOXA_PROJECT", "the-servers")
    async with connect_over_http(url, token) as client:
        learned = await call(client, "learn", text="Caching is on")
        assert learned["project"] is None
        assert "pass its name" in learned["notices"][-1]
        assert not any("Created a store" in each for each in learned["notices"])
        for folder in str(here), ".", "~", "/nowhere":
            assert "never a folder" in await refusal(client, "wake", project=folder)
    assert not (here / ".git" / "doxa-project").exists()
