"""Doxa's entry in a host's table of MCP servers."""

from pathlib import Path
from typing import Any

from doxa.doors.hosts import json_edits, launch, toml_edits
from doxa.doors.hosts.catalog import Host
from doxa.doors.hosts.jsonc import refuse

NAME = "doxa"


class ServerEntry:
    def __init__(self, host: Host, file: Path) -> None:
        self._host = host
        self._edits = toml_edits if file.suffix == ".toml" else json_edits
        self._route = (host.table, NAME)

    def read(self, text: str) -> dict[str, Any] | None:
        """Doxa's entry, whether it was installed or typed. Another server's is not ours."""
        entry: dict[str, Any] | None = self._edits.get(text, self._route, dict)
        runs = f"{entry.get('command')} {entry.get('args')}" if entry else ""
        return entry if NAME in runs.lower() else None

    def add(self, text: str, command: list[str], variables: dict[str, str]) -> str:
        """Write the entry. What the user has added to an earlier one stays."""
        fields: dict[str, object] = {"type": "stdio"} if self._host.typed else {}
        fields |= {"command": command[0], "args": command[1:]}
        if self.read(text) is None:
            if self._edits.get(text, self._route):
                place = max(text.find(NAME, text.find(self._host.table)), 0)
                refuse(text, place, f"another server has the name {NAME}")
            fields |= {"env": variables} if variables else {}
            return str(self._edits.put(text, self._route, fields))
        for name, value in fields.items():
            text = self._edits.put(text, (*self._route, name), value)
        for name, value in variables.items():
            text = self._edits.put(text, (*self._route, "env", name), value)
        for name in launch.VARIABLES:
            if name not in variables:
                text = self._edits.remove(text, (*self._route, "env", name))
        return text

    def remove(self, text: str) -> str:
        while self.read(text) is not None:  # JSON can repeat a name
            text = self._edits.remove(text, self._route)
        return text
