import pytest

from doxa import Doxa
from tests.support import Calendar, texts

FACTS = [
    "The greenhouse is watered at six every morning",
    "Tomato seedlings are kept at 22 degrees",
    "The compost delivery comes from Fenwick Farm",
    "The shed code is 4471",
    "Bees are kept in the east field",
    "The tractor runs on diesel",
    "Apples are picked in September",
    "The market stall costs 40 pounds a day",
    "Volunteers meet on Saturdays",
    "The well is 30 metres deep",
]


@pytest.fixture(params=["real", "plain"])
def farm(request):
    memory = request.getfixturevalue(request.param)
    for fact in FACTS:
        memory.learn(fact)
    return memory


@pytest.mark.slow
def test_among_ten_facts_a_question_about_one_cites_just_that_one(farm):
    asked = {
        "When is the greenhouse watered?": 0,
        "What is the shed code?": 3,
        "What fuel does the tractor use?": 5,
        "How much does the market stall cost?": 7,
        "How deep is the well?": 9,
    }
    for question, fact in asked.items():
        answer = farm.ask(question)
        assert (answer.abstained, texts(answer.citations)) == (False, [FACTS[fact]]), question


def test_it_abstains_on_what_the_facts_do_not_say(farm):
    for question in [
        "What is the capital of Peru?",
        "Who won the election?",
        "Which database does the billing service use?",
        "What is the area code for calling Toronto from abroad?",
        "Who insures the barn against flooding in September?",
    ]:
        answer = farm.ask(question)
        assert (answer.abstained, answer.citations) == (True, []), question
        assert answer.reason


def test_an_empty_store_abstains(memory):
    assert memory.ask("Is anyone there?").abstained


def test_the_only_fact_in_a_store_answers_its_question(real):
    real.learn("The API runs on port 8080", project="shop")
    assert not real.ask("Which port does the API use?", project="shop").abstained
    assert real.ask("Which port does the API use?", project="other").abstained


def test_the_floors_hold_even_when_the_calibrated_test_is_off(english):
    with Doxa(settings={"ask_min_confidence": 0}) as memory:
        memory.learn("The car needs new tyres")
        memory.learn("Lunch is at noon on the terrace")
        assert memory.recall("Does the automobile require replacement wheels?")[0].score > 0.34
        assert memory.ask("Does the automobile require replacement wheels?").abstained  # no overlap
        assert memory.ask("Which new tax law changes pension rules?").abstained  # low score
        assert not memory.ask("What does the car need?").abstained


def test_a_stored_question_is_no_answer_and_leads_to_its_own(real):
    asked = real.learn("Which cipher should the view use?", kind="question")
    open_still = real.ask("Which cipher does the view use?")
    assert open_still.abstained
    assert asked.id in open_still.reason
    settled = real.learn("ChaCha20, since it needs no special hardware", answers=asked.id)
    answer = real.ask("Which cipher does the view use?")
    assert [hit.id for hit in answer.citations] == [settled.id]
    real.refute(settled.id, "It was never measured")
    assert real.ask("Which cipher does the view use?").abstained


def test_an_abstention_names_what_was_withdrawn_and_never_quotes_it(plain):
    premise = plain.learn("Simhash distance predicts disagreement", project="lab")
    weight = plain.learn("Contention uses scatter", depends_on=premise.id, project="lab")
    plain.refute(premise.id, "It points the wrong way")
    reason = plain.ask("Does simhash predict disagreement?", project="lab").reason
    assert f"{premise.id} (refuted)" in reason
    assert "imhash" not in reason
    reason = plain.ask("Does contention use scatter?", project="lab").reason
    assert (f"{weight.id} (unsupported)" in reason, premise.id in reason) == (True, False)
    assert premise.id not in plain.ask("Does simhash predict disagreement?", project="x").reason
    stranger = plain.with_passport(plain.passports.issue("bot", projects=["x"]).token)
    assert premise.id not in stranger.ask("Does simhash predict it?", all_projects=True).reason


def test_a_questions_decision_leads_and_no_question_or_rejected_idea_answers_it(real):
    asked = real.learn("Which cipher should we use?", kind="question")
    real.learn("Rot13", kind="rejected", reason="It hides nothing", answers=asked.id)
    narrower = real.learn("Do we need hardware support?", kind="question", answers=asked.id)
    assert real.ask(asked.text).abstained
    assert real.ask(narrower.text).abstained

    decided = real.learn("ChaCha20", kind="decision", answers=asked.id)
    real.learn("Is that fast enough?", kind="question", contradicts=decided.id)
    for later in ("AES", "Twofish", "Serpent", "Camellia", "Blowfish"):
        real.learn(later, answers=asked.id)
    assert texts(real.ask(asked.text).citations)[:2] == ["ChaCha20", "Blowfish"]


def test_an_abstention_about_the_past_names_what_was_withdrawn_then():
    today = Calendar("2025-01-01")
    with Doxa(clock=today) as memory:
        port = memory.learn("The API runs on port 8080")
        memory.refute(port.id, "Misread")
        today.day = "2025-03-01"
        memory.restore(port.id)
        then = memory.ask("Which port does the API run on?", believed_at="2025-02-01")
    assert f"{port.id} (refuted)" in then.reason
