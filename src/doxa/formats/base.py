"""What a reader is given, and what it finds."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

from doxa.core.enums import Relation
from doxa.core.errors import InputError
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Statement, Turn


@dataclass(frozen=True)
class Source:
    """One file, wherever it lies. It can be opened any number of times."""

    name: str
    """As a person would know it, for messages and refs: `docs/notes.md`."""
    identity: str
    """The same each time that this file is imported."""
    size: int
    open: Callable[[], AbstractContextManager[BinaryIO]]
    modified: datetime | None = None
    named: bool = True
    """The user named it, and it was not merely found in a folder or an archive."""
    sibling: "Callable[[str], Source | None]" = lambda _: None
    """Finds the file at a path from this one's folder, such as `../users.json`, if there is one."""
    encoding: str | None = None
    """Python's name for it. None, until it has been given or detected."""
    path: Path | None = None
    """Where it lies, unless that is in an archive or a pipe."""
    format: str | None = None
    """If it was converted from a spreadsheet or a document, the format that it now has."""


@dataclass(frozen=True)
class ImportedStatement:
    """A statement in a file."""

    statement: Statement
    place: str | None = None
    """What its source calls it, whatever it says: `mem0 f4cb…`. Ties and forgets go by this."""
    heading: str | None = None
    author: str | None = None
    """If the file says. Otherwise it is whoever imports it."""
    fate: Literal["retired", "refuted"] | None = None
    """Its source holds that it no longer stands."""
    by_line: bool = False
    """Its place is only a position in its file, which another statement may take."""
    exported: "ExportedAs | None" = None
    """If it is a row of Doxa's own CSV."""


class ExportedAs(NamedTuple):
    id: str
    project: str | None


class Tie(NamedTuple):
    """A link between two places, in this file or in others. It may come before either."""

    source: str
    relation: Relation
    target: str


class Document(NamedTuple):
    """A whole file that has a verb of its own."""

    kind: Literal["persona", "session"]
    text: str


Item: TypeAlias = Turn | ImportedStatement | Tie | Document | InputError
Found: TypeAlias = Iterator[tuple[int, Item]]
"""Each with its line, or where a file has no lines to speak of, its number among the records."""


@dataclass(frozen=True)
class Hints:
    day_first: bool | None = None
    report: Report = silent
    """Told how many of the source's bytes have been read."""


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    recognises: Callable[[str, Source], bool]
    """Given the start of the text: up to `HEAD` characters, perhaps cut in mid-line."""
    read: Callable[[Source, Hints], Found]
    """It raises only if the whole file is of no use. A bad line or record is an item."""
    edited: bool = False
    """People edit such a file in place, so what it has stopped saying is retired."""
    paged: bool = False
    """People name such a file, so its name and its age say something of its statements."""


HEAD = 262_144
