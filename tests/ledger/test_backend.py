"""The contract that every back end keeps."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from doxa import DoxaError
from doxa.ledger.contact import Contact
from doxa.ledger.port import Record
from doxa.ledger.postgres.address import DatabaseAddress
from doxa.ledger.postgres.server import Server
from doxa.ledger.sqlite import SqliteBackend


@pytest.fixture(params=["sqlite", "postgres", "pooler"])
def connect(request, tmp_path):
    """Opens one more connection to the same ledger."""
    with ExitStack() as opened:
        url = request.param != "sqlite" and request.getfixturevalue("database")
        if request.param == "pooler":
            request.getfixturevalue("require")("pgbouncer")
            url = opened.enter_context(request.getfixturevalue("cluster").pooler(url, 3))

        def open_another(patience=5.0, persona="one"):
            if not url:
                return opened.enter_context(closing(SqliteBackend(tmp_path / persona, patience)))
            server = Server(DatabaseAddress.of_url(url), 30)
            server.create(b"{}")
            return server.ledger(persona, patience, Contact(tmp_path / persona))

        yield open_another


def records(*positions):
    return [Record(n, b"header", f"hash{n}", b"structure", b"content") for n in positions]


@pytest.mark.slow
def test_records_come_back_in_order_from_any_position(connect):
    backend = connect()
    assert backend.head() == (0, None, 0, False)
    with backend.locked():
        backend.append(records(1, 2, 3, 4))
    assert connect().read(1, 2) == records(2, 3)
    assert connect().head()[:2] == (4, "hash4")


def test_a_transaction_is_seen_whole_or_not_at_all(connect):
    writer, reader = connect(), connect()
    reader.head()

    def fail_midway():
        with writer.locked():
            writer.append(records(1, 2))
            assert reader.read(0, 10) == []
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert writer.read(0, 10) == []


def test_the_lock_keeps_a_second_writer_out(connect):
    first, second = connect(), connect(patience=0.05)
    with first.locked(), pytest.raises(DoxaError, match="locked"), second.locked():
        pass


def test_erasing_takes_the_content_and_every_vector(connect):
    backend = connect()
    with backend.locked():
        backend.append(records(1, 2))
        backend.add_vectors("a", [(1, b"a1"), (2, b"a2")])
        backend.add_vectors("b", [(1, b"b1")])
        backend.erase([1])
    assert backend.read(0, 2) == [records(1)[0]._replace(content=None), *records(2)]
    assert (backend.vectors("a", 0, 2), backend.vectors("b", 0, 2)) == ([(2, b"a2")], [])
    assert backend.head().scrub_pending
    assert backend.scrub(2)
    assert not backend.head().scrub_pending


def test_late_vectors_can_be_followed_by_serial(connect):
    backend = connect()
    with backend.locked():
        backend.append(records(1, 2, 3))
        backend.add_vectors("a", [(2, b"early")])
        serial = backend.head().vector_serial
        backend.add_vectors("a", [(3, b"late"), (1, b"late")])
    assert backend.vectored_since("a", serial, until=2) == [1]
    assert backend.models() == ["a"]


def test_personas_neither_wait_for_each_other_nor_mix(connect):
    one, other = connect(), connect(patience=0.05, persona="other")
    with one.locked():
        one.append(records(1, 2))
        with other.locked():
            other.append(records(1))
            other.add_vectors("a", [(1, b"v")])
            other.erase([1])
    assert (one.read(0, 9), one.head(), one.models()) == (records(1, 2), (2, "hash2", 0, False), [])


def test_a_reader_that_follows_many_writers_skips_nothing(connect):
    def write(backend):
        for _ in range(25):
            with backend.locked():
                backend.append(records(backend.head().position + 1))

    reader, seen = connect(), []
    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, connect(patience=60)) for _ in range(4)]
        while not all(each.done() for each in writers) or reader.read(len(seen), 1):
            seen += reader.read(seen[-1].position if seen else 0, 100)
    assert [each.exception() for each in writers] == [None] * 4
    assert seen == records(*range(1, 101))
