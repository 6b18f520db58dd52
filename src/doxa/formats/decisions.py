"""Decision records, as decisions with their dates and their supersessions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from doxa.core.checks import MAX_NAME
from doxa.core.enums import Kind, Relation
from doxa.core.errors import InputError
from doxa.core.records.memory import Statement
from doxa.formats.adr_status import AdrStatus, key_of, offers_choices, standing
from doxa.formats.base import Found, Hints, ImportedStatement, Source, Tie
from doxa.formats.blocks import MarkdownBlock, cells, written
from doxa.formats.front_matter import MarkdownPage, page_of, stated_date, whole
from doxa.formats.instructions import is_instruction_file
from doxa.formats.markdown import may_be_prose

UNSETTLED = 0.5  # the confidence in a decision that is only proposed

_LINKS = ("supersedes", "superseded by", "replaces", "replaced by")
_DATES = ("date", "decision date", "date decided", "decided", "created", "last updated", "updated")
_FIELDS = ("status", *_LINKS, *_DATES)
_FIELD = re.compile(
    rf"(?:^|[|·,;] )[^\w\n]{{,9}}_{{,2}}({'|'.join(_FIELDS)})[*_ \xa0]*+[:：][*_ \t\xa0]*+"
    r"(?:\n(?!.*:))?"
    rf"(?=(.*?)(?:[|·,;] [*_]*+(?:{'|'.join(_FIELDS)})\b|$))",
    re.I | re.M,
)
_ABOUT = ("metadata", "links", "related", "related decisions", "more information")
_TITLE = re.compile(r"\W*+(adr)?[-_ #:]{,3}(\d{1,5})\b(?![-.]\d)[\s.:)\]–—-]*+", re.I)
_FOLDER = re.compile(
    r"(?:^|[/_-])(?:adrs?|decisions?|decision[-_]records)/|(?:^|/)adr[-_]?\d", re.I
)
_INDEX = re.compile(r"_?(?:readme|index|toc|summary|contents)\.", re.I)
_TEMPLATE = re.compile(
    r"(?:[\W\d_]|m?adr|decision|record|x{3,4}|n{3,4})*+template(?:-(?:bare|minimal|short|full))*\.",
    re.I,
)


@dataclass
class _Record:
    title: str
    line: int
    blocks: list[MarkdownBlock]
    """Without the title."""
    fields: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    about: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    sections: set[str] = field(default_factory=set)

    def standing(self) -> AdrStatus:
        links = [f"{name} {value}" for name in _LINKS for _, value in self.fields[name]]
        statuses = [value for _, value in self.fields["status"]]
        return standing(statuses, links + self.about, self.body)


def recognises(head: str, source: Source) -> bool:
    if not may_be_prose(head, source) or is_instruction_file(source.name):
        return False
    if not re.search("status|decision", head, re.I):
        return False
    try:
        records = _records(page_of(re.split(r"\r\n?|\n", head)))
    except InputError:
        return False
    record, name = records[0], posixpath.basename(source.name)
    if len(records) > 1 or _INDEX.match(name):
        return len(records) > 1
    title = _TITLE.match(record.title)
    filed = bool(_FOLDER.search(source.identity) or (title and title[1]))
    numbered = bool(title) or key_of(name) != name
    decides = bool(record.sections & {"decision", "decisions", "decision outcome", "the decision"})
    argues = any(each.startswith(("context", "consequences")) for each in record.sections)
    if record.fields["status"]:
        return decides or (bool(record.standing().status) and (filed or (numbered and argues)))
    return "decision outcome" in record.sections or (decides and (filed or (numbered and argues)))


def read(source: Source, hints: Hints) -> Found:
    page = page_of(whole(source, hints.report))
    records, name = _records(page), posixpath.basename(source.name)
    if _TEMPLATE.match(name) or (_INDEX.match(name) and len(records) == 1):
        return
    if page.problem:
        yield 1, page.problem
    for record in records:
        # Records are often copied from one another, title and all, so the file's number wins.
        key, title = key_of(name), _TITLE.match(record.title)
        if title and (len(records) > 1 or not key.isdecimal()):
            key = str(int(title[2]))
        is_template = any(offers_choices(value) for _, value in record.fields["status"][:1])
        if (record.blocks or record.title) and not is_template:
            yield from _decision(record, key, source, hints)


def _decision(record: _Record, key: str, source: Source, hints: Hints) -> Found:
    stands, body, at = record.standing(), written(record.blocks), None
    line, date = next((each for name in _DATES for each in record.fields[name]), (0, ""))
    if date := _date_in(date):
        try:
            at = stated_date(date, hints.day_first)
            body = body.replace(date, at.isoformat().removesuffix("T00:00:00"), 1)
        except InputError as error:
            yield line, error
            if "-first" in str(error):  # stored now, it would keep the wrong date for good
                return
    yield record.line, _claim(record, key, stands, source, body, at)
    yield from ((record.line, tie) for tie in _ties(stands, key, source.identity))


def _claim(
    record: _Record, key: str, stands: AdrStatus, source: Source, body: str, at: datetime | None
) -> ImportedStatement:
    found = _TITLE.match(record.title)
    title = record.title[found.end() if found else 0 :] or posixpath.basename(source.name)
    title = f"{key}. {title}" if key.isdecimal() else title
    notice = "" if stands.status in ("", "accepted") else f" ({stands.status})"
    unsettled = stands.status in ("proposed", "pending")
    statement = Statement(
        f"{title}{notice}\n\n{body}".strip(),
        kind=Kind.REJECTED if stands.status == "rejected" else Kind.DECISION,
        attributes={"status": stands.status or "unknown"},
        confidence=UNSETTLED if unsettled else Statement.confidence,
        at=at,
        ref=f"{source.name}:{record.line}",
    )
    tied = set(stands.successors) - {key}
    ended = stands.status in ("superseded", "deprecated") and not tied
    place = _place(source.identity, key)
    return ImportedStatement(statement, place, title[:MAX_NAME], fate="retired" if ended else None)


def _ties(stands: AdrStatus, key: str, identity: str) -> Iterator[Tie]:
    pairs = [(successor, key) for successor in stands.successors]
    if stands.status not in ("proposed", "pending", "rejected"):
        pairs += [(key, predecessor) for predecessor in stands.predecessors]
    places = ((_place(identity, new), _place(identity, old)) for new, old in pairs)
    return (Tie(new, Relation.SUPERSEDES, old) for new, old in dict.fromkeys(places) if new != old)


def _place(identity: str, key: str) -> str:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(identity), key))
    return f"{posixpath.dirname(path)}#{posixpath.basename(path)}"


def _date_in(value: str) -> str:
    """Without what follows it, as in "2024-03-01 (revised in May)"."""
    date = re.split(r"\n| \(| by |[<\\]", value)[0].strip(" \xa0*_`.[]{}")
    return date if any(map(str.isdigit, date)) else ""


def _records(page: MarkdownPage) -> list[_Record]:
    """One, unless the page is a log, in which each numbered heading has a status under it."""
    blocks = page.blocks
    numbered = [
        (n, b) for n, b in enumerate(blocks) if b.kind == "heading" and _TITLE.match(b.text)
    ]
    top = min((block.mark for _, block in numbered), default="")
    starts = [place for place, block in numbered if block.mark == top]
    ranges = zip(starts, [*starts[1:], len(blocks)], strict=False)
    log = [_record(blocks[start:end], MarkdownPage([])) for start, end in ranges]
    if len(log) > 1 and all(record.fields["status"] for record in log):
        return log
    return [_record(blocks, page)]


def _record(blocks: list[MarkdownBlock], page: MarkdownPage) -> _Record:
    first = next((block for block in blocks if block.kind == "heading"), None)
    if first and _label(first.text) not in (*_FIELDS, "context", "decision"):
        rest = [block for block in blocks if block is not first]
        record = _Record(" ".join(first.text.split()), first.line, rest)
    else:
        record = _Record(page.first("title", "name"), 1, blocks)
    for name in _FIELDS:
        record.fields[name] += [(1, value) for value in page.fields.get(name, ())]
    section = "metadata"
    for block in record.blocks:
        text = written([block])
        if block.kind == "heading":
            record.sections.add(section := _label(block.text))
        if block.kind == "code":
            continue
        if block.kind == "heading" or section in (*_ABOUT, *_FIELDS):
            _note(record, block, text, section)
        else:
            record.body.append(text.replace("\n", " "))
    return record


def _note(record: _Record, block: MarkdownBlock, text: str, section: str) -> None:
    pairs = _pairs(block) if block.kind == "table" else _FIELD.findall(text[:10_000])
    for name, value in pairs:
        record.fields[name.lower()].append((block.line, value))
    if block.kind != "heading":
        record.about.append(text)
        if section in _FIELDS:
            record.fields[section].append((block.line, text))


def _pairs(table: MarkdownBlock) -> list[tuple[str, str]]:
    """Metadata runs down a table's first column, or along its header."""
    rows = cells(table)
    across = list(zip(*rows, strict=True)) if len(rows) == 2 else []
    down = [(row[0], row[1]) for row in rows if len(row) == 2]
    if across and (
        len(rows[0]) > 2 or (_label(rows[1][0]) not in _FIELDS and _label(rows[0][-1]) in _FIELDS)
    ):
        down = across
    return [(_label(name), value) for name, value in down if _label(name) in _FIELDS]


def _label(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", text[:100].lower()))
