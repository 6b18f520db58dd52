"""How well the candidates match a query, and how well the runs of turns around them do."""

from typing import NamedTuple

import numpy as np

from doxa.search.rules.bm25 import Keywords
from doxa.search.rules.candidates import runs_around
from doxa.view import vectors
from doxa.view.index import Index
from doxa.view.sittings import NOBODY
from doxa.view.table import Array, distinct


class Match(NamedTuple):
    """Of memories, each by its best passage."""

    rows: Array
    passages: Array
    keywords: Array
    meaning: Array
    held: Array
    """A bit for each of the query's terms that the passage holds."""
    held_anywhere: Array


class Around(NamedTuple):
    """Of runs, each by its best turn. Every array has the shape that `runs_around` gives."""

    keywords: Array
    meaning: Array
    held: Array
    cues: Array
    length: Array
    is_there: Array


def measure(
    index: Index, seen: Array, keywords: Keywords, vector: Array | None, rows: Array
) -> tuple[Match, Around, Match]:
    """Of the candidates, of the runs around them, and of every memory among either."""
    around = runs_around(index, rows)
    runs = distinct(around[around != NOBODY])
    turns, owners = index.sittings.turns_of(runs)
    turns, owners = turns[seen[turns]], owners[seen[turns]]
    every = _match(index, keywords, vector, distinct(np.append(rows, turns)))
    among = every.rows.searchsorted(turns)
    places = np.where(around == NOBODY, len(runs), runs.searchsorted(around))

    def pooled(pool: np.ufunc, values: Array) -> Array:
        totals = np.zeros(len(runs) + 1, values.dtype)
        pool.at(totals, owners, values)
        return totals.take(places)

    pools = Around(
        pooled(np.maximum, every.keywords[among]),
        pooled(np.maximum, every.meaning[among]),
        pooled(np.bitwise_or, every.held[among]),
        pooled(np.bitwise_or, index.memories.cues[turns]),
        pooled(np.add, index.memories.length[turns]),
        pooled(np.add, np.ones(len(turns), np.int32)) > 0,
    )
    own = every.rows.searchsorted(rows)
    return Match(*(values[own] for values in every)), pools, every


def _match(index: Index, keywords: Keywords, vector: Array | None, rows: Array) -> Match:
    passages, counts = index.passages_of(rows), index.memories.passages[rows]
    starts = np.cumsum(counts) - counts
    lexical, held = keywords.passages[passages], keywords.held_by(passages)
    lexical = lexical / (lexical.max() or 1)
    semantic = np.zeros(len(passages), np.float32)
    if vector is not None:
        semantic = vectors.cosines(index.passages, passages, vector)
    leading = np.lexsort((-(lexical + 2 * semantic), index.passages.owner[passages]))[starts]
    return Match(
        rows,
        passages[leading],
        np.maximum.reduceat(lexical, starts),
        np.maximum.reduceat(semantic, starts),
        held[leading],
        np.bitwise_or.reduceat(held, starts),
    )
