"""A Slack export: a folder for each channel, with a JSON file for each day."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping

from doxa.core.progress import Report, silent
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Source
from doxa.formats.conversations.siblings import folder_of, names_in
from doxa.formats.fields import Fields, fields, required, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer

# The other subtypes are Slack's own notices: joins, topics, pins and the log of edits.
_SPOKEN = ("", "bot_message", "file_share", "me_message", "thread_broadcast", "reply_broadcast")
_DIRECTORIES = ("../users.json", "../org_users.json", "../channels.json", "../groups.json")
_DAY_FILE = re.compile(r"(?:^|/)\d{4}-\d\d-\d\d\.json$")
_STAMP = re.compile(r"\d{9,10}\.\d+")
_MARKUP = re.compile(r"<([@#!]|(?=[a-z]+:))([^<>|\s]++)(?:\|([^<>]*+))?>")


def _read(source: Source, report: Report, when: When) -> Found:
    listed = (names_in(source, path, _name) for path in _DIRECTORIES)
    names = ChainMap(*listed, _profiles(source))
    channel, namer = folder_of(source) if _DAY_FILE.search(source.name) else "", Namer()

    def turns(record: JsonRecord) -> Iterator[Turn]:
        message = required(record.value)
        text = _plain_text(string(message, "text"), names)
        if text and string(message, "subtype") in _SPOKEN:
            user, stamp = string(message, "user"), string(message, "ts")
            bot = string(message, "username") or _name(fields(message.get("botprofile")))
            speaker = names.get(user) or bot or user or string(message, "botid") or None
            conversation = channel or string(message, "channel")
            yield namer.named(Turn(speaker, text, when(stamp), conversation, stamp))

    return each(read_records(source, report), turns)


def _name(given: Fields) -> str:
    """The name of a user, a bot or a channel."""
    profile = fields(given.get("profile"))
    return (
        string(given, "realname")
        or string(profile, "realname", "displayname")
        or string(given, "displayname", "name")
    )


def _profiles(source: Source) -> dict[str, str]:
    """Each speaker's name, from the profiles that come with the messages."""
    messages = (fields(record.value) for record in read_records(source, silent))
    named = ((string(each, "user"), _name(fields(each.get("userprofile")))) for each in messages)
    return {user: name for user, name in named if user and name}


def _plain_text(text: str, names: Mapping[str, str]) -> str:
    """The text as Slack shows it, with each link's address after its label."""

    def shown(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if sign == "!":
            return label or f"@{target}"
        if sign:
            return sign + (names.get(target) or label or target)
        if label and not target.endswith((f":{label}", f"//{label}")) and label != target:
            return f"{label} ({target})"
        return label or target

    text = _MARKUP.sub(shown, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _is_slack(given: Fields, _within: str) -> bool:
    if not _STAMP.fullmatch(string(given, "ts")) or given.keys() & {"role", "speaker", "sender"}:
        return False
    return given.get("type") == "message" or given.keys() >= {"user", "text"}


SLACK = Format("slack", "a Slack export", holds(_is_slack), dated(_read))
