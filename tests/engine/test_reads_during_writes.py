"""No read waits for a write. Each test holds a write open, and reads before it lets go."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from doxa import BudgetError, Doxa, StorageError, Turn
from doxa.core.call_threads import READS, WRITES
from doxa.core.sqlite import Database
from doxa.engine import open_persona
from doxa.engine.change import Change
from doxa.view.replay import LiveView
from tests.doors.support import Api, served
from tests.support import FakeEmbedder, texts

STUCK = 30  # seconds after which a test gives up. It is no measure of speed.
SECRET = "The codeword is plumtrellis"
# Where a write is held: deciding, with its events appended, and with the view replayed.
STAGES = {
    "deciding": (Change, "append_to"),
    "replaying": (LiveView, "_erase"),
    "committing": (Database, "flush"),
}


@contextmanager
def held_open(write, stage="replaying"):
    """Runs the write on another thread, and keeps it at that stage until the block ends."""
    reached, free, (owner, name) = threading.Event(), threading.Event(), STAGES[stage]
    original = getattr(owner, name)

    def stopping(*arguments):
        if (
            threading.current_thread().name.startswith(("held", "doxa-call"))
            and not reached.is_set()
        ):
            reached.set()
            assert free.wait(2 * STUCK)
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1, "held") as pool:
        patch.setattr(owner, name, stopping)
        writing = pool.submit(write)
        try:
            assert reached.wait(STUCK), writing.result(0)
            yield writing
            assert not writing.done()
        finally:
            free.set()
        writing.result()


def promptly(read):
    """A read that waits for the held write fails here, and does not hang the test."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(read).result(STUCK)
    finally:
        pool.shutdown(wait=False)


def every_read(memory, known):
    assert texts(memory.recall("codeword")) == [SECRET]
    assert "plumtrellis" in memory.context("codeword", profile=True).text
    assert memory.get(known).text == memory.why(known).memory.text == SECRET
    assert memory.memories().total == 1
    for read in (
        memory.overview.census,
        memory.projects,
        memory.review,
        memory.read_notes,
        memory.diff,
    ):
        read()
    memory.ask("What is the codeword?")
    return True


@pytest.fixture
def memory(backend):
    with Doxa(embedder=FakeEmbedder()) as opened:
        yield opened


@pytest.mark.parametrize("stage", STAGES)
def test_a_forget_holds_up_no_read_and_no_other_persona(memory, stage):
    known, bot = memory.learn(SECRET).id, memory.passports.issue("bot", budget=100).token
    shop = memory.passports.issue("shop", application=True).token
    memory.wake()
    with Doxa(embedder=FakeEmbedder()) as elsewhere:  # shares only files, as a process does
        with held_open(lambda: memory.forget(known), stage) as forgetting:
            for each in memory, elsewhere:
                assert promptly(lambda each=each: every_read(each, known))
                assert promptly(lambda each=each: each.with_passport(bot).recall("codeword"))
                assert promptly(lambda each=each: each.with_passport(shop).for_user(1).learn("Hi"))
        assert not forgetting.result().scrub_pending
        assert memory.recall("codeword") == elsewhere.recall("codeword") == []


def test_a_write_that_waits_for_the_lock_holds_up_no_read(memory):
    known = memory.learn(SECRET).id
    with Doxa(embedder=FakeEmbedder()) as elsewhere, ThreadPoolExecutor(1) as pool:
        with elsewhere._context.persona.ledger() as ledger, ledger.backend.locked():
            with memory._context.persona.ledger():  # so that the write is sure to be waiting
                waiting = pool.submit(memory.learn, "Caching is on")
                assert promptly(lambda: memory.recall("codeword"))
            for _ in range(20):
                assert promptly(lambda: memory.get(known).text) == SECRET
            assert not waiting.done()
        assert waiting.result().outcome == "added"


def test_a_read_beside_one_write_sees_every_earlier_one(memory):
    first, second = memory.learn(SECRET).id, memory.learn("Caching is on").id
    with held_open(lambda: memory.forget(first)):
        assert promptly(lambda: memory.recall("codeword"))
    with held_open(lambda: memory.forget(second)):
        assert promptly(lambda: texts(memory.memories().memories)) == ["Caching is on"]
        assert promptly(lambda: memory.recall("plumtrellis", rerank=False)[0].id) == second


def test_a_read_that_a_forget_overtakes_is_made_again(memory):
    known, seen = memory.learn(SECRET).id, []

    def look(view):
        row = view.row(known)
        if not seen:
            promptly(lambda: elsewhere.forget(known))
        seen.append((view.beliefs.status(row), view.content(row)))
        return seen[-1]

    with Doxa(embedder=FakeEmbedder()) as elsewhere:
        assert memory._context.read(look) == ("forgotten", None)
    assert seen[0] == ("active", None)


def test_a_budget_is_counted_during_a_write(memory):
    known, bot = memory.learn(SECRET).id, memory.passports.issue("bot", budget=2).token
    with held_open(lambda: memory.forget(known)):
        for _ in range(2):
            promptly(lambda: memory.with_passport(bot).recall("codeword"))
        with pytest.raises(BudgetError):
            promptly(lambda: memory.with_passport(bot).recall("codeword"))


