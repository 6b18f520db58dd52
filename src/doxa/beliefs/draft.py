"""A statement, checked and masked, on its way to the judge."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from doxa.core import checks
from doxa.core.enums import UNLISTED, Classification, Kind, Relation
from doxa.core.errors import InputError
from doxa.core.events import Content
from doxa.core.records.memory import Caller, Memory, Statement
from doxa.engine.mask_secrets import masked

_OWED = {Kind.REJECTED: "reason", Kind.EVIDENCE: "ref"}
_LINKS = (
    Relation.DEPENDS_ON,
    Relation.SUPERSEDES,
    Relation.REFINES,
    Relation.SUPPORTS,
    Relation.CONTRADICTS,
    Relation.ANSWERS,
)


@dataclass(frozen=True)
class TraceSource:
    """The note or turn that a trace is formed from. An assistant's turn is not `trusted`."""

    memory: Memory
    trusted: bool
    own: str
    """Its text without what a person pasted, quoted or role-played."""


@dataclass(frozen=True)
class Origin:
    """Who first said what is being copied in. If it is being promoted, from which memory."""

    author: Caller
    session: str | None = None
    promoted: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Amended:
    """The memory that a draft is a new version of."""

    id: str
    changed: Content | None
    """The claims that are new. Only they are judged, as said now."""
    packed: bytes | None = None
    """Their vectors."""


@dataclass(frozen=True)
class Edition:
    """The rows that a draft's own source says. It neither replaces nor disputes them."""

    rows: Collection[int]
    other_days: Collection[int] = ()
    """Those of them that the source gives another date. Their claims can be marked."""


@dataclass(frozen=True)
class Draft:
    content: Content
    kind: Kind
    confidence: float
    at: datetime | None
    links: dict[Relation, list[str]]
    expires: datetime | None
    notices: list[str]
    source: TraceSource | None = None
    packed: bytes | None = None
    classification: Classification | None = None
    quarantined: bool = False
    origin: Origin | None = None
    amended: Amended | None = None
    edition: Edition | None = None
    repeats: int | None = None
    """The row of a memory that it is known to repeat, so that there is nothing to judge."""
    fallen: Relation | None = None
    """The mark that its source gives it. It is stored as history, and meets nothing."""


def drafted(statement: object) -> Draft:
    if not isinstance(statement, Statement):
        raise InputError(f"It must be text or a Statement, not {type(statement).__name__}.")
    content = Content(
        text=checks.text(statement.text),
        tags=checks.tags(statement.tags),
        attributes=checks.attributes(statement.attributes),
        key=None if statement.key is None else checks.name(statement.key, "key"),
        reason=checks.optional(statement.reason, "reason"),
        ref=checks.optional(statement.ref, "ref"),
        branch=checks.optional(statement.branch, "branch"),
        commit=checks.optional(statement.commit, "commit"),
    )
    links = {
        relation: [checks.text(each, f"id in {relation}", checks.MAX_NAME) for each in ids]
        for relation in _LINKS
        if (
            ids := checks.several(getattr(statement, relation), f"{relation} ids", checks.MAX_LINKS)
        )
    }
    at = None if statement.at is None else checks.moment(statement.at, "at")
    confidence = checks.share(statement.confidence, "confidence")
    if (kind := checks.word(statement.kind, Kind)) in {*UNLISTED, Kind.ENTRY}:
        raise InputError(f"The kind {kind} cannot be learned. Use the call that writes that kind.")
    expires = None if statement.expires is None else checks.moment(statement.expires, "expires")
    content, notices = masked(content) if statement.mask else (content, [])
    if kind in _OWED and not getattr(content, _OWED[kind]):
        notices.append(f"It has no {_OWED[kind]}, which a later reader will want.")
    tier = optional_tier(statement.classification)
    return Draft(content, kind, confidence, at, links, expires, notices, classification=tier)


def optional_tier(given: object) -> Classification | None:
    return None if given is None else checks.word(given, Classification)
