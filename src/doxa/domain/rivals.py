"""Find the memories that a statement may repeat or contradict, and put each before the judge."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

import numpy as np

from doxa.core.events import Content
from doxa.core.settings import Settings
from doxa.core.words import CLAIMS, RECALLED, UNLISTED, VERBATIM, Kind, Reason, Space, Status
from doxa.domain.judge import Finding, Ruling, Verdict, judge
from doxa.domain.lifecycle import lapsed
from doxa.domain.memoric.hashes import simhash
from doxa.domain.selection import marked
from doxa.text.dates import periods
from doxa.text.passages import passages
from doxa.text.terms import term_id, terms
from doxa.view import vectors
from doxa.view.entry import among, code, label, wording
from doxa.view.graph import touching
from doxa.view.table import Array, best
from doxa.view.view import GLOBAL, View

LEAST_COSINE = 0.3  # below this, a memory is nominated only if it has half of the words
WINDOW = 20_000  # claims
KEYED_WORDINGS = 20
SIMILAR = 3  # memories shown beside a new one
CIRCUMSTANCES = {"env", "environment", "platform", "os", "region", "tenant", "service", "section"}
_GONE = Status.SUPERSEDED, Status.FORGOTTEN, Status.QUARANTINED


@dataclass(frozen=True)
class Statement:
    """A memory before the judge. One that is not stored yet has the row that it will get."""

    row: int
    content: Content
    kind: Kind
    space: Space
    project: int
    at: datetime
    vector: Array | None
    keys: frozenset[str]
    """Those of all its wordings."""

    @classmethod
    def stored(cls, view: View, row: int) -> "Statement":
        (added, content), index = view.stored(row), view.index
        vector = vectors.unit(index.passages, index.memories["first_passage"][[row]])[0]
        project, content = int(index.memories["project"][row]), content or Content("")
        return cls(
            row,
            content,
            added.kind,
            added.space,
            project,
            added.at,
            vector if vector.any() else None,
            keys_of(view, row, content),
        )


def hearings(
    view: View, statement: Statement, linked: Collection[int], settings: Settings
) -> dict[int, Ruling]:
    """A ruling for each nominee, those of its own scope and the nearest first.

    The author has said how it stands to the `linked` rows, so only a key can overrule that.
    """
    if statement.kind in VERBATIM | UNLISTED:
        return {}
    columns = view.index.memories
    keyed, pool = set(_key_holders(view, statement)), _pool(view, statement)
    pool &= ~marked(np.array([row for row in linked if row not in keyed], int), len(columns))
    own = columns["project"] == statement.project
    rows = _holders(view, statement, pool)
    if len(passages(statement.content.text)) == 1:
        short = pool & (columns["passages"] == 1)
        for mask in (short & own, short & ~own):
            rows += _nearest(view, statement, mask, settings.judge_nominees) if mask.any() else []
    ruled = []
    for row in dict.fromkeys(rows):
        other = Statement.stored(view, row)
        older, newer = sorted((statement, other), key=lambda each: each.row)
        ruling = rule(older, newer, settings, same_slot=row in keyed)
        ruled.append((not own[row], -(cosine(older, newer) or 0), -row, ruling))
    return {-row: ruling for _, _, row, ruling in sorted(ruled, key=lambda each: each[:3])}


def similar(view: View, row: int, heard: Collection[int], settings: Settings) -> list[int]:
    """The closest live claims of a claim's own scope, among those heard and not linked to it."""
    index, beliefs = view.index, view.beliefs
    columns, linked = index.memories, set(touching(beliefs.graph, row).values())
    passed = {row, *linked, *lapsed(view, view.added(row).stamp.time, traces=False)}
    rows = np.array([row, *(each for each in heard if each not in passed)])
    fit = among(columns["kind"][rows], CLAIMS) & among(columns["status"][rows], RECALLED)
    rows = rows[fit & (columns["project"][rows] == columns["project"][row])]
    if not fit[0]:
        return []
    own, *others = vectors.unit(index.passages, columns["first_passage"][rows])
    cosines = np.array([own @ other for other in others])
    closest = best(cosines, SIMILAR)
    return [int(rows[1 + each]) for each in closest if cosines[each] >= settings.similar_cosine]


