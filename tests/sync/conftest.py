from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from doxa import Doxa
from tests.support import FakeEmbedder
from tests.sync.syncing import KEY


class Ticking:
    """One clock for all machines, which moves a second whenever it is read."""

    def __init__(self):
        self.now = datetime(2026, 1, 1, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(seconds=1)
        return self.now

    def wait(self, days):
        self.now += timedelta(days=days)


@pytest.fixture
def time():
    return Ticking()


@pytest.fixture
def location(tmp_path):
    return tmp_path / "location"


@pytest.fixture
def opened(tmp_path, time):
    """Gives a machine by its name, which has not joined yet."""
    with ExitStack() as closing:

        def open_machine(name, settings=None, **options):
            usual = {"key": KEY, "embedder": FakeEmbedder(), "clock": time}
            usual["checkpoints"] = tmp_path / f"{name}-checkpoints"
            usual["settings"] = {"auto_sync": False} | (settings or {})
            return closing.enter_context(Doxa(tmp_path / name, **usual | options))

        yield open_machine


@pytest.fixture
def desk(opened, location):
    (memory := opened("desk")).sync(location)
    return memory


@pytest.fixture
def laptop(opened, location):
    (memory := opened("laptop")).sync(location)
    return memory
