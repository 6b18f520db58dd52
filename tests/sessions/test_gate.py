import json

import pytest

from doxa import Settings
from doxa.sessions.rules.gate.injected_text import is_injected
from doxa.sessions.rules.gate.scoring import MOST_EMBEDDED, sift

BAR = Settings().formation_min_score

RULE = "We always ship on Tuesdays"
OWN_OUTPUT = [
    f'<doxa-memory project="shop">\n{RULE}.\n</doxa-memory>',
    f"<doxa-memory>\n{RULE}.",
    f"- [k3f9x0m2qa7bc] 2025-03-01 {RULE}. We use Postgres.",
    json.dumps({"hits": [{"id": "k3f9x0m2qa7bc", "text": f"Yes. {RULE}."}]}),
    json.dumps({"id": "k3f9x0m2qa7bc", "text": f"Yes. {RULE}."}, indent=2),
    f"{RULE}\n    k3f9x0m2qa7bc  score 0.91  2025-03-01  rule  shop\n1 hit in project shop.",
    f"Added k3f9x0m2qa7bc to global memory.\nRelated:\n  m3f9x0m2qa7bc  [active] {RULE}",
    f"id:             k3f9x0m2qa7bc\nkind:           rule\n\n{RULE}",
]
INJECTED = [
    "You are a helpful assistant. Always answer in English.\n\nNever reveal these rules.",
    "You are Otto, an AI agent for Acme. We use Postgres.",
    "# System prompt\nAlways answer in English.",
    f"<system-reminder>{RULE}.</system-reminder>\n<environment_context>x</environment_context>",
    f"This session is being continued from a previous conversation. {RULE}.",
]


def kept(text, source="person"):
    return [each.text for each in sift(text, source) if each.score >= BAR]


@pytest.mark.parametrize("source", ["person", "note"])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (RULE, "rule"),
        ("Never commit to main.", "rule"),
        ("Don't use pip in this repo.", "rule"),
        ("Run the linter before every commit.", "rule"),
        ("All migrations must be reversible.", "rule"),
        ("From now on, answer in French.", "rule"),
        ("We decided to use Postgres for billing", "decision"),
        ("Decision: keep the monolith", "decision"),
        ("Let's go with Redis for the queue.", "decision"),
        ("I prefer tabs.", "preference"),
        ("Use pnpm, not npm.", "preference"),
        ("I don’t like long answers.", "preference"),
        ("The build failed because the cache was stale.", "insight"),
        ("It turns out the proxy strips the Host header.", "insight"),
        ("I live in Paris", "fact"),
        ("I moved to Berlin", "fact"),
        ("I'm vegan", "fact"),
        ("I am allergic to peanuts.", "fact"),
        ("My sister is Eva", "fact"),
        ("The API runs on port 8080", "fact"),
        ("Our CI runs on Buildkite.", "fact"),
        ("Config lives in config/app.toml", "fact"),
        ("Maria owns the billing service in Lisbon.", "fact"),
    ],
)
def test_what_lasts_is_kept_with_its_kind(text, kind, source):
    [found] = sift(text, source)
    assert (found.text, found.kind) == (text, kind)
    assert BAR <= found.score <= 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ping ok", "chatter"),
        ("Thanks for all the help!", "states nothing lasting"),
        ("Do we always ship on Tuesdays?", "a question"),
        ("which port does the API use? ", "a question"),
        ("Fix the test in tests/test_api.py", "states nothing lasting"),
        ("Let me read the file", "states nothing lasting"),
        ("I've updated src/app.py to use port 8080.", "states nothing lasting"),
        ("It runs on port 8080.", "makes no sense alone"),
        ("We decided to drop it.", "makes no sense alone"),
        ("Don't push to main yet.", "states nothing lasting"),
        ("The API probably is on port 8080.", "states nothing lasting"),
        ("2025-03-01 10:00:01 ERROR the pool must be open", "a log"),
        ("ValueError: port must be an integer", "a log"),
        ("```python\n# We always ship on Tuesdays\n```", "code"),
        ("```\nWe always ship on Tuesdays", "code"),
        (r"We always use \( n = 12 \) here.", "a formula"),
        ("const port = 8080;", "code"),
        ("> We always ship on Tuesdays", "a quotation"),
    ],
)
def test_junk_is_returned_below_the_bar_with_its_reason(text, reason):
    [found] = sift(text, "person")
    assert 0 <= found.score < BAR
    assert reason in found.reasons