def lookalikes(view: View, rows: Sequence[int], settings: Settings) -> dict[int, list[int]]:
    """For each claim, the earlier unlinked claims of its scope whose simhashes lie nearest.

    Each is compared with at most `WINDOW` others, so the time is linear in the store's size.
    """
    columns, found = view.index.memories, {}
    claims = np.flatnonzero(is_claim(view))
    scopes = columns["project"][claims].astype(np.int64) * len(Space) + columns["space"][claims]
    hashes = np.zeros(len(claims), np.uint64)
    hashed = np.zeros(len(claims), bool)
    for row in rows:
        place = int(claims.searchsorted(row))
        start = max(place - WINDOW, 0)
        near = start + np.flatnonzero(scopes[start : place + 1] == scopes[place])
        for each in near[~hashed[near]]:
            hashes[each] = simhash((view.content(claims[each]) or Content("")).text)
        hashed[near] = True
        distances = np.bitwise_count(hashes[near[:-1]] ^ hashes[place]).astype(int)
        closest = best(-distances, settings.judge_nominees) if len(distances) else distances
        alike = claims[near[closest[distances[closest] <= settings.audit_simhash_bits]]].tolist()
        linked = set(touching(view.beliefs.graph, row).values())
        found[row] = [each for each in alike if each not in linked]
    return {row: others for row, others in found.items() if others}


def is_claim(view: View) -> Array:
    """A mask of the live claims that are short enough to judge."""
    columns = view.index.memories
    live = among(columns["status"], RECALLED) & ~columns["echo"]
    claims = among(columns["kind"], CLAIMS)
    return np.asarray(live & claims & (columns["passages"] == 1))


def rule(old: Statement, new: Statement, settings: Settings, *, same_slot: bool = False) -> Ruling:
    """Keys and identical text need no judge. Only claims can conflict."""
    texts = old.content.text, new.content.text
    if (old.keys and new.keys and old.keys.isdisjoint(new.keys)) or _differ(old, new, {"user"}):
        return Ruling()
    identical = wording(texts[0]) == wording(texts[1])
    if same_slot and not identical:
        return Ruling(Finding(Verdict.SURE, Reason.KEY))
    if not same_slot and _other_occasion(old, new):
        return Ruling()
    if new.kind is Kind.AXIOM and old.kind is not Kind.AXIOM:  # it must not vanish into a fact
        return Ruling() if identical else judge(*texts, cosine(old, new), 2)
    if identical and _other_section(old.content, new.content):
        return Ruling()
    if identical:
        return Ruling(Finding(Verdict.SAME, Reason.IDENTICAL))
    ruling = judge(*texts, cosine(old, new), settings.same_claim_cosine)
    asks = any(text.rstrip().endswith("?") for text in texts)
    if asks and not all(text.rstrip().endswith("?") for text in texts):
        return Ruling()
    if old.content.document and new.content.document:  # files say their pieces all at once
        same_file = old.content.document == new.content.document
        ruling = ruling.only(Verdict.SURE).hedged() if same_file else ruling
    sections = old.content.heading, new.content.heading
    elsewhere = _differ(old, new, CIRCUMSTANCES) or (all(sections) and len(set(sections)) > 1)
    ruling = ruling.hedged() if elsewhere else ruling
    return ruling if new.kind in CLAIMS and not asks else ruling.only(Verdict.SAME)


def keys_of(view: View, row: int, own: Content | None = None) -> frozenset[str]:
    """Of its reinforcements, only the latest are read."""
    others = set(view.beliefs.wordings(row)[-KEYED_WORDINGS:]) - {row}
    contents = [own or view.content(row), *map(view.content, others)]
    return frozenset(content.key for content in contents if content and content.key)


