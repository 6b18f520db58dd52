"""What goes to the other machines, and what stays."""

import pytest

from doxa import AccessError, InputError, KeyringError, Turn, create_key, import_keys
from drills.sync.inspection import contents_in, fates
from tests.support import FakeEmbedder, git, repository, texts
from tests.sync.syncing import KEY, files, meet


def test_memories_arrive_with_their_ids_authors_dates_links_and_history(desk, laptop):
    port = desk.learn("The API runs on port 8080", project="shop", at="2025-03-01T09:00+05:30")
    probe = desk.as_agent("cursor").learn("Probe it nightly", depends_on=port.id, project="shop")
    desk.refute(port.id, "I misread the config")
    desk.ingest([Turn("Ana", "I moved to Ghent", conversation="c1")])
    desk.entries.put(["plans"], "next", {"step": 1})
    desk.for_persona("reviewer").learn("Prefer small commits")

    meet(desk, laptop)

    assert laptop.why(port.id) == desk.why(port.id)
    assert laptop.get(probe.id).status == "unsupported"
    assert laptop.get(port.id).at.isoformat() == "2025-03-01T09:00:00+05:30"
    assert laptop.entries.item(["plans"], "next").value == {"step": 1}
    assert texts(laptop.for_persona("reviewer").recall("commits")) == ["Prefer small commits"]
    laptop.restore(port.id)
    assert meet(desk, laptop)[probe.id].status == "active"


def test_a_new_machine_embeds_and_judges_nothing_again(desk, opened, location):
    desk.learn_many([f"Parcel {number} is in bay {number}" for number in range(20)])
    desk.sync()
    new = opened("new", embedder=(embedder := FakeEmbedder()))

    done = new.sync(location)

    assert (done.received, done.sent, done.judged, new.reindex()) == (20, 0, 0, 0)
    assert embedder.embedded == []


def test_vectors_travel_for_any_model_and_when_they_come_late(desk, opened, location):
    plain = opened("plain", embedder="none")
    plain.learn("The kettle is in the left cupboard")
    plain.sync(location)
    desk.sync()
    assert desk.reindex() == 1
    desk.sync()
    plain.sync()
    plain.close()

    assert opened("plain").reindex() == 0


def test_machines_that_take_turns_judge_nothing_twice(desk, laptop):
    for number, (writer, reader) in enumerate([(desk, laptop), (laptop, desk)] * 2):
        writer.learn(f"Parcel {number} is in bay {number}")
        assert (writer.sync().judged, reader.sync().judged) == (0, 0)


def test_what_was_learned_apart_is_judged_by_the_first_machine_to_have_both(
    desk, laptop, opened, location
):
    (third := opened("third")).sync(location)
    for number, machine in enumerate([third, laptop, desk]):
        machine.learn(f"The owner is team {number}", key="owner")
    assert [bool(each.sync().judged) for each in (desk, laptop, third)] == [False, True, True]
    assert [each.sync().judged for each in (desk, laptop, third)] == [0, 0, 0]
    assert [each.status for each in meet(desk, laptop, third).values()].count("active") == 1


def test_a_session_goes_on_from_the_other_machines_handover(desk, laptop):
    desk.wake("shop")
    desk.sleep(handover="The rollback is next.")
    meet(desk, laptop)
    woken = laptop.wake("shop")
    assert (woken.parent, woken.spark.text) == (desk.session, "The rollback is next.")


def test_a_handover_that_arrives_after_a_wake_is_shown_at_the_next(desk, laptop):
    desk.wake("shop")
    desk.sleep(handover="The rollback is next.")
    laptop.wake("shop")
    laptop.sleep()
    meet(desk, laptop)
    assert "Another machine's handover" in (text := laptop.wake("shop").text)
    assert "The rollback is next." in text
    laptop.sleep()
    assert "Another machine's handover" not in laptop.wake("shop").text


def test_passports_and_the_crisis_space_stay(desk, laptop):
    token = desk.passports.issue("helper").token
    runbook = desk.learn("Call the night line", space="crisis")
    desk.sync()
    laptop.sync()
    assert runbook.id not in fates(laptop)
    with pytest.raises(AccessError):
        laptop.with_passport(token)


def test_a_space_travels_only_while_its_policy_allows_and_its_forgets_always(
    opened, laptop, location
):
    closed = {"spaces": {"personal": {"replication": ["export"]}}}
    desk = opened("desk", closed)
    desk.wake()
    shared = desk.learn("Deploys happen on Friday", space="community")
    own = desk.learn("My badge is in the top drawer", depends_on=shared.id)
    assert "personal space stays on this machine" in desk.sync(location).notices[0]
    assert (laptop.sync().waiting, list(fates(laptop))) == (0, [shared.id])
    assert laptop.sessions.latest() == []

    meet(opened("desk"), laptop)
    assert texts(laptop.why(own.id).premises[0]) == [shared.text]

    desk.forget(own.id)
    desk.sync()
    laptop.sync()
    assert laptop.get(own.id).status == "forgotten"


def test_one_export_on_two_machines_is_one_set_of_memories(desk, opened, location, tmp_path):
    desk.wake()
    old = desk.learn("The API runs on port 8080")
    new = desk.learn("The API runs on port 9090", supersedes=old.id)
    desk.spaces.export(tmp_path / "all.jsonl")
    laptop = opened("laptop")
    laptop.import_files(tmp_path / "all.jsonl")
    laptop.sync(location)
    assert meet(desk, laptop)[old.id].successor == new.id
    laptop.restore(old.id)
    desk.forget(new.id)
    held = meet(desk, laptop)
    assert (held[old.id].status, held[new.id].text) == ("active", "")


