"""One persona's ledger in PostgreSQL."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from psycopg import ClientCursor

from doxa.core.errors import ConnectionLostError, StorageError, UnconfirmedError, UnreachableError
from doxa.ledger.contact import Contact
from doxa.ledger.copying import copy
from doxa.ledger.port import Head, Record
from doxa.ledger.postgres.pool import Pool, TimedConnection
from doxa.ledger.sqlite import SqliteBackend

RETRY = 0.1  # seconds between tries to learn a commit's fate

_HEAD = """
    SELECT position, hash, (SELECT max(serial) FROM doxa_vectors WHERE persona = %(persona)s),
        (SELECT last_erasure FROM doxa_ledgers WHERE persona = %(persona)s)
    FROM doxa_events WHERE persona = %(persona)s ORDER BY position DESC LIMIT 1"""
# The lock is held until the commit can be seen, so positions are in the order of commits. A
# machine that dies with the lock loses it, and a server set not to wait for its disk must.
_LOCK = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT set_config('lock_timeout', %(wait)s, true),
        set_config('idle_in_transaction_session_timeout', '60s', true),
        set_config('synchronous_commit',
            replace(current_setting('synchronous_commit'), 'off', 'on'), true);
    INSERT INTO doxa_ledgers (persona) VALUES (%(persona)s) ON CONFLICT DO NOTHING;
    SELECT FROM doxa_ledgers WHERE persona = %(persona)s FOR UPDATE;
    {_HEAD}"""
_SNAPSHOT = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_HEAD}"


