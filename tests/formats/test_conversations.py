import json
from datetime import UTC, datetime

import pytest

from doxa import Turn
from tests.formats.reading import items, jsonl, texts

START = 1_700_000_000
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Which port?"},
    {"role": "assistant", "content": None, "tool_calls": [{}]},
    {"role": "tool", "content": "8080"},
    {"role": "assistant", "content": [{"type": "thinking"}, {"type": "text", "text": "8080."}]},
]


def node(parent, role, text, second, **more):
    message = {"author": {"role": role}, "create_time": START + second}
    return {"parent": parent, "message": message | {"content": {"parts": [text]}} | more}


TREE = {
    "root": {"parent": None, "message": None},
    "a": node("root", "user", "My profile", 0, metadata={"is_user_system_message": True}),
    "b": node("a", "user", "Which port?", 1),
    "new": node("b", "assistant", "print(port)", 5, recipient="python"),
    "c": node("new", "tool", "8080", 6),
    "d": node("c", "assistant", "8080. \ue200cite\ue202turn0\ue201", 7),
    "old": node("b", "assistant", "", 2, content={"content_type": "code", "text": "port = 80"}),
}


@pytest.mark.parametrize(
    ("current", "reply"), [("old", "port = 80"), ("d", "8080."), (None, "8080."), ("x", "8080.")]
)
def test_chatgpt_follows_the_current_branch_or_else_the_newest(current, reply):
    export = [{"id": "c1", "mapping": TREE, "current_node": current}]
    question, answer = items(export, "chatgpt")
    assert question == Turn(
        "user", "Which port?", datetime.fromtimestamp(START + 1, UTC), "c1", "b"
    )
    assert answer.text == reply


def test_a_cycle_gives_each_message_once():
    mapping = {"a": node("b", "user", "One", 1), "b": node("a", "assistant", "Two", 2)}
    assert texts({"mapping": mapping}, "chatgpt") == ["One", "Two"]


def test_claude_ai_drops_thinking_and_follows_parents_if_it_has_them():
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Third"}]
    messages = [
        {"uuid": "a", "sender": "human", "text": "First", "content": []},
        {"uuid": "b", "sender": "assistant", "text": "Second"},
        {"uuid": "c", "sender": "assistant", "text": "Hm Third", "content": blocks},
    ]
    export = [{"uuid": "c1", "chat_messages": messages}]
    assert texts(export, "claude-ai") == ["First", "Second", "Third"]
    for retry in messages[1:]:
        retry["parent_message_uuid"] = "a"
    assert texts(export, "claude-ai") == ["First", "Third"]


@pytest.mark.parametrize(
    "saved",
    [
        jsonl(*MESSAGES),
        json.dumps(MESSAGES, indent=2),
        {"messages": MESSAGES},
        [{"Messages": MESSAGES}],
        [MESSAGES],
        {"conversations": [{"messages": MESSAGES}]},
    ],
)
def test_every_shape_of_chat_gives_the_same_turns(saved):
    turns = items(saved, "chat")
    assert [(t.speaker, t.text) for t in turns] == [("user", "Which port?"), ("assistant", "8080.")]
    assert turns == items(MESSAGES, "chat", "another name")


def test_conversations_that_open_alike_stay_apart():
    file = jsonl(*[{"messages": MESSAGES}] * 2, {"messages": MESSAGES, "id": 7})
    turns = items(file, "chat")
    assert len({turn.conversation for turn in turns}) == 3
    assert (len({turn.ref for turn in turns}), turns[-1].conversation) == (6, "7")


def test_mending_a_line_leaves_the_other_turns_as_they_were():
    lines = [{"speaker": "Ana", "text": f"No. {n}", "at": f"2024-03-0{n}"} for n in (1, 2, 3)]
    broken = items(jsonl(lines[0], "{oops", lines[2]), "chat")
    assert broken[::2] == items(jsonl(*lines), "chat")[::2]
