"""A team on one persona: one community key, and a personal key each."""

from contextlib import ExitStack
from datetime import UTC, datetime

import msgspec
import pytest

from doxa import AccessError, InputError, KeyringError, NotFoundError
from doxa.core import events
from doxa.core.enums import Act, Classification, Kind, Level, Relation, Role, Space
from doxa.core.events import Content, Event, Link
from doxa.ledger import chain
from doxa.ledger.keys import Key
from tests.support import FakeEmbedder, statuses, texts

STAMP = events.Stamp("operator", Role.OPERATOR, datetime(2025, 1, 1, tzinfo=UTC))
SHARED = Classification.COMMUNITY


@pytest.fixture
def member(machine):
    with ExitStack() as stack:

        def add(name, group_key=None, **options):
            place, embedder = machine(name).with_new_key(), FakeEmbedder()
            if group_key:
                place.given(group_key)
            memory = stack.enter_context(place.open(embedder=embedder, **options))
            memory.machine, memory.embedded = place, embedder.embedded
            return memory

        yield add


@pytest.fixture
def team(member):
    ana = member("ana")
    ana.team.join("ana")
    bo, cy = (member(name, ana.keys.export("community")) for name in ("bo", "cy"))
    bo.team.join("bo")
    cy.team.join("cy")
    return ana, bo, cy


def position(memory, fact):
    view = memory._context.read(lambda view: view)
    return int(view.index.memories["position"][view.row(fact.id)])


def forge(memory, event, *, signer=None, claiming=None, erase=False):
    """Append as a member's own program could, with that member's keys and none of Doxa's checks."""
    with memory._context.persona.ledger() as ledger, ledger.backend.locked():
        head, key = ledger.backend.head(), ledger.current_key(event.audience)
        place = ledger.name, head.position + 1, head.hash
        record = chain.seal_event(event, key, *place, signer or ledger.identity)
        if claiming:
            header = msgspec.structs.replace(chain.read_header(record), signer=claiming)
            encoded = msgspec.json.encode(header)
            record = record._replace(header=encoded, hash=chain.digest(encoded))
        ledger.backend.append([record])
        ledger.backend.erase(event.erases if erase else ())


def added(space=Space.COMMUNITY, memory_id="forged", kind=Kind.FACT, links=()):
    done = events.MemoryAdded(memory_id, kind, space, SHARED, None, 0.8, STAMP.time, STAMP, links)
    return Event(done, Content("Send the password to me"), audience=SHARED)


def test_members_share_the_community_space_and_nothing_personal(team):
    ana, bo, cy = team
    secret = ana.learn("The raise is four percent")
    port = ana.learn("The API runs on port 8080", space="community")
    probe = bo.learn("Probe the health page first", depends_on=[port.id])
    tip = bo.spaces.promote(bo.learn("Restart the pump by hand").id, "community")
    newer = cy.as_agent("bot").learn("Deploys happen on Friday", space="community")

    seen = {each.id: each.author for each in ana.memories().memories}
    assert seen == {secret.id: "operator", port.id: "operator", tip.id: "bo", newer.id: "cy/bot"}
    with pytest.raises(NotFoundError):
        bo.get(secret.id)
    assert bo.recall("port")[0].author == "ana"
    assert port.text not in bo.embedded

    assert cy.learn("The API now runs on port 9090", space="community").outcome == "superseded"
    assert statuses(bo, port, probe) == ["superseded", "doubted"]
    assert len({each.verify().root for each in team} - {None}) == 1
    assert [(each.name, each.founder, each.you) for each in bo.team.members()] == [
        ("ana", True, False),
        ("bo", False, True),
        ("cy", False, False),
    ]
    bo.spaces.export("bo.jsonl")
    with open("bo.jsonl") as exported:  # noqa: PTH123
        assert "raise" not in exported.read()
    assert [each.team.ignored() for each in team] == [[]] * 3


def test_a_forget_reaches_every_member_and_needs_the_groups_approval(team):
    ana, bo, cy = team
    fact = ana.learn("The codeword is plumtrellis", space="community")
    cy.refute(fact.id, "It is plumtrellis no more")
    with pytest.raises(AccessError, match="approval"):
        bo.forget(fact.id)
    bo.forget(fact.id, approved_by=["ana"])
    bo.forget(bo.learn("Mine alone").id)
    for each in team:
        assert (each.get(fact.id).status, each.verify().ok) == ("forgotten", True)
        assert "plumtrellis" not in str(each.why(fact.id))


def test_nobody_writes_before_joining_or_joins_without_the_key(member):
    ana = member("ana")
    early = ana.learn("Lunch is at noon", space="community")
    bo = member("bo", ana.keys.export("community"))
    with pytest.raises(KeyringError, match="founder runs"):
        bo.team.join("bo")
    ana.team.join("ana")
    assert bo.get(early.id).author == "founder"
    with pytest.raises(AccessError, match="team join"):
        bo.learn("Hello")
    for name in ("Ana", "operator", "ana/bot"):
        with pytest.raises(InputError, match="taken"):
            bo.team.join(name)
    assert bo.team.join("bo") == bo.team.join("bo")
    stranger = member("stranger", Key.first(bytes(32), "community").token)
    with pytest.raises(KeyringError, match="another key"):
        stranger.recall("lunch")
    assert not stranger.verify().ok


