"""JSON with comments and trailing commas, parsed into values that know where they stand."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn

MAX_DEPTH = 100  # far past any settings file, and well within Python's stack

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = json.JSONDecoder()


class MalformedError(Exception):
    """A file cannot be edited safely. The message says where and why."""


@dataclass(slots=True)
class Node:
    lead: int
    """Where its name begins, in an object. Otherwise the same as `start`."""
    start: int
    end: int = 0
    value: Any = None
    key: str | int = 0
    comma: int | None = None
    children: list["Node"] = field(default_factory=list)

    def child(self, key: str | int) -> "Node | None":
        """Of two members with one name the last counts, as it does for the hosts."""
        return next((each for each in reversed(self.children) if each.key == key), None)


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    return _skip(text, 0) == len(text)


@lru_cache(maxsize=2)  # an edit looks several times, and ~/.claude.json can hold megabytes
def parse(text: str) -> Node:
    root = _value(text, _skip(text, 0), 0)
    if (end := _skip(text, root.end)) < len(text):
        refuse(text, end, "there is more after the end of the JSON")
    return root


def refuse(text: str, position: int, why: str) -> NoReturn:
    line = text.count("\n", 0, position) + 1
    raise MalformedError(f"at line {line}, {why}")


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _value(text: str, start: int, depth: int) -> Node:
    if depth > MAX_DEPTH:
        refuse(text, start, "the JSON is nested too deeply")
    if text.startswith(("{", "["), start):
        return _container(text, start, depth)
    try:
        value, end = _SCALAR.raw_decode(text, start)
    except ValueError:
        quoted = text.startswith('"', start)
        why = "a string is unclosed or has a bad escape" if quoted else "a JSON value is expected"
        refuse(text, start, why)
    return Node(start, start, end, value)


def _container(text: str, start: int, depth: int) -> Node:
    closer = "}" if text[start] == "{" else "]"
    children: list[Node] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if children and children[-1].comma is None:
            refuse(text, position, f"a comma or {closer} is expected")
        if closer == "}":
            child = _member(text, position, depth + 1)
        else:
            child = _value(text, position, depth + 1)
            child.key = len(children)
        children.append(child)
        position = _skip(text, child.end)
        if text.startswith(",", position):
            child.comma, position = position, _skip(text, position + 1)
    values = {each.key: each.value for each in children}
    value = values if closer == "}" else list(values.values())
    return Node(start, start, position + 1, value, children=children)


def _member(text: str, start: int, depth: int) -> Node:
    if not text.startswith('"', start):
        refuse(text, start, "a name in double quotes is expected")
    name = _value(text, start, depth)
    colon = _skip(text, name.end)
    if not text.startswith(":", colon):
        refuse(text, colon, "a colon is expected")
    member = _value(text, _skip(text, colon + 1), depth)
    member.lead, member.key = start, name.value
    return member
