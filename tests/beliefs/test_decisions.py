"""A revision acts on what its caller saw, previews truly, and can be taken back."""

import pytest

from doxa import AccessError, ChangedError, InputError
from tests.support import request_of, statuses


@pytest.fixture
def rivals(plain):
    red = plain.as_agent("ana").learn("The gate is red")
    return red, plain.as_agent("bo").learn("The gate is blue", contradicts=red.id)


def changes(revision):
    return revision.status, [(each.id, each.status) for each in revision.affected]


@pytest.mark.parametrize("both", [False, True])
def test_a_dispute_that_was_settled_since_it_was_seen_is_left_alone(plain, rivals, both):
    red, blue = rivals
    seen = plain.overview.inbox().cases[0].version
    plain.settle(blue.id, red.id, both=both, seen=seen)
    events = plain.verify().events
    with pytest.raises(ChangedError, match="already settled"):
        plain.settle(red.id, blue.id, seen=seen)
    assert plain.verify().events == events
    assert plain.settle(red.id, blue.id).status == "active"


def test_a_settlement_is_noticed_though_both_are_still_contested(plain, rivals):
    red, blue = rivals
    seen = plain.overview.inbox().cases[0].version
    plain.as_agent("cy").learn("The gate is green", contradicts=[red.id, blue.id])
    plain.settle(red.id, blue.id, both=True)
    assert statuses(plain, *rivals) == ["contested"] * 2
    with pytest.raises(ChangedError, match="already settled"):
        plain.settle(red.id, blue.id, seen=seen)


@pytest.mark.parametrize("verb", ["refute", "restore", "confirm", "settle"])
def test_a_version_outlasts_repeats_and_dependants_but_not_a_replacement(plain, verb):
    pump = plain.learn("The pump is new")
    seen, act = plain.overview.web(pump.id).version, getattr(plain, verb)
    plain.as_agent("ana").learn("The pump is new")
    plain.learn("Skip this year's service", depends_on=pump.id)
    assert act(pump.id, seen=seen, dry_run=True).dry_run
    plain.correct(pump.id, "The pump is worn out")
    with pytest.raises(ChangedError, match=f"{pump.id} is superseded"):
        act(pump.id, seen=seen)


def test_the_dry_run_on_a_repeat_names_its_original_as_the_real_run_does(plain, rivals):
    red, blue = rivals
    repeat = plain.as_agent("ana").learn("The gate is red").reinforcement
    for verb, ends in (
        (plain.refute, ["refuted", "active"]),
        (plain.settle, ["active", "superseded"]),
    ):
        foreseen, done = verb(repeat, dry_run=True), verb(repeat)
        assert (
            changes(foreseen) == changes(done) == (ends[0], [(red.id, ends[0]), (blue.id, ends[1])])
        )
        plain.undo(done.undo)


@pytest.mark.usefixtures("backend")
def test_undo_brings_back_the_state_before_each_kind_of_decision(plain, rivals):
    red, blue = rivals
    old = plain.learn("The API runs on port 8080", key="port")
    probe = plain.learn("Probe it hourly", depends_on=old.id)
    new = plain.learn("The API runs on port 9090", key="port")
    ana = plain.as_agent("ana")
    ana.note("Remember: never ship on a Friday.")
    [trace] = ana.sleep().staged

    def state():
        held = map(plain.get, (each.id for each in (red, blue, old, new, probe, trace)))
        return [(each.status, each.reason, each.rivals, each.expires) for each in held]

    before = state()
    for decide in (
        lambda: plain.settle(red.id, blue.id),
        lambda: plain.settle(red.id, blue.id, both=True),
        lambda: plain.refute(old.id, "A misreading"),
        lambda: plain.restore(old.id),
        lambda: plain.confirm(probe.id),
        lambda: plain.confirm(trace.id),
    ):
        done = decide()
        assert state() != before
        plain.undo(done.undo)
        assert state() == before
    assert plain.verify().ok


def test_undo_is_refused_once_its_memories_have_changed(plain, rivals):
    red, blue = rivals
    first = plain.settle(red.id, blue.id)
    plain.undo(first.undo)
    with pytest.raises(ChangedError):
        plain.undo(first.undo)
    second = plain.settle(red.id, blue.id)
    plain.forget(blue.id)
    with pytest.raises(ChangedError):
        plain.undo(second.undo)
    for other in (0, 1, plain.verify().events, 10**9):
        with pytest.raises(InputError, match="revision"):
            plain.undo(other)


def test_only_the_operator_can_undo_and_a_split_has_no_undo(plain, rivals):
    red, blue = rivals
    plain.passports.issue("bo", "A0")
    approved = plain.approvals.approve(request_of(plain.as_agent("bo").refute, blue.id)).result
    with pytest.raises(AccessError):
        plain.as_agent("ana").undo(approved.undo)
    assert plain.undo(approved.undo).status == "contested"
    assert plain.as_agent("ana").refute(red.id).undo is None
    assert plain.restore(plain.learn("The gate is blue").reinforcement).undo is None


@pytest.mark.parametrize("verb", ["settle", "refute", "confirm"])
def test_a_decision_that_was_undone_leaves_track_records_as_they_were(plain, rivals, verb):
    port = plain.learn("The API runs on port 8080")
    probe = plain.as_agent("cy").learn("Probe it hourly", depends_on=port.id)
    plain.correct(port.id, "The API runs on port 9090")
    before = plain.authors()
    plain.undo(getattr(plain, verb)((probe if verb == "confirm" else rivals[0]).id).undo)
    assert plain.authors() == before
