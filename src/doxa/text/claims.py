"""Cut a memory into claims: its sentences, list items and table rows.

Links store offsets, and not claims' numbers, so these cuts may change between releases.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from doxa.text.passages import passages

LONGEST = 240  # characters, beyond which a sentence is cut into clauses
CONTEXT = 60  # characters of a note's opening, or of a heading, that go with a later claim
HEADER = 100  # and of a table's header

Span: TypeAlias = tuple[int, int]

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_MARKER = re.compile(r"(?:(?:[-*+•–>]|\d{1,3}[.)]|\[[ xX]\])[ \t]+){1,3}")
_HEADING = re.compile(r"#{1,6}[ \t]+(?=\S)")
_RULE = re.compile(r"[-=_*|: \t]{3,}$")
_FENCE = re.compile(r"(?:```|~~~)[`~]*[ \t]*[\w+-]*$")
_SENTENCE_END = re.compile(
    r"""`[^`\n]{1,200}`|\([^()\n]{1,120}\)(?<![.!?]\))  # nothing ends inside these
    |(?<![\w+/-])(?:[A-Z]|Mrs?|Ms|Dr|St|vs|cf|Jr|e\.g|i\.e|approx|incl|esp|[ap]\.m(?=\.\ [a-z]))\.
    |(?P<end>(?<![\s.])[.!?]["”’')*]{0,2}\s+|[。！？]\s*)""",
    re.VERBOSE,
)
# Places to cut a long sentence, best first.
_CLAUSE_ENDS = [
    re.compile(end) for end in (r";\s+", r"\s[-–—]+\s|[:,]\s(?=\(?\w\))", r"[,:]\s", r"\s")
]


class Claim(NamedTuple):
    start: int
    end: int
    text: str
    context: str
    """What it is about, if that may lie outside it: the note's opening, a heading, a header."""

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def in_context(self) -> str:
        """As the stance model is shown it. Its training depends on this form."""
        return f"[{self.context}] {self.text}" if self.context else self.text

    def under(self, heading: str | None) -> "Claim":
        """With a heading that stands above the whole text."""
        parts = _opening(heading or "", CONTEXT), self.context
        return self._replace(context=": ".join(filter(None, parts)))


def claims(text: str) -> list[Claim]:
    """At least one."""
    found: list[Claim] = []
    for block, above in _blocks(text):
        for start, end in _sentences(text, *block):
            context = above or (_opening(found[0].text, CONTEXT) if found else "")
            found.append(Claim(start, end, " ".join(text[start:end].split()), context))
    return found or [Claim(0, len(text), text.strip(), "")]


def claims_by_passage(text: str) -> list[list[Claim]]:
    """For each passage, the claims that start in it."""
    ends: list[int] = []
    for piece in passages(text):
        ends.append(text.index(piece, ends[-1] if ends else 0) + len(piece))
    groups: list[list[Claim]] = [[] for _ in ends]
    for claim in claims(text):
        groups[min(bisect_right(ends, claim.start), len(ends) - 1)].append(claim)
    return groups


def overlap(one: Span, other: Span) -> int:
    return max(min(one[1], other[1]) - max(one[0], other[0]), 0)


def _blocks(text: str) -> Iterator[tuple[Span, str]]:
    """Each paragraph, item or row, with the heading, header or introduction that it is under."""
    lines, heading, intro = _unwrapped(text), "", ""
    for (start, end), following in zip(lines, [*lines[1:], (0, 0)], strict=False):
        line, below = text[start:end], text[slice(*following)]
        marker = _MARKER.match(line)
        if _RULE.match(line) or _FENCE.match(line):
            continue
        if title := _HEADING.match(line):
            heading, intro = _opening(line[title.end() :], CONTEXT), ""
        elif "|" in line and "|" in below and _RULE.match(below):
            intro = " ".join(filter(None, [intro or heading, _opening(line, HEADER)]))[
                -2 * HEADER :
            ]
        elif marker:
            yield (start + marker.end(), end), intro or heading
        elif line.endswith(":") and below:
            *before, last = _sentences(text, start, end)
            yield from ((span, heading) for span in before)
            # A long introduction says something of its own: "Run these in order, never as root:"
            yield from [(last, heading)] if last[1] - last[0] > CONTEXT else []
            intro = _opening(text[slice(*last)], CONTEXT)
        else:
            intro = intro if "|" in line or intro.endswith(":") else ""
            yield (start, end), intro or heading


def _unwrapped(text: str) -> list[Span]:
    """The lines that are not blank, joined again where an editor broke a sentence."""
    lines: list[Span] = []
    before = ""
    for match in _LINE.finditer(text):
        line, (start, end) = match[0], match.span()
        open_ended = len(before) >= 50 and before[-1] not in ".!?:|" and before[0] not in "#|"
        goes_on = line[0].islower() or line[0] == "(" or before.endswith(",")
        if open_ended and goes_on and text.count("\n", lines[-1][1], start) == 1:
            start = lines.pop()[0]
        lines.append((start, end))
        before = line
    return lines


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    if text[start] != "|":
        for match in _SENTENCE_END.finditer(text, start, end):
            if match["end"] and match.end() < end:
                yield from _clauses(text, start, match.start() + len(match[0].rstrip()))
                start = match.end()
    yield from _clauses(text, start, end)


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > LONGEST:
        least, most = start + LONGEST // 4, min(start + LONGEST, end - LONGEST // 8)
        cuts = (list(pattern.finditer(text, least, most)) for pattern in _CLAUSE_ENDS)
        cut = next((each[-1].end() for each in cuts if each), most)
        if piece := text[start:cut].rstrip():
            yield start, start + len(piece)
        start = cut
    yield start, end


def _opening(text: str, size: int) -> str:
    """Its first words."""
    text = " ".join(text[: 2 * size].split())
    return text if len(text) <= size else text[: size + 1].rsplit(" ", 1)[0]
