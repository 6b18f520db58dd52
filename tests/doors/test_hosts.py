import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from doxa import Doxa, DoxaError
from doxa.doors.hosts import installations, json_edits, plan_install, plan_uninstall
from doxa.doors.hosts.catalog import HOSTS
from tests.support import doxa, repository

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell, links or modes")
CURSOR, CODEX = Path(".cursor/mcp.json"), Path(".codex/config.toml")
HOOKS = Path(".claude/settings.local.json")


@pytest.fixture(autouse=True)
def user(_private_machine, tmp_path, monkeypatch):
    folder = tmp_path / "Ana O'Neil"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def anyio_backend():
    return "asyncio"


def install(host, **options):
    plan = plan_install(host, Path(), **options)
    plan.apply()
    return plan


def uninstall(host, **options):
    plan_uninstall(host, Path(), **options).apply()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def faults():
    """Besides the trust that only the user can give."""
    problems = (each.problem for each in installations(Path()))
    return [problem for problem in problems if problem and "trust" not in problem]


def entry(path):
    return json_edits.get(path.read_text(), ("mcpServers", "doxa"))


@pytest.mark.anyio
@pytest.mark.slow
async def test_only_our_entry_is_added_in_a_home_with_a_space_and_it_runs(user):
    file = write(user / ".gemini" / "settings.json", '{"theme":"dark"}')
    write(Path("doxa/__init__.py"), "raise SystemExit('shadowed')")
    doxa("install", "gemini", "--user", "--home", user / "s", "--persona", "work", cwd=user)
    server = entry(file)
    written = json.loads(file.read_text())
    assert written == {"theme": "dark", "mcpServers": {"doxa": server}, "hooks": written["hooks"]}
    async with Client(StdioServerParameters(**server)) as client:
        assert not (await client.call_tool("learn", {"text": "Ships on Tuesdays"})).is_error
    with Doxa(user / "s", "work") as memory:
        assert memory.recall("Tuesdays")
    doxa("uninstall", "gemini", "--user", cwd=user)
    assert file.read_text() == '{"theme":"dark"}'


@pytest.mark.parametrize("for_user", [False, True])
@pytest.mark.parametrize("host", [host.name for host in HOSTS])
def test_every_host_installs_once_and_leaves_no_file_behind(host, for_user, tmp_path):
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    plan = install(host, user=for_user)
    assert not install(host, user=for_user).changes
    assert plan.host.hooks_suffice or "`wake`" in (
        plan.instructions or plan.files.instructions.read_text()
    )
    assert ({each.host for each in installations(Path())}, faults()) == ({host}, [])
    in_folder = not for_user and host in ("codex", "cursor")
    assert ("--folder" in plan.files.servers.read_text()) == in_folder
    uninstall(host, user=for_user)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == before


COMMENTED = '// é\n{\n\t"mcpServers": {\n\t\t"a": {"url": "x://y"}, // one\n\t}, /* two */\n}\n'
TOML = '# é\n[mcp_servers.a]\ncommand = "a"  # one\n\n# About b\n[b]\nx = nan\n'


@pytest.mark.parametrize(
    ("file", "content"),
    [
        *((CURSOR, text) for text in ("", "{}", "{ }", "// only", '{"mcpServers": {}}')),
        (CURSOR, '{"mcpServers": null}'),
        (CURSOR, '{\n  "a": 1 // last\n}'),
        (CURSOR, COMMENTED),
        (CURSOR, COMMENTED.replace("\n", "\r\n").encode("utf-8-sig")),
        (CURSOR, COMMENTED.replace("\n", "\r\n", 1)),
        (CURSOR, COMMENTED.encode("utf-16")),
        (CURSOR, COMMENTED.encode("cp1252")),
        *((CODEX, text) for text in ("", "a = 1", "[mcp_servers]\n", TOML)),
        (CODEX, TOML.replace("\n", "\r\n")),
        (CODEX, 'mcp_servers = {a = {command = "a"}}\n'),
        (CODEX, 'mcp_servers.a.command = "a"\n[b]\n'),
        (Path("AGENTS.md"), "# Rules\r\nBe kind"),
    ],
)
def test_uninstalling_gives_back_every_byte(file, content):
    host = "cursor" if file == CURSOR else "codex"
    before = write(file, content).read_bytes()
    install(host, persona="one")
    install(host, project="two")
    assert (len(installations(Path())), faults()) == (2, [])
    after = file.read_bytes()
    assert b"persona" not in after.lower()
    assert (
        b"\r\n" not in before
        or b"\n" in before.replace(b"\r\n", b"")
        or (after.count(b"\n") == after.count(b"\r\n"))
    )
    uninstall(host)
    assert file.read_bytes() == before


