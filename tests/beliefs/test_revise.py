import pytest

from doxa import InputError, NotFoundError
from tests.support import ledger_file, raw, statuses, texts

PORT_80, PORT_90 = "The API runs on port 8080", "The API runs on port 9090"


@pytest.fixture
def chain(plain):
    port = plain.learn(PORT_80)
    probe = plain.learn("Probe the API on its port", depends_on=[port.id])
    return port, probe, plain.learn("Alert when the probe fails", depends_on=[probe.id])


@pytest.mark.usefixtures("backend")
def test_a_refuted_premise_takes_its_conclusions_with_it_until_it_is_restored(plain, chain):
    port, probe, alert = chain
    events = plain.verify().events
    assert texts(plain.refute(port.id, dry_run=True).affected) == texts([probe, alert])
    assert plain.verify().events == events
    assert texts(plain.refute(port.id, reason="misread").affected) == texts([probe, alert])
    assert statuses(plain, *chain) == ["refuted", "unsupported", "unsupported"]
    assert "misread" in plain.get(port.id).reason
    assert port.id in plain.get(probe.id).reason
    assert (plain.recall("API probe"), plain.ask("Which port does the API use?").abstained) == (
        [],
        True,
    )
    plain.refute(alert.id)
    assert texts(plain.restore(port.id).affected) == [probe.text]
    assert statuses(plain, *chain) == ["active", "active", "refuted"]
    steps = [
        (step.act, step.subject, step.status, step.reason) for step in plain.why(probe.id).history
    ]
    assert steps == [
        ("learn", probe.id, "active", None),
        ("refute", port.id, "unsupported", "misread"),
        ("restore", port.id, "active", None),
    ]


def test_a_second_justification_holds_a_memory_up_and_a_cycle_does_not(plain, chain):
    port, probe, alert = chain
    plain.learn(probe.text, depends_on=[alert.id])
    assert len(plain.refute(port.id).affected) == 2
    other = plain.learn("The runbook asks for it")
    again = plain.learn(probe.text, depends_on=[other.id])
    assert (again.id, again.status, texts(again.affected)) == (probe.id, "active", [alert.text])
    assert [texts(each) for each in plain.why(probe.id).premises] == [
        [port.text],
        [alert.text],
        [other.text],
    ]


def test_what_was_stated_outright_does_not_fall_with_a_later_premise(plain):
    fact, premise = plain.learn("Backups matter"), plain.learn("Disks fail")
    plain.learn(fact.text, depends_on=premise.id)
    assert plain.refute(premise.id).affected == []


def test_a_superseded_premise_casts_doubt_until_it_is_confirmed(plain, chain):
    port, probe, _ = chain
    new = plain.learn(PORT_90)
    assert [(each.id, each.status) for each in new.affected] == [(probe.id, "doubted")]
    current, doubted = plain.recall("API port")
    assert (current.id, doubted.status) == (new.id, "doubted")
    assert doubted.reason == f"It rests on {port.id}, which was superseded by {new.id}."
    assert plain.confirm(probe.id).status == "active"
    assert texts(plain.learn("The API runs on port 7070").affected) == [probe.text]
    assert plain.learn(probe.text).status == "active"


def test_a_memory_is_doubted_when_what_it_refines_falls_or_its_premise_is_forgotten(plain, chain):
    port, probe, _ = chain
    detail = plain.learn("Only from inside the network", refines=port.id, supports=probe.id)
    assert texts(plain.why(probe.id).links["supported_by"]) == [detail.text]
    plain.forget(port.id)
    assert statuses(plain, probe, detail) == ["doubted", "doubted"]
    assert [plain.confirm(each.id).status for each in (probe, detail)] == ["active", "active"]


def test_learning_a_refuted_statement_again_says_so_and_why(plain):
    false = plain.learn(PORT_80)
    plain.refute(false.id, "misread the config")
    agent = plain.as_agent("bo")
    again = agent.learn(PORT_80)
    assert (again.status, again.related[0].status) == ("contested", "refuted")
    assert "misread the config" in again.notices[-1]
    assert agent.confirm(again.id).status == "contested"
    with pytest.raises(InputError, match="only the operator"):
        agent.restore(false.id)
    assert plain.confirm(again.id).status == "active"


