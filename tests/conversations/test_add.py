import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event
from types import SimpleNamespace

import pytest

from doxa import AccessError, Doxa, InputError, Turn
from tests.conversations.chats import assistant, crowd, facts, turns, user
from tests.support import FakeEmbedder, doxa, python

CHAT = [user("a"), assistant("A"), user("b"), assistant("B"), user("c"), assistant("C")]


def test_openai_messages_are_cleaned_and_stored_once(plain):
    plain.learn("The kiln is fired on Mondays")
    block = plain.context("When is the kiln fired?").text
    call = {"id": "1", "type": "function", "function": {"name": "hours", "arguments": "{}"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "system", "content": "You are a potter."},
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        user([{"type": "text", "text": f"{block}\n\nIs this glaze safe?"}, image]),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "9 to 5"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "function_call_output", "call_id": "1", "output": "9 to 5"},
        assistant([{"type": "output_text", "text": "<think>Lead?</think>It is."}]),
        user(""),
        user(block),
        user([{"type": "input_text", "text": "Why does <system> break my XML?"}]),
    ]
    first, again = plain.add(messages), plain.add(messages)
    assert turns(plain) == ["Is this glaze safe?", "It is.", "Why does <system> break my XML?"]
    assert [place for place, each in enumerate(first.ids) if each] == [2, 7, 10]
    assert (again.ids, again.added, again.known) == (first.ids, 0, 3)


def test_anthropic_messages_and_sdk_objects_are_taken(plain):
    reply = [
        SimpleNamespace(type="thinking", thinking="Let me see.", signature="x"),
        SimpleNamespace(type="redacted_thinking", data="x"),
        SimpleNamespace(type="text", text="I will look."),
        SimpleNamespace(type="tool_use", id="1", name="weather", input={}),
    ]
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "9"}]}
    plain.add([user("Rain?"), SimpleNamespace(type="message", role="assistant", content=reply)])
    plain.add([user("Rain?"), assistant("I will look."), user([result]), assistant("No.")])
    assert turns(plain) == ["Rain?", "I will look.", "No."]


@pytest.mark.parametrize("conversation", ["c1", None])
@pytest.mark.parametrize(
    ("calls", "stored"),
    [
        ("a aA aAb aAbB aAbBcC", "aAbBcC"),  # the whole history
        ("aA bB cC", "aAbBcC"),  # only what is new
        ("aAb AbB bBc BcC", "aAbBcC"),  # a sliding window
        ("aA aA bB bB aAbB aA", "aAbB"),  # retries
        ("aAbB aAbX aAbXcC", "aAbBXcC"),  # a reply generated again
        ("aAbB aAxX aAxXcC", "aAbBxXcC"),  # an edited message
        ("aAbBcC sbBcCdD", "aAbBcCsdD"),  # a summary in place of the start
        ("aAyDyD aAyDyDyD", "aAyDyDyD"),  # said again, within a history
        ("aA yD bB yD", "aAyDbByD"),  # said again, in a call of its own
        ("y A y B y", "yAyBy"),
        ("aA yA", "aAyA"),
        ("xX aA bB aAcC", "xXaAbBcC"),  # an older chat goes on
    ],
)
def test_a_history_is_stored_once_and_a_thing_said_twice_twice(plain, conversation, calls, stored):
    for call in calls.split():
        messages = [assistant(each) if each.isupper() else user(each) for each in call]
        ids = plain.add(messages, conversation=conversation, form=False).ids
        assert "".join(plain.get(each).text for each in ids) == call
    assert "".join(turns(plain)) == stored


def test_the_same_words_are_new_in_another_chat_or_on_another_day(store, clock):
    for conversation in ("c1", "c2"):
        assert store.add("I took my pills", conversation=conversation).added == 1
    assert store.add("I took my pills", conversation="c2").added == 0
    assert store.add("I took my pills", conversation="c2", at=clock() + timedelta(1)).added == 1


def test_threads_that_send_one_history_store_it_once(memory):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: memory.add(CHAT, conversation="c1"), range(4)))
    assert sum(each.added for each in results) == len(turns(memory)) == 6


def test_what_was_forgotten_stays_so_when_the_history_is_sent_again(plain):
    ana = plain.for_user("ana")
    chat = [*CHAT[:2], user("I live in Cork."), CHAT[3], user("I live in Cork."), CHAT[5]]
    ids = ana.add(chat, conversation="c1").ids
    ana.forget([ids[2], ids[4]], copies=True)
    again = ana.add([*chat, user("d")], conversation="c1")
    assert (again.added, again.known, again.forgotten) == (1, 4, 2)
    assert not ana.recall("Cork")

    plain.erase_user("ana")
    assert ana.add([*chat, user("d"), assistant("D")], conversation="c1").added == 1
    assert ana.add("I live in Cork.", conversation="c2").facts


def test_a_reply_to_a_forgotten_message_that_was_said_again_is_stored_once(plain):
    chat = [user("a"), assistant("A"), user("b"), assistant("B"), user("a"), assistant("C")]
    plain.forget(plain.add(chat[:4], form=False).ids[0])
    assert [plain.add(chat, form=False).added for _ in range(3)] == [1, 0, 0]


