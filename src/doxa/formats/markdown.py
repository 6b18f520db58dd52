"""Instruction files, memory files and notes, as statements that keep their heading and line."""

import re
from collections import Counter
from collections.abc import Iterator

from doxa.core.checks import MAX_LABELS, MAX_NAME
from doxa.core.enums import Kind
from doxa.core.errors import InputError
from doxa.core.records.memory import Statement
from doxa.formats.base import Found, Hints, ImportedStatement, Source
from doxa.formats.blocks import MarkdownBlock
from doxa.formats.chunks import cut
from doxa.formats.front_matter import MarkdownPage, page_of, stated_date, whole
from doxa.formats.instructions import is_ban, is_instruction_file, is_order

_KINDS = {
    "feedback": Kind.RULE, "rule": Kind.RULE, "convention": Kind.RULE, "guideline": Kind.RULE,
    "instruction": Kind.RULE, "preference": Kind.PREFERENCE, "insight": Kind.INSIGHT,
    "lesson": Kind.INSIGHT, "decision": Kind.DECISION, "event": Kind.EVENT, "fact": Kind.FACT,
    "evidence": Kind.EVIDENCE, "question": Kind.QUESTION, "rejected": Kind.REJECTED,
}  # fmt: skip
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
    for path, blocks in _sections(page.blocks):
        heading = _shortened(" > ".join(path) or page.first("name", "title"))
        ban = next((f"{each.rstrip(':')}:" for each in reversed(path) if is_ban(each)), "")
        for line, text in cut(blocks, ban=ban):
            ordinals[heading] += 1
            orders = instructs and ((ban and text.startswith(ban)) or is_order(text))
            statement = Statement(
                text,
                kind=kind or (Kind.RULE if orders else Kind.FACT),
                tags=tags,
                at=at,
                ref=f"{source.name}:{line}",
            )
            place = f"{source.identity}#{heading}#{ordinals[heading]}"
            yield line, ImportedStatement(statement, place, heading or None)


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
