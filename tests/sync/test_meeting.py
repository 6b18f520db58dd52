"""What two machines did apart, and how it stands once they have met, in either order."""

import pytest

from doxa import Turn
from tests.support import FakeStance
from tests.sync.syncing import meet

NOTE = "The API runs on port 8080. Logs are kept for 30 days. Backups go to Glacier."


@pytest.fixture(params=["desk first", "laptop first"])
def met(request, desk, laptop):
    return lambda: meet(*(desk, laptop)[:: 1 if request.param == "desk first" else -1])


@pytest.fixture
def shared(desk, laptop):
    """Learns something that both machines have."""

    def learn(text, author=None, **options):
        learned = (desk.as_agent(author) if author else desk).learn(text, **options)
        meet(desk, laptop)
        return learned

    return learn


def test_the_later_value_holds_whichever_arrives_first(desk, laptop, met):
    old = desk.learn("The owner is Ana", key="owner")
    new = laptop.learn("The owner is Bo", key="owner")
    held = met()
    assert (held[old.id].successor, held[new.id].status) == (new.id, "active")


def test_a_given_date_counts_and_not_the_time_of_writing(desk, laptop, met):
    new = desk.learn("The owner is Bo", key="owner", at="2025-06-01")
    old = laptop.learn("The owner is Ana", key="owner", at="2025-01-01")
    assert met()[old.id].successor == new.id


def test_what_was_learned_after_hearing_is_later_though_the_clock_is_behind(
    desk, opened, location, time
):
    old = desk.learn("The owner is Ana", key="owner")
    desk.sync()
    slow = opened("slow", clock=lambda: time().replace(year=2020))
    assert "is ahead of this machine's" in slow.sync(location).notices[0]
    new = slow.learn("The owner is Bo", key="owner")
    desk.learn("Deploys happen on Friday")
    held = meet(desk, slow)
    assert (held[old.id].successor, held[new.id].status) == (new.id, "active")


def test_the_judge_compares_what_was_learned_apart(opened, location):
    stance = FakeStance()
    stance.judges_claims = True
    desk, laptop = (opened(name, stance=stance) for name in ("desk", "laptop"))
    note = desk.learn(NOTE.partition(" Logs")[0])
    turn = desk.ingest([Turn("Ana", "I live in Ghent.")]).ids[0]
    news = laptop.learn("The API now runs on port 9090.")
    moved = laptop.ingest([Turn("Ana", "I live in Lyon now.")]).ids[0]
    laptop.sync(location)
    assert desk.sync(location).judged == 2
    held = meet(desk, laptop)
    assert held[note.id].successor == news.id
    assert held[turn].outdated == (("I live in Ghent.", moved),)


def test_the_same_correction_on_both_becomes_one(desk, laptop, shared, met):
    old = shared("The owner is Ana", key="owner")
    first, second = (each.learn("The owner is Bo", key="owner") for each in (desk, laptop))
    third = laptop.learn("The owner is Bo", key="owner").reinforcement
    held = met()
    assert [held[each].reinforces for each in (second.id, third)] == [first.id, first.id]
    assert held[old.id].successor == first.id


def test_where_each_replaced_the_other_the_later_choice_holds(desk, laptop, shared, met):
    tabs, spaces = shared("Indent with tabs"), shared("Use four blanks")
    desk.supersede(tabs.id, by=spaces.id)
    laptop.supersede(spaces.id, by=tabs.id)
    held = met()
    assert (held[tabs.id].status, held[spaces.id].successor) == ("active", tabs.id)


def test_there_the_operators_choice_beats_an_agents_later_one(desk, laptop, shared, met):
    tabs, spaces = shared("Indent with tabs", "cursor"), shared("Use four blanks", "cursor")
    desk.supersede(tabs.id, by=spaces.id)
    laptop.as_agent("cursor").supersede(spaces.id, by=tabs.id)
    assert met()[tabs.id].successor == spaces.id


def test_an_agent_disputes_what_the_operator_said_elsewhere(desk, laptop, met):
    ruled = desk.learn("The owner is Ana", key="owner")
    later = laptop.as_agent("cursor").learn("The owner is Bo", key="owner")
    held = met()
    assert (held[ruled.id].status, held[later.id].status) == ("contested", "contested")


@pytest.mark.parametrize("act", ["refute", "replace", "forget", "move"])
def test_an_agent_cannot_take_away_what_the_operator_was_repeating(desk, laptop, shared, met, act):
    said = shared("The owner is Ana", "cursor", key="owner", project="shop")
    repeat = desk.learn("The owner is Ana", key="owner", project="shop").reinforcement
    agent = laptop.as_agent("cursor")
    if act == "replace":
        agent.learn("The owner is Bo", key="owner", project="shop")
    else:
        getattr(agent, act)(said.id, *["blog"] * (act == "move"))
    kept = met()[repeat]
    assert (kept.text, kept.project) == ("The owner is Ana", "shop")
    assert kept.status == ("contested" if act == "replace" else "active")