def test_what_arrived_can_be_exported_and_loaded(desk, laptop, opened, tmp_path):
    old = desk.learn("The API runs on port 8080")
    meet(desk, laptop)
    for machine in desk, laptop:
        machine.learn("The API runs on port 9090", supersedes=old.id)
    held = meet(desk, laptop)
    laptop.spaces.export(tmp_path / "all.jsonl")
    (other := opened("other")).import_files(tmp_path / "all.jsonl")
    assert {i: fates(other)[i].status for i in held} == {i: held[i].status for i in held}


def test_a_user_is_the_same_user_on_each_machine_and_in_its_backup(opened, location):
    desk, laptop = opened("desk"), opened("laptop")
    desk.for_user("ana").learn("Allergic to peanuts")
    laptop.for_user("bo").learn("Prefers tea")
    desk.sync(location)
    laptop.sync(location)
    meet(desk, laptop)
    desk.for_user("cy").learn("Lives in Ghent")
    laptop.for_user("cy").learn("Owns a bicycle")
    meet(desk, laptop)
    for machine in desk, laptop, opened("laptop"):
        held = [texts(machine.for_user(each).memories().memories) for each in ("ana", "bo", "cy")]
        assert list(map(sorted, held)) == [
            ["Allergic to peanuts"],
            ["Prefers tea"],
            ["Lives in Ghent", "Owns a bicycle"],
        ]


def test_a_user_whom_both_knew_before_they_met_becomes_one(opened, location):
    desk, laptop = opened("desk"), opened("laptop")
    old = desk.for_user("ana").learn("Lives in Ghent", key="home")
    new = laptop.for_user("ana").learn("Lives in Lyon", key="home")
    desk.sync(location)
    laptop.sync(location)
    meet(desk, laptop)
    for machine in desk, laptop:
        assert machine.for_user("ana").get(old.id).text == old.text
        meet(desk, laptop)
    assert fates(desk.for_user("ana")) == (held := fates(laptop.for_user("ana")))
    assert held[old.id].successor == new.id

    desk.for_user("ana").forget([old.id, new.id])
    meet(desk, laptop)
    assert contents_in(location, KEY) == set()


def test_a_machine_with_a_key_and_memories_of_its_own_joins_once_it_has_the_key(
    desk, opened, location, tmp_path
):
    desk.learn("The API runs on port 8080")
    desk.sync()
    create_key(key_file := tmp_path / "own-key")
    laptop = opened("laptop", key=None, key_file=key_file)
    laptop.learn("Deploys happen on Friday")
    before = files(location)
    with pytest.raises(KeyringError, match="doxa key import"):
        laptop.sync(location)
    assert (files(location), laptop.sync_status().location) == (before, None)

    import_keys(desk.keys.export(), key_file)
    laptop.sync(location)
    assert len(meet(desk, laptop)) == 2
    assert opened("third", key=laptop.keys.export()).sync(location).received >= 2


def test_a_machine_that_joined_an_undelivered_folder_is_told_how_to_join_again(
    desk, opened, location, tmp_path
):
    create_key(key_file := tmp_path / "own-key")
    laptop = opened("laptop", key=None, key_file=key_file)
    laptop.learn("Deploys happen on Friday")
    import_keys(desk.keys.export(), key_file)
    [late] = files(location)
    late.rename(tmp_path / late.name)
    laptop.sync(location)
    (tmp_path / late.name).rename(late)

    assert "doxa sync LOCATION" in laptop.sync().problems[0]
    assert laptop.sync(location).problems == []
    assert len(meet(desk, laptop)) == 1
    assert desk.sync_status().problems == []


def test_a_new_location_gets_all_that_this_machine_holds(desk, laptop, opened, tmp_path):
    laptop.learn("Deploys happen on Friday")
    meet(desk, laptop)
    desk.sync(tmp_path / "stick")
    (new := opened("new")).sync(tmp_path / "stick")
    assert fates(new) == fates(laptop)


def test_only_the_operator_syncs_or_sets_the_location(opened, location):
    memory = opened("desk")
    with pytest.raises(InputError, match="no sync location"):
        memory.sync()
    for handle in memory.as_agent("cursor"), memory.for_user("ana"):
        with pytest.raises(AccessError):
            handle.sync(location)
    assert not location.exists()
    assert memory.sync_status().location is None


def test_a_store_on_postgres_is_told_that_it_needs_no_sync(postgres, plain, location):
    with pytest.raises(InputError, match="PostgreSQL"):
        plain.sync(location)


def test_a_repository_without_a_remote_is_recognised_by_its_commits(desk, laptop, tmp_path):
    git(tmp_path, "clone", str(there := repository(tmp_path / "there")), "here")
    elsewhere = tmp_path / "elsewhere"
    git(tmp_path, "init", "elsewhere")
    git(elsewhere, "commit", "--allow-empty", "--message=another")
    project = (handle := desk.in_checkout(there))._context.checkout.project
    handle.learn("Deploys happen on Friday", project=project)
    desk.sync()

    assert f"doxa project {project}" in laptop.in_checkout(tmp_path / "here").sync().notices[0]
    assert all(project not in each.detail for each in laptop.in_checkout(elsewhere).doctor())
