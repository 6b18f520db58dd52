"""A file of statements: one a line, as plain text or as a JSON object of `learn`'s options."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import PurePath

from doxa.core.checks import MAX_NAME, shown
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records import Statement
from doxa.formats.items import Claim, Format, Found, Hints, Source
from doxa.formats.lines import json_object, read_lines
from doxa.formats.records import is_json
from doxa.formats.times import When, dated

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_LAYOUT = re.compile(r"[-=*_\s]+|```\w*|//\s.*")  # a rule, a fence or a comment
_FIELDS = [field.name for field in fields(Statement)]


def read_statements(file: Source) -> Iterator[tuple[int, Statement | InputError]]:
    """Each line's number, and its statement or what is wrong with it."""
    for number, item in dated(_lines)(file, Hints()):
        if isinstance(item, Claim | InputError):
            yield number, item.statement if isinstance(item, Claim) else item


def _read(file: Source, report: Report, when: When) -> Found:
    for number, item in _lines(file, report, when):
        if isinstance(item, Claim):
            statement = replace(item.statement, ref=item.statement.ref or f"{file.name}:{number}")
            yield number, Claim(statement, f"{PurePath(file.name).name}:{number}")
        else:
            yield number, item


def _lines(file: Source, report: Report, when: When) -> Found:
    section: dict[str, str] = {}
    for number, line in read_lines(file, report):
        if line in ("[", "{", "[{"):
            raise InputError(
                f"Line {number} of {file.name} starts JSON that spans lines. "
                "Give one object a line."
            )
        try:
            if isinstance(line, InputError):
                raise line
            if re.match(r"\[?\s*\{", line):
                yield number, Claim(_statement(line, when))
            elif heading := _HEADING.fullmatch(line):
                section = {"section": heading[1][:MAX_NAME]}
            elif not _LAYOUT.fullmatch(line):
                bullet = _BULLET.match(line)
                text = line[bullet.end() :] if bullet else line
                yield number, Claim(Statement(text, attributes=section))
        except InputError as error:
            yield number, error


def _statement(line: str, when: When) -> Statement:
    given = {name: value for name, value in json_object(line).items() if value not in (None, "")}
    for name in sorted(given.keys() - _FIELDS):
        raise InputError(f"{shown(name)} is not a field. The fields are: {', '.join(_FIELDS)}.")
    if "text" not in given:
        raise InputError('It has no "text".')
    for name in given.keys() & {"at", "expires"}:
        given[name] = when(given[name])
    with suppress(KeyError, TypeError, ValueError):
        given["confidence"] = float(given["confidence"])
    return Statement(**given)


TEXT = Format("text", "one fact a line", lambda head, _: not is_json(head), dated(_read))
