import pytest

from doxa import Doxa, InputError, MemoricCode, NotFoundError
from doxa.memoric.hashes import blake2b
from tests.support import doxa, doxa_json, statuses, texts

P1, P2 = "The API runs on port 8080", "The API runs on port 9090"
GOOD, BAD = (1, 0), (0, 1)


@pytest.fixture
def agents(plain):
    return [plain.as_agent(name) for name in ("ana", "bo", "cy")]


@pytest.fixture
def asked(plain):
    return plain.learn("Which port should the API use?", kind="question", tags=["design"]).id


@pytest.fixture
def debate(plain):
    ana, bo = plain.as_agent("ana"), plain.as_agent("bo")
    asked = plain.learn("Which port should the API use?", kind="question", tags=["engineering"])
    plain.learn("Who orders lunch?", kind="question")
    options = {"answers": asked.id, "tags": ["engineering"]}
    first = ana.learn("The API runs on port 8080", confidence=0.9, **options)
    second = bo.learn("The API runs on port 9090", confidence=0.5, **options)
    ana.learn("Low ports need root", answers=asked.id)
    bo.learn("The gateway log says so", kind="evidence", ref="gw.log", supports=second.id)
    ana.learn("Use a socket", kind="rejected", reason="Windows lacks it", answers=asked.id)
    return asked, first, second


def records(memory):
    return {(each.author, each.domain): (each.good, each.bad) for each in memory.authors()}


def overall(memory):
    return {author: counts for (author, domain), counts in records(memory).items() if not domain}


def back(agent, claim, **options):
    agent.learn(f"Saw {claim.id}", kind="evidence", ref="log", supports=claim.id, **options)


def test_contention_ranks_open_questions_until_a_decision_resolves_them(plain, debate):
    asked, first, _ = debate
    hot, calm = plain.contention()
    assert (hot.question.id, hot.contention, hot.escalate) == (
        asked.id,
        pytest.approx(0.7 / 3),
        True,
    )
    assert (calm.contention, calm.escalate) == (0, False)
    blended = plain.contention(memoric_weight=0.25)[0].contention
    assert blended == pytest.approx(0.75 * hot.edge_signal + 0.25 * hot.scatter)
    assert (
        plain.wake()
        .text.split("## Open questions\n")[1]
        .splitlines()[0]
        .endswith("(contention 0.23)")
    )
    decision = plain.learn(first.text, kind="decision", answers=asked.id)
    assert [each.question.text for each in plain.contention()] == ["Who orders lunch?"]
    assert [hit.id for hit in plain.recall(first.text, 2)] == [decision.id, first.id]
    with pytest.raises(InputError, match="from 0 to 1"):
        plain.contention(memoric_weight=2)


def test_a_brief_puts_disputes_first_hides_authors_and_advises(plain, debate):
    asked, first, second = debate
    plain.as_agent("cy").learn("It answers there", kind="evidence", supports=first.id)
    brief = plain.brief("Which port for the API?")
    assert [item.id for item in brief.items[:2]] == [second.id, first.id]
    assert MemoricCode.from_base64(brief.items[1].code) == plain.memoric.code(first.id)
    assert ("Windows lacks it" in brief.text, "gw.log" in brief.text) == (True, True)
    assert not [
        name for name in ("'ana'", "'bo'", " ana", " bo ") if name in repr(brief.items) + brief.text
    ]
    assert (brief.escalate, brief.domain, brief.best.author) == (True, "engineering", "ana")
    small = plain.brief(asked.id, budget=400)
    assert (len(small.text) <= 400, len(small.items) + small.omitted) == (True, len(brief.items))
    with pytest.raises(InputError, match="not a question"):
        plain.brief(first.id)
    with pytest.raises(NotFoundError):
        plain.brief("Where is the moon?")


def test_nobody_gains_by_citing_itself_or_loses_by_being_wrongly_contradicted(plain, debate):
    _, first, second = debate
    bo = plain.as_agent("bo")
    bo.learn("We go with it", kind="decision", depends_on=second.id)
    bo.learn(second.text)
    assert records(plain) == {}
    bo.settle(second.id)
    assert (statuses(plain, first), records(plain)) == (["superseded"], {})