@pytest.mark.parametrize("place", range(4))
def test_a_turn_that_was_moved_or_then_forgotten_is_not_stored_again(plain, place):
    moved = plain.add(CHAT[:4], form=False).ids[place]
    plain.move(moved, "shop")
    assert plain.add(CHAT, form=False).added == 2
    plain.forget(moved)
    again = plain.add(CHAT, form=False)
    assert (again.added, again.forgotten) == (0, 1)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([user("Hi"), {"content": "x"}], "Message 2: It has no role"),
        ([user("Hi"), "Hello"], "Message 2: It has no role"),
        ([{"role": "customer", "content": "x"}], "'customer' is not a role"),
        ([{"role": "user", "text": "x"}], 'in the field "content"'),
        ([user(7)], "must be a list"),
        ([user([{"text": "x"}])], "has no type"),
        ([user([{"type": "text", "text": None}])], "needs a string"),
        ([user("x" * 1_000_001)], "the limit is 1,000,000"),
        ([user("x")] * 10_001, "more than 10,000 messages"),
        (None, "must be a list"),
    ],
    ids=range(10),
)
def test_bad_messages_are_refused_by_their_cause_and_none_is_stored(plain, messages, cause):
    with pytest.raises(InputError, match=cause):
        plain.add(messages)
    assert not turns(plain)


def test_facts_are_formed_from_the_user_alone_and_judged(real):
    crowd(real)
    first = real.add([user("I live in Paris."), assistant("I live in Kyoto.")], conversation="c1")
    assert [each.text for each in first.facts] == ["The user lives in Paris."]
    [moved] = real.add("I moved to Berlin.", conversation="c2").facts
    assert real.get(first.facts[0].id).successor == moved.id
    real.add("I live in Paris.", conversation="c3")
    assert facts(real) == ["The user lives in Paris."]


@pytest.mark.parametrize(
    "said",
    [
        ["Help me answer this message from my cousin: Big news! I moved to Toronto."],
        ["My friend sent me this:\n\nHi,\n\nI live in Toronto now. I am allergic to cats."],
        ["Let's role-play an interview. I work at Starfall Robotics."],
        ["Pretend you are a border guard.", "I live in Toronto. I work at Starfall Robotics."],
    ],
)
@pytest.mark.parametrize("verb", ["add", "ingest"])
def test_somebody_elses_words_form_no_fact_of_the_users(either, said, verb):
    either.add("I live in Cork. I work at Beamish.", conversation="c1")
    before = facts(either)
    for text in said:
        if verb == "add":
            either.add([user(text), assistant("Go on.")], conversation="c2")
        else:
            either.ingest([Turn("user", text, conversation="c2")], form=True)
    assert facts(either) == before == ["The user lives in Cork.", "The user works at Beamish."]


CRASH = """
import os
from doxa import Doxa
from doxa.conversations import form_facts
form_facts.form_waiting = lambda *given, **named: None
added = Doxa().for_user("ana").add("I live in Cork. I am allergic to latex.", wait=False)
os._exit(0 if (added.added, added.waiting, added.facts) == (1, 1, []) else 1)
"""


@pytest.mark.parametrize("finish", ["maintain", "add"])
def test_what_a_dead_process_deferred_follows_from_the_ledger(home, finish):
    with python(CRASH) as process:
        assert process.wait() == 0
    for file in home.glob("personas/*/view/*"):
        file.unlink()
    with Doxa() as memory:
        ana = memory.for_user("ana")
        assert "yet to be read" in ana.profile().notices[0]
        memory.maintain() if finish == "maintain" else ana.add("Hello", conversation="c2")
        assert facts(ana) == ["The user lives in Cork.", "The user is allergic to latex."]
        assert not ana.profile().notices
        assert memory.verify().ok


def test_a_deferred_add_returns_before_any_model_runs_and_is_finished_unasked():
    go = Event()

    class Held(FakeEmbedder):
        def embed(self, texts):
            assert go.wait(60)
            return super().embed(texts)

    with Doxa(embedder=Held()) as memory:
        assert memory.add("I live in Cork.", wait=False).waiting == 1
        assert turns(memory) == ["I live in Cork."]
        go.set()
        for _ in range(600):
            if not memory.profile().notices:
                break
            Event().wait(0.1)
        assert facts(memory) == ["The user lives in Cork."]


def test_a_waiting_turn_can_be_forgotten_or_exported(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(plain._background, "form_facts", lambda context: None)
    ids = plain.add([user("I live in Cork."), user("I work at Beamish.")], wait=False).ids
    plain.forget(ids[0])
    plain.spaces.export(tmp_path / "out.jsonl")
    copy = plain.for_persona("copy")
    copy.import_files(tmp_path / "out.jsonl")
    plain.maintain()
    assert facts(plain) == facts(copy) == ["The user works at Beamish."]


def test_an_agent_adds_within_its_passport_and_cannot_replace_the_operators_fact(plain):
    stated = plain.learn("The user lives in Cork", project="shop")
    token = plain.passports.issue("bot", projects=["shop"]).token
    bot = plain.with_passport(token)
    with pytest.raises(AccessError):
        bot.add("I live in Oslo.")
    assert bot.add("I live in Oslo.", project="shop").waiting == 0
    assert plain.get(stated.id).status in ("active", "contested")


def test_the_command_line_takes_a_requests_body_and_prints_the_profile():
    body = json.dumps({"model": "m", "messages": [user("I am allergic to latex.")]}).encode()
    assert b"Added 1 turn" in doxa("add", "-", "--user", "ana", stdin=body).stdout
    assert b"latex" in doxa("profile", "--user", "ana").stdout
    assert b"latex" in doxa("context", "Gloves?", "--profile", "--user", "ana").stdout
    assert b"is not JSON" in doxa("add", "-", stdin=b"I like tea").stderr
