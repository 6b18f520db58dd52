import threading

import numpy as np
import pytest

from doxa import Doxa, InputError, ModelError, Turn
from tests.support import FakeEmbedder, ledger_file, raw, texts


def test_with_no_model_it_stores_finds_by_keyword_says_so_and_catches_up():
    embedder = FakeEmbedder()
    embedder.available = False
    with Doxa(embedder=embedder) as memory:
        assert "keyword only" in memory.learn("The warehouse is flooded").notices[0]
        hits = memory.recall("flooded")
        assert (texts(hits), "keyword only" in hits.notices[0]) == (
            ["The warehouse is flooded"],
            True,
        )
        assert "keyword only" in memory.ask("Is the warehouse flooded?").notices[0]
        assert memory.recall("wharehouse") == []
        with pytest.raises(ModelError):
            memory.reindex()

        embedder.available = True
        events = memory.verify().events
        hits = memory.recall("wharehouse")
        assert (texts(hits), hits.notices) == (["The warehouse is flooded"], [])
        assert memory.verify().events == events


@pytest.mark.parametrize("width", [96, 200])
def test_another_embedder_is_noticed_and_the_first_ones_vectors_are_kept(width):
    stored = ["The warehouse is flooded", "Invoices go out monthly"]
    with Doxa(embedder=FakeEmbedder()) as memory:
        for text in stored:
            memory.learn(text)
    for embedder, embedded in [(FakeEmbedder("other", width), stored), (FakeEmbedder(), [])]:
        with Doxa(embedder=embedder) as memory:
            hit = memory.recall("wharehouse is floded", explain=True)[0]
        assert (hit.text, hit.signals["meaning"].value > 0.5) == (stored[0], True)
        assert sorted(embedder.embedded[1:]) == sorted(embedded)


def test_an_unknown_embedder_is_an_error_that_creates_nothing(home):
    with pytest.raises(InputError, match=r"'klingon' is not a known embedder\. Use english"):
        Doxa(embedder="klingon")
    assert not home.exists()


def test_a_large_backlog_is_worked_off_in_steps_or_all_at_once(plain):
    plain.ingest([Turn("Ana", f"Crate {number}") for number in range(30)])
    with Doxa(embedder=FakeEmbedder(), settings={"embed_backlog": 10}) as memory:
        assert "doxa reindex" in memory.recall("crate").notices[0]
        assert memory.reindex() == 20
        assert memory.recall("crate").notices == []


def test_a_damaged_vector_is_embedded_again(home):
    with Doxa(embedder=FakeEmbedder()) as memory:
        memory.learn("The warehouse is flooded")
    with raw(ledger_file(home)) as db:
        db.execute("UPDATE vectors SET sealed = 'junk'")
    for file in home.glob("personas/*/view/*"):
        file.unlink()
    with Doxa(embedder=FakeEmbedder()) as memory:
        assert texts(memory.recall("wharehouse")) == ["The warehouse is flooded"]


def test_a_memory_forgotten_while_it_is_being_embedded_gets_no_vector(plain, home):
    secret = plain.learn("Codeword is plumtrellis")

    class Interrupted(FakeEmbedder):
        def embed(self, texts):
            plain.forget(secret.id)
            return super().embed(texts)

    with Doxa(embedder=Interrupted()) as memory:
        memory.reindex()
    with raw(ledger_file(home)) as db:
        assert list(db.execute("SELECT * FROM vectors")) == []


def test_an_embedder_that_returns_nonsense_costs_no_memory():
    embedder = FakeEmbedder()
    embedder.embed = lambda texts: np.full((len(texts), 96), np.nan)
    with Doxa(embedder=embedder) as memory:
        assert "finite numbers" in memory.learn("The pump is new").notices[0]
        assert texts(memory.recall("pump")) == ["The pump is new"]


def test_a_users_embedder_is_called_only_on_the_callers_thread():
    threads = set()

    class Bound(FakeEmbedder):
        def embed(self, texts):
            threads.add(threading.get_ident())
            return super().embed(texts)

    with Doxa(embedder=Bound()) as memory:
        memory.learn("The API runs on port 8080")
        assert memory.recall("port")
        assert not memory.ask("Which port does the API run on?").abstained
    assert threads == {threading.get_ident()}
