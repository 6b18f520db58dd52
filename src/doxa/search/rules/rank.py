"""Turn signals into scores, and choose the hits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from doxa.beliefs.rules import track_records
from doxa.core.enums import Kind, Role, Status
from doxa.core.records.memory import Signal
from doxa.core.settings import Settings
from doxa.search.rules.date_signals import DAY
from doxa.search.rules.query import Query
from doxa.search.rules.signals import Candidates
from doxa.view import vectors
from doxa.view.beliefs import Beliefs
from doxa.view.cascade import NO_HEIR
from doxa.view.index import Index
from doxa.view.index_entry import code
from doxa.view.table import Array, best
from doxa.view.view import View

SPREAD = 6.0  # a memory this many points behind the leader scores 1/e of it
POOL = 50  # MMR chooses among this many, or twice the limit
UNLIKE = 0.7  # up to this cosine, a memory says something of its own, and does not give way


@dataclass(frozen=True)
class Ranking:
    """The candidates' scores, from 0 to 1, and each signal's share in them."""

    relevance: Array
    """The score before freshness and trust."""
    scores: Array
    found: Candidates
    weights: Mapping[str, float]
    factors: dict[str, tuple[Array, Array]]
    """Freshness, trust and the like: each one's values, and what they multiply the scores by."""

    def explain(self, which: int) -> dict[str, Signal]:
        parts = {
            name: (v[which], self.weights[name] * v[which])
            for name, v in self.found.signals.items()
        }
        parts |= {name: (added[which], added[which]) for name, added in self.found.lifts.items()}
        for name, (values, factor) in self.factors.items():
            parts[name] = values[which], SPREAD * np.log(factor[which])
        return {name: Signal(*(round(float(n), 4) for n in pair)) for name, pair in parts.items()}


def inherit(found: Candidates, beliefs: Beliefs, settings: Settings) -> Candidates:
    """Each memory takes the signals of its best match: itself, a predecessor or a repeat."""
    if (beliefs.table.heir[found.rows] == NO_HEIR).all():
        return found
    heirs = beliefs.current(found.rows)
    order = np.lexsort((-points(found, settings), heirs))
    rows, firsts = np.unique(heirs[order], return_index=True)
    signals = {name: values[order[firsts]] for name, values in found.signals.items()}
    overlap = np.maximum.reduceat(found.overlap[order], firsts)
    passages = found.passages[found.rows.searchsorted(rows)]
    return Candidates(rows, passages, overlap, signals, found.unknown)


def rank(
    view: View, beliefs: Beliefs, found: Candidates, query: Query, settings: Settings
) -> Ranking:
    """Weighted signals give the order. The best plain match gives the scale.

    So the leader for an unrelated query scores low, although it leads.
    """
    total, columns = points(found, settings), view.index.memories
    scale = min(max(found.signals["meaning"].max(), found.overlap.max(), 0.01), 1)
    relevance = scale * np.exp((total - total.max()) / SPREAD)

    fresh = freshness((query.now.timestamp() - columns.at[found.rows]) / DAY, settings)
    trusted = trust(view, beliefs, found.rows, settings)
    doubted = beliefs.table.status[found.rows] == code(Status.DOUBTED)
    decided = columns.kind[found.rows] == code(Kind.DECISION)
    nudges = np.maximum(1 - settings.max_nudge * (1 - np.array([fresh, trusted])), 1e-9)
    factors = {
        "freshness": (fresh, nudges[0]),
        "trust": (trusted, nudges[1]),
        "doubted": (doubted, np.where(doubted, max(settings.doubt_factor, 1e-9), 1)),
        "decision": (decided, 1 + settings.decision_lead * decided),
    }
    scores = relevance
    for _, factor in factors.values():
        scores = scores * factor
    return Ranking(relevance, scores / max(scores.max(), 1), found, settings.rank_weights, factors)


def points(found: Candidates, settings: Settings) -> Array:
    weights = np.array([settings.rank_weights[name] for name in found.signals])
    return np.asarray(sum(found.lifts.values(), weights @ np.array([*found.signals.values()])))


def freshness(days: Array, settings: Settings) -> Array:
    faded = np.exp(-np.maximum(days, 0) / settings.freshness_decay_days)
    return np.where(days <= settings.fresh_days, 1.0, np.maximum(faded, settings.freshness_floor))


def trust(view: View, beliefs: Beliefs, rows: Array, settings: Settings) -> Array:
    columns, staged = view.index.memories, beliefs.table.staged[rows]
    operator = columns.role[rows] == code(Role.OPERATOR)
    level = np.where(operator, settings.trust_operator, settings.trust_agent)
    level = np.where(staged, settings.trust_staged, level)
    level = level + settings.reinforce_trust * beliefs.table.support[rows]
    if (claimed := ~operator & (columns.kind[rows] != code(Kind.TURN))).any():
        level[claimed] += settings.record_trust * (
            2 * track_records.records(view, rows[claimed]) - 1
        )
    return np.asarray(level.clip(0, 1))


def choose(index: Index, found: Candidates, scores: Array, limit: int, balance: float) -> list[int]:
    """Pick by maximal marginal relevance, so that repeats give way, then order by score."""
    pool = best(scores, max(POOL, 2 * limit))
    if len(pool) <= limit or balance == 1:
        return [int(which) for which in pool[:limit]]
    logs = np.log(np.maximum(scores[pool], 1e-300))
    relevance = balance * (logs - logs.min()) / (np.ptp(logs) or 1)
    units = vectors.unit(index.passages, found.passages[pool])
    runs = index.sittings.links.run[found.rows[pool]]
    worth, picked = relevance.copy(), []
    for _ in range(limit):
        picked.append(last := int(worth.argmax()))
        likeness = np.maximum(np.vecdot(units, units[last]), runs == runs[last]).clip(UNLIKE)
        np.minimum(worth, relevance - (1 - balance) * (likeness - UNLIKE), out=worth)
        worth[last] = -np.inf
    return [int(which) for which in pool[sorted(picked)]]