def test_an_agent_can_only_object_to_the_operators_memory(plain, chain):
    port, agent = chain[0], plain.as_agent("bo")
    result = agent.refute(port.id, "It timed out")
    assert (result.status, result.affected) == ("contested", [])
    [dispute] = plain.disputes()
    assert (texts(dispute.memories), "It timed out" in dispute.reason) == ([PORT_80], True)
    assert plain.as_agent("cy").confirm(port.id).status == "contested"
    assert plain.confirm(port.id).status == "active"


@pytest.mark.usefixtures("backend")
def test_a_dispute_is_settled_in_one_call_but_not_against_the_operator(plain):
    agent = plain.as_agent("bo")
    ours, theirs = plain.learn(PORT_80), agent.learn(PORT_90)
    assert [texts(dispute.memories) for dispute in plain.disputes()] == [[PORT_90, PORT_80]]
    assert texts(plain.ask("Which port does the API run on?").citations) == [PORT_90, PORT_80]
    assert agent.settle(theirs.id).status == "contested"
    assert agent.settle(ours.id).status == "active"
    assert (statuses(plain, theirs), plain.disputes()) == (["superseded"], [])
    plain.settle(theirs.id)
    assert statuses(plain, ours, theirs) == ["superseded", "active"]


def test_an_agent_cannot_undo_the_operators_correction_in_any_number_of_steps(plain):
    ana, bo = plain.as_agent("ana"), plain.as_agent("bo")
    old, new = ana.learn(PORT_80), bo.learn(PORT_90)
    plain.settle(new.id)
    for attempt in (
        lambda: ana.restore(old.id),
        lambda: ana.settle(old.id),
        lambda: ana.settle(old.id, both=True),
    ):
        attempt()
        assert statuses(plain, old, new) == ["contested", "contested"]


@pytest.mark.parametrize("undo", ["restore", "both"])
def test_a_pair_declared_compatible_is_not_flagged_again(plain, undo):
    old, new = plain.learn(PORT_80), plain.learn(PORT_90)
    plain.restore(old.id) if undo == "restore" else plain.settle(new.id, both=True)
    assert [plain.learn(text).outcome for text in (PORT_80, PORT_90)] == ["reinforced"] * 2
    assert plain.audit(everything=True).changed == []
    assert statuses(plain, old, new) == ["active", "active"]


def test_restoring_an_old_value_of_a_key_retires_the_current_one(plain):
    first, second, third = (plain.learn(value, key="port") for value in ("80", "81", "82"))
    plain.restore(first.id)
    assert statuses(plain, first, second, third) == ["active", "superseded", "superseded"]
    with pytest.raises(InputError, match="same key"):
        plain.settle(first.id, third.id, both=True)


def test_what_is_restored_meets_what_was_learned_in_its_absence(plain):
    old = plain.learn(PORT_80)
    plain.refute(old.id)
    new = plain.learn(PORT_90)
    assert (new.outcome, new.status) == ("added", "active")
    plain.restore(old.id)
    assert statuses(plain, old, new) == ["contested", "contested"]


def test_a_reinforcement_can_be_split_off_with_its_links_or_forgotten(memory):
    first, premise = (
        memory.learn("The cluster behind the staging gateway has 5 members"),
        memory.learn("Quorum is three"),
    )
    second = memory.learn(
        "The cluster behind the staging gateway has five members", depends_on=premise.id
    ).reinforcement
    third = memory.learn(first.text).reinforcement
    memory.restore(second)
    memory.forget(third)
    assert (memory.get(first.id).confidence, memory.get(second).reinforces) == (0.8, None)
    assert [each.id for each in memory.refute(premise.id).affected] == [second]


def test_forgetting_takes_wordings_and_reasons_too_and_revives_nothing(plain, home):
    old, secret = plain.learn("The code is 1111"), plain.learn("The code is 4471")
    echo = plain.learn(secret.text).reinforcement
    plain.refute(secret.id, "4471 was a decoy")
    plain.restore(secret.id)
    assert [each.id for each in plain.forget(secret.id).copies] == [old.id]
    assert (plain.get(echo).text, plain.get(old.id).status, plain.recall("code")) == (
        "",
        "superseded",
        [],
    )
    assert "4471" not in repr([each.reason for each in plain.why(secret.id).history])
    with raw(ledger_file(home)) as db:
        kept = [blob for (blob,) in db.execute("SELECT content FROM events") if blob and any(blob)]
    assert (len(kept), plain.verify().ok) == (1, True)


