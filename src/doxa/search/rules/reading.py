"""What the reader is shown of the hits, and which of its answers holds now."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from doxa.core.enums import Relation, Status
from doxa.core.events import Content
from doxa.core.records.memory import EarlierAnswer
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.earlier_turns import own_text
from doxa.search.rules.rank import SPREAD
from doxa.search.rules.rerank import question_before
from doxa.search.rules.results import Search
from doxa.text.answering import (
    as_read,
    is_about_its_speaker,
    is_in_the_first_person,
    is_of_long_ago,
    only_asks,
)
from doxa.text.claims import Claim, claims_by_passage
from doxa.text.frames import is_assistant
from doxa.text.subjects import lead
from doxa.text.terms import terms

READ, READ_PAST = 8, 3  # passages
SIZE = 600  # characters of one
SURE = 1.0  # the margin from which an answer can overtake a better one, or be history
LINKED = -5.0  # which is enough for history, if the answer's source corrected it
NEAR, RELEVANT = 3.0, 0.6  # how near the best in margin, and in relevance, a later answer must be
RANKED = 2.0  # what a point of the ranker is worth in margin, when an answer is chosen
_NEVER = Status.REFUTED, Status.UNSUPPORTED, Status.FORGOTTEN, Status.QUARANTINED


class Passage(NamedTuple):
    row: int
    text: str
    """As the reader is shown it."""
    start: int
    """Where in that the question of the turn before ends, or 0."""
    stands: bool
    relevance: float


class Span(NamedTuple):
    margin: float
    words: str


NO_SPAN = Span(-math.inf, "")
Spans = Mapping[str, Span]
"""By the text of each passage."""


def may_answer(search: Search, which: int) -> bool:
    """Whether it says anything, other than to ask, or to speak as somebody else."""
    return any(_telling(search, int(search.found.rows[which])))


def passages(search: Search, leaders: list[int]) -> list[Passage]:
    """What stands of the best passage of each, and then what they have corrected."""
    current, past = list[Passage](), list[Passage]()
    # A correction is as relevant as what it corrects, which follows it, if that claim is sought.
    own, rows = search.ranking.relevance[leaders], search.found.rows[leaders].tolist()
    marked, corrections = search.beliefs.table.outdated, search.corrections
    lent = own * [not (marked[row] and corrections.rest_is_sought(row)) for row in rows]
    relevances = np.maximum(own, np.maximum.accumulate(lent[::-1])[::-1])
    for which, relevance in zip(leaders[:READ], relevances.tolist(), strict=False):
        row = int(search.found.rows[which])
        number = int(search.found.passages[which] - search.view.index.memories.first_passage[row])
        current += _passage(search, row, number, relevance, stands=True)
        past += _passage(search, row, None, relevance, stands=False)
        for older in _corrected_by(search, row) if len(past) < READ_PAST else ():
            past += _passage(search, older, None, relevance, stands=False)
    return [*current, *list({each.text: each for each in past}.values())[:READ_PAST]]


def margins(search: Search, read: Sequence[Passage], spans: Spans) -> dict[Passage, float]:
    """The reader's margin for each. A correction gains from an answer in what it corrects.

    "Stopped eating meat" hardly answers "What do I eat?", until it is known what it replaced.
    """
    found = {each: spans[each.text].margin for each in read if each.text in spans}
    fallen = {each.row: margin for each, margin in found.items() if not each.stands}
    for each, margin in found.items():
        replaced = (fallen[row] for row in _corrected_by(search, each.row) if row in fallen)
        if each.stands:
            found[each] = (margin + max([margin, *replaced])) / 2
    return found


def behind(passage: Passage, top: float) -> float:
    """The ranker's points by which it trails that relevance, below zero."""
    return SPREAD * math.log(max(passage.relevance, 1e-9) / max(top, 1e-9))


