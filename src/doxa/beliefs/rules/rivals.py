"""Find the memories that a statement may repeat or contradict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from doxa.beliefs.rules.candidate import Candidate
from doxa.beliefs.rules.judge.shortlist import Passage, Rarity, rarity
from doxa.core.enums import CLAIMS, RECALLED, UNLISTED, VERBATIM, Space, Status
from doxa.core.events import Content
from doxa.core.settings import Settings
from doxa.engine.rules.filters import marked
from doxa.memoric.hashes import simhash
from doxa.text.passages import SIZE
from doxa.text.subjects import PAGE
from doxa.text.terms import term_id
from doxa.view import vectors
from doxa.view.graph import touching
from doxa.view.index_entry import among, code, label, wording
from doxa.view.table import Array, best
from doxa.view.view import GLOBAL, View

LEAST_COSINE = 0.3  # below this, a memory is nominated only if it has half of the words
BY_CLAIM = 3  # passages nominated by the words of each claim, whatever their cosine
WINDOW = 20_000  # claims
SIMILAR = 3  # memories shown beside a new one
_GONE = Status.SUPERSEDED, Status.FORGOTTEN, Status.QUARANTINED


class Nominees(NamedTuple):
    rows: list[int]
    keyed: set[int]
    """Those that hold the statement's key."""
    passages: dict[int, list[tuple[int, int]]]
    """For the number of each passage of the statement: rows, each with a passage's number."""
    rarity: Rarity


def nominate(
    view: View,
    statement: Candidate,
    window: range,
    passed_over: Collection[int],
    required: Collection[int],
) -> Nominees:
    """What has its key or its text, and what lies near the passages in `window`."""
    index, columns = view.index, view.index.memories
    keyed, pool = set(_key_holders(view, statement)), _pool(view, statement)
    passed = marked(np.fromiter(passed_over, int), len(columns))
    passed |= about_other_subjects(view, statement.about)
    passed[list(keyed)] = False
    pool &= ~passed
    own = columns.project == statement.project
    scopes = [index.spread(mask) for mask in (pool & own, pool & ~own) if mask.any()]
    heard = dict(enumerate(statement.passages[window.start : window.stop or 1], window.start))
    words = sorted(frozenset[str]().union(*(passage.all_words for passage in heard.values())))
    found, allowed = index.find([term_id(word) for word in words]), index.spread(pool)
    holders = {word: held[allowed[held]] for word, (held, _) in zip(words, found, strict=True)}
    called = index.passages_of(np.array([row for row in required if pool[row]], int)).tolist()
    near = {}
    for number, passage in heard.items():
        searches = (PassageSearch(view, scope, holders) for scope in (scopes if window else ()))
        places = [*called, *(each for search in searches for each in search.near(passage))]
        owners = {each: int(index.passages.owner[each]) for each in places}
        near[number] = [
            (row, each - int(columns.first_passage[row])) for each, row in owners.items()
        ]
    rows = _holders(view, statement, pool) if window else []
    rows += [row for each in near.values() for row, _ in each]
    total = int(np.count_nonzero(allowed))
    rare = {word: rarity(len(held), total) for word, held in holders.items()}
    return Nominees(list(dict.fromkeys(rows)), keyed, near, rare)


def about_other_subjects(view: View, about: Mapping[str, str]) -> Array:
    """A mask of the memories whose attributes give another customer, place or the like."""
    size = len(view.index.memories)
    found = np.zeros(size, bool)
    for name in about.keys() - {PAGE}:
        any_value, same = view.index.holders(
            [label("subject", name), label("subject", name, about[name])]
        )
        found |= marked(any_value, size) & ~marked(same, size)
    return found


def unrivalled(
    view: View, statements: Sequence[Candidate], own: Collection[int], least: float
) -> list[bool]:
    """For each statement of one source: whether all else in scope lies below this cosine."""
    index, size = view.index, len(view.index.memories)
    pool = _in_scope(view, statements[0]) & ~among(index.memories.kind, VERBATIM | UNLISTED)
    passages = np.flatnonzero(index.spread(pool & ~marked(np.fromiter(own, int), size)))
    embedded = [each.vectors for each in statements if each.vectors is not None]
    if len(embedded) < len(statements) or not index.passages.scale[passages].all():
        return [not len(passages)] * len(statements)
    units = np.concatenate(embedded).astype(np.float32)
    nearest = np.full(len(units), -np.inf)
    for start in range(0, len(passages), WINDOW):
        cosines = units @ vectors.unit(index.passages, passages[start : start + WINDOW]).T
        nearest = np.maximum(nearest, cosines.max(axis=1))
    starts = np.cumsum([0, *map(len, embedded)])[:-1]
    return list((np.maximum.reduceat(nearest, starts) < least).tolist())


def similar(view: View, row: int, heard: Collection[int], settings: Settings) -> list[int]:
    """The closest live claims of a claim's own scope, among those heard and not linked to it."""
    index, beliefs = view.index, view.beliefs
    columns, linked = index.memories, set(touching(beliefs.graph, row).values())
    passed = {row, *linked}
    rows = np.array([row, *(each for each in heard if each not in passed)])
    fit = among(columns.kind[rows], CLAIMS) & among(view.beliefs.table.status[rows], RECALLED)
    rows = rows[fit & (columns.project[rows] == columns.project[row])]
    if not fit[0]:
        return []
    own, *others = vectors.unit(index.passages, columns.first_passage[rows])
    cosines = np.array([own @ other for other in others])
    closest = best(cosines, SIMILAR)
    return [int(rows[1 + each]) for each in closest if cosines[each] >= settings.similar_cosine]


