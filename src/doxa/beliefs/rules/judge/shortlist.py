"""Choose the old claims that the stance model is asked about, and what it is shown of the new."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from doxa.text.claims import Claim
from doxa.text.terms import terms
from doxa.view.table import Array

PREMISE = 420  # characters of a new memory that the model reads at once
# What counts toward a claim's closeness, beside the cosine. Fitted on the training histories.
OWN_WORDS, PASSAGE_WORDS = 0.4, 0.26
DILUTION = 0.1  # the more claims share a vector, the less it shows of each
SATURATION = 2.0  # sharing this many words that no other memory has gives half of a word score
FADING = 1.5  # how steeply the share of outdated claims falls with their place on the shortlist

Rarity: TypeAlias = Mapping[str, float]
"""From 0 to 1, for each term of the new memory. An identifier is a term of its own."""


@dataclass(frozen=True)
class Passage:
    """The claims that share one vector. Without the embedder there is none."""

    claims: Sequence[Claim]
    vector: Array | None

    @cached_property
    def words(self) -> list[frozenset[str]]:
        return [frozenset(terms(claim.text)) for claim in self.claims]

    @cached_property
    def all_words(self) -> frozenset[str]:
        return frozenset[str]().union(*self.words)


def rarity(holders: int, total: int) -> float:
    return math.log1p(total / max(holders, 1)) / math.log1p(total or 1)


def closeness(new: Passage, old: Passage, rare: Rarity) -> list[float]:
    """For each old claim: how likely the new passage is to be about the same matter."""
    common = PASSAGE_WORDS * _shared(new.all_words & old.all_words, rare)
    common += DILUTION * math.log(len(old.claims) or 1)
    if new.vector is not None and old.vector is not None:
        common += float(new.vector @ old.vector)

    def own(words: frozenset[str]) -> float:
        in_one = max(_shared(words & each, rare) for each in new.words)
        return (in_one + _shared(words & new.all_words, rare)) / 2

    return [common + OWN_WORDS * own(words) for words in old.words]


def prior(rank: int) -> float:
    """The odds that the claim at this place is outdated, against those of the closest."""
    return float((1 + rank) ** -FADING)


def counterparts(new: Passage, old: Claim, rare: Rarity) -> list[Claim]:
    """The new claims, those that share most with the old one first."""
    own, around = frozenset(terms(old.text)), frozenset(terms(old.context))
    scores = [_shared(own & each, rare) + _shared(around & each, rare) / 4 for each in new.words]
    return [new.claims[i] for i in sorted(range(len(scores)), key=lambda i: -scores[i])]


def premise(text: str, ranked: Sequence[Claim], heading: str | None = None) -> str:
    """The new memory as the model reads it. Of a long one, as many `ranked` claims as fit."""
    if len(text) <= PREMISE:
        return Claim(0, len(text), " ".join(text.split()), "").under(heading).in_context
    chosen, room = [ranked[0]], PREMISE - len(ranked[0].text)
    for claim in ranked[1:]:
        if len(claim.text) < room:
            chosen.append(claim)
            room -= len(claim.text) + 1
    first, *rest = sorted(chosen)
    return " ".join([first.under(heading).in_context, *(claim.text for claim in rest)])


def _shared(words: Iterable[str], rare: Rarity) -> float:
    weight = math.fsum(rare.get(word, 0) ** 2 for word in words)
    return weight / (weight + SATURATION)
