"""Telegram Desktop's JSON export, of one chat or of a whole account."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Item, Source
from doxa.formats.fields import Fields, fields, listed, required, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, is_json, read_records
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer

_ACCOUNT = re.compile(
    r'"(?:left_)?chats"\s*:\s*\{\s*"(?:about|list)"|"personal_information"\s*:\s*\{\s*"user_id"'
)
_MARKS = {"dateunixtime", "textentities", "fromid", "actorid"}


def _read(source: Source, report: Report, when: When) -> Found:
    namer = Namer()

    def items(record: JsonRecord) -> Iterator[Item]:
        given = required(record.value)
        if record.within or "text" in given:
            yield from map(namer.named, _turn(given, record.outer or {}, when))
            return
        for chat in _chats(given):
            namer.begin()
            for count, message in enumerate(listed(chat.get("messages")), 1):
                try:
                    yield from map(namer.named, _turn(required(message), chat, when))
                except InputError as error:
                    yield InputError(f"Message {count} of chat {string(chat, 'id')[:40]}: {error}")

    return each(read_records(source, report), items)


def _chats(given: Fields) -> list[Fields]:
    """The chats of an account. Anything else is one chat."""
    groups = (fields(given.get(name)).get("list") for name in ("chats", "leftchats"))
    return [fields(chat) for group in groups for chat in listed(group)] or [given]


def _turn(message: Fields, chat: Fields, when: When) -> Iterator[Turn]:
    text = "".join(map(_part, listed(message.get("text") or message.get("textentities")))).strip()
    if not text or message.get("type") == "service":
        return
    sender, author = string(message, "from", "fromid"), string(message, "forwardedfrom")
    yield Turn(
        author or sender or None,  # forwarded words are not the sender's
        text,
        _moment(message, when),
        string(chat, "id", "name"),
        string(message, "id"),
        attributes={"forwarded by": sender} if author and sender else {},
    )


def _part(part: object) -> str:
    """A stretch of text, plain or styled. A link's address follows its label."""
    if isinstance(part, str):
        return part
    given = fields(part)
    text, address = str(given.get("text") or ""), string(given, "href")
    return f"{text} ({address})" if address and address != text else text


def _moment(message: Fields, when: When) -> datetime | None:
    """`date` is the exporter's local time, so its distance from `date_unixtime` is the zone."""
    instant = when(message.get("dateunixtime"))
    try:
        local = when(message.get("date"))
    except InputError:
        if instant:
            return instant
        raise
    if not (instant and instant.tzinfo and local):
        return instant or local
    offset = local.replace(tzinfo=UTC) - instant
    is_zone = abs(offset) <= timedelta(hours=14) and not offset % timedelta(minutes=15)
    return instant.astimezone(timezone(offset)) if is_zone else instant


def _is_message(given: Fields, within: str) -> bool:
    if messages := listed(given.get("messages")):
        given, within = fields(messages[0]), "messages"
    if "dateunixtime" in given:
        return True
    typed = within == "messages" and given.get("type") in ("message", "service")
    return typed and given.keys() >= {"date", "text"} and bool(given.keys() & {*_MARKS, "from"})


def _is_telegram(head: str, source: Source) -> bool:
    return bool(is_json(head) and _ACCOUNT.search(head)) or holds(_is_message)(head, source)


TELEGRAM = Format("telegram", "a Telegram export", _is_telegram, dated(_read))
