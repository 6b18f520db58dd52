"""A document's text, its front matter, and the date that it states."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.formats.base import Source
from doxa.formats.blocks import MAX_LINES, MarkdownBlock, parse
from doxa.formats.files.lines import read_lines
from doxa.formats.times import read_time
from doxa.formats.tur import parse_yaml

MAX_SIZE = 4_000_000  # characters
_MAX_BLOCKS = 3
_MAX_YAML = 10_000  # characters, and
_MAX_BRACKETS = 100  # brackets: past these YAML is slow, and front matter is read by the line

_FIELD = re.compile(r"""["']?(\w[\w -]{0,40})["']?\s?(?::(?:\s|$)|=)(.*)""")
_ENDS = {"---": ("---", "..."), "+++": ("+++",)}


@dataclass
class MarkdownPage:
    blocks: list[MarkdownBlock]
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The front matter, by names in lower case with spaces between their words."""
    problem: InputError | None = None
    """What is wrong with the front matter."""

    def first(self, *names: str) -> str:
        return next((value for name in names for value in self.fields.get(name, ())), "")


def whole(source: Source, report: Report, limit: int = MAX_SIZE) -> list[str]:
    lines, size = [], 0
    for number, line in read_lines(source, report, verbatim=True):
        if isinstance(line, InputError) or (size := size + len(line)) > limit or number > MAX_LINES:
            raise InputError(
                f"{source.name} is over the limit for one document, which is {limit:,} "
                f"characters and {MAX_LINES:,} lines. Split it."
            )
        lines.append(line)
    return lines


def page_of(lines: list[str]) -> MarkdownPage:
    """Templates and plugins may each put a block of front matter at the top. They are merged."""
    fields: dict[str, list[str]] = {}
    body, problem = 0, None
    for _ in range(_MAX_BLOCKS):
        found = _front_matter(lines, body)
        if found is None or (body and found.problem):  # a rule, and then text with a colon
            break
        body, problem = found.end, found.problem
        for name, values in found.fields.items():
            fields[name] = list(dict.fromkeys([*fields.get(name, ()), *values]))
    return MarkdownPage(parse([""] * body + lines[body:]), fields, problem)


class _FrontMatter(NamedTuple):
    fields: dict[str, list[str]]
    end: int
    problem: InputError | None


def _front_matter(lines: list[str], after: int) -> _FrontMatter | None:
    start = next((place for place in range(after, len(lines)) if lines[place].strip()), None)
    if start is None or not (ends := _ENDS.get(lines[start].strip())):
        return None
    rest = [line.rstrip() for line in lines[start + 1 :]]
    if not _FIELD.match(next((ln for ln in rest if ln and ln[0] != "#"), "").strip()):
        return None
    length = next((place for place, line in enumerate(rest) if line in ends), None)
    problem = None
    if length is None:
        problem = InputError(f"The front matter has no end. Put a line of {ends[0]} after it.")
        length = next((n for n, line in enumerate(rest) if not _FIELD.match(line)), len(rest))
    fields, broken = _fields(rest[:length])
    return _FrontMatter(fields, start + 1 + length + (problem is None), problem or broken)


def stated_date(text: str, day_first: bool | None) -> datetime:
    try:
        at = read_time(text, day_first)
        checks.moment(at, "The date")
    except (ValueError, OverflowError):
        raise InputError(f"The date {checks.shown(text)} is out of range.") from None
    return at


def _fields(lines: list[str]) -> tuple[dict[str, list[str]], InputError | None]:
    text = "\n".join(lines)
    if len(text) <= _MAX_YAML and text.count("[") + text.count("{") <= _MAX_BRACKETS:
        with suppress(InputError):
            if isinstance(root := parse_yaml(text), Mapping):
                inner = root.get("metadata")
                pairs = [*(inner.items() if isinstance(inner, Mapping) else ()), *root.items()]
                return {_name(key): _values(value) for key, value in pairs}, None
    # Much front matter is not YAML, such as Cursor's `globs: *.ts`, yet its meaning is plain.
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    problem = None
    for line in lines:
        if found := _FIELD.match(line):
            values = fields[_name(found[1])] = _values(found[2].strip().strip("\"'"))
        elif line.lstrip().startswith("- "):
            values += _values(line.lstrip()[2:])
        elif line[:1] not in " \t#":
            problem = InputError(f"{checks.shown(line)} in the front matter is not `name: value`.")
    return fields, problem


def _name(key: Any) -> str:
    return re.sub("[-_ ]+", " ", key.lower()).strip() if isinstance(key, str) else ""


def _values(value: Any) -> list[str]:
    given = value if isinstance(value, list) else [value]
    return [each.strip() for each in given if isinstance(each, str) and each.strip()]
