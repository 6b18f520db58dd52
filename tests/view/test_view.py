import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from doxa import Doxa, Turn
from doxa.view import index, index_entry, vectors
from tests.support import FakeEmbedder, snapshot, texts, view_file

WORDS = "pump valve crate dock gate ledger otter plum harbour signal copper yesterday".split()  # noqa: SIM905


def sentence(chance, length=5):
    return " ".join(chance.choices(WORDS, k=length))


def everything(memory):
    """What a reader can observe, down to each hit's signals."""
    scopes = [{"project": "a"}, {"project": "b", "tags": ["even"]}, {"all_projects": True}]
    return [
        (
            memory.memories(1000, **scope),
            memory.recall(query, now="2024-03-09", explain=True, **scope),
        )
        for scope in scopes
        for query in ("pump valve", "Ana otter yesterday")
    ]


def test_another_instance_sees_a_write_at_once(memory):
    with Doxa(embedder=FakeEmbedder()) as other:
        assert other.recall("pump") == []
        learned = memory.learn("The pump is new")
        assert texts(other.recall("pump")) == ["The pump is new"]
        memory.forget(learned.id)
        assert other.recall("pump") == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_live_loaded_and_rebuilt_views_agree_after_any_history(home, monkeypatch, seed):
    monkeypatch.setattr(index, "SEGMENT_SIZE", 16)
    chance, embedder, ids = random.Random(seed), FakeEmbedder(), []
    with Doxa(embedder=embedder) as one, Doxa(embedder=embedder) as other:
        for step in range(80):
            writer, project = chance.choice([one, other]), chance.choice(["a", "b", None])
            embedder.available = chance.random() > 0.2
            if ids and chance.random() < 0.2:
                writer.forget(ids.pop(chance.randrange(len(ids))))
            elif ids and chance.random() < 0.2:
                writer.move(chance.choice(ids), project)
            elif chance.random() < 0.4:
                tags = ["odd" if step % 2 else "even"]
                text = sentence(chance, chance.choice([4, 400]))
                ids.append(writer.learn(text, project=project, tags=tags).id)
            else:
                at, chat = f"2024-03-0{1 + step // 10}", chance.choice("xy")
                turns = [Turn(who, sentence(chance), at, chat) for who in ("Ana", "Bo", "Ana")]
                ids += writer.ingest(turns, project=project).ids
            chance.choice([one, other]).recall("pump", all_projects=True)
        embedder.available = True
        one.reindex()
        live = everything(one)
        assert everything(other) == live
    with Doxa(embedder=embedder) as loaded:
        assert everything(loaded) == live
    shutil.rmtree(view_file(home).parent)
    with Doxa(embedder=embedder) as rebuilt:
        assert everything(rebuilt) == live


def test_a_process_that_searches_often_finds_what_a_new_one_does(monkeypatch):
    monkeypatch.setattr(index, "SEGMENT_SIZE", 16)
    chance, embedder = random.Random(0), FakeEmbedder()
    with Doxa(embedder=embedder) as busy:
        for _ in range(3):
            turns = [Turn("Ana", sentence(chance), "2024-03-08") for _ in range(100)]
            ids = busy.ingest(turns).ids
            for _ in range(index.LOOKUPS + 1):
                busy.recall("pump")
            assert busy._context.read(lambda view: view.index._joined)
            busy.ingest([Turn("Bo", "One more pump valve", "2024-03-08")])
            for forgotten in (None, ids[40]):
                if forgotten:
                    busy.forget(forgotten)
                with Doxa(embedder=embedder) as new:
                    assert everything(busy) == everything(new)


