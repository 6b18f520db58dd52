import json
import shutil
from contextlib import ExitStack, closing

import pytest

from doxa import (
    Doxa,
    InputError,
    IntegrityError,
    KeyringError,
    StorageError,
    VersionError,
    create_backup,
    crisis_status,
    import_keys,
    restore_backup,
)
from doxa.core.enums import Role
from doxa.core.events import CrisisSeeded, Event, Stamp
from doxa.engine.store import StoreLocation
from tests.support import TOO_DEEP, doxa, doxa_json, ledger_file, python, raw, snapshot, texts

WRITER = """
    import itertools, select, sys
    from doxa import Doxa, DoxaError
    name = sys.argv[1]
    with Doxa(persona=sys.argv[2]) as memory:
        for number in itertools.count():
            if select.select([sys.stdin], [], [], 0.005)[0]:
                break
            try:
                print(memory.learn(f"Parcel {name}{number}", key=f"{name}{number}").id)
                if sys.argv[3:]:
                    memory.forget(memory.learn("Doomed", key=f"d{name}{number}").id)
            except DoxaError as error:
                print("error", error)
        print(memory.learn(f"The last of {name}", key=name).id)
"""


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backups" / "first"


def held(home=None, persona="default", what="text"):
    with Doxa(home, persona, create=False) as memory:
        assert memory.verify().ok
        return {getattr(each, what) for each in memory.memories(10_000).memories}


def lines(writer, count):
    return [writer.stdout.readline().strip() for _ in range(count)]


def test_a_backup_brings_every_persona_and_its_vectors_to_a_new_machine(memory, backup, tmp_path):
    memory.learn("The codeword is plumtrellis")
    with Doxa(persona="other") as other:
        other.learn("The pump is new")
    made = create_backup(backup)
    assert (made.personas, made.events) == (2, 4)
    assert "doxa key export" in made.notices[0]
    files = snapshot(backup)
    assert sorted(file.name for file in files) == [
        "backup.json",
        "ledger.db",
        "ledger.db",
        "store.json",
    ]
    assert not any(b"plumtrellis" in data for data in files.values())

    new = tmp_path / "new"
    there = {"home": new / "home", "key_file": new / "key", "checkpoints": new / "checkpoints"}
    with pytest.raises(KeyringError, match="is missing"):
        restore_backup(backup, **there)
    assert not new.exists()
    import_keys(memory.keys.export(), new / "key")
    assert restore_backup(backup, **there).set_aside is None
    assert snapshot(backup) == files
    with Doxa(**there, embedder=memory._context.embedder) as moved:
        assert (moved.verify().anchored, moved.reindex()) == (True, 0)
        assert moved.personas() == ["default", "other"]
        assert texts(moved.recall("codeword")) == ["The codeword is plumtrellis"]


def test_a_restore_asks_first_says_what_is_back_and_sets_the_old_store_aside(plain, home, backup):
    secret = plain.learn("The codeword is plumtrellis")
    assert doxa_json("backup", "create", backup)["events"] == 2
    plain.forget(secret.id)
    plain.learn("Newer")
    with Doxa(persona="later") as later:
        later.learn("Not in the backup")
        assert "Add --yes" in doxa("backup", "restore", backup).err
        assert held() == {"Newer"}

        told = doxa("backup", "restore", backup, "--yes").out
        [aside] = home.glob("replaced-*")
        assert "passports revoked since the backup are back" in told
        assert f"{aside}. It still holds all that it held" in told
        plain.learn("Afterwards")
        later.learn("Afresh")
    assert held() == {"The codeword is plumtrellis", "Afterwards"}
    assert held(persona="later") == {"Afresh"}
    assert (held(aside), held(aside, "later")) == ({"Newer"}, {"Not in the backup"})


@pytest.mark.parametrize("ruined", ["store.json", "personas/*/ledger.db"])
def test_a_restore_mends_a_damaged_store(plain, home, backup, ruined):
    plain.learn("The pump is new")
    plain.close()
    create_backup(backup)
    next(home.glob(ruined)).write_bytes(b"rubbish" * 1000)
    with pytest.raises(IntegrityError):
        create_backup(backup.with_name("second"))
    assert list(backup.parent.iterdir()) == [backup]
    [finding] = crisis_status().findings

    aside = restore_backup(backup).set_aside
    assert next(aside.glob(ruined)).read_bytes() == b"rubbish" * 1000
    assert held() == {"The pump is new"}
    with Doxa() as memory:
        assert memory.crisis.resolve(finding.id, "Restored").observation


def test_a_ledger_that_lost_its_tail_is_not_backed_up(plain, home, backup):
    plain.learn("The pump is new")
    with raw(ledger_file(home)) as db:
        db.execute("DELETE FROM events WHERE position = 2")
    with pytest.raises(IntegrityError, match="ends at event 1"):
        create_backup(backup)
    assert not list(backup.parent.iterdir())


