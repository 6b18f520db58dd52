import os
import re
import shutil
from contextlib import ExitStack

import pytest
import typer

from doxa import (
    AccessError,
    Doxa,
    InputError,
    NotFoundError,
    crisis_status,
    read_crisis,
    resolve_finding,
    verify_without_key,
)
from doxa.doors.cli import app
from doxa.recovery.runbooks import SHIPPED, shipped
from tests.support import (
    TOO_DEEP,
    FakeEmbedder,
    FakeStance,
    doxa,
    doxa_json,
    ledger_file,
    python,
    raw,
    snapshot,
    texts,
)

SEEDER = """
    import sys
    from doxa import read_crisis
    print("ready")
    sys.stdin.readline()
    print(*(each.id for each in read_crisis().runbooks))
"""


def by_name(found):
    return {each.name: each for each in found.runbooks}


def troubles(found):
    return [(each.trouble, each.remains) for each in found.findings]


def set_structure(home, position, value):
    """Returns what was there."""
    with raw(ledger_file(home)) as db:
        [(was,)] = db.execute("SELECT structure FROM events WHERE position = ?", [position])
        db.execute("UPDATE events SET structure = ? WHERE position = ?", [value, position])
    return was


@pytest.mark.slow
def test_every_command_and_option_that_a_runbook_names_exists():
    for name in SHIPPED:
        calls = re.findall(r"`doxa ([^`]*)`", shipped(name))
        assert calls, name
        for words in map(str.split, calls):
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            options = {option for each in command.params for option in each.opts}
            assert {word for word in words if word.startswith("--")} <= options, name


def test_runbooks_are_seeded_at_the_first_use_and_stay_apart_and_out_of_recall():
    embedder, stance = FakeEmbedder(), FakeStance()
    with Doxa(embedder=embedder, stance=stance) as memory:
        assert memory.memories(space="crisis").total == 0
        first = memory.crisis.read()
        assert (tuple(by_name(first)), first.notices) == (SHIPPED, [])
        assert (embedder.embedded, stance.calls) == ([], [])
        events = memory.verify().events
        assert (memory.crisis.status().findings, memory.crisis.read()) == ([], first)
        assert memory.verify().events == events

        memory.audit(everything=True)
        stored = memory.memories(space="crisis").memories
        assert {(m.id, m.status) for m in stored} == {(r.id, "active") for r in first.runbooks}
        assert memory.recall("the key is lost") == []
        assert memory.recall("the key is lost", space="crisis")[0].key == "runbook/lost-key"
        assert memory.personas() == ["default"]


@pytest.mark.slow
def test_processes_that_seed_at_once_seed_once(plain):
    with ExitStack() as stack:
        seeders = [stack.enter_context(python(SEEDER)) for _ in range(3)]
        for seeder in seeders:
            seeder.stdout.readline()
        for seeder in seeders:
            seeder.stdin.close()
        [ids] = {seeder.stdout.read() for seeder in seeders}
    assert sorted(ids.split()) == sorted(m.id for m in plain.memories(space="crisis").memories)
    assert len(ids.split()) == 6


def test_what_the_operator_replaced_refuted_or_forgot_does_not_come_back(plain):
    plain.learn("Call Ana", space="crisis", key="runbook/emergency-contacts")
    seeded = by_name(plain.crisis.read())
    assert plain.memories(space="crisis").total == 6
    plain.learn("The spare is in the safe", space="crisis", key="runbook/lost-key")
    plain.refute(seeded["cold-start"].id)
    plain.forget(seeded["leaked-secret"].id, override=True, reason="We have our own")
    plain.crisis.status()

    now = by_name(plain.crisis.read())
    assert now.keys() == set(SHIPPED) - {"cold-start", "leaked-secret"}
    assert now["emergency-contacts"].text == "Call Ana"
    assert texts(read_crisis("runbook/lost-key").runbooks) == ["The spare is in the safe"]
    with pytest.raises(NotFoundError, match="It has: lost-key"):
        read_crisis("cold-start")
    plain.restore(seeded["cold-start"].id)
    assert read_crisis("cold-start").runbooks == [seeded["cold-start"]]


def test_reading_needs_no_view_and_agrees_with_it(plain, home):
    plain.crisis.read()
    premise = plain.learn("The generator is in the shed")
    plain.learn("Fetch fuel from the shed", space="crisis", depends_on=premise.id)
    plain.refute(premise.id)
    for _ in range(2):
        shelter = plain.learn("The shelter is on Elm Street", space="crisis", project="a")
    plain.move(shelter.id, "b")
    listed = plain.memories(space="crisis", all_projects=True).memories
    plain.close()
    shutil.rmtree(ledger_file(home).parent / "view")
    assert {(r.id, r.text, r.project) for r in read_crisis().runbooks} == {
        (m.id, m.text, m.project) for m in listed
    }
    assert len(listed) == 7
    assert not list(home.glob("personas/*/view"))


