"""What the person and the assistant said, from the transcripts that coding agents keep."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from doxa.core.progress import Report, silent
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Source
from doxa.formats.fields import Fields, fields, listed, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer, said
from doxa.text.frames import own_words, unframed

_SPEAKERS = ("user", "assistant")
# In a side chain, the "user" is the agent, briefing a helper.
_NOT_SPOKEN = ("ismeta", "issidechain", "iscompactsummary", "isapierrormessage")
_CODEX_LINES = ("session_meta", "response_item", "event_msg", "turn_context")
_CODEX_EVENTS = {"user_message": "user", "agent_message": "assistant"}
_CODEX_IMAGE = re.compile(r"</?image\b[^<>]*>")  # around a pasted one, in the item alone
_CODEX_REQUEST = "## My request for Codex:"  # the editor extension puts its context before this


@dataclass(eq=False, slots=True)
class _Step:
    """A prompt, a reply or a compaction. Other lines belong to the step before them."""

    uuid: str
    parent: "_Step | None"
    is_prompt: bool
    latest: int
    """How far into the file the last words at or below it are."""


def _read_claude_code(source: Source, report: Report, when: When) -> Found:
    """A turn's ref is its line's `uuid`, which a resumed session repeats."""
    passed, namer = _rewound(source), Namer()

    def turns(record: JsonRecord) -> Iterator[Turn]:
        line = fields(record.value)
        uuid = string(line, "uuid")
        if uuid not in passed and (text := _claude_words(line)):
            passed.update([uuid] if uuid else [])
            at = when(line.get("timestamp") or fields(line.get("attachment")).get("timestamp"))
            speaker = _claude_message(line)[0]
            yield namer.named(Turn(speaker, text, at, string(line, "sessionid"), uuid))

    return each(read_records(source, report), turns)


def _claude_words(line: Fields) -> str:
    speaker, content = _claude_message(line)
    return said(content, partial(own_words, speaker))


def _claude_message(line: Fields) -> tuple[str, object]:
    """A line's speaker and content. What is typed while the agent works becomes an attachment."""
    message, queued = fields(line.get("message")), fields(line.get("attachment"))
    if _is_injected(line) or _is_injected(queued) or message.get("model") == "<synthetic>":
        return "", None
    if queued.get("type") == "queued_command" and string(queued, "commandmode") in ("", "prompt"):
        return "user", queued.get("prompt")
    return (line["type"], message.get("content")) if line.get("type") in _SPEAKERS else ("", None)


def _is_injected(given: Fields) -> bool:
    """Whether it comes from the host, a task or another agent."""
    origin = string(fields(given.get("origin")), "kind") or string(given, "origin")
    return any(map(given.get, _NOT_SPOKEN)) or origin not in ("", "human")


def _rewound(source: Source) -> set[str]:
    """The lines that were abandoned.

    Parallel tool calls fork the tree too, and a compaction cuts it. So the only sign of a rewind is
    two prompts after one step, and the one that the conversation went on from stays.
    """
    steps = _steps(source)
    chosen: dict[_Step | None, int] = {}
    for step in reversed(steps):
        if step.parent:
            step.parent.latest = max(step.parent.latest, step.latest)
            if step.is_prompt:
                chosen[step.parent] = max(chosen.get(step.parent, 0), step.latest)
    abandoned: set[str] = set()
    for step in steps:
        lost = step.is_prompt and step.latest < chosen.get(step.parent, 0)
        if lost or (step.parent and step.parent.uuid in abandoned):
            abandoned.add(step.uuid)
    return abandoned