def test_a_backup_goes_neither_over_anything_nor_into_the_data_folder(plain, home, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(home)
    for place, problem in (("empty", "exists"), ("home/b", "data folder"), ("link/b", "data fol")):
        with pytest.raises(InputError, match=problem):
            create_backup(tmp_path / place)
    with pytest.raises(InputError, match="no store"):
        create_backup(tmp_path / "b", tmp_path / "nowhere")


def change_manifest(backup, **fields):
    file = backup / "backup.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda b: ledger_file(b).write_bytes(ledger_file(b).read_bytes()[:-1]), IntegrityError),
        (lambda b: ledger_file(b).unlink(), IntegrityError),
        (lambda b: (b / "store.json").unlink(), IntegrityError),
        (lambda b: (b / "backup.json").write_bytes(b"\xff"), IntegrityError),
        (lambda b: (b / "backup.json").write_text(TOO_DEEP), IntegrityError),
        (lambda b: change_manifest(b, ledgers={}), IntegrityError),
        (lambda b: change_manifest(b, format=2), VersionError),
        (shutil.rmtree, InputError),
    ],
)
def test_a_bad_backup_changes_nothing(plain, tmp_path, backup, spoil, error):
    plain.learn("The pump is new")
    plain.close()
    create_backup(backup)
    spoil(backup)
    before = snapshot(tmp_path)
    with pytest.raises(error):
        restore_backup(backup)
    assert snapshot(tmp_path) == before


def test_a_wrong_key_or_one_from_before_a_rotation_changes_nothing(plain, tmp_path, backup):
    first = plain.keys.export()
    plain.keys.rotate()
    plain.learn("The pump is new")
    plain.close()
    create_backup(backup)
    before = snapshot(tmp_path)
    for key in (bytes(32), first):
        with pytest.raises(KeyringError):
            restore_backup(backup, key=key)
    assert snapshot(tmp_path) == before


def test_a_restore_does_not_take_a_ledger_from_under_a_write(plain, home, backup, config):
    create_backup(backup)
    plain.learn("The pump is new")
    config.write_text("lock_timeout = 0.05")
    with raw(ledger_file(home)) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageError, match="locked"):
            restore_backup(backup)
    assert texts(plain.memories().memories) == ["The pump is new"]
    assert not [*home.glob("replaced-*"), *home.glob(".partial-*")]


def test_a_ledger_that_was_set_aside_takes_no_write_and_moves_no_checkpoint(plain, backup):
    stamp = Stamp("operator", Role.OPERATOR, plain.learn("The pump is new").at)
    create_backup(backup)
    store = StoreLocation.at(None, None, None, None).open()
    with closing(store.ledger(store.folder("default"), 1)) as stale:
        stale.backend.head()
        aside = restore_backup(backup).set_aside
        with pytest.raises(StorageError, match="was replaced"), stale.writing():
            stale.append([Event(CrisisSeeded("late", "late", stamp))])
        stale.checkpoint.advance(3, "the hash of a write that ended just before")
    assert plain.verify().ok
    with Doxa(aside) as old:
        assert old.verify().events == 2


@pytest.mark.skipif("sys.platform == 'win32'", reason="cannot poll a pipe")
@pytest.mark.slow
def test_backups_of_a_store_that_others_write_to_and_forget_in_are_whole(plain, tmp_path):
    with ExitStack() as stack:
        jobs = [("a", "default"), ("b", "default", "forget"), ("c", "other", "forget")]
        writers = [stack.enter_context(python(WRITER, *job)) for job in jobs]
        acknowledged = []
        for attempt in range(3):
            acknowledged.append({line for writer in writers for line in lines(writer, 5)})
            create_backup(tmp_path / f"backup{attempt}")
        for writer in writers:
            writer.stdin.close()
        assert not any("error" in writer.stdout.read() for writer in writers)
    for attempt, ids in enumerate(acknowledged):
        there = restore_backup(tmp_path / f"backup{attempt}", tmp_path / f"home{attempt}").home
        assert ids <= held(there, what="id") | held(there, "other", "id")


@pytest.mark.skipif("sys.platform == 'win32'", reason="cannot move files that are open")
@pytest.mark.slow
def test_writers_go_on_through_restores_and_every_acknowledged_write_is_somewhere(plain, backup):
    first = plain.learn("The pump is new")
    create_backup(backup)
    with ExitStack() as stack:
        writers = [stack.enter_context(python(WRITER, name, "default")) for name in "abc"]
        said, asides = [], []
        for _ in range(3):
            said += [line for writer in writers for line in lines(writer, 10)]
            asides.append(restore_backup(backup).set_aside)
            with raw(ledger_file(asides[-1])) as db:
                sealed = db.execute("SELECT count(*) FROM events").get
        for writer in writers:
            writer.stdin.close()
        rest = [writer.stdout.read().splitlines() for writer in writers]
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    with raw(ledger_file(asides[-1])) as db:
        assert db.execute("SELECT count(*) FROM events").get == sealed

    said += [line for each in rest for line in each]
    errors = {line for line in said if line.startswith("error")}
    assert all("was replaced" in line for line in errors), errors
    live = held(what="id")
    assert {first.id, *(each[-1] for each in rest)} <= live
    assert set(said) - errors == live.union(*(held(each, what="id") for each in asides)) - {
        first.id
    }
