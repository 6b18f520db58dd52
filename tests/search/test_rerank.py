from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from doxa import Doxa, InputError, ModelError, Turn, load_reranker
from tests.support import doxa_json, texts

PLAIN, LIKED = "The pump is loud", "A spare seal for the old pump lies in the shed"


class FakeReranker:
    """Likes the texts that hold its word."""

    def __init__(self, word="shed"):
        self.word = word
        self.read = []
        self.meanwhile = lambda: None

    def score(self, pairs):
        self.read += [text for _, text in pairs]
        self.meanwhile()
        return np.array([10 if self.word in text else -10 for _, text in pairs], np.float32)


@pytest.fixture
def reranker():
    return FakeReranker()


@pytest.fixture
def pumps(reranker):
    with Doxa(reranker=reranker) as memory:
        memory.learn_many([PLAIN, LIKED])
        yield memory


def test_it_runs_only_when_asked_and_then_changes_the_order(pumps, reranker):
    plain = pumps.recall("pump")
    assert (texts(plain), reranker.read) == ([PLAIN, LIKED], [])
    hits = pumps.recall("pump", rerank=True, explain=True)
    assert texts(hits) == [LIKED, PLAIN]
    assert hits[0].score == plain[0].score
    assert hits[0].signals["reranked"].effect > hits[1].signals["reranked"].effect
    assert texts(pumps.recall("pump", 1, rerank=True)) == [LIKED]
    assert "loud" not in pumps.context("pump", limit=1, rerank=True).text


def test_the_setting_is_the_default_and_a_call_overrides_it(pumps):
    with Doxa(reranker=FakeReranker(), settings={"rerank": True}) as memory:
        assert texts(memory.recall("pump")) == [LIKED, PLAIN]
        assert texts(memory.recall("pump", rerank=False)) == [PLAIN, LIKED]


@pytest.mark.parametrize(
    "outcome", [ModelError("It is away."), RuntimeError("bug"), [1.0], [1.0, np.nan], None]
)
def test_if_it_fails_the_order_stays_with_a_notice(pumps, reranker, outcome):
    def score(pairs):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    reranker.score = score
    hits = pumps.recall("pump", rerank=True)
    assert texts(hits) == [PLAIN, LIKED]
    assert "not reranked" in hits.notices[-1]


def test_others_may_write_while_it_reads_and_what_they_forget_is_not_shown(pumps, reranker):
    def change():
        pumps.forget(pumps.recall("shed")[0].id)
        pumps.learn("Order a second pump")

    with ThreadPoolExecutor(1) as other:
        reranker.meanwhile = lambda: other.submit(change).result(timeout=20)
        assert set(texts(pumps.recall("pump", rerank=True))) == {PLAIN, "Order a second pump"}


def test_it_reads_a_turn_with_its_speaker_and_the_question_before_it(pumps, reranker):
    lines = [("Ana", "Which valve leaks?"), ("Bo", "The red one."), ("Ana", "Thanks.")]
    pumps.ingest([Turn(*line, conversation="c") for line in lines])
    pumps.recall("valve", rerank=True)
    assert set(reranker.read) == {
        "Ana: Which valve leaks?",
        "Ana: Which valve leaks?\nBo: The red one.",
        "Ana: Thanks.",
    }


def test_it_does_not_read_a_question_that_is_out_of_sight(pumps, reranker):
    pumps.ingest([Turn("Ana", "Is the code 4711?", conversation="c")], space="crisis")
    pumps.ingest([Turn("Bo", "The valve is red.", conversation="c")])
    pumps.recall("valve", rerank=True)
    assert reranker.read == ["Bo: The valve is red."]


def test_rivals_stay_side_by_side(pumps):
    liked = pumps.recall("shed")[0]
    rival = pumps.learn("No seal was ever bought", contradicts=[liked.id])
    assert texts(pumps.recall("pump", rerank=True)) == [pumps.get(rival.id).text, LIKED, PLAIN]


def test_an_unknown_reranker_is_a_clear_error():
    with pytest.raises(InputError, match="not a known reranker"):
        Doxa(reranker="klingon")


def test_the_real_model_matches_its_reference_and_serves_the_command_line(plain):
    question = "How many people live in Berlin?"
    answer = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of "
        "891.82 square kilometers."
    )
    scores = load_reranker().score(
        [(question, answer), (question, "Berlin is well known for its museums.")]
    )
    assert scores == pytest.approx([8.61, -4.32], abs=0.3)
    plain.learn_many([answer, "Museums in Berlin open late"])
    assert plain.recall(question)[0].text != answer
    assert doxa_json("recall", question, "--rerank")["hits"][0]["text"] == answer
