"""Cut the blocks under one heading into pieces, each of which makes sense alone."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doxa.formats.blocks import MarkdownBlock, cells, fenced, written
from doxa.formats.instructions import is_order
from doxa.text.passages import SIZE, passages

WHOLE = SIZE * 3 // 2  # bytes: a little over a passage is better than a fragment
EXPLAINED = SIZE * 3  # bytes in a piece with its reasons, which mean nothing without it
LEAD = 250  # characters of a lead-in that are repeated with each item

_IMAGE = re.compile(r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])")
_LINK = re.compile(
    r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])|^\[[^^\[\]]++\]: *\S+(?: \".*)?$"
    r"|^@\S+$|^\[TOC\]$|</?[A-Za-z][\w-]*+(?:\s[^<>]*+)?/?>",
    re.MULTILINE,
)
_REASON = re.compile(
    r"[*_]*+(?:why|reason|rationale|because|how to apply|examples?|exceptions?)[*_]*+[:?]", re.I
)
_CONTINUES = re.compile(
    r"(?:it|its|this|that|these|those|they|so|but|and|or|then|otherwise|however)\b", re.I
)
_ESCAPES_BAN = re.compile(
    r"\W*+(?:(?:do|good|correct|better)\W*:|prefer\b|no )"
    r"|[^.\n]{,80}\b(?:do not|don['’]t|never|avoid|instead)\b(?! of)",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)(?![a-z\s])|(?<=[。！？])")


class Chunk(NamedTuple):
    line: int
    text: str


def cut(blocks: Sequence[MarkdownBlock], lead: str = "", ban: str = "") -> list[Chunk]:
    """`ban` is a heading such as "Never", without which an item would say its opposite."""
    pieces: list[Chunk] = []
    alone = False
    for intro, block in _introduced(blocks):
        new = list(_pieces(intro, block, lead, ban))
        text = written([intro, block] if intro else [block]) if alone else ""
        if _REASON.match(text) and _size(joined := f"{pieces[-1].text}\n\n{text}") <= EXPLAINED:
            pieces[-1] = Chunk(pieces[-1].line, joined)
        elif new:
            pieces += new
            alone = len(new) == 1
    return pieces


def _introduced(
    blocks: Sequence[MarkdownBlock],
) -> Iterator[tuple[MarkdownBlock | None, MarkdownBlock]]:
    """Each block, with the paragraph before it if that leads into it."""
    waiting = None
    for block in blocks:
        if waiting and _leads(waiting.text, block):
            yield waiting, block
            waiting = None
            continue
        if waiting:
            yield None, waiting
        waiting = block if block.kind == "paragraph" and not _is_bare(block.text) else None
        if not waiting:
            yield None, block
    if waiting:
        yield None, waiting


def _leads(text: str, block: MarkdownBlock) -> bool:
    if block.kind == "paragraph" and _announces(block.text):
        return False
    return _announces(text) or (block.kind == "code" and len(text) <= LEAD)


def _announces(text: str) -> bool:
    label = re.fullmatch(r"(\*\*|__)[^*\n]{,80}[^*.!\n]\1", text)
    return bool(label) or text.rstrip("*_").endswith((":", "："))


def _pieces(
    intro: MarkdownBlock | None, block: MarkdownBlock, lead: str, ban: str
) -> Iterator[Chunk]:
    if not intro:
        yield from _split(block, lead, ban)
        return
    if block.kind == "list" and _is_bare(text := written([block])) and "://" not in text:
        if len(intro.text.split()) > 3:  # more than the title of an index
            yield from _split(intro, lead, "")
        return
    lead = lead or _banning(intro.text, ban)
    together = _after(lead, written([intro, block], "\n"))
    if block.kind != "table" and _size(together) <= (SIZE if block.kind == "list" else WHOLE):
        yield Chunk(intro.line, together)
    else:
        yield from _under(intro, [block], lead)


def _under(intro: MarkdownBlock, blocks: Sequence[MarkdownBlock], lead: str) -> Iterator[Chunk]:
    """The blocks' pieces, each after the lead-in, or if that is long, after its last sentence."""
    carried = intro.text
    if len(carried) > LEAD:
        carried = _SENTENCE_END.split(carried)[-1][-LEAD:]
    pieces = cut(blocks, _after(lead, carried)[-2 * LEAD :])
    if carried != intro.text or not pieces:
        yield from _split(intro, lead, "")
    yield from pieces


