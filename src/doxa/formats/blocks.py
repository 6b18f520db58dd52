"""A Markdown document as a tree of blocks, the same however it was typed and saved."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from doxa.core.errors import InputError

MAX_LINES = 50_000
MAX_DEPTH = 40  # the parser's levels, of which a list takes two
MAX_COLUMNS = 200
MAX_TOKENS = 400_000
_STEPS_A_LINE = 12  # ordinary documents take under three

_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_BULLET = re.compile(r"^([ \t]*+)(?:[•◦▪▫‣●○■⁃·\uf0b7]\s*|[–—][ \t]+(?=\S))")
_COMMENTS = {"<!--": "-->", "%%": "%%"}
_UNSAID = re.compile(
    r"(`[^`]*+`)|<!--(?:(?!<!--).)*?-->|(?<![\w%])%%(?:[^%]|%(?!%))++%%"
    r"|~~(?=[^\s~])(?:[^~]|~(?!~))++~~ ?|<(?P<tag>del|s|strike)>[^<]*+</(?P=tag)> ?"
    # Logseq's own properties. A user's, such as `owner:: Ana`, say something.
    r"|(?:^\s*+|(?<=- ))(?:collapsed|id|heading|background-color|public|icon|logseq\.[\w.-]++"
    r"|(?:created|updated)-at|(?:card|query|hl|ls)-[\w-]++):: .*"
)
_STRIKE_OPENS = re.compile(r"(?<!\S)~~(?=\w)(?!.*~~)")
_ONLY_TAGS = re.compile(r" {0,3}(?:</?[A-Za-z][\w-]*+(?:\s[^<>]*+)?/?>\s*+)++")
_KINDS = {"bullet_list": "list", "ordered_list": "list", "list_item": "item", "blockquote": "quote"}


@dataclass
class MarkdownBlock:
    kind: str
    """heading, paragraph, code, list, item, quote, table, or a table's tr, th or td."""
    line: int
    text: str = ""
    mark: str = ""
    """A heading's hashes, an item's number or dash, or the line that opens a code block."""
    children: list["MarkdownBlock"] = field(default_factory=list)


def parse(lines: Sequence[str]) -> list[MarkdownBlock]:
    if len(lines) > MAX_LINES:
        raise InputError(f"It has more than {MAX_LINES:,} lines, which is the limit. Split it.")
    budget = {"steps": 1000 + _STEPS_A_LINE * len(lines)}
    path = [MarkdownBlock("document", 0)]
    for token in _parser().parse("\n".join(_tidied(_without_own_block(lines))) + "\n", budget):
        if token.type.startswith(("thead", "tbody", "hr")):
            continue
        if token.type == "inline":
            path[-1].text = "\n".join(line.strip() for line in token.content.split("\n"))
        elif token.nesting < 0:
            path.pop()
        else:
            path[-1].children.append(block := _block(token))
            path += [block] * token.nesting
    return path[0].children


def written(blocks: Sequence[MarkdownBlock], gap: str = "\n\n") -> str:
    """The blocks as Markdown again, in one spelling."""
    return gap.join(filter(None, map(_written, blocks)))


def fenced(block: MarkdownBlock, code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{block.mark}\n{code}\n{fence}"


def cells(table: MarkdownBlock) -> list[list[str]]:
    return [[cell.text for cell in row.children] for row in table.children]


def _written(block: MarkdownBlock) -> str:
    match block.kind:
        case "heading":
            return f"{block.mark} {block.text}"
        case "code":
            return fenced(block, block.text) if block.text.strip() else ""
        case "list":
            return written(block.children, "\n")
        case "item":
            text = written(block.children, "\n").replace("\n", "\n " + " " * len(block.mark))
            return text and f"{block.mark} {text}"
        case "quote":
            return "> " + written(block.children).replace("\n", "\n> ")
        case "table":
            names, *rows = ([cell.replace("|", r"\|") for cell in row] for row in cells(block))
            return "\n".join(
                f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows)
            )
    return block.text


def _block(token: Token) -> MarkdownBlock:
    kind, line = token.type.removesuffix("_open"), token.map[0] + 1 if token.map else 0
    if kind in ("fence", "code_block"):
        return MarkdownBlock("code", line, token.content.strip("\n"), token.info.strip()[:40])
    marks = {"heading": "#" * int(token.tag[1:]) if kind == "heading" else ""}
    marks["list_item"] = f"{token.info}." if token.info else "-"
    return MarkdownBlock(_KINDS.get(kind, kind), line, mark=marks.get(kind, ""))


def _without_own_block(lines: Sequence[str]) -> Sequence[str]:
    """What `doxa install` wrote is not the user's. Blank lines keep the numbering."""
    marked = [place for place, line in enumerate(lines) if line.startswith("<!-- doxa:")]
    if [lines[place].split()[1] for place in marked] != ["doxa:begin", "doxa:end"]:
        return lines
    start, end = marked
    return [*lines[:start], *[""] * (end - start), *lines[end:]]


def _tidied(lines: Sequence[str]) -> Iterator[str]:
    """Each line, without comments, struck text or lone tags, and with its bullet as a dash."""
    last_close = {
        close: max((place for place, line in enumerate(lines) if close in line), default=-1)
        for close in _COMMENTS.values()
    }
    fence, closing = "", ""
    for place, line in enumerate(map(str.rstrip, lines)):
        if closing:
            _, closed, line = line.partition(closing)
            line, closing = line.lstrip(), "" if closed else closing
        found = _FENCE.match(line)
        if fence:
            fence = "" if found and found[1].startswith(fence) and not found[2] else fence
        elif found:
            fence = found[1]
        else:
            line = _UNSAID.sub(r"\1", line.replace("\xa0", " "))
            for opening, close in _COMMENTS.items():
                if line.lstrip().startswith(opening) and place < last_close[close]:
                    closing = closing or close
            line = "" if closing or _ONLY_TAGS.fullmatch(line) else _BULLET.sub(r"\1- ", line)
            if (struck := _STRIKE_OPENS.search(line)) and _strike_closes(lines, place):
                line, closing = line[: struck.start()], "~~"
        yield line


def _strike_closes(lines: Sequence[str], place: int) -> bool:
    """Whether struck text that starts on this line ends later in its paragraph."""
    return any("~~" in line for line in takewhile(str.strip, lines[place + 1 : place + 40]))


@cache
def _parser() -> MarkdownIt:
    # With HTML on, a tag would swallow the Markdown after it. Inline marks stay as they were typed.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_DEPTH})
    parser.enable("table").disable("reference").core.ruler.enableOnly(["normalize", "block"])
    parser.block.ruler.before("table", "limits", _limits, {"alt": ["paragraph", "blockquote"]})
    return parser


def _limits(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """A rule that matches nothing. The parser tries it at each step, so it can stop a runaway."""
    state.env["steps"] -= 1
    if state.level > MAX_DEPTH:
        problem = f"nests lists more than {MAX_DEPTH // 2} deep, or quotations {MAX_DEPTH}"
    elif state.src.count("|", state.bMarks[line], state.eMarks[line]) > MAX_COLUMNS + 1:
        problem = f"has more than {MAX_COLUMNS} columns"
    elif state.env["steps"] < 0 or len(state.tokens) > MAX_TOKENS:
        problem = "is where its quotations, lists and tables become too many to read"
    else:
        return False
    raise InputError(f"Line {line + 1} {problem}, which is the limit. Simplify or split the file.")
