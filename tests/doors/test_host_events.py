"""The hooks, given each host's events. Those of Cursor and VS Code follow their documents."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from doxa.engine.git_project import Workspace
from doxa.text.frames import own_words
from tests.doors.support import HOOK, added, call, connect, hook
from tests.support import doxa_json, git, repository, texts

pytestmark = pytest.mark.slow

RULE = "Releases are signed with the marmalade key"
QUESTION = "Which key are releases signed with?"
CLAUDE = [*HOOK, "--host=claude-code"]


@pytest.fixture
def shop(tmp_path, config):
    config.write_text(config.read_text() + "ask_to_save_after = 2\ncontext_min_score = 0.1\n")
    return repository(tmp_path / "shop")


@pytest.fixture
def project(shop):
    return Workspace.find(shop).project


@pytest.fixture
def fire(shop):
    return lambda event, **fields: hook(shop, event, command=CLAUDE, **fields)


def send(payload, *arguments, **environment):
    stdin = json.dumps(payload).encode()
    command, variables = [*HOOK, *arguments], os.environ | environment
    done = subprocess.run(command, input=stdin, capture_output=True, env=variables, check=True)
    assert b"doxa:" not in done.stderr
    return json.loads(done.stdout or "{}")


def work(fire, calls=2):
    for _ in range(calls):
        fire("PreToolUse", tool_name="Bash", tool_input={"command": "make"})


def held(memory, project):
    return {each.text: each.author for each in memory.memories(project=project).memories}


def test_cursor_is_served_in_its_own_words_and_under_its_own_name(shop, plain, project):
    def cursor(event, line="--host=cursor", **fields):
        common = {"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [str(shop)]}
        return send(common | {"hook_event_name": event, **fields}, line)

    plain.learn("Lunch is at noon", project=project)
    assert "Lunch is at noon" in cursor("sessionStart", line="")["additional_context"]
    assert cursor("sessionStart") == {}  # Claude Code's line has served it
    plain.learn(RULE, project=project)
    reply = cursor("beforeSubmitPrompt", prompt=QUESTION)
    assert (reply["continue"], RULE in reply["additional_context"]) == (True, True)
    cursor("postToolUse", tool_name="Shell", tool_input={"command": "make"})
    cursor("postToolUse", tool_name="Write", tool_input={"file_path": "a.py"})
    cursor("afterAgentResponse", text="It is the orange one.")
    assert cursor("stop", status="aborted", loop_count=0) == {}
    request = cursor("stop", status="completed", loop_count=0)["followup_message"]
    assert cursor("beforeSubmitPrompt", prompt=request) == {}
    cursor("afterAgentResponse", text="Nothing to save.")
    cursor("sessionEnd")
    said = {text for text, author in held(plain, project).items() if author == "cursor"}
    assert said == {QUESTION, "It is the orange one."}
    assert [each.open for each in plain.sessions.latest(project)] == [False]


@pytest.mark.parametrize(("host", "variables"), [("vscode", {}), ("copilot", {"COPILOT_CLI": "1"})])
def test_copilot_is_told_from_claude_code_and_its_answer_read_from_the_transcript(
    shop, plain, project, tmp_path, host, variables
):
    transcript = tmp_path / "events.jsonl"
    answer = {"type": "assistant.message", "data": {"content": "It is the orange one."}}
    transcript.write_text(f'{{"type": "user.message"}}\n{json.dumps(answer)}\n[]\n{{"cut')

    def copilot(event, *line, **fields):
        common = {"session_id": "c1", "cwd": str(shop), "timestamp": "2026-01-01T10:00:00Z"}
        return send(common | {"hook_event_name": event, **fields}, *line, **variables)

    reply = copilot("SessionStart", source="new")
    assert reply["additionalContext"] == added(reply) != ""
    assert copilot("SessionStart", f"--host={host}", source="new") == {}
    copilot("Stop", transcript_path=str(transcript))
    assert held(plain, project) == {"It is the orange one.": host}


def test_copilots_first_prompt_may_overtake_the_start_and_the_briefing_comes_once(
    shop, plain, project, monkeypatch
):
    monkeypatch.setenv("COPILOT_CLI", "1")
    plain.learn(RULE, project=project)
    first = added(hook(shop, "UserPromptSubmit", prompt=QUESTION, timestamp="2"))
    assert (first.count("Session "), first.count(RULE)) == (1, 1)
    assert hook(shop, "SessionStart", source="new", timestamp="1") == {}


def test_a_line_copied_into_codex_writes_as_codex(shop, plain, project):
    hook(shop, "UserPromptSubmit", prompt="Hello", transcript_path="/a/rollout-2026.jsonl")
    assert held(plain, project) == {"Hello": "codex"}


def test_what_gemini_hands_back_inside_the_prompt_is_not_the_users():
    echoed = "<hook_context>&lt;doxa-memory&gt;We ship daily&lt;/doxa-memory&gt;</hook_context>"
    assert own_words("user", f"{echoed}\n\nFix the build") == "Fix the build"


@pytest.mark.parametrize("source", ["compact", "clear"])
def test_a_memory_is_shown_once_in_a_stretch_of_context(fire, plain, project, source):
    fire("SessionStart", source="startup")
    plain.learn(RULE, project=project)
    assert RULE in added(fire("UserPromptSubmit", prompt=QUESTION))
    assert fire("UserPromptSubmit", prompt=QUESTION) == {}
    resumed = added(fire("SessionStart", source="resume"))
    assert ("Session " in resumed, RULE in resumed, "## New" in resumed) == (True, False, False)
    assert RULE in added(fire("SessionStart", source=source))
    assert fire("UserPromptSubmit", prompt=QUESTION) == {}  # the briefing had it
    assert RULE in added(fire("UserPromptSubmit", session="s2", prompt=QUESTION))


def test_a_memory_that_comes_into_dispute_is_shown_again(fire, plain, project):
    rule = plain.as_agent("ana").learn(RULE, project=project)
    assert RULE in added(fire("SessionStart", source="startup"))
    plain.as_agent("bo").learn("Nothing gets a signature", project=project, contradicts=rule.id)
    assert f"[{rule.id}]" in added(fire("UserPromptSubmit", prompt=QUESTION))


def test_where_no_start_follows_a_compaction_the_next_prompt_has_the_briefing(fire, plain, project):
    plain.learn(RULE, project=project)
    fire("SessionStart", source="startup")
    assert fire("PreCompact", trigger="auto") == {}
    again = added(fire("UserPromptSubmit", prompt=QUESTION))
    assert (again.count("Session "), again.count(RULE)) == (1, 1)
    assert fire("UserPromptSubmit", prompt=QUESTION) == {}


def test_a_subagent_has_a_context_of_its_own_and_does_not_speak_for_the_user(fire, plain, project):
    plain.learn(RULE, project=project)
    fire("SessionStart", source="startup")
    assert RULE in added(fire("SubagentStart", agent_id="a1"))
    assert fire("UserPromptSubmit", agent_id="a1", prompt=QUESTION) == {}
    work(fire)
    assert fire("Stop", agent_id="a1", last_assistant_message="Found it.") == {}
    assert fire("SubagentStart", session="unknown", agent_id="a2") == {}
    assert (list(held(plain, project)), len(plain.sessions.latest(project))) == ([RULE], 1)


def test_the_model_is_asked_to_save_once_and_only_after_unsaved_work(fire, plain, project):
    work(fire, 1)
    fire("PreToolUse", tool_name="Read", tool_input={"file_path": "a.py"})
    assert fire("Stop") == {}
    fire("PreToolUse", tool_name="mcp__doxa__learn", tool_input={"text": "A trap"})
    work(fire, 1)
    assert fire("Stop") == {}
    work(fire, 1)
    assert fire("Stop", stop_hook_active=True) == {}
    reply = fire("Stop", last_assistant_message="It builds.")
    assert (reply["decision"], "learn" in reply["reason"]) == ("block", True)
    work(fire)
    assert (
        fire("Stop", last_assistant_message="Saved.") == {}
    )  # with no word that it was kept going
    assert list(held(plain, project)) == ["It builds."]


@pytest.mark.parametrize("obstacle", ["setting", "capture", "state"])
def test_the_model_is_not_asked_if_that_is_off_or_could_not_be_remembered(
    fire, plain, project, config, home, obstacle
):
    if obstacle == "setting":
        config.write_text(config.read_text().replace("after = 2", "after = 0"))
    elif obstacle == "capture":
        plain.capture.off(project)
    else:
        (home / "hooks").write_text("A file is in the way.")
    work(fire)
    assert fire("Stop", last_assistant_message="It builds.") == {}
    assert added(fire("SessionStart", source="compact"))


def test_hooks_that_run_at_once_show_a_memory_once_and_keep_no_text(fire, plain, project, home):
    fire("SessionStart", source="startup")
    plain.learn(RULE, project=project)
    with ThreadPoolExecutor(3) as pool:
        replies = pool.map(lambda _: fire("UserPromptSubmit", prompt=QUESTION), range(3))
    assert [RULE in added(reply) for reply in replies].count(True) == 1
    [file] = (home / "hooks").iterdir()
    assert b"signed" not in file.read_bytes()

    file.write_bytes(b"damaged" * 1000)
    shown = [RULE in added(fire("UserPromptSubmit", prompt=QUESTION)) for _ in range(3)]
    assert shown == [True, True, False]


def test_a_line_without_a_host_still_gives_other_events_to_the_observe_rules(shop, config):
    rule = 'message_types = ["PreToolUse"]\nfact_kind = "about-to"\nextract.tool = "tool_name"\n'
    config.write_text(f"{config.read_text()}[modules.mine.observe.tools]\n{rule}")
    hook(shop, "PreToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert doxa_json("observations", cwd=shop)["total"] == 1


def test_the_project_stays_that_of_claude_codes_start(shop, plain, project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    hook(repository(tmp_path / "blog"), "UserPromptSubmit", prompt="Hello")
    assert texts(plain.memories(project=project).memories) == ["Hello"]


def test_an_unknown_host_is_named_and_fails_nothing():
    done = subprocess.run([*HOOK, "--host=emacs"], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, b"one of: claude-code" in done.stderr) == (0, b"", True)


def commit(folder, **files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "--message=More")


TRAP = "Cents in src/billing.py are rounded down on purpose"
PATCH = "*** Begin Patch\n*** Update File: billing.py\n@@\n-a\n+b\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Edit", {"file_path": "billing.py"}),
        ("Bash", {"command": "python src/billing.py --all"}),
        ("apply_patch", {"command": PATCH}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "../src/billing.py"}]}),
    ],
)
def test_the_notes_on_a_file_come_once_when_a_tool_touches_it(shop, plain, project, tool, given):
    def use(tool, given):
        return hook(shop / "src", "PreToolUse", command=CLAUDE, tool_name=tool, tool_input=given)

    commit(shop, **{"src/billing.py": ""})
    plain.learn(TRAP, project=project)
    assert use("Read", {"file_path": "billing.py"}) == {}
    assert use("Edit", {"file_path": str(shop.parent / "src/billing.py")}) == {}
    reply = use(tool, given)
    assert (TRAP in added(reply), "ecision" in json.dumps(reply)) == (True, False)
    assert use(tool, given) == {}


def test_notes_that_do_not_fit_come_with_the_next_call(fire, plain, project):
    for word in ("bison", "crane", "dingo", "eagle", "ferret", "gecko"):
        plain.learn(f"The {word} fixture breaks under make check", project=project, key=word)
    run = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
    assert [added(fire("PreToolUse", **run)).count("fixture") for _ in range(3)] == [4, 2, 0]


def test_chatter_gets_no_memories_and_is_still_captured(fire, plain, project):
    plain.learn("Commit and push only on Tuesdays", project=project)
    assert fire("UserPromptSubmit", prompt="ok, commit and push") == {}
    assert "ok, commit and push" in held(plain, project)
    assert added(fire("UserPromptSubmit", prompt="On which days may I commit and push the parser?"))


def test_the_briefing_leaves_out_what_this_host_loads_by_itself(shop):
    def briefing(host, session):
        return added(hook(shop, "SessionStart", session, [*HOOK, f"--host={host}"]))

    commit(shop, **{"AGENTS.md": f"- {RULE}.\n"})
    assert doxa_json("import", "AGENTS.md", cwd=shop)["added"] == 1
    assert (RULE in briefing("codex", "a"), RULE in briefing("claude-code", "b")) == (False, True)
    commit(shop, **{"CLAUDE.md": "@AGENTS.md\n", "AGENTS.override.md": "Be kind\n"})
    assert (RULE in briefing("codex", "c"), RULE in briefing("claude-code", "d")) == (True, False)


@pytest.mark.anyio
async def test_hooks_and_server_check_notes_against_the_agents_worktree(shop, monkeypatch):
    commit(shop, **{"src/billing.py": "cents = 1\n"})
    doxa_json("learn", TRAP, cwd=shop)
    git(shop, "worktree", "add", str(fix := shop.parent / "fix"))
    git(fix, "rm", "src/billing.py")
    git(fix, "commit", "--message=Less")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    async with connect() as client:
        for folder, gone in ((shop, False), (fix, True), (shop, False)):
            briefing = added(hook(folder, "SessionStart", source="compact"))
            [hit] = (await call(client, "recall", query="cents rounded"))["hits"]
            assert ("[outdated:" in briefing, "outdated" in hit) == (gone, gone)
