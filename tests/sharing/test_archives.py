import hashlib
import json
from pathlib import Path

import pytest

from doxa import AccessError, Doxa, InputError, NotFoundError, Turn, import_keys
from tests.support import TOO_DEEP, doxa, snapshot, texts


def steps(memory, done):
    found = memory.observations.query(correlation_id=done.id).observations[::-1]
    return [each.kind.removeprefix("archival-") for each in found]


@pytest.fixture
def member(tmp_path):
    """Someone else, with a store and a key of their own."""
    with Doxa(tmp_path / "other", key_file=tmp_path / "other.key") as opened:
        yield opened


@pytest.mark.parametrize("url", ["attic", "memory://attic"])
def test_memories_come_back_through_the_judge_and_only_once(store, clock, url, tmp_path):
    url = url.replace("://", f"://{tmp_path.name}/")
    store.learn("The API runs on port 8080", project="shop", tags=["ops"])
    store.ingest([Turn("Ana", "Morning", conversation="c1")], project="shop")
    store.archives.add("attic", url)
    sent = store.archives.send("attic", all_projects=True)
    assert (sent.memories, steps(store, sent)) == (2, ["handoff-requested", "handoff-accepted"])
    assert store.archives.retrieve("attic", sent.id).added == 0
    clock.day = "2025-06-01"
    with Doxa(persona="new", clock=clock) as fresh:
        fresh.learn("The API runs on port 9090", project="shop")
        fresh.archives.add("attic", url)
        done = fresh.archives.retrieve("attic")
        assert (done.added, steps(fresh, done)) == (2, ["retrieval-requested", "retrieval-found"])
        assert texts(fresh.memories(project="shop").memories) == [
            "Morning",
            "The API runs on port 9090",
        ]
        assert fresh.archives.retrieve("attic").added == 0
        fresh.forget(done.ids)
        assert fresh.archives.retrieve("attic").state == "tombstoned"


def test_a_package_is_sealed_and_its_manifest_checks_it(plain):
    plain.learn("The codeword is plumtrellis", project="shop")
    plain.archives.add("attic", "attic")
    [package] = plain.archives.send("attic", project="shop").packages
    assert not [
        data for data in snapshot(Path("attic")).values() if b"plum" in data or b"shop" in data
    ]
    body, manifest = Path(f"attic/{package}.package"), Path(f"attic/{package}.json")
    listed = json.loads(manifest.read_text())
    assert listed["sha256"] == hashlib.sha256(body.read_bytes()).hexdigest()
    body.write_bytes(b"AAAA" + body.read_bytes()[4:])
    assert "hashes" in plain.archives.retrieve("attic").problem
    digests = {"sha256": body.read_bytes(), "items": body.read_bytes().strip()}
    whole, line = (hashlib.sha256(data).hexdigest() for data in digests.values())
    manifest.write_text(json.dumps(listed | {"sha256": whole, "items": [line]}))
    for wanted, cause in ((package, "changed"), ("../other", "no such package")):
        done = plain.archives.retrieve("attic", wanted)
        assert (steps(plain, done)[-1], cause in done.problem) == ("retrieval-unavailable", True)
    manifest.write_text(TOO_DEEP)
    assert "manifest is damaged" in plain.archives.retrieve("attic", package).problem


def test_a_member_with_the_group_key_gets_the_community_and_nothing_personal(
    plain, member, tmp_path
):
    own = plain.learn("My own plan")
    plain.learn("We ship on Friday", space="community")
    plain.learn("We have a logo", space="public")
    for memory in (plain, member):
        memory.archives.add("team", "team", "community")
    with pytest.raises(AccessError, match="Nothing was sent"):
        plain.archives.send("team", [own.id])
    assert not Path("team").exists()
    sent = plain.archives.send("team")
    assert (len(sent.packages), sent.withheld) == (2, 1)
    assert (member.archives.retrieve("team").state, member.memories().total) == ("denied", 0)
    import_keys(plain.keys.export("community"), tmp_path / "other.key")
    assert member.archives.retrieve("team").added == 2
    assert {(each.text, each.space, each.author) for each in member.memories().memories} == {
        ("We ship on Friday", "community", "operator (archive)"),
        ("We have a logo", "public", "operator (archive)"),
    }
    assert member.keys.info("community").current == plain.keys.info("community").current
    assert member.learn("We do not ship on Friday", space="community").outcome == "superseded"
    assert member.verify().ok


def test_a_failed_handoff_records_what_had_already_gone(plain, monkeypatch):
    monkeypatch.setattr("doxa.sharing.archive_pack.PACKAGE_ITEMS", 1)
    monkeypatch.setattr("doxa.sharing.archives.new_id", lambda: "h000000000000")
    plain.learn_many(["The pump is new", "Lunch is free", "The lift is old"])
    plain.archives.add("attic", "attic")
    Path("attic/h000000000000-2.package").mkdir(parents=True)
    done = plain.archives.send("attic")
    assert (done.state, done.packages) == ("failed", ["h000000000000-1"])
    [failed] = plain.observations.query("archival-handoff-failed").observations
    assert (failed.fields["packages"], failed.fields["failed"]) == (
        done.packages,
        "h000000000000-2",
    )
    assert plain.archives.packages("attic") == done.packages


def test_archivists_are_listed_without_passwords(plain):
    plain.archives.add("far", "memory://ana:hunter2hunter2@attic", "public")
    assert "hunter2" not in repr(plain.archives.archivists())
    with pytest.raises(InputError, match="Nothing can be archived"):
        plain.archives.send("far")
    with pytest.raises(InputError, match="fsspec"):
        plain.archives.add("odd", "nonsense://attic")
    plain.archives.remove("far")
    with pytest.raises(NotFoundError):
        plain.archives.send("far")


@pytest.mark.slow
def test_the_commands(plain):
    plain.learn("The pump is new")
    doxa("archive", "add", "attic", "attic")
    assert doxa("archive", "retrieve", "attic").returncode == 7
    assert "1 memory in 1 package" in doxa("archive", "send", "attic").out
    assert "0 added, 1 already here" in doxa("archive", "retrieve", "attic").out


def test_a_new_store_gets_neither_what_was_withdrawn_nor_guesses_nor_a_turn_twice(store, clock):
    said = Turn("Ana", "I live in Paris", conversation="c1", ref="1")
    store.ingest([said], form=True)
    secret, wrong, back = store.learn_many(["The code is plum", "Lunch is free", "The lift is old"])
    store.archives.add("attic", "attic")
    assert store.archives.send("attic").withheld == 1
    store.forget(secret.id)
    for day, revise, memory in (
        ("02", store.refute, wrong),
        ("03", store.refute, back),
        ("04", store.restore, back),
    ):
        clock.day = f"2025-01-{day}"
        revise(memory.id)
        store.archives.send("attic")
    with Doxa(persona="new") as fresh:
        fresh.archives.add("attic", "attic")
        assert fresh.archives.retrieve("attic").tombstoned == 2
        assert fresh.ingest([said]).known == 1
        assert set(texts(fresh.memories().memories)) == {said.text, back.text}


def test_a_key_file_belongs_to_the_group_that_it_joined_last(plain, member, key_file):
    own, other = plain.keys.export("community"), member.keys.export("community")
    for joined in (own, other, own):
        import_keys(joined, key_file)
        assert plain.keys.export("community") == joined
