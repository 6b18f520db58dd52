import os
import time
from pathlib import Path

import pytest

from doxa import Doxa, load_embedder
from tests.support import Calendar, FakeEmbedder

CACHE = Path(__file__).parent.parent / ".cache"
# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HOME"] = str(CACHE / "huggingface")
os.environ.pop("HF_HUB_CACHE", None)


@pytest.fixture(autouse=True)
def _private_machine(tmp_path, monkeypatch):
    """No test sees the user's home, keys, settings or repository."""
    for name in list(os.environ):
        if name.startswith(("DOXA_", "XDG_", "GIT_", "CLAUDE_")):
            monkeypatch.delenv(name)
    for name in ("user", "work"):
        (tmp_path / name).mkdir()
    places = {
        "HOME": tmp_path / "user",
        "USERPROFILE": tmp_path / "user",
        "DOXA_HOME": tmp_path / "home",
        "DOXA_KEY_FILE": tmp_path / "keys" / "keyring",
        "DOXA_CHECKPOINTS": tmp_path / "checkpoints",
        "DOXA_CONFIG": tmp_path / "config.toml",
        "DOXA_MODELS": CACHE / "models",
    }
    places["DOXA_CONFIG"].write_text('embedder = "none"\nstance = "none"\n')
    for name, path in places.items():
        monkeypatch.setenv(name, str(path))
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def key_file(tmp_path):
    return tmp_path / "keys" / "keyring"


@pytest.fixture
def config(tmp_path):
    return tmp_path / "config.toml"


@pytest.fixture
def memory():
    """A store with a quick stand-in for the embedder."""
    with Doxa(embedder=FakeEmbedder()) as opened:
        yield opened


@pytest.fixture
def plain():
    """A store with no embedder."""
    with Doxa() as opened:
        yield opened


@pytest.fixture
def english(config):
    """Select the real embedder, for this process and its children. Fetched once, into .cache."""
    config.write_text("")
    load_embedder().embed(["ready"])


@pytest.fixture
def real(english):
    with Doxa() as opened:
        yield opened


@pytest.fixture
def local_zone():
    """Set this machine's time zone."""
    if not hasattr(time, "tzset"):
        pytest.skip("this platform cannot change its time zone")
    with pytest.MonkeyPatch.context() as patch:

        def choose(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield choose
    time.tzset()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    return Calendar("2025-01-01")


@pytest.fixture
def store(clock):
    with Doxa(clock=clock) as opened:
        yield opened
