"""One way to open SQLite, for the ledger, the checkpoint and the view."""

import os
import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import apsw

from doxa.core.errors import DoxaError, StorageError
from doxa.core.files import disk_errors, make_folder
from doxa.core.right_of_way import give_way

PAGE_SIZE = 4096
LARGE = 1_000_000  # bytes
LOG_INDEX_SIZE = 32_768  # the least, once a process has opened the log
SHORT_WAIT = 0.1  # seconds: a read or an ordinary write of Doxa's takes milliseconds
UNWRITABLE = apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError

Gate: TypeAlias = Callable[[], AbstractContextManager[None]]
"""Is held while a file is being replaced, when it may be absent for a moment."""


class Database:
    """A lazy connection in WAL mode that waits for locks and raises only Doxa's errors.

    `damaged` is raised when the file is corrupt. Not safe for threads: the caller holds a lock.
    A file that may be replaced has a `gate`, and is created only behind that. Such a file can
    still be read where SQLite cannot make its log: on a full disk, or in a read-only folder.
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
        gate: Gate | None = None,
    ) -> None:
        self.path = path
        self._schema = schema
        self._damaged = damaged
        self._patience = self._lock_timeout = patience
        self._pragmas = pragmas
        self._read_only = read_only
        self._gate = gate
        self._inode: int | None = None
        self._connection: apsw.Connection | None = None
        self._waiting_since = 0.0
        self._obstacle: apsw.Error | None = None  # why the present connection can only read

    def run(self, sql: str, *values: Any) -> list[Any]:
        give_way()
        try:
            return self._open().execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._translate(error) from error
        finally:
            self._let_go()

    def run_many(self, sql: str, rows: Iterable[tuple[Any, ...]]) -> None:
        try:
            self._open().executemany(sql, rows)
        except apsw.Error as error:
            raise self._translate(error) from error

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, write: bool, patience: float | None = None) -> Iterator[None]:
        """`patience` shortens the wait for its lock."""
        with nullcontext() if patience is None else self.impatient(patience):
            self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            if write and self._obstacle:
                raise self._translate(self._obstacle) from self._obstacle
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

    def blobs(
        self, table: str, column: str, rowids: Iterable[int]
    ) -> Generator[memoryview, None, None]:
        """Large values that are read once, each valid until the next.

        They pass through one buffer and a small cache, as fresh memory costs more than decrypting.
        """
        buffer, usual = bytearray(), self.value("PRAGMA cache_size")
        try:
            for rowid in rowids:
                with self._open().blob_open("main", table, column, rowid, False) as blob:
                    if (size := blob.length()) > len(buffer):
                        buffer = bytearray(size * 5 // 4)
                    if size > LARGE:
                        self.run(f"PRAGMA cache_size = {LARGE // PAGE_SIZE}")
                    blob.read_into(buffer, 0, size)
                yield memoryview(buffer)[:size]
        except apsw.Error as error:
            raise self._translate(error) from error
        finally:
            self.run(f"PRAGMA cache_size = {usual}")

    def flush(self) -> None:
        """Write a transaction's pages to the log now, so that its commit is quick."""
        try:
            self._open().cache_flush()
        except apsw.Error as error:
            raise self._translate(error) from error

    def empty_wal(self, *, patient: bool = True) -> bool:
        """Fold the write-ahead log into the file. False if another connection is still using it."""
        with self.impatient(SHORT_WAIT if patient else 0):
            self._waiting_since = time.monotonic()
            while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                if not self._keep_waiting(1):  # another's checkpoint skips the busy handler
                    return False
        return True

    def copy_to(self, path: Path) -> None:
        """Write the database to a new file, as it stood at one moment. No writer has to wait."""
        try:
            source = self._open()
            with (
                closing(apsw.Connection(str(path))) as copy,
                copy.backup("main", source, "main") as backup,
            ):
                backup.step()  # all in one step, which is one read transaction
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
            raise StorageError(
                f"Cannot copy {self.path} to {path}: {error}. Check the free space."
            ) from error
        except apsw.Error as error:
            raise self._translate(error) from error
        finally:
            self._let_go()

    def in_place(self) -> bool:
        """False once a file with a gate has been moved or deleted since it was opened."""
        return self._gate is None or self.path is None or inode(self.path) == self._inode

    @contextmanager
    def impatient(self, seconds: float = 0) -> Iterator[None]:
        usual, self._patience = self._patience, min(self._patience, seconds)
        try:
            yield
        finally:
            self._patience = usual

    def close(self) -> None:
        connection, self._connection, self._obstacle = self._connection, None, None
        if connection is not None:
            connection.close(force=True)

    def _let_go(self) -> None:
        """A connection that can only read may never see another's writes, so it is not kept."""
        only_reads = self._read_only or self._obstacle
        if only_reads and self._connection and not self._connection.in_transaction:
            self.close()

    def _open(self) -> apsw.Connection:
        while self._connection is None:
            self._find()
            try:
                self._connection = self._prepared()
            except apsw.Error:
                if self.in_place():
                    raise
            # SQLite opens the log by its name, so it may have paired one file with another's.
            if not self.in_place():
                self.close()
        return self._connection

    def _find(self) -> None:
        if self._gate and self.path:
            self._inode = inode(self.path)
            if self._inode is None:
                with self._gate(), disk_errors(self.path):
                    make_folder(self.path.parent)
                    apsw.Connection(str(self.path)).close()
                    self._inode = inode(self.path)

    def _prepared(self) -> apsw.Connection:
        try:
            return self._prepare(self._connect())
        except UNWRITABLE as obstacle:
            if not (self._gate and self.path):
                raise
            connection = self._prepare(_reader(self.path))
            self._obstacle = obstacle
            return connection

    def _prepare(self, connection: apsw.Connection) -> apsw.Connection:
        try:
            connection.set_busy_handler(self._keep_waiting)
            for name, value in self._pragmas.items():
                connection.pragma(name, value)
            connection.execute("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY").fetchall()
            if not self._read_only and not connection.pragma("user_version"):
                self._create(connection)
        except BaseException:
            connection.close(force=True)
            raise
        return connection

    def _connect(self) -> apsw.Connection:
        if self.path is None:
            return apsw.Connection(":memory:")
        if self._read_only:
            return _reader(self.path)
        if self._gate:
            return apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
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
        cut_short = getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_SHORT_READ
        if cut_short or isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.SQLError):
            return self._damaged(f"{self.path} is damaged ({error}). Restore it from a backup.")
        if isinstance(error, apsw.BusyError):
            return StorageError(
                f"Another process has kept {self.path} locked for {self._lock_timeout:g} seconds. "
                "Try again, or raise the setting lock_timeout."
            )
        return StorageError(
            f"Cannot use {self.path}: {error}. Check its permissions and the free space."
        )


def listed(numbers: Iterable[int]) -> str:
    """Any number of them as one parameter, for `json_each`."""
    return f"[{','.join(map(str, numbers))}]"


def is_lock_timeout(error: DoxaError) -> bool:
    return isinstance(error.__cause__, apsw.BusyError)


def is_unwritable(error: Exception) -> bool:
    return isinstance(error.__cause__, UNWRITABLE)


def _reader(path: Path) -> apsw.Connection:
    """With no log beside it, a WAL database opens in a read-only folder only as immutable."""
    query = "" if _has_log(path) else "?immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return apsw.Connection(path.as_uri() + query, flags=flags)


def _has_log(path: Path) -> bool:
    """Trying to open a database on a full disk leaves a log that is empty and has no index."""
    try:
        log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
        return bool(log.stat().st_size) or index.stat().st_size >= LOG_INDEX_SIZE
    except OSError:
        return False


def inode(file: Path | str) -> int | None:
    try:
        return os.stat(file).st_ino  # noqa: PTH116 - every call asks, and a Path is slow to make
    except OSError:
        return None
