"""Put a statement before the judge: choose the claims in question, and what is asked of each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import permutations
from typing import NamedTuple, TypeAlias

from doxa.beliefs.rules import rivals
from doxa.beliefs.rules.candidate import Candidate, cosine, in_order
from doxa.beliefs.rules.judge import ClaimCheck, Comparison, Judgement, RuleResult, Verdict, judge
from doxa.beliefs.rules.judge.shortlist import (
    Passage,
    Rarity,
    closeness,
    counterparts,
    premise,
    prior,
)
from doxa.beliefs.rules.judge.verdicts import DISTINCT, NOTHING
from doxa.core.enums import CLAIMS, RECALLED, UNLISTED, VERBATIM, Kind, Reason, Relation
from doxa.text import subjects
from doxa.text.claims import Claim
from doxa.text.dates import periods
from doxa.text.grammar import read
from doxa.view.index_entry import wording
from doxa.view.view import View

WINDOW = 32  # passages of a statement that are heard in one write
ALIKE = 0.3  # the share of words that two statements of one matter have in common
NEVER_SAME = 2.0  # a cosine that no two texts reach
SUSPECTED = 1.0  # added to the closeness of a claim that the rules suspect
NEIGHBOUR = 1  # the place that a claim off the shortlist counts as, once one beside it is outdated

Ranks: TypeAlias = dict[tuple[int, Claim], int]
"""For a memory's row and a claim of it, the place on the shortlist, from 0."""


@dataclass(frozen=True)
class CompareOptions:
    """How a statement is to be heard."""

    trained: bool
    """The stance model judges claims. Any other is asked only where the rules suspect one."""
    passed_over: Collection[int] = ()
    """Rows that it is not judged against, unless it has their key."""
    required: Collection[int] = ()
    """Rows that it is judged against, however far off they lie."""
    start: int | None = 0
    """The passage from which nominees are sought. None: only the required are heard."""


class _ClaimMatch(NamedTuple):
    """A claim of the earlier of two memories, and the nearest passage of the later."""

    row: int
    claim: Claim
    later: Passage
    closeness: float


@dataclass
class _MemoryPair:
    """The statement and one nominee."""

    whole: RuleResult
    earlier: Candidate
    later: Candidate
    candidates: dict[Claim, _ClaimMatch] = field(default_factory=dict)


def compare(view: View, statement: Candidate, options: CompareOptions) -> dict[int, Comparison]:
    """A comparison for each nominee, those of its own scope and the nearest first."""
    if statement.kind in VERBATIM | UNLISTED:
        return {}
    window = range(0) if options.start is None else range(options.start, options.start + WINDOW)
    nominees = rivals.nominate(view, statement, window, options.passed_over, options.required)
    with view.holding(nominees.rows):
        stored = [Candidate.stored(view, row) for row in nominees.rows]
    others = {each.row: each for each in stored if not _spans(view, *in_order(statement, each))}
    others = {row: each for row, each in others.items() if not _is_elsewhere(view, statement, each)}
    others = _without_namesakes(statement, others, nominees.keyed)
    cases, listed = {}, Ranks()
    for row, other in others.items():
        whole = _rule_whole(view, statement, other, same_slot=row in nominees.keyed)
        cases[row] = _MemoryPair(whole, *in_order(statement, other))
    rare = nominees.rarity
    for number, near in nominees.passages.items():
        found = [
            candidate
            for row, theirs in near
            if row in others and _may_conflict(statement, others[row], cases[row].whole)
            for candidate in _candidates(view, cases[row], row, (number, theirs), rare)
        ]
        for claim, rank in _shortlist(view, found, cases, options).items():
            listed[claim] = min(rank, listed.get(claim, rank))
    order = sorted(
        others.values(),
        key=lambda each: (
            each.project != statement.project,
            -(cosine(statement, each) or 0),
            -each.row,
        ),
    )
    return {
        other.row: _comparison(view, cases[other.row], listed, rare, options.trained)
        for other in order
    }


