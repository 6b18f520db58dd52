"""Doxa's hooks in a host's settings."""

from typing import Any

from doxa.doors.hosts import json_edits
from doxa.doors.hosts.hook_formats import Fields, HookFormat
from doxa.doors.hosts.json_edits import Route
from doxa.doors.hosts.launch import HOOK_MODULE

OBSERVED = ("PostToolUse", "PostToolUseFailure")
# At any other event, a line without --host is one that the user added for an observe rule.
_ALWAYS_OURS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", *OBSERVED)


class HookEntries:
    def __init__(self, form: HookFormat) -> None:
        self._form = form

    def read(self, text: str) -> dict[str, dict[str, Any]]:
        """Doxa's handler for each event that has one."""
        return {
            event: json_edits.get(text, route)
            for event in self._form.events
            for route in self._ours(text, event)
        }

    def add(self, text: str, command: Fields, observe: bool | None = None) -> str:
        """Unless `observe` decides, the hooks that observe stay as they are, with the command."""
        if observe is False:
            text = self._remove(text, OBSERVED)
        if not self._form.grouped and json_edits.get(text, ("version",)) is None:
            text = json_edits.put(text, ("version",), 1)
        observed: dict[str, Fields] = {
            event: {"async": True} for event in OBSERVED if observe or self._ours(text, event)
        }
        for event, fields in (self._form.events | observed).items():
            if not (routes := self._ours(text, event)):
                text = self._append(text, event, command | fields)
            for route in routes:
                for name, value in command.items():
                    text = json_edits.put(text, (*route, name), value)
        return text

    def remove(self, text: str) -> str:
        left = self._remove(text, (*self._form.events, *OBSERVED))
        if left != text and json_edits.get(left, ()) == {"version": 1}:
            return json_edits.remove(left, ("version",))
        return left

    def _append(self, text: str, event: str, fields: Fields) -> str:
        form = self._form
        handler: Fields = {"type": "command", **fields} if form.typed else fields
        entry: Fields = {"matcher": form.matchers[event]} if event in form.matchers else {}
        entry |= {"hooks": [handler]} if form.grouped else handler
        return json_edits.put(text, ("hooks", event, len(_listed(text, ("hooks", event)))), entry)

    def _remove(self, text: str, events: tuple[str, ...]) -> str:
        for event in reversed(events):
            while routes := self._ours(text, event):
                alone = self._form.grouped and len(_listed(text, routes[-1][:-1])) == 1
                text = json_edits.remove(text, routes[-1][:3] if alone else routes[-1])
        return text

    def _ours(self, text: str, event: str) -> list[Route]:
        routes = _members(text, ("hooks", event))
        if self._form.grouped:
            routes = [route for group in routes for route in _members(text, (*group, "hooks"))]
        marks = [HOOK_MODULE] if event in _ALWAYS_OURS else [HOOK_MODULE, "--host="]
        return [route for route in routes if all(mark in _runs(text, route) for mark in marks)]


def _listed(text: str, route: Route) -> list[Any]:
    return json_edits.get(text, route, list) or []


def _members(text: str, route: Route) -> list[Route]:
    return [(*route, index) for index in range(len(_listed(text, route)))]


def _runs(text: str, handler: Route) -> str:
    return " ".join(str(json_edits.get(text, (*handler, name))) for name in ("command", "args"))
