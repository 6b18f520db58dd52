"""A file of statements: one a line, as plain text or as a JSON object of `learn`'s options."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from doxa.core.checks import shown
from doxa.core.errors import InputError
from doxa.core.progress import silent
from doxa.core.records import Statement
from doxa.formats.lines import json_object, read_lines
from doxa.formats.times import read_time

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_LAYOUT = re.compile(r"#{1,6}\s.*|[-=*_\s]+|[\[\]]")  # a heading, a rule, an array's brackets
_FIELDS = [field.name for field in fields(Statement)]


def read_statements(file: Path) -> Iterator[tuple[int, Statement | InputError]]:
    """Each line's number, and its statement or what is wrong with it."""
    for number, line in read_lines(file, silent):
        try:
            if isinstance(line, InputError):
                raise line
            if re.match(r"\[?\s*\{", line):
                yield number, _statement(line)
            elif not _LAYOUT.fullmatch(line):
                bullet = _BULLET.match(line)
                yield number, Statement(line[bullet.end() :] if bullet else line)
        except InputError as error:
            yield number, error


def _statement(line: str) -> Statement:
    given = {name: value for name, value in json_object(line).items() if value not in (None, "")}
    for name in sorted(given.keys() - _FIELDS):
        raise InputError(f"{shown(name)} is not a field. The fields are: {', '.join(_FIELDS)}.")
    if "text" not in given:
        raise InputError('It has no "text".')
    if "at" in given:
        given["at"] = read_time(given["at"], None)
    with suppress(KeyError, TypeError, ValueError):
        given["confidence"] = float(given["confidence"])
    return Statement(**given)
