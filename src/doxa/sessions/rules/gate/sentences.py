"""Cut a message into clean sentences and list items, and set aside what is not prose."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from doxa.sessions.rules.gate.injected_text import stretches

RUN_ON = 160  # characters, beyond which a sentence is cut into its speaker's separate statements

_FENCE = re.compile(r"(```+|~~~+)")
_NOT_PROSE = {
    "a log": r"""\W{,2}(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:|\d\d:\d\d:\d\d|npm\ (?:ERR|WARN)
        |(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAILED|PASSED)\b|Traceback\ \(|File\ "
        |(?:Uncaught\ )?[\w.]{,80}(?:Error|Exception|Warning):|(?:error|fatal|warning|panic)\S{,9}:
        |Caused\ by:|at\ \S+\ ?\(|\S{1,200}:\d+:|E\ \ \ )""",
    "code": r"""[{}<$@]|\[[{"\[]|>>>|//|/\*|\#!|\#include|--\ |diff\ --|["'][^"']{,80}["']:
        |(?:def|class|import|const|let|var|function|func|fn|return|export|assert|raise)
            \ .{,200}[=(){:;]
        |(?:import|from)\ [\w.]+(?:$|\ import)|(?:SELECT|INSERT|UPDATE|CREATE|ALTER|DELETE)\s
        |[\w.\[\]]{1,80}(?:\ ?[-+:]?=|\(.*\)$)|.*(?:[{}]|\);|\):)$""",
    "a table": r"\|",
    "a heading": r"\#{1,6}\ ",
    "a quotation": ">",
}
_LINE_KINDS = {what: re.compile(pattern, re.VERBOSE) for what, pattern in _NOT_PROSE.items()}
_MARKER = re.compile(r"(?:(?:[-*+•–]|\d{1,3}[.)]|\[[ xX]\]) +){1,3}")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_INLINE_CODE = re.compile(r"`[^`]{1,200}`")
_EMPHASIS = re.compile(
    r"""(`[^`]{,500}`)
    |(?<![\w*/])(?:\*{1,3}(?!\s)([^*]{1,400}+)(?<!\s)\*{1,3}
        |(?!__[a-z]+__)_{1,2}(?!\s)([^_]{1,400}+)(?<!\s)_{1,2})(?![\w*])""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(
    r"""(?:(?<=[.!?])|(?<=[.!?]["”')]))(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|cf|Jr)\.)
    (?<!\b(?:Mrs|e\.g|i\.e|Inc|Ltd|U\.S)\.)(?<!\b(?:a\.m|p\.m)\.(?=\ [a-z]))\ |(?<=[。！？])""",
    re.VERBOSE,
)
# "I live in Paris, can you find me a dentist?" holds a statement and a question.
_ASKING = re.compile(
    r"""(?:[,;]|\ [-–—]|\ (?=(?:so|and|but)\ ))\ ?(?:(?:so|and|but),?\ )?(?=
        (?:can|could|would|will|should|do|does|did|is|are)\ (?:you|i|we|there|it|that|this)\b
        |(?:how|what|why|where|which|when)(?:['’]s\ (?:the|a)|\ (?:do|can|should|would|could))\b
        |(?:what|how)\ (?:is|are|about)\b|please\b|any\ (?:tips|ideas|advice|suggestions)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_STATEMENT = re.compile(
    r"(?:[,;] (?:and |but |so )?| (?:and|but) | [-–—] )(?=(?:I|[Ww]e|[Hh]ere)\b)"
    r"|, (?:and|but|so) (?=(?:my|our|it|this|now)\b)"
)
_DEPENDENT = re.compile(r"(?:if|when|whenever|unless|since|because|as|after|before)\b", re.I)
_OPENERS = re.compile(
    r"""(?:(?:(?:by\ the\ way|btw|fyi|for\ the\ record|just\ so\ you\ know|oh|also|and|but|plus
            |anyway|actually|ok(?:ay)?|yeah|yes|hmm+|so(?!\ far)|please|(?:please\ )?note\ that
            |(?:remember|keep\ in\ mind)\ that),?
        |(?:well|hi|hey|hello|no|sure|thanks|great|right|however|additionally|honestly|remember
            |note|important|reminder|heads\ up|one\ more\ thing|for\ context|as\ i\ said
            |speaking\ of\ \w+|you\ know|like|now|got\ it)(?:[,:]|\ [-–—])|(?:fyi|btw):
    )\ ){1,4}""",
    re.IGNORECASE | re.VERBOSE,
)


class Sentence(NamedTuple):
    text: str
    unfit: str = ""
    """What it is, if it is not the speaker's own prose."""
    listed: bool = False
    """It is in a list item."""
    place: int = 0
    """How many pieces of its paragraph or list item come before it."""


def pieces(message: str, *, clauses: bool = True) -> Iterator[Sentence]:
    """With `clauses`, a sentence that runs on is cut into its speaker's separate statements."""
    for stretch, origin in stretches(message):
        if origin:
            yield Sentence(stretch, origin)
            continue
        for text, is_code in _fenced(stretch):
            if not is_code:
                for line in _unwrapped(text):
                    yield from _of_line(line, clauses)
            elif text.strip():
                yield Sentence(text.strip(), "code")


def _fenced(text: str) -> Iterator[tuple[str, bool]]:
    """Each stretch, and whether it is between fences. An unclosed fence takes the rest."""
    fence, place = "", 0
    for found in _FENCE.finditer(text):
        if found[0].startswith(fence):
            yield text[place : found.start()], bool(fence)
            fence, place = "" if fence else found[0], found.end()
    yield text[place:], bool(fence)


def _unwrapped(text: str) -> Iterator[str]:
    """The lines, joined again where an editor broke a sentence."""
    held: list[str] = []
    for line in text.splitlines():
        line = " ".join(line.split())
        wrapped = held and len(held[-1]) >= 60 and re.match(r"[\w,]", held[-1][-1])
        if held and not (wrapped and line[:1].islower()):
            yield " ".join(held)
            held = []
        held += [line] if line else []
    if held:
        yield " ".join(held)


def _of_line(line: str, clauses: bool) -> Iterator[Sentence]:
    marker = _MARKER.match(line)
    line = line[marker.end() :] if marker else line
    if what := next((what for what, kind in _LINE_KINDS.items() if kind.match(line)), ""):
        yield Sentence(line, what)
        return
    line = _EMPHASIS.sub(lambda found: found[1] or found[2] or found[3], _LINK.sub(r"\1", line))
    parts = map(_without_opener, _sentences(line))
    if clauses:
        parts = map(_without_opener, chain.from_iterable(map(_clauses, parts)))
    for place, text in enumerate(filter(None, (part.strip(" ,;") for part in parts))):
        yield Sentence(text, listed=bool(marker), place=place)


def _sentences(line: str) -> Iterator[str]:
    """No sentence ends between backticks, as in `SELECT ... FOR UPDATE`."""
    start, masked = 0, _INLINE_CODE.sub(lambda found: "`" * len(found[0]), line)
    for end in _SENTENCE_END.finditer(masked):
        yield line[start : end.start()]
        start = end.end()
    yield line[start:]


def _clauses(sentence: str) -> list[str]:
    if _DEPENDENT.match(sentence):
        return [sentence]
    stated, *asked = _ASKING.split(sentence, maxsplit=1)
    if asked or len(stated) > RUN_ON:
        return [*_NEXT_STATEMENT.split(stated), *asked]
    return [stated]


def _without_opener(text: str) -> str:
    if not (opener := _OPENERS.match(text)):
        return text
    rest = text[opener.end() :]
    first = rest.partition(" ")[0]
    return rest[0].upper() + rest[1:] if first.isalpha() and first.islower() else rest
