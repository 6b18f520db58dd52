"""Events and vectors as they travel. A position means nothing elsewhere, so ids stand for them."""

from datetime import datetime
from typing import TypeAlias, TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from doxa.core.events import Content, MemoryAdded, Structure


class EventRecord(Struct, frozen=True, omit_defaults=True, tag="event"):
    id: str
    clock: int
    heard: int
    structure: Structure
    content: Content | None = None
    erases: tuple[str, ...] = ()
    """The `content_name` of each."""
    made_by: tuple[str, ...] = ()
    """For each link that it undoes, the id of the event that made it."""
    upto: str | None = None
    """The id of the last event that a sleep has read."""
    sessions: tuple[str, ...] = ()
    """Those that must have started before it is applied."""
    relayed: bool = False
    """The file's writer has it from another machine."""
    purged: bool = False
    """Its content was taken out, by a forget that may still be on its way."""

    @property
    def content_name(self) -> str:
        """A memory's content goes by the memory's id, since an export may have copied it."""
        return self.structure.id if isinstance(self.structure, MemoryAdded) else self.id


class VectorRecord(Struct, frozen=True, tag="vectors"):
    memory: str
    model: str
    packed: bytes

    @property
    def id(self) -> str:
        return f"{self.memory} {self.model}"

    @property
    def content_name(self) -> str:
        return self.memory


Record: TypeAlias = EventRecord | VectorRecord


class Writer(Struct, frozen=True):
    """The machine that wrote a file. It may have passed on another's records."""

    machine: str
    host: str
    time: datetime
    serial: int
    """Counts that machine's files."""
    users: list[bytes]
    """The secrets by which it names users' personas."""


class Bundle(Struct, frozen=True):
    """What one file holds."""

    name: str
    """The name that its writer gave the file."""
    writer: Writer
    records: dict[str, list[Record]]
    """By persona."""
    heard: dict[str, dict[str, int]] = {}
    """By persona and machine: the highest clock that its writer had taken in, and so judged."""

    def as_sent_to(self, machine: str, persona: str) -> list[Record]:
        """Its records, with what their writer has heard of this machine since it wrote them."""
        heard = self.heard.get(persona, {}).get(machine, 0)
        return [
            replace(each, heard=heard) if _is_own(each) and each.heard < heard else each
            for each in self.records[persona]
        ]

    def reached(self, persona: str) -> int:
        """The highest clock among its writer's own events."""
        return max((each.clock for each in self.records[persona] if _is_own(each)), default=0)


def _is_own(record: Record) -> TypeGuard[EventRecord]:
    return isinstance(record, EventRecord) and not record.relayed


def as_relayed(record: Record) -> Record:
    return replace(record, relayed=True) if _is_own(record) else record


def has_content(record: Record) -> bool:
    return isinstance(record, VectorRecord) or record.content is not None


def without_content(record: Record) -> Record | None:
    """What remains of it once its memory is forgotten."""
    if isinstance(record, VectorRecord):
        return None
    return replace(record, content=None, purged=True) if record.content else record


def contents_erased(record: Record) -> tuple[str, ...]:
    """The names of those that it shows to be forgotten."""
    if isinstance(record, VectorRecord):
        return ()
    return (*record.erases, record.content_name) if record.purged else record.erases
