"""What a coding session leaves behind. None of these sentences is among the training cases."""

import pytest

from benchmarks import sessions
from benchmarks.hooked_store import HookedStore
from doxa import Doxa, Turn, load_embedder
from doxa.models.catalog import EMBEDDER
from doxa.sessions.rules.gate import heads
from tests.support import FakeEmbedder

CAUSE = (
    "The labels came out blank because the print service caches the template by file name, so an "
    "edited template is never read again."
)
ATTEMPT = "Restarting the spooler made no difference, since the cache is kept on disk."
DECISION = "I chose a content hash over a timestamp for the key, because checkouts reset mtimes."
RULE = "From now on, never edit the templates on the server."
ANSWER = f"""Found it. {CAUSE}

{ATTEMPT} {DECISION}

Changes:
- I updated `labels/render.py` and added two tests.
- All 48 tests pass.

Want me to open a pull request?"""


def test_sleep_keeps_what_the_work_found_and_not_the_report_of_it(either):
    agent = either.as_agent("ana")
    agent.start_session()
    agent.capture.turn("user", "The shipping labels are blank since this morning, have a look.")
    agent.capture.turn("assistant", ANSWER)
    agent.capture.turn("user", f"{RULE} Now open the PR.")
    staged = [either.get(each.id) for each in agent.sleep().staged]
    assert [(each.kind, each.text) for each in staged] == [
        ("insight", CAUSE),
        ("insight", ATTEMPT),
        ("decision", DECISION.replace("I chose", "The assistant chose")),
        ("rule", RULE),
    ]


def scores(embedder):
    with Doxa(persona=f"with-{getattr(embedder, 'width', 0)}", embedder=embedder) as memory:
        formed = memory.ingest([Turn("assistant", ANSWER)], form=True).formed
    return [each.score for each in formed.staged]


def test_the_vector_counts_only_if_it_is_the_default_embedders(english):
    assert scores("none") == scores(FakeEmbedder()) != scores(load_embedder())


def test_the_heads_were_trained_on_the_default_embedder():
    assert heads.load().embedder == EMBEDDER.named["english"].id


@pytest.mark.slow
def test_the_benchmark_counts_what_reaches_the_next_session_through_the_hooks(tmp_path):
    def item(quote, key):
        return {"kind": "root cause", "quote": quote, "key": key, "next_prompt": "Restyle labels"}

    said = [("user", "Why are the labels blank?"), ("assistant", ANSWER)]
    said += [("user", "thanks"), ("assistant", "You're welcome.")]
    session = {
        "turns": [
            {"speaker": who, "text": text, "chatter": text == "thanks"} for who, text in said
        ],
        "lasting": [item(CAUSE, "is never read again"), item("All 48 tests pass.", "48 tests")],
        "acceptable": [{"quote": DECISION}],
    }
    outcomes = sessions.play_project(HookedStore.create(tmp_path / "played", "none"), [session])
    assert outcomes[sessions.REACHED] == [True, False]
    assert sorted(outcomes[sessions.DESERVED]) == [False, True, True]
    assert outcomes[sessions.CHATTER] == [False]
