import os
import signal
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

from doxa.engine.git_project import Workspace
from tests.doors.support import added, call, connect, hook
from tests.support import doxa, git, repository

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


@pytest.mark.slow
async def test_two_sessions_of_one_process_are_told_apart_by_the_hosts_ids(tmp_path):
    shop = repository(tmp_path / "shop")
    started = {name: added(hook(shop, "SessionStart", name)) for name in ("old", "new")}
    async with connect("--folder", str(shop)) as client:
        for name, briefing in started.items():
            noted = await client.call_tool("note", {"text": name}, meta={"sessionId": name})
            assert f"Session {noted.structured_content['session']}," in briefing
    async with connect(name="claude-code", CLAUDE_CODE_SESSION_ID="old") as client:
        assert f"Session {(await call(client, 'note', text='Hi'))['session']}," in started["old"]


@pytest.mark.slow
async def test_the_server_follows_the_agent_into_a_worktree(tmp_path, plain, monkeypatch):
    shop, fix = repository(tmp_path / "shop"), tmp_path / "fix"
    git(shop, "worktree", "add", str(fix))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    async with connect() as client:
        for folder, branch in ((shop, "main"), (fix, "fix"), (tmp_path, "main")):
            hook(folder, "UserPromptSubmit", prompt="Go on")
            learned = await call(client, "learn", text=f"Visited {folder.name}")
            assert plain.get(learned["id"]).branch == branch


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*roots.*deprecated")
@pytest.mark.parametrize("fixed", [False, True])
async def test_the_clients_roots_give_the_project_unless_a_folder_was_fixed(tmp_path, fixed):
    shop, blog = repository(tmp_path / "my shop"), repository(tmp_path / "blog")

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=shop.as_uri())])

    options = ["--folder", str(blog)] if fixed else []
    async with connect(*options, mode="legacy", roots=roots) as client:
        learned = await call(client, "learn", text="Caching is on")
    assert learned["project"] == Workspace.find(blog if fixed else shop).project
