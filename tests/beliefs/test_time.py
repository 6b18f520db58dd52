"""What carries over through time: a status is right when it is read, now or as of a past day."""

import pytest

from doxa import Doxa
from tests.support import doxa_json, statuses, texts


def test_a_correction_keeps_all_but_the_text(store):
    premise = store.learn("We use Postgres")
    given = {"ref": "docs/db.md", "confidence": 0.55, "tags": ["db"], "kind": "decision"}
    dates = {"at": "2024-06-01", "expires": "2025-09-01"}
    old = store.learn("Backups use pg_dump", depends_on=premise.id, **given, **dates)
    new = store.correct(old.id, "Backups use pg_basebackup")
    for name in (*given, *dates):
        assert getattr(new, name) == getattr(old, name), name
    store.refute(premise.id)
    assert statuses(store, old, new) == ["superseded", "unsupported"]


def test_a_correction_keeps_its_key_subject_and_project(store):
    old = store.learn("The plan is Basic", key="plan", attributes={"customer": "Acme"}, project="a")
    new = store.correct(old.id, "The plan is Pro")
    assert (new.key, new.attributes, new.project) == ("plan", {"customer": "Acme"}, "a")


def test_an_amended_memory_goes_on_competing_for_its_key(store):
    ruled = store.learn("Caching is on", key="cache")
    objection = store.as_agent("ana").learn("Caching is off", key="cache")
    amended = store.amend(objection.id, objection.text, "Nothing is kept between requests")
    assert statuses(store, ruled, amended) != ["active", "active"]


@pytest.mark.parametrize(
    ("fact", "said"),
    [
        ("The API runs on port 8080", "The API now runs on port 9090"),
        ("We decided to use MySQL for billing", "We decided to use Postgres for billing"),
    ],
)
def test_a_trace_that_wins_a_settlement_does_not_expire(store, clock, fact, said):
    old, agent = store.learn(fact), store.as_agent("ana")
    agent.start_session()
    agent.capture.turn("user", said)
    agent.sleep()
    [trace] = [
        each for each in store.memories().memories if each.text == said and each.kind != "turn"
    ]
    store.settle(trace.id, old.id)
    clock.day = "2027-01-01"
    store.maintain()
    assert statuses(store, old, trace) == ["superseded", "active"]


@pytest.mark.parametrize("expires", ["2025-01-05", "2025-01-09T23:00"])
def test_what_has_run_out_is_expired_everywhere_before_any_maintenance(store, clock, expires):
    memory = store.learn("The office is closed", expires=expires)
    events, clock.day = store.verify().events, "2025-01-10"
    assert statuses(store, memory) == ["expired"]
    assert store.why(memory.id).memory.status == "expired"
    assert texts(store.memories(status="expired").memories) == [memory.text]
    assert store.memories().total == store.memories(believed_at="2025-01-10").total == 0
    assert texts(store.memories(believed_at="2025-01-03").memories) == [memory.text]
    assert store.verify().events == events
    assert doxa_json("get", memory.id)["status"] == "expired"


def test_a_dry_run_foresees_what_a_split_lets_expire(store, clock):
    first = store.learn("The office is closed", expires="2025-01-05")
    repeat = store.learn(first.text).reinforcement
    clock.day = "2025-01-10"
    foreseen, done = store.restore(repeat, dry_run=True), store.restore(repeat)
    for each in (foreseen, done):
        assert [(m.id, m.status) for m in each.affected] == [(first.id, "expired")]


@pytest.mark.parametrize(("before", "after"), [("shop", "farm"), (None, "farm"), ("shop", None)])
def test_as_of_a_past_day_a_memory_is_in_that_days_project(clock, before, after):
    with Doxa(clock=clock) as store:
        memory = store.learn("Lunch is free", project=before)
        clock.day = "2025-02-01"
        store.move(memory.id, after)
        [then] = store.memories(project=before, believed_at="2025-01-15").memories
        [now] = store.memories(project=after).memories
    assert (then.project, now.project) == (before, after)
