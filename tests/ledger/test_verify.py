import json
import shutil

import pytest

from doxa import Doxa, IntegrityError, VersionError, verify_without_key
from doxa.ledger.chain import digest
from tests.support import TOO_DEEP, ledger_file, raw, snapshot, texts


@pytest.fixture
def ledger(home):
    """Six events: the persona, and five memories."""
    with Doxa() as memory:
        for number in range(5):
            memory.learn(f"Crate {number} is sealed")
    return ledger_file(home)


def verified():
    with Doxa() as memory:
        return memory.verify()


def rechain(db, start):
    """Make every hash agree again, as someone without the key can."""
    [(previous,)] = db.execute("SELECT hash FROM events WHERE position = ?", (start - 1,))
    rows = list(db.execute("SELECT position, header FROM events WHERE position >= ?", (start,)))
    for position, (old, encoded) in enumerate(rows, start):
        header = json.loads(encoded) | {"position": position, "previous": previous}
        encoded = json.dumps(header).encode()
        previous = digest(encoded)
        db.execute(
            "UPDATE events SET position = ?, header = ?, hash = ? WHERE position = ?",
            (position, encoded, previous, old),
        )


def test_an_untouched_ledger_verifies_with_or_without_the_key(ledger, key_file):
    result = verified()
    assert (result.ok, result.events, result.anchored) == (True, 6, True)
    key_file.unlink()
    assert verify_without_key() == result


SWAP = "UPDATE events SET {0} = (SELECT {0} FROM events WHERE position = 5) WHERE position = 3"


@pytest.mark.parametrize(
    ("change", "position", "problem"),
    [
        (
            "UPDATE events SET content = content || x'01' WHERE position = 3",
            3,
            "content was changed",
        ),
        ("UPDATE events SET content = 'plain' WHERE position = 3", 3, "content was changed"),
        ("UPDATE events SET content = x'01' WHERE position = 1", 1, "content was changed"),
        ("UPDATE events SET structure = 7 WHERE position = 4", 4, "structure was changed"),
        ("UPDATE events SET header = header || ' ' WHERE position = 2", 2, "match its hash"),
        ("UPDATE events SET hash = x'ff' WHERE position = 6", 6, "match its hash"),
        ("UPDATE events SET content = NULL WHERE position = 3", 3, "no forget event"),
        ("UPDATE events SET content = zeroblob(90) WHERE position = 3", 3, "no forget event"),
        (SWAP.format("content"), 3, "content was changed"),
        ("DELETE FROM events WHERE position = 1", 1, "missing"),
        ("DELETE FROM events WHERE position = 4", 4, "missing"),
        ("DELETE FROM events WHERE position > 4", 5, "ends at event 4"),
        ("DELETE FROM events", 1, "ends at event 0"),
        ("DROP TABLE events", 1, "damaged"),
        ("INSERT INTO events VALUES (-1, 'h', 'x', 'y', NULL)", -1, "match its hash"),
        (
            "UPDATE events SET position = 9 WHERE position = 3;"
            "UPDATE events SET position = 3 WHERE position = 4;"
            "UPDATE events SET position = 4 WHERE position = 9",
            3,
            "written at position 4",
        ),
        (
            "UPDATE events SET content = NULL WHERE position = 2;"
            "UPDATE events SET structure = 7 WHERE position = 5",
            2,
            "no forget event",
        ),
    ],
)
def test_verify_names_the_first_bad_position(ledger, change, position, problem):
    with raw(ledger) as db:
        db.execute(change)
    for result in (verified(), verify_without_key()):
        assert (result.ok, result.position) == (False, position)
        assert problem in result.problem


def test_a_rebuilt_chain_is_caught_even_with_no_checkpoint_and_no_key(ledger, tmp_path):
    with raw(ledger) as db:
        db.execute("DELETE FROM events WHERE position = 3")
        rechain(db, 3)
    assert not verify_without_key().ok
    shutil.rmtree(tmp_path / "checkpoints")
    assert (verify_without_key().position, verify_without_key().anchored) == (3, False)
    assert (verified().ok, verified().position) == (False, 3)