def compare_pair(view: View, one: Candidate, other: Candidate, *, trained: bool) -> Comparison:
    """For any two memories, by their first passages."""
    case = _MemoryPair(_rule_whole(view, one, other, same_slot=False), *in_order(one, other))
    rare = dict.fromkeys(case.later.passages[0].all_words, 1.0)
    found = _candidates(view, case, other.row, (0, 0), rare)
    listed = {
        (case.earlier.row, each.claim): 0 for each in found if case.whole.meanwhile == NOTHING
    }
    return _comparison(view, case, listed, rare, trained)


def _rule_whole(view: View, one: Candidate, other: Candidate, *, same_slot: bool) -> RuleResult:
    """Keys and identical text need no judge. Only short memories merge in other words."""
    old, new = sorted((one, other), key=lambda each: each.row)
    texts = old.content.text, new.content.text
    if _are_apart(old, new) or (not same_slot and subjects.differ(old.about, new.about)):
        return DISTINCT
    identical = wording(texts[0]) == wording(texts[1])
    if same_slot and not identical:
        return RuleResult(Judgement(Verdict.SURE, Reason.KEY))
    if not same_slot and _other_occasion(old, new, *texts):
        return DISTINCT
    if new.kind is Kind.AXIOM and old.kind is not Kind.AXIOM:  # it must not vanish into a fact
        return DISTINCT
    if identical:
        return RuleResult(Judgement(Verdict.SAME, Reason.IDENTICAL))
    likeness, least = cosine(old, new), view.settings.same_claim_cosine
    if likeness is None or likeness < least or len(old.passages) + len(new.passages) > 2:
        return DISTINCT
    if _other_headings(old, new) or _asks(texts[0]) != _asks(texts[1]):
        return DISTINCT
    return judge(*texts, likeness, least).only(Verdict.SAME)


def _is_elsewhere(view: View, statement: Candidate, other: Candidate) -> bool:
    """What holds only on another branch can be repeated here, and not corrected."""
    if not (other.content.branch and view.checkout and view.checkout.is_unmerged(view, other.row)):
        return False
    return wording(statement.content.text) != wording(other.content.text)


def _spans(view: View, earlier: Candidate, later: Candidate) -> bool:
    """An amended memory keeps its date, so beside what came meanwhile it is both old and new."""
    if earlier.said.written < later.said.written:
        return False
    replaced = view.beliefs.graph.out(earlier.row, Relation.SUPERSEDES)
    return any(edge.reason is Reason.AMENDED for edge in replaced)


def _may_conflict(one: Candidate, other: Candidate, whole: RuleResult) -> bool:
    """Only claims can, and only about one subject."""
    claims = one.kind in CLAIMS and other.kind in CLAIMS
    apart = _are_apart(one, other) or subjects.differ(one.about, other.about)
    return claims and not apart and whole.meanwhile == NOTHING


def _candidates(
    view: View, case: _MemoryPair, row: int, numbers: tuple[int, int], rare: Rarity
) -> Iterator[_ClaimMatch]:
    """`numbers` name a passage of the statement and one of the nominee."""
    earlier, later = numbers[::-1] if case.earlier.row == row else numbers
    old, new = case.earlier.passages[earlier], case.later.passages[later]
    if not old.claims or not new.claims:
        return
    for claim, score in zip(old.claims, closeness(new, old, rare), strict=True):
        if wording(claim.text) not in case.later.wordings and not _asks(claim.text):
            candidate, known = _ClaimMatch(row, claim, new, score), case.candidates.get(claim)
            case.candidates[claim] = known if known and known.closeness > score else candidate
            yield candidate


def _shortlist(
    view: View, found: list[_ClaimMatch], cases: Mapping[int, _MemoryPair], options: CompareOptions
) -> Ranks:
    """The closest claims of live memories, and the closest of each required one."""
    if options.start is None:
        return {}
    sides = defaultdict[bool, dict[tuple[int, Claim], None]](dict)
    required: dict[int, Claim] = {}
    for row, claim, _, _ in sorted(found, key=lambda each: -each.closeness):
        case = cases[row]
        if view.beliefs.status(row) in RECALLED:
            sides[case.earlier.row == row][case.earlier.row, claim] = None
        if row in options.required:
            required.setdefault(case.earlier.row, claim)
    count = view.settings.judge_claims
    ranks = {
        claim: rank for side in sides.values() for rank, claim in enumerate(list(side)[:count])
    }
    return dict.fromkeys(required.items(), count) | ranks


