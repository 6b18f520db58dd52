import sys

import pytest

from doxa import Doxa
from tests.support import FakeEmbedder, FakeStance, doxa, ledger_file, raw


def troubles(memory):
    return {check.name: check.remedy for check in memory.doctor() if check.remedy}


def test_the_doctor_names_what_is_wrong_and_its_remedy_mends_it():
    embedder = FakeEmbedder()
    with Doxa(embedder=embedder, stance=FakeStance()) as memory:
        memory.learn("Caching is on")
        assert troubles(memory) == {}
        embedder.available = False
        rival = memory.as_agent("bo").learn("Caching is off")
        assert set(troubles(memory)) == {"vectors", "disputed", "upkeep"}
        embedder.available = True
        assert memory.maintain().embedded == 1
        memory.settle(rival.id)
        assert troubles(memory) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_it_notices_an_exposed_key_a_damaged_ledger_and_a_lost_key(plain, key_file, home):
    plain.learn("Caching is on")
    assert doxa("doctor").returncode == 0
    key_file.chmod(0o644)
    with raw(ledger_file(home)) as db:
        db.execute("UPDATE events SET structure = x'00' WHERE position = 2")
    assert set(troubles(plain)) == {"key", "ledger"}
    key_file.unlink()
    done = doxa("doctor")
    assert (done.returncode, "doxa key import" in done.out) == (1, True)
