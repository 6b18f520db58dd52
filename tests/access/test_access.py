import inspect
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from msgspec import Struct

from doxa import (
    AccessError,
    BudgetError,
    Doxa,
    InputError,
    NotFoundError,
    PassportError,
    Turn,
)
from doxa.core.events import Event, KeyRotated, Stamp
from doxa.engine.change import Change
from tests.support import ledger_events, request_of, statuses, texts


def test_a_token_is_stored_hashed_and_refused_as_soon_as_it_is_revoked(plain, home):
    token = plain.passports.issue("ana").token
    with Doxa() as elsewhere:
        ana = elsewhere.with_passport(token)
        assert ana.learn("The pump is new").author == "ana"
        assert token.split("_")[2] not in repr(ledger_events(plain))
        plain.passports.revoke("ana")
        for call in (ana.memories, lambda: ana.learn("More"), elsewhere.as_agent("ana").wake):
            with pytest.raises(PassportError, match="revoked"):
                call()
    assert [(each.name, each.state, each.token) for each in plain.passports.all()] == [
        ("ana", "revoked", None)
    ]


def test_a_wrong_replaced_or_expired_token_is_refused(store, clock):
    old, new = (store.passports.issue("ana", expires="2025-01-02").token for _ in range(2))
    for token in (old, new[:-1] + "x", "", None, "doxa_é_é"):
        with pytest.raises(PassportError) as refusal:
            store.with_passport(token)
        assert new[-20:-1] not in str(refusal.value)
    ana = store.with_passport(new)
    clock.day = "2025-01-03"
    with pytest.raises(PassportError, match="expire"):
        ana.recall("pump")


def test_a_budget_is_shared_by_processes_and_renewed_each_hour(store, clock):
    store.passports.issue("ana", budget=2)
    store.as_agent("ana").learn("The pump is new")
    with Doxa(author="ana", clock=clock) as ana:
        ana.recall("pump")
        with pytest.raises(BudgetError):
            ana.recall("pump")
        clock.day = "2025-01-02"
        assert ana.recall("pump")


def test_no_agent_raises_its_level_or_takes_another_name(plain):
    plain.passports.issue("root", "A2", spaces=["personal", "public", "crisis"])
    ana = plain.as_agent("ana")
    request = request_of(ana.spaces.promote, ana.learn("Mine").id, "community")
    for attempt in (
        lambda: ana.passports.issue("ana", "A2"),
        lambda: ana.passports.revoke("root"),
        lambda: ana.as_agent("root"),
        lambda: ana.as_agent("operator"),
        lambda: ana.approvals.approve(request),
        lambda: ana.keys,
        lambda: ana.ledger,
        lambda: ana.archives.archivists(),
        lambda: ana.spaces.export("out.jsonl"),
        lambda: ana.learn("Free for all", classification="public"),
        lambda: plain.as_agent("root", claimed=True).spaces.index("personal"),
        lambda: plain.as_agent("root", claimed=True).learn("Hello", space="public"),
    ):
        with pytest.raises(AccessError):
            attempt()
    assert plain.as_agent("root").learn("Hello", space="public").space == "public"


def test_every_verb_refuses_an_agent_that_has_no_capability(plain):
    """A verb added without a check shows up here."""
    plain.passports.issue("nobody", capabilities=[])
    nobody = plain.as_agent("nobody")
    plumbing = {
        "Doxa": {
            "as_agent",
            "with_passport",
            "close",
            "verify",
            "observer",
            "in_session",
            "in_checkout",
        },
        "Approvals": {"waiting", "get"},
        "Spaces": {"policies"},
        "Capture": {"state", "pause", "resume", "off", "on", "is_task"},
        "Lineage": {"get", "of_host", "for_host", "of_process", "end"},
    }
    groups = "spaces passports approvals entries observations quarantine "
    groups += "dispatches archives constitution memoric sessions capture overview"
    for holder in (nobody, *(getattr(nobody, name) for name in groups.split())):
        for name, method in inspect.getmembers(type(holder), inspect.isfunction):
            if name[0] != "_" and name not in plumbing.get(type(holder).__name__, ()):
                needed = [
                    p
                    for p in inspect.signature(method).parameters.values()
                    if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
                ]
                with pytest.raises(AccessError):
                    method(holder, *["x"] * (len(needed) - 1))


def test_a_passport_for_one_project_reads_global_memory_and_changes_neither_that_nor_others(plain):
    shared, other = plain.learn("Lunch is at noon"), plain.learn("The blog is slow", project="blog")
    plain.passports.issue("ana", projects="shop")
    ana = plain.as_agent("ana")
    own = ana.learn("The shop is slow", project="shop")
    assert texts(ana.memories(all_projects=True).memories) == [own.text, shared.text]
    for attempt in (
        lambda: ana.learn("Hello"),
        lambda: ana.learn("Hello", project="blog"),
        lambda: ana.ingest([Turn("Ana", "Hello")]),
        lambda: ana.recall("slow", project="blog"),
        lambda: ana.wake("blog"),
        lambda: ana.refute(shared.id),
        lambda: ana.move(own.id, None),
        lambda: ana.move(shared.id, "shop"),
    ):
        with pytest.raises(AccessError):
            attempt()
    with pytest.raises(NotFoundError):
        ana.get(other.id)