def flip(file, place):
    data = bytearray(file.read_bytes())
    data[place] ^= 1
    file.write_bytes(data)


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "overwritten": lambda file: file.write_bytes(b"junk" * 5000),
    "flipped in its salt": lambda file: flip(file, 3),
    "flipped in its header": lambda file: flip(file, 18),
    "flipped in its page size": lambda file: flip(file, 16),
    "flipped in every page": lambda file: [
        flip(file, place) for place in range(4200, file.stat().st_size, 4096)
    ],
    "flipped in its last page": lambda file: flip(file, -100),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_view_is_rebuilt_without_embedding_again(home, damage):
    with Doxa(embedder=FakeEmbedder()) as memory:
        memory.ingest([Turn("Ana", f"Crate {number} is sealed") for number in range(200)])
        before = memory.memories(200)
    DAMAGE[damage](view_file(home))
    embedder = FakeEmbedder()
    with Doxa(embedder=embedder) as memory:
        assert texts(memory.recall("crate 77"))[0] == "Crate 77 is sealed"
        assert memory.memories(200) == before
        memory.learn("Still writable")
    assert embedder.embedded == ["crate 77", "Still writable"]


def test_a_view_that_is_cut_short_behind_its_log_is_rebuilt(home):
    """With a log, SQLite does not check the file's size, and reads what is missing as zeros."""
    with Doxa() as memory:
        memory.learn("The lid is long. " * 400)
    with Doxa() as memory:
        memory.start_session()
        file, log = view_file(home), Path(f"{view_file(home)}-wal")
        whole, logged, before = file.read_bytes(), log.read_bytes(), texts(memory.recall("lid"))
    for pages in range(1, 7):
        shutil.rmtree(file.parent)
        file.parent.mkdir()
        file.write_bytes(whole[: -4096 * pages])
        log.write_bytes(logged)
        with Doxa() as memory:
            assert texts(memory.recall("lid")) == before


def test_a_part_of_the_index_that_ends_in_zeros_is_not_believed():
    with Doxa() as memory:
        memory.ingest([Turn("Ana", f"Crate {number} is sealed") for number in range(200)])
        db = memory._context.read(lambda view: view.file.db)
        for serial, data in db.run("SELECT serial, data FROM parts WHERE name = 'postings'"):
            db.run("UPDATE parts SET data = ? WHERE serial = ?", data[:-600] + bytes(600), serial)
    with Doxa() as memory:
        assert texts(memory.recall("crate 199"))[0] == "Crate 199 is sealed"
        assert memory._context.read(lambda view: view.file.db.path) != db.path


def test_a_view_deleted_under_a_running_process_is_rebuilt(memory, home):
    memory.learn("The pump is new")
    view_file(home).unlink()
    with Doxa(embedder=FakeEmbedder()) as other:
        other.learn("The pump is loud")
        memory.learn("The pump is red")
        assert len(memory.recall("pump")) == len(other.recall("pump")) == 3


def test_opening_replays_nothing(monkeypatch):
    with Doxa() as memory:
        memory.learn("The pump is new")
    monkeypatch.delattr(index_entry.IndexEntry, "of")
    with Doxa() as memory:
        assert texts(memory.recall("pump")) == ["The pump is new"]


def test_no_file_holds_anything_readable(tmp_path):
    planted = "plumtrellis"
    embedder = FakeEmbedder()
    with Doxa(persona=planted, author=planted, embedder=embedder) as memory:
        memory.learn(planted, project=planted, tags=[planted], attributes={planted: planted})
        memory.ingest([Turn(planted, planted, conversation=planted, ref=planted)])
        memory.recall(planted)
        while_open = snapshot(tmp_path)
    vector = vectors.quantise(embedder.embed([planted]))
    for file, data in [*while_open.items(), *snapshot(tmp_path).items()]:
        assert planted[:8] not in str(file)
        assert planted[:8].encode() not in data
        assert vector not in data


@pytest.mark.parametrize("shared", [1, 10**6])
def test_the_sign_shortlist_finds_what_an_exact_search_does(monkeypatch, shared):
    monkeypatch.setattr(vectors, "BLOCK", 512)
    monkeypatch.setattr(vectors, "SHARED", shared)
    chance = np.random.default_rng(0)
    stored = chance.normal(size=(3000, 384)).astype(np.float32)
    passages = vectors.PassageColumns(384)
    quantised = np.frombuffer(vectors.quantise(stored), np.int8).reshape(stored.shape)
    vectors.store(passages, passages.append(len(stored)), quantised)
    allowed = np.arange(len(stored)) % 2 == 0
    query = stored[[10, 11, 1000]].sum(axis=0)
    assert set(vectors.nearest(passages, allowed, query, 2, shortlist=50)) == {10, 1000}
