import base64
import os

import pytest

from doxa import Doxa, KeyringError, import_keys
from tests.support import ledger_file, raw, snapshot, texts, view_file


@pytest.fixture
def exported():
    with Doxa() as memory:
        memory.learn("The gate opens at dawn")
        return memory.keys.export()


def recalled(**options):
    with Doxa(**options) as memory:
        return sorted(texts(memory.recall("gate")))


def test_the_first_run_says_where_the_key_is_and_to_back_it_up(key_file, caplog):
    with Doxa() as first, Doxa() as second:
        assert caplog.messages == first.notices
        assert str(key_file) in first.notices[0]
        assert "Back up" in first.notices[0]
        assert second.notices == []
    assert os.name != "posix" or key_file.stat().st_mode & 0o777 == 0o600


def test_by_default_the_key_and_checkpoint_lie_outside_the_data_folder(monkeypatch, tmp_path):
    if os.name != "posix":
        pytest.skip("Windows would use the real user's folders")
    for name in ("DOXA_HOME", "DOXA_KEY_FILE", "DOXA_CHECKPOINTS"):
        monkeypatch.delenv(name)
    with Doxa() as memory:
        memory.learn("Hello")
        [checkpoint] = (tmp_path / "user").rglob("checkpoints/*.db")
        assert memory.home not in [*memory.keys.info().file.parents, *checkpoint.parents]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(None, "is missing"), ("ab" * 32, "a different key"), ("", "no key"), ("hunter2", "Line 1")],
)
def test_a_missing_or_wrong_key_changes_nothing(exported, key_file, tmp_path, contents, cause):
    key_file.unlink() if contents is None else key_file.write_text(contents)
    before = snapshot(tmp_path)
    with pytest.raises(KeyringError, match=cause) as error:
        Doxa()
    assert "hunter2" not in str(error.value)
    assert snapshot(tmp_path) == before


def test_a_miscopied_key_is_told_from_a_wrong_one(exported):
    with pytest.raises(KeyringError, match="miscopied"):
        Doxa(key=exported.replace(":1:", ":2:"))


def test_an_export_restores_a_lost_key(exported, key_file):
    key_file.unlink()
    assert len(import_keys(exported)) == 1
    assert import_keys(exported) == []
    assert recalled() == ["The gate opens at dawn"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_file_saved_by_windows_opens_the_store(exported, key_file, encoding):
    key_file.write_bytes(exported.replace("\n", " \r\n").encode(encoding))
    assert recalled() == ["The gate opens at dawn"]


def test_a_container_needs_no_key_file(key_file, monkeypatch):
    secret = os.urandom(32)
    with Doxa(key=secret) as memory:
        memory.learn("The gate opens at dawn")
        with pytest.raises(KeyringError, match="cannot change"):
            memory.keys.rotate()
    for spelling in (secret.hex(), base64.b64encode(secret).decode()):
        monkeypatch.setenv("DOXA_KEY", spelling)
        assert recalled() == ["The gate opens at dawn"]
    assert not key_file.exists()


def test_rotation_rewrites_no_event_and_the_old_key_reads_nothing_new(exported, home):
    with raw(ledger_file(home)) as db:
        events = list(db.execute("SELECT * FROM events"))
    old_view = view_file(home)
    with Doxa() as rotating, Doxa() as already_open:
        already_open.recall("gate")
        assert len(rotating.keys.rotate().generations) == 2
        already_open.learn("The gate shuts at dusk")
        assert rotating.verify().ok
    with raw(ledger_file(home)) as db:
        assert list(db.execute("SELECT * FROM events"))[: len(events)] == events
    assert not old_view.exists()
    with pytest.raises(KeyringError, match="rotated"):
        recalled(key=exported)
    assert recalled() == ["The gate opens at dawn", "The gate shuts at dusk"]


def test_a_store_brought_to_a_machine_with_its_own_key_stays_under_its_own(exported, tmp_path):
    other_machine = tmp_path / "other-keyring"
    with Doxa(tmp_path / "other-store", key_file=other_machine) as memory:
        memory.keys.rotate()
    import_keys(exported, other_machine)
    with Doxa(key_file=other_machine) as memory:
        memory.learn("The gate shuts at dusk")
        assert memory.keys.export() == exported
    assert len(recalled()) == 2
