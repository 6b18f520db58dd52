"""Doxa's own JSON Lines: a persona's history, one act a line. See docs/guides/export.md.

This is a published format. Any change to a field needs a new `VERSION`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from doxa.core import checks
from doxa.core.enums import Act, Classification, Kind, Phase, Reason, Relation, Role, Space, Status
from doxa.core.errors import InputError, VersionError
from doxa.core.events import ID_ALPHABET, ID_LENGTH, Anchor, Offset, Payload
from doxa.core.parse_errors import BAD_JSON
from doxa.core.progress import Report
from doxa.formats.base import Source
from doxa.formats.files.json_stream import is_json
from doxa.formats.files.lines import MAX_LINE, read_lines

FORMAT = "doxa-export"
VERSION = 2

_ID = re.compile(f"[{ID_ALPHABET}]{{{ID_LENGTH}}}")
_MEMORY_IDS = "id", "source", "target", "through"
_NAMED = re.compile(rf'[\s\ufeff]*\{{\s*+[^\n]{{0,1000}}?(?<!\\)"format"\s*:\s*"{FORMAT}"')
_BREAKS = "\x85\u2028\u2029"  # JSON allows them bare, and some tools end a line there


class _Plain(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class ExportHeader(Struct, frozen=True):
    format: str
    version: int
    exported_at: datetime
    audience: Classification


class MadeLink(_Plain, frozen=True):
    """A link is known by its ends, its relation, its claim and its time."""

    source: str
    relation: Relation
    target: str
    reason: Reason = Reason.STATED
    repeat: int = 0
    """How many that are equal in all of those came before it."""
    claim: tuple[Offset, Offset] | None = None


class UndoneLink(MadeLink, frozen=True, kw_only=True):
    made_at: datetime


class Deed(_Plain, frozen=True):
    id: str
    author: str
    role: Role
    recorded_at: datetime
    session: str | None = None


class Stored(Deed, frozen=True, kw_only=True, tag="memory"):
    """With no text, it is a tombstone."""

    kind: Kind
    text: str | None = None
    status: Status | None = None
    """As it stood at the export. For other tools: a load works it out from the links."""
    space: Space
    classification: Classification
    project: str | None = None
    confidence: float
    at: datetime
    expires: datetime | None = None
    captured: bool = False
    broadcast: bool = False
    handover: bool = False
    tags: tuple[str, ...] = ()
    attributes: dict[str, str] = {}
    key: str | None = None
    reason: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    ref: str | None = None
    branch: str | None = None
    commit: str | None = None
    fingerprint: str | None = None
    artifact: str | None = None
    payload: Payload | None = None
    message_kind: str | None = None
    correlation: str | None = None
    heading: str | None = None
    document: str | None = None
    place: str | None = None
    archived: str | None = None
    page: str | None = None
    fork: str | None = None
    anchors: tuple[Anchor, ...] | None = None
    links: tuple[MadeLink, ...] = ()
    undone: tuple[UndoneLink, ...] = ()


class Revised(Deed, frozen=True, kw_only=True, tag="revision"):
    act: Act
    reason: str | None = None
    branch: str | None = None
    """With the next three: the checkout in which a memory was confirmed."""
    commit: str | None = None
    fork: str | None = None
    anchors: tuple[Anchor, ...] | None = None
    links: tuple[MadeLink, ...] = ()
    undone: tuple[UndoneLink, ...] = ()


class Moved(Deed, frozen=True, kw_only=True, tag="move"):
    project: str | None
    repeat: int = 0


class Erased(Deed, frozen=True, kw_only=True, tag="forget"):
    reason: str | None = None
    approved_by: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


class Started(Deed, frozen=True, kw_only=True, tag="session"):
    project: str | None = None
    parent: str | None = None
    handle: str | None = None


class Changed(Deed, frozen=True, kw_only=True, tag="phase"):
    phase: Phase
    through: str | None = None
    """The last memory that sleep had read."""
    repeat: int = 0


class Standing(_Plain, frozen=True, tag="standing"):
    """A status that the links in the file do not account for."""

    id: str
    status: Literal["active", "superseded", "unsupported", "contested", "doubted", "outdated"]
    since: datetime
    claims: tuple[tuple[Offset, Offset], ...] = ()
    """Those that are outdated."""


class End(_Plain, frozen=True, tag="end"):
    lines: int
    """Between the header and this one."""


CHECKOUT = "branch", "commit", "fork", "anchors"
"""The fields of a revision that are its content's, beside the reason."""

Told: TypeAlias = Stored | Revised | Moved | Erased | Started | Changed
Line: TypeAlias = Told | Standing | End
Checked = TypeVar("Checked", bound=Struct)

_DECODER = msgspec.json.Decoder(Line)


def encode(line: ExportHeader | Line) -> bytes:
    data = msgspec.json.encode(line)
    for character in () if data.isascii() else _BREAKS:
        data = data.replace(character.encode(), b"\\u%04x" % ord(character))
    return data + b"\n"


def recognises(head: str) -> bool:
    """Laid out anew, it cannot be loaded, but as a table it would bring its history as facts."""
    return bool(_NAMED.match(head) or (is_json(head) and _NAMED.search(head[:2000])))