def _comparison(
    view: View, case: _MemoryPair, listed: Ranks, rare: Rarity, trained: bool
) -> Comparison:
    earlier, later, questions = case.earlier, case.later, []
    news = {claim for claim in later.claims if wording(claim.text) not in earlier.wordings}
    for _, claim, passage, score in case.candidates.values():
        ranked = counterparts(passage, claim, rare)
        ranked = [each for each in ranked if each in news] or ranked
        if _other_occasion(earlier, later, claim.text, ranked[0].text):
            continue
        ruling = _rule_claim(case, claim, ranked[0])
        suspected = ruling.suspicion != NOTHING
        shown = premise(later.content.text, ranked, later.subject)
        pair = shown, claim.under(earlier.subject).in_context
        asked = suspected or (earlier.row, claim) in listed
        bare = suspected or len(earlier.claims) == len(later.claims) == 1
        questions.append(
            ClaimCheck(
                claim.span,
                ruling,
                pair if trained else None,
                score + SUSPECTED * suspected if asked else None,
                flat=bare and not read(ranked[0].text).changed,
                prior=prior(listed.get((earlier.row, claim), NEIGHBOUR)),
            )
        )
    if not questions:
        return Comparison(case.whole)
    restated = sum(wording(claim.text) in later.wordings for claim in earlier.claims)
    return Comparison(
        case.whole,
        earlier.row,
        tuple(questions),
        view.settings.outdated_chance,
        complete=len(questions) + restated == len(earlier.claims),
        added=len(later.claims) > len(earlier.claims),
        alone=len(later.claims) == len(earlier.claims) == 1 and not _other_headings(earlier, later),
    )


def _rule_claim(case: _MemoryPair, old: Claim, new: Claim) -> RuleResult:
    """The rules cannot read a context, so they compare only claims that have the same."""
    if old.context != new.context or _asks(new.text):
        return DISTINCT
    ruling = judge(old.text, new.text, cosine(case.earlier, case.later), NEVER_SAME)
    return ruling.hedged() if _other_headings(case.earlier, case.later) else ruling


def _are_apart(one: Candidate, other: Candidate) -> bool:
    other_keys = one.keys and other.keys and one.keys.isdisjoint(other.keys)
    users = {one.content.attributes.get("user"), other.content.attributes.get("user")}
    return bool(other_keys) or (all(users) and len(users) > 1)


def _without_namesakes(
    statement: Candidate, others: dict[int, Candidate], keyed: Collection[int]
) -> dict[int, Candidate]:
    """Where like things are said of several subjects, it is only about those that it names."""
    said, passed = f"{statement.subject or ''} {statement.content.text}", set[int]()
    for name in {name for each in others.values() for name in each.about} - statement.about.keys():
        group = [each for each in others.values() if name in each.about]
        named = {each.row for each in group if subjects.is_named(each.about[name], said)}
        for one, other in permutations(group, 2):
            # Two files may well say the same of one thing, so there it takes a name to choose.
            chosen = name != subjects.PAGE or other.row in named
            if chosen and one.about[name] != other.about[name] and _are_alike(one, other):
                passed |= {one.row} - named
    return {row: each for row, each in others.items() if row not in passed or row in keyed}


def _are_alike(one: Candidate, other: Candidate) -> bool:
    mine, theirs = one.passages[0].all_words, other.passages[0].all_words
    return 2 * len(mine & theirs) >= ALIKE * (len(mine) + len(theirs))


def _other_headings(one: Candidate, other: Candidate) -> bool:
    """ "Runs on port 80" says one thing under Staging and another under Production."""
    headings = {one.content.heading, other.content.heading}
    return all(headings) and len(headings) > 1


def _asks(text: str) -> bool:
    return text.rstrip().endswith("?")


def _other_occasion(old: Candidate, new: Candidate, old_text: str, new_text: str) -> bool:
    """An event, or anything said of "yesterday", is another matter on another day."""
    before, now = old.said.at.date(), new.said.at.date()
    if before == now:
        return False
    return new.kind is Kind.EVENT or (
        _is_relative(new_text, now) and _is_relative(old_text, before)
    )


def _is_relative(text: str, day: date) -> bool:
    return any(period.relative for period in periods(text, day))