def test_reading_goes_on_past_a_damaged_event(plain, home):
    plain.crisis.read()
    plain.learn("Call Ana", space="crisis", key="runbook/emergency-contacts")
    set_structure(home, 2, b"bad")
    found = read_crisis()
    assert "bad at position 2" in found.notices[0]
    assert by_name(found)["emergency-contacts"].text == "Call Ana"
    assert (found.runbooks[0].id, found.runbooks[0].text) == (None, shipped("lost-key"))


def test_reading_goes_on_past_a_ruined_page_and_seeds_nothing(plain, home):
    for number in range(40):
        plain.learn(f"Parcel p{number} has arrived", key=f"p{number}")
    plain.learn("Call Ana", space="crisis", key="phone")
    plain.close()
    data = bytearray(ledger_file(home).read_bytes())
    page = data.index(b'"position":20,') // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    ledger_file(home).write_bytes(data)
    found = read_crisis()
    assert "file is damaged" in found.notices[0]
    assert by_name(found)["phone"].text == "Call Ana"
    assert troubles(crisis_status()) == [("failed-verify", True)]
    assert ledger_file(home).read_bytes() == data


def test_with_no_store_or_no_key_the_shipped_runbooks_show_and_nothing_is_made(
    tmp_path, home, key_file, config
):
    before = snapshot(tmp_path)
    shown = doxa("crisis", "read", "lost-key")
    assert (shown.returncode, snapshot(tmp_path), home.exists()) == (0, before, False)
    assert "There is no store" in shown.out
    assert shipped("lost-key") in shown.out

    with Doxa() as memory:
        memory.learn("Call Ana", space="crisis", key="phone")
    config.write_text("not toml")
    found = read_crisis()
    assert "not valid TOML" in found.notices[0]
    assert tuple(by_name(found)) == (*SHIPPED, "phone")
    key_file.unlink()
    found = read_crisis()
    assert "is missing" in found.notices[1]
    assert (tuple(by_name(found)), key_file.exists()) == (SHIPPED, False)


@pytest.mark.slow
def test_only_the_operator_reaches_the_crisis_and_backup_commands(plain):
    with pytest.raises(AccessError):
        plain.as_agent("helper").crisis.read()
    for command in ("crisis read", "crisis status", "crisis resolve x --reason y"):
        assert doxa(*command.split(), "--as", "helper").returncode == 9
    for command in ("backup create x", "backup restore x --yes"):
        assert doxa(*command.split(), "--as", "helper").returncode == 9


@pytest.mark.parametrize(
    "verify",
    [
        lambda memory: memory.verify(),
        lambda memory: memory.as_agent("helper").verify(),
        lambda memory: memory.ledger.accept(),
        lambda memory: verify_without_key(),
    ],
)
def test_a_failed_verify_leaves_a_finding_that_outlasts_its_cause(plain, home, verify):
    plain.learn("The pump is new")
    was = set_structure(home, 2, b"bad")
    assert not verify(plain).ok
    set_structure(home, 2, was)
    [finding] = plain.crisis.status().findings
    assert (finding.trouble, finding.remains, finding.position) == ("failed-verify", False, 2)
    assert (finding.runbook, finding.persona) == ("damaged-ledger", "default")


def test_a_finding_is_resolved_once_its_cause_is_gone_and_no_words_lie_in_the_clear(
    tmp_path, home, key_file
):
    with Doxa(persona="plumtrellis") as memory:
        memory.learn("The pump is new")
    was = set_structure(home, 2, b"bad")
    shown = doxa("crisis", "status")
    [finding] = crisis_status().findings
    assert (shown.returncode, finding.persona) == (1, "plumtrellis")
    assert finding.id in shown.out
    assert "doxa crisis read damaged-ledger" in shown.out
    with pytest.raises(InputError, match="cause remains"):
        resolve_finding(finding.id, "Never mind")

    set_structure(home, 2, was)
    key_file.rename(tmp_path / "spare")
    with pytest.raises(InputError, match="cannot be checked"):
        resolve_finding(finding.id, "Never mind")
    (tmp_path / "spare").rename(key_file)
    with pytest.raises(InputError, match="empty"):
        resolve_finding(finding.id, " ")
    done = doxa_json("crisis", "resolve", finding.id, "--reason", "A plumtrellis fell on it")
    with pytest.raises(NotFoundError):
        resolve_finding(finding.id, "Again")

    with Doxa() as memory:
        [record] = memory.observations.query(space="crisis").observations
        assert (record.id, record.correlation_id) == (done["observation"], finding.id)
        assert record.fields["reason"] == "A plumtrellis fell on it"
        [lost] = memory.crisis.status().findings
        assert (lost.trouble, lost.runbook) == ("missing-key", "lost-key")
        memory.crisis.resolve(lost.id, "It was only moved")
    assert doxa("crisis", "status").returncode == 0
    assert not any(b"plumtrellis" in data for data in snapshot(tmp_path).values())


