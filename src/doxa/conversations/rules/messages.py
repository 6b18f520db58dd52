"""Read chat messages as the OpenAI and Anthropic APIs have them."""

from collections.abc import Mapping
from typing import Any

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.records.memory import Turn
from doxa.engine.rules.prompt_block import OPENING
from doxa.text.frames import frames, own_words, without_thinking

MAX_MESSAGES = 10_000  # in one call, and parts in one message

_SPEAKERS = "user", "assistant"
_LEFT_OUT = "system", "developer", "tool", "function"
_TEXT_PARTS = "text", "input_text", "output_text"


def turn_of(message: object, conversation: str | None) -> Turn | None:
    """What a user or an assistant said in a message, or None if it holds nothing of that."""
    role, kind = _field(message, "role"), _field(message, "type")
    if role is None and isinstance(kind, str) and kind not in ("message", "human", "ai"):
        return None  # an item of the Responses API, such as reasoning or a function's call
    if role is None:
        raise InputError('It has no role. Give it as {"role": "user", "content": "…"}.')
    if role in _LEFT_OUT:
        return None
    if role not in _SPEAKERS:
        known = ", ".join((*_SPEAKERS, *_LEFT_OUT))
        raise InputError(f"{checks.shown(role)} is not a role. Use one of: {known}.")
    content = _field(message, "content")
    if content is None and (_field(message, "text") or _field(message, "parts")):
        raise InputError('Its words must be in the field "content".')
    if len(text := _text(content)) > checks.MAX_TEXT:
        checks.text(text, "content")
    said = _said(role, text)
    try:
        return Turn(role, checks.text(said), conversation=conversation)
    except InputError:  # it has no visible character
        return None


def _text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    texts = []
    for part in checks.several(content, "parts of its content", MAX_MESSAGES):
        kind = _field(part, "type")
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(kind, str):
            raise InputError('A part of its content has no type, such as "text".')
        elif kind in _TEXT_PARTS:
            if not isinstance(text := _field(part, "text"), str):
                raise InputError(f'A part of the type {kind} needs a string in "text".')
            texts.append(text)
    return "\n".join(texts)


def _said(role: str, text: str) -> str:
    """A person who types "<system>" opens no frame, and must not lose the rest of the message."""
    name, last = next(((n, part) for n, part in reversed(list(frames(text))) if n), ("", ""))
    closed = f"</{name}" in last.lower() or last.startswith(OPENING)
    if closed or not last.startswith("<"):
        return own_words(role, text)
    return without_thinking(role, f"{own_words(role, text[: -len(last)])} {last}".strip())


def _field(record: object, name: str) -> Any:
    """Of a dictionary, or of one of the SDKs' objects."""
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
