"""The hosts, and where each keeps its settings."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from doxa.core import checks, paths
from doxa.core.errors import InputError
from doxa.core.files import disk_errors
from doxa.doors.hosts import hook_formats
from doxa.doors.hosts.hook_formats import HookFormat


@dataclass(frozen=True)
class Files:
    """What a host reads, for one project or for the user."""

    servers: Path
    instructions: Path | None = None
    hooks: Path | None = None
    within: tuple[str, ...] = ()
    """The keys that lead to the table of servers, where that is not at the top of its file."""
    former_servers: Path | None = None
    """Where an earlier version put the server."""

    def under(self, root: Path) -> "Files":
        return Files(
            root / self.servers,
            self.instructions and root / self.instructions,
            self.hooks and root / self.hooks,
        )


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    user: Callable[[], Files]
    project: Files | None = None
    hooks: HookFormat | None = None
    table: str = "mcpServers"
    typed: bool = False
    """Whether an entry names its transport."""
    entry: dict[str, object] = field(default_factory=dict)
    """The fields of an entry that keep the tools from being hidden behind a search."""
    hooks_suffice: bool = False
    """Whether its hooks are sure to run, so that the model needs no instructions."""
    finds_main_checkout: bool = False
    """Whether, in a worktree, it reads the main checkout's settings."""
    needs_folder: bool = False
    """Whether the host may start the server outside the project's folder."""
    project_advice: str | None = None

    def files(self, root: Path, main: Path) -> Files:
        """A project's files. Its settings lie in the main checkout, and serve every worktree."""
        assert self.project
        here = self.project.under(root)
        files = replace(self.project.under(main), instructions=here.instructions)
        if self.name != "claude-code":
            return files
        # Its local scope, since .mcp.json is shared and the entry holds this machine's paths.
        within = "projects", main.as_posix()
        return replace(
            files, servers=self.user().servers, within=within, former_servers=here.servers
        )


def _folder(variable: str, default: Path) -> Path:
    return paths.source(os.environ.get(variable) or default).absolute()


def _applications() -> Path:
    default = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}
    if sys.platform == "darwin":
        return Path.home() / default[sys.platform]
    variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return _folder(variable, Path.home() / default.get(sys.platform, ".config"))


def _claude_code() -> Files:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    servers = _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    return Files(servers, folder / "CLAUDE.md", folder / "settings.json")


def _claude_desktop() -> Files:
    """On Windows, an app that came as a package reads a folder of its own."""
    usual = _applications() / "Claude" / "claude_desktop_config.json"
    packages = _folder("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
    for folder in sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")):
        return Files(folder / usual.name, former_servers=usual)
    return Files(usual)


def _codex() -> Files:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    return Files(folder / "config.toml", folder / "AGENTS.md", folder / "hooks.json")


def _gemini() -> Files:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    return Files(folder / "settings.json", folder / "GEMINI.md", folder / "settings.json")


def _copilot() -> Files:
    folder = _folder("COPILOT_HOME", Path.home() / ".copilot")
    hooks = folder / "hooks" / "doxa-copilot.json"
    return Files(folder / "mcp-config.json", folder / "copilot-instructions.md", hooks)


def _cursor() -> Files:
    folder = Path.home() / ".cursor"
    return Files(folder / "mcp.json", hooks=folder / "hooks.json")


def _vscode() -> Files:
    hooks = Path.home() / ".copilot" / "hooks" / "doxa-vscode.json"
    return Files(_applications() / "Code" / "User" / "mcp.json", hooks=hooks)


def _in_project(servers: str, instructions: str, hooks: str) -> Files:
    return Files(Path(servers), Path(instructions), Path(hooks))


_COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"

HOSTS = (
    Host(
        "claude-code",
        "Claude Code",
        _claude_code,
        # The local settings, which are not shared: a hook names this machine's Python.
        _in_project(".mcp.json", "CLAUDE.md", ".claude/settings.local.json"),
        hook_formats.CLAUDE_CODE,
        typed=True,
        entry={"alwaysLoad": True},
        hooks_suffice=True,
        finds_main_checkout=True,
    ),
    Host("claude-desktop", "Claude Desktop", _claude_desktop),
    Host(
        "codex",
        "Codex",
        _codex,
        _in_project(".codex/config.toml", "AGENTS.md", ".codex/hooks.json"),
        hook_formats.CODEX,
        table="mcp_servers",
        entry={"omit_tools_from": ["deferred"]},
        needs_folder=True,
        project_advice="Codex reads a project's settings only once you trust the project.",
    ),
    Host(
        "copilot",
        "Copilot CLI",
        _copilot,
        _in_project(".github/mcp.json", _COPILOT_INSTRUCTIONS, ".github/hooks/doxa-copilot.json"),
        hook_formats.COPILOT,
        typed=True,
        hooks_suffice=True,
        project_advice="Copilot CLI reads a project's settings only once you trust the folder.",
    ),
    Host(
        "cursor",
        "Cursor",
        _cursor,
        _in_project(".cursor/mcp.json", "AGENTS.md", ".cursor/hooks.json"),
        hook_formats.CURSOR,
        needs_folder=True,
    ),
    Host(
        "gemini",
        "Gemini CLI",
        _gemini,
        _in_project(".gemini/settings.json", "GEMINI.md", ".gemini/settings.json"),
        hook_formats.GEMINI,
        project_advice="Gemini CLI does not find these settings from a subfolder. --user does.",
    ),
    Host(
        "vscode",
        "VS Code",
        _vscode,
        _in_project(".vscode/mcp.json", _COPILOT_INSTRUCTIONS, ".github/hooks/doxa-vscode.json"),
        hook_formats.VSCODE,
        table="servers",
        typed=True,
    ),
)


def find(name: str) -> Host:
    """The host with that name or title, however it is spaced or capitalised."""
    for host in HOSTS:
        if _letters(name) in (_letters(host.name), _letters(host.title)):
            return host
    known = ", ".join(host.name for host in HOSTS)
    raise InputError(f"{checks.shown(name)} is not a host that Doxa knows. Choose from: {known}.")


def project_root(folder: Path) -> Path | None:
    """The top of the repository around a folder, or else the folder itself.

    The home folder is no project: its `.cursor` and `.codex` hold the user's own settings.
    """
    with disk_errors(folder):
        folder, home = folder.resolve(), Path.home().resolve()
        if folder == home:
            return None
        for place in (folder, *folder.parents):
            if place == home:
                break
            if (place / ".git").exists():
                return place
    return folder


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