@pytest.mark.parametrize("same_process", [True, False])
def test_a_search_gives_up_on_embedding_its_backlog_during_a_write(memory, same_process):
    known = memory.learn("Caching is on").id
    with Doxa() as without_model, Doxa(embedder=FakeEmbedder()) as elsewhere:
        without_model.learn(SECRET)
        with held_open(lambda: (memory if same_process else elsewhere).forget(known)):
            hits = promptly(lambda: memory.recall("codeword"))
            assert (hits[0].text, "no vector" in hits.notices[0]) == (SECRET, True)
    assert memory.recall("codeword").notices == []


def test_a_read_leaves_a_pending_scrub_to_later_during_a_write(plain, monkeypatch):
    first, second = plain.learn(SECRET).id, plain.learn("Caching is on").id
    with monkeypatch.context() as patch:
        patch.setattr(Database, "empty_wal", lambda self, patient: False)
        assert plain.forget(first).scrub_pending
    with Doxa() as elsewhere, elsewhere._context.persona.ledger() as ledger, ledger.writing():
        assert promptly(lambda: plain.get(second).text) == "Caching is on"
        assert plain._context.persona.scrub_pending
    plain.get(second)
    assert not plain._context.persona.scrub_pending


def test_a_write_that_the_view_cannot_take_is_stored_once(memory, monkeypatch):
    def refuse(self):
        raise StorageError("The disk is full.")

    memory.learn(SECRET)
    monkeypatch.setattr(Database, "flush", refuse)
    memory.ingest([Turn("Ana", "Hello")])
    assert texts(memory.memories().memories) == ["Hello", SECRET]
    assert memory.verify().ok


def test_a_write_that_the_ledger_refuses_leaves_nothing_in_the_view(plain, monkeypatch):
    run = Database.run

    def refusing(self, sql, *values):
        if sql == "COMMIT" and self.path.name == "ledger.db":
            raise StorageError("The disk is full.")
        return run(self, sql, *values)

    plain.learn("Caching is on")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "run", refusing)
        with pytest.raises(StorageError, match="full"):
            plain.learn(SECRET)
    with Doxa() as elsewhere:
        assert plain.recall("codeword") == elsewhere.recall("codeword") == []
    plain.learn("Logs are kept for a week")
    assert plain.memories().total == 2


def test_the_spare_connection_is_only_for_reads_beside_a_write(plain, monkeypatch):
    persona, known = plain._context.persona, plain.learn(SECRET).id
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(plain.recall, ["codeword"] * 20))
    assert persona._spare is None
    monkeypatch.setattr(open_persona, "SPARE_SECONDS", -1)
    with held_open(lambda: plain.forget(known)):
        promptly(lambda: plain.recall("codeword"))
        assert persona._spare
    plain.recall("codeword")
    assert persona._spare is None


def test_a_server_with_a_queue_of_writes_still_checks_passports_and_answers(memory):
    known, token = memory.learn(SECRET).id, memory.passports.issue("operator").token
    queued = WRITES + READS + 1

    def do(verb, once=None, user=None, **fields):
        with Api(url, token) as api:
            api.headers.update({"Doxa-User": user} if user else {})
            return api.do(verb, once, **fields)

    with served(memory) as url, ThreadPoolExecutor(queued) as pool:
        with held_open(lambda: do("forget", memory_id=known)):
            queue = [pool.submit(do, "note", str(n), text="Hello") for n in range(queued)]
            assert promptly(lambda: do("learn", "k", "ana", text="I like tea"))["id"]
            assert promptly(lambda: do("recall", query="codeword"))["hits"]
            assert not any(each.done() for each in queue)
        assert all(each.result() for each in queue)


@pytest.mark.slow
def test_reads_among_many_writes_never_fail_and_never_show_what_was_forgotten(memory):
    stored, forgotten, rounds = [memory.learn("Pump 0 is old").id], set(), 12

    def write(name):
        for number in range(rounds):
            turns = [Turn(name, f"Pump {number} is at gate {gate}") for gate in range(5)]
            ids = memory.ingest(turns).ids
            stored.append(memory.learn(f"Pump {name} runs at {number} bar", key=name).id)
            forgotten.update(memory.forget(ids[:4]).ids)

    def read():
        while not all(each.done() for each in writers):
            gone, last = set(forgotten), stored[-1]
            shown = [*memory.recall("pump gate", 50), *memory.memories().memories]
            assert not gone & {each.id for each in shown}
            assert all(each.text for each in shown)
            assert memory.why(last).memory.id == last
            memory.context("Which gate is the pump at?", profile=True)
            memory.ask("Which gate is pump 3 at?")
            memory.review()

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, name) for name in ("Ana", "Bo")]
        for each in [pool.submit(read), pool.submit(read), *writers]:
            each.result()
    assert len(forgotten) == 2 * rounds * 4
    assert memory.verify().ok
