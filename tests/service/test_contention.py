import pytest

from doxa import Doxa, InputError, MemoricCode, NotFoundError
from doxa.domain.memoric.hashes import blake2b
from tests.support import doxa, doxa_json, statuses, texts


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
    with pytest.raises(InputError, match="no question"):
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
        patch.setattr("doxa.domain.rivals.hearings", lambda *arguments: {})
        patch.setattr("doxa.service.auditing.unjudged", lambda view: [])
        on = memory.learn("The nightly export to the warehouse is enabled")
        memory.learn("Quokkas buzz by vexed wizards")
        memory.learn("The nightly export to the warehouse is not enabled")
        audited = memory.audit()
        assert (audited.nominated, texts(audited.changed)) == (1, [on.text])
        assert memory.audit().nominated == 0


@pytest.mark.parametrize(("peaceful", "judged"), [("Caching is off", 0.5), ("Caching is on", 1)])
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