def test_an_entry_follows_the_files_layout():
    assert json_edits.put(COMMENTED, ("mcpServers", "b"), {"c": 1}) == COMMENTED.replace(
        "// one\n", '// one\n\t\t"b": {\n\t\t\t"c": 1\n\t\t},\n'
    )


GAPS = st.sampled_from(["", " ", "\n  ", " // c,\n", "/* } */"])


@settings(database=None, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.lists(GAPS, min_size=7, max_size=7), st.sampled_from(["", ","]), st.sampled_from("abc"))
def test_any_member_can_be_removed_from_any_layout_and_no_comment_goes(gaps, comma, name):
    text = '{{{}"a":1{},{}"b":2{}{comma}{}}}{}{}'.format(*gaps, comma=comma)
    edited = json_edits.remove(json_edits.put(text, ("c",), 3), (name,))
    assert json_edits.get(edited, ()) == {k: n for n, k in enumerate("abc", 1) if k != name}
    assert (edited.count("// c,"), edited.count("/*")) == (text.count("// c,"), text.count("/*"))


def test_what_the_user_adds_later_stays():
    install("codex")
    later = "\n# About b\n[b]\nx = 1\n"
    own = CODEX.read_text().replace("command =", "tool_timeout_sec = 5\ncommand =")
    write(CODEX, f'a = 1\n{own}DOXA_STANCE = "none"\n{later}')
    install("codex", persona="work")
    server = tomllib.loads(CODEX.read_text())["mcp_servers"]["doxa"]
    assert (server["tool_timeout_sec"], server["env"]["DOXA_STANCE"]) == (5, "none")
    uninstall("codex")
    assert CODEX.read_text() == f"a = 1\n{later}"


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", HOOKS, '{\n"a": 1 "b": 2}'),
        ("claude-code", HOOKS, '{"hooks":\n{"Stop": {}}}'),
        ("cursor", CURSOR, "\n[]"),
        ("cursor", CURSOR, "\n" + "[" * 5000),
        ("cursor", CURSOR, '{"mcpServers":\n{"doxa": {"command": "other"}}}'),
        ("codex", CODEX, "a = 1\nb = "),
        ("codex", CODEX, "a = 1\nmcp_servers = 3"),
        ("codex", Path("AGENTS.md"), "Hello\n<!-- doxa:begin codex -->\nMine\n"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_by_line_before_any_file_changes(host, file, content):
    write(file, content)
    with pytest.raises(DoxaError, match=rf"{file.name}.*line 2"):
        install(host)
    assert [path for path in Path().rglob("*") if path.is_file()] == [file]
    assert file.read_text() == content


@pytest.mark.parametrize("line", ["a = " + "9" * 5000, "a." * 200 + "a = 1"], ids=["number", "key"])
def test_toml_that_is_too_long_to_read_is_a_clear_error(line):
    write(CODEX, line)
    with pytest.raises(DoxaError, match="not valid TOML"):
        install("codex")


def test_a_file_that_changes_meanwhile_is_not_overwritten():
    plan = plan_install("cursor", Path())
    write(CURSOR, "{}")
    with pytest.raises(DoxaError, match="Try again"):
        plan.apply()
    assert [path for path in Path().rglob("*") if path.is_file()] == [CURSOR]


@posix
def test_a_link_and_its_targets_permissions_stay(user):
    target = write(user / "dotfiles" / "mcp.json", "{}\n")
    target.chmod(0o640)
    CURSOR.parent.mkdir()
    CURSOR.symlink_to(target)
    install("cursor")
    assert entry(target)["command"] == sys.executable
    uninstall("cursor")
    assert CURSOR.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("{}\n", 0o640)


def test_a_dry_run_shows_a_diff_without_secrets_and_writes_nothing(monkeypatch):
    monkeypatch.setenv("DOXA_KEY", "fake-otter-43")
    before = write(CURSOR, '{"password": "fake-otter-42"}').read_text()
    shown = doxa("install", "cursor", "--dry-run").out
    assert "+- Call `wake` first" in shown
    assert "DOXA_KEY is never written" in shown
    assert "fake-otter" not in shown
    assert (CURSOR.read_text(), Path("AGENTS.md").exists()) == (before, False)
    assert "claude-code" in doxa("install", "emacs").err


def test_places_are_made_absolute_and_the_key_is_never_carried(monkeypatch):
    monkeypatch.setenv("DOXA_HOME", "store")
    monkeypatch.setenv("DOXA_KEY", "fake")
    monkeypatch.setenv("DOXA_PERSONA", "work")
    install("cursor", project="shop")
    kept = ("DOXA_KEY_FILE", "DOXA_CONFIG", "DOXA_CHECKPOINTS", "DOXA_MODELS")
    assert entry(CURSOR)["env"] == {name: os.path.realpath(os.environ[name]) for name in kept} | {
        "DOXA_HOME": os.path.realpath("store"),
        "DOXA_PERSONA": "work",
        "DOXA_PROJECT": "shop",
    }


def test_the_project_is_the_repository_and_never_the_home(user):
    shop = repository(user / "shop").resolve()
    (shop / "src").mkdir()
    plan_install("cursor", shop / "src").apply()
    assert entry(shop / CURSOR)["args"] == ["-P", "-m", "doxa", "mcp", "--folder", str(shop)]
    assert plan_install("cursor", user).root is None


def test_hosts_share_one_block_until_the_last_leaves():
    file = write(Path("AGENTS.md"), "Be kind")
    install("codex")
    install("cursor")
    uninstall("codex")
    assert file.read_text().count("`wake`") == 1
    uninstall("cursor")
    assert file.read_text() == "Be kind"


def test_hooks_join_the_users_own_and_no_hooks_swaps_them_for_instructions():
    own = {"hooks": [{"type": "command", "command": "say done"}]}
    before = write(HOOKS, json.dumps({"hooks": {"Stop": [own]}}, indent=4)).read_text()
    install("claude-code")
    install("claude-code", persona="work")
    hooks = json.loads(HOOKS.read_text())["hooks"]
    assert hooks["Stop"].pop(0) == own
    assert set(hooks) == {
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "SubagentStart",
        "Stop",
        "SessionEnd",
    }
    assert len({group["hooks"][0]["command"] for [group] in hooks.values()}) == 1
    install("claude-code", hooks=False)
    assert (HOOKS.read_text(), Path("CLAUDE.md").exists()) == (before, True)
    install("claude-code")
    assert not Path("CLAUDE.md").exists()


@posix
def test_a_hook_is_quoted_and_never_blocks_even_when_its_python_is_gone(user, monkeypatch):
    python = write(user / "python", '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 2\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    install("claude-code", project="a $b 'c'")
    command = json.loads(HOOKS.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    words = subprocess.check_output(command, shell=True, text=True).splitlines()
    assert words == shlex.split(command)[1:-2]
    assert [*words[:3], words[-1]] == ["-P", "-m", "doxa.doors.hooks", "DOXA_PROJECT=a $b 'c'"]
    python.unlink()
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0
    found = installations(Path())
    assert [each.command_exists for each in found] == [False, False]
    assert "doxa install claude-code" in found[0].problem


def test_a_moved_project_and_a_broken_file_are_reported(tmp_path):
    (tmp_path / "old").mkdir()
    plan_install("cursor", tmp_path / "old").apply()
    moved = (tmp_path / "old").rename(tmp_path / "new")
    write(moved / ".mcp.json", '{"mcpServers": {"doxa": ')
    broken, stale, _ = installations(moved)
    assert "line 1" in broken.problem
    assert "old, which is gone" in stale.problem