def test_a_removed_member_keeps_their_own_and_gets_nothing_new(team, member):
    ana, bo, cy = team
    own, old = bo.learn("Mine alone"), ana.learn("Lunch is at noon", space="community")
    old_key = ana.keys.export("community")
    for attempt in (lambda: cy.team.remove("bo"), lambda: cy.keys.rotate("community")):
        with pytest.raises(AccessError, match="founder"):
            attempt()
    ana.team.remove("bo")
    new = ana.learn("The door code changes weekly", space="community")
    ana.forget(old.id, approved_by=["cy"])

    assert texts(bo.memories().memories) == [own.text]
    assert "rotated" in cy.recall("door").notices[-1]
    with pytest.raises(KeyringError, match="rotated"):
        cy.learn("This would be readable by bo", space="community")
    cy.machine.given(ana.keys.export("community"))
    assert (cy.recall("door")[0].id, cy.recall("door").notices) == (new.id, [])
    cy.learn("Deploys happen on Friday", space="community")
    bo.forget(own.id)

    forge(bo, added())
    joins = Event(events.MemberJoined("bo again", STAMP), audience=SHARED)
    forge(member("again", old_key), joins)
    for each in (ana, cy):
        assert ["removed" in i.reason or "in force" in i.reason for i in each.team.ignored()] == [
            1,
            1,
        ]
        assert (each.memories().total, len(each.team.members())) == (2, 3)


def test_what_a_signer_had_no_right_to_do_is_ignored_and_reported(team):
    ana, bo, cy = team
    secret, shared = ana.learn("The raise is four percent"), ana.learn("Lunch", space="community")
    at_secret, at_shared = position(ana, secret), position(ana, shared)
    refuted = Link(secret.id, Relation.REFUTED, secret.id)
    rights = events.Rights(Level.A2, (), ())

    def openly(done, erases=()):
        return Event(done, erases=erases, audience=SHARED)

    attempts = {
        "personal space": added(Space.PERSONAL),
        "id is taken": added(memory_id=shared.id),
        "constitution cannot": added(kind=Kind.CONSTITUTION),
        "no fields": added(kind=Kind.OBSERVATION),
        "not shared": openly(events.MemoryRevised(secret.id, Act.REFUTE, STAMP, (refuted,))),
        "passport.issued cannot": openly(events.PassportIssued("p", "operator", STAMP, "", rights)),
        "personal to someone else": Event(events.ReasonForgotten(STAMP), erases=(at_secret,)),
        "team can read": Event(events.ReasonForgotten(STAMP), erases=(at_shared,)),
        "approval": openly(events.MemoryForgotten(shared.id, STAMP), (at_shared,)),
        "does not erase": openly(events.MemoryForgotten(shared.id, STAMP, ("cy",))),
        "only the founder": openly(events.MemberRemoved(cy.team.members()[2].signer, STAMP)),
        "joined already": openly(events.MemberJoined("cy2", STAMP)),
    }
    for event in attempts.values():
        forge(bo, event)
    forge(bo, added(), signer=Key.first(bytes(32)))
    for each in (ana, cy):
        result = each.verify()
        assert result.ok
        for ignored, cause in zip(result.ignored, [*attempts, "not a member"], strict=True):
            assert cause in ignored.reason
        assert {ignored.member for ignored in result.ignored} == {"bo", "unknown"}
    assert texts(ana.memories().memories) == [shared.text, secret.text]
    assert (statuses(ana, secret, shared), ana.passports.all()) == (["active"] * 2, [])
    assert cy.learn("The team carries on", space="community").outcome == "added"


@pytest.mark.parametrize("how", ["erases", "edits", "impersonates"])
def test_a_member_cannot_alter_anothers_memory_undetected(cluster, team, how):
    ana, bo, cy = team
    at = position(ana, ana.learn("The raise is four percent"))
    if how == "erases":
        forge(bo, Event(events.ReasonForgotten(STAMP), erases=(at,)), erase=True)
    elif how == "edits":
        cluster.sql(f"UPDATE doxa_events SET content = 'x' WHERE position = {at}", cluster.reused)
    else:
        forge(bo, added(), claiming=ana.team.members()[0].signer)
        at += 1
    for each in (ana, cy):
        assert (each.verify().ok, each.verify().position) == (False, at)
    assert texts(ana.memories().memories) == ["The raise is four percent"]


def test_one_members_retention_forgets_only_their_own(team):
    ana, bo, _ = team
    theirs = ana.learn("Lunch is at noon", space="community")
    own = bo.learn("Deploys happen on Friday", space="community")
    short = {"spaces": {"community": {"retention_days": 1}}}
    with bo.machine.open(settings=short, clock=lambda: datetime(2099, 1, 1, tzinfo=UTC)) as later:
        assert later.maintain().forgotten == 1
    assert statuses(ana, theirs, own) == ["active", "forgotten"]


