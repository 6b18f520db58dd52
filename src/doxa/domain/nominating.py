"""Find the memories worth ranking. Only this part of a search grows with the store."""

import numpy as np

from doxa.core.settings import Settings
from doxa.core.words import Status
from doxa.domain.keywords import Keywords
from doxa.domain.query import Query
from doxa.domain.selection import Visible
from doxa.domain.timing import Timing
from doxa.view import vectors
from doxa.view.beliefs import Beliefs
from doxa.view.entry import code
from doxa.view.index import Index
from doxa.view.sittings import NOBODY
from doxa.view.table import Array, best, distinct


def nominate(
    index: Index,
    visible: Visible,
    wanted: Array,
    query: Query,
    keywords: Keywords,
    dates: Timing,
    depth: int,
    settings: Settings,
) -> Array:
    """The best by keyword, by vector and in the named periods, and the turns around the best."""
    owners = index.passages["owner"]

    def search(mask: Array) -> list[Array]:
        whole = np.array_equal(mask, visible.current)
        allowed = visible.current_passages if whole else index.spread(mask)
        matched = np.flatnonzero(allowed & (keywords.passages > 0))
        # Several of the best passages may be one memory's.
        found = [matched[best(keywords.passages[matched], 4 * depth)]]
        if query.vector is not None:
            limits = 4 * depth, settings.vector_shortlist
            found.append(vectors.nearest(index.passages, allowed, query.vector, *limits))
        return [_firsts(owners[passages])[:depth] for passages in found]

    lists = search(wanted)
    if query.periods:
        dated = wanted & (dates.during | dates.soon_after | dates.mentions)
        lists += search(dated)
        lists.append(np.flatnonzero(wanted & (dates.during | dates.mentions))[-depth:])
    leaders = np.concatenate([rows[: depth // 4 + 1] for rows in lists])
    rows = distinct(np.concatenate([*lists, *neighbours(index, wanted, leaders).values()]))
    return np.asarray(rows[rows != NOBODY])


def rivals(beliefs: Beliefs, wanted: Array, rows: Array) -> Array:
    contested = beliefs.table["status"][rows] == code(Status.CONTESTED)
    disputed = rows[contested | beliefs.table["shadow"][rows]].tolist()
    rivals = np.array([r for row in disputed for r in beliefs.rivals(row, narrower=True)], int)
    return np.extract(wanted[rivals], rivals)


def _firsts(values: Array) -> Array:
    return np.array(list(dict.fromkeys(values.tolist())), np.int64)


def neighbours(index: Index, allowed: Array, rows: Array) -> dict[int, Array]:
    """The rows up to two turns before and after, by offset."""
    around = {}
    for direction, name in ((-1, "before"), (1, "after")):
        step, link = rows, index.sittings.links[name]
        for distance in (1, 2):
            step = np.where(step == NOBODY, NOBODY, link.take(step))
            around[direction * distance] = np.where(allowed.take(step), step, NOBODY)
    return around
