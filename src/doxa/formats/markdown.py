"""Instruction files, memory files and notes, as statements that keep their heading and line."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from doxa.core.checks import MAX_LABELS, MAX_NAME
from doxa.core.enums import Kind
from doxa.core.errors import InputError
from doxa.core.records.memory import Statement
from doxa.formats.base import Found, Hints, ImportedStatement, Source
from doxa.formats.blocks import MarkdownBlock
from doxa.formats.chunks import cut
from doxa.formats.file_names import date_in
from doxa.formats.front_matter import MarkdownPage, page_of, stated_date, whole
from doxa.formats.instructions import is_ban, is_instruction_file, is_order

_KINDS = {
    "feedback": Kind.RULE, "rule": Kind.RULE, "convention": Kind.RULE, "guideline": Kind.RULE,
    "instruction": Kind.RULE, "preference": Kind.PREFERENCE, "insight": Kind.INSIGHT,
    "lesson": Kind.INSIGHT, "decision": Kind.DECISION, "event": Kind.EVENT, "fact": Kind.FACT,
    "evidence": Kind.EVIDENCE, "question": Kind.QUESTION, "rejected": Kind.REJECTED,
}  # fmt: skip
# Fields of front matter that say how a note is filed or shown.
_LAYOUT = frozenset({
    "title", "name", "kind", "type", "tags", "tag", "keywords", "date", "created", "created at",
    "updated", "modified", "last updated", "id", "uid", "slug", "layout", "template", "draft",
    "publish", "permalink", "cssclass", "cssclasses", "weight", "globs", "alwaysapply", "applyto",
    "paths",
})  # fmt: skip
_DATED_TITLE = re.compile(r"^\W*\d{4}[-./]\d\d[-./]\d\d|[-–—(,:] ?\d{4}-\d\d-\d\d\W*$")
_MARKDOWN_NAME = re.compile(r"\.(?:md|mdx|mdc|markdown|mdown|mkd)(?:\.\w+)?$", re.IGNORECASE)
_PROGRAM_NAME = re.compile(
    r"(?:\.(?:py|pyi|rb|pl|r|sh|ps1|[jt]sx?|go|rs|c|h|cpp|cs|java|kt|php|sql|tf|css|html?|xml|json"
    r"|ya?ml|toml|ini|cfg|conf|env|lock|log|diff|patch)|makefile|dockerfile|ignore)$",
    re.IGNORECASE,
)
_SIGNS = [
    re.compile(sign, re.MULTILINE)
    for sign in (
        r"^#{1,6}[ \t\xa0]+\S",
        r"^\w.*+\n(?:={3,}|-{3,})[ \t]*$",
        r"^[ \t]*+[-*+•◦▪‣●–][ \t\xa0]++\S.*+\n\s*+[-*+•◦▪‣●–][ \t\xa0]",
        r"^(?:```|~~~)",
        r"^\|? *+:?-{3,}+:? *+\|",
        r"\A\s*+---[ \t]*\n\w[\w -]*:",
    )
]
_FENCED = re.compile(r"^ *+(```|~~~).*?(?:^ *+\1|\Z)|\A\s*+---\n.*?^---", re.MULTILINE | re.DOTALL)
_CODE_LINE = re.compile(r"\s*+(?:- )?[a-z_][\w.-]*+(?: ?=|:(?: \S+)?$|\()|.*[{};]$")


def recognises(head: str, source: Source) -> bool:
    head = head.replace("\r\n", "\n").replace("\r", "\n")
    if not may_be_prose(head, source):
        return False
    if has_markdown_name(source):
        return True
    lines = [line for line in _FENCED.sub("", head).split("\n") if line.strip()]
    if 3 * sum(bool(_CODE_LINE.match(line)) for line in lines) > len(lines):
        return False
    # In a folder, a `#` alone is more often a comment in some program's file than a heading.
    return sum(bool(sign.search(head)) for sign in _SIGNS) >= (1 if source.named else 2)


def has_markdown_name(source: Source) -> bool:
    return bool(_MARKDOWN_NAME.search(source.name)) or is_instruction_file(source.name)


def may_be_prose(head: str, source: Source) -> bool:
    return not (head.count("\0") > 2 or head.startswith("#!") or _PROGRAM_NAME.search(source.name))


def read(source: Source, hints: Hints) -> Found:
    page = page_of(whole(source, hints.report))
    if page.problem:
        yield 1, page.problem
    at = None
    if date := page.first("date", "updated", "modified", "last updated", "created", "created at"):
        try:
            at = stated_date(date, hints.day_first)
        except InputError as error:
            yield 1, error
    title = page.blocks[0].text[:MAX_NAME] if page.blocks else ""
    instructs = any(map(is_instruction_file, (source.name, source.identity, title)))
    stated = page.first("kind", "type").lower()
    kind, tags = _KINDS.get(stated) or _KINDS.get(stated.removesuffix("s")), _tags(page)
    ordinals: Counter[str] = Counter()
    for path, blocks in _sections(_with_fields(page)):
        heading = _shortened(" > ".join(path) or page.first("name", "title"))
        day = next(filter(None, map(_day_of, reversed(path))), None)
        ban = next((f"{each.rstrip(':')}:" for each in reversed(path) if is_ban(each)), "")
        for line, text in cut(blocks, ban=ban):
            ordinals[heading] += 1
            orders = instructs and ((ban and text.startswith(ban)) or is_order(text))
            statement = Statement(
                text,
                kind=kind or (Kind.RULE if orders else Kind.FACT),
                tags=tags,
                at=day or at,
                ref=f"{source.name}:{line}",
            )
            place = f"{source.identity}#{heading}#{ordinals[heading]}"
            yield line, ImportedStatement(statement, place, heading or None, by_line=True)


def _day_of(title: str) -> datetime | None:
    """A journal's heading starts with its day, or ends with it after a mark: "1.2 - 2026-03-04"."""
    found = _DATED_TITLE.search(title)
    day = date_in(found[0]) if found else None
    return day if day and day <= datetime.now(UTC) else None  # a later one is a plan


