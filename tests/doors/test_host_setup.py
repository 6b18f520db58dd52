"""What each host needs to start with Doxa's tools, in every worktree, and what the doctor says."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from doxa import InputError
from doxa.doors.hosts import installations, launch, plan_install, plan_uninstall
from tests.support import doxa, git, repository

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and links")


@pytest.fixture
def user(tmp_path):
    return (tmp_path / "user").resolve()


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "my shop").resolve()


def install(host, folder, **options):
    (plan := plan_install(host, folder, **options)).apply()
    return plan


def worktree(shop, name="fix"):
    git(shop, "worktree", "add", str(shop.parent / name))
    return shop.parent / name


def problems(folder):
    return " ".join(each.problem for each in installations(folder) if each.problem)


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def read(file):
    return json.loads(file.read_text())


def test_claude_codes_entry_is_private_and_an_earlier_one_moves_there(shop, user):
    command, *arguments = launch.server_command(None)
    earlier = {"command": command, "args": arguments, "env": {"DOXA_STANCE": "none"}}
    write(shop / ".mcp.json", {"mcpServers": {"doxa": earlier}})
    assert "behind a search" in problems(shop)
    install("claude-code", shop)
    entry = read(user / ".claude.json")["projects"][str(shop)]["mcpServers"]["doxa"]
    assert (entry["alwaysLoad"], entry["env"]["DOXA_STANCE"]) == (True, "none")
    assert ((shop / ".mcp.json").exists(), problems(shop)) == (False, "")

    shared = {"mcpServers": {"doxa": {"command": "doxa", "args": ["mcp"]}}}
    write(shop / ".mcp.json", shared)
    install("claude-code", shop)
    assert read(shop / ".mcp.json") == shared


def test_claude_code_is_installed_in_the_main_checkout_from_any_worktree(shop):
    fix, file = worktree(shop), Path(".claude/settings.local.json")
    line = {"type": "command", "command": "python -m doxa.doors.hooks || true"}
    write(fix / file, {"hooks": {"Stop": [{"hooks": [line]}]}})
    install("claude-code", fix)
    assert ((shop / file).exists(), (fix / file).exists()) == (True, False)
    assert installations(fix) == installations(shop) != []


def test_a_users_own_line_for_an_observe_rule_is_left_alone(shop):
    own = {"hooks": [{"type": "command", "command": "python -m doxa.doors.hooks || true"}]}
    file = write(shop / ".claude/settings.local.json", {"hooks": {"PreToolUse": [own]}})
    install("claude-code", shop)
    assert read(file)["hooks"]["PreToolUse"][0] == own
    plan_uninstall("claude-code", shop).apply()
    assert read(file) == {"hooks": {"PreToolUse": [own]}}


def test_worktrees_old_and_new_get_links_that_git_ignores_until_the_last_host_leaves(shop):
    old = worktree(shop, "old")
    install("cursor", shop)
    install("vscode", shop)
    new = worktree(shop, "new")
    for tree in (old, new):
        assert read(tree / ".cursor/hooks.json") == read(shop / ".cursor/hooks.json")
        assert (len(installations(tree)), problems(tree)) == (4, "")
        assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tree) == b""
    git(shop, "worktree", "remove", str(old))

    hook = shop / ".git/hooks/post-checkout"
    plan_uninstall("cursor", new).apply()
    assert (hook.exists(), (new / ".cursor").exists()) == (True, False)
    plan_uninstall("vscode", shop).apply()
    assert (hook.exists(), [file for file in new.rglob("*") if not file.is_dir()]) == (
        False,
        [new / ".git"],
    )


def test_anothers_git_hook_and_a_worktrees_own_file_stay_and_the_doctor_tells(shop):
    hook = write(shop / ".git/hooks/post-checkout", "#!/bin/sh\n")
    assert "a new worktree will lack it" in " ".join(install("cursor", shop).notices)
    fix = worktree(shop)
    own = write(fix / ".cursor/mcp.json", {"mcpServers": {"other": {"command": "other"}}})
    assert "This worktree lacks it" in problems(fix)
    install("cursor", fix)
    assert (set(read(own)["mcpServers"]), problems(fix)) == ({"other", "doxa"}, "")
    plan_uninstall("cursor", fix).apply()
    assert (set(read(own)["mcpServers"]), hook.read_text()) == ({"other"}, "#!/bin/sh\n")


def test_the_doctor_names_each_thing_that_keeps_codex_from_doxa(shop, user):
    write(shop / "AGENTS.override.md", "Be kind\n")
    install("codex", shop)
    assert "`wake`" in (shop / "AGENTS.override.md").read_text()
    assert "trust the project" in problems(shop)
    assert "/hooks" in problems(shop)
    trusted = f'[projects."{shop}"]\ntrust_level = "trusted"\n'
    trusted += f'[hooks.state."{shop}/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "a"\n'
    write(user / ".codex/config.toml", trusted)
    assert problems(shop) == problems(worktree(shop)) == ""

    config = shop / ".codex/config.toml"
    good = config.read_text()
    for spoiled, told in [
        (good.replace("ms = 0", "ms = 1000"), "before Doxa's tools are ready"),
        (good.replace("omit_tools_from", "# "), "behind a search"),
        (good.replace("command =", "enabled = false\ncommand ="), "switched off"),
        ("", "hooks, but not its tools"),
    ]:
        config.write_text(spoiled)
        assert told in problems(shop)
    done = doxa("doctor", cwd=shop)
    assert (done.returncode, "MEND codex" in done.out) == (1, True)


def test_the_instructions_that_doxa_wrote_are_not_imported(shop, plain):
    file = write(shop / "AGENTS.md", "- Ship on Tuesdays.\n")
    install("codex", shop)
    write(file, f"{file.read_text()}\n- Sign every release.\n")
    doxa("import", file, cwd=shop)
    held = plain.memories(all_projects=True).memories
    assert sorted(each.text for each in held) == ["Ship on Tuesdays.", "Sign every release."]


def test_a_wait_that_the_user_chose_for_codex_stays(shop):
    config = write(shop / ".codex/config.toml", "mcp_optional_startup_grace_ms = 9000\n")
    install("codex", shop)
    assert tomllib.loads(config.read_text())["mcp_optional_startup_grace_ms"] == 9000


def test_gemini_needs_a_trusted_folder_and_the_top_of_the_project(shop, user):
    assert "--trust" in " ".join(install("gemini", shop).notices)
    assert "not trusted" in problems(shop)
    rules = write(user / ".gemini/trustedFolders.json", {str(shop.parent / "a"): "TRUST_PARENT"})
    assert problems(shop) == ""
    (shop / "src").mkdir()
    assert "only if it is started in" in problems(shop / "src")
    write(rules, read(rules) | {str(shop): "DO_NOT_TRUST"})
    assert "not trusted" in problems(shop)

    assert doxa("install", "gemini", "--trust", cwd=shop).returncode == 0
    install("gemini", shop, hooks=False)
    settings = read(shop / ".gemini/settings.json")
    assert (list(settings), settings["mcpServers"]["doxa"]["trust"]) == (["mcpServers"], True)
    with pytest.raises(InputError, match="only for gemini"):
        plan_install("codex", shop, trust=True)


def test_claude_desktop_is_installed_where_its_windows_package_reads(user, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(user / "Local"))
    usual = install("claude-desktop", user).files.servers
    package = user / "Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    package.mkdir(parents=True)
    install("claude-desktop", user)
    assert "doxa" in read(package / usual.name)["mcpServers"]
    assert not usual.exists()


def test_on_windows_no_hook_needs_a_posix_shell(shop, monkeypatch):
    install("claude-code", shop)
    monkeypatch.setattr(launch, "WINDOWS", True)
    install("claude-code", shop)
    [[handler]] = [g["hooks"] for g in read(shop / ".claude/settings.local.json")["hooks"]["Stop"]]
    assert [handler["command"], *handler["args"][:3]] == [
        sys.executable,
        "-P",
        "-m",
        launch.HOOK_MODULE,
    ]
    install("cursor", shop, project="Ana's")
    [handler] = read(shop / ".cursor/hooks.json")["hooks"]["stop"]
    assert handler["command"].startswith(f"& '{sys.executable}' '-P'")
    assert handler["command"].endswith("'DOXA_PROJECT=Ana''s' ; exit 0")
    assert (len(installations(shop)), problems(shop)) == (4, "")
