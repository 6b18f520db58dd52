"""What a host's tool call does: edit files, run a command, or save to Doxa."""

import re
from dataclasses import dataclass

from doxa.doors.host_events.events import Event

_SAVING = "(learn|amend|note|sleep)"
_SAVES = re.compile(rf"(doxa[_-]+|^MCP:){_SAVING}$")
_SAVES_BY_COMMAND = re.compile(rf"\bdoxa {_SAVING}\b")
_RUNS = {"Bash", "PowerShell", "Shell", "run_shell_command", "run_in_terminal"}
_EDITS = re.compile("edit|write|replace|patch|create_?file|delete", re.IGNORECASE)
_PATH_FIELDS = "file_path", "notebook_path", "filePath", "path"
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class ToolCall:
    paths: tuple[str, ...] = ()
    """The files that it edits, as the model named them."""
    command: str = ""
    saves: bool = False


def tool_call(event: Event) -> ToolCall | None:
    """None for any other tool, such as one that reads. Not every host filters them out."""
    tool, given = event.text("tool_name"), event.payload.get("tool_input")
    if _SAVES.search(tool):
        return ToolCall(saves=True)
    if tool in _RUNS:
        command = given.get("command") if isinstance(given, dict) else None
        if not isinstance(command, str):
            return None
        return ToolCall(command=command, saves=bool(_SAVES_BY_COMMAND.search(command)))
    paths = tuple(dict.fromkeys(_paths(given))) if _EDITS.search(tool) else ()
    return ToolCall(paths) if paths else None


def _paths(given: object, field: str = "") -> list[str]:
    if isinstance(given, dict):
        return [path for name, value in given.items() for path in _paths(value, name)]
    if isinstance(given, list):
        return [path for value in given for path in _paths(value, field)]
    if not isinstance(given, str):
        return []
    if field in (*_PATH_FIELDS, "files"):
        return [given]
    return _PATCHED.findall(given) if given.lstrip().startswith("*** Begin Patch") else []
