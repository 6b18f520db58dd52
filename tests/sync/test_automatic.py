"""Sync at wake, after sleep and in maintain, and from the command line."""

import json
import subprocess
import sys
import time as real_time
from datetime import datetime

import pytest
from filelock import FileLock

from doxa import Doxa
from tests.support import doxa, doxa_json, texts
from tests.sync.syncing import KEY

AUTOMATIC = {"auto_sync": True, "sync_pause_seconds": 0}


def eventually(holds):
    deadline = real_time.monotonic() + 120
    while not holds():
        assert real_time.monotonic() < deadline
        real_time.sleep(0.1)


def wait_for_background(memory):
    eventually(lambda: not (memory.home / "sync" / "due").exists())
    with FileLock(memory.home / "sync" / ".turn.lock"):
        pass


@pytest.fixture
def automatic(opened, location):
    memory = opened("automatic", AUTOMATIC, clock=datetime.now)
    memory.sync(location)
    yield memory
    wait_for_background(memory)


@pytest.mark.slow
def test_wake_fetches_and_sleep_sends_in_the_background(automatic, desk):
    desk.learn("Deploys happen on Friday")
    desk.sync()
    automatic.as_agent("cursor").wake()
    wait_for_background(automatic)
    assert texts(automatic.memories().memories) == ["Deploys happen on Friday"]

    automatic.as_agent("cursor").sleep(["The kettle is in the left cupboard"])
    wait_for_background(automatic)
    desk.sync()
    assert (desk.memories().total, desk.reindex()) == (2, 0)


@pytest.mark.slow
def test_no_call_waits_for_a_sync_that_hangs_and_few_processes_queue(automatic, desk, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or popen(*a, **k))
    with FileLock(automatic.home / "sync" / ".location.json.lock"):  # as a hung sync holds it
        automatic.wake()
        eventually(lambda: not (automatic.home / "sync" / "due").exists())
        for number in range(5):
            automatic.wake()
            automatic.sleep([f"Parcel {number} is in bay {number}"])
        assert (len(started), desk.sync().received) == (2, 0)
    wait_for_background(automatic)
    desk.sync()
    assert desk.memories().total == 5


@pytest.mark.slow
def test_a_hook_that_ends_a_session_sends_it(desk, location, config, monkeypatch):
    config.write_text(config.read_text() + "sync_pause_seconds = 0\n")
    monkeypatch.setenv("DOXA_KEY", KEY)
    with Doxa() as memory:
        session = (host := memory.as_agent("claude-code")).sessions.for_host("s1", None)
        memory.sync(location)
        host.in_session(session.id).note("The rollback is next.")
        event = {"hook_event_name": "SessionEnd", "session_id": "s1", "cwd": "."}
        hook = [sys.executable, "-m", "doxa.doors.hooks"]
        subprocess.run(hook, input=json.dumps(event).encode(), check=True, capture_output=True)
        wait_for_background(memory)
    desk.sync()
    assert not desk.sessions.get(session.id).open
    assert desk.as_agent("claude-code").wake().spark.text == "The rollback is next."


def test_maintain_syncs_before_it_ages_and_says_when_it_cannot(automatic, desk, location):
    desk.learn("Deploys happen on Friday")
    desk.sync()
    automatic.learn("The kettle is in the left cupboard")
    automatic.maintain()
    desk.sync()
    assert (automatic.memories().total, desk.memories().total) == (2, 2)
    location.rename(location.with_name("unplugged"))
    assert any("is not there" in notice for notice in automatic.maintain().notices)


@pytest.mark.slow
def test_a_store_with_no_location_imports_nothing_of_sync():
    script = """if True:
        import sys, doxa
        with doxa.Doxa() as memory:
            memory.wake(), memory.sleep(["Deploys happen on Friday"]), memory.maintain()
        print([m for m in sys.modules if m.startswith(("doxa.sync", "fsspec")) or "sync_p" in m])
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout == "[]\n"


def test_the_command_joins_reports_and_stops(desk, location, monkeypatch):
    monkeypatch.setenv("DOXA_KEY", KEY)
    desk.learn("Deploys happen on Friday")
    [there] = desk.sync().machines
    assert doxa("sync", location).out.startswith("Received 1 change and sent 0")
    assert doxa_json("sync")["received"] == 0
    for command in ["sync", "--status"], ["doctor"]:
        assert f"({there.name}) was last heard on 202" in doxa(*command).out
    for arguments in [location.with_name("other")], ["--stop"]:
        assert doxa("sync", *arguments, "--as", "cursor").returncode == 9
    assert doxa("sync", location, "--stop").returncode == 2
    assert doxa_json("sync", "--stop")["location"] is None
    assert "does not sync" in doxa("sync", "--status").out
    assert doxa("sync").returncode == 2


@pytest.mark.parametrize(
    ("folder", "marker", "warned"),
    [
        ("Dropbox", None, True),
        ("OneDrive - Shop", None, True),
        ("carried", ".stfolder", True),
        ("user", ".dropbox", False),  # where Dropbox keeps its settings
    ],
)
def test_the_doctor_warns_of_a_data_folder_that_a_tool_carries(tmp_path, folder, marker, warned):
    (tmp_path / folder / (marker or "")).mkdir(parents=True)
    with Doxa(tmp_path / folder / "apps" / "doxa") as memory:
        assert any(c.remedy for c in memory.doctor() if c.name == "data folder") == warned
