"""The memories' rows in the view's file, read one by one or many at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from doxa.core.sqlite import Database, listed
from doxa.view.file import ViewDamagedError

IDS_KEPT = 20_000  # of the rows that were read last, since a reason often names one of those
_LOST = "The view has lost a memory."
_COLUMNS = "SELECT row, id, structure, content FROM memories"


class StoredMemories:
    """An id never changes, so it may be kept. Content can be forgotten, and outlasts no block."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: dict[int, str] = {}
        self._held: dict[int, tuple[bytes, bytes]] = {}

    def id(self, row: int) -> str:
        if row not in self._ids:
            self._note(self._db.run("SELECT row, id FROM memories WHERE row = ?", int(row)))
        if (found := self._ids.get(row)) is None:
            raise ViewDamagedError(_LOST)
        return found

    def read(self, row: int) -> tuple[bytes, bytes]:
        """Its structure and its content, as they are stored."""
        found = self._held.get(row) or self._select("row = ?", int(row)).get(row)
        if found is None:
            raise ViewDamagedError(_LOST)
        return found

    @contextmanager
    def holding(self, rows: Iterable[int]) -> Iterator[None]:
        before = self._held
        if new := [row for row in rows if row not in before]:
            among = "row IN (SELECT value FROM json_each(?))"
            self._held = before | self._select(among, listed(new))
        try:
            yield
        finally:
            self._held = before

    def _select(self, condition: str, value: int | str) -> dict[int, tuple[bytes, bytes]]:
        rows = self._db.run(f"{_COLUMNS} WHERE {condition}", value)
        self._note(each[:2] for each in rows)
        return {row: (structure, content) for row, _, structure, content in rows}

    def _note(self, ids: Iterable[tuple[int, str]]) -> None:
        if len(self._ids) >= IDS_KEPT and not self._held:
            self._ids.clear()
        self._ids.update(ids)
