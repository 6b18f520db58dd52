"""The setting that makes Codex wait for its MCP servers before the first request.

By itself it waits a second, which is too short for Python to start.
"""

from doxa.doors.hosts import toml_edits

SETTING = "mcp_optional_startup_grace_ms"
ENOUGH = 3000  # milliseconds
_LINE = f"{SETTING} = 0  # for doxa: wait for its tools\n"


def add(text: str) -> str:
    """A value that the user chose stays. Only the top of a file is sure to be in no table."""
    return _LINE + text if toml_edits.get(text, (SETTING,)) is None else text


def remove(text: str) -> str:
    return text.replace(_LINE, "", 1)


def waits(value: object) -> bool:
    return isinstance(value, int) and (value == 0 or value >= ENOUGH)
