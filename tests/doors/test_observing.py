import json
from pathlib import Path

import pytest

from doxa import InputError
from doxa.doors.hosts import plan_install, plan_uninstall
from tests.doors.support import hook
from tests.support import doxa, doxa_json, repository

HOOKS = Path(".claude/settings.local.json")


def test_one_command_says_what_was_submitted_to_a_topic_and_how_each_stands(plain):
    with plain.observer() as observer:
        for record, topic in zip("abcde", ["news"] * 4 + ["sport"], strict=True):
            payload = {"topic/key": topic, "record/id": record, "content/hash": "sha256:00"}
            observer.observe_dispatch("agora-record.v1", record, {"payload": payload})
        for record, fate in (
            ("b", "failed"),
            ("c", "failed"),
            ("d", "timeout"),
            ("b", "confirmed"),
        ):
            observer.observe_dispatch(f"agora-sync-{fate}.v1", None, {"record/id": record})
    found = doxa_json("observations", "--field", "topic=news", "--latest-by", "record_id")
    assert {o["fields"]["record_id"]: o["fields"]["status"] for o in found["observations"]} == {
        "a": "submitted",
        "b": "sync-confirmed",
        "c": "sync-failed",
        "d": "sync-timeout",
    }


@pytest.mark.slow
def test_installed_hooks_record_tools_and_neither_contents_nor_output(tmp_path):
    shop = repository(tmp_path / "shop")
    assert doxa("install", "claude-code", "--observe", cwd=shop).returncode == 0
    installed = json.loads((shop / HOOKS).read_text())["hooks"]

    def fire(event, **fields):
        [handler] = installed[event][0]["hooks"]
        assert handler["async"]
        assert hook(shop, event, command=handler["command"], **fields) == {}

    written = {"file_path": "a.py", "content": "plumtrellis"}
    for _ in range(2):
        fire("PostToolUse", tool_name="Write", tool_input=written, tool_use_id="toolu_1")
    ran = {"command": "DB_PASSWORD=fake-otter-42 make"}
    fire("PostToolUseFailure", tool_name="Bash", tool_input=ran, error="plumtrellis")
    lines = doxa("observations", "--correlation", "s1", cwd=shop).out.splitlines()
    assert [json.loads(line.partition("tool-use")[2]) for line in lines[:-1]] == [
        {"outcome": "failed", "tool": "Bash", "command": "DB_PASSWORD=[secret] make"},
        {"outcome": "succeeded", "tool": "Write", "file": "a.py"},
    ]
    assert doxa_json("observations")["total"] == 0  # they are the project's


def test_the_hooks_for_tools_come_and_go_only_when_asked():
    def install(**options):
        plan_install("claude-code", Path(), **options).apply()
        return json.loads(HOOKS.read_text())["hooks"]

    usual = install()
    assert set(install(observe=True)) - set(usual) == {"PostToolUse", "PostToolUseFailure"}
    assert "DOXA_PROJECT=mill" in str(install(project="mill")["PostToolUse"])
    assert install(observe=False) == usual
    install(observe=True)
    plan_uninstall("claude-code", Path()).apply()
    assert not HOOKS.exists()
    for host, hooks in (("cursor", True), ("claude-code", False)):
        with pytest.raises(InputError, match="--observe needs hooks"):
            plan_install(host, Path(), hooks=hooks, observe=True)


def test_the_rules_in_the_manual_are_shown_and_a_bad_one_is_named(config, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/guides/observations.md").read_text(encoding="utf-8")
    example = config.read_text() + manual.partition("```toml\n")[2].partition("```")[0]
    config.write_text(f"{example}[modules.mill]\nenabled = false\n")
    shown = doxa("observations", "--rules").out
    assert "agora-record.v2 -> agora-submission(status, topic, record_id) in community" in shown
    assert ("claude-code.tool-failed (off)" in shown, "mill (dormant)" in shown) == (True, True)
    assert doxa_json("observations", "--rules")["observe"][-1]["fact_kind"] == "build-broken"
    config.write_text(f"{example}space = 'attic'\n")
    done = doxa("observations", "--rules")
    assert (done.returncode, "module 'ci', rule 'broken'" in done.err) == (2, True)