def _steps(source: Source) -> list[_Step]:
    steps = []
    step_of: dict[str, _Step | None] = {}
    for count, record in enumerate(read_records(source, silent), 1):
        line = fields(record.value)
        uuid = string(line, "uuid")
        if not uuid or uuid in step_of:
            continue
        step = step_of.get(string(line, "parentuuid", "logicalparentuuid"))
        blocks = listed(fields(line.get("message")).get("content"))
        is_prompt = line.get("type") == "user" and not (
            _is_injected(line)
            or any(fields(block).get("type") == "tool_result" for block in blocks)
        )
        # A slash command, such as /model, does not show which branch the conversation went on from.
        spoken = said(_claude_message(line)[1], unframed)
        if is_prompt or spoken or line.get("subtype") == "compact_boundary":
            step = _Step(uuid, step, is_prompt, count if spoken else 0)
            steps.append(step)
        step_of[uuid] = step
    return steps


def _read_codex(source: Source, report: Report, when: When) -> Found:
    undone, namer = _rolled_back(source), Namer()
    conversation, count = "", 0
    messages = _CodexMessages()

    def turns(record: JsonRecord) -> Iterator[Turn]:
        nonlocal conversation, count
        line = fields(record.value)
        if line.get("type") == "session_meta" or "instructions" in line:
            conversation = string(_payload(line), "id") or conversation
        if message := messages.new(line):
            count += message[0] == "user"
            if count not in undone:
                yield namer.named(Turn(*message, when(line.get("timestamp")), conversation))

    return each(read_records(source, report), turns)


def _rolled_back(source: Source) -> set[int]:
    """Which of the user's messages, counted from 1, were taken back with their replies."""
    standing: list[int] = []
    undone: set[int] = set()
    messages = _CodexMessages()
    for record in read_records(source, silent):
        line = fields(record.value)
        payload = _payload(line)
        if (message := messages.new(line)) and message[0] == "user":
            standing.append(len(standing) + len(undone) + 1)
        elif payload.get("type") == "thread_rolled_back":
            turns = string(payload, "numturns")[:9]
            for _ in range(min(int(turns) if turns.isdecimal() else 0, len(standing))):
                undone.add(standing.pop())
    return undone


class _CodexMessages:
    """Codex writes a message twice, as an item and as an event. The first of the two is read."""

    def __init__(self) -> None:
        self._unpaired: tuple[str, str, bool] | None = None

    def new(self, line: Fields) -> tuple[str, str] | None:
        payload = _payload(line)
        kind = string(payload, "type")
        is_event = kind != "message"
        speaker = _CODEX_EVENTS.get(kind) if is_event else string(payload, "role")
        if speaker is None or speaker not in _SPEAKERS:
            return None
        text = said(
            payload.get("message" if is_event else "content"), partial(_codex_words, speaker)
        )
        text = text.split(_CODEX_REQUEST, 1)[-1].strip() if speaker == "user" else text
        if not text:
            return None
        repeated = self._unpaired == (speaker, text, not is_event)
        self._unpaired = None if repeated else (speaker, text, is_event)
        return None if repeated else (speaker, text)


def _codex_words(speaker: str, block: str) -> str:
    return "" if _CODEX_IMAGE.fullmatch(block) else own_words(speaker, block)


def _payload(line: Fields) -> Fields:
    return fields(line.get("payload")) or line  # early versions had no envelope


def _is_claude_code(line: Fields, _within: str) -> bool:
    if line.get("type") in _SPEAKERS and isinstance(line.get("message"), dict):
        return True
    if line.get("type") == "queue-operation":
        return True
    if fields(line.get("attachment")).get("type") == "queued_command":
        return True
    return "type" in line and bool(line.keys() & {"leafuuid", "issidechain", "issnapshotupdate"})


def _is_codex(line: Fields, _within: str) -> bool:
    early = line.keys() >= {"id", "timestamp", "instructions"} or line == {"recordtype": "state"}
    return early or ("payload" in line and line.get("type") in _CODEX_LINES)


CLAUDE_CODE = Format(
    "claude-code", "a Claude Code transcript", holds(_is_claude_code), dated(_read_claude_code)
)
CODEX = Format("codex", "a Codex transcript", holds(_is_codex), dated(_read_codex))
