"""A persona for each user, the common one, and how many stay open."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import pytest

from doxa import AccessError, Doxa, InputError, NotFoundError, Turn
from doxa.engine.open_persona import Persona
from doxa.view.view import View
from tests.forget.test_scans import decrypted
from tests.support import FakeEmbedder, doxa, doxa_json, request_of, snapshot, texts

REFUNDS = "Refunds are accepted within 30 days"


@pytest.fixture
def policy(memory):
    return memory.for_persona("policy")


@pytest.fixture
def ana(memory):
    return memory.for_user("ana", "policy")


@pytest.mark.usefixtures("backend")
def test_each_exact_id_has_a_memory_of_its_own(memory):
    ids = ["ana", "Ana", "ana ", "é", "e\u0301", "a\ud800", "a\ud801", "../x", 0, UUID(int=7)]
    for number, each in enumerate(ids):
        memory.for_user(each).learn(f"My number is {number}")
    for number, each in enumerate(ids):
        assert texts(memory.for_user(str(each)).recall("number")) == [f"My number is {number}"]
    assert memory.recall("number") == []
    assert memory.personas() == []


@pytest.mark.parametrize("bad", ["", " \n", None, True, 1.0, b"ana", "a" * 2001])
def test_what_is_no_id_is_refused(memory, bad):
    for verb in memory.for_user, memory.erase_user:
        with pytest.raises(InputError, match="user's id"):
            verb(bad)


def test_a_handle_creates_nothing_and_its_name_takes_the_key_and_outlives_a_rotation(
    plain, tmp_path
):
    before = snapshot(tmp_path)
    name = plain.for_user("ana").persona
    assert plain.erase_user("ana").ids == []
    assert not plain.has_persona("ana")
    assert snapshot(tmp_path) == before
    plain.keys.rotate()
    assert plain.for_user("ana").persona == name
    with Doxa(tmp_path / "other", key_file=tmp_path / "other-key") as other:
        assert other.for_user("ana").persona != name


def test_a_user_reaches_nothing_of_the_whole_store_and_an_agent_reaches_no_user(memory, ana):
    calls = {"for_user": ["bo"], "erase_user": ["bo"], "for_persona": ["x"], "has_persona": ["x"]}
    calls |= {"personas": [], "open_views": [], "doctor": [], "keys.export": []}
    calls |= {"crisis.status": [], "archives.archivists": []}
    calls |= {"sync": ["elsewhere"], "sync_status": [], "stop_sync": []}
    own = ana.with_passport(ana.passports.issue("operator").token)
    for handle in ana, own, ana.as_agent("bot"), memory.as_agent("bot"):
        for verb, arguments in calls.items():
            with pytest.raises(AccessError):
                attrgetter(verb)(handle)(*arguments)
    for call in lambda: memory.for_persona(ana.persona), lambda: memory.for_user(1, ana.persona):
        with pytest.raises(InputError, match="cannot be a user's"):
            call()


@pytest.mark.usefixtures("backend")
def test_searches_merge_both_personas_and_embed_the_query_once(memory, policy, ana):
    rule, own = policy.learn(REFUNDS), ana.learn("I asked for a refund of the kettle")
    policy.learn("The canteen opens at noon")
    embedder = memory._context.embedder
    embedder.embedded.clear()
    hits = ana.recall("refund", 2)
    assert embedder.embedded == ["refund"]
    assert {(hit.id, hit.common) for hit in hits} == {(rule.id, True), (own.id, False)}
    assert hits[0].score >= hits[1].score
    assert texts(ana.recall("refunds accepted", 1)) == [REFUNDS]
    assert texts(ana.as_agent("bot").ask("When are refunds accepted?").citations)[0] == REFUNDS
    assert ana.ask("Who painted it?").abstained
    assert f"[{rule.id}] (common)" in ana.context("refunds accepted").text
    assert ana.get(rule.id) == ana.why(rule.id).memory == policy.get(rule.id)
    assert ana.memories().total == 1


def test_both_share_one_budget(policy, ana):
    for handle in policy, ana:
        handle.learn(f"{'Some filler comes first. ' * 20}The parcel is in {handle.persona[:4]}.")
    hits = ana.recall("parcel", budget=300)
    assert [(hit.truncated, "parcel" in hit.text) for hit in hits] == [(True, True)] * 2
    assert sum(map(len, texts(hits))) <= 300
    tight = ana.recall("parcel", budget=150)
    assert (len(tight), tight.omitted) == (1, 1)
    cited = ana.ask("Some filler comes first", budget=300).citations
    assert len(cited) == 2
    assert sum(map(len, texts(cited))) <= 300


def test_rivals_stay_side_by_side(policy, ana):
    first = policy.learn("The parcel depot is in Leeds")
    second = policy.learn("Everything ships from York", contradicts=first.id)
    ana.learn_many(["My parcel went to the depot", "The depot is far"])
    ids = [hit.id for hit in ana.recall("The parcel depot is in Leeds")]
    assert abs(ids.index(first.id) - ids.index(second.id)) == 1
    ana.learn("The parcel depot is in Leeds, I think")
    scores = [hit.score for hit in ana.recall("The parcel depot is in Leeds")]
    assert scores == sorted(scores, reverse=True)


def test_a_common_memory_can_be_neither_changed_nor_linked_to(policy, ana):
    rule, own = policy.learn(REFUNDS).id, ana.learn("I want my money back").id
    events = policy.verify().events
    for call in (
        lambda: ana.forget([own, rule]),
        lambda: ana.refute(rule.upper()),
        lambda: ana.move(rule, "shop"),
        lambda: ana.supersede(own, rule),
        lambda: ana.as_agent("bot").learn("I have until May", depends_on=rule),
        lambda: ana.spaces.promote(rule, "public"),
    ):
        with pytest.raises(AccessError, match="belongs to the common persona"):
            call()
    ana.recall("refunds")
    assert (policy.verify().events, ana.get(own).status) == (events, "active")


def test_users_see_of_the_common_persona_only_what_an_agent_named_users_may(policy, ana):
    hidden = [
        policy.learn("The vault code is crisis", space="crisis"),
        policy.entries.write("map", {"vault": "unlabelled"}),
        policy.note("The vault is a private matter"),
    ]
    inner, outer = policy.learn("The vault is oak"), policy.learn("A vault tour", space="public")
    assert {hit.id for hit in ana.recall("vault")} == {inner.id, outer.id}
    assert ana.recall("vault", space="crisis") == ana.recall("vault", status="quarantined") == []
    policy.passports.issue("users", read_only="public")
    assert texts(ana.recall("vault")) == [outer.text]
    for each in *hidden, inner:
        for verb in ana.get, ana.why, ana.forget:
            with pytest.raises(NotFoundError):
                verb(each.id)
    policy.passports.revoke("users")
    own = ana.learn("My vault is full")
    hits = ana.recall("vault")
    assert texts(hits) == [own.text]
    assert "revoked" in hits.notices[0]


def test_a_common_persona_that_was_never_written_to_is_told_and_not_created():
    with Doxa(embedder=FakeEmbedder(), settings={"common_persona": "policy"}) as memory:
        ana = memory.for_user("ana")
        assert "'policy' was not read: it has never" in ana.ask("refunds").notices[0]
        assert not memory._context.store.folder("policy").exists()
        memory.for_persona("policy").learn(REFUNDS)
        hits = ana.recall("refunds")
        assert (texts(hits), hits.notices) == ([REFUNDS], [])


@pytest.mark.slow
def test_erasing_a_user_leaves_nothing_that_the_key_opens():
    word, settings = "plumtrellis", {"spaces": {"community": {"quorum": 3}}}
    with Doxa(embedder=FakeEmbedder(), settings=settings) as memory, Doxa() as elsewhere:
        user = memory.for_user(f"{word}@example.com")
        for space in "personal", "community", "public", "crisis":
            learned = user.learn(f"{word} is {space}", project=space, space=space, tags=[word])
            user.ingest(
                [Turn(word, f"I live in {word}", conversation=word)], space=space, form=True
            )
        user.refute(learned.id, word)
        user.entries.write(word, {word: word})
        user.constitution.set(f"name: {word}")
        request_of(user.as_agent("bot").forget_where, matching=word)
        user.wake()
        user.note(f"We decided to use {word}")
        user.sleep(handover=word)
        user.observations.record(word, {word: word}, classification="personal", correlation_id=word)
        memory.for_user("bo").learn("I like tea")
        seen = elsewhere.for_user(f"{word}@example.com")
        assert seen.recall(word)

        def traces():
            opened = SimpleNamespace(keys=memory.keys, _context=user._context)
            folder = memory._context.store.folder(user.persona)
            return [
                name for name, data in decrypted(opened, folder).items() if word.encode() in data
            ]

        foreseen = memory.erase_user(f"{word}@example.com", dry_run=True)
        assert traces()
        receipt = memory.erase_user(f"{word}@example.com")
        assert (receipt.ids, len(receipt.spaces), receipt.scrub_pending) == (foreseen.ids, 4, False)
        assert seen.recall(word, all_projects=True) == []
        assert traces() == []
        assert memory.erase_user(f"{word}@example.com").ids == []
        assert user.verify().ok
        assert texts(memory.for_user("bo").recall("tea")) == ["I like tea"]


def test_closing_a_handle_closes_nothing_and_closing_the_root_closes_all(plain):
    with plain.for_user("ana") as ana, plain.as_agent("bot"), plain.for_persona("default"):
        ana.learn("I like tea")
    assert ana.recall("tea")
    assert plain.recall("tea") == []
    plain.close()
    for call in lambda: ana.recall("tea"), lambda: plain.for_user("bo"), plain.ping:
        with pytest.raises(InputError, match="closed"):
            call()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts Linux's open files")
@pytest.mark.slow
def test_files_and_views_do_not_grow_with_the_users():
    def held():
        gc.collect()
        kinds = [type(each) for each in gc.get_objects()]
        return len(list(Path("/proc/self/fd").iterdir())), kinds.count(View), kinds.count(Persona)

    with Doxa(settings={"open_personas": 3}) as memory:
        first, counts = memory.for_user(0), []
        for number in range(20):
            memory.for_user(number).learn(f"My number is {number}")
            counts += [held()] if number in (5, 19) else []
        assert all(late <= early for early, late in zip(*counts, strict=True))
        assert memory.open_views() == 3
        assert texts(first.recall("number")) == ["My number is 0"]


def test_a_persona_in_use_is_neither_waited_for_nor_put_to_rest():
    with Doxa(settings={"open_personas": 1}) as memory, ThreadPoolExecutor(1) as pool:
        ana, bo = memory.for_user("ana"), memory.for_user("bo")
        ana.learn("I like tea")

        def look(view):
            pool.submit(bo.learn, "I like coffee").result(timeout=30)
            assert bo.recall("coffee")
            return ana._context.persona._main.views._view is view

        assert ana._context.read(look)
        assert bo.recall("coffee")
        assert memory.open_views() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_threads_and_forks_share_more_users_than_stay_open():
    with Doxa(settings={"open_personas": 2}) as memory:
        memory.for_persona("policy").learn(REFUNDS)

        def visit(number):
            user = memory.for_user(number % 5, "policy")
            user.ingest([Turn("me", f"Visit {number}")])
            return texts(user.recall("refunds"))

        for number in range(5):
            visit(number)
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(visit, range(5, 40))
            for number in range(40, 45):
                if not (child := os.fork()):
                    try:
                        os._exit(visit(number) != [REFUNDS])
                    finally:
                        os._exit(2)
                assert os.waitpid(child, 0)[1] == 0
            assert list(found) == [[REFUNDS]] * 35
        assert [memory.for_user(number).memories().total for number in range(5)] == [9] * 5


def test_the_command_line_works_as_a_user_and_erases_one(plain):
    doxa_json("learn", "I like tea", "--user", "ana")
    assert texts(plain.for_user("ana").recall("tea")) == ["I like tea"]
    for refused in ("mcp", "--user", "ana"), ("erase-user", "ana"):
        assert doxa(*refused).returncode == 2
    assert len(doxa_json("erase-user", "ana", "--yes")["ids"]) == 1
    assert plain.for_user("ana").recall("tea") == []
