"""The location is not trusted, and does not fill up."""

import errno
import re
import shutil
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

from doxa import StorageError, import_keys
from doxa.sync import envelope
from doxa.sync.rules import merging
from drills.sync.inspection import contents_in, fates
from tests.support import snapshot, texts
from tests.sync.syncing import KEY, files, meet, written_by


def test_neither_names_nor_bytes_nor_the_state_show_anything(desk, location):
    word = "plumtrellis"
    desk.for_persona(word).as_agent(word).learn(word, project=word, tags=[word], space="community")
    desk.learn(word, space="public")
    desk.sync()
    for file, data in (snapshot(location) | snapshot(desk.home / "sync")).items():
        assert word.encode() not in data
        assert file.parent != location or re.fullmatch(
            r"[0-9a-f]{12}-[0-9a-f]{16}\.doxa", file.name
        )


def test_a_sync_with_nothing_new_touches_no_file_and_opens_no_view(desk, opened, location):
    desk.learn("Deploys happen on Friday")
    desk.sync()
    before, again = snapshot(location), opened("desk")
    done = again.sync()
    assert (done.sent, done.received, again.open_views()) == (0, 0, 0)
    assert snapshot(location) == before


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda data: b"", "not whole yet"),
        (lambda data: data[:40], "not whole yet"),
        (lambda data: data[:-1], "not whole yet"),
        (lambda data: data + b"x", "changed after it was sealed"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "changed after it was sealed"),
        (lambda data: data.replace(b'"size":', b'"size":1', 1), "changed after it was sealed"),
        (lambda data: b"not ours\n" + data, "changed after it was sealed"),
        (lambda data: data.replace(b'"doxa_sync":1', b'"doxa_sync":2', 1), "newer Doxa"),
    ],
)
def test_a_bad_file_is_reported_and_the_rest_goes_on(desk, laptop, location, spoil, told):
    first = desk.learn("The API runs on port 8080")
    file = written_by(desk, location)
    desk.learn("Probe it nightly", depends_on=first.id)
    desk.learn("Deploys happen on Friday")
    desk.sync()
    whole = file.read_bytes()
    file.write_bytes(spoil(whole))

    for done in laptop.sync(), laptop.sync():
        assert (done.waiting, len(done.problems)) == (1, 1)
        assert re.search(f"{file.name} .*{told}", done.problems[0])
    assert texts(laptop.memories().memories) == ["Deploys happen on Friday"]
    assert any(check.remedy and told in check.remedy for check in laptop.doctor())

    file.write_bytes(whole)
    done = laptop.sync()
    assert (done.received, done.waiting, done.problems) == (2, 0, [])


@pytest.mark.parametrize("fate", ["deleted", "cut short", "swapped"])
def test_any_machine_that_holds_them_replaces_lost_records(desk, laptop, opened, location, fate):
    desk.learn("Deploys happen on Friday")
    other, file = files(location)[0], written_by(desk, location)
    laptop.sync()
    if fate == "deleted":
        file.unlink()
    else:
        file.write_bytes(other.read_bytes() if fate == "swapped" else file.read_bytes()[:-9])
    assert laptop.sync().sent == 1
    (new := opened("new")).sync(location)
    assert fates(new) == fates(desk)


def test_a_file_that_a_full_disk_cut_short_is_replaced_by_its_writer(desk, laptop, monkeypatch):
    def cut_short(system, path, data):
        Path(path).write_bytes(data[:-9])
        raise OSError(errno.ENOSPC, "No space left on device")

    desk.learn("Deploys happen on Friday")
    with monkeypatch.context() as patch:
        patch.setattr(LocalFileSystem, "pipe_file", cut_short)
        with pytest.raises(StorageError, match="No space left"):
            desk.sync()
    assert desk.sync().sent == 1
    done = laptop.sync()
    assert (done.received, done.problems) == (1, [])


def test_a_file_that_cannot_be_read_yet_holds_up_nothing(desk, laptop, location, monkeypatch):
    desk.learn("Deploys happen on Friday")
    busy, read = written_by(desk, location), LocalFileSystem.cat_file
    desk.learn("The kettle is in the left cupboard")
    desk.sync()

    def unless_busy(system, path, **span):
        if path.endswith(busy.name):
            raise OSError(errno.EBUSY, "Not downloaded yet")
        return read(system, path, **span)

    with monkeypatch.context() as patch:
        patch.setattr(LocalFileSystem, "cat_file", unless_busy)
        done = laptop.sync()
    assert (done.received, "Not downloaded yet" in done.problems[0]) == (1, True)
    done = laptop.sync()
    assert (done.received, done.problems) == (1, [])


def test_the_files_of_the_first_format_keep_opening(opened, location):
    shutil.copytree(Path(__file__).parent.parent / "frozen" / "sync-1", location)
    memory = opened("new")
    done = memory.sync(location)
    assert (done.waiting, done.problems, memory.reindex()) == (0, [], 0)
    assert {(each.text, each.status, each.project) for each in fates(memory).values()} == {
        ("The owner is Ana", "superseded", None),
        ("The owner is Bo", "active", None),
        ("Probe it nightly", "active", "shop"),
        ("", "forgotten", None),
        ("See you", "active", None),
    }
    assert texts(memory.for_user("ana").memories().memories) == ["Allergic to peanuts"]


def test_a_conflicted_copy_is_read_once_and_tidied_by_its_writer(desk, laptop, location):
    desk.learn("Deploys happen on Friday")
    file = written_by(desk, location)
    copy = shutil.copy(file, location / f"{file.stem}.sync-conflict-20260101-120000.doxa")
    (location / ".DS_Store").write_text("x")
    (location / "notes.txt").write_text("x")
    done = laptop.sync()
    assert (done.received, done.problems) == (1, [])
    assert "renamed copy" in done.notices[0]
    desk.sync()
    assert (copy.exists(), file.exists(), (location / "notes.txt").exists()) == (False, True, True)