def test_a_finding_that_cannot_be_kept_stops_neither_verify_nor_status(plain, home, tmp_path):
    plain.learn("The pump is new")
    (tmp_path / "checkpoints" / "findings").write_text("in the way")
    set_structure(home, 2, b"bad")
    assert plain.verify().position == 2
    found = plain.crisis.status()
    assert troubles(found) == [("failed-verify", True)]
    assert "cannot be kept" in found.notices[0]


@pytest.mark.parametrize("damage", ["{", f"[{TOO_DEEP}"], ids=["cut", "deep"])
def test_a_damaged_list_of_findings_is_set_aside(tmp_path, damage):
    crisis_status()
    [file] = tmp_path.glob("checkpoints/findings/*.json")
    file.write_text(damage)
    assert troubles(crisis_status()) == [("missing-store", True)]
    assert [each.read_text() for each in file.parent.glob("*.damaged-*")] == [damage]


def test_a_wrong_key_and_a_missing_generation_are_found(plain, key_file):
    first = key_file.read_text()
    plain.keys.rotate()
    plain.learn("The pump is new")
    assert troubles(crisis_status(key=first)) == [("missing-key", True)]
    assert troubles(crisis_status(key=bytes(32))) == [("missing-key", None), ("missing-key", True)]


def test_a_lost_ledger_is_found_and_a_reason_that_cannot_be_recorded_is_said_to_be_lost(home):
    [missing] = crisis_status().findings
    assert not home.exists()
    with Doxa() as memory:
        memory.learn("The pump is new")
    ledger_file(home).unlink()
    assert troubles(crisis_status()) == [("missing-store", False), ("behind-checkpoint", True)]
    assert not list(home.glob("personas/*/ledger.db"))
    done = resolve_finding(missing.id, "It had not been made yet")
    assert done.observation is None
    assert "reason is not kept" in done.notices[0]
    assert troubles(crisis_status()) == [("behind-checkpoint", True)]


def test_a_locked_ledger_is_found_and_can_still_be_read(plain, home, config):
    plain.learn("Call Ana", space="crisis", key="phone")
    config.write_text("lock_timeout = 0.05")
    with raw(ledger_file(home)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert troubles(crisis_status()) == [("locked", True)]
        assert tuple(by_name(read_crisis())) == (*SHIPPED, "phone")
    assert plain.memories(space="crisis").total == 1


def test_a_read_only_folder_is_found_and_left_alone(plain, home, monkeypatch):
    plain.learn("Call Ana", space="crisis", key="phone")
    plain.close()
    before = snapshot(home)
    monkeypatch.setattr(os, "access", lambda *given: False)  # permissions do not bind root
    assert troubles(crisis_status()) == [("unwritable", True)]
    assert tuple(by_name(read_crisis())) == (*SHIPPED, "phone")
    assert snapshot(home) == before


@pytest.mark.slow
def test_a_full_folder_is_found_and_can_still_be_read(plain):
    pytest.importorskip("resource")
    plain.learn("Call Ana", space="crisis", key="phone")
    plain.close()
    script = """
        import resource
        from doxa import crisis_status, read_crisis
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        print(read_crisis("phone").runbooks[0].text, crisis_status().findings[0].trouble)
    """
    with python(script) as cramped:
        assert cramped.stdout.read() == "Call Ana full\n"


def test_a_pending_scrub_is_found(plain, home):
    secret = plain.learn("The codeword is plumtrellis")
    with raw(ledger_file(home)) as db:
        db.execute("BEGIN; SELECT * FROM events").fetchall()
        assert plain.forget(secret.id).scrub_pending
        assert troubles(plain.crisis.status()) == [("scrub-pending", True)]
    plain.maintain()
    assert troubles(plain.crisis.status()) == [("scrub-pending", False)]


def test_a_failed_handoff_is_found_until_that_archivist_accepts_one_or_is_removed(plain, tmp_path):
    plain.learn("The pump is new")
    (tmp_path / "file").touch()
    plain.archives.add("good", tmp_path / "shelf")
    for name in ("mended", "dropped", "good"):
        if name != "good":
            plain.archives.add(name, tmp_path / "file" / "shelf")
        plain.archives.send(name)
    assert "mended, dropped failed" in plain.crisis.status().findings[0].detail
    plain.archives.add("mended", tmp_path / "other")
    plain.archives.send("mended")
    assert "to dropped failed" in plain.crisis.status().findings[0].detail
    plain.archives.remove("dropped")
    plain.as_agent("helper").observations.record(
        "archival-handoff-failed", {"archivist": "good"}, classification="personal"
    )
    assert troubles(plain.crisis.status()) == [("failed-handoff", False)]