def lookalikes(view: View, rows: Sequence[int], settings: Settings) -> dict[int, list[int]]:
    """For each claim, the earlier unlinked claims of its scope whose simhashes lie nearest.

    Each is compared with at most `WINDOW` others, so the time is linear in the store's size.
    """
    columns, found = view.index.memories, {}
    claims = np.flatnonzero(is_claim(view))
    scopes = columns.project[claims].astype(np.int64) * len(Space) + columns.space[claims]
    hashes = np.zeros(len(claims), np.uint64)
    hashed = np.zeros(len(claims), bool)
    for row in rows:
        place = int(claims.searchsorted(row))
        start = max(place - WINDOW, 0)
        near = start + np.flatnonzero(scopes[start : place + 1] == scopes[place])
        for each in near[~hashed[near]]:
            hashes[each] = simhash((view.content(claims[each]) or Content("")).text[:SIZE])
        hashed[near] = True
        distances = np.bitwise_count(hashes[near[:-1]] ^ hashes[place]).astype(int)
        closest = best(-distances, settings.judge_nominees) if len(distances) else distances
        alike = claims[near[closest[distances[closest] <= settings.audit_simhash_bits]]].tolist()
        linked = set(touching(view.beliefs.graph, row).values())
        found[row] = [each for each in alike if each not in linked]
    return {row: others for row, others in found.items() if others}


def is_claim(view: View) -> Array:
    """A mask of the live claims."""
    columns = view.index.memories
    live = among(view.beliefs.table.status, RECALLED) & ~columns.reinforcement
    return np.asarray(live & among(columns.kind, CLAIMS) & (columns.passages > 0))


def _in_scope(view: View, statement: Candidate) -> Array:
    """Its own scope, and the scopes that it could override or that could override it.

    What is refuted, unsupported or expired is among them, since it may be said again, or restored.
    """
    columns = view.index.memories
    pool = view.in_sight & (columns.space == code(statement.space)) & ~columns.reinforcement
    pool &= ~among(view.beliefs.table.status, _GONE) & (columns.passages > 0)
    if statement.project != GLOBAL:
        pool &= (columns.project == statement.project) | (columns.project == GLOBAL)
    return np.asarray(pool)


def _pool(view: View, statement: Candidate) -> Array:
    """Those in scope that are of its sort, or hold its key."""
    columns, pool = view.index.memories, _in_scope(view, statement)
    kinds = CLAIMS if statement.kind in CLAIMS else {statement.kind}
    alike = among(columns.kind, kinds)
    alike[_key_holders(view, statement)] = True
    pool[statement.row : statement.row + 1] = False
    return np.asarray(pool & alike)


def _key_holders(view: View, statement: Candidate) -> list[int]:
    """What now holds the statement's key: the memories that have it, or their successors."""
    if not statement.keys:
        return []
    rows = np.concatenate(view.index.holders([label("key", key) for key in statement.keys]))
    return [int(row) for row in np.unique(view.beliefs.current(rows))]


def _holders(view: View, statement: Candidate, pool: Array) -> list[int]:
    [twins] = view.index.holders([label("wording", wording(statement.content.text))])
    states = view.beliefs.table
    originals = np.unique(np.where(states.reinforcement[twins], states.heir[twins], twins))
    rows = [*originals.tolist(), *_key_holders(view, statement)]
    return [row for row in rows if pool[row]]


class PassageSearch:
    """Among the `allowed` passages. `holders` are those that have each word of the statement."""

    def __init__(
        self, view: View, allowed: Array, holders: dict[str, Array], least: float = LEAST_COSINE
    ) -> None:
        self._least = least
        self._view, self._table = view, view.index.passages
        self._allowed, self._holders = allowed, holders
        self._total = np.count_nonzero(allowed)

    def near(self, passage: Passage, widened: int = 1) -> list[int]:
        settings, table, vector = self._view.settings, self._table, passage.vector
        counts = widened * settings.judge_nominees, settings.vector_shortlist
        found, shared = self._by_words(passage.all_words, counts[0])
        if vector is not None:
            found = np.append(found, vectors.nearest(table, self._allowed, vector, *counts))
            close = vectors.cosines(table, found, vector) >= self._least
            shorter = np.minimum(len(passage.all_words), table.length[found]).clip(1)
            found = found[close | (table.scale[found] == 0) | (2 * shared[found] >= shorter)]
        for words in passage.words:
            found = np.append(found, self._by_words(words, BY_CLAIM)[0])
        return list(found.tolist())

    def _by_words(self, words: Iterable[str], count: int) -> tuple[Array, Array]:
        """The best passages, and for every passage how many of the words it has."""
        weights, shared = (
            np.zeros(len(self._table), np.float32),
            np.zeros(len(self._table), np.int16),
        )
        for word in sorted(words):
            held = self._holders[word][self._allowed[self._holders[word]]]
            weights[held] += np.log1p(self._total / max(len(held), 1))
            shared[held] += 1
        sharing = np.flatnonzero(shared)
        # Of two that share the same words, the shorter has less else to say.
        scores = weights[sharing] / (1 + 0.02 * self._table.length[sharing])
        return sharing[best(scores, count)], shared
