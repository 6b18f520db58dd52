"""One way to open SQLite, for the ledger, the checkpoint and the view."""

import random
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw

from doxa.core.errors import DoxaError, StorageError
from doxa.core.files import disk_errors, make_folder

PAGE_SIZE = 4096
READER_PATIENCE = 0.1  # seconds: Doxa's own reads take milliseconds


class Database:
    """A lazy connection in WAL mode that waits for locks and raises only Doxa's errors.

    `damaged` is raised when the file is corrupt. Not safe for threads: the caller holds a lock.
    """

    def __init__(
        self,
        path: Path | None,
        schema: str,
        *,
        damaged: type[DoxaError],
        patience: float,
        pragmas: Mapping[str, str],
        read_only: bool = False,
    ) -> None:
        self.path = path
        self._schema = schema
        self._damaged = damaged
        self._patience = patience
        self._pragmas = pragmas
        self._read_only = read_only
        self._connection: apsw.Connection | None = None
        self._waiting_since = 0.0

    def run(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._open().execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._translate(error) from error

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection is not None and self._connection.in_transaction:
                self.run("ROLLBACK")

    def zero(self, table: str, column: str, rowid: int) -> None:
        """Overwrite a blob where it lies.

        Deleting or shrinking a row makes SQLite move its neighbours between pages, which can
        leave copies of them that even `secure_delete` never clears. In a table that is only
        appended to and zeroed, each value has one place for life.
        """
        try:
            with self._open().blob_open("main", table, column, rowid, True) as blob:
                blob.write(bytes(blob.length()))
        except apsw.Error as error:
            raise self._translate(error) from error

    def empty_wal(self) -> bool:
        """Fold the write-ahead log into the file. False if a reader is still using it."""
        with self.impatient(READER_PATIENCE):
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def impatient(self, seconds: float = 0) -> Iterator[None]:
        usual, self._patience = self._patience, min(self._patience, seconds)
        try:
            yield
        finally:
            self._patience = usual

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close(force=True)

    def _open(self) -> apsw.Connection:
        if self._connection is None:
            connection = self._connect()
            try:
                connection.set_busy_handler(self._keep_waiting)
                for name, value in self._pragmas.items():
                    connection.pragma(name, value)
                connection.execute(
                    "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
                ).fetchall()
                if not self._read_only and not connection.pragma("user_version"):
                    self._create(connection)
            except BaseException:
                connection.close(force=True)
                raise
            self._connection = connection
        return self._connection

    def _connect(self) -> apsw.Connection:
        if self.path is None:
            return apsw.Connection(":memory:")
        if self._read_only:
            # With no log beside it, a WAL database opens in a read-only folder only as immutable.
            query = "" if Path(f"{self.path}-wal").exists() else "?immutable=1"
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            return apsw.Connection(self.path.as_uri() + query, flags=flags)
        with disk_errors(self.path):
            make_folder(self.path.parent)
        return apsw.Connection(str(self.path))

    def _create(self, connection: apsw.Connection) -> None:
        connection.pragma("page_size", PAGE_SIZE)
        self._waiting_since = time.monotonic()
        while True:
            try:
                connection.pragma("journal_mode", "wal")
                break
            except apsw.BusyError:  # changing the journal mode skips the busy handler
                if not self._keep_waiting(1):
                    raise
        connection.execute("BEGIN IMMEDIATE")
        if not connection.pragma("user_version"):
            connection.execute(f"{self._schema}; PRAGMA user_version = 1").fetchall()
        connection.execute("COMMIT")

    def _keep_waiting(self, attempts: int) -> bool:
        # SQLite's own handler backs off to 100 ms, which lets busy writers starve a patient one.
        if attempts == 0:
            self._waiting_since = time.monotonic()
        if time.monotonic() - self._waiting_since >= self._patience:
            return False
        time.sleep(random.uniform(0.0005, 0.004))
        return True

    def _translate(self, error: apsw.Error) -> DoxaError:
        if isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.SQLError):
            return self._damaged(f"{self.path} is damaged ({error}). Restore it from a backup.")
        if isinstance(error, apsw.BusyError):
            return StorageError(
                f"Another process has kept {self.path} locked for {self._patience:g} seconds. "
                "Try again, or raise the setting lock_timeout."
            )
        return StorageError(
            f"Cannot use {self.path}: {error}. Check its permissions and the free space."
        )
