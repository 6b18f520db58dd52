"""A later note makes some claims of an earlier one untrue, and the rest stands."""

import io

import numpy as np
import pytest

from doxa import Doxa, InputError, ModelError
from tests.support import Calendar, FakeEmbedder, statuses, texts

GLACIER = "Backups go to Glacier every night."
WARNING = "Never restore over the live database."
OLD, NEW = f"{GLACIER} {WARNING}", "The archive job ships our backups to B2."


class Judge:
    """Stands in for the trained model: it knows which words outdate which."""

    judges_claims = True
    OUTDATING = (("B2", "Glacier"), ("Wasabi", "B2"), ("drill", "Never restore"))

    def __init__(self):
        self.available = True
        self.pairs = []

    def weigh(self, pairs):
        if not self.available:
            raise ModelError("The judge is switched off.")
        self.pairs += pairs
        claims = [(new, old.rpartition("] ")[2]) for new, old in pairs]
        found = [any(a in new and b in old for a, b in self.OUTDATING) for new, old in claims]
        return np.array([[0, each] for each in found], np.float32)


@pytest.fixture
def judge():
    return Judge()


@pytest.fixture
def calendar():
    return Calendar()


@pytest.fixture
def store(judge, calendar):
    with Doxa(embedder=FakeEmbedder(), stance=judge, clock=calendar) as opened:
        yield opened


@pytest.fixture
def old(store):
    return store.learn(OLD, tags=["ops"])


@pytest.fixture
def new(store, old, calendar):
    calendar.day = "2025-02-01"
    return store.learn(NEW)


def marks(store, memory):
    return [(claim.text, claim.by) for claim in store.get(memory.id).outdated]


def test_only_the_outdated_claim_is_marked(backend, store, old, new):
    assert (new.outcome, [each.id for each in new.related]) == ("outdated", [old.id])
    assert marks(store, old) == [(GLACIER, new.id)]
    assert statuses(store, old, new) == ["active", "active"]
    assert store.get(old.id).marked_text() == f"[outdated: {GLACIER}] {WARNING}"
    assert store.disputes() == []


@pytest.mark.parametrize("query", ["Glacier", "archive job B2", "restore over the live database"])
@pytest.mark.slow
def test_the_correction_comes_directly_before_whichever_is_matched(store, old, new, query):
    store.learn_many(
        [f"The live database of shard {name} has a replica" for name in "abcdefghijkl"]
    )
    for hits in (store.recall(query, 3), store.context(query).hits):
        assert [hit.id for hit in hits[:2]] == [new.id, old.id]
        assert hits[1].outdated[0].by == new.id


def test_one_hit_is_the_correction_unless_the_true_part_was_sought(store, old, new):
    assert texts(store.recall("backups Glacier", 1)) == [NEW]
    assert texts(store.recall("restore over the live database", 1)) == [OLD]


def test_ask_and_wake_show_the_correction_first(store, old, new):
    assert texts(store.ask("Do backups go to Glacier?").citations)[:2] == [NEW, OLD]
    store.learn("Lunch is at noon")
    lines = store.wake().text.splitlines()
    [place] = [n for n, line in enumerate(lines) if f"[{old.id}]" in line]
    assert (new.id in lines[place - 1], f"[outdated: {GLACIER}]" in lines[place]) == (True, True)


def test_a_correction_that_is_outdated_in_turn_follows_its_own(store, old, new):
    newest = store.learn("All backups are uploaded to Wasabi.")
    assert [hit.id for hit in store.recall("Glacier")] == [newest.id, new.id, old.id]


@pytest.mark.parametrize("verb", ["confirm", "restore"])
def test_a_wrong_mark_is_cleared_in_one_call_and_stays_cleared(store, old, new, verb):
    getattr(store, verb)(old.id)
    store.learn(NEW)
    store.audit(everything=True)
    assert marks(store, old) == []


def test_an_agent_can_only_dispute_the_operators_correction(store, old, new):
    store.as_agent("bo").confirm(old.id)
    assert statuses(store, old, new) == ["contested", "contested"]


def test_an_agent_disputes_the_operators_claim_and_marks_another_agents(store):
    store.learn(OLD, project="a")
    assert store.as_agent("bo").learn(NEW, project="a").outcome == "contested"
    store.as_agent("cy").learn(OLD, project="b")
    assert store.as_agent("bo").learn(NEW, project="b").outcome == "outdated"


def test_a_mark_goes_with_a_refuted_correction_and_outlives_a_forgotten_one(store, old, new):
    store.refute(new.id)
    assert marks(store, old) == []
    store.restore(new.id)
    store.forget(new.id)
    assert marks(store, old) == [(GLACIER, None)]
    assert texts(store.recall("backups")) == [OLD]


def test_a_forgotten_memory_keeps_no_word_of_its_marks(store, old, new):
    store.forget(old.id)
    assert "Glacier" not in str([store.why(old.id), store.why(new.id)])


def test_what_rested_on_it_comes_into_doubt(store, old):
    resting = store.learn("Retrieval takes five hours", depends_on=old.id)
    assert [each.id for each in store.learn(NEW).affected] == [resting.id]
    assert statuses(store, resting) == ["doubted"]
    store.confirm(resting.id)
    assert statuses(store, resting) == ["active"]


