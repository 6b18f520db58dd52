"""Which earlier words of a speaker a later turn could outdate, and the links if it does."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from doxa.beliefs.rules.candidate import Candidate
from doxa.beliefs.rules.judge.shortlist import Passage, Rarity, closeness, rarity
from doxa.beliefs.rules.rivals import PassageSearch
from doxa.core.enums import RECALLED, Kind, Reason, Relation
from doxa.core.events import Content
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.earlier_turns import own_text
from doxa.engine.rules.link_changes import LinkChanges
from doxa.text import subjects
from doxa.text.answering import is_in_the_first_person, is_of_long_ago, only_asks
from doxa.text.claims import Claim, claims
from doxa.text.frames import is_assistant
from doxa.text.terms import term_id, terms
from doxa.view.graph import touching
from doxa.view.index_entry import among, code
from doxa.view.table import Array
from doxa.view.view import View

HEARD = 12  # claims of a turn that are compared
NEAR = 40  # earlier claims that are embedded, to choose among them
WIDENED = 2  # times as many are nominated and read as for a note, since talk shares fewer words
# What counts toward a claim's place, beside its closeness. Fitted on the training chats.
ONESELF, LENGTH = 0.07, 0.04


class EarlierClaim(NamedTuple):
    row: int
    claim: Claim


def waiting_turns(view: View, of: Sequence[int] | None = None) -> list[int]:
    """People's turns that the judge has not read. A captured turn is judged by its traces.

    `of` limits it to a few rows, in ascending order, and then the store's size costs nothing.
    """
    columns, links = view.index.memories, view.links(view.position)
    rows = np.arange(len(columns)) if of is None else np.array(of, int)
    turns = view.in_sight[rows] & (columns.kind[rows] == code(Kind.TURN)) & ~columns.captured[rows]
    turns &= among(view.beliefs.table.status[rows], RECALLED) & (columns.passages[rows] > 0)
    rows = rows[turns]
    speakers, firsts = np.unique(columns.speaker[rows], return_index=True)
    for speaker, row in zip(speakers, rows[firsts], strict=True):
        if is_assistant((view.content(row) or Content("")).speaker):
            rows = rows[columns.speaker[rows] != speaker]
    waiting = rows.tolist()
    if of is None:
        judged = {edge.source for edge in links.all(Relation.JUDGED)}
        return [row for row in waiting if row not in judged]
    links.prefetch(waiting)
    return [row for row in waiting if not links.out(row, Relation.JUDGED)]


def own_claims(view: View, row: int) -> list[Claim]:
    """Without what was pasted or role-played. Of a long turn, those about its speaker first."""
    found = _own(claims((view.content(row) or Content("")).text), own_text(view, row))
    found = [each for each in found if not is_of_long_ago(each.text)]
    telling = sorted(found, key=lambda each: not is_in_the_first_person(each.text))
    return sorted(each for each in telling[:HEARD] if terms(each.text))


def earlier_claims(
    view: View, row: int, said: Sequence[Passage]
) -> tuple[list[EarlierClaim], Rarity]:
    """Those that still stand near anything that is `said`, and how rare its words are."""
    index, turn = view.index, Candidate.stored(view, row)
    allowed = index.spread(_earlier_turns(view, row))
    words = sorted(frozenset[str]().union(*(each.all_words for each in said)))
    held = (rows[allowed[rows]] for rows, _ in index.find([term_id(word) for word in words]))
    holders, total = dict(zip(words, held, strict=True)), int(np.count_nonzero(allowed))
    rare = {word: rarity(len(rows), total) for word, rows in holders.items()}
    search = PassageSearch(view, allowed, holders, least=0)
    places = {place for each in said for place in search.near(each, WIDENED)} if total else ()
    owners = {place: int(index.passages.owner[place]) for place in places}
    confirmed, scores = _confirmed_beside(view, row), dict[EarlierClaim, float]()
    with view.holding(owners.values()):
        for place, owner in owners.items():
            other = Candidate.stored(view, owner)
            apart = owner in confirmed or subjects.differ(turn.about, other.about)
            if not apart and _may_correct(view, row, owner):
                passage = other.passages[place - int(index.memories.first_passage[owner])]
                found = (EarlierClaim(owner, claim) for claim in passage.claims)
                scores.update(zip(found, promise(said, passage, rare), strict=True))
        ranked = sorted(scores, key=lambda each: (-scores[each], each))
        return list(islice(_standing(view, ranked), NEAR)), rare


def promise(said: Sequence[Passage], old: Passage, rare: Rarity) -> list[float]:
    """For each old claim, how much it deserves reading: it is close, and tells of its speaker."""
    closest = np.max([closeness(each, old, rare) for each in said], axis=0)
    return [
        close + ONESELF * is_in_the_first_person(claim.text) + LENGTH * math.log(len(words) or 1)
        for close, claim, words in zip(closest.tolist(), old.claims, old.words, strict=True)
    ]


def outdate(plan: LinkChanges, row: int, old: EarlierClaim) -> None:
    """Mark the claim, and the same words in the facts that were formed from its turn."""
    view, words = plan.view, set(terms(old.claim.text))
    marked, confirmed = [old], _confirmed_beside(view, row)
    formed = (edge.source for edge in view.beliefs.graph.into(old.row, Relation.FORMED_FROM))
    for fact in dict.fromkeys(map(view.beliefs.original, formed)):
        for claim in claims((view.content(fact) or Content("")).text):
            shared = words.intersection(own := set(terms(claim.text)))
            marked += [EarlierClaim(fact, claim)] if shared and 2 * len(shared) >= len(own) else []
    for other, claim in marked:
        stands = view.sees(other) and view.beliefs.status(other) in RECALLED
        known = any(edge.claim == claim.span for edge in view.beliefs.outdated(other))
        if stands and not known and other not in confirmed and _may_correct(view, row, other):
            plan.link(row, Relation.OUTDATES, other, Reason.STANCE, claim.span)


def _earlier_turns(view: View, row: int) -> Array:
    columns = view.index.memories
    alike = view.in_sight & among(view.beliefs.table.status, RECALLED) & (columns.passages > 0)
    for name in ("kind", "speaker", "project", "space"):
        alike &= columns[name] == columns[name][row]
    before = np.arange(len(columns)) < row
    return np.asarray(
        alike & np.where(columns.at == columns.at[row], before, columns.at < columns.at[row])
    )


def _confirmed_beside(view: View, row: int) -> set[int]:
    return set(touching(view.beliefs.graph, row, Relation.COMPATIBLE).values())


def _may_correct(view: View, row: int, other: int) -> bool:
    return Authority.of(view, row).operator or not Authority.of(view, other).operator


def _standing(view: View, found: Iterable[EarlierClaim]) -> Iterator[EarlierClaim]:
    """One by one, since finding a speaker's own words means reading the turns before."""
    own = cache(partial(own_text, view))
    for each in found:
        row, claim = each
        tells = not only_asks(claim.text) or is_in_the_first_person(claim.text)
        tells &= not is_of_long_ago(claim.text)
        marked = any(edge.claim == claim.span for edge in view.beliefs.outdated(row))
        if tells and not marked and _own([claim], own(row)):
            yield each


def _own(cut: Sequence[Claim], own: str) -> list[Claim]:
    return [each for each in cut if own[each.start : each.end] == each.text]
