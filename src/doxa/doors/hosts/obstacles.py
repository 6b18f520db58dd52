"""What in a host's own settings would keep Doxa's tools or hooks from the model."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doxa.core.errors import DoxaError
from doxa.doors.hosts import codex_startup, json_edits, toml_edits
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.documents import SettingsFile
from doxa.doors.hosts.jsonc import MalformedError
from doxa.doors.hosts.servers import NAME


@dataclass(frozen=True)
class Start:
    """A host that is started in a folder, with one of Doxa's installations."""

    host: Host
    files: Files
    folder: Path
    roots: tuple[Path, ...]
    """The folder's checkout and the main one, or nothing for the user's installation."""
    mend: str
    """The command that installs it again."""

    def setting(self, *route: str) -> Any:
        """From the file that holds the server, or else the user's."""
        own = _value(self.files.servers, *route)
        return _value(self.host.user().servers, *route) if own is None else own


def to_tools(start: Start, entry: dict[str, Any]) -> str | None:
    """The first obstacle, and how to clear it."""
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return "The server is switched off. Switch it on in that file."
    if start.host.entry.keys() - entry.keys():
        return f"{start.host.title} hides Doxa's tools behind a search. Run `{start.mend}`."
    check = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini}.get(start.host.name)
    return next(check(start), None) if check else None


def to_hooks(start: Start, file: Path) -> str | None:
    if _value(file, "disableAllHooks") or _value(file, "hooksConfig", "enabled") is False:
        return "Every hook is switched off in that file. Switch them on."
    if start.host.name == "codex":
        trusted = _table(_value(start.host.user().servers, "hooks", "state"))
        if not any(key.startswith((f"{file}:", f"{file.resolve()}:")) for key in trusted):
            return "Codex runs no hook until you trust it. Start Codex, and type /hooks."
    return None


def _claude_code(start: Start) -> Iterator[str]:
    projects = _table(_value(start.host.user().servers, "projects"))
    for place in start.roots or (start.folder,):
        if _names_doxa(_table(projects.get(place.as_posix())).get("disabledMcpServers")):
            yield "The server is switched off in this project. Type /mcp in Claude Code."


def _codex(start: Start) -> Iterator[str]:
    if not codex_startup.waits(start.setting(codex_startup.SETTING)):
        yield (
            "Codex sends its first request before Doxa's tools are ready. "
            f"Remove any {codex_startup.SETTING} from that file, and run `{start.mend}`."
        )
    projects = _table(_value(start.host.user().servers, "projects"))
    levels = {_real(name): _table(each).get("trust_level") for name, each in projects.items()}
    if start.roots and "trusted" not in map(levels.get, start.roots):
        yield "Codex ignores this file until you trust the project. Start Codex here, and agree."


def _gemini(start: Start) -> Iterator[str]:
    if start.roots and start.folder != start.roots[0]:
        yield (
            f"Gemini CLI reads this file only if it is started in {start.roots[0]}. "
            f"Start it there, or run `{start.mend} --user`."
        )
    allowed = start.setting("mcp", "allowed")
    if _names_doxa(start.setting("mcp", "excluded")) or (allowed and not _names_doxa(allowed)):
        yield "The setting mcp.allowed or mcp.excluded leaves Doxa out. Change it."
    if not _gemini_trusts(start.host.user().servers, start.folder):
        yield "Gemini CLI starts no server in a folder that you have not trusted. Trust this one."


def _gemini_trusts(settings: Path, folder: Path) -> bool:
    """The longest rule that covers the folder decides."""
    unasked = _value(settings, "security", "folderTrust", "enabled") is False
    if unasked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    moved = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = _table(_value(Path(moved or settings.with_name("trustedFolders.json"))))
    for name in sorted(rules, key=len, reverse=True):
        place = _real(name)
        if folder.is_relative_to(place.parent if rules[name] == "TRUST_PARENT" else place):
            return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _value(file: Path, *route: str) -> Any:
    """None also if the file is broken, which the host itself will say."""
    with suppress(DoxaError, MalformedError):
        edits = toml_edits if file.suffix == ".toml" else json_edits
        return edits.get(SettingsFile.read(file).text, route)
    return None


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _names_doxa(value: object) -> bool:
    return isinstance(value, list) and NAME in value


def _real(name: str) -> Path:
    return Path(os.path.realpath(name.replace("\0", "")))
