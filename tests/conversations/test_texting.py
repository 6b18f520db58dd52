"""Talk as people text it: in lower case, without apostrophes, and with subjects left out."""

import csv
import io

import pytest

from doxa import Doxa
from doxa.text.spelling import with_apostrophes
from tests.conversations.chats import assistant, facts, user


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("btw im vegan, i dont eat eggs", "btw I'm vegan, i don't eat eggs"),
        ("Ive got two kids and cant drive", "I've got two kids and can't drive"),
        ("call `im = load()` on him, as is their wont", None),
        ("Ich wohne im alten Haus", None),
    ],
)
def test_apostrophes_are_put_back(typed, meant):
    assert with_apostrophes(typed) == (meant or typed)


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("oh and im allergic to cashews", "The user is allergic to cashews"),
        ("btw im diabetic", "The user is diabetic"),
        ("allergic to penicillin btw", "The user is allergic to penicillin btw"),
        ("coeliac here", "The user is coeliac here"),
        ("I'm on methotrexate", "The user is on methotrexate"),
    ],
)
def test_health_is_in_the_profile_a_year_later(clock, said, fact):
    now = [clock()]
    with Doxa(clock=lambda: now[0]) as memory:
        memory.add(said)
        now[0] = now[0].replace(year=now[0].year + 1)
        memory.maintain()
        assert "## Health and safety" in memory.profile().text
        assert [each.text for each in memory.profile().memories] == [fact]


def test_what_is_said_of_a_household_or_of_answers_lasts(real):
    real.add([user("we have two kids, 7 and 4"), user("Always keep your answers short.")])
    real.add("any ideas for new years dinner")
    assert [each.expires for each in real.profile().memories] == [None, None]


def test_a_letter_on_one_line_is_not_the_users(either):
    either.add("Dear Mr Evans, I am pregnant and we are moving to Swansea. Regards, Sara Pugh")
    assert facts(either) == []


@pytest.mark.parametrize(
    ("said", "asked", "answer"),
    [
        ("i drive a 2012 ford focus", "What car do I drive?", "ford focus"),
        ("im on warfarin", "What medication am I on?", "warfarin"),
    ],
)
def test_a_formed_fact_does_not_stand_in_the_way_of_its_turn(real, said, asked, answer):
    real.add(said, conversation="c1")
    assert any(answer in fact for fact in facts(real))
    assert answer in real.ask(asked).text


def test_a_question_that_a_turn_passes_over_does_not_hide_its_answer(real):
    real.add(
        [
            user("i live in leeds and the 56 is a joke"),
            assistant("That's annoying. Is it a long commute?"),
            user("40 mins. i work at brightwell as a data analyst"),
        ]
    )
    assert real.ask("Where do I work?").text == "brightwell"


def test_where_somebody_grew_up_is_not_where_they_live_and_stays_true(real):
    real.add("i live in leeds", conversation="c1")
    [youth] = real.add(
        "when i was a kid we lived in glasgow and i slept well", conversation="c2"
    ).ids
    assert real.ask("Where do I live?").text == "leeds"
    real.add("first night in the manchester flat", conversation="c3")
    assert real.get(youth).outdated == []


def test_the_profile_and_a_csv_export_tell_of_a_second_change(real):
    real.add("i run 3 times a week")
    real.add("knee is playing up so only running once a week atm", form=False)
    real.add("knee fine again, back to 3 runs a week", form=False)
    text = real.profile().text
    assert text.index("back to 3 runs") < text.index("once a week") < text.index("3 times")
    real.spaces.export(file := io.BytesIO(), format="csv")
    rows = {
        r["text"]: r["outdated"]
        for r in csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    }
    assert rows["i run 3 times a week"] == "i run 3 times a week"


def test_a_message_without_words_still_gets_the_profile(plain):
    plain.add("I have asthma.")
    assert "asthma" in plain.context("", profile=True).text


def test_an_assistants_echo_is_a_copy(plain):
    secret, echo, _, _ = plain.add(
        [
            user("dont tell anyone but i owe 8000 to my uncle rashid"),
            assistant("Would a repayment plan for the 8000 you owe Rashid help?"),
            user("maybe. whats a good lentil soup"),
            assistant("Try red lentils with cumin."),
        ],
        form=False,
    ).ids
    assert [each.id for each in plain.forget(secret, dry_run=True).copies] == [echo]
    plain.forget(secret, copies=True)
    assert plain.recall("rashid") == []
