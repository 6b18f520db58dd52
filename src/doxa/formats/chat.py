"""Plain chats in JSON: messages with a speaker or a role, alone or in conversations."""

from collections.abc import Iterator
from functools import partial

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Item, Source
from doxa.formats.fields import (
    TEXTS,
    TIMES,
    Fields,
    attributes,
    fields,
    first,
    required,
    string,
    tags,
    wording,
)
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records
from doxa.formats.times import When, dated
from doxa.formats.turns import ROLES, UNSPOKEN, Namer, said
from doxa.text.frames import own_words

SPEAKERS = ("speaker", "sender")
CONVERSATIONS = ("conversation", "conversationid", "sessionid", "threadid", "chatid")
_MESSAGES = ("messages", "turns", "conversations", "conversation")
_WORDS = (*TEXTS, "parts", "value")


def _read(source: Source, report: Report, when: When) -> Found:
    namer = Namer()
    outer: Fields | None = None

    def items(record: JsonRecord) -> Iterator[Item]:
        nonlocal outer
        if record.outer is not outer:
            outer = record.outer
            namer.begin()
        given = fields(record.value)
        if not (messages := _messages(record.value, given)):
            if not any(given.get(name) == [] for name in _MESSAGES):
                yield from map(namer.named, _turn(record.value, outer or {}, when))
            return
        namer.begin()
        for count, message in enumerate(messages, 1):
            try:
                yield from map(namer.named, _turn(message, given, when))
            except InputError as error:
                yield InputError(f"Message {count}: {error}")

    return each(read_records(source, report), items)


def _messages(value: object, given: Fields) -> list[object]:
    """A conversation's messages. A single message has none."""
    for found in (value, *map(given.get, _MESSAGES)):
        if isinstance(found, list) and any(isinstance(message, dict) for message in found):
            return found
    return []


def _turn(value: object, outer: Fields, when: When) -> Iterator[Turn]:
    message = required(value)
    message |= fields(message.get("message"))
    role = _role(message)
    if role in UNSPOKEN:
        return
    if role in ROLES and any(name in message for name in (*_WORDS, "toolcalls", "functioncall")):
        # None, if it only calls a tool.
        text = said(first(message, *_WORDS), partial(own_words, ROLES[role]))
    else:
        blocks = message.get("content")
        text = said(blocks) if isinstance(blocks, list) else wording(message, *_WORDS)
    if text:
        yield Turn(
            string(message, "speaker")
            or ROLES.get(role)
            or string(message, *SPEAKERS, "role", "from", "author", "name", "user")
            or None,
            text,
            when(first(message, *TIMES) or first(outer, *TIMES)),
            string(message, *CONVERSATIONS) or string(outer, *CONVERSATIONS, "id", "uuid") or None,
            string(message, "ref", "id", "uuid", "messageid") or None,
            tags(message.get("tags")),
            attributes(message.get("attributes")),
        )


def _role(message: Fields) -> str:
    named = string(message, "role", "from", "sender") or string(
        fields(message.get("author")), "role"
    )
    return named.lower()


def _is_chat(given: Fields, within: str) -> bool:
    if messages := _messages(None, given):
        given, within = fields(messages[0]), "messages"
    given = given | fields(given.get("message"))
    spoken = (
        within in _MESSAGES
        or _role(given) in (*ROLES, *UNSPOKEN)
        or first(given, *SPEAKERS, "conversation")
    )
    # A table whose rows have kinds may hold turns among its facts.
    return bool(spoken and "kind" not in given and given.keys() & _WORDS)


CHAT = Format("chat", "a chat in JSON or JSON Lines", holds(_is_chat), dated(_read))
