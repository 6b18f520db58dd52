import pytest

from tests.frozen.surface import DOORS, PINNED


@pytest.mark.parametrize("door", DOORS)
def test_the_interface_is_as_pinned(door):
    pinned = set((PINNED / f"{door}.txt").read_text(encoding="utf-8").splitlines())
    offered = set(DOORS[door]())
    assert sorted(pinned - offered) == [], "Programs rely on these. Bring them back."
    assert sorted(offered - pinned) == [], "Pin these with `python -m tests.frozen.surface`."