def test_an_agent_that_only_writes_learns_nothing_from_the_judge(plain):
    known = plain.as_agent("bo").learn("The API runs on port 8080")
    plain.passports.issue("drop", capabilities="write")
    for text in (known.text, "The API runs on port 9090"):
        learned = plain.as_agent("drop").learn(text)
        assert known.id not in repr(learned)
    assert statuses(plain, known) == ["contested"]


@pytest.mark.parametrize(("seen", "unseen"), [("community", "personal"), ("personal", "community")])
@pytest.mark.slow
def test_no_verb_shows_anything_from_a_space_out_of_sight(memory, seen, unseen):
    memory.passports.issue("ana", "A2", spaces=seen)
    memory.passports.issue("Zanzibar", spaces=["personal", "community"])
    ana, spy = memory.as_agent("ana"), memory.as_agent("Zanzibar")
    ana.wake()
    asked = ana.learn("Which port does the API use?", kind="question", space=seen)
    port = ana.learn("The API runs on port 8080", space=seen, answers=asked.id, key="port")
    hidden = [
        spy.learn(text, space=unseen, tags=["Zanzibar"], **options)
        for text, options in [
            ("The API runs on port 8080", {"key": "port"}),
            ("The Zanzibar API runs on port 9090", {"project": "Zanzibar"}),
            ("Is Zanzibar up?", {"kind": "question"}),
            ("The Zanzibar API port expired", {"expires": "2020-01-01"}),
        ]
    ]
    if unseen == "personal":
        spy.note("Zanzibar says the API runs on port 8080", broadcast=True, handover=True)
        memory.constitution.set("name: Zanzibar")
        links = {"depends_on": port.id, "supports": port.id, "answers": asked.id}
        hidden.append(spy.learn("Probe Zanzibar on that port", **links))
        hidden.append(spy.learn("Zanzibar disagrees", contradicts=port.id))
        memory.spaces.promote(port.id, unseen, "for Zanzibar")
    else:
        resting = memory.learn("The probe is right", depends_on=hidden[0].id)
        hidden.append(memory.spaces.promote(port.id, unseen, "for Zanzibar"))
        spy.refute(hidden[0].id, "Zanzibar moved")
        assert "out of your sight" in ana.get(resting.id).reason
    memory.refute(hidden[1].id, "Zanzibar is wrong")
    memory.observations.record("seen", {"at": "Zanzibar"}, space=unseen, classification=unseen)
    own = [each.id for each in memory.memories(space=seen).memories]
    own += [resting.id] if unseen == "community" else []
    everywhere = {"all_projects": True}
    replies = [
        ana.recall("API port", **everywhere).__dict__,
        ana.recall("API port", include_expired=True, true_at="2999-01-01", **everywhere),
        ana.ask("Which port does the API use?", **everywhere),
        ana.context("API port", **everywhere),
        ana.memories(**everywhere),
        ana.entries.find(**everywhere),
        ana.observations.query(**everywhere),
        ana.spaces.index(seen),
        ana.projects(),
        ana.disputes(**everywhere),
        ana.contention(**everywhere),
        ana.brief(asked.id),
        ana.authors(),
        ana.constitution.get(),
        ana.constitution.versions(),
        ana.memoric.codes(**everywhere)[0],
        ana.sessions.latest(**everywhere),
        ana.diff("2000-01-01", **everywhere),
        ana.read_notes(True),
        ana.wake(),
        [ana.why(each) for each in own],
        ana.forget(port.id, dry_run=True),
        ana.forget_where(matching="port", dry_run=True, **everywhere),
        ana.refute(port.id, dry_run=True),
        ana.learn("The API now runs on port 7070", space=seen, key="port"),
        ana.verify(),
    ]
    for each in hidden:
        for verb in (ana.get, ana.why, ana.refute, ana.forget, ana.entries.get, ana.memoric.code):
            with pytest.raises(NotFoundError):
                verb(each.id)
    for reply in map(repr, replies):
        assert not [each for each in ("Zanzibar", *(h.id for h in hidden)) if each in reply], reply
    assert (replies[0]["expired"], replies[-1].events) == (0, None)
    assert sum(each.memories for each in replies[8]) == replies[4].total == replies[7].entry_count