def read(source: Source, report: Report) -> Iterator[tuple[int, Told | Standing | InputError]]:
    """Each line with every field checked, or what is wrong with it. A missing end is a fault."""
    lines, count, ended = read_lines(source, report), 0, False
    number, first = next(lines, (1, ""))
    _check_header(first, source.name)
    for number, text in lines:
        if ended and isinstance(text, str) and recognises(text):  # two exports, joined
            yield number, InputError("Another export starts here. Import it by itself.")
            return
        line = _parse(text)
        if isinstance(line, End):
            ended = True
            if line.lines != count:
                found = f"The file had {line.lines:,} lines before its end, and now has {count:,}."
                yield number, InputError(found)
        else:
            count += 1
            yield number, line
    if not ended:
        cut = "The file is cut off here, so later corrections may be missing. Import a whole copy."
        yield number + 1, InputError(cut)


def renamed(record: Checked, names: Mapping[str, str]) -> Checked:
    """The same line, with some of the memories that it names under other ids."""
    given = msgspec.structs.asdict(record)
    ids = {name: names[given[name]] for name in _MEMORY_IDS if given.get(name) in names}
    links = {
        name: tuple(renamed(link, names) for link in given[name])
        for name in given.keys() & {"links", "undone"}
    }
    return msgspec.structs.replace(record, **ids, **links)


def _check_header(line: str | InputError, name: str) -> None:
    try:
        header = msgspec.json.decode(line if isinstance(line, str) else "", type=dict[str, Any])
    except BAD_JSON:
        header = {}
    if header.get("format") != FORMAT:
        raise InputError(
            f'{name} does not start with the header of the format "{FORMAT}". '
            "Give an export as it was written: one object a line, and nothing else."
        )
    if (version := checks.count(header.get("version"), f"version of {name}")) > VERSION:
        raise VersionError(
            f"{name} is an export of version {version}, and this Doxa reads {VERSION}. "
            "Upgrade Doxa. Nothing was loaded."
        )


def _parse(text: str | InputError) -> Line | InputError:
    if isinstance(text, InputError):
        return text
    try:
        line = _checked(_DECODER.decode(text))
        if isinstance(line, Stored):
            _check_memory(line)
    except msgspec.DecodeError as error:
        return InputError(f"It is not a line of an export: {checks.shown(str(error))}.")
    except RecursionError:
        return InputError("It is nested too deeply.")
    except InputError as error:
        return error
    return line


def _checked(record: Checked) -> Checked:
    """The decoder has seen to the types. This sees to the limits."""
    given = msgspec.structs.asdict(record).items()
    clean = {name: _field(name, value) for name, value in given if value not in (None, (), {})}
    return msgspec.structs.replace(record, **clean)


def _field(name: str, value: Any) -> Any:
    if check := _CHECKS.get(name):
        return check(value, name)
    if isinstance(value, datetime):
        return checks.moment(value, name)
    return checks.optional(value, name) if type(value) is str else value


def _id(value: str, what: str) -> str:
    if not _ID.fullmatch(value):
        raise InputError(f"The {what} {checks.shown(value)} is not one of Doxa's ids.")
    return value


def _names(values: object, what: str) -> tuple[str, ...]:
    return tuple(checks.name(v, what) for v in checks.several(values, what, checks.MAX_LABELS))


def _payload(payload: Payload, what: str) -> Payload:
    media = checks.text(payload.media_type, "media type", checks.MAX_NAME)
    body, encryption = (checks.document(each, what) for each in (payload.body, payload.encryption))
    return Payload(payload.encoding, media, body, encryption)


_CHECKS: dict[str, Any] = {
    **dict.fromkeys((*_MEMORY_IDS, "session", "parent"), _id),
    **dict.fromkeys(("author", "project", "key", "artifact"), checks.name),
    **dict.fromkeys(("approved_by", "sources"), _names),
    **dict.fromkeys(("links", "undone"), lambda links, _: tuple(map(_checked, links))),
    **dict.fromkeys(
        ("speaker", "message_kind"), lambda v, n: checks.optional(v, n, checks.MAX_NAME)
    ),
    "text": lambda text, _: checks.text(text, limit=MAX_LINE),
    "reason": lambda why, name: why if isinstance(why, Reason) else checks.text(why, name),
    "tags": lambda tags, _: checks.tags(tags),
    "attributes": lambda attributes, _: checks.attributes(attributes),
    "confidence": checks.share,
    "repeat": lambda repeat, name: checks.count(repeat, name, least=0),
    "payload": _payload,
}


def _check_memory(line: Stored) -> None:
    if line.text is None:
        if line.status is not Status.FORGOTTEN:
            raise InputError("It has no text, and its status is not forgotten.")
    elif line.kind is Kind.OBSERVATION:  # its limit is on the fields, before they are escaped
        _check_fields(line.text)
    else:
        checks.text(line.text)
        if line.kind is Kind.ENTRY and not (line.artifact and line.payload):
            raise InputError("An entry needs an artifact and a payload.")
        if line.kind is Kind.CONSTITUTION and "domains" in line.text:
            from doxa.formats import tur

            tur.domains(line.text)  # every later read of the memoric code would fail on bad ones


def _check_fields(text: str) -> None:
    try:
        fields = json.loads(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or checks.document(fields, "observation") != fields:
        raise InputError("An observation's text must be a JSON object.")
