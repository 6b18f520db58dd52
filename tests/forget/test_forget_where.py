import json
import shutil
from pathlib import Path

import pytest

from doxa import AccessError, Doxa, InputError, Turn
from tests.support import ledger_events, request_of, statuses, view_file


@pytest.fixture
def held(plain):
    said = Turn("Ana", "Morning", conversation="c1", at="2024-03-01")
    return {
        "tagged": plain.learn("The pump is new", tags=["vault"], project="shop").id,
        "bo's": plain.as_agent("bo").learn("Lunch is free", project="shop").id,
        "turn": plain.ingest([said], project="shop").ids[0],
        "note": plain.note("Ask about PLUM\ntrellises", project="shop").id,
        "global": plain.learn("The lift is old", tags=["vault"]).id,
        "blog": plain.learn(
            "Posts are short", attributes={"code": "plum trellis"}, project="blog"
        ).id,
    }


@pytest.mark.parametrize(
    ("where", "gone"),
    [
        ({"tags": "vault", "project": "shop"}, {"tagged"}),
        ({"tags": "vault"}, {"global"}),
        ({"author": "bo", "all_projects": True}, {"bo's"}),
        ({"author": "bo", "tags": "vault", "all_projects": True}, set()),
        ({"author": "nobody", "all_projects": True}, set()),
        ({"until": "2024-03-01", "project": "shop"}, {"turn"}),
        ({"conversation": "c1", "project": "shop"}, {"turn"}),
        ({"matching": "plum trellis", "all_projects": True}, {"note", "blog"}),
        ({"everything": True, "project": "shop"}, {"tagged", "bo's", "turn", "note"}),
        ({"everything": True, "project": "typo"}, set()),
        (
            {"everything": True, "all_projects": True},
            {"tagged", "bo's", "turn", "note", "global", "blog"},
        ),
    ],
)
def test_a_filter_takes_just_what_its_dry_run_showed(plain, held, where, gone):
    events = plain.verify().events
    foreseen = plain.forget_where(**where, dry_run=True)
    assert plain.verify().events == events
    assert (
        set(foreseen.ids) == set(plain.forget_where(**where).ids) == {held[name] for name in gone}
    )
    assert {name for name in held if plain.get(held[name]).status == "forgotten"} == gone
    assert plain.verify().ok


@pytest.mark.parametrize(
    "where",
    [
        {},
        {"project": "shop"},
        {"all_projects": True},
        {"space": "personal"},
        {"tags": None},
        {"tags": []},
        {"tags": [], "author": "bo"},
        {"matching": ""},
        {"matching": " \n"},
        {"author": ""},
        {"conversation": ""},
        {"everything": True, "tags": "vault"},
        {"everything": True, "space": []},
        {"everything": True, "project": ""},
        {"everything": True, "tag": "vault"},
        {"everything": True, "dryrun": True},
    ],
)
def test_an_empty_filter_is_refused(plain, held, where):
    with pytest.raises(InputError):
        plain.forget_where(**where)
    assert plain.memories(all_projects=True).total == 5


def test_each_space_has_its_own_policy_and_a_refusal_takes_nothing(config):
    config.write_text(config.read_text() + "spaces.community.quorum = 2\n")
    with Doxa() as memory:
        own, team, world, crisis = (
            memory.learn("Old news", space=space)
            for space in ("personal", "community", "public", "crisis")
        )
        for approvers in (None, ["Ana"], ["Ana", "ana"]):
            with pytest.raises(AccessError, match="at least 2"):
                memory.forget_where(matching="news", approved_by=approvers)
        assert statuses(memory, own, team, world) == ["active"] * 3
        receipt = memory.forget_where(matching="news", approved_by=["Ana", "Bo"], reason="Wrong")
        assert (receipt.spaces, receipt.copies[0].id) == (
            {"personal": 1, "community": 1, "public": 1},
            crisis.id,
        )
        assert "approval of Ana, Bo" in memory.get(team.id).reason
        assert memory.spaces.publish("out.jsonl").tombstones == 1
        assert json.loads(Path("out.jsonl").read_text())["reason"].endswith(": Wrong")
        for grounds in ({}, {"override": True}, {"reason": "Moved"}):
            with pytest.raises(AccessError, match="override with a reason"):
                memory.forget(crisis.id, **grounds)
        assert memory.forget(crisis.id, override=True, reason="Moved").ids == [crisis.id]


def test_copies_are_reported_by_place_and_can_be_taken(plain, home):
    text = "The codeword is plumtrellis"
    secret = plain.learn(text)
    plain.ingest(
        [Turn("Ana", f"So {text.lower()}, right?"), Turn("Bo", f"{text}es")], project="shop"
    )
    plain.note(f"Remember: {text}")
    plain.note(f"Next: {text}", handover=True)
    plain.spaces.promote(secret.id, "public")
    wrong = plain.learn("The door is open")
    plain.refute(wrong.id, f"No: {text}")
    plain.learn("Use a key", kind="rejected", reason=f"Since {text}")
    plain.passports.issue("intern", "A0")
    request_of(plain.as_agent("intern").learn, f'She said\n"{text}"')
    resting = plain.learn("Whisper it", depends_on=secret.id)
    foreseen = plain.forget(secret.id, dry_run=True)
    assert [each.place for each in foreseen.copies] == [
        "turn",
        "note",
        "spark",
        "promoted",
        "memory",
        "reason",
        "request",
    ]
    assert foreseen.doubted == [resting.id]
    assert plain.forget(secret.id, copies=True).copies == []
    for _ in ("live", "rebuilt"):
        left = [each.content.text for each in ledger_events(plain) if each.content]
        assert left == [f"{text}es", wrong.text, resting.text]
        assert (statuses(plain, wrong), plain.approvals.waiting(), plain.verify().ok) == (
            ["refuted"],
            [],
            True,
        )
        shutil.rmtree(view_file(home).parent)