def test_why_diff_and_the_past_know_of_it(store, old, new):
    assert texts(store.why(old.id).links["outdated_by"]) == [NEW]
    causes = {each.memory.id: each.cause for each in store.diff("2025-01-15").changes}
    assert new.id in causes[old.id]
    for moment in ("true_at", "believed_at"):
        [then] = store.recall("backups", **{moment: "2025-01-15"})
        assert (then.id, then.outdated) == (old.id, [])


def test_a_late_report_is_the_one_that_is_marked(store):
    new = store.learn(NEW)
    old = store.learn(OLD, at="2020-01-01")
    assert (marks(store, old), marks(store, new)) == ([(GLACIER, new.id)], [])


def test_said_again_a_marked_memory_holds_in_full(store, old, new):
    assert store.learn(OLD).id == old.id
    assert marks(store, old) == []


def test_an_export_carries_the_marks(store, old, new, tmp_path):
    store.spaces.export(stream := io.BytesIO(), all_projects=True)
    (file := tmp_path / "export.jsonl").write_bytes(stream.getvalue())
    with Doxa(tmp_path / "other") as other:
        other.import_files(file)
        assert marks(other, old) == [(GLACIER, new.id)]


def test_without_the_model_both_are_kept_and_the_audit_catches_up(store, judge, old):
    judge.available = False
    new = store.learn(NEW)
    assert (new.outcome, "doxa audit" in new.notices[-1]) == ("added", True)
    judge.available = True
    assert store.audit().waiting == 0
    assert marks(store, old) == [(GLACIER, new.id)]


def test_the_audit_brings_a_store_up_to_the_trained_judge(judge):
    judge.judges_claims = False
    with Doxa(embedder=FakeEmbedder(), stance=judge) as store:
        old, new = store.learn(OLD), store.learn(NEW)
        assert (marks(store, old), store.audit().judged) == ([], 0)
        judge.judges_claims = True
        done = store.audit()
        assert (done.judged, texts(done.changed), done.waiting) == (2, [OLD], 0)
        assert (marks(store, old), store.audit().judged) == ([(GLACIER, new.id)], 0)


def test_a_very_long_memory_is_judged_to_its_end(store, old):
    filler = " ".join(f"Chapter {n} describes widget w{n} at some length." for n in range(700))
    new = store.learn(f"{filler} {NEW}")
    assert (marks(store, old), "doxa audit" in new.notices[-1]) == ([], True)
    assert store.audit().waiting == 0
    assert marks(store, old) == [(GLACIER, new.id)]


def test_amend_replaces_one_claim_and_carries_the_rest_over(backend, store):
    premise = store.learn("We pay for cold storage")
    labels = {"tags": ["ops"], "attributes": {"team": "sre"}, "kind": "rule", "ref": "ops.md"}
    old = store.learn(OLD, at="2024-05-01", expires="2030-01-01", depends_on=premise.id, **labels)
    new = store.amend(old.id, old="Glacier  every\nnight", new="tape every week")
    assert new.text == f"Backups go to tape every week. {WARNING}"
    assert {name: getattr(new, name) for name in labels} == labels
    assert (new.at, new.expires, store.get(old.id).successor) == (old.at, old.expires, new.id)
    store.refute(premise.id)
    assert statuses(store, new) == ["unsupported"]


def test_amend_keeps_the_other_marks_and_judges_only_what_changed(store, judge, old, new):
    judge.pairs.clear()
    amended = store.amend(old.id, WARNING, "Test a restore of the backups monthly.")
    assert marks(store, amended) == [(GLACIER, new.id)]
    assert not any("every night" in premise for premise, _ in judge.pairs)
    mended = store.amend(amended.id, "Glacier", "Wasabi")
    store.audit(everything=True)
    assert (marks(store, mended), marks(store, new)) == ([], [(NEW, mended.id)])


@pytest.mark.parametrize(
    ("text", "old", "left"),
    [
        (OLD, GLACIER, WARNING),
        ("One. Two. Three.", "Two.", "One. Three."),
        ("Steps:\n- build\n- sign\n- ship", "sign", "Steps:\n- build\n- ship"),
    ],
)
def test_amend_with_nothing_removes_the_claim(store, text, old, left):
    assert store.amend(store.learn(text).id, old, "").text == left


@pytest.mark.parametrize(
    ("words", "new", "cause"),
    [
        ("Dropbox", "B2", "does not hold"),
        ("ver", "x", "more than once"),
        ("Glacier", "Glacier", "the same"),
        (OLD, "", "Refute it"),
        (" ", "x", "empty"),
    ],
)
def test_amend_says_what_is_wrong_and_stores_nothing(store, old, words, new, cause):
    events = store.verify().events
    with pytest.raises(InputError, match=cause):
        store.amend(old.id, words, new)
    assert store.verify().events == events


def test_amend_refuses_what_is_no_longer_current(store, old):
    new = store.amend(old.id, "Glacier", "tape")
    with pytest.raises(InputError, match=new.id):
        store.amend(old.id, "Glacier", "disk")


def test_an_agents_amendment_only_disputes_the_operator(store, old):
    new = store.as_agent("bo").amend(old.id, "Glacier", "tape")
    assert statuses(store, old, new) == ["contested", "contested"]
