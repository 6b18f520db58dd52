"""Recognise text that nobody said: system prompts, a host's context and Doxa's own output."""

import re
from collections.abc import Iterator
from itertools import groupby

from doxa.core.events import ID_ALPHABET, ID_LENGTH
from doxa.text.frames import OWN_FRAME, frames

OWN, CONTEXT, PROMPT = "Doxa's own output", "injected context", "a system prompt"

_ROLE = r"""(?:assistant|agent|ai|(?:chat)?bot|model|llm|expert|engineer|developer|programmer
    |specialist|tutor|teacher|translator|reviewer|analyst|advis[oe]r|consultant|coach|writer
    |editor|architect|classifier|summari[sz]er|representative|helper|cli|tool)\b"""
_PROMPT = re.compile(
    rf"""[\W_]{{,20}}(?:
        (?:system|developer)\ (?:prompt|message|instructions?)[*\]\ ]{{,4}}[:\n]|system[\]|]
        |(?:(?:system|role|identity|instructions)\W{{1,8}})?
        (?:(?:you\ are|you['’]re|(?:you\ will\ |i\ want\ you\ to\ )?act\ as)
            \ (?:(?:[\w.-]{{1,20}}\ ?){{1,3}},\ )?(?:an?|the|\w+['’]s)\ [^.!?\n]{{,80}}?\b{_ROLE}
          |you\ are\ (?:claude|chatgpt|codex|gemini|copilot)\b
          |your\ (?:role|job)\ is\ to\b|the\ assistant\ is\b))""",
    re.IGNORECASE | re.VERBOSE,
)

# An id of thirteen letters could be a word, so an id alone never marks a line.
_ID = rf"[{ID_ALPHABET[16:]}][{ID_ALPHABET}]{{{ID_LENGTH - 1}}}"
_DATE = r"\d{4}-\d\d-\d\d"
_SCOPE = r"(?:global\ memory|all\ projects|project\ .{1,200})"
_JSON = re.compile(rf'"id": ?"{_ID}"')
_DETAILS = re.compile(rf"\s*{_ID}\s+(?:score \S+\s+)?{_DATE}\s")
_FIELDS = re.compile(rf"\s*id: +{_ID}$")
_WITH_ID = re.compile(
    rf"""(?:[-*>]\ )?\[{_ID}\]|{_ID}(?:\ \ |\ \[)|(?:Added|Reinforced)\ {_ID}\ (?:to|in)\ .
    |Forgot\ {_ID}\b|{_ID}\ is\ now\ |{_DATE}\ \d\d:\d\d\ \ \w+\ +\w+\ {_ID}
    |(?:If\ both\ are\ true|If\ it\ is\ a\ different\ claim):\ doxa\ \w+\ {_ID}""",
    re.VERBOSE,
)
# Headings, hints and totals. A person could write any of them, so they count only beside an id.
_COUNTED = r"(?:hit|note|change|session|observation|memory|memorie|open\ dispute|open\ question)s?"
_BESIDE_ID = re.compile(
    rf"""The\ same\ text\ is\ still\ in:|Scrub\ pending:
    |(?:Related|Changed(?:\ with\ it)?|Would\ change\ too|Rests\ on|Or\ on|History|Dependants
        |Rivals|Successors|Predecessors|Reinforcements):$
    |It\ is\ (?:staged|contested|doubted|superseded|refuted|unsupported)\.
    |To\ settle\ it:\ doxa|`doxa\ settle\ ID`|…\ marks\ an\ excerpt
    |and\ [\d,]+\ more$|[\d,]+\ older\ entries|[-+]\d+\.\d\d\ \ \w+\ =
    |(?:I\ don't\ know,\ f|F)rom\ {_SCOPE}(?:,\ with\ confidence|\.)
    |[\d,]+\ (?:of\ [\d,]+\ )?{_COUNTED}(?:,\ [\w,\ ]{{1,40}})?\ in\ {_SCOPE}\.$""",
    re.VERBOSE,
)


def is_injected(text: str) -> bool:
    """Whether the whole message is such text, and should not be captured at all."""
    origins = {origin for _, origin in stretches(text)}
    return bool(origins) and "" not in origins


def stretches(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of a message, and what injected it. That is empty where the speaker wrote it."""
    for frame, part in frames(text):
        if not (part := part.strip()):
            continue
        if frame:
            yield part, OWN if frame == OWN_FRAME else CONTEXT
        elif _PROMPT.match(part):
            yield part, PROMPT
        elif part[0] in "{[" and part[-1] in "}]" and _JSON.search(part):
            yield part, OWN
        else:
            yield from _around_printed(part.splitlines())


def _around_printed(lines: list[str]) -> Iterator[tuple[str, str]]:
    for own, group in groupby(zip(lines, _printed(lines), strict=True), lambda pair: pair[1]):
        if (part := "\n".join(line for line, _ in group)).strip():
            yield part, OWN if own else ""


def _printed(lines: list[str]) -> Iterator[bool]:
    """For each line, whether Doxa printed it. Without an id somewhere, it printed none."""
    has_id = any(
        _FIELDS.match(line) or _DETAILS.match(line) or _WITH_ID.match(line.strip())
        for line in lines
    )
    own = False
    paragraphs = 0  # `doxa get` prints one of fields, and then the text
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        paragraphs = 2 if _FIELDS.match(line) else max(0, paragraphs - (not line.strip()))
        own = bool(
            paragraphs
            or (own and line.startswith("    "))  # a reason
            or _DETAILS.match(after)  # a hit's text comes above its details
            or _DETAILS.match(line)
            or _WITH_ID.match(line.strip())
            or (has_id and _BESIDE_ID.match(line.strip()))
        )
        yield own