@pytest.mark.usefixtures("backend")
def test_a_moved_memory_is_judged_where_it_arrives_and_never_strands_a_dependant(plain, chain):
    with pytest.raises(InputError, match="could not see it"):
        plain.move(chain[0].id, "a")
    own = plain.learn(PORT_90, project="a")
    plain.learn(PORT_90, project="a")
    assert statuses(plain, chain[0]) == ["active"]
    assert (plain.move(own.id, None).reason, statuses(plain, chain[0])) == (None, ["superseded"])
    assert plain.why(own.id).reinforcements[0].project is None


def test_a_revision_that_makes_no_sense_is_a_clear_error_or_changes_nothing(plain, chain):
    port, probe, alert = chain
    plain.forget(alert.id)
    events = plain.verify().events
    for verb in (plain.refute, plain.restore, plain.confirm, plain.settle):
        with pytest.raises(NotFoundError):
            verb("nope")
        with pytest.raises(InputError, match="forgotten"):
            verb(alert.id)
    with pytest.raises(InputError, match="two different"):
        plain.supersede(port.id, by=port.id)
    for verb in (plain.restore, plain.confirm, plain.settle):
        assert "nothing to" in verb(probe.id).notices[0]
    assert plain.verify().events == events


@pytest.mark.parametrize(("fall", "status"), [("refute", "contested"), ("replace", "superseded")])
def test_splitting_off_a_repeat_is_no_way_round_its_fall(plain, fall, status):
    first, agent = plain.learn(PORT_80), plain.as_agent("bo")
    echo = agent.learn(PORT_80).reinforcement
    plain.refute(first.id) if fall == "refute" else plain.learn(PORT_90)
    assert [agent.restore(echo, dry_run=dry).status for dry in (True, False)] == [status] * 2


def test_a_key_has_one_undisputed_value_whatever_is_linked_or_settled(plain):
    first = plain.learn("80", key="port")
    assert plain.learn("81", key="port", refines=first.id).outcome == "superseded"
    third = plain.as_agent("bo").learn("82", key="port")
    plain.settle(first.id)
    assert statuses(plain, first, third) == ["contested", "contested"]


def test_two_keys_do_not_merge_through_a_memory_that_has_none(plain):
    outcomes = [plain.learn("Port 80 is in use", key=key).outcome for key in (None, "a", "b")]
    assert outcomes == ["added", "reinforced", "added"]


def test_a_successor_that_moves_into_a_project_overrides_only_there(plain):
    plain.learn(PORT_80)
    plain.move(plain.learn(PORT_90).id, "a")
    assert texts(plain.recall("port")) == [PORT_80]
    assert texts(plain.recall("port", project="a")) == [PORT_90, PORT_80]


def test_what_is_unsupported_not_yet_true_or_true_elsewhere_replaces_nothing(plain):
    false = plain.learn("The docs are right")
    plain.refute(false.id)
    old = plain.learn(PORT_80, attributes={"env": "dev"})
    assert plain.learn(PORT_90, depends_on=false.id).status == "unsupported"
    assert statuses(plain, old) == ["active"]
    assert plain.learn("The API runs on port 1", attributes={"env": "prod"}).outcome == "added"
    plain.learn("The fee is 5 euros")
    assert plain.learn("The fee is 6 euros", at="2999-01-01").outcome == "contested"


def test_changing_back_lifts_the_doubt(plain, chain):
    plain.learn(PORT_90)
    assert [each.status for each in plain.learn(PORT_80).affected] == ["active"]


def test_no_agent_can_bring_down_what_the_operator_stated_outright(plain):
    agent = plain.as_agent("bo")
    premise = agent.learn("Disks fail")
    agent.learn("Backups matter", depends_on=premise.id)
    plain.learn("Backups matter")
    assert agent.refute(premise.id).affected == []


def test_an_audit_leaves_an_agents_appeal_to_the_operator(plain):
    old, new = plain.learn("Caching is on"), plain.learn("Caching is off")
    plain.as_agent("ana").restore(old.id)
    plain.audit(everything=True)
    assert [plain.get(each.id).status for each in (old, new)] == ["contested", "contested"]
