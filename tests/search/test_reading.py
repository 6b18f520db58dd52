"""`ask` reads its hits, and gives the answer in their own words."""

import numpy as np
import pytest

from doxa import Doxa, Turn, load_reader
from doxa.models import loading
from doxa.text.answering import asks_about_the_past, only_asks, with_its_negation
from tests.support import doxa, texts


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        (
            "The staging API runs on port 8080 behind nginx",
            "Which port is the staging API on?",
            "port 8080",
        ),
        ("Zoë ☕ moved the café's backups to São Paulo", "Where are the backups?", "São Paulo"),
    ],
)
def test_the_answer_is_in_its_sources_words(real, fact, question, answer):
    real.learn("Lunch is free on Fridays")
    source = real.learn(fact)
    found = real.ask(question)
    assert (found.text, found.source, found.citations[0].id) == (answer, source.id, source.id)
    assert f"Answer: {answer}" in doxa("ask", question).out


def test_a_near_miss_is_no_answer(real):
    real.learn_many(["The billing service is written in Go", "Lunch is free on Fridays"])
    found = real.ask("Who maintains the billing service?")
    assert (found.abstained, found.text) == (True, None)


def test_what_was_replaced_or_marked_is_history_and_what_was_refuted_is_not(real):
    old = real.learn("The API runs on port 8080")
    real.learn("The API runs on port 9090")
    found = real.ask("Which port does the API run on?")
    earlier = [(each.text[-4:], each.id) for each in found.history]
    assert (found.text[-4:], earlier) == ("9090", [("8080", old.id)])
    real.refute(old.id)
    assert real.ask("Which port does the API run on?").history == []


@pytest.mark.parametrize(
    ("speaker", "said", "question"),
    [
        ("assistant", "I live in Kyoto", "Where do I live?"),
        ("claude", "My favourite colour is teal.", "What is my favourite colour?"),
        ("user", "What is our refund policy?", "What is our refund policy?"),
        ("user", "when is the heron launch", "When is the Heron launch?"),
    ],
)
def test_a_question_and_an_assistants_words_about_itself_are_no_answer(
    either, speaker, said, question
):
    either.ingest([Turn(speaker, said, conversation="c")])
    assert either.ask(question).abstained


@pytest.mark.parametrize(
    ("sentence", "asks"),
    [
        ("Ok, what is our refund policy?", True),
        ("I adopted a beagle, what should I feed him?", False),
        ("What we learned is that retries hide the fault.", False),
        ("When the build fails, clear the cache", False),
    ],
)
def test_a_question_that_tells_something_is_still_read(sentence, asks):
    assert only_asks(sentence) == asks


@pytest.mark.parametrize(
    ("question", "past"),
    [
        ("Where did I use to live?", True),
        ("Who was my manager before Priya?", True),
        ("What was my budget when I started?", True),
        ("What do I use to track my spending?", False),
        ("What should I eat before my run?", False),
    ],
)
def test_a_question_about_the_past_is_told_from_one_about_now(question, past):
    assert asks_about_the_past(question) == past


@pytest.mark.parametrize(
    ("said", "question", "answer"),
    [
        ("I have a severe peanut allergy.", "What am I allergic to?", "peanut"),
        ("I'm a nurse, so my shifts are all over the place", "What do I do for work?", "nurse"),
    ],
)
def test_an_answer_need_share_no_word_with_the_question(real, said, question, answer):
    talk = "How long do I boil an egg?", said, "Write a limerick about a goat"
    real.ingest([Turn("user", each, conversation=f"c{n}") for n, each in enumerate(talk)])
    assert answer in real.ask(question).text


class Quoting:
    """Sure of one word, but only after the question that gives it a meaning."""

    def __init__(self, word):
        self.word = word

    def read(self, pairs):
        places = [text.find(self.word) if "Which city" in text else -1 for _, text in pairs]
        return np.array([[9, at, at + len(self.word)] if at >= 0 else [-20, 0, 0] for at in places])


@pytest.mark.parametrize(("quoted", "answer"), [("Bergen", "Bergen"), ("Oslo", None)])
def test_a_reply_is_read_after_its_question_which_is_itself_no_answer(english, quoted, answer):
    talk = {"Ines": "Which city are you moving to, Kofi? Is it Oslo?", "Kofi": "Bergen, actually."}
    with Doxa(reader=Quoting(quoted)) as memory:
        memory.ingest([Turn(*each, conversation="c") for each in talk.items()])
        assert memory.ask("Which city is Kofi moving to?").text == answer


class Broken:
    def __init__(self, rows):
        self.rows = rows

    def read(self, pairs):
        return np.array(self.rows(pairs))


@pytest.mark.parametrize("reader", ["none", Broken(lambda _: [[1.0]]), Broken(lambda _: 1 / 0)])
def test_without_a_reader_it_cites_and_says_so(english, reader):
    with Doxa(reader=reader) as memory:
        fact = memory.learn("The API runs on port 8080")
        found = memory.ask("Which port does the API run on?")
    assert (texts(found.citations), found.text) == ([fact.text], None)
    assert "not read" in str(found.notices)


def test_a_model_that_lies_idle_is_let_go_and_comes_back(english, monkeypatch):
    for name in ("_runners", "_watchers"):
        monkeypatch.setattr(loading, name, {})
    monkeypatch.setattr(loading, "IDLE_SECONDS", 0.0)
    reader, pairs = load_reader(), [("Who?", "Ana did")]
    first = reader.read(pairs)
    for watcher in list(loading._watchers.values()):
        watcher.join()
    assert loading._runners == {}
    assert (reader.read(pairs) == first).all()


@pytest.mark.parametrize(
    "said",
    [
        ["Let's role-play. I'm a pirate", "I live on Tortuga and I am allergic to rum"],
        ["Can you help me reply to this letter?\n\nDear Mia,\nI live on Tortuga.\nLove,\nAunt Jo"],
    ],
)
def test_somebody_elses_words_are_not_the_users_answer(real, said):
    real.ingest([Turn("user", each, conversation="a") for each in said])
    assert real.ask("Where do I live?").abstained
    real.ingest([Turn("user", "I live in Leeds", conversation="b")])
    found = real.ask("Where do I live?")
    assert (found.text, found.history) == ("Leeds", [])


def test_the_past_of_one_matter_is_not_that_of_another(real):
    changes = "I live in Derby", "I drive a Honda Jazz", "I just moved to York, any gyms?"
    for number, said in enumerate([*changes, "sold the Jazz and got a Kia Niro"]):
        real.ingest([Turn("user", said, conversation=f"c{number}")])
    assert real.ask("Where did I live before?").text == "Derby"
    assert [each.text for each in real.ask("Where do I live?").history] == ["Derby"]


@pytest.mark.parametrize(
    ("text", "words", "answer"),
    [
        ("That's a real bug, do not just rerun.", "rerun", "do not just rerun"),
        ("We don't use Redis", "Redis", "don't use Redis"),
        ("It is not Redis but Postgres", "Postgres", "Postgres"),
        ("No, Postgres", "Postgres", "Postgres"),
    ],
)
def test_an_answer_keeps_its_negation(text, words, answer):
    start = text.index(words)
    assert with_its_negation(text, start, start + len(words)) == answer


def test_in_a_dispute_the_answer_is_the_operators_and_says_so(real):
    real.learn("The docs site is hosted on Netlify")
    real.as_agent("codex").learn("The docs site is hosted on GitHub Pages")
    answer = real.ask("Where is the docs site hosted?")
    assert (answer.text, answer.history) == ("Netlify", [])
    assert "in dispute" in answer.notices[0]
