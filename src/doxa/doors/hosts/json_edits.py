"""Edits to JSON that leave every other character where it was."""

import json
import re
from typing import Any

from doxa.doors.hosts.jsonc import Node, is_blank, parse, refuse

Route = tuple[str | int, ...]

_EMPTY = "{}\n"


def get(text: str, route: Route, kind: type = object) -> Any:
    """The value at the end of a route, or None. One of another kind is refused."""
    if is_blank(text):
        return None
    nodes = _walk(text, route)
    if len(nodes) <= len(route) or nodes[-1].value is None:
        return None
    _expect(text, nodes[-1], kind)
    return nodes[-1].value


def put(text: str, route: Route, value: object) -> str:
    """Set a value, making whatever leads to it. An index past a list's end appends."""
    if is_blank(text):
        text += ("\n" if text and not text.endswith("\n") else "") + _EMPTY
    nodes = _walk(text, route)
    last, missing = nodes[-1], route[len(nodes) - 1 :]
    if missing and last.value is not None:
        return _append(text, last, missing[0], _nested(missing[1:], value))
    if last.value == (value := _nested(missing, value)):
        return text
    spread = "\n" in text[nodes[-2].start : nodes[-2].end]
    written = _written(text, value, _margin(text, last.lead) if spread else None)
    return text[: last.start] + written + text[last.end :]


def remove(text: str, route: Route) -> str:
    """Take out a value, and whatever held nothing else. An emptied file becomes ""."""
    if is_blank(text) or len(nodes := _walk(text, route)) <= len(route):
        return text
    parent, node = nodes[-2:]
    cut = _cut(text, parent, node)
    end = parent.end - (len(text) - len(cut))
    if cut[parent.start + 1 : end - 1].strip():
        return cut
    if len(route) > 1:
        return remove(cut, route[:-1])
    cut = cut[: parent.start + 1] + cut[end - 1 :]
    return "" if cut.strip() == _EMPTY.strip() else cut


def _walk(text: str, route: Route) -> list[Node]:
    """The root and the nodes along a route, as far as they exist."""
    nodes = [parse(text)]
    for key in route:
        if nodes[-1].value is None and len(nodes) > 1:
            break
        _expect(text, nodes[-1], dict if isinstance(key, str) else list)
        if (child := nodes[-1].child(key)) is None:
            break
        nodes.append(child)
    return nodes


def _expect(text: str, node: Node, kind: type) -> None:
    if not isinstance(node.value, kind):
        refuse(text, node.start, f"{'a list' if kind is list else 'an object'} is expected")


def _nested(route: Route, value: object) -> object:
    for key in reversed(route):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    """One level of the file's indentation."""
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "


def _written(text: str, value: object, margin: str | None) -> str:
    """A value on one line, or on several at a margin. ASCII suits any file's encoding."""
    if margin is None:
        return json.dumps(value)
    return json.dumps(value, indent=_step(text)).replace("\n", f"\n{margin}")


def _append(text: str, parent: Node, key: str | int, value: object) -> str:
    inside = text[parent.start + 1 : parent.end - 1]
    point = parent.start + 1 + len(inside.rstrip())  # past any comment
    last = parent.children[-1] if parent.children else None
    name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    comma = "," if last and last.comma is not None else ""
    outer = _margin(text, parent.start)
    if "\n" in inside or not inside:
        own_line = last and "\n" in text[parent.start : last.lead]
        margin = _margin(text, last.lead) if last and own_line else outer + _step(text)
        added = f"\n{margin}{name}{_written(text, value, margin)}{comma}"
        added += "" if inside else f"\n{outer}"
    else:
        added = f" {name}{_written(text, value, None)}{comma}"
    text = text[:point] + added + text[point:]
    return f"{text[: last.end]},{text[last.end :]}" if last and not comma else text


def _cut(text: str, parent: Node, node: Node) -> str:
    """The reverse of `_append`, for a member in any position."""
    before, after = text[: node.lead], text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    # What follows on the same line must not be pulled up into a // comment.
    kept = before.rstrip()
    if "//" not in kept.rpartition("\n")[2] or after.lstrip(" \t").startswith(("\n", "\r")):
        before = kept
    if node.comma is None and len(parent.children) > 1:
        comma = parent.children[-2].comma or 0
        before = before[:comma] + before[comma + 1 :]
    return before + after