def _differ(old: Statement, new: Statement, names: set[str]) -> bool:
    """An attribute such as `env` may say what the text leaves out."""
    before, now = old.content.attributes, new.content.attributes
    return any(before[name] != now[name] for name in before.keys() & now.keys() & names)


def _other_section(old: Content, new: Content) -> bool:
    """In one file, "Runs on port 80" says one thing under Staging and another under Production."""
    return bool(old.document) and old.document == new.document and old.heading != new.heading


def _other_occasion(old: Statement, new: Statement) -> bool:
    """An event, or anything said of "yesterday", is another matter on another day."""
    if old.at.date() == new.at.date():
        return False
    return new.kind is Kind.EVENT or all(
        _is_relative(each.content.text, each.at.date()) for each in (new, old)
    )


@lru_cache(maxsize=1)  # a new statement meets each nominee in turn
def _is_relative(text: str, day: date) -> bool:
    return any(period.relative for period in periods(text, day))


def cosine(one: Statement, other: Statement) -> float | None:
    return None if one.vector is None or other.vector is None else float(one.vector @ other.vector)


def _pool(view: View, statement: Statement) -> Array:
    """Its own scope, and the scopes that it could override or that could override it.

    What is refuted, unsupported or expired is among them, since it may be said again, or restored.
    """
    columns = view.index.memories
    pool = view.in_sight & (columns["space"] == code(statement.space)) & ~columns["echo"]
    pool &= ~among(columns["status"], _GONE) & (columns["passages"] > 0)
    if statement.project != GLOBAL:
        pool &= (columns["project"] == statement.project) | (columns["project"] == GLOBAL)
    kinds = CLAIMS if statement.kind in CLAIMS else {statement.kind}
    alike = among(columns["kind"], kinds)
    alike[_key_holders(view, statement)] = True
    pool[statement.row : statement.row + 1] = False
    return np.asarray(pool & alike)


def _key_holders(view: View, statement: Statement) -> list[int]:
    """What now holds the statement's key: the memories that have it, or their successors."""
    if not statement.keys:
        return []
    rows = np.concatenate(view.index.holders([label("key", key) for key in statement.keys]))
    return [int(row) for row in np.unique(view.beliefs.current(rows))]


def _holders(view: View, statement: Statement, pool: Array) -> list[int]:
    [twins] = view.index.holders([label("wording", wording(statement.content.text))])
    rows = [*map(view.beliefs.original, twins.tolist()), *_key_holders(view, statement)]
    return [row for row in rows if pool[row]]


def _nearest(view: View, statement: Statement, mask: Array, count: int) -> list[int]:
    index, vector = view.index, statement.vector
    owners, allowed = index.passages["owner"], index.spread(mask)
    weights, shared = np.zeros(len(owners), np.float32), np.zeros(len(owners), np.int16)
    total, words = np.count_nonzero(allowed), set(terms(statement.content.text))
    for held, _ in index.find([term_id(term) for term in words]):
        held = held[allowed[held]]
        weights[held] += np.log1p(total / max(len(held), 1))
        shared[held] += 1
    sharing = np.flatnonzero(shared)
    # Of two that share the same words, the shorter has less else to say.
    scores = weights[sharing] / (1 + 0.02 * index.passages["length"][sharing])
    found = sharing[best(scores, count)]
    if vector is not None:
        shortlist = view.settings.vector_shortlist
        found = np.append(found, vectors.nearest(index.passages, allowed, vector, count, shortlist))
        close = vectors.cosines(index.passages, found, vector) >= LEAST_COSINE
        unknown = index.passages["scale"][found] == 0
        shorter = np.minimum(len(words), index.passages["length"][found]).clip(1)
        found = found[close | unknown | (2 * shared[found] >= shorter)]
    return list(owners[found].tolist())
