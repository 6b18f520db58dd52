"""What is on the disk: to someone without the key, and to someone with it."""

import struct
import textwrap
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from doxa import Doxa, Turn
from doxa.core.sqlite import PAGE_SIZE
from doxa.ledger import chain
from doxa.ledger.keys import parse
from doxa.ledger.sealing import unseal
from doxa.text.terms import term_id, terms
from doxa.view.vectors import quantise
from tests.support import FakeEmbedder, doxa, python, request_of, snapshot

RESERVED = 32  # bytes at the end of an encrypted page: its nonce and its tag


def test_no_file_holds_planted_text_after_normal_use(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    for name in ("TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path / "temporary"))
    word = "plumtrellis"
    with Doxa(persona=word, embedder=FakeEmbedder()) as memory:
        for space in ("personal", "community", "crisis"):
            labels = {"tags": [word], "attributes": {word: word}, "key": word, "ref": word}
            learned = memory.learn(f"The codeword is {word}", project=word, space=space, **labels)
            memory.ingest(
                [Turn(word, f"I live in {word}", conversation=word)], space=space, form=True
            )
            memory.entries.write(word, {word: word}, space=space)
        memory.refute(learned.id, word)
        memory.constitution.set(f"name: {word}")
        token = memory.passports.issue(word, "A0", projects=word).token
        memory.approvals.approve(
            request_of(memory.with_passport(token).learn, word, project=word), word, remember=True
        )
        request_of(memory.as_agent("ana").forget_where, matching=word)
        memory.wake(word)
        memory.note(f"We decided to use {word}")
        memory.sleep(handover=word)
        memory.observations.record(
            word, {word: word}, classification="personal", correlation_id=word
        )
        memory.archives.add(word, "attic")
        memory.archives.send(word, all_projects=True)
        memory.keys.rotate()
        assert memory.recall(word)
        assert word in doxa("recall", word, "--persona", word).out
        during = snapshot(tmp_path)
        memory.maintain()
    planted = [word[:8].encode(each) for each in ("utf-8", "utf-16-le")]
    planted += [term_id(terms(word)[0]).to_bytes(8, "little"), token[-64:].encode()]
    planted.append(quantise(FakeEmbedder().embed([f"The codeword is {word}"])))
    for files in (during, snapshot(tmp_path)):
        assert len(files) > 5
        assert not [
            file
            for file, data in files.items()
            if word in str(file) or any(each in data for each in planted)
        ]


def pages(file):
    """Each page of a database, free or not, or each frame of its log, live or not."""
    data = file.read_bytes()
    if file.name.endswith("-wal"):
        for start in range(32, len(data) - PAGE_SIZE, 24 + PAGE_SIZE):
            yield int.from_bytes(data[start : start + 4]), data[start + 24 :][:PAGE_SIZE]
    else:
        yield from enumerate((data[s : s + PAGE_SIZE] for s in range(0, len(data), PAGE_SIZE)), 1)


def decrypt(key, number, page):
    """SQLite3 Multiple Ciphers' ChaCha20 scheme."""
    nonce, [counter] = page[-RESERVED:][:12], struct.unpack("<I", page[-RESERVED:][12:16])

    def stream(secret, block, data):
        start = struct.pack("<I", block % 2**32) + nonce
        return Cipher(algorithms.ChaCha20(secret, start), None).decryptor().update(data)

    once = stream(key, counter ^ number, bytes(64))
    return stream(once[32:], (counter ^ number) + 1, page[:-RESERVED])


def decrypted(memory, home):
    """All that the key opens in each file. A sealed part begins with the hash of its key."""
    [key], found = parse(memory.keys.export(), "the export"), {}
    with memory._context.persona.ledger() as ledger:
        records, name, model = list(ledger.records()), ledger.name, memory._context.persona._model
    parts = []
    for record in records:
        header = chain.read_header(record)
        parts.append(
            (chain.part_key(key, name, header, "content"), chain._context(name, header, "content"))
        )
        parts.append((key.derive(f"vectors {name} {record.position} {model}"), b""))
    for file in (each for each in home.rglob("*.db*") if not each.name.endswith("-shm")):
        if file.parent.name == "view":
            secret = key.derive(f"view {name}")
            found["view" + file.suffix] = b"".join(decrypt(secret, *page) for page in pages(file))
        else:
            data = file.read_bytes()
            found["ledger" + file.suffix] = b"".join(
                each for part in parts for each in unsealed(data, *part)
            )
    return found


def unsealed(data, key, context):
    commitment, start = bytes.fromhex(chain.digest(key)), -1
    while (start := data.find(commitment, start + 1)) >= 0:
        yield next(
            filter(
                None, (unseal(key, data[start : start + size], context) for size in range(60, 400))
            ),
            b"",
        )


@pytest.mark.slow
def test_with_the_key_every_trace_is_found_before_a_forget_and_none_after(memory, home):
    text = "The codeword is plumtrellis"
    traces = [
        text.encode(),
        term_id(terms("plumtrellis")[0]).to_bytes(8, "little"),
        quantise(FakeEmbedder().embed([text])),
    ]
    secret = memory.learn(text)
    memory._context.persona.compact()  # so that the databases hold it, and not only their logs
    memory.learn(text)
    memory.learn_many([f"Filler number {n} is {'long ' * n}" for n in range(12)])
    other = """
        import sys
        from doxa import Doxa
        from tests.support import FakeEmbedder
        with Doxa(embedder=FakeEmbedder()) as memory:
            for line in sys.stdin:
                print(any("plum" in hit.text for hit in memory.recall("codeword")))
    """
    with python(
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
        + textwrap.dedent(other)
    ) as process:

        def other_finds_it():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().strip() == "True"

        def present():
            return {
                name: [each in data for each in traces]
                for name, data in decrypted(memory, home).items()
            }

        assert other_finds_it()
        ledger, view = [True, False, True], [True, True, True]  # the ledger holds no terms
        assert present() == {
            "ledger.db": ledger,
            "ledger.db-wal": ledger,
            "view.db": view,
            "view.db-wal": view,
        }
        assert not memory.forget(secret.id).scrub_pending
        assert not other_finds_it()
        assert list(present().values()) == [[False] * 3] * 4
        assert b"Filler number 3" in decrypted(memory, home)["view.db"]
    assert memory.verify().ok


def test_another_machines_view_holds_a_memory_and_its_reason_until_it_catches_up(machine):
    words = b"plumtrellis", b"otterreason"
    with (
        machine("desk").with_new_key().open() as desk,
        machine("laptop").given(desk.keys.export()).open() as laptop,
    ):

        def present():
            files = decrypted(laptop, laptop.home)
            return {name: [word in data for word in words] for name, data in files.items()}

        desk.learn("Lunch is at noon")
        secret = desk.learn("The codeword is plumtrellis")
        desk.refute(secret.id, "It is otterreason now")
        laptop.maintain()  # so that the database holds them, and not only its log
        desk.forget(secret.id)
        assert present()["view.db"] == [True, True]
        assert laptop.recall("lunch")
        assert present() == {"view.db": [False, False], "view.db-wal": [False, False]}
        assert b"Lunch is at noon" in decrypted(laptop, laptop.home)["view.db"]
