"""How a decision record stands, from what it says of its status and of other records."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

# From the last stage of a record's life to the first: where several are named, the last holds.
_STAGES = {
    "superseded": "super[sc]eded|replaced",
    "deprecated": "deprecated|obsoleted?|retired|revoked|reverted",
    "rejected": "rejected|declined|withdrawn|abandoned|not accepted",
    "partly superseded": "part(?:ial)?ly (?:super[sc]eded|replaced)",
    "accepted": "accepted|approved|adopted|agreed|decided|implemented|active|final|done|amended",
    "proposed": "proposed|proposal|draft|open|(?:in|under) (?:review|discussion|progress)",
    "pending": "pending|deferred|postponed|on hold|not yet",
}
_LONGEST = 2_000  # characters of a line that are looked at

_LINK = re.compile(r"\[\[([^\[\]|]*+)[^\[\]]*+\]\]|\[([^\[\]]*+)\]\(<?([^()\s>]*+)[^()]*+\)")
_NUMBERED_FILE = re.compile(r"(?:[a-z]{2,8}[-_ ]?)?(?!\d{4}-\d\d-\d\d)(\d{1,5})(?![^\W_])", re.I)
_NAMED = r"(?:adr|decision|record)s?[-_ #:]{,3}(\d{1,5})\b"
_BARE = r"(?:#|no\. ?)?(\d{1,5})\b(?![-/.]\d| (?!and\b|on\b|in\b)(?-i:[a-z]))"
_REFERENCE = re.compile(rf"⟦([^⟦⟧]+)⟧|{_NAMED}", re.I)
_NEXT = re.compile(
    rf"(?:[\s,:&(-]|and\b|the\b|adr(?=\W*⟦))*+(?:{_REFERENCE.pattern}|{_BARE})", re.I
)
_THIS = r"this(?: adr| decision| record| document)*"
_CLAIM = re.compile(
    rf"(?:^|[.,;:(–—-] ?)[^\w⟦]{{,9}}(?P<this>{_THIS} )?(?:(?:is|was|has|been|now|fully|and) )*"
    r"(?:(?P<by>(?:super[sc]eded|replaced|obsoleted|deprecated)(?: (?:on|in) [^⟦]{4,20}?)?"
    r"[ :,(-]+(?:by|in favou?r of|see)|super[sc]eded(?=[ :(-]+(?:⟦|adr)))"
    r"|super[sc]edes|replaces|obsoletes)\b(?=(?P<rest>.*))",
    re.I,
)
_CLAIM_END = re.compile(r"(?<!\d)\. |;|\b(?:supersedes|replaces|amend|related|see also)", re.I)
_UNFILLED = re.compile(r"\w+ by\W*+(?:none|n/?a|nothing)?\W*+$")
_RUNS_ON = re.compile(r"(\bby:?|edes:?|⟧)\n\n?(?:- )?(?=⟦|adr\W?\d)", re.I)
_IN_PART = re.compile(
    r"\b(?:in part|parts? of|part(?:ial)?ly|partial|sections?|only|except|regarding)\b"
    r"|[\d⟧](?:['’]s| for )",
    re.I,
)


@dataclass
class AdrStatus:
    status: str = ""
    successors: list[str] = field(default_factory=list)
    predecessors: list[str] = field(default_factory=list)
    """Each of these two holds keys, as `key_of` gives them."""


def key_of(path: str) -> str:
    """A record's folder and number, or its file's name if that has no number."""
    folder, name = posixpath.split(path)
    found = _NUMBERED_FILE.match(name)
    return posixpath.join(folder, str(int(found[1])) if found else name)


def standing(statuses: list[str], about: list[str], body: list[str]) -> AdrStatus:
    """`about` holds the record's other metadata. The `body` counts only if it says "This ADR"."""
    found = AdrStatus()
    stages = {stage for line in _lines(statuses) for stage in _stages(line)}
    for lines, strict in ((["\n".join(about), *statuses], False), (body, True)):
        for claim in (each for line in _lines(lines) for each in _CLAIM.finditer(line)):
            sentence = _CLAIM_END.split(claim["rest"])[0]
            keys = _references(sentence, anywhere=bool(claim["by"]) and not strict)
            if not keys or (strict and not claim["this"]):
                continue
            if not _IN_PART.search(sentence):
                (found.successors if claim["by"] else found.predecessors).extend(keys)
            elif claim["by"]:
                stages.add("partly superseded")
    if "partly superseded" in stages:  # the record that it names took over only that part
        found.successors.clear()
        stages.discard("superseded")
    if found.successors:
        stages.add("superseded")
    found.status = next((stage for stage in _STAGES if stage in stages), "")
    return found


def offers_choices(status: str) -> bool:
    """Whether it is a template's menu, such as `{proposed | accepted | …}`."""
    parts = re.split(r"[|/,]|\bor\b", status[:_LONGEST])
    stages = {stage for part in parts for stage in _stages(part)}
    return len(stages) > 2 or (len(stages) > 1 and "|" in status)


def _stages(line: str) -> Iterator[str]:
    for clause in re.split(r"[,;.(→>]|\b(?:then|but|now)\b", line):
        words = re.sub(rf"^[\W\d]*+(?:{_THIS} (?:is|was|has been) )?", "", clause.lower())
        stage = next((s for s, word in _STAGES.items() if re.match(rf"(?:{word})\b", words)), None)
        if stage and not _UNFILLED.match(words):
            yield "partly superseded" if stage == "superseded" and _IN_PART.search(line) else stage


def _lines(texts: list[str]) -> Iterator[str]:
    """Without emphasis, emoji codes and what is struck out, and with each link as ⟦its key⟧."""
    for text in texts:
        text = re.sub(r"~~[^~]*+~~|(?<!\w):[a-z_]++:|^ *+- \[ \].*|\[x\]", "", text, flags=re.M)
        text = re.sub(r"[*`\[\]]|\b_++|(?<!_)_++\b", "", _LINK.sub(_marked, text))
        text = _RUNS_ON.sub(r"\1 ", text)
        yield from (" ".join(line[:_LONGEST].split()) for line in text.split("\n"))


def _marked(link: re.Match[str]) -> str:
    target = f"{link[1]}.md" if link[1] else unquote(link[3] or "").partition("#")[0]
    key = key_of(posixpath.basename(target) if "://" in target else target)
    if not posixpath.basename(key).isdecimal():
        if named := re.match(rf"\W*+(?:{_NAMED}|{_BARE})", link[2] or "", re.I):
            key = str(int(named[1] or named[2]))
        elif "://" in target:
            key = ""
    elif "://" in target and not target.endswith(".md"):  # a ticket, or a pull request
        named = re.search(_NAMED, link[2] or "", re.I)
        key = str(int(named[1])) if named else ""
    return f"⟦{key}⟧" if key else "a link"


def _references(text: str, *, anywhere: bool) -> list[str]:
    """The records that the text starts by naming: "the ranges in ADR 3" is not record 3."""
    found, start = [], 0
    while each := _NEXT.match(text, start):
        found.append(each)
        start = each.end()
    if anywhere and not found and (each := _REFERENCE.search(text)):
        found.append(each)
    return [each[1] or str(int(each[each.lastindex or 0])) for each in found]