def test_an_agents_mark_on_what_the_operator_was_repeating_is_a_dispute(opened, location):
    stance = FakeStance(contradiction=0.8)
    stance.judges_claims = True
    desk, laptop = opened("desk"), opened("laptop", stance=stance)
    said = desk.as_agent("cursor").learn(NOTE)
    desk.sync(location)
    laptop.sync(location)
    desk.learn(NOTE)
    assert laptop.as_agent("cursor").learn("The API now runs on port 9090.").outcome == "outdated"
    held = meet(desk, laptop)[said.id]
    assert (held.status, held.outdated) == ("contested", ())


def test_a_value_that_was_said_again_later_comes_back(desk, laptop, shared, met):
    shared("The owner is Ana", key="owner")
    between = desk.learn("The owner is Bo", key="owner")
    again = laptop.learn("The owner is Ana", key="owner").reinforcement
    assert met()[between.id].successor == again


def test_amendments_of_different_claims_mark_each_other(desk, laptop, shared, met):
    note = shared(NOTE)
    port, store = desk.amend(note.id, "8080", "9090"), laptop.amend(note.id, "Glacier", "B2")
    held = met()
    assert held[port.id].outdated == (("Backups go to Glacier.", store.id),)
    assert held[store.id].outdated == (("The API runs on port 8080.", port.id),)
    assert {hit.id for hit in desk.recall("API port")} == {port.id, store.id}


def test_of_two_amendments_of_one_claim_the_later_holds(desk, laptop, shared, met):
    note = shared(NOTE)
    first, second = desk.amend(note.id, "8080", "9090"), laptop.amend(note.id, "8080", "7070")
    assert met()[first.id].successor == second.id


def test_an_agents_amendment_only_disputes_the_operators(desk, laptop, shared, met):
    note = shared(NOTE, "cursor")
    ruled = desk.amend(note.id, "8080", "9090")
    later = laptop.as_agent("cursor").amend(note.id, "8080", "7070")
    assert met()[ruled.id].rivals == {later.id}


def test_an_undo_takes_back_only_the_act_that_it_knew(desk, laptop, shared, met):
    said = shared("Deploys happen on Friday")
    laptop.refute(said.id)
    desk.undo(desk.refute(said.id).undo)
    assert met()[said.id].status == "refuted"
    desk.restore(said.id)
    assert met()[said.id].status == "active"


def test_the_later_move_holds(desk, laptop, shared, met):
    said = shared("Deploys happen on Friday")
    desk.move(said.id, "shop")
    laptop.move(said.id, "blog")
    assert met()[said.id].project == "blog"


def test_the_later_value_of_an_item_holds(desk, laptop, met):
    desk.entries.put(["plans"], "next", {"step": 1})
    laptop.entries.put(["plans"], "next", {"step": 2})
    met()
    assert [each.entries.item(["plans"], "next").value["step"] for each in (desk, laptop)] == [2, 2]


def test_the_later_constitution_holds(desk, laptop, met):
    desk.constitution.set("name: A\naxioms:\n  - Be brief\n")
    laptop.constitution.set(later := "name: B\naxioms:\n  - Be brief\n")
    met()
    assert [each.constitution.versions()[-1].text for each in (desk, laptop)] == [later, later]


def test_what_expired_on_one_machine_stays_if_another_kept_it(desk, laptop, shared, met, time):
    kept = shared("The freeze lasts a week", expires="2026-01-08")
    lapsed = shared("The sale is on", expires="2026-01-08")
    desk.learn("The freeze lasts a week")
    time.wait(days=30)
    assert laptop.maintain().expired == 2
    held = met()
    assert (held[kept.id].status, held[lapsed.id].status) == ("active", "expired")


def test_retention_on_an_offline_machine_spares_what_was_said_again(desk, opened, location, time):
    laptop = opened("laptop", {"spaces": {"personal": {"retention_days": 30}}})
    old = desk.learn("The owner is Ana")
    desk.sync()
    laptop.sync(location)
    time.wait(days=40)
    again = desk.learn("The owner is Ana").reinforcement
    assert laptop.maintain().forgotten == 1
    held = meet(desk, laptop)
    assert (held[old.id].status, held[again].status) == ("forgotten", "active")


def test_the_past_is_what_this_machine_believed_then(desk, laptop, time):
    laptop.learn("Deploys happen on Friday")
    then = time()
    desk.learn("The kettle is in the left cupboard")
    meet(desk, laptop)
    assert desk.memories(believed_at=then).total == 0
    assert desk.memories(believed_at=time()).total == 2
