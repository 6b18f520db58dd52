"""Doxa's entry in a host's table of MCP servers."""

from pathlib import Path
from typing import Any

from doxa.doors.hosts import codex_startup, json_edits, launch, toml_edits
from doxa.doors.hosts.catalog import Files, Host
from doxa.doors.hosts.jsonc import refuse

NAME = "doxa"


class ServerEntry:
    def __init__(self, host: Host, file: Path, within: tuple[str, ...] = ()) -> None:
        self.file, self._host = file, host
        self._edits = toml_edits if file.suffix == ".toml" else json_edits
        self._route = (*within, host.table, NAME)

    @classmethod
    def all_in(cls, host: Host, files: Files) -> list["ServerEntry"]:
        """The entry that an install writes, and then any that an earlier version wrote."""
        former = [cls(host, files.former_servers)] if files.former_servers else []
        return [cls(host, files.servers, files.within), *former]

    def read(self, text: str) -> dict[str, Any] | None:
        """Doxa's entry, whether it was installed or typed. Another server's is not ours."""
        entry: dict[str, Any] | None = self._edits.get(text, self._route, dict)
        runs = f"{entry.get('command')} {entry.get('args')}" if entry else ""
        return entry if NAME in runs.lower() else None

    def add(
        self,
        text: str,
        command: list[str],
        variables: dict[str, str],
        extra: dict[str, Any] | None = None,
    ) -> str:
        """Write the entry, with any `extra` fields. What the user has added to it stays."""
        fields: dict[str, Any] = {"type": "stdio"} if self._host.typed else {}
        fields |= {"command": command[0], "args": command[1:]}
        fields |= {name: value for name, value in (extra or {}).items() if name not in fields}
        if (found := self.read(text)) is None:
            if self._edits.get(text, self._route):
                place = max(text.find(NAME, text.find(self._host.table)), 0)
                refuse(text, place, f"another server has the name {NAME}")
            fields |= self._host.entry
            if variables:
                fields.setdefault("env", variables)
            text = self._edits.put(text, self._route, fields)
        else:
            unset = {name: value for name, value in self._host.entry.items() if name not in found}
            for name, value in (unset | fields).items():
                text = self._edits.put(text, (*self._route, name), value)
        text = self._with_variables(text, variables)
        return codex_startup.add(text) if self._host.name == "codex" else text

    def remove(self, text: str) -> str:
        while self.read(text) is not None:  # JSON can repeat a name
            text = self._edits.remove(text, self._route)
        return codex_startup.remove(text) if self._host.name == "codex" else text

    def _with_variables(self, text: str, variables: dict[str, str]) -> str:
        for name, value in variables.items():
            text = self._edits.put(text, (*self._route, "env", name), value)
        for name in launch.VARIABLES:
            if name not in variables:
                text = self._edits.remove(text, (*self._route, "env", name))
        return text
