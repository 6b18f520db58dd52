"""A forget reaches every machine and the location, and nothing brings the memory back."""

import pytest

from doxa import create_backup, restore_backup
from drills.sync.inspection import contents_in, fates
from tests.support import ledger_events, texts
from tests.sync.syncing import KEY, files, meet, opened_file, written_by

SECRET = "The codeword is plumtrellis. The hall is in Ghent."


@pytest.fixture
def secret(desk, laptop):
    learned = laptop.learn(SECRET)
    laptop.learn("Deploys happen on Friday")
    meet(desk, laptop)
    return learned


def is_gone(location, *machines):
    held = [event.content.text for m in machines for event in ledger_events(m) if event.content]
    erased = {i for each in machines for i, fate in fates(each).items() if not fate.text}
    return "plumtrellis" not in " ".join(held) and not erased & contents_in(location, KEY)


def test_it_leaves_the_location_while_its_writer_is_away(desk, secret, location, opened):
    assert secret.id in contents_in(location, KEY)
    desk.forget(secret.id)
    desk.sync()
    (new := opened("new")).sync(location)
    assert is_gone(location, desk, new)
    assert texts(new.memories().memories) == ["Deploys happen on Friday"]


def test_a_year_offline_brings_back_no_repeat_amendment_or_reason(
    desk, laptop, secret, location, time
):
    desk.forget(secret.id)
    desk.sync()
    laptop.learn(SECRET)
    laptop.refute(secret.id, "It was never plumtrellis")
    laptop.restore(secret.id)
    amended = laptop.amend(laptop.amend(secret.id, "Ghent", "Lyon").id, "Lyon", "Turin")
    resting = laptop.learn("Book the hall", depends_on=amended.id)
    time.wait(days=365)

    assert any(amended.id in notice for notice in laptop.sync().notices)
    assert is_gone(location, laptop)
    assert meet(desk, laptop)[resting.id].status == "doubted"
    assert is_gone(location, desk)
    assert any(amended.id in notice for notice in laptop.sync_status().notices)


def test_a_trace_that_was_formed_meanwhile_goes_too(desk, laptop, location):
    session = laptop.wake().session
    note = laptop.note("We decided that the codeword must always be plumtrellis.")
    meet(desk, laptop)
    desk.forget(note.id)
    assert laptop.sleep(session=session, extractor=lambda turn: [turn.text]).staged
    meet(desk, laptop)
    assert is_gone(location, desk, laptop)


def test_a_forgotten_trace_takes_its_twin_that_another_machine_formed(desk, laptop):
    session = desk.wake().session
    desk.note("We decided that the codeword must always be plumtrellis.")
    meet(desk, laptop)
    [own], [twin] = (
        each.sleep(session=session, extractor=lambda turn: [turn.text]).staged
        for each in (desk, laptop)
    )
    desk.forget(own.id)
    assert meet(desk, laptop)[twin.id].status == "forgotten"


def test_a_copy_that_the_receipt_listed_stays_on_every_machine(desk, laptop, secret):
    amended = desk.amend(secret.id, "plumtrellis", "a secret")
    desk.forget(secret.id)
    assert meet(desk, laptop)[amended.id].text == amended.text


def test_a_correction_in_new_words_stays_and_so_does_learning_it_anew(desk, laptop, secret):
    corrected = laptop.correct(secret.id, "There is no codeword")
    desk.forget(secret.id)
    assert meet(desk, laptop)[corrected.id].text == corrected.text
    again = laptop.learn(SECRET)
    assert meet(desk, laptop)[again.id].text == SECRET


def test_a_file_that_is_put_back_is_purged_again(desk, laptop, secret, location, opened):
    old = {file: file.read_bytes() for file in files(location)}
    desk.forget(secret.id)
    meet(desk, laptop)
    for file, data in old.items():
        file.write_bytes(data)
        file.with_stem(f"{file.stem} (conflicted copy)").write_bytes(data)
    (new := opened("new")).sync(location)
    assert is_gone(location, new)


def test_a_location_that_is_rolled_back_gets_the_forget_again(desk, secret, location, opened):
    old = {file: file.read_bytes() for file in files(location)}
    desk.forget(secret.id)
    desk.sync()
    for file in files(location):
        file.unlink()
    for file, data in old.items():
        file.write_bytes(data)
    desk.sync()
    (new := opened("new")).sync(location)
    assert is_gone(location, desk, new)


def test_a_restored_backup_catches_up_with_forgets_and_with_its_own_later_writes(
    desk, laptop, secret, location, tmp_path
):
    places = {"key": KEY, "checkpoints": tmp_path / "desk-checkpoints"}
    create_backup(tmp_path / "monday", desk.home, **places)
    desk.forget(secret.id)
    later = desk.learn("The kettle is in the left cupboard")
    desk.sync()
    restored = restore_backup(tmp_path / "monday", desk.home, **places)
    assert any("doxa sync" in notice for notice in restored.notices)
    assert desk.get(secret.id).text == SECRET

    desk.sync()

    assert is_gone(location, desk)
    assert meet(desk, laptop)[later.id].text == later.text


def test_a_forget_that_arrives_before_its_memory_keeps_it_out(desk, opened, location, tmp_path):
    secret = desk.learn(SECRET)
    first = written_by(desk, location)
    data, before = first.read_bytes(), files(location)
    desk.forget(secret.id)
    desk.sync()
    new = set(files(location)) - set(before)
    [forget] = (file for file in new if opened_file(file).writer.serial == 3)
    (other := tmp_path / "other").mkdir()
    (other / forget.name).write_bytes(forget.read_bytes())
    late = opened("late")
    assert late.sync(other).waiting == 1

    (other / first.name).write_bytes(data)

    assert late.sync().waiting == 0
    assert late.get(secret.id).status == "forgotten"
    assert is_gone(other, late)


def test_a_purged_file_is_enough_to_purge_a_copy_of_its_original(desk, opened, location):
    secret = desk.learn(SECRET)
    first = written_by(desk, location)
    data = first.read_bytes()
    desk.forget(secret.id)
    desk.sync()
    [forget] = (file for file in files(location) if opened_file(file).writer.serial == 3)
    forget.unlink()  # as if it were late
    first.write_bytes(data)
    (new := opened("new")).sync(location)
    assert secret.id in fates(new)
    assert is_gone(location, new)


def test_an_erased_user_loses_what_only_another_machine_had_heard(desk, laptop, location):
    meet(desk, laptop)
    laptop.for_user("ana").learn("My codeword is plumtrellis")
    assert desk.erase_user("ana").ids == []
    meet(desk, laptop)
    assert is_gone(location, desk.for_user("ana"), laptop.for_user("ana"))
    assert laptop.for_user("ana").memories().total == 0

    laptop.for_user("ana").learn("I am back")
    meet(desk, laptop)
    assert texts(desk.for_user("ana").memories().memories) == ["I am back"]


def test_a_forgotten_line_is_skipped_by_another_machines_import(desk, laptop, tmp_path):
    (notes := tmp_path / "CLAUDE.md").write_text("- The codeword is plumtrellis\n")
    desk.import_files(notes)
    desk.forget_where(matching="plumtrellis")
    meet(desk, laptop)
    assert laptop.import_files(notes).added == 0
