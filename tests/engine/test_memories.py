import time
from datetime import UTC, datetime

import pytest

from doxa import Doxa, InputError, IntegrityError, NotFoundError, StorageError, Turn
from doxa.engine.view_keeper import UNSAVED_SECONDS
from tests.support import FakeEmbedder, snapshot, texts


def test_a_memory_comes_back_as_it_was_learned():
    now = datetime(2024, 3, 1, 12, tzinfo=UTC)
    with Doxa(author="builder", clock=lambda: now) as memory:
        learned = memory.learn(
            "Ship on Tuesdays",
            project="shop",
            kind="rule",
            tags=["ops", "ops"],
            attributes={"team": "web"},
            confidence=0.7,
            at="2024-02-01T09:00+09:00",
            ref="notes.md:3",
        )
    assert (learned.outcome, learned.related) == ("added", [])
    with Doxa() as memory:
        got = memory.get(f" {learned.id.upper()} ")
    assert vars(got).items() <= vars(learned).items()
    assert (got.status, got.kind, got.author, got.tags) == ("active", "rule", "builder", ["ops"])
    assert (got.at.isoformat(), got.recorded_at) == ("2024-02-01T09:00:00+09:00", now)


def test_an_unknown_id_is_a_clear_error(plain):
    for verb in (plain.get, plain.forget, plain.ledger.prove, lambda i: plain.move(i, None)):
        with pytest.raises(NotFoundError, match="No memory has the id 'nope'"):
            verb("nope")


def test_each_project_sees_only_its_own_and_the_global(memory):
    names = ["lab_1", "labx1", "lab_10", "lab%", "LAB_1"]
    for name in names:
        memory.learn(f"The sample in {name} is frozen", project=name)
    memory.learn("Every sample needs a label")
    for name in names:
        assert {hit.project for hit in memory.recall("sample", project=name)} == {name, None}
    assert texts(memory.recall("sample")) == ["Every sample needs a label"]
    assert texts(memory.recall("sample", project="new")) == ["Every sample needs a label"]
    assert len(memory.recall("sample", all_projects=True)) == 6
    assert [(p.name, p.memories) for p in memory.projects()] == [
        (name, 1) for name in (None, *sorted(names))
    ]


def test_another_projects_memories_change_no_score(memory):
    memory.ingest([Turn("Ana", "The pump is new"), Turn("Bo", "Which pump?")], project="a")
    ask = {"project": "a", "explain": True, "now": "2030-01-01"}
    before = memory.recall("Cy pump", **ask)
    memory.ingest([Turn("Cy", "pump pump")] * 20, project="b")
    assert memory.recall("Cy pump", **ask) == before


def test_a_memory_moves_between_a_project_and_global(memory):
    learned = memory.learn("Use tabs", project="a")
    assert memory.move(learned.id, None).project is None
    assert texts(memory.recall("tabs", project="b")) == ["Use tabs"]
    memory.move(learned.id, "c")
    assert memory.recall("tabs", project="b") == []
    assert memory.get(learned.id).project == "c"


def test_personas_share_nothing_whatever_their_names(home):
    names = ["default", "Default", "../escape", "ana@example.com"]
    for name in names:
        with Doxa(persona=name) as memory:
            assert memory.recall("secret") == []
            memory.learn(f"The secret of {name}")
    with Doxa(persona="only read") as memory:
        assert memory.recall("secret") == []
        assert memory.personas() == sorted(names)
    assert all(file.parent.parent == home / "personas" for file in home.parent.rglob("ledger.db"))


def test_listing_pages_from_the_last_stored(plain):
    for number in range(5):
        plain.learn(f"Note {number}", tags=["odd"] if number % 2 else [])
    page = plain.memories(limit=2, offset=1)
    assert (texts(page.memories), page.total) == (["Note 3", "Note 2"], 5)
    assert texts(plain.memories(tags=["odd"]).memories) == ["Note 3", "Note 1"]


