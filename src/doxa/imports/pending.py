"""Make the statements of one file ready to store: with their subject, date and fingerprint."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from doxa.beliefs.draft import Draft, Origin, drafted
from doxa.core import checks
from doxa.core.enums import Kind, Relation, Role, Space
from doxa.core.events import Content
from doxa.core.git import line_dates
from doxa.core.records.memory import Caller
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.formats.base import Format, ImportedStatement, Source
from doxa.formats.file_names import date_in, page_name

MAX_BLAMED = 2_000_000  # bytes in a file whose lines git is asked to date
_FATES = {"refuted": Relation.REFUTED, "retired": Relation.EXPIRED, None: None}


class Scope(NamedTuple):
    project: str | None
    space: Space

    def digest(self, *parts: object) -> str:
        return hashlib.sha256(msgspec.json.encode([*self, *parts])).hexdigest()[:24]

    def document(self, identity: str, *, edited: bool) -> str:
        return self.digest("document" if edited else "table", identity)


@dataclass(frozen=True)
class PendingStatement:
    line: int
    draft: Draft
    """It has a date only if its file states one."""
    by_line: bool
    exported_as: str | None

    @property
    def content(self) -> Content:
        return self.draft.content

    def with_draft(self, **changes: object) -> "PendingStatement":
        return replace(self, draft=replace(self.draft, **changes))  # type: ignore[arg-type]


@dataclass
class ImportedFile:
    """One file, as it goes into one project."""

    context: Context
    scope: Scope
    source: Source
    format: Format
    mask: bool
    said: dict[int, datetime | None] = field(default_factory=dict)
    """The memories that it says, so far, each with the date that it states for it."""
    _repeats: Counter[str] = field(default_factory=Counter)

    @cached_property
    def document(self) -> str:
        return self.scope.document(self.source.identity, edited=self.format.edited)

    def prepare(self, line: int, given: ImportedStatement) -> PendingStatement:
        draft = drafted(replace(given.statement, mask=self.mask))
        heading = checks.optional(given.heading and given.heading[: checks.MAX_NAME], "heading")
        page = None if given.exported else self._page
        content = msgspec.structs.replace(
            draft.content,
            heading=self._masked(heading),
            page=page,
            document=self.document,
            place=given.place and self.scope.digest("place", given.place),
        )
        if given.exported and given.exported.project not in (None, self.scope.project):
            apart = {**content.attributes, "project": str(given.exported.project)}
            content = msgspec.structs.replace(content, attributes=apart)
        draft = replace(
            draft,
            content=msgspec.structs.replace(content, fingerprint=self._fingerprint(content, draft)),
            kind=Kind.FACT if draft.kind is Kind.AXIOM else draft.kind,  # no file amends that
            at=draft.at or self._named_day,
            origin=self._origin(given.author),
            fallen=_FATES[given.fate],
        )
        if (content.key or "").startswith("constitution/"):
            draft = replace(draft, content=msgspec.structs.replace(draft.content, key=None))
        exported_as = given.exported.id if given.exported else None
        return PendingStatement(line, draft, given.by_line, exported_as)

    def written_at(self, piece: PendingStatement) -> datetime | None:
        """When its lines were committed, or else when the file was saved."""
        if not ((self.format.edited or self.format.paged) and self.source.modified):
            return None
        lines = range(piece.line, piece.line + piece.content.text.count("\n") + 1)
        saved, blamed = self.source.modified, self._blamed
        at = max(blamed.get(each, saved) for each in lines if each in blamed or each == piece.line)
        return min(checks.moment(at, "Its date"), self.context.now())

    def _fingerprint(self, content: Content, draft: Draft) -> str:
        """Stores hold these, so the parts and their order must stay as they are."""
        edited, at = self.format.edited, draft.at and draft.at.replace(tzinfo=None)
        said = [content.heading, content.text, content.key, content.attributes, draft.kind, at]
        page = [content.page] if content.page and not edited else []
        identity = self.scope.digest(self.document if edited else None, *said, *page)
        self._repeats[identity] += 1  # in A, B, A the second A may be news
        return f"{identity}-{self._repeats[identity]}"

    def _origin(self, author: str | None) -> Origin | None:
        if not author or self.context.caller.role is not Role.OPERATOR:
            return None
        name = checks.name(author, "author")
        name += " (imported)" if name.casefold() == Role.OPERATOR else ""
        return Origin(Caller(name, Role.AGENT))

    def _masked(self, label: str | None) -> str | None:
        return masked(Content(label))[0].text if label and self.mask else label

    @cached_property
    def _page(self) -> str | None:
        return self._masked(page_name(self.source.name)) if self.format.paged else None

    @cached_property
    def _named_day(self) -> datetime | None:
        day = date_in(self.source.name) if self.format.paged or self.format.edited else None
        return day if day and day <= self.context.now() else None  # a later one is a plan

    @cached_property
    def _blamed(self) -> dict[int, datetime]:
        path = self.source.path
        has_lines = path and path.suffix.lower() not in (".json", ".gz")
        return line_dates(path) if path and has_lines and self.source.size < MAX_BLAMED else {}