def _with_fields(page: MarkdownPage) -> list[MarkdownBlock]:
    """A note that is only front matter says what its fields say."""
    if any(block.kind != "heading" for block in page.blocks):
        return page.blocks
    fields = (
        f"{name}: {', '.join(v)}" for name, v in page.fields.items() if v and name not in _LAYOUT
    )
    return [*page.blocks, *(MarkdownBlock("paragraph", 1, text) for text in fields)]


def _sections(blocks: list[MarkdownBlock]) -> Iterator[tuple[list[str], list[MarkdownBlock]]]:
    above: list[MarkdownBlock] = []
    body: list[MarkdownBlock] = []
    for block in [*blocks, MarkdownBlock("heading", 0)]:
        if block.kind != "heading":
            body.append(block)
            continue
        titles = (" ".join(each.text[:MAX_NAME].split()).strip("*") for each in above)
        yield [title for title in titles if title and not _names_the_file(title)], body
        above, body = [*(each for each in above if each.mark < block.mark), block], []


def _names_the_file(title: str) -> bool:
    return " " not in title and "/" not in title and is_instruction_file(title)


def _shortened(heading: str) -> str:
    """The end of a path says the most."""
    return heading if len(heading) <= MAX_NAME else "…" + heading[1 - MAX_NAME :]


def _tags(page: MarkdownPage) -> list[str] | None:
    values = [each for name in ("tags", "tag", "keywords") for each in page.fields.get(name, ())]
    parts = (part for value in values for part in re.split(r"[,;]|\s(?=#)", value))
    tags = dict.fromkeys(filter(None, (part.strip(" \t[]\"'#")[:MAX_NAME] for part in parts)))
    return list(tags)[:MAX_LABELS] or None
