"""The exports of ChatGPT and Claude.ai, where a conversation is a tree of edits and retries."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Item, Source
from doxa.formats.fields import TIMES, Fields, fields, first, listed, required, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records
from doxa.formats.times import When, dated
from doxa.formats.turns import ROLES, UNSPOKEN, Namer, said

_SHOWN = ("", "text", "multimodal_text", "code")
_HIDDEN = ("isvisuallyhiddenfromconversation", "isusersystemmessage")
# ChatGPT marks names and citations in its text, and its page draws them.
_NAME = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile(" ?(?:\ue200[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】)|[\ue203-\ue206]")
_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_UNSUPPORTED = "```\nThis block is not supported on your current device yet.\n```"


class _Node(NamedTuple):
    parent: str
    ref: str
    speaker: str | None
    text: str
    time: object


_Tree = dict[str, _Node]


def _read(tree_of: Callable[[Fields], _Tree], source: Source, report: Report, when: When) -> Found:
    namer = Namer()

    def items(record: JsonRecord) -> Iterator[Item]:
        conversation = required(record.value)
        tree = tree_of(conversation)
        name = string(conversation, "conversationid", "id", "uuid")
        last = string(conversation, "currentnode", "currentleafmessageuuid")
        at = None
        namer.begin()
        for node in _branch(tree, last if last in tree else _newest(tree, when)):
            if node.speaker and node.text:
                try:
                    at = when(node.time) or at or when(first(conversation, *TIMES))
                    yield namer.named(Turn(node.speaker, node.text, at, name, node.ref))
                except InputError as error:
                    yield InputError(f"Message {node.ref[:40]}: {error}")

    return each(read_records(source, report), items)


def _branch(tree: _Tree, last: str) -> list[_Node]:
    branch: _Tree = {}
    while last in tree and last not in branch:
        branch[last] = tree[last]
        last = tree[last].parent
    return list(branch.values())[::-1]


def _newest(tree: _Tree, when: When) -> str:
    """The end of the branch that was written to last."""

    def time(name: str) -> float:
        with suppress(InputError, ValueError, OverflowError, OSError):
            return at.timestamp() if (at := when(tree[name].time)) else 0
        return 0

    by_age = sorted(tree, key=time)
    child = {tree[name].parent: name for name in by_age}
    last = by_age[-1] if by_age else ""
    while last in child:
        last = child.pop(last)
    return last


def _speaker(role: str) -> str | None:
    return None if role.lower() in UNSPOKEN else ROLES.get(role.lower(), role)


def _chatgpt(conversation: Fields) -> _Tree:
    mapping = conversation.get("mapping")
    if not isinstance(mapping, dict):
        raise InputError('It has no "mapping" of messages.')
    nodes = {name: fields(node) for name, node in mapping.items()}
    parents = {str(c): name for name, node in nodes.items() for c in listed(node.get("children"))}
    tree = {}
    for name, node in nodes.items():
        message = fields(node.get("message"))
        tree[name] = _Node(
            string(node, "parent") or parents.get(name, ""),
            string(message, "id") or name,
            _speaker(string(fields(message.get("author")), "role")),
            _chatgpt_words(message),
            message.get("createtime"),
        )
    return tree


def _chatgpt_words(message: Fields) -> str:
    content = fields(message.get("content"))
    if (
        string(content, "contenttype") not in _SHOWN
        or string(message, "recipient") not in ("", "all")
        or message.get("channel") == "analysis"
        or any(map(fields(message.get("metadata")).get, _HIDDEN))
    ):
        return ""
    return _CITATION.sub("", _NAME.sub(r"\1", said(first(content, "parts", "text")))).strip()


def _claude_ai(conversation: Fields) -> _Tree:
    messages = conversation.get("chatmessages")
    if not isinstance(messages, list):
        raise InputError('It has no list of "chat_messages".')
    named = {}
    for count, message in enumerate(map(fields, messages)):
        named[string(message, "uuid") or f"#{count}"] = message
    branches = any(string(message, "parentmessageuuid") in named for message in named.values())
    tree, previous = {}, ""
    for name, message in named.items():
        parent = string(message, "parentmessageuuid")
        is_first = parent == _NO_PARENT or message.get("parentmessageuuid", "") is None
        # `text` holds the thinking too, so it serves only where there are no blocks.
        words = said(message.get("content") or message.get("text")).replace(_UNSUPPORTED, "")
        tree[name] = _Node(
            parent if branches and (parent in named or is_first) else previous,
            string(message, "uuid"),
            _speaker(string(message, "sender", "role")),
            words.strip(),
            message.get("createdat"),
        )
        previous = name
    return tree


CHATGPT = Format(
    "chatgpt",
    "a ChatGPT export",
    holds(lambda given, _: isinstance(given.get("mapping"), dict) and "text" not in given),
    dated(partial(_read, _chatgpt)),
)
CLAUDE_AI = Format(
    "claude-ai",
    "a Claude.ai export",
    holds(lambda given, _: "chatmessages" in given),
    dated(partial(_read, _claude_ai)),
)
