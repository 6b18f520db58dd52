"""Random histories of three machines, and then that their checks can fail."""

import pytest
from msgspec.structs import replace

from drills.sync import world

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(3))
def test_once_all_have_met_they_agree_and_have_kept_their_promises(tmp_path, seed):
    done = world.run(tmp_path, seed, 100)
    assert min(done["forget"], done["late"], done["part"], done["memories"]) > 0


def test_a_history_that_one_machine_wrote_needs_no_mending(tmp_path):
    assert world.run(tmp_path, 1, 100, machines=1)["memories"]


def _without_links(self, event, done):
    return replace(event, structure=replace(done, links=(), undone=()))


@pytest.mark.parametrize(
    ("part", "broken", "failure"),
    [
        ("sync.exchange.Exchange.purge", lambda self: None, "Forgotten content is in the location"),
        ("sync.rules.outgoing.Outgoing._cleared_links", _without_links, "disagree|to mend"),
    ],
)
def test_a_history_fails_if_sync_is_broken(tmp_path, monkeypatch, part, broken, failure):
    monkeypatch.setattr(f"doxa.{part}", broken)
    with pytest.raises(AssertionError, match=failure):
        world.run(tmp_path, 0, 60)
