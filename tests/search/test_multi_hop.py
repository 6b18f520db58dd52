import pytest

from doxa import Doxa, Turn
from doxa.text.names import names
from doxa.text.terms import terms
from tests.support import texts

QUESTION = "In which country does the owner of the billing service live?"
CHAIN = [
    "The owner of the billing service is Ana Ruiz",
    "Ana Ruiz has a flat in Lyon",
    "Lyon is part of France",
]
OTHERS = ["Ana Berg has a boat", "Lunch is at noon", "The search service is slow"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana Ruiz looks after the billing service.", ["Ana Ruiz", "billing service"]),
        ("The cache runs on db-7, behind port 8080", ["db-7", "8080"]),
        ("it is", []),
    ],
)
def test_a_statement_names_its_marked_words_and_its_last(text, expected):
    assert list(names(text)) == [frozenset(terms(name)) for name in expected]


@pytest.mark.parametrize(("hops", "reached"), [(0, 1), (1, 2), (3, 3)])
def test_a_chain_of_facts_is_followed_in_order(hops, reached):
    with Doxa(settings={"hops": hops}) as memory:
        memory.learn_many([*OTHERS, *CHAIN])
        found = texts(memory.recall(QUESTION))
    assert found == [*CHAIN[:reached], "The search service is slow"]


@pytest.mark.slow
def test_a_linked_fact_outranks_lookalikes_and_explains_why(memory):
    memory.learn_many([*CHAIN, *(f"Service {number} is live" for number in range(30))])
    hits = memory.recall(QUESTION, 3, explain=True)
    assert texts(hits)[:2] == CHAIN[:2]
    assert hits[1].signals["linked"].effect > 0 == hits[0].signals["linked"].effect


def test_a_question_that_one_fact_covers_follows_nothing(plain):
    plain.learn_many(CHAIN)
    assert texts(plain.recall("Who is the owner of billing?")) == CHAIN[:1]


def test_a_hop_reaches_only_what_the_call_may_return(plain):
    plain.learn(CHAIN[0], tags=["team"])
    plain.learn("Ana Ruiz is on leave", tags=["team"], project="other")
    plain.learn("Ana Ruiz likes tea")
    plain.refute(plain.learn("Ana Ruiz has a flat in Oslo", tags=["team"]).id)
    assert texts(plain.recall(QUESTION, tags=["team"])) == CHAIN[:1]


def test_a_linked_fact_brings_its_rival(plain):
    plain.learn(CHAIN[0])
    plain.learn("She sold everything", contradicts=[plain.learn(CHAIN[1]).id])
    assert texts(plain.recall(QUESTION)) == [CHAIN[0], "She sold everything", CHAIN[1]]


def test_a_name_that_is_everywhere_leads_nowhere(plain):
    plain.learn_many([CHAIN[0], *(f"Ana Ruiz closed ticket {number}" for number in range(25))])
    assert texts(plain.recall(QUESTION)) == CHAIN[:1]


def test_chatter_is_not_linked_and_ask_cites_only_what_matches(plain):
    plain.learn_many(CHAIN)
    plain.ingest([Turn("Bo", "Say hello to Ana Ruiz")])
    assert texts(plain.recall(QUESTION)) == CHAIN
    assert set(texts(plain.ask(QUESTION).citations)) <= {CHAIN[0]}
