import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from doxa import Doxa, StorageError
from tests.support import ledger_file, python, texts

WRITER = """
    import sys
    from doxa import Doxa
    sys.stdin.readline()
    with Doxa(author=sys.argv[1]) as memory:
        for number in range(int(sys.argv[2])):
            print(memory.learn(f"Parcel {number} from {sys.argv[1]}", ref=number).id)
"""

LOCKER = """
    import sys, time, apsw
    db = apsw.Connection(sys.argv[1])
    db.execute("BEGIN IMMEDIATE")
    print("locked")
    time.sleep(2)
"""


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
def test_every_acknowledged_write_of_four_processes_is_there_though_one_is_killed():
    with ExitStack() as stack:
        counts = {"doomed": 100_000, "a": 100, "b": 100, "c": 100}
        writers = [stack.enter_context(python(WRITER, *each)) for each in counts.items()]
        for writer in writers:  # they also race to create the store and its key
            writer.stdin.close()
        acknowledged = [writers[0].stdout.readline().strip() for _ in range(40)]
        writers[0].kill()
        acknowledged += [
            line.strip() for writer in writers for line in writer.stdout if "\n" in line
        ]
    assert [writer.returncode for writer in writers[1:]] == [0, 0, 0]
    assert len(acknowledged) >= 340
    with Doxa() as memory:
        assert set(acknowledged) <= {each.id for each in memory.memories(10_000).memories}
        assert memory.verify().ok


@pytest.mark.slow
def test_a_writer_waits_for_the_lock_and_a_reader_does_not_need_it(plain, home):
    plain.learn("First")
    with (
        python(LOCKER, ledger_file(home)) as locker,
        Doxa(settings={"lock_timeout": 0.05}) as hasty,
    ):
        locker.stdout.readline()
        assert texts(hasty.recall("first")) == ["First"]
        with pytest.raises(StorageError, match="lock_timeout"):
            hasty.learn("Too soon")
        plain.learn("Second")
    assert texts(plain.memories().memories) == ["Second", "First"]


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
def test_one_instance_serves_many_threads(memory):
    def work(number):
        learned = memory.learn(f"Parcel p{number} has arrived")
        assert memory.recall(f"p{number}")[0].id == learned.id
        if number % 4 == 0:
            memory.forget(learned.id)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(80)))
    assert (memory.memories().total, memory.verify().ok) == (60, True)


FORKER = """
    import os, sys
    from doxa import Doxa, Turn
    memory = Doxa()
    memory.ingest([Turn("Ana", "Before the fork"), Turn("Bo", "Long before")])
    to_child, to_parent = os.pipe(), os.pipe()
    if os.fork() == 0:
        memory.learn("The child is early")
        os.write(to_parent[1], b".")
        os.read(to_child[0], 1)
        memory.ingest([Turn("Ana", "The child outlives"), Turn("Bo", "its parent's connection")])
        os._exit(len(memory.recall("child").notices))
    memory.learn("The parent goes on")
    os.read(to_parent[0], 1)
    memory.close()
    os.write(to_child[1], b".")
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_an_open_store_and_its_model_survive_a_fork(english):
    with python(FORKER) as parent:
        assert parent.wait(120) == 0
    with Doxa() as memory:
        assert (memory.memories().total, memory.verify().ok) == (6, True)


HASTY_FORKER = """
    import os, signal, sys, threading
    from doxa import Doxa
    memory, importing, forking = Doxa(), threading.Event(), threading.Event()

    def dawdle(event, arguments):
        if event == "exec" and getattr(arguments[0], "co_filename", "").endswith("ask.py"):
            importing.set()
            forking.wait()

    sys.addaudithook(dawdle)
    os.register_at_fork(before=forking.set)
    threading.Thread(target=memory.ask, args=["First?"]).start()
    importing.wait()
    if os.fork() == 0:
        signal.alarm(30)
        os._exit(not memory.ask("Second?").abstained)
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.slow
def test_a_child_can_use_a_verb_that_another_thread_was_loading_at_the_fork():
    with python(HASTY_FORKER) as parent:
        assert parent.wait(120) == 0


LEAVER = """
    import atexit
    from doxa import Doxa, Turn
    memory = Doxa()

    @atexit.register
    def leave():
        stored = memory.ingest([Turn("Ana", "The pump failed"), Turn("Bo", "Lunch is free")])
        print(stored.added, stored.notices, memory.recall("broken machine")[0].text)
"""


def test_the_models_work_in_an_exit_handler(english):
    with python(LEAVER) as leaver:
        assert leaver.stdout.read() == "2 [] The pump failed\n"


def test_a_search_needs_no_second_thread(real, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    real.learn("The pump failed")
    monkeypatch.setattr("threading.Thread.start", refuse)
    hits = real.recall("broken machine")
    assert (texts(hits), hits.notices) == (["The pump failed"], [])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_processes_that_all_find_no_view_all_succeed(tmp_path):
    def first_call(home, barrier):
        with Doxa(home) as memory:
            barrier.wait()
            memory.learn("The pump is new")

    forking = multiprocessing.get_context("fork")
    for attempt in range(20):
        arguments = tmp_path / str(attempt), forking.Barrier(4)
        rivals = [forking.Process(target=first_call, args=arguments) for _ in range(4)]
        for rival in rivals:
            rival.start()
        for rival in rivals:
            rival.join()
        assert [rival.exitcode for rival in rivals] == [0] * 4


def test_an_open_store_follows_a_restored_backup_and_notices_a_deleted_one(plain, home, tmp_path):
    plain.learn("Kept in the backup")
    shutil.copytree(home, tmp_path / "backup")
    plain.learn("Lost with the old folder")
    home.rename(tmp_path / "old")
    shutil.copytree(tmp_path / "backup", home)
    with Doxa() as other:
        other.ledger.accept()
        plain.learn("Written afterwards")
        assert texts(other.memories().memories) == ["Written afterwards", "Kept in the backup"]
    shutil.rmtree(home)
    with pytest.raises(StorageError, match="no longer there"):
        plain.learn("Nowhere to go")
