"""Measure each candidate against the query."""

import math
from dataclasses import dataclass, field

import numpy as np

from doxa.core.settings import Settings
from doxa.engine.rules.filters import Visible, marked
from doxa.search.rules.bm25 import Keywords
from doxa.search.rules.candidates import nominate, rivals
from doxa.search.rules.context_signals import distinct_meaning, within_reach
from doxa.search.rules.date_signals import Timing
from doxa.search.rules.keyword_lookup import Lookup
from doxa.search.rules.match import Around, Match, measure
from doxa.search.rules.query import Query
from doxa.text.cues import Cue
from doxa.view.index import Index
from doxa.view.sittings import USUAL_LENGTH
from doxa.view.table import Array, distinct

COVERAGES = ("new_coverage", "nearby_coverage", "wide_coverage")


@dataclass(frozen=True)
class Candidates:
    """Arrays with one entry for each candidate."""

    rows: Array
    passages: Array
    """The passage that matches best."""
    overlap: Array
    signals: dict[str, Array]
    unknown: float
    lifts: dict[str, Array] = field(default_factory=dict)
    """Points that later steps have added, by name."""

    def including(self, index: Index, rows: Array) -> "Candidates":
        """With these too. They were not measured, so their signals are 0."""
        merged = distinct(np.append(self.rows, rows))
        places = merged.searchsorted(self.rows)
        passages = index.memories.first_passage[merged]
        passages[places] = self.passages
        table = np.zeros((1 + len(self.signals) + len(self.lifts), len(merged)))
        table[:, places] = [self.overlap, *self.signals.values(), *self.lifts.values()]
        signals = dict(zip(self.signals, table[1:], strict=False))
        lifts = dict(zip(self.lifts, table[1 + len(signals) :], strict=True))
        return Candidates(merged, passages, table[0], signals, self.unknown, lifts)


def gather(lookup: Lookup, query: Query, settings: Settings) -> Candidates | None:
    index, visible, wanted, keywords = lookup.index, lookup.visible, lookup.wanted, lookup.keywords
    if not wanted.any():
        return None
    rows = nominate(lookup, wanted, query, lookup.depth, settings.vector_shortlist)
    if (standing_in := visible.proxies[wanted[visible.heirs]]).size:
        # Apart from the rest, so that a long history cannot crowd out what is current.
        mask = marked(standing_in, len(wanted))
        proxies = nominate(lookup, mask, query, lookup.depth // 4 + 1, settings.vector_shortlist)
        rows = distinct(np.concatenate([rows, proxies, visible.beliefs.current(proxies)]))
    if not len(rows):
        return None
    rows = distinct(np.append(rows, rivals(visible.beliefs, wanted, rows)))
    match, around, every = measure(index, visible.memories, keywords, query.vector, rows)
    alone = index.memories.conversation[rows] == 0
    # The more terms a query has, the more their agreement means.
    agreement = math.log1p(len(query.terms)) / 2
    signals = {
        "keywords": match.keywords * agreement,
        "run_keywords": np.maximum(around.keywords[0] - match.keywords, 0) * agreement,
        "meaning": match.meaning,
        "distinct_meaning": distinct_meaning(index, match.passages, query.vector),
        **_coverage(index, visible, keywords, match, around, alone),
        **_context(around, alone),
        **_sitting(index, keywords, match, every, alone),
        **_people(lookup, query, rows, alone),
        **_time(index, query, lookup.dates, rows),
        **_shape(index, rows, around, alone),
    }
    signals = dict(zip(signals, np.array(list(signals.values()), np.float64), strict=True))
    signals["tells_when"] *= signals["nearby_coverage"]
    # A period that holds nearly every candidate tells little about any.
    signals["in_rare_period"] = signals["in_period"] * (1 - signals["in_period"].mean())
    # A period counts as one more content word, which a memory has if it lies in that period.
    shared = np.bitwise_count(match.held_anywhere) + signals["in_period"]
    overlap = shared / max(len(query.terms) + bool(query.periods), 1)
    return Candidates(rows, match.passages, overlap, signals, keywords.unknown)


def _coverage(
    index: Index, visible: Visible, keywords: Keywords, match: Match, around: Around, alone: Array
) -> dict[str, Array]:
    """How much of the query a memory brings up itself, and how much is said around it."""
    own = match.held
    if alone.all():
        return dict.fromkeys(COVERAGES, keywords.coverage(own))
    new = np.where(alone, own, own & ~(around.held[-1] | around.held[-2]))
    nearby = own | np.bitwise_or.reduce(around.held)
    wide = np.where(alone, own, own | within_reach(index, visible.memories, keywords, match.rows))
    shares = keywords.coverage(np.concatenate([new, nearby, wide])).reshape(3, -1)
    return dict(zip(COVERAGES, shares, strict=True))


def _context(around: Around, alone: Array) -> dict[str, Array]:
    """An answer often lacks the question's words, which are in the runs around it."""
    # The less a run says, the more it leans on the one before.
    brevity = np.where(alone, 0.5, USUAL_LENGTH / (USUAL_LENGTH + around.length[0]))
    answers = ((around.cues[-1] & Cue.QUESTION.value != 0) | alone) * brevity
    return {
        "previous_meaning": around.meaning[-1] * brevity,
        "question_keywords": around.keywords[-1] * answers,
        "question_meaning": around.meaning[-1] * answers,
        "next_meaning": around.meaning[1],
        "earlier_keywords": around.keywords[-2] * brevity,
    }


def _sitting(
    index: Index, keywords: Keywords, match: Match, every: Match, alone: Array
) -> dict[str, Array]:
    sitting_of = index.sittings.links.sitting
    own, nearest = sitting_of[match.rows], np.zeros(index.sittings.count, np.float32)
    np.maximum.at(nearest, sitting_of[every.rows], every.meaning)
    scores = keywords.sittings[own]
    scores = scores / (scores[~alone].max(initial=0) or 1)
    return {
        "sitting_keywords": np.where(alone, match.keywords, scores),
        "sitting_meaning": nearest[own],
    }


def _people(lookup: Lookup, query: Query, rows: Array, alone: Array) -> dict[str, Array]:
    """People tell of themselves: a question about Ana, or about "me", is answered by her."""
    index = lookup.index
    by_assistant = _has(index, rows, Cue.ASSISTANT)
    return {
        "speaker_named": np.where(alone, lookup.about[rows], lookup.said[rows]),
        "about_self": _has(index, rows, Cue.ABOUT_SELF) | alone,
        "assistant_for_self": by_assistant & query.about_self,
    }


def _time(index: Index, query: Query, dates: Timing, rows: Array) -> dict[str, Array]:
    return {
        "in_period": (dates.during | dates.mentions)[rows],
        "names_period": dates.mentions[rows],
        "tells_when": _has(index, rows, Cue.TIME) & query.asks_when,
    }


def _shape(index: Index, rows: Array, around: Around, alone: Array) -> dict[str, Array]:
    """What marks a turn as substance rather than small talk. A stated fact is substance."""
    length = np.log((index.memories.length[rows] + 1) / (USUAL_LENGTH + 1))
    return {
        "brief": np.where(alone, 0, np.maximum(-length, 0)),
        "asks": _has(index, rows, Cue.QUESTION) & ~alone,
        "has_time": _has(index, rows, Cue.TIME) & ~alone,
        "opens_sitting": ~around.is_there[-1],
    }


def _has(index: Index, rows: Array, cue: Cue) -> Array:
    return np.asarray(index.memories.cues[rows] & cue.value != 0)
