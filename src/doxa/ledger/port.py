"""What a database must offer to hold one persona's ledger. It never sees a key or plain text."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

PAGE = 512  # events read at a time


class Record(NamedTuple):
    """An event as stored. Positions count from 1."""

    position: int
    header: bytes
    hash: str
    structure: bytes
    content: bytes | None


class Head(NamedTuple):
    """All that a reader needs to tell whether it is current."""

    position: int
    hash: str | None
    vector_serial: int
    """Grows with every vector that is added."""
    scrub_pending: bool
    """Whether erased bytes may linger in this machine's files."""


class Backend(Protocol):
    def locked(self, patience: float | None = None) -> AbstractContextManager[None]:
        """The write lock, and a transaction that is durable once it ends. Writes need it.

        `patience` shortens the wait for the lock, to so many seconds.
        """

    def append(self, records: Sequence[Record]) -> None: ...

    def erase(self, positions: Iterable[int]) -> None:
        """Remove these events' content and vectors."""

    def add_vectors(self, model: str, sealed: Iterable[tuple[int, bytes]]) -> None: ...

    def head(self) -> Head: ...

    def read(self, after: int, limit: int) -> list[Record]: ...

    def models(self, serial: int = 0) -> list[str]:
        """Those that vectors have been filed under, after `serial`."""

    def vectors(self, model: str, after: int, until: int) -> list[tuple[int, bytes]]:
        """One model's vectors for a range of positions, in the order that they were added."""

    def vectored_since(self, model: str, serial: int, until: int) -> list[int]:
        """The positions, up to `until`, that were given vectors after `serial`."""

    def scrub(self, position: int, *, patient: bool = True) -> bool:
        """Clear what lingers of erasures made up to `position`. False if that has to wait."""

    def copy_to(self, file: Path) -> None:
        """Write a new SQLite ledger that holds this one as it stood at one moment."""

    def close(self) -> None:
        """Let go of the database. The next call opens it again."""