def _split(block: MarkdownBlock, lead: str, ban: str) -> Iterator[Chunk]:
    match block.kind:
        case "list":
            for item in block.children:
                yield from _item(item, lead, ban)
        case "quote":
            yield from cut(block.children, lead, ban)
        case "table":
            yield from _rows(block, lead)
        case "code" if block.text.strip():
            for line, code in _runs(block.text.splitlines(keepends=True), block.line):
                yield Chunk(line, _after(lead or ban, fenced(block, code.strip("\n"))))
        case "paragraph" if not _is_bare(block.text):
            banned = ban and is_order(block.text.partition(". ")[0])
            yield from _paragraph(block, lead or (_banning(block.text, ban) if banned else ""))


def _item(item: MarkdownBlock, lead: str, ban: str) -> Iterator[Chunk]:
    text = written(item.children, "\n")
    if _is_bare(text) and not (lead and "://" in text):
        return
    lead = lead or _banning(text, ban)
    first, *rest = item.children
    if _size(text) <= (SIZE if rest else WHOLE):
        yield Chunk(item.line, _after(lead, written([item]) if lead or item.mark != "-" else text))
    elif first.kind == "paragraph":
        yield from _under(first, rest, lead) if rest else _split(first, lead, "")
    else:
        yield from cut(item.children, lead)


def _rows(table: MarkdownBlock, lead: str) -> Iterator[Chunk]:
    names, *rows = cells(table)
    if not rows:
        rows, names = [names], [""] * len(names)
    for row, values in zip(table.children[-len(rows) :], rows, strict=True):
        pairs = zip((name[:LEAD] for name in names), values, strict=True)
        said = [f"{name}: {value}" if name else value for name, value in pairs if value]
        if not _is_bare(" ".join(values)):
            yield Chunk(row.line, _after(lead, "; ".join(said)))


def _paragraph(block: MarkdownBlock, lead: str) -> Iterator[Chunk]:
    lines = block.text.split("\n")
    if _stand_alone(lines):
        parts = [(block.line + place, line) for place, line in enumerate(lines)]
    else:
        parts = [(block.line, block.text)]
    for start, text in parts:
        sentences = _SENTENCE_END.split(text)
        units = [unit for each in sentences for unit in _units(each)]
        for line, run in _runs(units, start):
            if not _is_bare(run):
                yield Chunk(line, _after(lead, run.strip()))


def _units(sentence: str) -> list[str]:
    if _size(sentence) <= WHOLE:
        return [sentence]
    lines = sentence.splitlines(keepends=True)
    return lines if len(lines) > 1 else [f"{part} " for part in passages(sentence)]


def _stand_alone(lines: list[str]) -> bool:
    """Whether these are statements typed one to a line, and not one wrapped paragraph."""
    finished = {line.rstrip("*_").endswith((".", "!", "?", "。")) for line in lines}
    if len(finished) > 1 or any(line.endswith((":", ",", ";")) for line in lines):
        return False
    return all(
        line.lstrip("*_")[:1].isupper() and not _CONTINUES.match(line) and not _REASON.match(line)
        for line in lines
    )


def _runs(units: list[str], line: int, limit: int = WHOLE) -> Iterator[tuple[int, str]]:
    """Halve a long run where its words say, not its length, so an edit seldom moves a cut."""
    if len(units) == 1 or sum(map(_size, units)) <= limit:
        yield line, "".join(units)
        return
    margin = max(1, len(units) // 4)
    middle = min(
        range(margin, len(units) - margin + 1),
        key=lambda at: (units[at - 1] != "\n", zlib.crc32(units[at][:24].encode())),
    )
    yield from _runs(units[:middle], line, SIZE)
    yield from _runs(units[middle:], line + "".join(units[:middle]).count("\n"), SIZE)


def _is_bare(text: str) -> bool:
    """Whether it holds nothing but links, images, tags and marks."""
    rest = _LINK.sub("", _IMAGE.sub("", text))
    return not any(map(str.isalnum if rest == text else str.isalpha, rest))


def _banning(text: str, ban: str) -> str:
    """The ban, unless the text forbids by itself or offers the alternative."""
    return "" if _ESCAPES_BAN.match(text) else ban


def _after(lead: str, text: str) -> str:
    return f"{lead}\n{text}" if lead else text


def _size(text: str) -> int:
    return len(text.encode())