def test_a_record_counts_support_and_lost_disputes_and_moves_trust(plain, debate):
    _, first, _ = debate
    plain.settle(first.id)
    plain.learn("We go with it", kind="decision", depends_on=first.id)
    held = {
        (name, domain): counts
        for domain in (None, "engineering")
        for name, counts in (("ana", (1, 0)), ("bo", (0, 1)))
    }
    assert (records(plain), plain.authors()[0].record) == (held, 0.6667)
    assert plain.recall("Low ports", explain=True)[0].signals["trust"].value == 0.65
    plain.refute(first.id)
    assert records(plain) == {("ana", None): (0, 1), ("ana", "engineering"): (0, 1)}


def test_a_successor_answers_what_its_predecessor_did(plain, agents, asked):
    ana, bo, _ = agents
    ana.learn(P1, answers=asked)
    newer, rival = ana.learn("The API now runs on port 9090"), bo.learn("The API runs on port 7070")
    brief = plain.brief(asked)
    assert (brief.contention, [item.id for item in brief.items]) == (0.4, [newer.id, rival.id])


def test_a_question_stays_resolved_when_its_decision_is_replaced(plain, asked):
    first = plain.learn(P1, kind="decision", answers=asked)
    second = plain.learn("We use a socket", kind="decision", supersedes=first.id)
    assert plain.contention() == []
    plain.refute(second.id)
    assert [each.question.id for each in plain.contention()] == [asked]


def test_a_reworded_question_keeps_its_answers_and_its_domain(plain, agents, asked):
    agents[0].learn(P1, answers=asked)
    agents[1].learn(P2, answers=asked)
    reworded = plain.learn("Where do we listen?", kind="question", supersedes=asked).id
    assert [(each.question.id, each.contention) for each in plain.contention()] == [(reworded, 0.4)]
    brief = plain.brief(asked)
    assert (brief.question, brief.domain, len(brief.items)) == (reworded, "design", 2)
    assert plain.memoric.experiments()[0].sides == (1, 0)


def test_decisions_that_contradict_leave_the_question_open_and_escalate(plain, agents, asked):
    ana, bo, _ = agents
    first = ana.learn(P1, kind="decision", answers=asked, confidence=0.1)
    bo.learn(P2, kind="decision", answers=asked, confidence=0.1)
    assert [(each.contention, each.escalate) for each in plain.contention()] == [(0.1, True)]
    plain.settle(first.id)
    assert (plain.contention(), plain.brief(asked).escalate) == ([], False)


def test_a_contention_at_the_threshold_escalates(plain, agents, asked):
    for agent, text, confidence in zip(agents, (P1, P2, "Cats purr"), (0.2, 0.7, 1), strict=True):
        agent.learn(text, answers=asked, confidence=confidence)
    assert [(each.contention, each.escalate) for each in plain.contention()] == [(0.15, True)]


def test_a_brief_marks_what_is_objected_to_or_doubted(plain, agents, asked):
    objected, premise = plain.learn(P1, answers=asked), plain.learn("The config is app.toml")
    agents[1].refute(objected.id)
    plain.learn("Low ports need root", answers=asked, depends_on=premise.id)
    plain.learn("We read the environment", supersedes=premise.id)
    lines = [line.split("] ")[1] for line in plain.brief(asked).text.splitlines()[4:6]]
    assert lines == [f"(fact, contested, 0.80) {P1}", "(fact, doubted, 0.80) Low ports need root"]


def test_a_tight_brief_shows_both_sides_of_a_dispute_or_neither(plain, agents, asked):
    subjects = "port", "pool", "cache", "timeout"
    first = [agents[0].learn(f"{s} " * 40, key=f"a.{s}", answers=asked) for s in subjects]
    for subject, claim in zip(subjects, first, strict=True):
        agents[1].learn(f"No {subject}", key=f"b.{subject}", answers=asked, contradicts=claim.id)
    sizes = set()
    for budget in range(400, 2000, 50):
        brief = plain.brief(asked, budget=budget)
        shown = {item.id for item in brief.items}
        assert len(brief.text) <= budget
        assert all(shown & {*item.rivals} and f"[{item.id}]" in brief.text for item in brief.items)
        sizes.add(len(shown))
    assert sizes == {2, 4, 6, 8}


