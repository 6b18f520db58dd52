"""The hosts, and where each keeps its settings."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from doxa.core import checks, paths
from doxa.core.errors import InputError
from doxa.core.files import disk_errors


@dataclass(frozen=True)
class Files:
    """What a host reads, for one project or for the user."""

    servers: Path
    instructions: Path | None = None
    hooks: Path | None = None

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
    table: str = "mcpServers"
    typed: bool = False
    """Whether an entry names its transport."""
    needs_folder: bool = False
    """Whether the host may start the server outside the project's folder."""
    project_advice: str | None = None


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


def _codex() -> Files:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    return Files(folder / "config.toml", folder / "AGENTS.md")


def _gemini() -> Files:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    return Files(folder / "settings.json", folder / "GEMINI.md")


HOSTS = (
    Host(
        "claude-code",
        "Claude Code",
        _claude_code,
        # The local settings, which are not shared: a hook names this machine's Python.
        Files(Path(".mcp.json"), Path("CLAUDE.md"), Path(".claude/settings.local.json")),
        typed=True,
        project_advice="Approve the server `doxa` when Claude Code asks.",
    ),
    Host(
        "claude-desktop",
        "Claude Desktop",
        lambda: Files(_applications() / "Claude" / "claude_desktop_config.json"),
    ),
    Host(
        "codex",
        "Codex",
        _codex,
        Files(Path(".codex/config.toml"), Path("AGENTS.md")),
        table="mcp_servers",
        needs_folder=True,
        project_advice="Codex reads a project's settings only once you trust the project.",
    ),
    Host(
        "cursor",
        "Cursor",
        lambda: Files(Path.home() / ".cursor" / "mcp.json"),
        Files(Path(".cursor/mcp.json"), Path("AGENTS.md")),
        needs_folder=True,
    ),
    Host("gemini", "Gemini CLI", _gemini, Files(Path(".gemini/settings.json"), Path("GEMINI.md"))),
    Host(
        "vscode",
        "VS Code",
        lambda: Files(_applications() / "Code" / "User" / "mcp.json"),
        Files(Path(".vscode/mcp.json"), Path(".github/copilot-instructions.md")),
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
