"""A user's own results and the common persona's, as one."""

import heapq
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import accumulate, chain

from doxa.core.records.memory import Answer, Hit, Hits
from doxa.engine.rules import excerpts
from doxa.text.passages import passages
from doxa.text.terms import terms


def hits(own: Iterable[Hit], common: Iterable[Hit], limit: int) -> list[Hit]:
    """By score, the user's own first on a tie. Rivals and corrections stay side by side."""
    groups = _grouped(own), _grouped(replace(hit, common=True) for hit in common)
    merged = [*chain(*heapq.merge(*groups, key=lambda group: -group[0].score))][:limit]
    # As within one persona, a hit that is placed for its rival's sake keeps the scores in order.
    scores = [*accumulate((hit.score for hit in reversed(merged)), max)][::-1]
    return [replace(hit, score=score) for hit, score in zip(merged, scores, strict=True)]


def answer(own: Answer, common: Answer, limit: int) -> Answer:
    """Each persona grounds its own citations, so a weak match cannot ride on the other's answer."""
    surer = max(own, common, key=lambda each: (not each.abstained, each.confidence))
    return replace(surer, citations=hits(own.citations, common.citations, limit))


def within(found: list[Hit], budget: int | None, longest: int, wanted: Collection[str]) -> Hits:
    count, size = excerpts.allowance([len(hit.text) for hit in found], longest, budget)
    return Hits((_shortened(hit, size, wanted) for hit in found[:count]), len(found) - count)


def _shortened(hit: Hit, size: int, wanted: Collection[str]) -> Hit:
    if len(hit.text) <= size:
        return hit
    matches = [len(set(terms(piece)).intersection(wanted)) for piece in passages(hit.text)]
    text = excerpts.excerpt(hit.text, matches.index(max(matches)), wanted, size)
    return replace(hit, text=text, truncated=True)


def _grouped(found: Iterable[Hit]) -> list[list[Hit]]:
    groups: list[list[Hit]] = []
    for hit in found:
        linked = {*hit.rivals, *(claim.by for claim in hit.outdated)}
        joined = (
            place
            for place, group in enumerate(groups)
            if any(each.id in linked or hit.id in each.rivals for each in group)
        )
        first = next(joined, len(groups))
        groups[first:] = [[*chain(*groups[first:]), hit]]
    return groups