def test_another_keys_files_are_reported_and_left_alone(desk, opened, location, tmp_path):
    stranger = opened("stranger", key="ef" * 32)
    stranger.learn("Trust me")
    stranger.sync(tmp_path / "theirs")
    shutil.copytree(tmp_path / "theirs", location, dirs_exist_ok=True)
    done = desk.sync()
    assert (done.received, "another key" in done.problems[0]) == (0, True)
    assert snapshot(tmp_path / "theirs").keys() <= {
        tmp_path / "theirs" / each.name for each in files(location)
    }


def test_after_a_rotation_a_machine_waits_for_the_key_and_puts_nothing_back(
    opened, location, tmp_path
):
    for name in "desk", "laptop":
        import_keys(KEY, tmp_path / f"{name}.key")
    desk, laptop = (opened(n, key=None, key_file=tmp_path / f"{n}.key") for n in ("desk", "laptop"))
    secret = laptop.learn("The codeword is plumtrellis")
    laptop.sync(location)
    desk.sync(location)
    desk.keys.rotate()
    desk.forget(secret.id)
    desk.sync()

    assert "doxa key import" in laptop.sync().problems[0]
    assert secret.id not in contents_in(location, desk.keys.export())
    import_keys(desk.keys.export(), tmp_path / "laptop.key")
    assert meet(desk, laptop)[secret.id].status == "forgotten"


def test_an_event_from_a_newer_doxa_is_reported(desk, laptop, location, monkeypatch):
    desk.learn("Deploys happen on Friday")
    seal = envelope.seal
    with monkeypatch.context() as patch:
        patch.setattr(envelope, "seal", lambda k, p, c: seal(k, p.replace(b"y.added", b"y.x"), c))
        desk.sync()
    assert "newer Doxa" in laptop.sync().problems[0]


def name_of(memory):
    [name] = (each.name for each in memory.sync_status().machines if each.is_this)
    return name


def test_a_copy_of_the_data_folder_writes_under_a_name_of_its_own(desk, opened, location):
    desk.learn("Deploys happen on Friday")
    desk.sync()
    shutil.copytree(desk.home, desk.home.with_name("clone"))
    clone = opened("clone")
    clone.learn("The kettle is in the left cupboard")
    assert not written_by(clone, location).name.startswith(name_of(desk))
    assert len(meet(desk, clone)) == 2


def test_a_clone_of_the_whole_disk_takes_a_new_name_on_seeing_its_twin(
    desk, opened, location, monkeypatch
):
    monkeypatch.setattr("doxa.sync.setup.inode", lambda file: 7)
    desk.sync()
    shutil.copytree(desk.home, desk.home.with_name("clone"))
    clone = opened("clone")
    desk.learn("Deploys happen on Friday")
    clone.entries.put(["plans"], "next", {})
    assert written_by(desk, location).name.startswith(name_of(clone))
    assert not written_by(clone, location).name.startswith(name_of(desk))
    assert len(meet(desk, clone)) == 2


def test_a_missing_location_is_an_error_that_is_kept_until_it_is_back(desk, location, tmp_path):
    location.rename(tmp_path / "unplugged")
    desk.learn("Deploys happen on Friday")
    with pytest.raises(StorageError, match="is not there"):
        desk.sync()
    assert not location.exists()
    assert "is not there" in desk.sync_status().error
    (tmp_path / "unplugged").rename(location)
    assert (desk.sync().sent, desk.sync_status().error) == (1, None)


@pytest.mark.parametrize("damage", [b"", b"junk" * 2000])
def test_a_lost_state_is_worked_out_again(desk, laptop, damage):
    desk.learn("Deploys happen on Friday")
    meet(desk, laptop)
    (desk.home / "sync" / "state.db").write_bytes(damage)
    if damage:
        with pytest.raises(StorageError, match="Sync again"):
            desk.sync()
    done = desk.sync()
    assert (done.sent, done.received) == (0, 0)


def test_a_damaged_persona_costs_the_others_nothing(desk, laptop, opened):
    desk.for_persona("reviewer").learn("Prefer small commits")
    [ledger] = desk.home.glob("personas/*/ledger.db")
    desk.learn("Deploys happen on Friday")
    desk.close()
    ledger.write_bytes(b"junk" * 2000)
    assert ledger.parent.name in opened("desk").sync().problems[0]
    assert laptop.sync().received == 1


@pytest.mark.slow
def test_the_files_stay_few_over_many_syncs(desk, laptop, opened, location, time):
    most = 0
    for day in range(60):
        time.wait(days=1.1)
        desk.entries.put(["days"], str(day), {"day": day})
        desk.sync()
        laptop.sync()
        most = max(most, len(files(location)))
    assert most <= 2 * (merging.MOST_SMALL + 2)
    heard = {each.is_this: each.last_heard.date() for each in desk.sync().machines}
    assert heard[False] == time().date()
    (new := opened("new")).sync(location)
    assert len(fates(new)) == 60


def test_ten_years_of_syncs_leave_few_files_and_rewrite_little():
    sizes, sent, rewritten = {}, 0, 0
    for sync in range(10 * 365 * 20):
        sizes[sync], sent = 3000, sent + 3000
        if total := sum(sizes.pop(name) for name in merging.to_merge(sizes)):
            sizes[-sync], rewritten = total, rewritten + total
    assert len(sizes) <= sent / (merging.FULL / 2) + merging.MOST_SMALL
    assert rewritten < 8 * sent
