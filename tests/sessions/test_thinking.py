from pathlib import Path

from doxa import Turn
from tests.support import texts

REPLY, QUESTION = "<think>Maybe 80.</think>It is 8080.", "Why <think>this</think>?"


def kept(memory):
    return set(texts(memory.memories().memories))


def test_ingest_leaves_thinking_out_and_gives_an_id_for_each_turn(plain):
    said = ("assistant", "<thinking>Hm</thinking>"), ("user", QUESTION), ("assistant", REPLY)
    done = plain.ingest([Turn(*each) for each in said], form=True)
    assert (done.added, done.known, done.ids[0]) == (2, 0, "")
    assert [plain.get(each).text for each in done.ids[1:]] == [QUESTION, "It is 8080."]


def test_capture_leaves_thinking_out(plain):
    memory = plain.in_session(plain.wake("shop").session)
    assert memory.capture.turn("assistant", "<thinking>Hm</thinking>") is None
    assert memory.get(memory.capture.turn("assistant", REPLY)).text == "It is 8080."
    assert memory.get(memory.capture.turn("user", QUESTION)).text == QUESTION


def test_an_import_leaves_thinking_out_whatever_the_format(plain):
    rows = f"speaker,text\nuser,{QUESTION}\nassistant,<think>Hm</think>\nassistant,{REPLY}\n"
    Path("chat.csv").write_text(rows, encoding="utf-8")
    done = plain.import_files("chat.csv")
    assert (done.added, done.skipped, kept(plain)) == (2, 0, {QUESTION, "It is 8080."})
