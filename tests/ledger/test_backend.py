"""The contract that every back end keeps."""

import pytest

from doxa import DoxaError
from doxa.ledger.port import Record
from doxa.ledger.sqlite import SqliteBackend


@pytest.fixture(params=["sqlite"])
def connect(tmp_path):
    """Opens one more connection to the same ledger."""
    opened = []

    def open_another(patience=5.0):
        opened.append(SqliteBackend(tmp_path / "ledger.db", patience))
        return opened[-1]

    yield open_another
    for backend in opened:
        backend.close()


def records(*positions):
    return [Record(n, b"header", f"hash{n}", b"structure", b"content") for n in positions]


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