def choose(
    search: Search, margins: Mapping[Passage, float], spans: Spans
) -> tuple[Passage | None, list[EarlierAnswer]]:
    """The passage that answers, and the earlier answers. Of near rivals, the latest holds."""
    past = search.query.asks_past
    answered, margin = [each for each in margins if spans[each.text].words], margins.__getitem__

    def said(each: Passage) -> tuple[datetime, int]:
        return search.view.added(each.row).at, each.row

    fallen = [each for each in answered if not each.stands and margin(each) > LINKED]
    if not (standing := [each for each in answered if each.stands]):
        return (max(fallen, key=said) if past and fallen else None), []
    best = max(standing, key=lambda each: margin(each) + RANKED * behind(each, 1))
    rivals = [
        each
        for each in standing
        if margin(each) > max(margin(best) - NEAR, SURE)
        and each.relevance >= RELEVANT * best.relevance
        and _is_other_occasion(search, each.row, best.row)
    ]
    latest = _operators_side(search, max([best, *rivals], key=said), standing)
    linked = {latest.row, *_corrected_by(search, latest.row)}
    fallen = [each for each in fallen if each.row in linked or margin(each) > SURE]
    earlier, seen = [], [set(terms(spans[latest.text].words))]
    disputing = search.beliefs.rivals(latest.row)
    others = (each for each in (best, *rivals, *fallen) if each.row not in disputing)
    for each in sorted(others, key=said, reverse=True):
        words = set(terms(spans[each.text].words))
        if not any(words <= other or other <= words for other in seen):
            earlier.append(each)
            seen.append(words)
    if past and earlier:
        latest, *earlier = earlier
    view = search.view
    return latest, [EarlierAnswer(spans[e.text].words, view.id(e.row), said(e)[0]) for e in earlier]


def _operators_side(search: Search, chosen: Passage, standing: Sequence[Passage]) -> Passage:
    """If an agent's answer disputes the operator's, the operator's."""
    if search.beliefs.status(chosen.row) is not Status.CONTESTED:
        return chosen
    rivals = search.beliefs.rivals(chosen.row)
    sides = [chosen, *(each for each in standing if each.row in rivals)]
    return next((each for each in sides if Authority.of(search.view, each.row).operator), chosen)


def _is_other_occasion(search: Search, one: int, other: int) -> bool:
    """Two turns of one speaker in different conversations. Stated facts have links for this."""
    first, second = (search.view.content(row) or Content("") for row in (one, other))
    apart = first.conversation and second.conversation and first.conversation != second.conversation
    return bool(apart) and first.speaker == second.speaker


def _corrected_by(search: Search, row: int) -> list[int]:
    edges = search.beliefs.graph.out(row, Relation.SUPERSEDES, Relation.OUTDATES)
    once_true = (e.target for e in reversed(edges) if search.beliefs.status(e.target) not in _NEVER)
    return [each for each in once_true if search.view.sees(each)][:READ_PAST]


def _passage(
    search: Search, row: int, number: int | None, relevance: float, *, stands: bool
) -> Iterator[Passage]:
    content, wanted = search.view.content(row) or Content(""), set(search.query.terms)
    marked = {edge.claim for edge in search.beliefs.outdated(row)}
    is_replaced = not search.wanted[row] and search.beliefs.status(row) is Status.SUPERSEDED
    if not (stands or marked or is_replaced):
        return
    cuts, lost = _telling(search, row), _lost_starts(search, row) if stands else set()
    kept = [
        claim
        for cut in (cuts if number is None else cuts[number : number + 1])
        for claim in cut
        if stands != (is_replaced or claim.span in marked) and claim.start not in lost
    ]
    while len(kept) > 1 and sum(len(each.text) + 1 for each in kept) > SIZE:
        del kept[-1 if _shared(kept[:2], wanted) >= _shared(kept[-2:], wanted) else 0]
    if kept:
        about = content.speaker or lead(content, content.heading)
        text = " ".join(" ".join(each.text for each in kept).split())[: 2 * SIZE]
        asked = question_before(search, row) if number == 0 else None
        yield Passage(row, as_read(text, about, asked), len(asked or ""), stands, relevance)


def _lost_starts(search: Search, row: int) -> set[int]:
    """Where each claim starts that names what is gone from the checkout."""
    if search.view.checkout is None:
        return set()
    return {claim.start for claim in search.view.memory(row, search.beliefs).outdated}


def _shared(claims: Sequence[Claim], wanted: set[str]) -> int:
    return len(wanted.intersection(term for each in claims for term in terms(each.text)))


def _telling(search: Search, row: int) -> list[list[Claim]]:
    """For each passage of a memory, the claims that could be an answer."""
    content = search.view.content(row) or Content("")
    of_assistant = is_assistant(content.speaker or "")
    own = own_text(search.view, row) if content.speaker and not of_assistant else content.text

    def tells(claim: Claim) -> bool:
        # In what was pasted or role-played, "I" is not the speaker.
        is_borrowed = own[claim.start : claim.end] != content.text[claim.start : claim.end]
        return not (
            only_asks(claim.text)
            or (search.query.asks_now and is_of_long_ago(claim.text))
            or (of_assistant and is_about_its_speaker(claim.text))
            or (is_borrowed and is_in_the_first_person(claim.text))
        )

    return [list(filter(tells, cut)) for cut in claims_by_passage(content.text)]
