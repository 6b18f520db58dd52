"""Which pieces of a message could be kept at all, and what stands around each."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from doxa.sessions.rules.gate.sentences import Sentence, pieces

Source: TypeAlias = Literal["person", "assistant", "note"]

LONGEST = 500  # characters: anything longer is a paste, or more than one claim
SELF_EVIDENT = 12  # words, from which a piece that points back names enough of its own
ADVISING = 4  # times that a message of advice says "you" or "your", at least

_LISTENER = re.compile(r"\byour?\b", re.IGNORECASE)
_OWN_WORK = re.compile(
    r"\bI(?:['’]ve)? (?:\w+ )?(?:\w+ed|found|ran|made|wrote|went|chose|left|set)\b"
)
_QUESTION = re.compile(
    r""".*[?？]["')]*$
    |(?:(?:how|what|why|where|which|who)\ (?:is|are|do|does|did|can|should|would|about)
        |(?:can|could|would|will|should|does|did|is|are)\ (?:you|i|we|it|there|the|this|that)
        |(?:do|have)\ (?:you|i|we)|any\ (?:tips|ideas|advice|suggestions))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FORMULA = re.compile(r"(?:^| )\\[(\[]")  # as LaTeX opens one
_POINTS_BACK = re.compile(
    r"""(?!it\ (?:turn(?:s|ed)\ out|comes\ down)|i\ \w+\ it\ when)
    (?:(?:it|its|they|their|he|she|his|her|these|those|that|which|both|neither|otherwise
            |this(?!\ (?:project|repo|repository|codebase|team|company|app|year|month)))\b
        |(?:[^\s,:;]++\ ){1,4}(?:it|them)\b
        |(?:[^\s,:;]++\ ){1,4}(?:that|this|those|these)(?:\W*$|[,:;]|\ (?:one|and|but|first)\b))""",
    re.IGNORECASE | re.VERBOSE,
)


class Candidate(NamedTuple):
    sentence: Sentence
    before: Sentence | None
    barred: str
    """Why it cannot be kept, whatever it says. Empty if it can."""
    leans: bool
    """It needs the piece before it, as "It drops the header" does."""
    beside_question: bool
    """Its message asks something."""
    in_advice: bool
    """Its message keeps addressing the listener, and tells of nothing that the speaker did."""


def candidates(message: str, source: Source) -> Iterator[Candidate]:
    """Every piece, in order. An assistant's long sentence is one finding, so it stays whole."""
    found = list(pieces(message, clauses=source != "assistant"))
    asks = any(not each.unfit and _QUESTION.match(each.text) for each in found)
    prose = " ".join(each.text for each in found if not each.unfit)
    advises = len(_LISTENER.findall(prose)) >= ADVISING and not _OWN_WORK.search(prose)
    for before, each in zip([None, *found], found, strict=False):
        barred = _barred(each)
        points_back = not barred and bool(_POINTS_BACK.match(each.text))
        leans = points_back and _can_join(before, each)
        if points_back and not leans and len(each.text.split()) < SELF_EVIDENT:
            barred = "makes no sense alone"
        yield Candidate(each, before, barred, leans, asks, advises)


def _barred(piece: Sentence) -> str:
    if piece.unfit:
        return piece.unfit
    if len(piece.text) > LONGEST:
        return "too long to be one claim"
    if _FORMULA.search(piece.text):
        return "a formula"
    if _QUESTION.match(piece.text):
        return "a question"
    if piece.text.endswith(":"):
        return "makes no sense alone"
    return "" if len(piece.text.replace("'", " ").replace("’", " ").split()) > 2 else "chatter"


def _can_join(before: Sentence | None, piece: Sentence) -> bool:
    if before is None or not piece.place or _barred(before):
        return False
    return len(before.text) + len(piece.text) < LONGEST