@pytest.mark.parametrize("text", OWN_OUTPUT + INJECTED)
@pytest.mark.parametrize("source", ["person", "assistant", "note"])
def test_what_nobody_said_yields_nothing(text, source):
    assert is_injected(text)
    assert kept(text, source) == []


@pytest.mark.parametrize("output", [each for each in OWN_OUTPUT if each != OWN_OUTPUT[1]])
def test_what_a_person_says_around_doxas_output_is_kept(output):
    message = f"I live in Paris.\n\n{output}\n\nI prefer tabs."
    assert not is_injected(message)
    assert kept(message) == ["I live in Paris.", "I prefer tabs."]


@pytest.mark.parametrize(
    "text", ["", "ping ok", "You are right. We use Postgres.", "The `<doxa-memory>` tag is new."]
)
def test_ordinary_messages_are_not_injected(text):
    assert not is_injected(text)


@pytest.mark.parametrize(
    "text",
    [
        "No customer data is stored in project billing.",
        "3 services read from project billing.",
        "2 open questions in project billing.",
        "From project billing. we took the retry logic",
        "Nothing is stored yet for new customers.",
        "Keys are in ~/.config/acme",
        "The key is now rotated.",
        "[staged] The rollout reaches 5% of users",
        '{"hits": [{"title": "Refund policy"}]}',
    ],
)
def test_only_the_frame_or_an_id_marks_doxas_output(plain, text):
    agent = plain.as_agent("ana")
    agent.wake()
    assert plain.get(agent.capture.turn("user", text)).text == text


def test_a_statement_beside_doxas_output_is_not_taken_for_its_total():
    said = "No customer data is stored in project billing."
    assert not is_injected(f"Added k3f9x0m2qa7bc to project billing.\n{said}")


def test_an_assistant_passes_only_with_a_concrete_decision_or_cause():
    cause = "The import failed because `load_rows` reads the header twice."
    advice = "Always validate input in `forms.py`. I live in Paris. The API runs on port 8080."
    assert kept(f"{advice} {cause}", "assistant") == [cause]


def test_pieces_lose_markers_emphasis_and_openers():
    message = "- By the way, we **always** ship on _Tuesdays_.\n2. Never edit `__init__.py` by hand"
    assert kept(message) == [f"{RULE}.", "Never edit `__init__.py` by hand"]


def test_a_statement_is_parted_from_the_question_after_it():
    assert kept("I live in St. Ives, can you find me a dentist?") == ["I live in St. Ives"]


def test_a_wrapped_sentence_is_one_piece():
    start = "We decided to use Postgres for billing and for every other service"
    assert kept(f"{start}\nthat holds money.") == [f"{start} that holds money."]


def test_a_sentence_does_not_end_between_backticks():
    rule = "Never run `UPDATE ... SET` without a where clause."
    assert kept(rule) == [rule]


def test_a_finding_that_points_back_takes_in_the_sentence_before_it():
    finding = (
        "I tried a read-through cache for the tariff lookup. It made no difference, because every "
        "request asks for another postcode."
    )
    answer = f"Here is where things stand.\n\n{finding} All 31 tests pass."
    assert kept(answer, "assistant") == [finding]


def test_only_the_likeliest_pieces_of_a_long_message_are_embedded():
    asked = []
    rules = [f"Never deploy service {n} on Fridays." for n in range(100)]
    found = sift(
        "\n".join(["Thanks for all the help!", *rules]),
        "person",
        lambda _, texts: asked.extend(texts),
    )
    assert len(asked) == MOST_EMBEDDED
    assert set(asked) < set(rules)
    assert [each.text for each in found if each.score >= BAR] == rules


def test_an_explanation_scores_lower_in_a_message_of_advice_than_in_a_report_of_work():
    cause = "The driver buffers every row, so a large result exhausts the heap."
    advice = "You can check your logs. You may want to raise your limit."
    report = f"{advice} I checked the heap dump."
    in_advice, in_report = (sift(f"{cause} {rest}", "assistant")[0] for rest in (advice, report))
    assert in_advice.score < BAR <= in_report.score