def test_credit_goes_by_who_made_the_link(plain, agents):
    ana, bo, _ = agents
    claim = ana.learn(P1)
    decision = bo.learn("We open the firewall", kind="decision", depends_on=claim.id)
    for text in ("Cats bark", "Redis is a compiler"):
        claim = ana.learn(text, supersedes=claim.id)
        ana.confirm(decision.id)
    ana.learn(P1, supersedes=claim.id)  # which takes the decision back
    assert overall(plain) == {"ana": GOOD}
    ana.learn("Lunch is at noon", supersedes=plain.recall(P1)[0].id)
    bo.confirm(decision.id)
    assert overall(plain) == {"ana": (2, 0)}


def test_a_premise_that_is_taken_back_vouches_for_no_other(plain, agents):
    ana, bo, _ = agents
    port, own = bo.learn(P1), ana.learn("Cats bark")
    ana.learn("We open the firewall", kind="decision", depends_on=[port.id, own.id])
    bo.learn(P2)
    bo.learn(P1)
    assert overall(plain) == {"bo": GOOD}


def test_a_claim_loses_to_a_decision_for_its_rival(plain, agents, asked):
    ana, bo, cy = agents
    ana.learn(P1, answers=asked)
    back(cy, bo.learn(P2, answers=asked))
    plain.learn(P1, kind="decision", answers=asked)
    assert overall(plain) == {"ana": GOOD, "bo": BAD}


def test_a_disputed_claim_that_goes_out_of_date_loses_nothing(plain, agents):
    claims = agents[0].learn(P1), agents[1].learn(P2)
    plain.learn("The API now runs on port 7070")
    assert (statuses(plain, *claims), overall(plain)) == (["superseded"] * 2, {})


@pytest.mark.parametrize("order", ["contradict first", "refute first", "replace first"])
def test_a_rival_cannot_damage_a_record_alone(plain, agents, order):
    ana, bo, _ = agents
    claim = ana.learn(P1)
    if order == "refute first":
        bo.refute(claim.id)
    rival = bo.learn(P2, supersedes=[claim.id] * (order == "replace first"))
    bo.refute(claim.id)
    plain.refute(rival.id)
    assert overall(plain) == {"bo": BAD}
    plain.refute(claim.id)
    assert overall(plain) == {"ana": BAD, "bo": BAD}


def test_only_someone_else_can_clear_a_refutation(plain, agents):
    ana, bo, cy = agents
    claim = ana.learn(P1)
    cy.refute(claim.id)
    for act in (ana.restore, ana.refute, ana.restore):
        act(claim.id)
        assert overall(plain) == {"ana": BAD}
    cy.refute(claim.id)
    bo.restore(claim.id)
    assert overall(plain) == {}
    cy.refute(claim.id)
    ana.restore(claim.id)
    back(bo, claim)
    assert overall(plain) == {"ana": GOOD}


def test_only_someone_else_can_clear_a_lost_dispute(plain, agents):
    ana, bo, cy = agents
    lost, won = ana.learn(P1), bo.learn(P2)
    cy.settle(won.id)
    ana.refute(won.id)
    ana.restore(lost.id)
    assert overall(plain) == {"ana": BAD}
    plain.refute(won.id)
    assert overall(plain) == {"bo": BAD}


def test_routing_names_only_a_record_above_a_newcomers_and_forgetting_does_not_help(
    plain, agents, asked
):
    ana, bo, _ = agents
    back(bo, ana.learn(P1, tags=["design"]))
    assert plain.brief(asked).best.author == "ana"
    wrong = [ana.learn(text, tags=["design"]).id for text in ("Cats bark", "Redis is a compiler")]
    for act in (plain.refute, ana.forget):
        for each in wrong:
            act(each)
        assert (records(plain)["ana", "design"], plain.brief(asked).best) == ((1, 2), None)


def test_an_agent_is_not_told_of_support_that_it_cannot_see(plain, agents):
    back(agents[1], agents[0].learn(P1), project="secret")
    plain.passports.issue("dee", projects=["shop"])
    assert (overall(plain), overall(plain.as_agent("dee"))) == ({"ana": GOOD}, {})