def test_a_whole_persona_leaves_no_words(plain, held):
    plain.constitution.set("name: Ada")
    plain.refute(held["global"], "It is new")
    request_of(plain.as_agent("bo").forget_where, matching="lunch")
    plain.forget(held["blog"], reason="Asked to")
    plain.forget_where(everything=True, all_projects=True)
    assert [each.content for each in ledger_events(plain) if each.content] == []


def test_an_agent_forgets_only_its_own_and_by_id(plain):
    ana = plain.as_agent("ana")
    own, repeated = ana.learn("The pump is new"), ana.learn("Lunch is free")
    team, other = ana.learn("We ship on Friday", space="community"), plain.learn("The lift is old")
    plain.learn(repeated.text)
    requests = [request_of(ana.forget, each.id) for each in (repeated, other, team)]
    wide = request_of(ana.forget_where, matching="pump")
    request_of(ana.forget, own.id, copies=True)
    with pytest.raises(AccessError, match="Only the operator"):
        ana.forget(team.id, approved_by="Bo")
    assert plain.approvals.preview(wide).ids == ana.forget(own.id).ids == [own.id]
    with pytest.raises(AccessError, match="group's approval"):
        plain.approvals.approve(requests[2])
    plain.approvals.approve(requests[2], approved_by="Bo")
    plain.approvals.approve(requests[1])
    assert statuses(plain, repeated, other, team) == ["active", "forgotten", "forgotten"]


def test_an_approved_wide_forget_reaches_no_further_than_the_agent_sees(plain):
    plain.passports.issue("ana", projects="shop")
    seen, unseen = (plain.learn("Old news", project=name) for name in ("shop", "blog"))
    plain.approvals.approve(
        request_of(plain.as_agent("ana").forget_where, matching="news", all_projects=True)
    )
    assert statuses(plain, seen, unseen) == ["forgotten", "active"]


def test_an_import_skips_a_forgotten_source_by_its_ref_and_never_by_its_text(plain, tmp_path):
    def said(text, ref, **more):
        return Turn("Ana", text, conversation="c1", ref=ref, **more)

    [gone] = plain.ingest([said("The codeword is plum", "1")], project="shop").ids
    plain.forget(gone)
    again = plain.ingest(
        [said("Edited since", "1"), said("The codeword is plum", "2")], project="shop"
    )
    assert (again.ids[0], again.forgotten, again.added, again.known) == (gone, 1, 1, 0)
    assert plain.ingest([said("Another chat", "1")], project="blog").added == 1

    file = tmp_path / "chat.jsonl"
    file.write_text(
        '{"speaker": "Ana", "text": "One", "ref": "a", "at": "2024-03-01T09:00"}\n'
        '{"speaker": "Bo", "text": "Two", "at": "2024-03-01T09:01"}\n'
    )
    plain.import_files(file, project="chat")
    plain.forget_where(everything=True, project="chat")
    assert plain.import_files(file, project="chat", form=True).forgotten == 2
    assert plain.import_files(file, project="elsewhere").forgotten == 2
    file.write_text(file.read_text().replace("Two", "Six"))
    assert plain.import_files(file, project="chat").forgotten == 2


def test_neither_origins_nor_small_talk_nor_addresses_make_a_match(plain):
    kept = plain.learn("The health check returns 200 OK", branch="acme", ref="acme.md")
    plain.archives.add("attic", "acme-backups")
    plain.ingest([Turn("Ana", text, conversation="c1") for text in ("OK.", "The health check")])
    assert plain.forget_where(matching="acme", copies=True).ids == []
    assert len(plain.forget_where(conversation="c1", copies=True).ids) == 2
    assert (statuses(plain, kept), len(plain.archives.archivists())) == (["active"], 1)


@pytest.mark.usefixtures("backend")
def test_reasons_and_requests_go_with_what_they_are_about(plain):
    secret = plain.learn("Ana has a diagnosis")
    plain.spaces.declassify(secret.id, "export", "care", reason="Ana agreed")
    plain.forget(secret.id)
    assert plain.spaces.declassifications()[0].reason is None
    plain.passports.issue("intern", "A0")
    plum, merger, other = (
        request_of(plain.as_agent("intern").learn, text, project=project)
        for text, project in (("Plum is the code", None), ("A merger", "acme"), ("Hello", "shop"))
    )
    asked = request_of(plain.as_agent("ana").forget_where, matching="plum", copies=True)
    decided = plain.approvals.approve(asked)
    assert (decided.request.state, [each.id for each in decided.result.reasons]) == (
        "approved",
        [plum],
    )
    assert plain.forget_where(everything=True, project="acme").reasons[0].id == merger
    assert [each.id for each in plain.approvals.waiting()] == [other]


def test_a_dry_run_says_what_would_be_refused(plain):
    team = plain.learn("We ship on Friday", space="community")
    assert "group's approval" in plain.forget(team.id, dry_run=True).refusal
    assert plain.forget(team.id, dry_run=True, approved_by="Ana").refusal is None
