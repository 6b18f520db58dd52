import os
import time
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.cluster import Cluster, program
from doxa import Doxa, create_key, load_embedder
from tests.sharing import Machine
from tests.support import Calendar, FakeEmbedder

CACHE = Path(__file__).parent.parent / ".cache"
# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HOME"] = str(CACHE / "huggingface")
os.environ.pop("HF_HUB_CACHE", None)
# The agent frameworks call nobody.
os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
# The same examples on every run. `--hypothesis-profile=default` looks for new ones.
settings.register_profile("repeatable", derandomize=True, database=None, deadline=None)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption(
        "--require-all",
        action="store_true",
        help="fail the tests that need PostgreSQL, PgBouncer or a browser, if it is absent",
    )


def pytest_collection_modifyitems(items):
    for item in items:
        on_postgres = "postgres" in getattr(getattr(item, "callspec", None), "params", {}).values()
        if on_postgres or {"require", "english"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def require(pytestconfig):
    """Gives the path of a program, by any of its names."""

    def check(*names):
        stop = pytest.fail if pytestconfig.getoption("--require-all") else pytest.skip
        found = next(filter(None, map(program, names)), None)
        return found or stop(f"{names[0]} is not installed, and this test needs it")

    return check


@pytest.fixture(scope="session")
def cluster(require):
    require("initdb")
    with Cluster(fsync="off") as server:
        server.reused = server.database()
        yield server


@pytest.fixture
def database(cluster):
    """The URL of a database that holds no store. It may have Doxa's tables."""
    if cluster.sql("SELECT to_regclass('doxa_store')", cluster.reused) != [(None,)]:
        tables = "store", "ledgers", "events", "vectors"
        cluster.sql(";".join(f"DELETE FROM doxa_{table}" for table in tables), cluster.reused)
    return cluster.reused


@pytest.fixture
def postgres(database, monkeypatch):
    """This test's store lies there."""
    create_key()
    monkeypatch.setenv("DOXA_DATABASE_URL", database)
    return database


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    """Runs a test on each. It must come before any fixture that opens the store."""
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return request.param


@pytest.fixture(autouse=True)
def _private_machine(tmp_path, monkeypatch):
    """No test sees the user's home, keys, settings or repository."""
    for name in list(os.environ):
        hosts = "CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_"
        if name.startswith(("DOXA_", "XDG_", "GIT_", "PG", *hosts)):
            monkeypatch.delenv(name)
    for name in ("user", "work"):
        (tmp_path / name).mkdir()
    places = {
        "HOME": tmp_path / "user",
        "USERPROFILE": tmp_path / "user",
        "LOCALAPPDATA": tmp_path / "user",
        "DOXA_HOME": tmp_path / "home",
        "DOXA_KEY_FILE": tmp_path / "keys" / "keyring",
        "DOXA_CHECKPOINTS": tmp_path / "checkpoints",
        "DOXA_CONFIG": tmp_path / "config.toml",
        "DOXA_MODELS": CACHE / "models",
    }
    places["DOXA_CONFIG"].write_text('embedder = "none"\nstance = "none"\nreader = "none"\n')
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


@pytest.fixture(params=["plain", "real"])
def either(request):
    """Runs a test without models, and with the default ones."""
    return request.getfixturevalue(request.param)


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


@pytest.fixture
def machine(tmp_path, database):
    """Gives another machine that uses the database."""
    return lambda name, url=database: Machine(tmp_path / name, url)
