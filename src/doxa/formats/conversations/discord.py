"""Discord's messages in CSV or JSON, from DiscordChatExporter or from Discord's data package."""

import csv
import re
from collections.abc import Iterator
from datetime import UTC
from itertools import chain
from typing import NamedTuple

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Source
from doxa.formats.conversations.siblings import folder_of
from doxa.formats.fields import Fields, fields, plain, required, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, is_json, read_records
from doxa.formats.files.lines import head, read_lines
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer

_PACKAGE_FIELDS = {"id", "timestamp", "contents"}
_AUTHOR_FIELDS = {"discriminator", "nickname", "isbot"}
_HEADERS = (
    {*_PACKAGE_FIELDS, "attachments"},
    {"authorid", "author", "date", "content"},
    {"author", "date", "content", "attachments"},
)
_TITLE = 10  # lines that may stand above the header
_SPOKEN = ("", "Default", "Reply", "0", "19", "20", "23")  # the last two answer a bot's command
# A CSV file gives no type, so the exporter's wording is the only sign of a notice.
_NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Left the group|Added a recipient"
    r"|Removed a recipient|Changed the channel (?:icon|name))\."
    r"|Started a call that lasted \S+ minutes\.|Changed the channel name: .*"
)
_CHANNEL_IN_NAME = re.compile(r"\[(\d{5,20})\][^/]*$")
_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def _read(source: Source, report: Report, when: When) -> Found:
    start, namer = head(source), Namer()
    records = read_records(source, report) if is_json(start) else _rows(source, start, report)
    in_name = _CHANNEL_IN_NAME.search(source.name)
    in_folder = re.fullmatch(r"c?(\d+)", folder_of(source))

    def turns(record: JsonRecord) -> Iterator[Turn]:
        message = required(record.value)
        text = _EMOJI.sub(r"\1", string(message, "content", "contents"))
        kind = string(message, "type")
        if not text or kind not in _SPOKEN or (not kind and _NOTICE.fullmatch(text)):
            return
        at, ref = when(string(message, "timestamp", "date")), _id(message)
        if "contents" in message:  # the package holds only its owner's messages, in UTC
            at = at and at.replace(tzinfo=at.tzinfo or UTC)
            speaker, channel = "user", in_folder[1] if in_folder else "discord"
        else:
            author = fields(message.get("author"))
            speaker = string(author, "nickname", "name", "username") or string(
                message, "author", "authorid"
            )
            channel = string(fields((record.outer or {}).get("channel")), "id")
            channel = channel or (in_name[1] if in_name else "")
        yield namer.named(Turn(speaker or None, text, at, channel, ref))

    return each(_oldest_first(records), turns)


def _id(message: Fields) -> str:
    """A spreadsheet rounds an id to 1.12E+18, which names no message."""
    return given if (given := string(message, "id")).isdecimal() and len(given) < 30 else ""


def _oldest_first(records: Iterator[JsonRecord]) -> Iterator[JsonRecord]:
    """The data package lists the newest message first. Ids grow with time."""
    for first in records:
        rest = chain([first], records)
        if "contents" in fields(first.value):
            yield from sorted(rest, key=lambda record: int(_id(fields(record.value)) or 0))
        else:
            yield from rest


def _header(start: str) -> _Header | None:
    for number, line in enumerate(start.split("\n", _TITLE)[:_TITLE], 1):
        for delimiter in ",;\t|":
            names = [plain(name) for name in line[:300].split(delimiter)]
            if any(header.issubset(names) for header in _HEADERS) and not line.startswith("|"):
                return _Header(number, delimiter, names)
    return None


def _rows(source: Source, start: str, report: Report) -> Iterator[JsonRecord]:
    header = _header(start)
    if not header:
        raise InputError(
            f"{source.name} has no header of Discord's, with the date and the content."
        )

    def lines() -> Iterator[str]:
        for number, line in read_lines(source, report, verbatim=True):
            if isinstance(line, InputError):
                raise InputError(f"Line {number}: {line}")
            yield f"{line}\n" if number > header.line else "\n"

    rows = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    last = max(place for place, name in enumerate(header.names) if name.startswith("content"))
    while True:
        number = rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield JsonRecord(number, InputError(f"It is not a row of CSV: {error}."))
            continue
        if not any(map(str.strip, row)) or list(map(plain, row)) == header.names:
            continue
        if len(row) <= last or any(row[len(header.names) :]):
            problem = f"It has {len(row)} cells, and the header has {len(header.names)}."
            yield JsonRecord(number, InputError(problem))
        else:
            yield JsonRecord(number, dict(zip(header.names, row, strict=False)))


def _is_message(given: Fields, within: str) -> bool:
    author = fields(given.get("author"))
    if author and within == "messages" and given.keys() >= {"timestamp", "content"}:
        return given.get("type") == "Default" or bool(author.keys() & _AUTHOR_FIELDS)
    return given.keys() >= _PACKAGE_FIELDS


def _is_discord(start: str, source: Source) -> bool:
    if is_json(start):
        return holds(_is_message)(start, source)
    header = _header(start)
    return bool(header and (header.line == 1 or source.name.lower().endswith((".csv", ".tsv"))))


DISCORD = Format("discord", "a Discord export", _is_discord, dated(_read))