class PostgresBackend:
    def __init__(self, pool: Pool, persona: str, patience: float, contact: Contact) -> None:
        self._pool, self._persona, self._patience = pool, persona, patience
        self._deadline = patience + pool.timeout
        self._contact = contact
        self._held: TimedConnection | None = None
        self._head: Head | None = None  # while the lock is held, nobody else can move it
        self._appended: Record | None = None

    @contextmanager
    def locked(self, patience: float | None = None) -> Iterator[None]:
        self._appended = None
        with self._transaction(_LOCK, patience):
            yield
            try:
                self._run("COMMIT")
                return
            except ConnectionLostError:
                if (last := self._appended) is None:
                    raise
        if not self._holds(last):
            raise ConnectionLostError(
                f"The connection to {self._pool.address} was lost. Nothing was written."
            )

    def append(self, records: Sequence[Record]) -> None:
        if records:
            columns = dict(zip(Record._fields, map(list, zip(*records, strict=True)), strict=True))
            self._change(
                "INSERT INTO doxa_events SELECT %(persona)s, * FROM unnest(%(position)b::bigint[],"
                " %(header)b::bytea[], %(hash)b::text[], %(structure)b::bytea[],"
                " %(content)b::bytea[])",
                **columns,
            )
            self._appended = last = records[-1]
            self._head = self.head()._replace(position=last.position, hash=last.hash)

    def erase(self, positions: Iterable[int]) -> None:
        if erased := list(positions):
            where = "WHERE persona = %(persona)s AND position = ANY (%(erased)s::bigint[])"
            self._change(
                f"WITH events AS (UPDATE doxa_events SET content = NULL {where}),"
                f" vectors AS (UPDATE doxa_vectors SET sealed = NULL {where})"
                " UPDATE doxa_ledgers SET last_erasure = %(end)s WHERE persona = %(persona)s",
                erased=erased,
                end=self.head().position,
            )
            self._head = self.head()._replace(scrub_pending=True)

    def add_vectors(self, model: str, sealed: Iterable[tuple[int, bytes]]) -> None:
        if rows := list(sealed):
            self._change(
                "INSERT INTO doxa_vectors"
                " SELECT %(persona)s, %(serial)s + place, position, %(model)s, sealed"
                " FROM unnest(%(positions)b::bigint[], %(blobs)b::bytea[])"
                " WITH ORDINALITY AS new (position, sealed, place)",
                model=model,
                positions=[position for position, _ in rows],
                blobs=[blob for _, blob in rows],
                serial=(serial := self.head().vector_serial),
            )
            self._head = self.head()._replace(vector_serial=serial + len(rows))

    def head(self) -> Head:
        return self._head or self._head_of(self._run(_HEAD, deadline=self._pool.timeout))

    def read(self, after: int, limit: int) -> list[Record]:
        rows = self._run(
            "SELECT position, header, hash, structure, content FROM doxa_events"
            " WHERE persona = %(persona)s AND position > %(after)s::bigint"
            " ORDER BY position LIMIT %(limit)s",
            after=after,
            limit=limit,
        )
        return list(map(Record._make, rows))

    def models(self, serial: int = 0) -> list[str]:
        query = "SELECT DISTINCT model FROM doxa_vectors WHERE persona = %(persona)s"
        rows = self._run(query + " AND serial > %(serial)s", serial=serial)
        return sorted(model for (model,) in rows)

    def vectors(self, model: str, after: int, until: int) -> list[tuple[int, bytes]]:
        rows = self._run(
            "SELECT serial, position, sealed FROM doxa_vectors WHERE persona = %(persona)s"
            " AND position > %(after)s AND position <= %(until)s"
            " AND model = %(model)s AND sealed IS NOT NULL",
            model=model,
            after=after,
            until=until,
        )
        return [(position, sealed) for _, position, sealed in sorted(rows)]

    def vectored_since(self, model: str, serial: int, until: int) -> list[int]:
        rows = self._run(
            "SELECT position FROM doxa_vectors WHERE persona = %(persona)s AND serial > %(serial)s"
            " AND position + 0 <= %(until)s AND model = %(model)s",
            model=model,
            serial=serial,
            until=until,
        )
        return sorted({position for (position,) in rows})

    def scrub(self, position: int, *, patient: bool = True) -> bool:
        """Only this machine's part. What lingers on the server waits for its vacuum."""
        self._contact.scrubbed(position)
        return True

    def copy_to(self, file: Path) -> None:
        with (
            self._transaction(_SNAPSHOT),
            closing(SqliteBackend(file, self._patience)) as target,
        ):
            copy(self, target)

    def close(self) -> None:
        """It holds a connection only within a call."""

    @contextmanager
    def _transaction(self, opening: str, patience: float | None = None) -> Iterator[None]:
        """`opening` is several statements, which go in one round trip. The last gives the head."""
        wait = self._patience if patience is None else min(patience, self._patience)
        values = {"persona": self._persona, "wait": f"{max(wait * 1000, 1):.0f}"}

        def begin(connection: TimedConnection) -> list[Any]:
            return ClientCursor(connection).execute(opening, values).set_result(-1).fetchall()

        held, rows = self._pool.take(begin, self._deadline)
        self._held, self._head = held, self._head_of(rows)
        try:
            yield
        finally:
            self._held = self._head = None
            with suppress(StorageError), self._pool.translating(held):
                held.deadline = self._pool.timeout
                held.rollback()
            self._pool.give_back(held)

    def _holds(self, record: Record) -> bool:
        """Whether a commit that got no reply took effect.

        Taking the lock waits until that transaction has ended either way, and committing the
        lock waits until any synchronous standby has all that came before.
        """
        give_up = time.monotonic() + self._patience
        while True:
            try:
                self._pool.wake()
                with self.locked():
                    found = self.read(record.position - 1, 1)
                return bool(found) and found[0].hash == record.hash
            except StorageError as error:
                if time.monotonic() > give_up or not isinstance(error, UnreachableError):
                    raise UnconfirmedError(
                        f"The connection to {self._pool.address} was lost during a commit, so the "
                        "write may or may not be stored. Look for it when the database is back."
                    ) from error
            time.sleep(RETRY)

    def _change(self, query: str, **values: object) -> None:
        assert self._held, "writes need the lock"
        self._run(query, None, **values)

    def _head_of(self, rows: list[Any]) -> Head:
        position, hashed, serial, erasure = rows[0] if rows else (0, None, 0, 0)
        return Head(position, hashed, serial or 0, self._contact.unscrubbed(erasure or 0))

    def _run(self, query: str, deadline: float | None = None, **values: object) -> list[Any]:
        def fetch(connection: TimedConnection) -> list[Any]:
            cursor = connection.execute(query, {"persona": self._persona, **values}, binary=True)
            return cursor.fetchall() if cursor.description else []

        if self._held is None:
            return self._pool.call(fetch, deadline or self._deadline)
        with self._pool.translating(self._held):
            return fetch(self._held)
