"""A file of statements: one a line, as plain text or as a JSON object of `learn`'s options."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import PurePath

from doxa.core.checks import MAX_NAME, MAX_TEXT, shown
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Statement
from doxa.formats.base import Format, Found, Hints, ImportedStatement, Source
from doxa.formats.files.json_stream import is_json
from doxa.formats.files.lines import head, json_object, read_lines
from doxa.formats.markdown import may_be_prose
from doxa.formats.times import When, dated

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_LAYOUT = re.compile(r"[-=*_\s]+|```\w*|//\s.*")  # a rule, a fence or a comment
_MARKUP = re.compile(r"\s*+(?:<[?!]|<\w[^<>\n]*+>\s*+<|\{\\rtf)")
_NO_SENTENCE = re.compile(
    r"[!-~]++"  # one word, in a script that has spaces
    r"|\s*+(?:- )?[\w.-]++(?: ?= ?\S++|:(?: \S++)?|\(.*)"  # a setting or a call
    r"|\s*+(?:def|class|import|from|return) .*|.*[{;>]|\s*+[]})]++,?"
)
_ENDED = re.compile(r"[.!?。！？][\"'”’)]*$")
_DANGLING = re.compile(r"(?:,|\b(?:the|an?|and|or|of|not|never|than|that|because|should|must))$")
_NARROWEST = 40  # characters in a line that was wrapped
_FULL = 0.9  # of the width, since mail programs and people wrap unevenly
_SAMPLE = 200  # lines
_FIELDS = [field.name for field in fields(Statement)]


def read_statements(file: Source) -> Iterator[tuple[int, Statement | InputError]]:
    """Each line's number, and its statement or what is wrong with it."""
    for number, item in dated(_lines)(file, Hints()):
        if isinstance(item, ImportedStatement | InputError):
            yield number, item.statement if isinstance(item, ImportedStatement) else item


def _read(file: Source, report: Report, when: When) -> Found:
    for number, item in _lines(file, report, when):
        if isinstance(item, ImportedStatement):
            statement = replace(item.statement, ref=item.statement.ref or f"{file.name}:{number}")
            yield (
                number,
                ImportedStatement(statement, f"{PurePath(file.name).name}:{number}", by_line=True),
            )
        else:
            yield number, item


def _lines(file: Source, report: Report, when: When) -> Found:
    section: dict[str, str] = {}
    for number, line in _unwrapped(file, report):
        if line in ("[", "{", "[{"):
            raise InputError(
                f"Line {number} of {file.name} starts JSON that spans lines. "
                "Give one object a line."
            )
        try:
            if isinstance(line, InputError):
                raise line
            if re.match(r"\[?\s*\{", line):
                yield number, ImportedStatement(_statement(line, when))
            elif heading := _HEADING.fullmatch(line):
                section = {"section": heading[1][:MAX_NAME]}
            elif not _LAYOUT.fullmatch(line):
                bullet = _BULLET.match(line)
                text = line[bullet.end() :] if bullet else line
                yield number, ImportedStatement(Statement(text, attributes=section))
        except InputError as error:
            yield number, error


def _unwrapped(file: Source, report: Report) -> Iterator[tuple[int, str | InputError]]:
    """The lines, with those of a hard-wrapped paragraph or list item joined again."""
    width = _wrapped_at(head(file).split("\n", _SAMPLE)[:_SAMPLE])
    start, last, size, held = 0, 0, 0, list[str]()
    for number, line in read_lines(file, report):
        goes_on = held and number == last + 1 and size < MAX_TEXT
        if not (goes_on and isinstance(line, str) and _continues(held[-1], line, width)):
            yield from [(start, " ".join(held))] if held else []
            start, size, held = number, 0, []
        if isinstance(line, InputError):
            yield number, line
        else:
            last, size = number, size + len(line)
            held.append(line)
    yield from [(start, " ".join(held))] if held else []


def _wrapped_at(lines: list[str]) -> int | None:
    """The width of a text in which some sentence runs on over a line's end."""
    lines = [line.strip() for line in lines]
    starts = [now for before, now in pairwise(["", *lines]) if not before and _is_prose(now)]
    broken = [
        len(before)
        for before, now in pairwise(lines)
        if _is_prose(now) and _runs_on(before, now) and len(before) >= _NARROWEST
    ]
    # Where statements start in lower case too, a line that does so shows nothing.
    typed_low = starts and all(line[0].islower() for line in starts)
    sentences = any(_ENDED.search(line) for line in lines)
    return max(broken) if broken and (sentences or not typed_low) else None


def _continues(before: str, line: str, width: int | None) -> bool:
    if not _is_prose(line) or before.startswith(("{", "[{", "#")) or _LAYOUT.fullmatch(before):
        return False
    if width is None:
        return bool(_DANGLING.search(before)) and line[0].islower()
    full = len(before) + 1 + len(line.split()[0]) > _FULL * width
    return _runs_on(before, line) or (full and not _ENDED.search(before))


def _runs_on(before: str, line: str) -> bool:
    unfinished = bool(before) and not _ENDED.search(before)
    return unfinished and (line[0].islower() or bool(_DANGLING.search(before)))


def _is_prose(line: str) -> bool:
    marked = _BULLET.match(line) or _HEADING.match(line) or _LAYOUT.fullmatch(line)
    return bool(line) and not marked and not re.match(r"\[?\s*\{|[\[{]$", line)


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


def _is_text(start: str, source: Source) -> bool:
    """Anything can be cut into lines, so unless its name says text, they must read as prose."""
    if is_json(start) or _MARKUP.match(start):
        return False
    if source.name.lower().endswith(".txt"):
        return True
    lines = [line.rstrip() for line in start.split("\n", _SAMPLE)[:_SAMPLE]]
    lines = [line for line in lines if line and not _LAYOUT.fullmatch(line)]
    odd = sum(bool(_NO_SENTENCE.fullmatch(line)) for line in lines)
    return source.named and may_be_prose(start, source) and 2 * odd < len(lines)


TEXT = Format("text", "one fact a line, or a paragraph", _is_text, dated(_read), paged=True)
