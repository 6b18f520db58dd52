"""One person's store on PostgreSQL: several machines, and a database that fails."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.cluster import PASSWORD, Cluster
from doxa import (
    AccessError,
    Doxa,
    InputError,
    IntegrityError,
    KeyringError,
    StorageError,
    Turn,
    UnconfirmedError,
    UnreachableError,
    VersionError,
    create_backup,
    crisis_status,
    migrate,
    read_crisis,
    restore_backup,
)
from doxa.ledger.postgres.address import DatabaseAddress
from tests.doors.support import Api, added, call, connect, hook, refusal, serving
from tests.sharing import Machine, Network
from tests.support import FakeEmbedder, doxa, snapshot, statuses, texts


@pytest.fixture
def pair(machine):
    with machine("desk").with_new_key().open(embedder=FakeEmbedder()) as desk:
        embedder = FakeEmbedder()
        with machine("laptop").given(desk.keys.export()).open(embedder=embedder) as laptop:
            laptop.embedded = embedder.embedded
            yield desk, laptop


@pytest.fixture
def network(database):
    with closing(Network(database)) as relay:
        yield relay


@pytest.fixture
def far(machine, network):
    return machine("far", network.url).with_new_key()


def test_two_machines_see_one_memory_and_embed_it_once(pair):
    desk, laptop = pair
    old = desk.learn("The API runs on port 8080")
    probe = laptop.learn("Probe the health page", depends_on=[old.id])
    laptop.learn("The API now runs on port 9090")
    assert statuses(desk, old, probe) == ["superseded", "doubted"]
    assert desk.memories() == laptop.memories()
    assert laptop.recall("port")[0].score == desk.recall("port")[0].score
    assert old.text not in laptop.embedded
    assert desk.verify() == laptop.verify()


def test_no_key_is_ever_made_and_a_wrong_one_changes_nothing(machine):
    first, second = machine("first"), machine("second")
    with pytest.raises(KeyringError, match="doxa key create"):
        first.open()
    assert not first.key_file.exists()
    with first.with_new_key().open() as memory:
        memory.learn("Lunch is at noon")
        for attempt in (second.open, lambda: second.with_new_key().open()):
            with pytest.raises(KeyringError, match="key import"):
                attempt()
        assert not (second.home / "store.json").exists()
        with second.given(memory.keys.export()).open() as other:
            assert other.memories().total == 1
    with pytest.raises(InputError, match="already"):
        first.with_new_key()


def test_machines_that_start_at_once_make_one_store(cluster, tmp_path):
    url = cluster.database()

    def start(number):
        with Machine(tmp_path / str(number), url).open(key="ab" * 32) as memory:
            memory.ingest([Turn("Ana", f"Hello from {number}")])

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(start, range(6)))
    with Machine(tmp_path / "0", url).open(key="ab" * 32) as memory:
        assert (memory.memories().total, memory.verify().ok) == (6, True)
    cluster.sql("INSERT INTO doxa_migrations (name) VALUES ('from the future')", url)
    with pytest.raises(VersionError, match="from the future"):
        Machine(tmp_path / "new", url).open(key="ab" * 32)


def test_the_server_holds_none_of_the_words(cluster, pair):
    desk, _ = pair
    words = "quokka", "zebratag", "walrusproject", "heronkey", "otterreason", "lemurspeaker"
    for space in ("personal", "community"):
        scope = {"project": words[2], "space": space}
        fact = desk.learn("The quokka sleeps", tags=[words[1]], key=words[3], **scope)
        desk.refute(fact.id, words[4])
        desk.ingest([Turn(words[5], "A quokka again")], **scope)
    desk.team.join("ibismember")
    dump = cluster.run("pg_dump", "-d", cluster.reused)
    assert b"memory.added".hex().encode() in dump
    for word in (*words, "ibismember"):
        assert word.encode() not in dump
        assert word.encode().hex().encode() not in dump


def test_maintenance_drops_the_view_of_a_user_who_was_erased_elsewhere(pair):
    desk, laptop = pair
    for user in ("ana", "bo"):
        laptop.for_user(user).learn("The codeword is plumtrellis")
    before = set(laptop.home.glob("personas/*/view/*.db"))
    desk.erase_user("ana")
    laptop.maintain()
    assert len([file for file in before if not file.exists()]) == 1
    assert [laptop.for_user(user).memories().total for user in ("ana", "bo")] == [0, 1]


def test_several_servers_serve_many_personas_and_say_when_they_are_cut_off(far, network, machine):
    with far.open() as memory:
        tokens = {n: memory.for_persona(n).passports.issue("bot").token for n in ("shop", "blog")}
        near = machine("near").given(memory.keys.export())
    with serving(**near.environment) as one, serving(**far.environment) as two:
        for name, token in tokens.items():
            with Api(one.url, token) as writer, Api(two.url, token) as reader:
                writer.headers["Doxa-Persona"] = reader.headers["Doxa-Persona"] = name
                writer.do("learn", text=f"The {name} is open")
                reply = reader.send_to("list")
                assert [each["text"] for each in reply.json()["memories"]] == [
                    f"The {name} is open"
                ]
                assert "Doxa-As-Of" not in reply.headers
        with Api(two.url, tokens["shop"]) as api:
            api.headers["Doxa-Persona"] = "shop"
            assert api.get("/ready").status_code == 200
            network.fault = "down"
            assert [api.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
            assert "Doxa-As-Of" in api.send_to("recall", query="shop").headers
            assert api.send_to("learn", text="Lunch is at noon").status_code == 503
            assert "doxa_requests_total" in api.get("/metrics").text
    assert PASSWORD not in two.log


def test_the_crisis_space_reaches_the_server_only_if_its_policy_says_so(machine):
    desk = machine("desk").with_new_key()
    with desk.open() as memory:
        with pytest.raises(AccessError, match=r"spaces\.crisis\.replication"):
            memory.learn("Call the night desk", space="crisis")
        assert len(memory.crisis.read().runbooks) == 6
        assert memory.verify().events == 0
    with desk.open(settings={"spaces": {"crisis": {"replication": ["database"]}}}) as memory:
        memory.crisis.read()
        assert memory.memories(space="crisis").total == 6
        assert memory.learn("Call the night desk", space="crisis").space == "crisis"


@pytest.mark.parametrize("fault", ["down", "silent"])
def test_without_the_database_reads_go_on_and_say_so_and_writes_fail(far, network, config, fault):
    config.write_text(config.read_text() + "database_timeout = 1.0\n")
    with far.open() as memory:
        fact = memory.learn("The API runs on port 8080")
        wrong = memory.learn("The cache is Redis")
        memory.refute(wrong.id, "It never was")
        assert memory.stale is None
        network.fault = fault
        hits = memory.recall("port")
        assert [hit.id for hit in hits] == [fact.id]
        assert any(
            "as it stood at" in each and "cannot be reached" in each for each in hits.notices
        )
        assert memory.stale.as_of >= fact.recorded_at.replace(microsecond=0)
        assert memory.why(wrong.id).history[-1].reason == "It never was"
        woken = memory.wake()
        assert ("8080" in woken.text, "as it stood at" in woken.text) == (True, True)
        with pytest.raises(UnreachableError, match="cannot be reached") as refused:
            memory.learn("Lunch is at noon")
        assert PASSWORD not in str(refused.value)
    network.fault = "down"
    with far.open() as memory:
        assert texts(memory.recall("port")) == [fact.text]
        network.fault = None
        memory._context.store.server.pool.wake()
        memory.learn("Lunch is at noon")
        assert (memory.stale, memory.memories().total) == (None, 2)


@pytest.mark.anyio
async def test_an_agent_still_wakes_and_is_prompted_without_the_database(far, network, monkeypatch):
    with far.open() as memory:
        memory.learn("The API runs on port 8080")
    network.fault = "down"
    for name, value in far.environment.items():
        monkeypatch.setenv(name, value)
    for event in ("SessionStart", "UserPromptSubmit"):
        told = added(hook(far.home, event, prompt="Which port does the API run on?"))
        assert ("8080" in told, "as it stood at" in told) == (True, True)
    async with connect() as client:
        assert "8080" in (await call(client, "wake"))["text"]
        assert "as it stood at" in str((await call(client, "recall", query="port"))["notices"])
        assert "cannot be reached" in await refusal(client, "learn", text="Lunch is at noon")


def test_a_timeout_that_is_given_in_code_is_the_one_that_counts(far, network):
    with far.open(settings={"database_timeout": 1.5}) as memory:
        memory.learn("Lunch is at noon")
        network.fault = "silent"
        with pytest.raises(UnreachableError, match=r"no reply for 1\.5 seconds"):
            memory.ping()


def test_with_no_view_and_no_database_there_is_an_error_and_not_an_empty_answer(far, network):
    with far.open() as memory:
        memory.learn("The API runs on port 8080")
    shutil.rmtree(next(far.home.glob("personas/*/view")))
    network.fault = "down"
    with far.open() as memory, pytest.raises(UnreachableError):
        memory.recall("port")
    assert [each.trouble for each in crisis_status(far.home, **far.places).findings] == [
        "unreadable"
    ]
    assert len(read_crisis(None, far.home, **far.places).runbooks) == 6


@pytest.mark.parametrize("fault", ["lose insert", "lose commit", "lose reply"])
def test_a_connection_lost_in_a_write_neither_loses_nor_doubles_it(far, network, fault):
    with far.open(embedder=FakeEmbedder()) as memory:
        first = memory.learn("Lunch is at noon")
        for write, events in (
            (lambda: memory.learn("The API runs on port 8080").outcome == "added", 3),
            (lambda: memory.ingest([Turn("Ana", "ok"), Turn("Ana", "ok")]).added == 2, 5),
            (lambda: memory.forget(first.id).ids == [first.id], 6),
        ):
            network.fault = fault
            assert write()
            assert (network.fault, memory.verify().events) == (None, events)
        assert memory.memories().total == 3


def test_retention_that_is_tried_again_forgets_once(far, network, clock):
    with far.open(clock=clock, settings={"spaces": {"personal": {"retention_days": 1}}}) as memory:
        memory.learn("Lunch is at noon")
        clock.day, network.fault = "2025-02-01", "lose insert"
        assert memory.maintain().forgotten == 1
        assert (network.fault, memory.verify().events) == (None, 3)


def test_a_load_that_is_tried_again_after_anothers_write_loses_nothing(
    far, network, machine, plain, monkeypatch
):
    fact = plain.learn("Lunch is at noon")
    plain.spaces.export("saved.jsonl", [fact.id])
    with far.open() as memory, machine("near").given(memory.keys.export()).open() as near:
        memory.learn("The cache is Redis")
        pool = memory._context.store.server.pool

        def give_back(connection, then=pool.give_back):
            if connection.closed:
                near.ingest(Turn("Ana", f"Crate {number}") for number in range(5))
            then(connection)

        monkeypatch.setattr(pool, "give_back", give_back)
        network.fault = "lose insert"
        memory.import_files("saved.jsonl")
        assert (near.get(fact.id).text, near.memories().total) == (fact.text, 7)


def test_a_commit_whose_fate_cannot_be_learned_says_so(far, network):
    with far.open(settings={"lock_timeout": 0.3}) as memory:
        memory.learn("Lunch is at noon")
        network.fault, network.after = "lose reply", "down"
        with pytest.raises(UnconfirmedError, match="may or may not"):
            memory.learn("The API runs on port 8080")


def test_a_server_that_was_restored_is_noticed_by_writer_and_reader_alike(cluster, pair):
    desk, laptop = pair
    desk.learn("Lunch is at noon")
    lost = desk.learn("The API runs on port 8080")
    laptop.get(lost.id)
    cluster.sql("DELETE FROM doxa_events WHERE position > 2", cluster.reused)
    cluster.sql("DELETE FROM doxa_vectors WHERE position > 2", cluster.reused)
    for memory in pair:
        hits = memory.recall("port 8080")
        assert hits[0].id == lost.id
        assert any("earlier state" in notice for notice in hits.notices)
        with pytest.raises(IntegrityError, match="verify --accept"):
            memory.learn("The cache is Redis")
        assert not memory.verify().ok
    laptop.spaces.export("rescued.jsonl")
    assert desk.ledger.accept().ok
    desk.learn("The cache is Redis")  # the ledger is as long as before, and different
    assert not laptop.verify().ok
    assert laptop.ledger.accept().ok
    assert (laptop.memories().total, laptop.stale) == (2, None)
    laptop.import_files("rescued.jsonl")
    assert desk.get(lost.id).status == "active"


def test_a_database_that_was_emptied_is_never_filled_afresh(cluster, machine):
    desk = machine("desk").with_new_key()
    with desk.open() as memory:
        memory.learn("Lunch is at noon")
    with desk.open(database_url=cluster.database()) as memory:
        assert "holds no store" in memory.recall("lunch").notices[-1]
        with pytest.raises(StorageError, match="another DOXA_HOME"):
            memory.learn("The cache is Redis")


def test_a_restart_of_the_server_goes_unnoticed(require, tmp_path):
    require("initdb")
    with (
        Cluster(fsync="off") as own,
        Machine(tmp_path, own.database()).open(key="ab" * 32) as memory,
    ):
        memory.learn("Lunch is at noon")
        own.stop(crash=True)
        own.start()
        memory.learn("The cache is Redis")
        assert (memory.stale, memory.verify().events) == (None, 3)


def test_it_works_behind_a_pooler_that_lends_by_the_transaction(cluster, require, machine):
    require("pgbouncer")
    with cluster.pooler(cluster.database(), 2) as url:

        def work(number):
            with machine(str(number), url).open(key="ab" * 32, embedder=FakeEmbedder()) as memory:
                for each in range(8):
                    [kept] = memory.ingest([Turn("Ana", f"Crate {number} {each}")]).ids
                memory.forget(kept)
                return memory.verify().ok

        with ThreadPoolExecutor(4) as threads:
            assert all(threads.map(work, range(4)))
        with machine("0", url).open(key="ab" * 32) as memory:
            assert memory.memories().total == 28


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_process_gets_connections_of_its_own(pair):
    desk, _ = pair
    desk.learn("Lunch is at noon")
    if (child := os.fork()) == 0:
        try:
            desk.ingest(Turn("Bo", f"Child {n}") for n in range(5))
        finally:
            os._exit(0)
    desk.ingest(Turn("Ana", f"Parent {n}") for n in range(5))
    os.waitpid(child, 0)
    assert (desk.memories().total, desk.verify().ok) == (11, True)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://doxa:hunter2@127.0.0.1:{port}/none",
        "postgresql://doxa@127.0.0.1:{port}/none?password=hunter2",
        "postgresql://doxa:hunter2@x@127.0.0.1:{port}/none",
        "postgresql://doxa:1/hunter2@127.0.0.1:{port}/none",
        "postgresql://doxa:hunter2%zz@127.0.0.1:{port}/none",
        "postgresql://doxa:hunter2@127.0.0.1:{port}/none?colour=red",
        "postgresql://doxa:hunter2",
        "mysql://doxa:hunter2@127.0.0.1:{port}/none",
    ],
)
def test_a_password_stays_out_of_every_message(cluster, url):
    with pytest.raises((InputError, UnreachableError)) as refused:
        Doxa(database_url=url.format(port=cluster.port))
    error = refused.value
    assert "hunter2" not in f"{error} {error.__cause__}"


def test_the_data_folder_keeps_the_address_and_not_the_password(machine, monkeypatch):
    desk = machine("desk").with_new_key()
    with desk.open() as memory:
        memory.learn("Lunch is at noon")
    assert not any(PASSWORD.encode() in data for data in snapshot(desk.home.parent).values())
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with desk.open(database_url=None) as memory:  # as a hook that was not given the URL
        memory.learn("The cache is Redis")
    assert not list(desk.home.rglob("ledger.db"))


def test_a_store_moves_there_and_back_with_the_same_chain(database, home):
    embedder = FakeEmbedder()
    with Doxa(embedder=embedder) as before, Doxa(persona="other") as other:
        other.learn("The cache is Redis")
        before.ingest(Turn("Ana", f"Crate {number}") for number in range(600))
        before.forget(before.learn("The codeword is plumtrellis").id)
        before.crisis.read()
        root, listed = before.verify().root, before.memories(1000)
        with pytest.raises(InputError, match="doxa migrate"):
            Doxa(database_url=database)
        assert migrate("postgres", database_url=database).personas == 2
        with pytest.raises(StorageError, match="migrated"):
            before.learn("This must not go to the file that is gone")
    assert not list(home.rglob("ledger.db*"))
    for view in home.glob("personas/*/view"):
        shutil.rmtree(view)
    embedder.embedded.clear()
    with Doxa(embedder=embedder, database_url=database) as there:
        assert (there.verify().root, there.memories(1000)) == (root, listed)
        assert there.personas() == ["default", "other"]
        gone = there.forget(there.recall("Crate 7")[0].id).ids[0]
        root = there.verify().root
    assert "Moved" in doxa("migrate", "sqlite", "--yes", DOXA_DATABASE_URL=database).out
    with Doxa(embedder=embedder) as back:
        assert (back.verify().root, back.get(gone).status) == (root, "forgotten")
        back.forget(back.recall("Crate 8")[0].id)
    assert [text for text in embedder.embedded if "Crate" in text] == ["Crate 7", "Crate 8"]
    migrate("postgres", database_url=database)  # the database has the start of the same chain
    with Doxa(database_url=database) as again:
        assert (again.verify().ok, again.memories().total) == (True, 598)


def test_a_migration_that_was_interrupted_is_finished_by_the_next(database, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with Doxa() as memory:
        fact = memory.learn("Lunch is at noon")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("doxa.recovery.migrate.write", interrupt)
        migrate("postgres", database_url=database)
    with Doxa() as memory, pytest.raises(IntegrityError):
        memory.learn("This would fork the chain")
    migrate("postgres", database_url=database)
    with Doxa(database_url=database) as memory:
        assert (memory.get(fact.id).text, memory.verify().ok) == (fact.text, True)


def test_a_migration_that_must_not_happen_leaves_the_store_where_it_is(cluster, machine, database):
    with machine("desk").with_new_key().open() as taken, Doxa() as memory:
        taken.learn("Lunch is at noon")
        memory.learn("The cache is Redis")
        with pytest.raises(InputError, match="another store"):
            migrate("postgres", database_url=database)
        memory.learn("Call the night desk", space="crisis")
        with pytest.raises(AccessError, match="crisis"):
            migrate("postgres", database_url=database)
        assert memory.learn("The API runs on port 8080").outcome == "added"


def test_a_backup_of_the_database_is_a_store_on_sqlite(postgres, monkeypatch, tmp_path):
    with Doxa() as memory:
        memory.forget(memory.learn("The codeword is plumtrellis").id)
        memory.learn("Lunch is at noon")
        root = memory.verify().root
    assert create_backup(tmp_path / "backup").events == 4
    with pytest.raises(InputError, match="doxa migrate"):
        restore_backup(tmp_path / "backup")
    monkeypatch.delenv("DOXA_DATABASE_URL")
    restore_backup(tmp_path / "backup")
    with Doxa() as memory:
        assert memory.verify().root == root


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
@pytest.mark.slow
def test_a_database_in_any_encoding_holds_any_text(cluster, machine, encoding):
    name = f"memory_{encoding.lower()}"
    cluster.sql(f"CREATE DATABASE {name} OWNER doxa ENCODING '{encoding}' TEMPLATE template0")
    url = f"{cluster.reused.rpartition('/')[0]}/{name}"
    with machine("desk", url).with_new_key().open(embedder=FakeEmbedder()) as desk:
        desk.learn("Łódź has a 倉庫")
        with machine("laptop", url).given(desk.keys.export()).open() as laptop:
            assert texts(laptop.recall("Łódź")) == ["Łódź has a 倉庫"]
            assert laptop.verify().problem is None


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("pgbouncer=true", "'pgbouncer'"),
        ("sslmode=require&schema=public&connection_limit=1", "'schema', 'connection_limit'"),
        ("password=fake&otter&pool_timeout=5", "'pool_timeout'"),
    ],
)
def test_an_unknown_option_in_the_url_is_named_and_the_password_is_not(query, named):
    with pytest.raises(InputError, match=f"does not know: {named}\\.") as refused:
        DatabaseAddress.of_url(f"postgresql://ana:fake?otter=1@db/shop?{query}")
    assert "otter" not in str(refused.value)
