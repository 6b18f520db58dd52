"""The events that a view has applied, so that no read needs the ledger."""

import msgspec

from doxa.core.events import Content, Event, MemoryAdded, Structure
from doxa.core.sqlite import Database

# It is only appended to, and erased by zeroing: see `Database.zero`.
SCHEMA = """
CREATE TABLE journal (
    position INTEGER PRIMARY KEY, erases BLOB NOT NULL, structure BLOB NOT NULL,
    content BLOB NOT NULL
)
"""

_STRUCTURE: msgspec.json.Decoder[Structure] = msgspec.json.Decoder(Structure)
_CONTENT = msgspec.json.Decoder(Content)


def content_in(body: bytes) -> Content | None:
    """None if there never was any, or it has been zeroed."""
    return _CONTENT.decode(body) if body.strip(b"\0") else None


class Journal:
    """A memory's content is kept with the memory, and so is all of an event that only adds it."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, position: int, event: Event) -> None:
        done, encode = event.structure, msgspec.json.encode
        if not isinstance(done, MemoryAdded) or done.links or done.undone:
            own = event.content and not isinstance(done, MemoryAdded)
            content = encode(event.content) if own else b""
            row = position, encode(event.erases), encode(done), content
            self._db.run("INSERT INTO journal VALUES (?, ?, ?, ?)", *row)

    def get(self, position: int) -> Event | None:
        for _, erases, done, body in self._db.run(
            "SELECT * FROM journal WHERE position = ?", position
        ):
            return Event(
                _STRUCTURE.decode(done), content_in(body), tuple(msgspec.json.decode(erases))
            )
        return None

    def erase(self, position: int) -> None:
        if self._db.value("SELECT length(content) FROM journal WHERE position = ?", position):
            self._db.zero("journal", "content", position)
