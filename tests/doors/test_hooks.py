import json
import shutil
import subprocess

import pytest

from doxa import Doxa, Turn
from doxa.engine.git_project import Workspace
from tests.doors.support import HOOK, added, hook
from tests.support import doxa, repository, texts, view_file


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "my shop")


def test_after_one_install_a_restarted_agent_knows_what_was_decided(english, shop):
    assert doxa("install", "claude-code", cwd=shop).returncode == 0
    installed = json.loads((shop / ".claude" / "settings.local.json").read_text())["hooks"]

    def fire(event, **fields):
        return hook(shop, event, command=installed[event][0]["hooks"][0]["command"], **fields)

    assert "Back up the key" in fire("SessionStart", source="startup")["systemMessage"]
    prompt = "We decided to use Postgres for billing. Can you set it up? DB_PASSWORD=fake-otter-42"
    assert fire("UserPromptSubmit", prompt=prompt) == {}
    assert (
        fire("Stop", last_assistant_message="I've created the schema.", stop_hook_active=False)
        == {}
    )
    assert fire("SessionEnd", reason="exit") == {}
    with Doxa() as memory:
        held = memory.memories(all_projects=True).memories
        assert ([each.kind for each in held], "otter" in repr(held)) == (["turn", "turn"], False)

    woken = added(fire("SessionStart", session="s2", source="startup"))
    assert "(staged, captured) We decided to use Postgres for billing" in woken
    assert "I've created the schema" in woken  # where it stopped, since it left no note
    assert (
        added(fire("SessionStart", session="s2", source="compact")).splitlines()[2]
        == woken.splitlines()[2]
    )
    question = "Which database does billing use?"
    assert fire("UserPromptSubmit", session="s2", prompt=question) == {}  # the briefing had it
    assert "Postgres" in added(fire("UserPromptSubmit", session="s3", prompt=question))
    assert fire("UserPromptSubmit", session="s4", prompt="Write a poem about the sea") == {}


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"\xff{",
        b"[]",
        b'{"hook_event_name": "UserPromptSubmit"}',
        b'{"hook_event_name": "PreCompact"}',
    ],
)
@pytest.mark.slow
def test_a_hook_never_fails_the_host_whatever_it_is_given(stdin):
    done = subprocess.run([*HOOK, "--nonsense"], input=stdin, capture_output=True)
    assert (done.returncode, done.stdout, b"Traceback" in done.stderr) == (0, b"", False)


@pytest.mark.slow
def test_a_broken_store_is_told_to_the_user_once_and_not_to_the_model(plain, shop, key_file):
    key_file.unlink()
    reply = hook(shop, "SessionStart", source="startup")
    assert (list(reply), "doxa key import" in reply["systemMessage"]) == (["systemMessage"], True)
    assert hook(shop, "UserPromptSubmit", prompt="Hello") == {}


@pytest.mark.slow
def test_a_hook_does_not_rebuild_the_view(plain, shop, home):
    plain.ingest([Turn("Ana", f"Crate {number}") for number in range(1100)])
    plain.close()
    shutil.rmtree(view_file(home).parent)
    assert "doxa maintain" in hook(shop, "SessionStart", source="startup")["systemMessage"]
    doxa("maintain")
    assert added(hook(shop, "SessionStart", source="startup"))


@pytest.mark.slow
def test_a_hook_fetches_no_model_and_loads_no_stance_model(shop, config, tmp_path, monkeypatch):
    config.write_text("")
    for name in ("DOXA_MODELS", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "models"))
    for city in ("Paris", "Ghent"):
        hook(shop, "UserPromptSubmit", prompt=f"I live in {city}")
    hook(shop, "SessionEnd", reason="exit")
    assert "The user lives in Ghent" in added(hook(shop, "SessionStart", "s2", source="startup"))
    assert not [file for file in (tmp_path / "models").rglob("*") if file.is_file()]


@pytest.mark.slow
def test_nothing_is_captured_where_capture_is_off(plain, shop):
    doxa("capture", "off", cwd=shop)
    hook(shop, "UserPromptSubmit", prompt="We always ship on Tuesdays")
    doxa("capture", "on", cwd=shop)
    hook(shop, "UserPromptSubmit", prompt="Hello again")
    assert texts(plain.memories(project=Workspace.find(shop).project).memories) == ["Hello again"]


@pytest.mark.slow
def test_the_prompt_hook_imports_nothing_that_only_learning_or_asking_needs(plain, shop):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(shop)}
    given = json.dumps(event | {"prompt": "Which database does the billing service use?"})
    command = [HOOK[0], "-X", "importtime", *HOOK[1:]]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "doxa.sessions.context_block" in imported
    assert not imported & {"doxa.beliefs.learner", "doxa.text.grammar", "doxa.text.secret_names"}
