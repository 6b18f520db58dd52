"""Follow a leading fact, through what it names, to the facts that go on from it.

"Where does the owner of the pump live?" matches "Ana owns the pump", and nothing in it matches
"Ana is in Lyon".
"""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import islice
from typing import TypeAlias

import numpy as np

from doxa.search.rules.results import Search
from doxa.text.names import names
from doxa.text.passages import SIZE
from doxa.text.terms import term_id
from doxa.view import vectors
from doxa.view.table import Array, best, within

BEAM = 3  # facts that each hop goes on from
KEPT = 8  # facts that each hop lifts
NAMES = 4  # followed from one fact
LEADING = 0.7  # of the best score: a fact below this starts no chain
DECAY = 0.8  # what is left of a score after one hop
FAN = 20  # a name that more memories hold leads nowhere in particular
GLANCE = 10  # times as many holders as that are enough to tell that most names are common
SHARPNESS = 4.0  # how much the query's meaning decides among the facts that share a name
REMEMBERED = 10_000  # names

Name: TypeAlias = frozenset[str]


def follow(search: Search) -> Search:
    """Lift the linked facts to below the one that led to them. The leader stays the leader."""
    if not (frontier := _leaders(search)):
        return search
    passed, followed = set(frontier), set[Name]()
    reached: dict[int, float] = {}
    for _ in range(search.settings.hops):
        leads: dict[Name, float] = {}
        with search.view.holding(frontier):
            for row, share in frontier.items():
                for name in _new_names(search, row, followed):
                    leads.setdefault(name, DECAY * share)
        if not leads:
            break
        followed |= leads.keys()
        linked = sorted(_linked(search, leads, passed), reverse=True)[:KEPT]
        frontier = {}
        for share, row in linked:
            reached[row] = max(reached.get(row, 0), share)
            if len(frontier) < BEAM:
                frontier.setdefault(row, share)
        passed |= frontier.keys()
    return search.raised(reached) if reached else search


def _leaders(search: Search) -> dict[int, float]:
    """Each one's share of the best score. None if a turn leads, or all that was asked is said."""
    found, scores = search.found, search.ranking.scores
    top = best(scores, BEAM)
    turns = search.view.index.memories.conversation[found.rows[top]] != 0
    if turns[0] or not 0 < found.overlap[top[0]] < 1:
        return {}
    top = top[~turns & (scores[top] >= LEADING * scores[top[0]])]
    shares = scores[top] / search.ranking.relevance.max()
    return dict(zip(found.rows[top].tolist(), shares.tolist(), strict=True))


def _new_names(search: Search, row: int, followed: set[Name]) -> list[Name]:
    content = search.view.content(row)
    if content is None or len(content.text) > SIZE:
        return []
    texts = [content.text]
    if search.beliefs.table.outdated[row]:  # the chain goes on from what is true now
        corrections = search.corrections
        texts = [corrections.rest(each)[:SIZE] for each in (*corrections.before(row), row)]
    named = (name for text in texts for name in names(text) if name not in followed)
    return list(islice((name for name in named if not name.issubset(search.query.terms)), NAMES))


def _linked(
    search: Search, leads: dict[Name, float], passed: set[int]
) -> Iterator[tuple[float, int]]:
    """Each fact that holds one of the names, after its share of the best score."""
    index, bearers = search.view.index, _bearers(search, leads)
    holders = {
        name: [row for row in bearers[name] if row not in passed and search.wanted[row]]
        for name in leads
    }
    rows = list({row for each in holders.values() for row in each})
    cosines = dict.fromkeys(rows, 0.0)
    if search.query.vector is not None and rows:
        passages = index.memories.first_passage[rows]
        measured = vectors.cosines(index.passages, passages, search.query.vector)
        cosines = dict(zip(rows, measured.tolist(), strict=True))
    for name, new in holders.items():
        nearest = max(map(cosines.__getitem__, new), default=0)
        fits = [math.exp(SHARPNESS * (cosines[row] - nearest)) for row in new]
        total = math.sqrt(sum(fits))
        yield from ((leads[name] * fit / total, row) for fit, row in zip(fits, new, strict=True))


def _bearers(search: Search, wanted: Collection[Name]) -> Mapping[Name, list[int]]:
    """The facts that hold each name, or none if many do. Searches meet the same names often."""
    known = search.visible.bearers
    if len(known) > REMEMBERED:
        known.clear()
    new = [name for name in wanted if name not in known]
    terms = list({term for name in new for term in name})
    found = search.view.index.find([term_id(term) for term in terms]) if terms else []
    holders = dict(zip(terms, found, strict=True))
    for name in new:
        passages = reduce(_among, sorted((holders[term][0] for term in name), key=len))
        rows = _facts(search, passages[: GLANCE * FAN])
        if len(rows) <= FAN and len(passages) > GLANCE * FAN:
            rows = _facts(search, passages)
        known[name] = sorted(set(rows.tolist())) if len(rows) <= FAN else []
    return known


def _facts(search: Search, passages: Array) -> Array:
    """The current memories in sight that own these passages, and are not turns."""
    index = search.view.index
    rows = index.passages.owner.take(passages)
    return np.asarray(rows[search.visible.current[rows] & (index.memories.conversation[rows] == 0)])


def _among(few: Array, many: Array) -> Array:
    """Both are in ascending order."""
    return np.asarray(few[within(few, many)])
