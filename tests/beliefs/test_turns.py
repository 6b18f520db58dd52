"""A person's later turn outdates what they said before, with the trained judge."""

import pytest

from doxa import Doxa, Turn
from tests.support import FakeEmbedder, FakeStance, texts

SMALL_TALK = "How long do I boil an egg?", "Write a limerick about a goat", "Thanks, that helps"


def say(memory, *said, speaker="user", **options):
    """Each in a conversation of its own."""
    ids = []
    for text in said:
        turn = Turn(speaker, text, conversation=f"c{memory.verify().events}")
        ids += memory.ingest([turn], **options).ids
    return ids


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (
            "I'm on the Basic plan",
            "Upgraded to Pro this morning but the invoice looks wrong",
            "Which plan am I on?",
        ),
        ("My manager is Tom", "And my manager's Priya now", "Who is my manager?"),
        (
            "I eat a lot of chicken",
            "Stopped eating meat in March, so the food bill's down",
            "What do I eat?",
        ),
        (
            "Any tips for a long drive? I have a 2012 Fiesta.",
            "sold the fiesta and got a bike, how do i oil the chain",
            "What car do I have?",
        ),
    ],
)
def test_the_later_turn_comes_first_and_the_earlier_is_marked(real, old, new, question):
    first, *_, last = say(real, old, *SMALL_TALK, new)
    assert texts(real.recall(question))[:2] == [new, old]
    assert [each.by for each in real.get(first).outdated] == [last]


@pytest.mark.parametrize(
    "later",
    [
        "Help me answer this message from my cousin: Hi! Big news. I moved to Toronto.",
        "Let's role-play a phone call. I live in Toronto now.",
        "My sister moved to Toronto, what should I send her?",
        "I'm in Toronto for the weekend, where should I eat?",
    ],
)
def test_what_only_looks_like_a_change_marks_nothing(real, later):
    first, _ = say(real, "I live in Cork.", later)
    assert real.get(first).outdated == []


def test_only_the_same_speaker_in_the_same_project_can_outdate(real):
    [first] = say(real, "I live in Cork.", project="a")
    say(real, "I live in Toronto now.", speaker="Bo", project="a")
    say(real, "I live in Toronto now.", speaker="assistant", project="a")
    say(real, "I live in Toronto now.", project="b")
    say(real.as_agent("ana"), "I live in Toronto now.", project="a")
    assert real.get(first).outdated == []


def test_the_facts_formed_from_a_turn_are_marked_with_it(real):
    turn = Turn("user", "I am a vegetarian.", conversation="a")
    [fact] = real.ingest([turn], form=True).formed.staged
    [later] = say(real, "I'm not a vegetarian any more, how do I grill a steak?")
    assert [each.by for each in real.get(fact.id).outdated] == [later]


def test_a_question_about_the_past_gets_the_past(real):
    old, new = "I work at Dunvia as a welder.", "I work at Camton now, how do I ask for leave?"
    say(real, old, new)
    assert real.recall("Where did I work before?")[0].text == old
    now, before = real.ask("Where do I work?"), real.ask("Where did I work before?")
    assert (now.text, texts(now.history), before.text) == ("Camton", ["Dunvia"], "Dunvia")


def test_many_turns_and_those_stored_without_the_model_wait_for_the_audit():
    judge = FakeStance()
    judge.judges_claims = True
    turns = [Turn("user", f"My manager is {name}", conversation=name) for name in ("Tom", "Priya")]
    with Doxa(embedder=FakeEmbedder(), stance=judge, settings={"judge_turns": 1}) as memory:
        stored = memory.ingest(turns)
        assert ("doxa audit" in str(stored.notices), judge.calls) == (True, [])
        judge.available = False
        assert "switched off" in str(memory.audit().notices)
        judge.available = True
        assert texts(memory.audit().changed) == [turns[0].text]
        assert memory.audit().judged == 0


@pytest.mark.parametrize("form", [True, False])
def test_add_judges_its_messages_whether_or_not_facts_are_formed(real, form):
    user = real.for_user("u1")
    [first] = user.add("My manager is Tom", conversation="a", form=form).ids
    [later] = user.add("And my manager's Priya now", conversation="b", form=form).ids
    assert [each.by for each in user.get(first).outdated] == [later]
    assert "Tom" not in user.profile().text
