"""A file of statements: one a line, as plain text or as a JSON object of `learn`'s options."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields

from doxa.core.checks import MAX_NAME, shown
from doxa.core.errors import InputError
from doxa.core.progress import silent
from doxa.core.records import Statement
from doxa.formats.items import Source
from doxa.formats.lines import json_object, read_lines
from doxa.formats.times import read_time

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_LAYOUT = re.compile(r"[-=*_\s]+|```\w*|//\s.*")  # a rule, a fence or a comment
_FIELDS = [field.name for field in fields(Statement)]


def read_statements(file: Source) -> Iterator[tuple[int, Statement | InputError]]:
    """Each line's number, and its statement or what is wrong with it."""
    section: dict[str, str] = {}
    for number, line in read_lines(file, silent):
        if line in ("[", "{", "[{"):
            raise InputError(
                f"Line {number} of {file.name} starts JSON that spans lines. Give one object a line."
            )
        try:
            if isinstance(line, InputError):
                raise line
            if re.match(r"\[?\s*\{", line):
                yield number, _statement(line)
            elif heading := _HEADING.fullmatch(line):
                section = {"section": heading[1][:MAX_NAME]}
            elif not _LAYOUT.fullmatch(line):
                bullet = _BULLET.match(line)
                yield (
                    number,
                    Statement(line[bullet.end() :] if bullet else line, attributes=section),
                )
        except InputError as error:
            yield number, error


def _statement(line: str) -> Statement:
    given = {name: value for name, value in json_object(line).items() if value not in (None, "")}
    for name in sorted(given.keys() - _FIELDS):
        raise InputError(f"{shown(name)} is not a field. The fields are: {', '.join(_FIELDS)}.")
    if "text" not in given:
        raise InputError('It has no "text".')
    for name in given.keys() & {"at", "expires"}:
        given[name] = read_time(given[name], None)
    with suppress(KeyError, TypeError, ValueError):
        given["confidence"] = float(given["confidence"])
    return Statement(**given)