def test_a_proposal_waits_masked_and_never_replaces_what_came_after_it(store, clock):
    store.passports.issue("intern", "A0")
    intern = store.as_agent("intern")
    with pytest.raises(InputError):
        intern.learn(" ")
    with pytest.raises(AccessError, match="may not change the public"):
        intern.learn("Hello", space="public")
    request = request_of(intern.learn, "8080, with DB_PASSWORD=hunter2hunter2", key="port")
    assert request_of(intern.learn, "8080, with DB_PASSWORD=hunter2hunter2", key="port") == request
    [waiting] = store.approvals.waiting()
    assert (waiting.arguments["text"], store.memories().total) == (
        "8080, with DB_PASSWORD=[secret]",
        0,
    )
    assert store.as_agent("bo").approvals.waiting() == []
    clock.day = "2025-01-05"
    store.as_agent("bo").learn("9090", key="port")
    assert store.approvals.approve(request).result.status == "superseded"
    assert (intern.approvals.get(request).state, intern.approvals.get(request).arguments) == (
        "approved",
        {},
    )
    with pytest.raises(InputError, match="approved already"):
        store.approvals.approve(request)
    assert store.verify().ok


@pytest.mark.usefixtures("backend")
def test_a_request_is_carried_out_only_within_the_passport_as_it_stands(plain):
    plain.passports.issue("intern", "A0")
    request = request_of(plain.as_agent("intern").learn, "The pump is new")
    plain.passports.revoke("intern")
    with pytest.raises(PassportError):
        plain.approvals.approve(request)
    assert plain.approvals.reject(request, "It left").reason == "It left"
    assert (plain.approvals.waiting(), plain.memories().total) == ([], 0)


def test_a_remembered_approval_covers_one_agent_verb_and_space_until_it_ends(store, clock):
    ana, bo = store.as_agent("ana"), store.as_agent("bo")
    first, second, third, fourth = (ana.learn(f"Fact {n}", key=n).id for n in "abcd")
    request = request_of(ana.spaces.promote, first, "community")
    with pytest.raises(InputError, match="reason"):
        store.approvals.approve(request, remember=True)
    given = store.approvals.approve(
        request, "Trusted", remember=True, expires="2025-02-01"
    ).remembered
    assert (given.agent, given.issuer, given.reason) == ("ana", "operator", "Trusted")
    assert ana.spaces.promote(second, "community").space == "community"
    request_of(ana.spaces.promote, third, "public")
    request_of(bo.spaces.promote, third, "community")
    request_of(ana.forget_where, matching="Fact", space="personal")
    clock.day = "2025-02-02"
    request_of(ana.spaces.promote, third, "community")
    clock.day = "2025-01-02"
    store.approvals.revoke(given.id)
    request_of(ana.spaces.promote, fourth, "community")


def test_the_queue_is_bounded(plain, monkeypatch):
    monkeypatch.setattr("doxa.engine.approval_queue.MOST_WAITING", 1)
    request_of(plain.as_agent("ana").forget_where, matching="one")
    with pytest.raises(AccessError, match="the limit"):
        plain.as_agent("ana").forget_where(matching="two")


def test_a_remembered_approval_goes_neither_to_a_namesake_nor_beyond_the_passport(plain):
    plain.passports.issue("ana", projects="shop")
    first, second, third = (
        plain.learn(name, project="shop").id for name in ("One", "Two", "Three")
    )
    ana = plain.as_agent("ana")
    plain.approvals.approve(request_of(ana.forget, first), "Tidy", remember=True)
    request_of(plain.as_agent("ana", claimed=True).forget, second)
    request_of(ana.forget, plain.learn("Everyone's").id)
    assert ana.forget(second).ids == [second]
    plain.passports.issue("ana", read_only="personal")
    request_of(ana.forget, third)
    assert plain.approvals.remembered() == []


def test_a_sealed_payload_waits_unchanged_and_is_written_once(plain):
    plain.passports.issue("intern", "A0")
    sealed = {"secret": "Zm9vYmFyYmF6cXV4MTIz"}
    options = {"encoding": "sealed-json-v1", "encryption": sealed, "classification": "personal"}
    request = request_of(plain.as_agent("intern").entries.write, "box", sealed, **options)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(plain.approvals.approve, request) for _ in range(4)]
    assert [each.exception() for each in tries].count(None) == 1
    [entry] = plain.entries.find().entries
    assert (entry.payload.body, entry.payload.encryption) == (sealed, sealed)
    with pytest.raises(AccessError, match="cannot wait"):
        plain.as_agent("intern").note("Hello")
    request_of(plain.as_agent("intern").learn, "Hello", reason="\ud800 so")


def test_writing_a_ref_again_tells_nothing_of_its_fate_out_of_sight(plain):
    plain.passports.issue("relay", spaces="public")
    write = partial(plain.as_agent("relay").entries.write, "post", {}, space="public", ref="r1")
    plain.refute(plain.quarantine.accept(write().id).id, "A private reason")
    assert (write().status, write().reason) == ("quarantined", None)


def test_an_event_that_the_access_check_does_not_allow_or_know_is_refused(plain):
    class Unknown(Struct, tag="unknown"):
        stamp: Stamp

    context, events = plain.as_agent("bo")._context, plain.verify().events
    for event, error in ((KeyRotated, AccessError), (Unknown, AssertionError)):
        with pytest.raises(error):
            context.write(lambda view, event=event: Change([Event(event(context.stamp()))]))
    assert plain.verify().events == events
