"""Each drill in short, and then that its checks can fail."""

import os
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path
from random import Random

import pytest

from doxa import DoxaError
from doxa.core.sqlite import Database
from drills import UnavailableError, load, promises
from drills.clients import Client
from drills.machine import Machine
from drills.stories import Stories
from drills.writer import Receipt, Writer
from tests.doors.support import served

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="the drills fork and send signals"),
]

WORD = "zqaaaaaaaaaax"


@pytest.fixture
def drill(tmp_path):
    def run(name):
        (tmp_path / name).mkdir()
        try:
            return import_module(f"drills.{name}").run(tmp_path / name, 1, True)
        except UnavailableError as error:
            pytest.skip(str(error))

    return run


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture
def writer(machine, tmp_path):
    return Writer(machine, tmp_path, Random(1))


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("kills", "kills inside rebuild"),
        ("full_disk", "calls refused"),
        ("read_only", "calls refused"),
        ("clock", "jumps"),
        ("downloads", "broken downloads"),
        ("views", "views bit-flipped"),
        ("load", "acknowledged and held"),
        ("postgres", "restarts: acknowledged"),
        ("sync", "kills inside sync"),
        ("upgrade", "database: kills"),
    ],
)
def test_doxa_keeps_its_promises_in_a_short_drill(drill, name, figure):
    assert drill(name)[figure] > 0


def test_the_command_runs_a_drill_and_prints_its_figures():
    command = [sys.executable, "-m", "drills", "tampering", "--short", "--seed=1"]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert (done.returncode, "caught: swap bodies: 2" in done.stdout) == (0, True), done.stdout


@pytest.mark.parametrize(
    ("name", "part", "answer", "failure"),
    [
        ("full_disk", "engine.view_keeper.is_unwritable", False, "disk"),
        ("read_only", "engine.view_keeper.is_unwritable", False, "unable to open|readonly"),
        ("clock", "beliefs.rules.candidate.StatedAt.predates", True, "after its update"),
        ("views", "view.file.ViewFile.discard", None, "damaged"),
        ("tampering", "ledger.ledger.Ledger.against_checkpoint", None, "Verify passed"),
    ],
)
def test_a_drill_fails_if_doxa_is_broken(drill, monkeypatch, name, part, answer, failure):
    monkeypatch.setattr(f"doxa.{part}", lambda *arguments: answer)
    with pytest.raises((AssertionError, DoxaError), match=failure):
        drill(name)


@pytest.mark.parametrize(
    ("times", "fate", "failure"),
    [
        (0, "stored", "not in the ledger's files"),
        (2, "stored", "stored twice"),
        (1, "refused", "stored all the same"),
        (1, "forgotten", "in a reply"),
    ],
)
def test_a_store_that_differs_from_the_receipts_is_noticed(machine, times, fate, failure):
    with machine.open() as memory:
        for project in "ab"[:times]:
            memory.learn(f"Parcel {WORD} is here", project=project)
    with pytest.raises(AssertionError, match=failure):
        promises.check(machine, [Receipt(WORD, fate)])


@pytest.mark.parametrize(
    ("part", "failure"),
    [
        ("ledger.sqlite.SqliteBackend.erase", "the ledger's files"),
        ("view.replay.LiveView._erase", "a view's files"),
    ],
)
def test_a_text_that_a_forget_left_behind_is_found(machine, writer, monkeypatch, part, failure):
    monkeypatch.setattr(f"doxa.{part}", lambda *arguments: None)
    with machine.open() as memory:
        writer.learn(memory)
        [learned] = writer.receipts.values()
        memory.forget(learned.id)
    with pytest.raises(AssertionError, match=f"decrypted from {failure}"):
        promises.check(machine, [learned._replace(fate="scrubbed")])


def test_a_text_that_is_left_only_in_a_log_is_found(machine, writer, monkeypatch):
    monkeypatch.setattr(Database, "empty_wal", lambda self, patient=True: True)
    monkeypatch.setattr(Writer, "work", lambda self, memory, calls: _learn_and_forget(self, memory))
    writer.crash(0)
    with pytest.raises(AssertionError, match="forgotten, and decrypted"):
        promises.check(machine, writer.receipts.values())


def _learn_and_forget(writer, memory):
    writer.learn(memory)
    writer.forget(memory)


@pytest.mark.parametrize("part", ["checkout.anchors._marks", "beliefs.rules.outcome.carry_marks"])
def test_a_story_that_has_lost_a_mark_is_noticed(machine, tmp_path, monkeypatch, part):
    monkeypatch.setattr(f"doxa.{part}", lambda *arguments: [])
    stories = Stories(tmp_path, (told := []).append)
    stories.prepare(Random(1), 1)
    with machine.open() as memory:
        stories.run("note", memory, until="confirm")
        with pytest.raises(AssertionError, match="the store has"):
            stories.check(memory, told)


def test_the_load_drill_notices_a_fault_in_the_server(plain, monkeypatch):
    token = plain.passports.issue("operator").token
    monkeypatch.setattr("doxa.doors.http.routes.checked", None)
    with served(plain) as url, pytest.raises(AssertionError, match="answered 500"):
        Client(int(url.rpartition(":")[2]), token, token, Random(1)).work(threading.Event())


def test_the_load_drill_tells_warming_up_from_a_leak():
    assert load.check_flat([100] * 10 + [400] * 40, load.GROWTH) == "100, 400, 400, 400, 400"
    with pytest.raises(AssertionError, match="grew"):
        load.check_flat([400 + 3 * second for second in range(50)], load.GROWTH)