def test_content_put_back_after_a_forget_is_caught(ledger):
    with raw(ledger) as db:
        [(content,)] = db.execute("SELECT content FROM events WHERE position = 6")
    with Doxa() as memory:
        memory.forget(memory.memories().memories[0].id)
        assert memory.verify().ok
    with raw(ledger) as db:
        db.execute("UPDATE events SET content = ? WHERE position = 6", (content,))
    assert (verified().ok, verified().position) == (False, 6)


def test_one_personas_ledger_does_not_open_as_anothers(ledger, home):
    with Doxa(persona="other") as other:
        other.learn("Something else")
    [target] = set(home.glob("personas/*/ledger.db")) - {ledger}
    shutil.copy(ledger, target)
    with Doxa(persona="other") as other, pytest.raises(IntegrityError, match="position 1"):
        other.recall("crate")


def test_a_restored_backup_refuses_writes_until_it_is_accepted(ledger):
    backup = ledger.read_bytes()
    with Doxa() as memory:
        memory.learn("Written after the backup")
    ledger.write_bytes(backup)
    with Doxa() as memory:
        assert "Written after the backup" not in texts(memory.recall("backup crate"))
        with pytest.raises(IntegrityError, match="verify --accept"):
            memory.learn("Another")
        assert memory.ledger.accept().ok
        memory.learn("Another")
        assert memory.verify().ok


def test_a_ledger_that_went_another_way_is_noticed(ledger, tmp_path):
    backup = ledger.read_bytes()
    with Doxa() as memory:
        memory.learn("One future")
    ledger.write_bytes(backup)
    with Doxa(checkpoints=tmp_path / "elsewhere") as memory:
        memory.learn("Another future")
        memory.learn("And more of it")
    assert (verified().position, "not the one" in verified().problem) == (7, True)


def test_damage_beside_the_events_fails_verify_too(ledger):
    with raw(ledger) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'unscrubbed'")
    with ledger.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk")
    assert "is damaged" in verified().problem
    assert not verify_without_key().ok


def test_a_damaged_ledger_cannot_be_accepted(ledger):
    with raw(ledger) as db:
        db.execute("DELETE FROM events WHERE position IN (3, 6)")
    with Doxa() as memory:
        assert not memory.ledger.accept().ok
        with pytest.raises(IntegrityError):
            memory.learn("Another")


def test_a_copy_of_the_store_has_its_own_checkpoint(ledger, home, tmp_path):
    shutil.copytree(home, tmp_path / "copy")
    with Doxa() as original, Doxa(tmp_path / "copy") as copy:
        original.learn("Only here")
        assert (copy.verify().ok, copy.verify().anchored) == (True, False)
        copy.learn("Only there")
        assert copy.verify().anchored


def test_a_damaged_checkpoint_leaves_the_ledger_unanchored_until_accepted(ledger, tmp_path):
    [checkpoint] = (tmp_path / "checkpoints").glob("*.db")
    checkpoint.write_bytes(b"junk" * 2000)
    with Doxa() as memory:
        memory.learn("Still writable")
        assert not memory.verify().anchored
        memory.ledger.accept()
        assert memory.verify().anchored


def test_a_store_of_a_newer_format_is_refused_untouched(ledger, home, tmp_path):
    (home / "store.json").write_text('{"format": 99, "layout": "unheard of"}')
    before = snapshot(tmp_path)
    with pytest.raises(VersionError, match="Upgrade Doxa"):
        Doxa()
    assert snapshot(tmp_path) == before


def test_a_manifest_that_is_nested_too_deeply_is_damaged(ledger, home):
    (home / "store.json").write_text(TOO_DEEP)
    with pytest.raises(IntegrityError, match="is damaged"):
        Doxa()


def test_a_header_that_is_nested_too_deeply_cannot_be_read(ledger):
    header = TOO_DEEP.encode()
    with raw(ledger) as db:
        change = "UPDATE events SET header = ?, hash = ? WHERE position = 6"
        db.execute(change, (header, digest(header)))
    assert "header cannot be read" in verify_without_key().problem


def test_nothing_is_appended_after_an_event_of_a_newer_version(ledger):
    header = b'{"version": 2}'
    with raw(ledger) as db:
        db.execute("INSERT INTO events VALUES (7, ?, ?, x'00', NULL)", (digest(header), header))
    before = ledger.read_bytes()
    with Doxa() as memory, pytest.raises(VersionError, match="Event 7 has version 2"):
        memory.learn("Another")
    assert ledger.read_bytes() == before
