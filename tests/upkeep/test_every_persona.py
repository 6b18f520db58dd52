"""Store-wide work reaches users' personas too, and names the one that is damaged."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from doxa import Doxa, create_backup, restore_backup
from tests.support import doxa, texts


@pytest.fixture
def users(home):
    """The folder of the second of two users' personas."""
    with Doxa() as memory:
        memory.learn("Lunch is free")
        memory.for_user("u1").learn("Likes tea")
        before = set(home.glob("personas/*"))
        for text in ("Likes coffee", "Lives in Ghent"):
            memory.for_user("u2").learn(text)
    [folder] = set(home.glob("personas/*")) - before
    return folder


def truncate(folder):
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger, ledger:
        ledger.execute("DELETE FROM events WHERE position = (SELECT max(position) FROM events)")


@pytest.mark.parametrize("damage", [truncate, shutil.rmtree])
def test_damage_to_a_users_persona_is_named_and_the_others_are_backed_up(users, tmp_path, damage):
    assert doxa("verify").returncode == 0
    damage(users)
    with Doxa() as memory:
        verified, checks = memory.verify(), memory.doctor()
    assert (verified.ok, len(verified.damaged)) == (False, 1)
    name = verified.damaged[0].persona or users.name
    assert any(name in each.detail and each.remedy for each in checks)
    assert name in (refused := doxa("verify")).out + refused.err
    assert [each.folder for each in create_backup(tmp_path / "backup").damaged] == [
        verified.damaged[0].folder
    ]
    restore_backup(tmp_path / "backup", tmp_path / "restored")
    with Doxa(tmp_path / "restored") as restored:
        assert texts(restored.for_user("u1").recall("tea")) == ["Likes tea"]


def test_retention_reaches_every_user(clock):
    with Doxa(clock=clock, settings={"spaces": {"personal": {"retention_days": 1}}}) as memory:
        learned = {name: memory.for_user(name).learn("Likes tea") for name in ("u1", "u2")}
        clock.day = "2025-02-01"
        assert memory.maintain().forgotten == 2
        assert {memory.for_user(n).get(it.id).status for n, it in learned.items()} == {"forgotten"}


@pytest.mark.parametrize("read", [("recall", "codeword"), ("list",), ("wake",)])
def test_reads_warn_when_the_ledger_was_replaced_by_an_older_one(home, tmp_path, read):
    with Doxa() as memory:
        secret = memory.learn("The codeword is plumtrellis")
    shutil.copytree(home, tmp_path / "elsewhere")
    with Doxa() as memory:
        memory.forget(secret.id)
    shutil.rmtree(home)
    shutil.copytree(tmp_path / "elsewhere", home)
    assert "forgotten ones may be back" in (done := doxa(*read)).out + done.err
