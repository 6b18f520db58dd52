"""Measure each candidate against the query."""

import math
from dataclasses import dataclass, field

import numpy as np

from doxa.core.settings import Settings
from doxa.engine.rules.filters import Visible, marked
from doxa.search.rules.bm25 import Keywords
from doxa.search.rules.candidates import neighbours, nominate, rivals
from doxa.search.rules.context_signals import distinct_meaning, within_reach
from doxa.search.rules.date_signals import Timing
from doxa.search.rules.keyword_lookup import Lookup
from doxa.search.rules.query import Query
from doxa.text.cues import Cue
from doxa.view import vectors
from doxa.view.index import Index
from doxa.view.sittings import NOBODY
from doxa.view.table import Array, distinct

USUAL_LENGTH = 25  # terms in a turn that says something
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
    around = neighbours(index, visible.memories, rows)
    match = _Match(index, keywords, query, np.concatenate([rows, *around.values()]))
    alone = index.memories.conversation[rows] == 0
    signals = {
        # The more terms a query has, the more their agreement means.
        "keywords": match.keywords(rows) * math.log1p(len(query.terms)) / 2,
        "meaning": match.meaning(rows),
        "distinct_meaning": distinct_meaning(index, match.best_passage(rows), query.vector),
        **_coverage(index, visible, keywords, match, rows, around, alone),
        **_context(index, keywords, match, rows, around, alone),
        **_people(lookup, query, rows, alone),
        **_time(index, query, lookup.dates, rows),
        **_shape(index, rows, around, alone),
    }
    signals = {name: values.astype(np.float64) for name, values in signals.items()}
    signals["tells_when"] *= signals["nearby_coverage"]
    # A period that holds nearly every candidate tells little about any.
    signals["in_rare_period"] = signals["in_period"] * (1 - signals["in_period"].mean())
    # A period counts as one more content word, which a memory has if it lies in that period.
    shared = np.bitwise_count(match.held(rows)) + signals["in_period"]
    overlap = shared / max(len(query.terms) + bool(query.periods), 1)
    return Candidates(rows, match.best_passage(rows), overlap, signals, keywords.unknown)


class _Match:
    """How well some memories match, each by its best passage. NOBODY matches nothing."""

    def __init__(self, index: Index, keywords: Keywords, query: Query, rows: Array) -> None:
        self.rows = distinct(rows[rows != NOBODY])
        passages = index.passages_of(self.rows)
        counts = index.memories.passages[self.rows]
        starts = np.cumsum(counts) - counts
        lexical = keywords.passages[passages]
        lexical = lexical / (lexical.max() or 1)
        semantic = np.zeros(len(passages), np.float32)
        if query.vector is not None:
            semantic = vectors.cosines(index.passages, passages, query.vector)
        order = np.lexsort((-(lexical + 2 * semantic), index.passages.owner[passages]))
        self._keywords = np.maximum.reduceat(lexical, starts)
        self._meaning = np.maximum.reduceat(semantic, starts)
        held, leading = keywords.held_by(passages), order[starts]
        self._held = np.bitwise_or.reduceat(held, starts)
        self._best, self._held_by_best = passages[leading], held[leading]
        self._places = np.empty(len(index.memories) + 1, np.int32)  # only these are ever read
        self._places[self.rows], self._places[NOBODY] = np.arange(len(self.rows)), 0

    def keywords(self, rows: Array) -> Array:
        return self._of(self._keywords, rows)

    def meaning(self, rows: Array) -> Array:
        return self._of(self._meaning, rows)

    def held(self, rows: Array) -> Array:
        return self._of(self._held, rows)

    def held_by_best(self, rows: Array) -> Array:
        return self._of(self._held_by_best, rows)

    def best_passage(self, rows: Array) -> Array:
        return self._of(self._best, rows)

    def _of(self, values: Array, rows: Array) -> Array:
        return np.asarray(values.take(self._places.take(rows)) * (rows != NOBODY))


def _coverage(
    index: Index,
    visible: Visible,
    keywords: Keywords,
    match: _Match,
    rows: Array,
    around: dict[int, Array],
    alone: Array,
) -> dict[str, Array]:
    """How much of the query a memory brings up itself, and how much is said around it."""
    own = match.held_by_best(rows)
    if alone.all():
        return dict.fromkeys(COVERAGES, keywords.coverage(own))
    beside = np.concatenate([around[offset] for offset in (-2, -1, 1, 2)])
    held = match.held_by_best(beside).reshape(4, -1)
    new = np.where(alone, own, own & ~(held[0] | held[1]))
    nearby = own | np.bitwise_or.reduce(held)
    wide = np.where(alone, own, own | within_reach(index, visible.memories, keywords, rows))
    shares = keywords.coverage(np.concatenate([new, nearby, wide])).reshape(3, -1)
    return dict(zip(COVERAGES, shares, strict=True))


def _context(
    index: Index,
    keywords: Keywords,
    match: _Match,
    rows: Array,
    around: dict[int, Array],
    alone: Array,
) -> dict[str, Array]:
    """An answer often lacks the question's words, which are in the turns around it."""
    sitting_of = index.sittings.links.sitting
    nearest_in_sitting = np.zeros(index.sittings.count, np.float32)
    np.maximum.at(nearest_in_sitting, sitting_of[match.rows], match.meaning(match.rows))
    sittings = keywords.sittings[sitting_of[rows]]
    sittings = sittings / (sittings[~alone].max(initial=0) or 1)
    # The less a turn says, the more it leans on the one before.
    brevity = USUAL_LENGTH / (USUAL_LENGTH + index.memories.length[rows])
    brevity = np.where(alone, 0.5, brevity)
    answers = _has(index, around[-1], Cue.QUESTION) & (around[-1] != NOBODY) | alone
    return {
        "previous_meaning": match.meaning(around[-1]) * brevity,
        "question_keywords": match.keywords(around[-1]) * answers * brevity,
        "question_meaning": match.meaning(around[-1]) * answers * brevity,
        "next_meaning": match.meaning(around[1]),
        "earlier_keywords": match.keywords(around[-2]) * brevity,
        "sitting_keywords": np.where(alone, match.keywords(rows), sittings),
        "sitting_meaning": nearest_in_sitting[sitting_of[rows]],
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


def _shape(index: Index, rows: Array, around: dict[int, Array], alone: Array) -> dict[str, Array]:
    """What marks a turn as substance rather than small talk. A stated fact is substance."""
    length = np.log((index.memories.length[rows] + 1) / (USUAL_LENGTH + 1))
    return {
        "brief": np.where(alone, 0, np.maximum(-length, 0)),
        "asks": _has(index, rows, Cue.QUESTION) & ~alone,
        "has_time": _has(index, rows, Cue.TIME) & ~alone,
        "opens_sitting": around[-1] == NOBODY,
    }


def _has(index: Index, rows: Array, cue: Cue) -> Array:
    return np.asarray(index.memories.cues[rows] & cue.value != 0)
