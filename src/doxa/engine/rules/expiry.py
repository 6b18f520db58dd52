"""The life of a trace: staged, then durable if it proves useful, or else expired."""

from datetime import datetime, timedelta

import numpy as np

from doxa.core.enums import RECALLED, Kind, Relation, Space, Status
from doxa.core.settings import Settings
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.beliefs import Beliefs
from doxa.view.index_entry import among, code
from doxa.view.table import Array
from doxa.view.view import View


def lifetime(kind: Kind, settings: Settings) -> timedelta:
    """Evidence is cheap to come by again, and a rule is not."""
    brief = kind in (Kind.EVIDENCE, Kind.TURN)
    return timedelta(days=settings.evidence_ttl_days if brief else settings.trace_ttl_days)


def graduate(plan: LinkChanges, row: int) -> None:
    plan.undone += plan.view.beliefs.graph.out(row, Relation.STAGED, Relation.EXPIRED)


def may_revive(view: View, row: int, voice: Authority) -> bool:
    """An axiom, or what the operator said, comes back from expiry only by the operator's word."""
    if view.beliefs.status(row) is not Status.EXPIRED or (voice.operator and voice.explicit):
        return True
    return not (view.added(row).kind is Kind.AXIOM or Authority.of(view, row).operator)


def keep(plan: LinkChanges, row: int) -> None:
    """Make it durable, whatever expiry it was given."""
    graduate(plan, row)
    view = plan.view
    if view.index.memories.expires[view.beliefs.wordings(row)].any() and not view.beliefs.graph.out(
        row, Relation.KEPT
    ):
        plan.mark(row, Relation.KEPT)


def lapsed(view: View, now: datetime) -> tuple[int, ...]:
    """The memories whose time is up, and which the ledger still has as current."""
    time, beliefs = now.timestamp(), view.beliefs
    deadlines = view.index.cached(
        ("deadlines", view.sight),
        lambda: np.sort(view.index.memories.expires[_mortal(view, beliefs)]),
    )
    if not (passed := int(deadlines.searchsorted(time, "right"))):
        return ()
    key = "lapsed", view.position, view.sight, passed
    return view.index.cached(key, lambda: lapsed_in(view, beliefs, time))


def lapsed_in(view: View, beliefs: Beliefs, time: float) -> tuple[int, ...]:
    """The same among any beliefs. A trace that was used enough is about to graduate."""
    past = _mortal(view, beliefs) & (view.index.memories.expires <= time)
    rows = set(map(beliefs.original, np.flatnonzero(past).tolist()))
    used = view.tallies.used(view.settings.graduation_retrievals) if rows else []
    rows -= {row for row in rows.intersection(used) if beliefs.graph.out(row, Relation.STAGED)}
    return tuple(row for row in sorted(rows) if _may_lapse(view, beliefs, row, time))


def _mortal(view: View, beliefs: Beliefs) -> Array:
    columns, states = view.index.memories, beliefs.table
    if not (timed := columns.expires != 0).any():
        return np.asarray(timed)
    timed &= True if beliefs.known is None else beliefs.known
    return np.asarray(timed & (~columns.captured | states.staged) & among(states.status, RECALLED))


def _may_lapse(view: View, beliefs: Beliefs, row: int, time: float) -> bool:
    columns = view.index.memories
    if beliefs.status(row) not in RECALLED or columns.space[row] == code(Space.CRISIS):
        return False
    stated = [each for each in beliefs.wordings(row) if not columns.captured[each]]
    if any(not 0 != columns.expires[each] <= time for each in stated):
        return False
    dependants = (edge.source for edge in beliefs.graph.into(row, Relation.DEPENDS_ON))
    needed = any(beliefs.status(each) in RECALLED for each in dependants)
    return not needed and not beliefs.graph.out(row, Relation.KEPT)