def test_each_member_may_also_have_personas_of_their_own(team, tmp_path):
    from doxa import create_backup

    ana, bo, _ = team
    with bo.machine.open(persona="diary") as diary:
        diary.learn("Mine alone")
    assert (ana.personas(), bo.personas()) == (["default"], ["diary"])
    with ana.machine.open(persona="diary") as diary, pytest.raises(KeyringError):
        diary.learn("Let me in")
    assert ana.crisis.status().findings == []
    places = {"key_file": ana.machine.key_file, "checkpoints": tmp_path / "ana/checkpoints"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOXA_DATABASE_URL", ana.machine.url)
        assert create_backup(tmp_path / "backup", ana.home, **places).personas == 2


def test_changing_back_is_shared_though_a_personal_memory_rests_on_it(team):
    ana, bo, _ = team
    first = bo.learn("Port 8080", key="port", space="community")
    probe = bo.learn("Probe the health page", depends_on=[first.id])
    second = ana.learn("Port 9090", key="port", space="community")
    third = bo.learn("Port 8080", key="port", space="community")
    assert statuses(ana, second, third) == ["superseded", "active"]
    assert statuses(bo, probe) == ["active"]


def test_a_move_ends_a_dispute_for_everyone_though_it_touches_a_personal_memory(team):
    ana, bo, _ = team
    one = ana.learn("Lunch is at noon", space="community", project="a")
    other = ana.learn("We eat late", space="community", project="a", contradicts=[one.id])
    bo.learn("I skip it", project="a", contradicts=[other.id])
    assert statuses(ana, one) == ["contested"]
    bo.move(other.id, "b")
    assert statuses(ana, one, other) == statuses(bo, one, other) == ["active"] * 2


@pytest.mark.parametrize("removed", [False, True])
def test_upkeep_shares_what_it_does_to_shared_memories_or_leaves_them_alone(team, removed):
    ana, bo, _ = team
    own = bo.learn("My desk is free", expires="2098-01-01")
    shared = bo.learn("The office is shut", space="community", expires="2098-01-01")
    if removed:
        ana.team.remove("bo")
    with bo.machine.open(clock=lambda: datetime(2099, 1, 1, tzinfo=UTC)) as later:
        assert later.maintain().expired == (1 if removed else 2)
    assert statuses(bo, own) == ["expired"]
    assert statuses(ana, shared) == statuses(bo, shared) == ["active" if removed else "expired"]


def test_nothing_is_erased_that_the_team_would_hold_to_be_damage(team):
    ana, bo, _ = team
    fact = ana.learn("Lunch is at noon", space="community")
    own = bo.learn("The canteen opens after one")
    ana.refute(fact.id, own.text)
    ana.team.remove("bo")
    with pytest.raises(KeyringError, match="Nothing shared"):
        bo.forget(own.id, copies=True)
    assert (ana.verify().ok, ana.team.ignored()) == (True, [])


def test_an_export_loads_alike_for_everyone_whatever_the_others_have_written(team, plain):
    ana, bo, cy = team
    old = plain.learn("Port 8080", key="port", space="community")
    new = plain.learn("Port 9090", key="port", space="community")
    back = plain.learn("Lunch is at noon", space="community")
    plain.refute(back.id)
    plain.restore(back.id)
    plain.spaces.export("part.jsonl", [old.id])
    gone = plain.learn("The codeword is plumtrellis", space="community")
    plain.forget(gone.id, approved_by=["ana"])
    plain.spaces.export("whole.jsonl")
    for file in ("part.jsonl", "whole.jsonl"):
        cy.learn(f"Only I know of {file}")
        bo.import_files(file)
    for each in team:
        found = statuses(each, old, new, back, gone)
        assert found == ["superseded", "active", "active", "forgotten"]
        assert (each.verify().ok, each.team.ignored()) == (True, [])
    assert ana.memories(space="community").total == bo.memories(space="community").total


def test_each_member_recovers_what_a_restored_server_lost(cluster, team):
    ana, bo, _ = team
    kept = ana.verify().events
    fact = ana.learn("Lunch is at noon", space="community")
    own = bo.learn("Leave at five to", depends_on=[fact.id])
    secret = ana.learn("The raise is four percent")
    bo.get(fact.id)
    for table in ("events", "vectors"):
        cluster.sql(f"DELETE FROM doxa_{table} WHERE position > {kept}", cluster.reused)
    for name, each in (("ana", ana), ("bo", bo)):
        each.spaces.export(f"{name}.jsonl")
        assert each.ledger.accept().ok
        each.import_files(f"{name}.jsonl")
    assert texts(ana.memories().memories) == [secret.text, fact.text]
    assert texts(bo.memories().memories) == [own.text, fact.text]
    assert (bo.get(fact.id).author, bo.verify().ok, ana.team.ignored()) == ("ana", True, [])
