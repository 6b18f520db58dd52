import json
from datetime import UTC, datetime

import pytest

from doxa import DoxaError, Turn
from doxa.formats.transcripts import read_claude_code, read_codex

AT, STAMP = datetime(2025, 3, 1, 9, 30, tzinfo=UTC), "2025-03-01T09:30:00.000Z"
BAD = ["{cut off", "[1]", "7", '{"type": [], "payload": 3}', '{"type": "user", "message": "x"}']


def written(folder, *records):
    file = folder / "log.jsonl"
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


def claude(uuid, speaker, content, **more):
    line = {"type": speaker, "uuid": uuid, "sessionId": "s1", "timestamp": STAMP}
    return line | {"message": {"content": content}} | more


def item(role, text):
    payload = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    return {"type": "response_item", "timestamp": STAMP, "payload": payload}


def event(kind, text):
    return {"type": "event_msg", "timestamp": STAMP, "payload": {"type": kind, "message": text}}


def test_claude_code_gives_only_what_was_said(tmp_path):
    file = written(
        tmp_path,
        *BAD,
        claude("a", "user", "Use uv.<system-reminder>Be brief.</system-reminder>"),
        claude("a", "user", "Use uv."),
        claude("b", "user", "A skill's text", isMeta=True),
        claude("c", "user", "A helper's brief", isSidechain=True),
        claude("d", "user", "<bash-input>ls</bash-input>"),
        claude("e", "user", [{"type": "tool_result", "content": "ok"}, None]),
        claude("f", "assistant", [{"type": "thinking"}, {"type": "text", "text": "Done."}]),
    )
    assert list(read_claude_code(file)) == [
        Turn("user", "Use uv.", AT, "s1", "a"),
        Turn("assistant", "Done.", AT, "s1", "f"),
    ]


def test_a_bad_time_loses_only_the_time(tmp_path):
    [turn] = read_claude_code(written(tmp_path, claude("a", "user", "Hi", timestamp="soon")))
    assert (turn.text, turn.at) == ("Hi", None)


def test_codex_gives_each_message_once_and_keeps_real_repeats(tmp_path):
    file = written(
        tmp_path,
        {"type": "session_meta", "payload": {"id": "s1"}},
        item("user", "<environment_context>here</environment_context>"),
        item("developer", "Be brief."),
        *[item("user", "Go on"), event("user_message", "Go on")] * 2,
        event("agent_reasoning", "Thinking"),
        event("agent_message", "Done."),
        item("assistant", "Done."),
        *BAD,
    )
    assert list(read_codex(file)) == [
        Turn("user", "Go on", AT, "s1", "s1:4"),
        Turn("user", "Go on", AT, "s1", "s1:6"),
        Turn("assistant", "Done.", AT, "s1", "s1:9"),
    ]


def test_codex_drops_the_editors_context(tmp_path):
    text = "# Context from my IDE setup:\na.py\n## My request for Codex:\nUse uv."
    [turn] = read_codex(written(tmp_path, item("user", text)))
    assert turn.text == "Use uv."


@pytest.mark.parametrize("read", [read_claude_code, read_codex])
def test_a_missing_file_is_an_error(read, tmp_path):
    with pytest.raises(DoxaError, match="gone"):
        list(read(tmp_path / "gone.jsonl"))
