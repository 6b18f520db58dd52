"""What an import reports."""

from dataclasses import dataclass, field
from datetime import datetime

from doxa.core.enums import Space
from doxa.core.records.memory import Learned


@dataclass(frozen=True)
class Skipped:
    """A line or a file that could not be used."""

    line: int | None
    """The line's number, or None for the whole file."""
    reason: str
    """What is wrong with it."""
    file: str | None = None
    """The file's name."""

    def __str__(self) -> str:
        place = [self.file, None if self.line is None else f"line {self.line}"]
        return f"{', '.join(filter(None, place))}: {self.reason}"


@dataclass(frozen=True)
class LearnedFile:
    """The result of learning a file line by line."""

    learned: list[Learned]
    """The result for each line that was learned."""
    problems: list[Skipped]
    """The lines that were skipped."""
    notices: list[str] = field(default_factory=list)
    """What the caller should be told, such as that the file's encoding was guessed."""


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The result of an import."""

    id: str | None
    """The id that undoes it, or None if it changed nothing."""
    formats: dict[str, int]
    """How many files were read as each."""
    added: int
    """How many memories were new."""
    known: int
    """How many were there already."""
    superseded: int
    """Of those added, how many replaced a memory."""
    contested: int
    """Of those added, how many dispute a memory."""
    retired: int
    """How many expired because their file no longer says them."""
    staged: int
    """How many traces were formed from turns."""
    forgotten: int
    """How many were left out because they had been forgotten."""
    skipped: int
    """How many lines or files could not be used."""
    ignored: int
    """Files in a folder or an archive that are excluded, or of other kinds."""
    problems: list[Skipped]
    """The first of those that were skipped or left out."""
    notices: list[str]
    """What the caller should be told, such as that a model was missing."""
    dry_run: bool
    """Whether this is only a preview, and nothing was changed."""
    outdated: int = 0
    """Of those added, how many outdated a claim of another memory."""
    stale: int = 0
    """Of those known, how many have since been corrected, refuted or withdrawn. They stay so."""


@dataclass(frozen=True)
class Import:
    """One import that was made."""

    id: str
    """Its id."""
    paths: list[str]
    """The files and folders that were given."""
    project: str | None
    """The project that it went into, or None for global memory."""
    space: Space
    """The space that it went into."""
    author: str
    """Who made it."""
    at: datetime
    """When it started."""
    memories: int
    """How many memories it added."""
    state: str
    """`finished`, `unfinished` or `undone`."""


@dataclass(frozen=True)
class Undone:
    """The result of undoing an import."""

    id: str
    """The import's id."""
    erased: list[str]
    """The ids of the memories that were erased."""
    restored: list[str]
    """The ids of those that it had replaced or retired, which are back."""
    kept: list[str]
    """The ids of those that stay, because others have stated them since."""
    scrub_pending: bool
    """Whether another reader delays wiping the database's log. A later call finishes that."""
    dry_run: bool
    """Whether this is only a preview, and nothing was changed."""
