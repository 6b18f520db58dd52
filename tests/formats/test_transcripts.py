from datetime import UTC, datetime

from doxa import Turn
from tests.formats.reading import items, jsonl, texts

AT, STAMP = datetime(2025, 3, 1, 9, 30, tzinfo=UTC), "2025-03-01T09:30:00.000Z"
OTHER = ["[1]", "7", '{"type": [], "payload": 3}', '{"type": "user", "message": "x"}']
CALL, RESULT = [{"type": "tool_use"}], [{"type": "tool_result", "content": "ok"}]


def claude(uuid, parent, speaker, content, **more):
    line = {"type": speaker, "uuid": uuid, "parentUuid": parent, "sessionId": "s1"}
    return line | {"timestamp": STAMP, "message": {"content": content}} | more


def item(role, text):
    payload = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    return {"type": "response_item", "timestamp": STAMP, "payload": payload}


def event(kind, text=None, **more):
    payload = {"type": kind, "message": text} | more
    return {"type": "event_msg", "timestamp": STAMP, "payload": payload}


def test_claude_code_gives_only_what_was_said():
    file = jsonl(
        *OTHER,
        claude("a", None, "user", "Use uv.<system-reminder>Be brief.</system-reminder>"),
        claude("a", None, "user", "Use uv."),
        claude("b", "a", "user", "A skill's text", isMeta=True),
        claude("c", "b", "user", "A helper's brief", isSidechain=True),
        claude("d", "b", "user", "<bash-input>ls</bash-input>"),
        claude("e", "d", "user", [*RESULT, None]),
        claude("f", "e", "assistant", [{"type": "thinking"}, {"type": "text", "text": "Done."}]),
    )
    assert items(file, "claude-code") == [
        Turn("user", "Use uv.", AT, "s1", "a"),
        Turn("assistant", "Done.", AT, "s1", "f"),
    ]


def test_a_rewind_is_left_out_but_not_parallel_calls_or_what_was_compacted():
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "k"}
    file = jsonl(
        claude("a", None, "user", "Start"),
        claude("b", "a", "assistant", CALL),
        claude("c", "b", "assistant", "Between the calls"),
        claude("d", "b", "user", RESULT),
        claude("e", "d", "assistant", "Ready"),
        claude("f", "e", "user", "Use Perl"),
        claude("g", "f", "assistant", "Perl it is"),
        {"type": "system", "uuid": "h", "parentUuid": "e"},
        claude("i", "h", "user", "Use Go"),
        boundary | {"parentUuid": None, "logicalParentUuid": "i"},
        claude("l", "k", "user", "A summary", isCompactSummary=True),
        claude("m", "l", "user", "Go on"),
        claude("n", "e", "user", "<command-name>/exit</command-name>"),
    )
    assert texts(file, "claude-code") == ["Start", "Between the calls", "Ready", "Use Go", "Go on"]


def test_a_broken_line_is_reported_and_does_not_cut_off_the_history():
    last = claude("c", "b", "user", "Last")
    file = jsonl(claude("a", None, "user", "First"), '{"type": "assistant", "uuid": "b', last)
    assert texts(file, "claude-code") == ["First", 2, "Last"]


def test_a_transcript_is_recognised_when_its_first_line_is_long():
    image = {"type": "image", "data": "A" * 600_000}
    file = jsonl(claude("a", None, "user", [image, {"type": "text", "text": "See this"}]))
    assert texts(file, "claude-code") == ["See this"]


def test_codex_gives_each_message_once_and_keeps_real_repeats():
    lines = [
        {"type": "session_meta", "payload": {"id": "s1"}},
        item("user", "<environment_context>here</environment_context>"),
        item("developer", "Be brief."),
        *[item("user", "Go on"), event("user_message", "Go on")] * 2,
        event("agent_reasoning", "Thinking"),
        event("agent_message", "Done."),
        item("assistant", "Done."),
        *OTHER,
    ]
    turns = items(jsonl(*lines), "codex")
    assert [(t.speaker, t.text, t.at, t.conversation) for t in turns] == [
        ("user", "Go on", AT, "s1"),
        ("user", "Go on", AT, "s1"),
        ("assistant", "Done.", AT, "s1"),
    ]
    assert len({turn.ref for turn in turns}) == 3
    assert items(jsonl("", *lines[:7]), "codex", "renamed") == turns[:2]


def test_codex_drops_the_editors_context_and_what_was_rolled_back():
    file = jsonl(
        item("user", "# Context from my IDE setup:\na.py\n## My request for Codex:\nUse uv."),
        item("user", "Use Perl"),
        item("assistant", "Perl it is"),
        event("thread_rolled_back", num_turns=1),
        item("user", "Use Go"),
    )
    assert texts(file, "codex") == ["Use uv.", "Use Go"]


def queued(uuid, parent, prompt, **more):
    given = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"} | more
    return {"type": "attachment", "uuid": uuid, "parentUuid": parent, "attachment": given}


def test_a_prompt_typed_while_the_agent_works_is_the_users_turn():
    file = jsonl(
        {"type": "queue-operation", "operation": "enqueue", "content": "No, use PostgreSQL"},
        queued("a", None, "No, use PostgreSQL", origin={"kind": "human"}, timestamp=STAMP),
        queued("b", "a", "The build is done", commandMode="task-notification"),
        queued("c", "b", "A reminder", isMeta=True),
        queued("d", "c", "From another agent", origin={"kind": "peer"}),
        claude("e", "d", "user", "From a task", origin={"kind": "task-notification"}),
        queued("f", "e", [{"type": "image"}, {"type": "text", "text": "Version 16"}]),
    )
    assert [(t.speaker, t.text, t.at) for t in items(file, "claude-code")] == [
        ("user", "No, use PostgreSQL", AT),
        ("user", "Version 16", None),
    ]


def test_a_slash_command_is_kept_if_it_has_arguments_and_rewinds_nothing():
    def command(name, arguments):
        return (
            f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n"
            f"<command-args>{arguments}</command-args>"
        )

    file = jsonl(
        claude("a", None, "user", command("plan", "Keep Result<User>\nas it is")),
        claude("b", "a", "user", command("clear", "")),
        claude("c", "b", "assistant", "<think>The <system> prompt says so.</think>Kept."),
        claude("d", "c", "user", "Use Go"),
        claude("e", "c", "user", command("model", "small")),
    )
    assert texts(file, "claude-code") == ["/plan Keep Result<User>\nas it is", "Kept.", "Use Go"]
