"""What the person and the assistant said, from the transcripts that coding agents keep."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from doxa.core.errors import InputError
from doxa.core.progress import silent
from doxa.core.records import Turn
from doxa.formats.items import Source
from doxa.formats.lines import json_object, read_lines
from doxa.formats.times import read_time
from doxa.text.frames import unframed

_SPEAKERS = ("user", "assistant")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
# In a side chain, the "user" is the agent, briefing a helper.
_NOT_SPOKEN = ("ismeta", "issidechain", "iscompactsummary", "isapierrormessage")
_CODEX_EVENTS = {"user_message": "user", "agent_message": "assistant"}
_CODEX_REQUEST = "## My request for Codex:"  # the editor extension puts its context before this


def read_claude_code(file: Source) -> Iterator[Turn]:
    """A turn's ref is its line's `uuid`, which a resumed session repeats."""
    seen: set[str] = set()
    for number, record in _records(file):
        speaker, message = record.get("type"), record.get("message")
        if speaker not in _SPEAKERS or not isinstance(message, dict):
            continue
        if any(map(record.get, _NOT_SPOKEN)) or message.get("model") == "<synthetic>":
            continue
        conversation = _string(record.get("sessionid")) or Path(file.name).stem
        ref = _string(record.get("uuid")) or f"{conversation}:{number}"
        if ref not in seen and (text := _said(message.get("content"))):
            seen.add(ref)
            yield Turn(speaker, text, _time(record), conversation, ref)


def read_codex(file: Source) -> Iterator[Turn]:
    """Codex writes a message twice, as an item and as an event. The first of the two is read."""
    conversation = Path(file.name).stem
    unpaired: tuple[str, str, bool] | None = None
    for number, record in _records(file):
        payload = record.get("payload", record)  # early versions had no envelope
        if not isinstance(payload, dict):
            continue
        if record.get("type") == "session_meta":
            conversation = _string(payload.get("id")) or conversation
        speaker, text = _codex_message(payload)
        if speaker not in _SPEAKERS or not text:
            continue
        is_event = record.get("type") == "event_msg"
        if unpaired == (speaker, text, not is_event):
            unpaired = None
        else:
            unpaired = speaker, text, is_event
            yield Turn(speaker, text, _time(record), conversation, f"{conversation}:{number}")


def _codex_message(payload: dict[str, Any]) -> tuple[str, str]:
    kind = _string(payload.get("type"))
    if kind == "message":
        speaker, text = _string(payload.get("role")), _said(payload.get("content"))
    else:
        speaker, text = _CODEX_EVENTS.get(kind, ""), _said(payload.get("message"))
    return speaker, text.split(_CODEX_REQUEST, 1)[-1].strip() if speaker == "user" else text


def _records(file: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in read_lines(file, silent):
        if isinstance(line, str):
            with suppress(InputError):
                yield number, json_object(line)


def _said(content: object) -> str:
    if not isinstance(content, list):
        return unframed(_string(content))
    texts = (
        unframed(_string(block.get("text")))
        for block in content
        if isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS
    )
    return "\n\n".join(filter(None, texts))


def _time(record: dict[str, Any]) -> datetime | None:
    try:
        return read_time(_string(record.get("timestamp")), day_first=None)
    except InputError:
        return None


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
