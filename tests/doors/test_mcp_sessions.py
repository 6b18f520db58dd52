import os
import signal
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.doors.support import added, call, connect, hook
from tests.support import doxa, repository

pytestmark = pytest.mark.anyio

# A server that says which process it is, so that the test can kill it.
KILLABLE = """
import os, pathlib, sys
from doxa.doors.cli import main
pathlib.Path(sys.argv.pop(1)).write_text(str(os.getpid()))
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.slow
async def test_two_agents_work_at_once_and_one_is_killed_and_comes_back(tmp_path):
    shop, pid = repository(tmp_path / "shop"), tmp_path / "pid"
    arguments = ["-c", KILLABLE, str(pid), "mcp", "--as", "ana", "--folder", str(shop)]
    doomed = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with connect("--as", "bo", "--folder", str(shop)) as bo:
        async with Client(doomed) as ana:
            first, _ = await call(ana, "wake"), await call(bo, "wake")
            port = await call(ana, "learn", text="The API runs on port 8080")
            probe = await call(ana, "learn", text="Probe the zebra route", depends_on=[port["id"]])
            await call(ana, "note", text="Halfway through the probe script")
            await call(bo, "note", text="Reading the gateway config")
            assert [n["author"] for n in (await call(bo, "read_notes"))["notes"]] == ["bo"]
            os.kill(int(pid.read_text()), signal.SIGKILL)
        await call(bo, "revise", action="refute", id=port["id"], reason="It is a socket")

        async with connect("--as", "ana", "--folder", str(shop)) as ana:
            woken = await call(ana, "wake")
            assert woken["parent"] == first["session"]
            assert "ana: Halfway through the probe script" in woken["text"]
            assert f"refuted by bo: It is a socket (1 fell with it: {probe['id']})" in woken["text"]
            assert not [word for word in ("8080", "zebra", "gateway") if word in woken["text"]]
            [change] = (await call(ana, "diff"))["changes"]
            assert (change["change"], change["fell"][0]["text"]) == (
                "REFUTED",
                "Probe the zebra route",
            )

            await call(ana, "note", text="We always ship on Tuesdays")
            slept = await call(
                ana, "sleep", handover="Rewrite the probe", memories="The API uses a socket"
            )
            assert (len(slept["staged"]), slept["learned"][0]["outcome"]) == (1, "added")
        assert "ana: Rewrite the probe" in (await call(bo, "wake"))["text"]


@pytest.mark.skipif(sys.platform == "win32", reason="the hook cannot name its host's process")
@pytest.mark.slow
async def test_hooks_and_the_server_share_a_session_also_after_a_clear(tmp_path):
    shop = repository(tmp_path / "shop")
    async with connect(CLAUDE_PROJECT_DIR=str(shop)) as client:
        for name in ("before", "after"):
            started = added(hook(shop, "SessionStart", name, source="clear"))
            noted = await call(client, "note", text=f"Working {name} the clear")
            assert f"Session {noted['session']}," in started
            assert (await call(client, "wake", project=str(shop)))["session"] == noted["session"]
            assert (await call(client, "note", text="Aside", project="blog"))["project"] == "blog"
            assert (await call(client, "learn", text=name))["project"] == noted["project"]
            hook(shop, "SessionEnd", name, reason="clear")
    assert "Working before the clear" in started


@pytest.mark.slow
async def test_an_unknown_project_is_said_to_be_global_and_can_be_named(tmp_path):
    shop = repository(tmp_path / "shop")
    async with connect() as client:
        assert (
            "No project is known"
            in (await call(client, "learn", text="Lunch is at noon"))["notices"][-1]
        )
        project = (await call(client, "wake", project=str(shop)))["project"]
        assert (await call(client, "learn", text="Caching is on"))["project"] == project


@pytest.mark.slow
async def test_the_constitution_is_a_resource():
    doxa("persona", "load", "-", stdin=b"name: Ada\naxioms: [Be candid]")
    async with connect() as client:
        [resource] = (await client.list_resources()).resources
        [content] = (await client.read_resource(resource.uri)).contents
    assert "Be candid" in content.text
