"""Find the memories worth ranking. Only this and the lookup grow with the store."""

import numpy as np

from doxa.core.enums import Status
from doxa.search.rules.keyword_lookup import PASSAGES_EACH, Lookup
from doxa.search.rules.query import Query
from doxa.view import vectors
from doxa.view.beliefs import Beliefs
from doxa.view.index import Index
from doxa.view.index_entry import code
from doxa.view.sittings import NOBODY
from doxa.view.table import Array, distinct


def nominate(lookup: Lookup, wanted: Array, query: Query, depth: int, shortlist: int) -> Array:
    """The best by keyword, by vector and in the named periods, and the turns around the best."""
    index, dates = lookup.index, lookup.dates

    def search(mask: Array) -> list[Array]:
        known = mask is lookup.wanted
        allowed = lookup.allowed if known else index.spread(mask)
        found = [lookup.leaders if known else lookup.best_of(allowed, depth)]
        if query.vector is not None:
            limits = PASSAGES_EACH * depth, shortlist
            found.append(vectors.nearest(index.passages, allowed, query.vector, *limits))
        return [_firsts(index.passages.owner[passages])[:depth] for passages in found]

    lists = search(wanted)
    if query.periods:
        dated = wanted & (dates.during | dates.soon_after | dates.mentions)
        lists += search(dated)
        lists.append(np.flatnonzero(wanted & (dates.during | dates.mentions))[-depth:])
    leaders = np.concatenate([rows[: depth // 4 + 1] for rows in lists])
    runs = runs_around(index, leaders)
    around, _ = index.sittings.turns_of(runs[runs != NOBODY])
    return distinct(np.concatenate([*lists, around[wanted[around]]]))


def rivals(beliefs: Beliefs, wanted: Array, rows: Array) -> Array:
    contested = beliefs.table.status[rows] == code(Status.CONTESTED)
    disputed = rows[contested | beliefs.table.shadow[rows]].tolist()
    rivals = np.array([r for row in disputed for r in beliefs.rivals(row, narrower=True)], int)
    return np.extract(wanted[rivals], rivals)


def _firsts(values: Array) -> Array:
    return np.array(list(dict.fromkeys(values.tolist())), np.int64)


def runs_around(index: Index, rows: Array) -> Array:
    """Line 0 has the run of each row, and lines 1, 2, -1 and -2 those after and before it."""
    links, around = index.sittings.links, np.empty((5, len(rows)), np.intp)
    around[0] = links.run.take(rows)
    for step, link in ((-1, links.run_before), (1, links.run_after)):
        around[step] = link.take(around[0])
        around[2 * step] = np.where(around[step] == NOBODY, NOBODY, link.take(around[step]))
    return around
