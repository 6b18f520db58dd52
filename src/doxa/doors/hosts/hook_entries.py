"""Doxa's hooks in Claude Code's settings."""

from typing import Any

from doxa.doors.hosts import json_edits
from doxa.doors.hosts.json_edits import Route
from doxa.doors.hosts.launch import HOOK_MODULE

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure")
END_TIMEOUT = 10  # seconds. The host's own 1.5 is too few for Python on a busy machine.


def commands(text: str) -> dict[str, str]:
    """Doxa's command for each event that has one."""
    return {
        event: json_edits.get(text, (*route, "command"))
        for event in EVENTS
        for route in _ours(text, event)
    }


def add(text: str, command: str, observe: bool | None = None) -> str:
    """Unless `observe` decides, the hooks for tools stay as they are, with the new command."""
    if observe is False:
        text = remove(text, TOOL_EVENTS)
    for event in (*EVENTS, *(each for each in TOOL_EVENTS if observe or _ours(text, each))):
        if routes := _ours(text, event):
            for route in routes:
                text = json_edits.put(text, (*route, "command"), command)
            continue
        handler: dict[str, object] = {"type": "command", "command": command}
        if event == "SessionEnd":
            handler["timeout"] = END_TIMEOUT
        if event in TOOL_EVENTS:
            handler["async"] = True
        route = ("hooks", event, len(_groups(text, event)))
        text = json_edits.put(text, route, {"hooks": [handler]})
    return text


def remove(text: str, events: tuple[str, ...] = EVENTS + TOOL_EVENTS) -> str:
    for event in reversed(events):
        while routes := _ours(text, event):
            group = routes[-1][:3]
            alone = len(json_edits.get(text, (*group, "hooks"))) == 1
            text = json_edits.remove(text, group if alone else routes[-1])
    return text


def _groups(text: str, event: str) -> list[Any]:
    return json_edits.get(text, ("hooks", event), list) or []


def _ours(text: str, event: str) -> list[Route]:
    routes: list[Route] = []
    for group in range(len(_groups(text, event))):
        route = ("hooks", event, group, "hooks")
        for index in range(len(json_edits.get(text, route, list) or [])):
            if f"-m {HOOK_MODULE}" in str(json_edits.get(text, (*route, index, "command"))):
                routes.append((*route, index))
    return routes