def test_an_audit_counts_the_claims_past_its_budget_as_waiting(monkeypatch):
    monkeypatch.setattr("doxa.beliefs.audit.SWEPT", 2)
    monkeypatch.setattr("doxa.beliefs.audit.unjudged", lambda view: [])
    with Doxa() as memory:
        for text in ("Cats purr", "Lunch is at noon", "Redis is a cache", P1, "Builds use make"):
            memory.learn(text)
        audits = [memory.audit() for _ in range(3)]
    assert [each.waiting for each in audits] == [3, 1, 0]
    assert "which leaves 3" in audits[0].notices[-1]


@pytest.mark.slow
def test_the_experiments_weigh_all_of_a_questions_claims(plain):
    for number in range(20):
        where = {"project": str(number)}
        where["answers"] = plain.learn("Which?", kind="question", **where).id
        claims = [plain.learn("Caching is on", key=key, **where).id for key in "abcdef"]
        if number < 10:
            plain.learn("Caching is off", key="g", contradicts=claims[0], **where)
    found = plain.memoric.experiments()
    assert [(each.value, each.sides) for each in found[:3]] == [(1, (10, 10))] * 3
    disputed, random = found[-1].sides
    assert (disputed, found[-1].sample) == (10, f"10+{random}")


def test_codes_follow_the_persona_and_the_ledger(store, clock):
    store.constitution.set("name: Ada\ndomains: [cooking, travel]")
    clock.day = "2025-01-03"
    old, new = (
        store.learn(f"It leaves at {hour}", key="train", tags=["travel"]) for hour in (8, 9)
    )
    code = store.memoric.code(old.id)
    assert (code.domains, code.hour, code.stale, code.successor) == (
        2,
        48,
        True,
        blake2b(new.id, 2),
    )
    ids, codes = store.memoric.codes()
    assert [
        ids[place] for place in codes.in_domains("travel", store.memoric.domains).nonzero()[0]
    ] == [new.id]
    with pytest.raises(InputError, match=r"Line 2.*six"):
        store.constitution.set("name: Ada\ndomains: [a, b, c, d, e, f, g]")


def test_the_audit_finds_by_simhash_what_a_write_did_not_nominate(monkeypatch):
    with Doxa() as memory, monkeypatch.context() as patch:
        patch.setattr("doxa.beliefs.learner.compare", lambda *arguments: {})
        patch.setattr("doxa.beliefs.audit.unjudged", lambda view: [])
        on = memory.learn("The nightly export to the warehouse is enabled")
        memory.learn("Quokkas buzz by vexed wizards")
        memory.learn("The nightly export to the warehouse is not enabled")
        audited = memory.audit()
        assert (audited.nominated, texts(audited.changed)) == (1, [on.text])
        assert memory.audit().nominated == 0


@pytest.mark.parametrize(("peaceful", "judged"), [("Caching is off", 0.5), ("Caching is on", 1)])
@pytest.mark.slow
def test_the_experiments_use_only_what_was_known_before_each_link(plain, peaceful, judged):
    assert {each.verdict for each in plain.memoric.experiments()} == {"too thin"}
    for number in range(24):
        asked = plain.learn("Which?", kind="question", project=str(number)).id
        options = {"answers": asked, "project": str(number)}
        first = plain.learn("Caching is on", key="a", **options)
        text = "Caching is off" if number % 2 else peaceful
        plain.learn(text, key="b", **options)
        for _ in range(3 * (number % 2)):  # the link comes later, and raises confidence too
            plain.learn(text, key="b", contradicts=first.id, project=str(number))
    events = plain.verify().events
    found = {(each.name, each.measure.split(",")[0]): each for each in plain.memoric.experiments()}
    figures = [found["disagreement", measure] for measure in ("simhash", "blake2b", "judge")]
    assert [(each.value, each.cases) for each in figures] == [(judged, 24)] * 3
    assert found["track records", "simhash"].verdict == "too thin"
    assert plain.verify().events == events


def test_the_commands(debate):
    assert "0.23! Which port" in doxa("contention").out
    assert len(doxa_json("brief", debate[0].id)["items"][0]["code"]) == 16
    assert "too thin" in doxa("experiments").out
    assert doxa_json("code", debate[1].id)["confidence"] == 27
    assert doxa_json("authors") == {"authors": []}
