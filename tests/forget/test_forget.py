import random
import shutil
from contextlib import closing

import apsw
import pytest

from doxa import Doxa, InputError, Turn
from doxa.core.records.forgetting import Copy
from doxa.ledger.keys import parse
from doxa.text.terms import term_id, terms
from doxa.view.index_entry import label
from doxa.view.vectors import quantise
from tests.support import FakeEmbedder, ledger_file, raw, snapshot, view_file


def decrypted_view(memory):
    """Every page of the view in the clear, free pages included, as the key's holder can read it."""
    file, [key] = view_file(memory.home), parse(memory.keys.export(), "the export")
    name = memory.ledger.prove(memory.memories(1).memories[0].id).ledger
    with closing(apsw.Connection(str(file))) as db:
        db.pragma("cipher", "chacha20")
        db.pragma("key", f"raw:{key.derive(f'view {name}').hex()}")
        return db.serialize("main")


def sealed_parts(home, position):
    with raw(ledger_file(home)) as db:
        rows = db.execute(
            "SELECT content FROM events WHERE position = ?1"
            " UNION ALL SELECT sealed FROM vectors WHERE position = ?1",
            (position,),
        )
        return [blob[44:76] for (blob,) in rows]


@pytest.mark.usefixtures("backend")
def test_a_forgotten_memory_is_gone_from_every_verb_even_after_a_rebuild(memory, home):
    secret = memory.learn("Codeword is plumtrellis", tags=["vault"], ref="safe.txt")
    memory.learn("The pump is new")
    receipt = memory.forget(secret.id)
    assert (receipt.copies, receipt.scrub_pending) == ([], False)
    for _ in ("live", "rebuilt"):
        tombstone = memory.get(secret.id)
        assert (tombstone.status, tombstone.text) == ("forgotten", "")
        assert (tombstone.tags, tombstone.ref) == ([], None)
        assert secret.id not in [hit.id for hit in memory.recall("codeword plumtrellis")]
        assert (memory.memories().total, memory.memories(tags="vault").total) == (1, 0)
        assert memory.ask("What is the codeword?").abstained
        assert memory.verify().ok
        shutil.rmtree(view_file(home).parent)


@pytest.mark.slow
def test_no_byte_of_it_is_left_for_someone_with_the_key(memory, home):
    chance, secrets = random.Random(0), {}
    for number in range(60):
        filler = [Turn("Ana", "filler " * chance.randint(1, 200)) for _ in range(3)]
        memory.ingest(filler)
        text = f"Codeword is plumtrellis{number}x " + "and so on " * chance.randint(0, 60)
        learned = memory.learn(text, tags=[f"vault{number}x"])
        secrets[learned.id] = (
            sealed_parts(home, memory.verify().events),
            [
                f"plumtrellis{number}x".encode(),
                term_id(terms(f"plumtrellis{number}x")[0]).to_bytes(8, "little"),
                label("tag", f"vault{number}x").to_bytes(8, "little"),
                quantise(FakeEmbedder().embed([text.strip()])),
            ],
        )
    view, ledger = decrypted_view(memory), b"".join(snapshot(home).values())
    # A value that spans two pages is not found whole, so most, not all, are seen beforehand.
    for place in range(4):
        assert sum(traces[place] in view for _, traces in secrets.values()) > 50
    assert sum(part in ledger for parts, _ in secrets.values() for part in parts) > 110

    with Doxa(embedder=FakeEmbedder()) as bystander:
        bystander.recall("codeword")
        for memory_id in chance.sample(list(secrets), len(secrets)):
            assert not memory.forget(memory_id).scrub_pending
        assert view_file(home).with_suffix(".db-wal").stat().st_size == 0
        view, ledger = decrypted_view(memory), b"".join(snapshot(home).values())
    assert not [trace for _, traces in secrets.values() for trace in traces if trace in view]
    assert not [part for parts, _ in secrets.values() for part in parts if part in ledger]


def test_a_reader_in_the_way_leaves_the_scrub_pending_until_a_later_call(memory, home):
    secret = memory.learn("Codeword is plumtrellis")
    [content, _] = sealed_parts(home, 2)
    with raw(ledger_file(home)) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
        assert memory.forget(secret.id).scrub_pending
        assert content in b"".join(snapshot(home).values())
    with Doxa() as later:
        later.recall("anything")
    assert content not in b"".join(snapshot(home).values())


def test_a_view_for_another_embedder_does_not_keep_it(memory, home):
    secret = memory.learn("Codeword is plumtrellis")
    with Doxa(embedder=FakeEmbedder("other")) as other:
        other.recall("codeword")
    assert len(list(home.glob("personas/*/view/*.db"))) == 2
    memory.forget(secret.id)
    assert len(list(home.glob("personas/*/view/*.db"))) == 1


def test_copies_in_other_memories_are_reported(memory):
    secret = memory.learn("Codeword is plumtrellis.")
    turns = [Turn("Ana", "I said the codeword is  Plumtrellis, right?"), Turn("Bo", "A codeword?")]
    ids = memory.ingest(turns, project="other").ids
    assert memory.forget(secret.id).copies == [Copy(ids[0], "turn")]


@pytest.mark.usefixtures("backend")
def test_forgetting_twice_is_harmless_and_the_forgotten_cannot_move(memory):
    secret = memory.learn("Codeword is plumtrellis")
    memory.forget(secret.id)
    events = memory.verify().events
    memory.forget(secret.id)
    assert memory.verify().events == events
    with pytest.raises(InputError, match="forgotten"):
        memory.move(secret.id, "a")