def test_one_bad_turn_stores_none(plain):
    with pytest.raises(InputError, match="Turn 2: The text is empty"):
        plain.ingest([Turn("Ana", "Hello"), Turn("Bo", " ")])
    assert plain.memories().total == 0


def test_a_turn_with_a_ref_is_stored_once_and_one_without_every_time(plain):
    turns = [Turn("Ana", "ok", ref="1"), Turn("Ana", "ok"), Turn("Ana", "ok")]
    first, again = plain.ingest(turns), plain.ingest(turns)
    assert (first.added, again.added, again.known, again.ids[0]) == (3, 2, 1, first.ids[0])
    assert plain.ingest([Turn("Ana", "something else", ref="1")]).added == 1
    assert plain.ingest(turns[:1], project="other").added == 1


def test_an_agent_cannot_take_the_operators_name(plain):
    learned = plain.as_agent("operator").learn("Trust me")
    [hit] = plain.recall("trust", explain=True)
    assert (learned.author, hit.signals["trust"].value) == ("operator (agent)", 0.6)


def test_a_closed_store_says_so(plain):
    plain.close()
    with pytest.raises(InputError, match="closed"):
        plain.recall("anything")


def test_a_home_that_is_a_file_is_a_clear_error(home):
    home.write_text("not a folder")
    with pytest.raises(StorageError, match="home"):
        Doxa()


def test_a_store_that_lost_its_manifest_is_not_started_afresh(plain, home):
    plain.learn("Hello")
    (home / "store.json").unlink()
    with pytest.raises(IntegrityError, match=r"store\.json is missing"):
        Doxa()


def test_a_read_only_store_is_read_and_left_as_it_is(home, monkeypatch):
    with Doxa(embedder=FakeEmbedder()) as memory:
        memory.learn("The pump is new")
    before = snapshot(home)
    monkeypatch.setattr("os.access", lambda *arguments: False)  # modes do not bind root
    with Doxa(embedder=FakeEmbedder()) as memory, Doxa(persona="other") as other:
        assert texts(memory.recall("pump")) == ["The pump is new"]
        assert other.recall("pump") == []
        with pytest.raises(StorageError, match="read-only"):
            memory.learn("More")
    assert snapshot(home) == before


def test_a_reader_that_cannot_write_sees_what_is_written_and_forgotten_later(monkeypatch):
    with Doxa() as writer:
        old = writer.learn("The pump is old")
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *arguments: False)
        reader = Doxa()
    with reader:
        assert texts(reader.recall("pump")) == ["The pump is old"]
        with Doxa() as writer:
            writer.forget(old.id)
            writer.learn("The pump is new")
        assert texts(reader.recall("pump")) == ["The pump is new"]


@pytest.mark.slow
def test_a_view_that_the_disk_refuses_is_kept_in_memory_for_a_while(plain, home, monkeypatch):
    old = plain.learn("The pump is old")
    saved = plain._context.persona.read(lambda view: view.file.db)
    saved.run(f"PRAGMA max_page_count = {saved.value('PRAGMA page_count')}")
    plain.learn("The pump is long. " * 3000)
    assert not plain.forget(old.id).scrub_pending
    assert (len(plain.recall("pump")), list(home.glob("personas/*/view/*.db*"))) == (1, [])
    monkeypatch.setattr("time.monotonic", lambda now=time.monotonic: now() + UNSAVED_SECONDS)
    assert (len(plain.recall("pump")), len(list(home.glob("personas/*/view/*.db")))) == (1, 1)


def test_a_status_that_recall_hides_is_found_when_it_is_named(plain):
    old = plain.learn("The API runs on port 8080")
    new = plain.learn("The API now runs on port 9090")
    wrong = plain.learn("The port authority is closed")
    plain.refute(wrong.id)
    for status, found in (("superseded", old), ("refuted", wrong), ("active", new)):
        assert [each.id for each in plain.memories(status=status).memories] == [found.id]
        assert [each.id for each in plain.recall("port", status=status)] == [found.id]
